package twin

import (
	"skewlab/generator/profile"
)

// Job is what Spark says of a script's optimized plans. Tables, columns and expressions are named by their places.
type Job struct {
	Tables      []Table      `json:"tables"`
	Columns     []Column     `json:"columns"`
	Expressions []Expression `json:"expressions"`
	Filters     []Filter     `json:"filters"`
	Joins       []Join       `json:"joins"`
	Groups      [][]int      `json:"groups"` // the keys of windows, aggregates and repartitions, as expressions
	Goals       []Goal       `json:"goals"`
	Gaps        []Gap        `json:"gaps"`
}

// Place is where something stands in the script.
type Place struct {
	Statement int `json:"statement"`
	Line      int `json:"line"` // how many of the statement's lines come before it; -1 if Spark does not know
}

// Table is one that the script names.
type Table struct {
	Place
	Name       string           `json:"name"`  // in the catalog, if it is there
	Given      string           `json:"given"` // the view by which the script finds it, if the user gave one
	Read       bool             `json:"read"`
	View       bool             `json:"view"` // of the catalog
	Schema     []profile.Column `json:"schema"`
	Partitions []string         `json:"partitions"`
	Format     string           `json:"format"` // of one that is written
	URI        string           `json:"uri"`    // of its folder, if that holds plain Parquet
	Files      int              `json:"files"`
}

// Column is a table's column, or a value inside one.
type Column struct {
	Table int      `json:"table"`
	Path  []string `json:"path"` // a map's values are named "value"
	At    []string `json:"at"`   // the key that is looked up in each map on the way
	Type  string   `json:"type"`
}

// Expression is made of tables' columns and literals. The driver keeps it, and can evaluate it.
type Expression struct {
	Op       string    `json:"op"`    // Spark's class
	Plain    bool      `json:"plain"` // it is a column, or has a column and then only literals as its operands
	Columns  []int     `json:"columns"`
	Literals []*string `json:"literals"`
	Patterns []string  `json:"patterns"` // regular expressions
	Likes    []string  `json:"likes"`
}

func (e Expression) isColumn() bool { return e.Op == "UnresolvedAttribute" }

// Filter is what one scan of a table must pass.
type Filter struct {
	Table int    `json:"table"`
	Tests []Test `json:"tests"`
}

// Test is the "and", "or" or "not" of others, or else an expression.
type Test struct {
	Place
	Op         string `json:"op"`
	Args       []Test `json:"args"`
	Expression int    `json:"expression"`
}

func (t Test) expressions() (all []int) {
	if t.Op == "" {
		return []int{t.Expression}
	}
	for _, arg := range t.Args {
		all = append(all, arg.expressions()...)
	}
	return all
}

// Join sets expressions equal, pair by pair.
type Join struct {
	Place
	Left  []int `json:"left"`
	Right []int `json:"right"`
}

// Goal is an expression that must have a value for the job to run as it does.
type Goal struct {
	Place
	Expression int  `json:"expression"`
	Divides    bool `json:"divides"` // so the value must not be 0
}

// Gap is a part of the job that rests on more than its tables' own columns.
type Gap struct {
	Place
	Kind string `json:"kind"`
}

// Query is SQL for Spark to run. Every column of its result is a string.
type Query struct {
	Views []View `json:"views,omitempty"`
	SQL   string `json:"sql"`
}

// View has the columns cN of its SQL, and a column eN for each of the job's expressions that it names.
type View struct {
	Name        string `json:"name"`
	SQL         string `json:"sql"`
	Expressions []int  `json:"expressions,omitempty"`
	Stored      bool   `json:"stored,omitempty"` // its rows are worked out once
}

// Answer is a query's rows, or Spark's reason for failing, which may hold real values.
type Answer struct {
	Rows  [][]*string `json:"rows"`
	Error string      `json:"error"`
}
