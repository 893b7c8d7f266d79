// Package checksum tells whether two executions gave the same result, from sums that Spark takes
// in one pass over it. docs/method.md explains the method.
package checksum

import (
	"math"
	"slices"
)

// Checksum stands for all that one execution returned and wrote.
type Checksum struct {
	Rows   int64   `json:"rows"` // of all its tables
	Tables []Table `json:"tables,omitempty"`
	// SortedWrites has the ORDER BY of each write that ends in one.
	SortedWrites [][]SortKey `json:"sorted_writes,omitempty"`
	Focus        Focus       `json:"focus,omitzero"`
	// EmptiedBy names the operator that let no row through, where there are none and the log shows it.
	EmptiedBy string `json:"emptied_by,omitempty"`

	format1
}

// Table is what one query returned, or what was written to one folder.
type Table struct {
	Name    string    `json:"name"` // "query 1", or a path that starts with ${output}
	Written bool      `json:"written,omitempty"`
	Rows    int64     `json:"rows"`
	Hash    string    `json:"hash"` // of whole rows, without their floating values and the columns left out
	Columns []Column  `json:"columns"`
	Floats  *Floats   `json:"floats,omitempty"` // of each row's floating values together
	Order   []SortKey `json:"order,omitempty"`
}

// Column is one column of a table, with all that is nested in it.
type Column struct {
	Name   string   `json:"name"`
	Type   string   `json:"type"`
	Hash   int64    `json:"hash"`             // of its values alone, but the floating ones
	Others int64    `json:"others,omitempty"` // of the rows without it
	Floats []Floats `json:"floats,omitempty"` // one for each floating field in it
}

// Floats stands for the values of one floating field. Each value turns a unit vector by its
// logarithm, from a direction that its row's hash gives, and the vectors are added up. So a change
// moves the sum by its size relative to that value, however large the others are.
type Floats struct {
	Single bool `json:"single,omitempty"`
	// Sums has the sum of logarithms, and for a rescaled column then one for each of the scales.
	Sums [][2]float64 `json:"sums"`
	// Magnitude is the power of ten of the largest value, in a rescaled column.
	Magnitude float64 `json:"magnitude,omitempty"`
	// Digits is a hash of numbers that were read from text, if none has enough digits to show rounding.
	Digits int64 `json:"digits,omitempty"`
}

// Scales are powers of ten. Below its scale a value counts by its size instead of its logarithm,
// so that the rounding of a sum near zero stays small.
var Scales = []float64{-30, -25, -20, -15, -10, -5, 0, 5, 10, 15, 20, 25, 30}

// SortKey is one key of an ORDER BY.
type SortKey struct {
	Column     int    `json:"column,omitempty"`     // from 1, if the key is a column of the result
	Expression string `json:"expression,omitempty"` // else a hash of its text
	Direction  string `json:"direction"`
}

// Focus says how a checksum treats the columns in which the baseline differs from itself.
type Focus struct {
	LeaveOut []ColumnID `json:"leave_out,omitempty"`
	Rescale  []ColumnID `json:"rescale,omitempty"`
}

// ColumnID names a column by its place, since names may repeat.
type ColumnID struct {
	Table string `json:"table"`
	Index int    `json:"index"`
}

func (f Focus) equal(other Focus) bool {
	return slices.Equal(f.LeaveOut, other.LeaveOut) && slices.Equal(f.Rescale, other.Rescale)
}

func (c *Checksum) table(name string) *Table {
	if i := slices.IndexFunc(c.Tables, func(t Table) bool { return t.Name == name }); i >= 0 {
		return &c.Tables[i]
	}
	return nil
}

// isEmpty reports that no table has rows, or none of those that were written: a count of them proves nothing.
func (c *Checksum) isEmpty() bool {
	written := slices.DeleteFunc(slices.Clone(c.Tables), func(t Table) bool { return !t.Written })
	return c.Rows == 0 || len(written) > 0 && !slices.ContainsFunc(written, func(t Table) bool { return t.Rows > 0 })
}

// HasFloats reports whether rounding could change the result.
func (c *Checksum) HasFloats() bool {
	return slices.ContainsFunc(c.Tables, func(t Table) bool {
		return slices.ContainsFunc(t.Columns, func(c Column) bool { return len(c.Floats) > 0 })
	})
}

// margin is how many times larger an arm's rounding may be than that between two executions of the
// baseline. Two rounding errors of one kind differ by more in under one case of a thousand.
const margin = 1000

func distance(a, b [2]float64) float64 { return math.Hypot(a[0]-b[0], a[1]-b[1]) }

// noise is the rounding that is allowed on one scale, as two executions of the baseline show it.
func (f Floats) noise(again Floats, scale int) float64 {
	return margin * distance(f.Sums[scale], again.Sums[scale])
}

// tolerance adds to the noise the last digits of each value, which another formula may round otherwise.
func (f Floats) tolerance(again Floats, scale int, rows int64) float64 {
	lastDigits := 4e-12
	if f.Single {
		lastDigits = 1e-6
	}
	ownRounding := 1e-15 * math.Hypot(f.Sums[scale][0], f.Sums[scale][1])
	return f.noise(again, scale) + (lastDigits+ownRounding)*math.Sqrt(float64(rows))
}

// coarse is the relative change that a comparison must be able to show, to count as one.
const coarse = 1e-3

// nearZero reports that some values are mostly rounding, which their logarithms blow up.
func (f Floats) nearZero(again Floats) bool {
	if f.Single {
		return f.noise(again, 0) > coarse
	}
	return f.noise(again, 0) > coarse*coarse
}

// steady reports whether, on some scale, the values are larger than what separates two executions.
func (f Floats) steady(again Floats) bool {
	for scale := range f.Sums {
		if f.noise(again, scale) <= coarse && (scale == 0 || Scales[scale-1] <= f.Magnitude) {
			return true
		}
	}
	return false
}

func (f Floats) allows(again, got Floats, rows int64) bool {
	if f.Digits != 0 && f.Digits == again.Digits && got.Digits != 0 {
		return got.Digits == f.Digits
	}
	for scale := range f.Sums {
		if distance(f.Sums[scale], got.Sums[scale]) > f.tolerance(again, scale, rows) {
			return false
		}
	}
	return true
}

// sameExactly reports whether two columns agree in all but the values of their floating fields.
func (c Column) sameExactly(other Column) bool {
	return c.Hash == other.Hash && len(c.Floats) == len(other.Floats)
}
