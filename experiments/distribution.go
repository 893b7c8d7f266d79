package experiments

import (
	"strings"

	"skewlab/experiments/cure"
	"skewlab/experiments/spec"
	"skewlab/results"
)

// distributions describes the keys that the workload gathers rows by, for reports. The user's own
// SQL or application may name none, and then it takes the generated columns that were made uneven.
func distributions(w *spec.Workload, tables []Table) []results.Keys {
	var all []results.Keys
	for _, t := range tables {
		keys := w.KeysOf(t.Name)
		if w.Key == nil && t.generated != nil {
			for _, c := range t.generated.Columns {
				if c.Skewed() {
					keys = append(keys, []string{c.Name})
				}
			}
		}
		for _, key := range keys {
			// Where the workload's SQL uses a key, it has refused one that the table lacks.
			if r, err := t.relation(key, nil); err == nil && r.Rows > 0 {
				all = append(all, t.distribution(r))
			}
		}
	}
	return all
}

func (t Table) distribution(r cure.Relation) results.Keys {
	const most = 8
	d := results.Keys{Table: t.Name, Columns: cure.Names(r.Key), Rows: r.Rows, Typical: t.fact.counts(r.Key).Median}
	if r.Generated {
		d.Typical = t.generated.TypicalRows(d.Columns)
	}
	for i, k := range r.Hot[:min(len(r.Hot), most)] {
		exact := !r.Generated || t.heavyKeys(r.Key)[i].Exact
		heavy := results.HeavyKey{Key: k.Mask, Null: k.Null, Rows: k.Rows, Exact: exact}
		if r.Generated && !k.Null {
			heavy.Key = strings.Join(k.Values, ", ")
		}
		d.Heavy = append(d.Heavy, heavy)
	}
	return d
}
