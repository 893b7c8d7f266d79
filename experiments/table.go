package experiments

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"skewlab/generator"
	"skewlab/input"
)

// Table is a table that an arm's SQL can name: a generated one, or one that exists already.
type Table struct {
	Name    string
	Source  *Source  // nil if it is generated
	Columns []Column // nil until Spark has read a Source

	spec     *generator.Table
	heavy    map[string][]generator.KeyCount // of spec, by key, once they have been asked for
	topShare map[string]float64              // likewise, by column
	fact     TableFact
	masked   bool // its keys are the user's data, and the SQL is for a report
}

// Column is a column with its Spark SQL type.
type Column struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

func (b *builder) tables(dataset *generator.Dataset) ([]Table, error) {
	var tables []Table
	for i := 0; dataset != nil && i < len(dataset.Tables); i++ {
		t := Table{Name: dataset.Tables[i].Name, spec: &dataset.Tables[i], heavy: map[string][]generator.KeyCount{}, topShare: map[string]float64{}}
		for j := range t.spec.Columns {
			t.Columns = append(t.Columns, Column{Name: t.spec.Columns[j].Name, Type: t.spec.Columns[j].SparkType()})
		}
		tables = append(tables, t)
	}
	for _, entry := range entries(b.Tables) {
		if _, err := findTable(tables, entry.Key, entry); err == nil {
			return nil, entry.Errorf("there are two tables named %s; rename one", entry.Key)
		}
		t := Table{Name: entry.Key, Source: b.sources[entry.Key]}
		if b.facts != nil {
			if t.fact = b.facts.Tables[t.Name]; t.fact.Error != "" {
				return nil, entry.Errorf("Spark cannot read table %s: %s", t.Name, t.fact.Error)
			}
			t.Columns = t.fact.Columns
		}
		tables = append(tables, t)
	}
	return tables, nil
}

// View is the table's name in SQL.
func (t Table) View() string { return QuoteName(t.Name) }

// EmptyColumns returns expressions that give the table's schema without its data.
func (t Table) EmptyColumns() []string {
	return each(t.Columns, func(c Column) string { return "CAST(NULL AS " + c.Type + ") AS " + c.quoted() })
}

func (c Column) quoted() string { return QuoteName(c.Name) }

func (t Table) rows() int64 {
	if t.spec != nil {
		return int64(t.spec.Rows)
	}
	return t.fact.Rows
}

// mostHotKeys bounds the list in an arm's SQL.
const mostHotKeys = 100

// heavyKeys returns the keys that are clearly heavier than the typical one, heaviest first.
func (t Table) heavyKeys(key []Column) []generator.KeyCount {
	if t.spec != nil {
		id := commas(each(key, Column.quoted))
		if _, known := t.heavy[id]; !known {
			t.heavy[id] = t.spec.HeavyKeys(columnNames(key), mostHotKeys)
		}
		return t.heavy[id]
	}
	var heavy []generator.KeyCount
	counts := t.fact.Keys[strings.ToLower(commas(columnNames(key)))]
	for i, top := range counts.Top {
		// A key matters once it fills one of Spark's 200 partitions by itself.
		if top.Rows*200 < t.fact.Rows || (top.Rows < 3*counts.Median && len(counts.Top) > 1) {
			break
		}
		count := generator.KeyCount{Rows: top.Rows, Null: slices.Contains(top.Values, nil)}
		for _, value := range top.Values {
			switch {
			case count.Null:
			case t.masked:
				count.Values = append(count.Values, fmt.Sprintf("<hot key %d>", i+1))
			default:
				count.Values = append(count.Values, *value)
			}
		}
		heavy = append(heavy, count)
	}
	return heavy
}

func findTable(tables []Table, name string, at *input.Node) (Table, error) {
	var names []string
	for _, t := range tables {
		if strings.EqualFold(t.Name, name) {
			return t, nil
		}
		names = append(names, t.Name)
	}
	return Table{}, at.Errorf("there is no table %q; %s", name, input.Suggest(name, names))
}

// find returns the named columns. Names match in any case, as in Spark.
func (t Table) find(names []string, at *input.Node) ([]Column, error) {
	var found []Column
	for _, name := range names {
		i := t.index(name)
		if i < 0 {
			return nil, at.Errorf("table %s has no column %q; %s", t.Name, name, input.Suggest(name, columnNames(t.Columns)))
		}
		found = append(found, t.Columns[i])
	}
	return found, nil
}

func (t Table) index(name string) int {
	return slices.IndexFunc(t.Columns, func(c Column) bool { return strings.EqualFold(c.Name, name) })
}

func columnNames(columns []Column) []string {
	return each(columns, func(c Column) string { return c.Name })
}

// unusedName returns a column name that none of the tables has.
func unusedName(name string, tables ...Table) string {
	for slices.ContainsFunc(tables, func(t Table) bool { return t.index(name) >= 0 }) {
		name += "_"
	}
	return name
}

var missingTable = regexp.MustCompile("table or view `([^`]+)` cannot be found|Table or view not found: (\\w+)")

// nearTable adds to Spark's word of a missing table the spelling meant.
func nearTable(arm *Arm, sparkError string) string {
	m := missingTable.FindStringSubmatch(sparkError)
	if m == nil || len(arm.Tables) == 0 {
		return ""
	}
	return "\nOf this experiment's tables, " + input.Suggest(m[1]+m[2], each(arm.Tables, func(t Table) string { return t.Name }))
}
