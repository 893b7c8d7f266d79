package experiments

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"skewlab/experiments/cure"
	"skewlab/experiments/guard"
	"skewlab/experiments/spec"
	"skewlab/generator/dataset"
	"skewlab/internal/input"
	"skewlab/internal/secret"
	"skewlab/internal/spelling"
	"skewlab/internal/sqltext"
)

// Table is a table that an arm's SQL can name: a generated one, or one that exists already.
type Table struct {
	Name    string
	Source  *spec.Source  // nil if it is generated
	Columns []cure.Column // nil until Spark has read a Source
	Held    *guard.Lake   // the snapshot to read in the Source's place

	generated *dataset.Table
	heavy     map[string][]dataset.KeyCount // of a generated table, by key, once they have been asked for
	topShare  map[string]float64            // likewise, by column
	fact      TableFact
}

// data is what the arms with the same `data.*` variables read.
type data struct {
	dataset     *dataset.Dataset
	tables      []Table
	fingerprint string
}

func newData(e *spec.Experiment, v spec.Values, facts *Facts) (*data, error) {
	generated, err := e.DatasetWith(v)
	if err != nil {
		return nil, err
	}
	d := &data{dataset: generated}
	if generated != nil {
		d.fingerprint = generated.Fingerprint()
		for i := range generated.Tables {
			d.tables = append(d.tables, generatedTable(&generated.Tables[i]))
		}
	}
	for _, name := range e.Tables.Keys() {
		at := e.Tables.Get(name)
		if slices.ContainsFunc(d.tables, func(t Table) bool { return strings.EqualFold(t.Name, name) }) {
			return nil, at.Errorf("there are two tables named %s; rename one", name)
		}
		if i := slices.IndexFunc(d.tables, Table.InCatalog); i >= 0 && e.Sources[name].Table != "" {
			return nil, at.Errorf("the generated %s hides the real catalog, and with it %s; give that table's path instead",
				d.tables[i].Name, e.Sources[name].Table)
		}
		var fact TableFact
		if facts != nil {
			fact = facts.Tables[name]
		}
		if fact.Error != "" {
			return nil, at.Errorf("Spark cannot read table %s: %s", name, secret.Data{}.Hide(fact.Error))
		}
		d.tables = append(d.tables, Table{Name: name, Source: e.Sources[name], Columns: fact.Columns, fact: fact})
		d.fingerprint += fact.Fingerprint
	}
	if facts != nil {
		d.fingerprint += facts.AppFingerprint
	}
	return d, nil
}

func generatedTable(generated *dataset.Table) Table {
	t := Table{
		Name: generated.Name, generated: generated,
		heavy: map[string][]dataset.KeyCount{}, topShare: map[string]float64{},
	}
	for i := range generated.Columns {
		t.Columns = append(t.Columns, cure.Column{Name: generated.Columns[i].Name, Type: generated.Columns[i].SparkType()})
	}
	return t
}

// View is the table's name in SQL.
func (t Table) View() string { return sqltext.QuoteName(t.Name) }

// EmptyColumns returns expressions that give the table's schema without its data.
func (t Table) EmptyColumns() []string {
	var expressions []string
	for _, c := range t.Columns {
		expressions = append(expressions, "CAST(NULL AS "+c.Type+") AS "+sqltext.QuoteName(c.Name))
	}
	return expressions
}

func tableNames(tables []Table) []string {
	var names []string
	for _, t := range tables {
		names = append(names, t.Name)
	}
	return names
}

func findTable(tables []Table, name string, at *input.Node) (Table, error) {
	i := slices.IndexFunc(tables, func(t Table) bool { return strings.EqualFold(t.Name, name) })
	if i < 0 {
		return Table{}, at.Errorf("there is no table %q; %s", name, spelling.Suggest(name, tableNames(tables)))
	}
	return tables[i], nil
}

// mostHotKeys bounds the list in an arm's SQL.
const mostHotKeys = 100

// relation describes the table by one of its keys, with masks for the user's own hot keys.
func (t Table) relation(key []string, keyAt *input.Node) (r cure.Relation, err error) {
	r = cure.Relation{Name: t.Name, Columns: t.Columns}
	if r.Key, err = r.Find(key...); err != nil {
		return r, keyAt.Errorf("%v", err)
	}
	if t.generated == nil {
		counts := t.fact.counts(r.Key)
		r.Rows, r.Hot, r.Variety = t.fact.Rows, counts.Hot(), float64(counts.Variety)
		return r, nil
	}
	r.Rows, r.Generated, r.ValuesIn, r.Variety = int64(t.generated.Rows), true, t.valuesIn, 1
	for _, k := range t.heavyKeys(r.Key) {
		r.Hot = append(r.Hot, cure.HotKey{Values: k.Values, Null: k.Null, Rows: k.Rows})
	}
	for i, c := range t.Columns {
		if r.Variety < spec.MaxSalt && !slices.Contains(r.Key, c) {
			r.Variety *= t.valuesIn(c)
		}
		if r.Unique == nil && t.generated.Columns[i].Unique() {
			r.Unique = []cure.Column{c}
		}
	}
	return r, nil
}

// unmasked is for SQL that is to run.
func unmasked(r cure.Relation) cure.Relation {
	r.Hot = slices.Clone(r.Hot)
	for i := range r.Hot {
		r.Hot[i].Mask = ""
	}
	return r
}

func (t Table) heavyKeys(key []cure.Column) []dataset.KeyCount {
	id := fmt.Sprintf("%q", key)
	if _, known := t.heavy[id]; !known {
		t.heavy[id] = t.generated.HeavyKeys(cure.Names(key), mostHotKeys)
	}
	return t.heavy[id]
}

func (t Table) valuesIn(c cure.Column) float64 {
	if _, known := t.topShare[c.Name]; !known {
		t.topShare[c.Name] = t.generated.TopShare(c.Name)
	}
	return math.Round(1 / t.topShare[c.Name])
}

func (t TableFact) counts(key []cure.Column) cure.KeyCounts {
	return t.Keys[strings.ToLower(strings.Join(cure.Names(key), ", "))]
}
