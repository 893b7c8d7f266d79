package census

import (
	"context"

	"skewlab/generator/parquet/read"
	"skewlab/generator/parquet/table"
)

// worker counts row groups on one goroutine.
type worker struct {
	reader  table.Reader
	source  *source // that filters and known are for
	filters []evaluator
	known   [1 << 10]knownPart // by a hash of Passes
	rows    partRows
	feeds   map[*class]*feed

	passes, hashes [read.BatchSize]uint64
	parts          [read.BatchSize]uint16
	members        [read.BatchSize]uint16
	eitherNull     [read.BatchSize]int32
}

type knownPart struct {
	passes uint64 // with its top bit set, so that an unused place matches none
	number uint16
}

func (w *worker) count(ctx context.Context, g rowGroup) error {
	s := g.source
	if w.source != s {
		w.source, w.filters = s, newEvaluators(s.filters)
		clear(w.known[:])
	}
	clear(w.rows[:])
	var failure error
	err := w.reader.Rows(ctx, s.Groups[g.index], s.columns, func(rows int, vectors []*table.Vector) bool {
		failure = w.findParts(rows, vectors)
		for i := 0; i < len(s.keys) && failure == nil; i++ {
			failure = w.countKey(s.keys[i], s.stretchOf(g.index), rows, vectors)
		}
		return failure == nil
	})
	s.parts.add(&w.rows)
	if err != nil {
		return err
	}
	return failure
}

// findParts fills in parts, and counts their rows.
func (w *worker) findParts(rows int, vectors []*table.Vector) error {
	const used = 1 << 63
	passes := w.passes[:rows]
	for i := range passes {
		passes[i] = used
	}
	for f := range w.filters {
		for i, truth := range w.filters[f].run(rows, vectors)[:len(passes)] {
			passes[i] |= uint64(truth) << (f & 63)
		}
	}
	for i, p := range passes {
		known := &w.known[p*0x9e3779b97f4a7c15>>54]
		if known.passes != p {
			number, ok := w.source.parts.number(p &^ used)
			if !ok {
				return needsSpark("the filters of %q split it into over %d parts", w.source.path, mostParts)
			}
			*known = knownPart{p, number}
		}
		w.parts[i] = known.number
		w.rows[known.number%mostParts][i%4]++
	}
	return nil
}

func (w *worker) countKey(k *key, stretch uint16, rows int, vectors []*table.Vector) error {
	if w.feeds == nil {
		w.feeds = map[*class]*feed{}
	}
	f := w.feeds[k.class]
	if f == nil {
		f = &feed{to: &k.class.tally}
		w.feeds[k.class] = f
	}
	columns := k.pick(vectors)
	hashes, members := w.hashes[:rows], w.members[:rows]
	table.Hash(hashes, columns)
	for i, part := range w.parts[:len(members)] {
		members[i] = k.member(part)
	}
	// A row with a null is left out, without a branch since nulls are scattered.
	if nulls := w.nulls(columns, rows); nulls != nil {
		kept := 0
		for i, place := range nulls {
			hashes[kept], members[kept] = hashes[i], members[i]
			kept += int(1 + place>>31)
		}
		hashes, members = hashes[:kept], members[:kept]
	}
	return f.add(hashes, members, stretch)
}

// nulls returns a negative number for each row in which some column is null, or nil if there is no such row.
func (w *worker) nulls(columns []*table.Vector, rows int) (nulls []int32) {
	for _, v := range columns {
		switch {
		case v.Nulls == 0:
		case nulls == nil:
			nulls = v.Places[:rows]
		default:
			either := w.eitherNull[:rows]
			for i, place := range v.Places[:rows] {
				either[i] = nulls[i] | place
			}
			nulls = either
		}
	}
	return nulls
}
