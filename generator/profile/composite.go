package profile

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"skewlab/generator/partition"
)

const (
	noticeable       = 0.01 // the share of the rows from which it matters that a combination is wrong
	mostCombinations = 100  // that a dataset file allows
)

// CompositeReport is a composite key's skew.
type CompositeReport struct {
	Columns []string         `json:"columns"`
	Hot     []HotCombination `json:"hot"`
}

// HotCombination is a frequent value of a composite key, or its stand-in.
type HotCombination struct {
	Key   []string `json:"key"`
	Rows  int64    `json:"rows"`
	Share float64  `json:"share"`
}

// combined is a column of the composite key.
type combined struct {
	*Column
	target  target
	entry   *Entry
	needed  map[string]bool       // its values in the combinations, which must be among its hot keys
	written map[string]writtenKey // by real value
}

// writtenKey is a hot key as the file has it.
type writtenKey struct {
	text  string
	units int64 // of Shares
}

// combination has no null.
type combination struct {
	values []string
	rows   int64
	weight float64 // the rows that it has, or would have by chance if that is more
}

// planComposite chooses the combinations to list, before the columns are described.
func (d *describer) planComposite(s *Summary) (chosen []combination) {
	for _, name := range s.Composite.Columns {
		c := &combined{Column: s.Find(name), needed: map[string]bool{}, written: map[string]writtenKey{}}
		c.target, _ = targetOf(new(*c.Column))
		d.combined = append(d.combined, c)
	}
	var all []combination
	var missed float64
	for _, c := range s.Composite.Top {
		if slices.Contains(c.Values, nil) {
			missed = max(missed, math.Abs(float64(c.Rows)/float64(d.Rows)-d.chanceOf(c)))
			continue
		}
		next := combination{rows: c.Rows, weight: float64(c.Rows)}
		for _, value := range c.Values {
			next.values = append(next.values, *value)
		}
		all = append(all, next)
	}
	if missed >= noticeable {
		d.notef("A value of %s with a null in it is off by %.2g%% of the rows, since a combination cannot name a null.",
			d.compositeName(), 100*missed)
	}
	whole := Column{Distinct: s.Composite.Distinct}
	for _, c := range all {
		whole.Top = append(whole.Top, Frequent{Rows: c.rows})
	}
	chosen = slices.Clone(all[:leastListed(&whole, float64(d.Rows))])
	chosen = slices.DeleteFunc(chosen, func(c combination) bool { return !d.areFrequent(c) })
	chosen = append(chosen, d.chanceMeetings(chosen, all)...)
	slices.SortStableFunc(chosen, func(a, b combination) int { return cmp.Compare(b.weight, a.weight) })
	chosen = chosen[:min(len(chosen), mostCombinations)]
	for _, c := range chosen {
		for i, value := range c.values {
			d.combined[i].needed[value] = true
		}
	}
	return chosen
}

func (d *describer) compositeName() string {
	var names []string
	for _, c := range d.combined {
		names = append(names, c.Name)
	}
	return fmt.Sprintf("%q", strings.Join(names, "+"))
}

// chanceOf is the share of the rows that a combination has if its columns are drawn apart.
func (d *describer) chanceOf(c Combination) float64 {
	share := 1.0
	for i, value := range c.Values {
		rows := d.combined[i].Nulls
		if value != nil {
			rows = d.combined[i].rowsOf(*value)
		}
		share *= float64(rows) / float64(d.Rows)
	}
	return share
}

// rowsOf is 0 for a value that is not among the most frequent.
func (c *combined) rowsOf(value string) int64 {
	if i := slices.IndexFunc(c.Top, func(f Frequent) bool { return f.Value == value }); i >= 0 {
		return c.Top[i].Rows
	}
	return 0
}

// areFrequent says whether each column has a count for its value.
func (d *describer) areFrequent(c combination) bool {
	for i, value := range c.values {
		if d.combined[i].rowsOf(value) == 0 {
			return false
		}
	}
	return true
}

// chanceMeetings finds hot keys that seldom meet in the source, but would make a hot combination if drawn apart.
func (d *describer) chanceMeetings(listed, all []combination) []combination {
	free := float64(d.Rows)
	for _, c := range listed {
		free -= float64(c.rows)
	}
	found := []combination{{weight: free}}
	for i, column := range d.combined {
		var longer []combination
		for _, f := range column.Top {
			for _, c := range listed {
				if c.values[i] == f.Value {
					f.Rows -= c.rows
				}
			}
			for _, c := range found {
				if weight := c.weight * float64(f.Rows) / max(free, 1); weight >= noticeable*float64(d.Rows) {
					longer = append(longer, combination{values: append(slices.Clip(c.values), f.Value), weight: weight})
				}
			}
		}
		found = longer
	}
	var rare []combination
	for _, c := range found {
		at := slices.IndexFunc(all, func(other combination) bool { return slices.Equal(other.values, c.values) })
		if at >= 0 {
			c.rows = all[at].rows
		}
		isListed := slices.ContainsFunc(listed, func(other combination) bool { return slices.Equal(other.values, c.values) })
		if !isListed && c.weight > 2*float64(c.rows) {
			rare = append(rare, c)
		}
	}
	return rare
}

// writeComposite returns the items of the table's hot. It lists the most combinations that accepts allows.
func (d *describer) writeComposite(chosen []combination, accepts func(items []string) bool) (items []string) {
	d.Composite = &CompositeReport{Hot: []HotCombination{}}
	for _, c := range d.combined {
		d.Composite.Columns = append(d.Composite.Columns, c.entry.Name)
	}
	shares := d.exactShares()
	for _, c := range chosen {
		hot, units := HotCombination{Rows: c.rows, Share: float64(c.rows) / float64(d.Rows)}, shares.units(c.rows)
		for i, value := range c.values {
			units = min(units, d.combined[i].written[value].units) // a key's own share includes its combinations
		}
		var key []string
		for i, value := range c.values {
			column := d.combined[i]
			written := column.written[value]
			column.written[value] = writtenKey{written.text, written.units - units}
			hot.Key, key = append(hot.Key, written.text), append(key, Scalar(column.entry.Name)+": "+Scalar(written.text))
		}
		d.Composite.Hot = append(d.Composite.Hot, hot)
		items = append(items, fmt.Sprintf("{key: %s, share: %s}", braced(key), shares.percent(units)))
	}
	n := len(items)
	for n > 0 && !accepts(items[:n]) {
		n -= 1 + n/8
	}
	if n < len(items) {
		d.notef("%d hot combinations of %s cannot be kept beside the columns' own hot keys. The largest has %.3g%% of the rows.",
			len(items)-n, d.compositeName(), 100*chosen[n].weight/float64(d.Rows))
	}
	d.Composite.Hot = d.Composite.Hot[:n]
	source := d.hottest(func(i int) []string { return chosen[i].values })
	here := d.hottest(func(i int) []string { return d.Composite.Hot[i].Key })
	if math.Abs(here/source-1) > 0.05 {
		d.noteHottest(d.compositeName())
	}
	return items[:n]
}

// exactShares has enough digits to give each row, so that a key whose rows are all in combinations has no others.
func (d *describer) exactShares() Shares {
	return Shares{Rows: d.Rows, whole: max(int64(math.Pow10(len(fmt.Sprint(d.Rows))+1)), usualWhole)}
}

// hottest estimates the share of the hottest of 200 partitions, if the listed combinations have these values.
func (d *describer) hottest(values func(i int) []string) float64 {
	var loads []load
	even := 1.0
	for i, hot := range d.Composite.Hot {
		var key []partition.Value
		for column, value := range values(i) {
			key = append(key, partition.Value{Type: d.combined[column].target.sparkType, Text: value})
		}
		loads, even = append(loads, load{hashOf(key), hot.Share}), even-hot.Share
	}
	return slices.Max(newShuffle(loads, max(even, 0))[0])
}
