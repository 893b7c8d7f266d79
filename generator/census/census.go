// Package census counts which rows of a job's tables pass its filters, and how their keys meet.
//
// Take does that for local Parquet, in one pass a table. Spark SQL can give the same Census for any other source.
package census

// MostFilters is the most filters on one table.
const MostFilters = 62

// TopKeys is how many of each member's most frequent values are listed.
const TopKeys = 40

// Request says what to count.
type Request struct {
	Tables []Table
	Keys   [][]Key // each list holds columns that a job sets equal to each other
}

// Table is a folder of Parquet files, with the filters that a job puts on it.
type Table struct {
	Path    string
	Files   int // how many Spark reads there; Take refuses a folder in which it finds another number
	Filters []Condition
}

// Path names a column, and then the fields that lead to a value inside its structs.
type Path []string

// Condition is a test of a row, with SQL's three truth values. A row passes a filter only if it is true.
type Condition struct {
	// Op is "and", "or" or "not", of Args. Or it tests Column: "null", or "=", "<", "<=", ">", ">=" or "like" with
	// the one of Values, or "in" with all of them. Take refuses any other.
	Op     string
	Args   []Condition
	Column Path
	Values []string // of the column's type, as CAST(value AS STRING) spells them in UTC
}

// Key is one column or several of a table.
type Key struct {
	Table   int
	Columns []Path
}

// Census holds real values, so it is not for sharing.
type Census struct {
	Parts [][]Part    // by table, in falling order of Passes
	Keys  []KeyCounts // as in the request
}

// Part is the rows of a table that pass the same filters. None is empty.
type Part struct {
	Passes uint64 // bit i is set if they pass filter i
	Rows   int64
}

// KeyCounts says how the values of keys that are set equal spread over their tables' parts. A member is one key in one
// part. They are numbered key by key, and within a key part by part. Every list of rows here has one number a member.
type KeyCounts struct {
	Nulls  []int64 // the rows in which some column of the key is null. They are in no group
	Top    []Group // one for each value that is among the TopKeys of some member, and has more than one row there
	Groups []Group // all values, also those of Top, gathered by which members have them
}

// Group is some values of a key.
type Group struct {
	Value []string // in Top, one a column, spelled as Condition.Values are
	Keys  int64    // how many values
	Rows  []int64
}
