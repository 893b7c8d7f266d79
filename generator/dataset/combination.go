package dataset

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/dustin/go-humanize"

	"skewlab/internal/input"
)

const maxCombinations = 100

// Combination is a hot key over several columns.
type Combination struct {
	KeyNode *input.Node  `yaml:"key,required"`
	Share   *input.Share `yaml:"share"`
	Rows    *input.Count `yaml:"rows"`
	Node    *input.Node  `yaml:"-"`

	Texts map[string]string // by column, as Hot.Text
	Count int64             // the exact number of rows, whichever way it was given
}

// class is a set of rows in which some columns hold a given hot key. The classes of a table do not
// overlap, and the first ones are its combinations.
type class struct {
	rows int64
	hot  map[string]int // by column, a place in its Hot
}

// combinedColumns returns the columns that the table's hot combinations name.
func (t *Table) combinedColumns() []string {
	if len(t.Hot) == 0 {
		return nil
	}
	return t.Hot[0].KeyNode.Keys()
}

// placeCombinations makes the table's classes. Each column's own hot keys must have been counted.
func (t *Table) placeCombinations() error {
	if len(t.Hot) > maxCombinations {
		return t.Node.At("hot").Errorf("hot has over %d combinations; keep the heaviest", maxCombinations)
	}
	for i := range t.Hot {
		if err := t.placeCombination(&t.Hot[i]); err != nil {
			return err
		}
	}
	// A key may have rows outside its combinations. If all of a combination's keys do, they could
	// meet again by chance, so the two rarest are kept apart in classes of their own.
	for i, h := range t.Hot {
		key := func(name string) *Hot { return &t.Column(name).Hot[t.classes[i].hot[name]] }
		names := t.combinedColumns()
		slices.SortStableFunc(names, func(a, b string) int {
			return cmp.Compare(key(a).unclassedRows(), key(b).unclassedRows())
		})
		allCombined := func(name string) bool { return key(name).Count == key(name).combinedRows }
		if slices.ContainsFunc(names, allCombined) {
			continue
		}
		for _, name := range names[:2] {
			if k := key(name); k.unclassedRows() > 0 {
				t.classes = append(t.classes, class{k.unclassedRows(), map[string]int{name: t.classes[i].hot[name]}})
				k.ownClassRows = k.unclassedRows()
			}
		}
		if t.unclassedRows() < 0 {
			return h.Node.Errorf("this combination's keys have too many other rows to be kept apart there; " +
				"raise its share, or lower theirs")
		}
	}
	return nil
}

func (t *Table) unclassedRows() int64 {
	rows := int64(t.Rows)
	for _, c := range t.classes {
		rows -= c.rows
	}
	return rows
}

// unclassedRows is the number of the key's rows that no class holds.
func (h *Hot) unclassedRows() int64 { return h.Count - h.combinedRows - h.ownClassRows }

func (t *Table) placeCombination(h *Combination) error {
	names := t.combinedColumns()
	switch {
	case len(h.KeyNode.Keys()) < 2:
		return h.KeyNode.Errorf("a table's hot key names two columns or more, as in key: {user_id: 0, city: city_0}; " +
			"for one, put hot on the column")
	case !slices.Equal(slices.Sorted(slices.Values(names)), slices.Sorted(slices.Values(h.KeyNode.Keys()))):
		return h.KeyNode.Errorf("every combination of a table must name the same columns: %q", names)
	case (h.Share == nil) == (h.Rows == nil):
		return h.Node.Errorf("a combination needs either share or rows, and not both")
	}
	var excess int64 // the rows by which rounded shares may exceed the room
	if h.Rows != nil {
		h.Count = int64(*h.Rows)
	} else {
		h.Count, excess = int64(math.Round(float64(*h.Share)*float64(t.Rows))), int64(len(t.Hot))
	}
	next := class{hot: map[string]int{}}
	h.Texts = map[string]string{}
	for _, item := range h.KeyNode.Items {
		c, err := t.findColumn(item.Key, item)
		if err != nil {
			return err
		}
		if c.Nested() || c.CurrentOf != nil {
			return item.Errorf("%s is nested or made by current_of, so it has no hot keys; name another column", c.Name)
		}
		key := Hot{KeyNode: item, Node: h.Node}
		if err := c.parseKey(&key); err != nil {
			return err
		}
		place := slices.IndexFunc(c.Hot, func(other Hot) bool { return other.Text == key.Text })
		if place < 0 {
			place, c.Hot = len(c.Hot), append(c.Hot, key)
		}
		next.hot[c.Name], h.Texts[c.Name] = place, key.Text
		room := c.TailCount
		if !c.Hot[place].onlyCombined() {
			room = c.Hot[place].unclassedRows()
		}
		if h.Count > room+excess {
			return h.Node.Errorf("this combination needs %s rows, but %s has only %s left for %q; "+
				"a column's own share of a key includes its combinations",
				humanize.Comma(h.Count), c.Name, humanize.Comma(room), key.Key)
		}
		h.Count = min(h.Count, room)
	}
	if slices.ContainsFunc(t.classes, func(other class) bool { return maps.Equal(other.hot, next.hot) }) {
		return h.Node.Errorf("this combination is listed twice; keep one")
	}
	for name, place := range next.hot {
		c := t.Column(name)
		key := &c.Hot[place]
		key.combinedRows += h.Count
		if key.onlyCombined() {
			key.Count += h.Count
			c.TailCount -= h.Count
		}
	}
	next.rows = h.Count
	t.classes = append(t.classes, next)
	return nil
}

// onlyCombined says whether only combinations name the key.
func (h *Hot) onlyCombined() bool { return h.Share == nil && h.Rows == nil && !h.listed }
