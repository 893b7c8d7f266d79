package checksum

import (
	"cmp"
	"slices"
)

// Outcome is what comparing an arm's result with the baseline's showed.
type Outcome struct {
	Pending    bool        // more checksums must be taken
	Difference *Difference // nil if none was found
	Gap        Gap         // why the result counts as not checked, or ""
	EmptiedBy  string      // with NoRows, the operator that let none through, if the log shows it
	LeftOut    []string    // the columns that were not compared
}

// Checked reports that the result has rows, and that all of its stable columns are the baseline's.
func (o Outcome) Checked() bool { return !o.Pending && o.Difference == nil && o.Gap == "" }

// Gap is a reason why a result could not be checked.
type Gap string

// The gaps.
const (
	NoRows       Gap = "no_rows"
	NothingFixed Gap = "nothing_fixed" // no column is the same in two executions of the baseline
	RowsUnpaired Gap = "rows_unpaired" // its columns are, but not their rows
	WritesUnseen Gap = "writes_unseen" // what is returned agrees, but not all that is written was read
	OrderUnknown Gap = "order_unknown" // the two sort by expressions that may or may not agree
)

// Difference is how an arm's result differs from the baseline's.
type Difference struct {
	Kind      Kind
	Got, Want Table // only one is set, if the other side lacks it
	Columns   []int // that differ
	Compared  []int // the columns by which a differing row can be told
	Sole      bool  // the result has no other table
}

// Kind is a way to differ.
type Kind string

// The kinds of difference.
const (
	MissingTable Kind = "missing_table"
	ExtraQuery   Kind = "extra_query"
	OtherColumns Kind = "other_columns"
	OtherCount   Kind = "other_count"
	OtherValues  Kind = "other_values"
	OtherRows    Kind = "other_rows" // each column has the same values, but they are paired otherwise
	OtherOrder   Kind = "other_order"
)

// Compare judges an arm by its checksums. A column's own hash holds under any focus, so a wrong
// arm is often found before the last of them is taken.
func (r *Reference) Compare(sums []Checksum) Outcome {
	if r.comparesFormat1(sums) {
		return r.compareFormat1(sums[0])
	}
	if r.first == nil || len(sums) == len(inFormat1(sums)) {
		return Outcome{Pending: true}
	}
	c := comparison{Reference: r, got: &sums[len(sums)-1]}
	focused := withFocus(sums, r.Focus)
	if len(focused) > 0 && r.Due == 0 {
		c.got = &focused[0]
	} else {
		c.Pending = true
	}
	if d := c.difference(); d != nil {
		d.Sole = len(r.first.Tables) <= 1
		return Outcome{Difference: d}
	}
	switch {
	case c.Pending:
		return Outcome{Pending: true}
	case r.first.isEmpty() && r.second.isEmpty():
		return Outcome{Gap: NoRows, EmptiedBy: r.first.EmptiedBy}
	case c.compared == 0:
		c.Gap = NothingFixed
	}
	return c.Outcome
}

type comparison struct {
	*Reference
	Outcome
	got      *Checksum
	compared int // columns
}

func (c *comparison) difference() *Difference {
	for _, want := range c.first.Tables {
		if d := c.table(want); d != nil {
			return d
		}
	}
	// An arm may write further folders, as steps towards its result, but may not return further queries.
	for _, got := range c.got.Tables {
		if !got.Written && c.first.table(got.Name) == nil {
			return &Difference{Kind: ExtraQuery, Got: got}
		}
	}
	// Each of the arm's sorts stands for one of the baseline's.
	sorts := slices.Clone(c.got.SortedWrites)
	for _, want := range c.first.SortedWrites {
		best, at := unsorted, 0
		for i, got := range sorts {
			if s := sortedAs(want, got); s > best {
				best, at = s, i
			}
		}
		if !c.keepsOrder(best) {
			return &Difference{Kind: OtherOrder, Want: Table{Written: true}}
		}
		sorts = slices.Delete(sorts, at, at+1)
	}
	return nil
}

func (c *comparison) table(want Table) *Difference {
	again, got := c.second.table(want.Name), c.got.table(want.Name)
	// An empty folder may have no columns to compare.
	noColumns := want.Written && (want.Rows == 0 || got != nil && got.Rows == 0)
	switch {
	case again == nil || !sameColumns(want, *again):
		c.Gap = NothingFixed
		return nil
	case got == nil:
		return &Difference{Kind: MissingTable, Want: want}
	case !noColumns && !sameColumns(want, *got):
		return &Difference{Kind: OtherColumns, Got: *got, Want: want}
	case again.Rows != want.Rows:
		c.Gap = NothingFixed
		return nil
	case want.Rows == 0 && got.Rows == 0:
		c.LeftOut = append(c.LeftOut, "all of "+want.Name)
		return nil
	case noColumns:
		return &Difference{Kind: OtherCount, Got: *got, Want: want}
	}
	d := &Difference{Got: *got, Want: want}
	var stable []int
	for i, column := range want.Columns {
		if slices.Contains(c.Focus.LeaveOut, ColumnID{want.Name, i}) || !column.sameExactly(again.Columns[i]) {
			c.leaveOut(want, i)
			continue
		}
		stable = append(stable, i)
		if !column.sameExactly(got.Columns[i]) {
			d.Columns = append(d.Columns, i)
		}
	}
	switch {
	case got.Rows != want.Rows:
		d.Kind, d.Columns = OtherCount, nil
	case len(d.Columns) > 0:
		d.Kind = OtherValues
	case c.Pending:
	case want.Hash != again.Hash:
		c.Gap = RowsUnpaired
	case got.Hash != want.Hash:
		d.Kind, d.Columns = OtherRows, c.moved(want, *got)
	default:
		c.floats(d, *again, stable)
	}
	if d.Kind == "" && want.Rows > 1 && !c.keepsOrder(sortedAs(want.Order, got.Order)) {
		d.Kind = OtherOrder
	}
	if d.Kind == "" {
		return nil
	}
	// Floating columns that agree are left out, since their rounding would make every row differ.
	d.Compared = slices.DeleteFunc(stable, func(i int) bool {
		return len(want.Columns[i].Floats) > 0 && !slices.Contains(d.Columns, i) && d.Kind != OtherRows
	})
	return d
}

// floats compares the floating values of tables whose rows agree in all else.
func (c *comparison) floats(d *Difference, again Table, stable []int) {
	want, got := d.Want, d.Got
	for _, i := range stable {
		steady := true
		for field, f := range want.Columns[i].Floats {
			steady = steady && f.steady(again.Columns[i].Floats[field])
			if !f.allows(again.Columns[i].Floats[field], got.Columns[i].Floats[field], want.Rows) {
				d.Kind, d.Columns = OtherValues, slices.Compact(append(d.Columns, i))
			}
		}
		if steady {
			c.compared++
		} else {
			c.leaveOut(want, i)
		}
	}
	if d.Kind == "" && want.Floats != nil && !want.Floats.allows(*again.Floats, *got.Floats, want.Rows) {
		d.Kind = OtherRows
	}
}

func (c *comparison) leaveOut(t Table, column int) {
	name := t.Columns[column].Name
	if len(c.first.Tables) > 1 {
		name += " of " + t.Name
	}
	c.LeftOut = append(c.LeftOut, name)
}

// sorting is how sure it is that an arm keeps an order. Rows that only happen to come in order do not count.
type sorting int

const (
	unsorted sorting = iota
	perhapsSorted
	sorted
)

func sortedAs(want, got []SortKey) sorting {
	for i, key := range want {
		switch {
		case i >= len(got):
			return unsorted
		case got[i] == key:
		case got[i].Column == key.Column && got[i].Expression == key.Expression, got[i].Column > 0 && key.Column > 0:
			return unsorted
		default:
			return perhapsSorted
		}
	}
	return sorted
}

func (c *comparison) keepsOrder(s sorting) bool {
	if s == perhapsSorted {
		c.Gap = cmp.Or(c.Gap, OrderUnknown)
	}
	return s != unsorted
}
