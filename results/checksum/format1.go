package checksum

import (
	"math"
	"slices"
	"strings"
)

// format1 is a checksum as the first release stored it: one hash of a whole result.
type format1 struct {
	Schema    string     `json:"schema,omitempty"`
	Hash      string     `json:"hash,omitempty"`
	FloatSums []floatSum `json:"floats,omitempty"`
}

// floatSum is a sum of floating values, each weighted by its row's hash.
type floatSum struct {
	Column string  `json:"column"`
	Sum    float64 `json:"sum"`
	Scale  float64 `json:"scale"` // the sum of their absolute values
	Single bool    `json:"single,omitempty"`
}

func (c *Checksum) isFormat1() bool { return c.Schema != "" }

func inFormat1(sums []Checksum) []Checksum {
	return slices.DeleteFunc(slices.Clone(sums), func(c Checksum) bool { return !c.isFormat1() })
}

// comparesFormat1 reports whether an arm and its baseline have all their checksums in format 1.
// If not, new ones are taken.
func (r *Reference) comparesFormat1(sums []Checksum) bool {
	return len(sums) > 0 && sums[0].isFormat1() && (len(r.old) > 1 || len(r.old) == 1 && r.repeatable)
}

func (r *Reference) compareFormat1(got Checksum) Outcome {
	want, again := r.old[0], r.old[len(r.old)-1]
	differs := func(kind Kind) Outcome {
		table := func(c Checksum) Table { return Table{Rows: c.Rows, Columns: []Column{{Name: c.Schema}}} }
		return Outcome{Difference: &Difference{Kind: kind, Got: table(got), Want: table(want), Sole: true}}
	}
	switch {
	case again.Schema == want.Schema && !strings.EqualFold(got.Schema, want.Schema):
		return differs(OtherColumns)
	case again.Rows == want.Rows && got.Rows != want.Rows:
		return differs(OtherCount)
	case !want.sameValues(again):
		return Outcome{Gap: NothingFixed}
	case !want.sameValues(got):
		return differs(OtherValues)
	case want.Rows == 0:
		return Outcome{Gap: NoRows}
	}
	return Outcome{}
}

func (c *Checksum) sameValues(other Checksum) bool {
	near := func(a, b floatSum) bool {
		perValue := 1e-9
		if a.Single {
			perValue = 1e-6
		}
		return math.Abs(a.Sum-b.Sum) <= a.Scale*max(1e-12, perValue/math.Sqrt(float64(max(c.Rows, 1))))
	}
	return c.Hash == other.Hash && c.Rows == other.Rows && slices.EqualFunc(c.FloatSums, other.FloatSums, near)
}
