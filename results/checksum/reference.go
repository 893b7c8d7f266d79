package checksum

import (
	"slices"
	"strings"
)

// Reference is what a baseline's checksums say that every arm must give.
type Reference struct {
	// Focus is how the next checksums are to be taken.
	Focus Focus
	// Due is the number that the baseline still needs with that focus, and Taken the number that it has.
	// The second is taken under another partitioning, to learn what may vary.
	Due, Taken int

	first, second *Checksum  // the latest pair
	old           []Checksum // those in format 1
	repeatable    bool
}

// mostRounds bounds how often the checksums are taken with a new focus.
const mostRounds = 3

// NewReference reads a baseline's checksums. A result that is repeatable by construction needs
// a second execution only to show its rounding.
func NewReference(sums []Checksum, repeatable bool) *Reference {
	r := &Reference{old: inFormat1(sums), repeatable: repeatable}
	for round := 1; ; round++ {
		taken, wanted := withFocus(sums, r.Focus), 2
		if repeatable && (len(taken) == 0 || !taken[0].HasFloats()) {
			wanted = 1
		}
		r.Taken, r.Due = len(taken), max(0, wanted-len(taken))
		if r.Due > 0 {
			return r
		}
		r.first, r.second = &taken[0], &taken[wanted-1]
		next := r.nextFocus()
		if round == mostRounds || next.equal(r.Focus) {
			return r
		}
		r.Focus = next
	}
}

func withFocus(sums []Checksum, focus Focus) []Checksum {
	return slices.DeleteFunc(slices.Clone(sums), func(c Checksum) bool { return c.isFormat1() || !c.Focus.equal(focus) })
}

// nextFocus adds the columns that spoil the hash of whole rows, or else those that need other scales.
func (r *Reference) nextFocus() Focus {
	next := Focus{slices.Clone(r.Focus.LeaveOut), slices.Clone(r.Focus.Rescale)}
	for _, t := range r.first.Tables {
		again := r.second.table(t.Name)
		if again == nil || again.Rows != t.Rows || !sameColumns(t, *again) {
			continue
		}
		var varying, nearZero []ColumnID
		for i, c := range t.Columns {
			switch id := (ColumnID{t.Name, i}); {
			case slices.Contains(next.LeaveOut, id):
			case !c.sameExactly(again.Columns[i]):
				varying = append(varying, id)
			case !slices.Contains(next.Rescale, id) && anyPair(c.Floats, again.Columns[i].Floats, Floats.nearZero):
				nearZero = append(nearZero, id)
			}
		}
		switch moved := r.moved(t, *again); {
		case len(varying) > 0:
			next.LeaveOut = append(next.LeaveOut, varying...)
		case t.Hash == again.Hash:
			next.Rescale = append(next.Rescale, nearZero...)
		case len(moved) > 0: // as a row_number() over ties is
			next.LeaveOut = append(next.LeaveOut, ColumnID{t.Name, moved[len(moved)-1]})
		}
	}
	return next
}

// moved lists the columns without any one of which two tables have the same rows.
func (r *Reference) moved(a, b Table) []int {
	var columns []int
	for i, c := range a.Columns {
		if c.Others == b.Columns[i].Others && !slices.Contains(r.Focus.LeaveOut, ColumnID{a.Name, i}) {
			columns = append(columns, i)
		}
	}
	return columns
}

func anyPair(a, b []Floats, holds func(a, b Floats) bool) bool {
	return !slices.EqualFunc(a, b, func(a, b Floats) bool { return !holds(a, b) })
}

func sameColumns(a, b Table) bool {
	return slices.EqualFunc(a.Columns, b.Columns, func(a, b Column) bool {
		return strings.EqualFold(a.Name, b.Name) && strings.EqualFold(a.Type, b.Type)
	})
}

// Lacks reports whether an arm with these checksums needs another.
func (r *Reference) Lacks(sums []Checksum) bool {
	return !r.comparesFormat1(sums) && len(withFocus(sums, r.Focus)) == 0
}
