package census

import (
	"cmp"
	"context"
	"slices"

	"skewlab/generator/parquet/table"
	"skewlab/internal/input"
)

// leaders holds a member's most frequent values so far, and some more.
type leaders struct {
	list []leader
	bar  record // the last of the top, when the list was last cut
}

type leader struct {
	record
	everywhere []record // of all members that have the value
}

// rank prefers early values among equals, so that few row groups are read again to spell them.
func rank(a, b record) int {
	if a.rows != b.rows {
		return cmp.Compare(b.rows, a.rows)
	}
	return cmp.Or(cmp.Compare(a.stretch, b.stretch), cmp.Compare(a.hash, b.hash))
}

func (l *leaders) offer(r record, everywhere []record) {
	if rank(r, l.bar) > 0 {
		return
	}
	if l.list = append(l.list, leader{r, slices.Clone(everywhere)}); len(l.list) == 2*TopKeys {
		l.bar = l.cut()[TopKeys-1].record
	}
}

func (l *leaders) cut() []leader {
	slices.SortFunc(l.list, func(a, b leader) int { return rank(a.record, b.record) })
	l.list = l.list[:min(len(l.list), TopKeys)]
	return l.list
}

// search is the values to look for in a stretch of a key's table.
type search struct {
	key     *key
	stretch uint16
	sought  map[uint64]*Group // by hash
}

// top returns the members' most frequent values, those with the most rows first.
func (c *class) top(ctx context.Context, all *gatherer, members []member, workers []worker) ([]Group, error) {
	var top []*Group
	var searches []*search
	listed := map[uint64]bool{}
	for i := range all.leaders {
		for _, l := range all.leaders[i].cut() {
			if listed[l.hash] {
				continue
			}
			if err := all.memory.spend(8 * len(members)); err != nil {
				return nil, err
			}
			g := &Group{Keys: 1, Rows: make([]int64, len(members))}
			for _, r := range l.everywhere {
				g.Rows[all.places[r.member]] = int64(r.rows)
			}
			top, listed[l.hash] = append(top, g), true
			earliest := slices.MinFunc(l.everywhere, func(a, b record) int { return cmp.Compare(a.stretch, b.stretch) })
			k := members[all.places[earliest.member]].key
			at := slices.IndexFunc(searches, func(s *search) bool { return s.key == k && s.stretch == earliest.stretch })
			if at < 0 {
				at, searches = len(searches), append(searches, &search{key: k, stretch: earliest.stretch, sought: map[uint64]*Group{}})
			}
			searches[at].sought[l.hash] = g
		}
	}
	err := table.Parallel(ctx, len(searches), func(ctx context.Context, worker, i int) error {
		return workers[worker].spell(ctx, searches[i])
	})
	var groups []Group
	for _, g := range top {
		groups = append(groups, *g)
	}
	slices.SortFunc(groups, func(a, b Group) int {
		return cmp.Or(cmp.Compare(sum(b.Rows), sum(a.Rows)), slices.Compare(a.Value, b.Value))
	})
	return groups, err
}

func sum(rows []int64) (total int64) {
	for _, n := range rows {
		total += n
	}
	return total
}

// spell fills in the values that it finds by their hashes, since to keep the text of every value would take far more memory.
func (w *worker) spell(ctx context.Context, s *search) error {
	var maybe [1 << 12]bool // spares most rows the map
	for hash := range s.sought {
		maybe[hash%uint64(len(maybe))] = true
	}
	source, columns := s.key.source, s.key.tableColumns()
	visit := func(rows int, vectors []*table.Vector) bool {
		table.Hash(w.hashes[:rows], vectors)
		for row, hash := range w.hashes[:rows] {
			if !maybe[hash%uint64(len(maybe))] || s.sought[hash] == nil {
				continue
			}
			if value := textOf(columns, vectors, row); value != nil {
				s.sought[hash].Value = value
				delete(s.sought, hash)
			}
		}
		return len(s.sought) > 0
	}
	for i, g := range source.Groups {
		if source.stretchOf(i) == s.stretch && len(s.sought) > 0 {
			if err := w.reader.Rows(ctx, g, columns, visit); err != nil {
				return err
			}
		}
	}
	if len(s.sought) > 0 {
		return input.Errorf("%q changed while it was read; try again when nothing writes to it", source.path)
	}
	return nil
}

// textOf returns nil if the row has a null.
func textOf(columns []*table.Column, vectors []*table.Vector, row int) (value []string) {
	for i, v := range vectors {
		if v.Places[row] < 0 {
			return nil
		}
		value = append(value, columns[i].Field.Text(v.Values.Append(nil, int(v.Places[row]))))
	}
	return value
}
