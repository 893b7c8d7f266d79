package census

import (
	"context"
	"math"
	"slices"

	"skewlab/generator/parquet/read"
	"skewlab/generator/parquet/table"
)

// class is keys that are set equal.
type class struct {
	keys  []*key
	tally tally
}

type key struct {
	class   *class
	index   uint16 // in the class
	source  *source
	columns []int // among those that are read
}

// member numbers the key in a part as it is counted, when later parts are not yet known.
func (k *key) member(part uint16) uint16 { return part*mostKeys + k.index }

func (k *key) pick(vectors []*table.Vector) []*table.Vector {
	picked := make([]*table.Vector, len(k.columns))
	for i, column := range k.columns {
		picked[i] = vectors[column]
	}
	return picked
}

func (k *key) tableColumns() (columns []*table.Column) {
	for _, column := range k.columns {
		columns = append(columns, k.source.columns[column])
	}
	return columns
}

// stretchOf numbers runs of row groups in 16 bits. A run is one group, unless there are very many.
func (s *source) stretchOf(group int) uint16 {
	return uint16(group / (len(s.Groups)/(math.MaxUint16+1) + 1))
}

func (c *counter) newClass(asked []Key) (*class, error) {
	if len(asked) > mostKeys {
		return nil, needsSpark("over %d keys are set equal", mostKeys)
	}
	class := &class{}
	class.tally.memory = &c.memory
	for i, a := range asked {
		if a.Table < 0 || a.Table >= len(c.sources) || len(a.Columns) == 0 {
			return nil, needsSpark("a key names no table or no column")
		}
		k := &key{class: class, index: uint16(i), source: c.sources[a.Table]}
		for _, path := range a.Columns {
			column, err := k.source.useValues(path)
			if err != nil {
				return nil, err
			}
			k.columns = append(k.columns, column)
		}
		class.keys, k.source.keys = append(class.keys, k), append(k.source.keys, k)
		if !slices.EqualFunc(k.tableColumns(), class.keys[0].tableColumns(), alike) {
			return nil, needsSpark("%q and %q are set equal, but differ in type", asked[0].Columns, a.Columns)
		}
	}
	return class, nil
}

// alike says whether equal values of two columns are held, and spelled, alike.
func alike(a, b *table.Column) bool {
	x, y := a.Field, b.Field
	return x.Kind == y.Kind && x.Scale == y.Scale && (x.Type == y.Type || x.Kind != read.Float && x.Kind != read.Timestamp)
}

// member is a key in one part.
type member struct {
	key  *key
	rows int64
}

// members returns them in their final order, and the place of each there by the number that it was counted under.
func (c *class) members() (members []member, places []int) {
	places = make([]int, mostParts*mostKeys)
	for _, k := range c.keys {
		for _, part := range k.source.parts.sorted() {
			places[k.member(k.source.parts.numbers[part.Passes])] = len(members)
			members = append(members, member{k, part.Rows})
		}
	}
	return members, places
}

func (c *class) finish(ctx context.Context, workers []worker) (counts KeyCounts, err error) {
	err = table.Parallel(ctx, len(workers), func(_ context.Context, _, i int) error {
		if f := workers[i].feeds[c]; f != nil {
			delete(workers[i].feeds, c)
			return f.drain()
		}
		return nil
	})
	if err != nil {
		return counts, err
	}
	members, places := c.members()
	all, err := c.gather(ctx, len(members), places)
	if err != nil {
		return counts, err
	}
	counts.Groups = all.sortedGroups()
	for i, m := range members {
		for _, g := range counts.Groups {
			m.rows -= g.Rows[i]
		}
		counts.Nulls = append(counts.Nulls, m.rows)
	}
	counts.Top, err = c.top(ctx, all, members, workers)
	return counts, err
}
