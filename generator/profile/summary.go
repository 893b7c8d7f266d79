// Package profile turns real data into a dataset file with the same skew.
//
// Scan reads local Parquet into a Summary, which Spark SQL can fill as well. Describe turns any
// Summary into a dataset file.
package profile

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"skewlab/generator/parquet/read"
)

// MaxTop is how many of a key's most frequent values Describe uses.
const MaxTop = 1000

// Summary is what a table holds. It has real values in it, so it is not for sharing.
type Summary struct {
	Rows      int64      `json:"rows"`
	Columns   []Column   `json:"columns"`
	Composite *Composite `json:"composite,omitempty"`
}

// Composite is a key of several columns, each of which is a key too.
type Composite struct {
	Columns  []string      `json:"columns"`
	Distinct int64         `json:"distinct"` // estimated
	Top      []Combination `json:"top"`      // the most frequent first, up to MaxTop
}

// Combination is a value of a composite key, and the number of rows that hold it.
type Combination struct {
	Values []*string `json:"values"` // nil for null
	Rows   int64     `json:"rows"`
}

// Column summarises a column, or a value inside one. Values are spelled as CAST(value AS STRING) spells them in UTC.
type Column struct {
	Name     string  `json:"name"`
	Type     string  `json:"type"`            // as Spark SQL writes it: bigint, decimal(9,2), array<int>
	Nulls    int64   `json:"nulls"`           // among the places where its parent is present: see Inside
	Distinct int64   `json:"distinct"`        // estimated, without null
	Width    float64 `json:"width,omitempty"` // mean bytes of a string or binary that is not null

	Key bool       `json:"key,omitempty"`
	Top []Frequent `json:"top,omitempty"` // a key's most frequent values, up to MaxTop, without null

	Fields  []Column `json:"fields,omitempty"`  // a struct's fields; an array's "element"; a map's "key" and "value"
	Lengths []Length `json:"lengths,omitempty"` // of an array or a map that is not null, rising

	// These may be left out.
	Min          string  `json:"min,omitempty"` // of a number, a date or a timestamp
	Max          string  `json:"max,omitempty"`
	Compressible float64 `json:"compressible,omitempty"` // the share of a string's bytes that Snappy saves
	Partition    bool    `json:"partition,omitempty"`    // the column is in the folders' names
}

// Length says how many arrays or maps have so many items.
type Length struct {
	Items int64 `json:"items"`
	Rows  int64 `json:"rows"`
}

func lengthsOf(rows map[int64]int64) (lengths []Length) {
	for _, items := range slices.Sorted(maps.Keys(rows)) {
		lengths = append(lengths, Length{items, rows[items]})
	}
	return lengths
}

// Inside returns how many places each of Fields has, if the column itself has so many: the structs that are not null,
// or the items of all arrays or maps.
func (c Column) Inside(places int64) (inside int64) {
	if c.kind() == read.Struct {
		return max(places-c.Nulls, 0)
	}
	for _, l := range c.Lengths {
		inside += l.Items * l.Rows
	}
	return inside
}

// kind is the type without what it holds, since that can be long, and has names in it. It is safe to print.
func (c Column) kind() string {
	kind, _, _ := strings.Cut(c.Type, "<")
	return strings.Trim(strconv.Quote(kind), `"`)
}

// Frequent is a value and the number of rows that hold it.
type Frequent struct {
	Value string `json:"value"`
	Rows  int64  `json:"rows"`
}

// ranked returns the first MaxTop values, the most frequent first.
func ranked(values []Frequent) []Frequent {
	values = slices.SortedFunc(slices.Values(values), func(a, b Frequent) int {
		return cmp.Or(cmp.Compare(b.Rows, a.Rows), strings.Compare(a.Value, b.Value))
	})
	return values[:min(len(values), MaxTop)]
}
