package cure

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"skewlab/internal/spelling"
	"skewlab/internal/sqltext"
)

// Relation is a table or a view, with the key by which a query gathers its rows.
type Relation struct {
	Name    string
	Columns []Column
	Rows    int64
	Key     []Column
	Hot     []HotKey // heaviest first

	// The rest may be left out.
	Generated bool                 // its hot keys are made up
	Marked    bool                 // its hot keys follow sqltext.HotKeysMark
	Unique    []Column             // columns that tell all its rows apart
	Variety   float64              // about how many different rows its heaviest key has
	ValuesIn  func(Column) float64 // a column's number of values, if all were as common as its commonest
}

// Column is a column with its Spark SQL type.
type Column struct {
	Name string `json:"name"`
	Type string `json:"type"`
	SQL  string `json:"-"` // how a user's own query writes it, if not by its bare name
}

// HotKey is a value of a key that is clearly heavier than the typical one.
type HotKey struct {
	Values []string // one for each of the key's columns
	Null   bool     // in any of them
	Rows   int64
	Mask   string // if given, the SQL has it in place of each value
}

// Find returns the named columns. Names match in any case, as in Spark.
func (r Relation) Find(names ...string) ([]Column, error) {
	var found []Column
	for _, name := range names {
		i := r.index(name)
		if i < 0 {
			return nil, fmt.Errorf("table %s has no column %q; %s", r.Name, name, spelling.Suggest(name, Names(r.Columns)))
		}
		found = append(found, r.Columns[i])
	}
	return found, nil
}

func (r Relation) index(name string) int {
	return slices.IndexFunc(r.Columns, func(c Column) bool { return strings.EqualFold(c.Name, name) })
}

// View is the relation's name in SQL.
func (r Relation) View() string { return sqltext.QuoteName(r.Name) }

// Names returns the names of some columns.
func Names(columns []Column) []string { return each(columns, func(c Column) string { return c.Name }) }

// list writes columns for SELECT or GROUP BY.
func list(columns []Column) string { return commas(each(columns, Column.quoted)) }

func (c Column) quoted() string { return cmp.Or(c.SQL, sqltext.QuoteName(c.Name)) }

// hashable writes a column so that it can be hashed and sorted.
func (c Column) hashable() string { return c.hashableAs(c.quoted()) }

func (c Column) hashableAs(name string) string {
	if strings.Contains(c.Type, "map<") || strings.Contains(c.Type, "variant") {
		return "CAST(" + name + " AS string)"
	}
	return name
}

// unusedName returns a column name that none of the relations has.
func unusedName(name string, relations ...Relation) string {
	for slices.ContainsFunc(relations, func(r Relation) bool { return r.index(name) >= 0 }) {
		name += "_"
	}
	return name
}
