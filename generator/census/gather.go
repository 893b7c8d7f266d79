package census

import (
	"cmp"
	"context"
	"slices"

	"skewlab/generator/parquet/table"
)

// gatherer sums values by which members have them, and keeps each member's most frequent.
type gatherer struct {
	memory  *budget
	places  []int // of members, by the number that they were counted under
	merger  merger
	groups  map[uint64]*Group // by the sum of a hash of each member
	recent  [1 << 8]knownGroup
	leaders []leaders // by member
}

type knownGroup struct {
	signature uint64
	group     *Group
}

func (c *class) gather(ctx context.Context, members int, places []int) (*gatherer, error) {
	gatherers := make([]gatherer, table.Workers())
	for i := range gatherers {
		gatherers[i] = gatherer{memory: c.tally.memory, places: places, groups: map[uint64]*Group{}, leaders: make([]leaders, members)}
	}
	err := table.Parallel(ctx, len(c.tally.buckets), func(_ context.Context, worker, i int) error {
		records := c.tally.buckets[i].records
		c.tally.buckets[i].records = nil
		return gatherers[worker].add(records)
	})
	all := &gatherers[0]
	for i := range gatherers[1:] {
		all.absorb(&gatherers[1+i])
	}
	return all, err
}

func (g *gatherer) add(records []record) error {
	records = g.merger.merge(records)
	var value []record
	for _, at := range g.merger.firsts {
		var signature uint64
		for value = value[:0]; ; at = g.merger.next[at] {
			value, signature = append(value, records[at]), signature+table.Mix(uint64(records[at].member)+1)
			if g.merger.next[at] == 0 {
				break
			}
		}
		known := &g.recent[signature%uint64(len(g.recent))]
		if known.group == nil || known.signature != signature {
			group, err := g.group(signature)
			if err != nil {
				return err
			}
			*known = knownGroup{signature, group}
		}
		known.group.Keys++
		for _, r := range value {
			place := g.places[r.member]
			known.group.Rows[place] += int64(r.rows)
			if r.rows > 1 {
				g.leaders[place].offer(r, value)
			}
		}
	}
	return nil
}

func (g *gatherer) group(signature uint64) (*Group, error) {
	if group := g.groups[signature]; group != nil {
		return group, nil
	}
	const overhead = 100
	g.groups[signature] = &Group{Rows: make([]int64, len(g.leaders))}
	return g.groups[signature], g.memory.spend(8*len(g.leaders) + overhead)
}

func (g *gatherer) absorb(other *gatherer) {
	for signature, more := range other.groups {
		group := g.groups[signature]
		if group == nil {
			g.groups[signature] = more
			continue
		}
		group.Keys += more.Keys
		for i, rows := range more.Rows {
			group.Rows[i] += rows
		}
	}
	for i := range g.leaders {
		g.leaders[i].list = append(g.leaders[i].list, other.leaders[i].list...)
	}
}

// sortedGroups puts those of the first members first.
func (g *gatherer) sortedGroups() (groups []Group) {
	has := func(a, b int64) int { return cmp.Compare(min(b, 1), min(a, 1)) }
	for _, group := range g.groups {
		groups = append(groups, *group)
	}
	slices.SortFunc(groups, func(a, b Group) int { return slices.CompareFunc(a.Rows, b.Rows, has) })
	return groups
}
