package experiments

import (
	"strings"

	"skewlab/results"
)

// distributions describes the keys that the workload gathers rows by, for reports. The user's own
// SQL or application may name none, and then it takes the generated columns that were made uneven.
func (w *Workload) distributions(tables []Table) []results.Keys {
	var all []results.Keys
	for _, t := range tables {
		keys := w.keysOf(t.Name)
		if w.Key == nil && t.spec != nil {
			for _, c := range t.spec.Columns {
				if c.Skewed() {
					keys = append(keys, []string{c.Name})
				}
			}
		}
		for _, names := range keys {
			// Where the workload's SQL uses a key, it has refused one that the table lacks.
			if key, err := t.find(names, w.Node); err == nil && t.rows() > 0 {
				all = append(all, t.distribution(key))
			}
		}
	}
	return all
}

func (t Table) distribution(key []Column) results.Keys {
	const most = 8
	d := results.Keys{Table: t.Name, Columns: columnNames(key), Rows: t.rows()}
	if t.spec != nil {
		d.Typical = t.spec.TypicalRows(d.Columns)
	} else {
		d.Typical = t.fact.Keys[strings.ToLower(commas(d.Columns))].Median
	}
	t.masked = true
	heavy := t.heavyKeys(key)
	for _, k := range heavy[:min(len(heavy), most)] {
		name := commas(k.Values)
		switch {
		case k.Null:
			name = ""
		case t.spec == nil:
			name = k.Values[0] // one mask stands for all its columns
		}
		d.Heavy = append(d.Heavy, results.HeavyKey{Key: name, Null: k.Null, Rows: k.Rows, Exact: k.Exact || t.spec == nil})
	}
	return d
}
