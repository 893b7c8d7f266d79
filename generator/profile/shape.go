package profile

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"skewlab/generator/parquet/read"
)

// shape is how often a value is null, and how long it is if it is an array or a map. The counts are estimates if sampled.
type shape struct {
	places, present float64
	lengths         map[int64]float64
	sampled         bool
}

// planShape takes nulls from the footers where they tell, and from levels elsewhere. Unless exact, it reads a sample of
// those, and the whole of the chunk with the most items a row, where a few very long arrays would be.
func (s *scanner) planShape(t *tally, pieces []piece, exact bool) {
	const sampleEntries = 1 << 17 // from each place
	isList := t.source.Field.Type == read.Array || t.source.Field.Type == read.Map
	var unknown []piece
	for _, p := range pieces {
		// A chunk's nulls are also those of its parents, and its empty arrays.
		nulls, known := p.chunk.Nulls()
		if isOwn := p.chunk.Field == p.field && p.field.Place == 0; known && (isOwn || nulls == 0) && p.chunk.Field.Depth == p.field.Depth {
			t.shape.places += float64(p.chunk.Entries)
			t.shape.present += float64(p.chunk.Entries - nulls)
		} else {
			unknown = append(unknown, p)
		}
	}
	if isList && len(unknown) > 0 {
		density := func(p piece) float64 { return float64(p.chunk.Entries) / float64(p.group.Rows) }
		densest := slices.MaxFunc(unknown, func(a, b piece) int { return cmp.Compare(density(a), density(b)) })
		s.readShape(t, densest, math.MaxInt64, densest.group.Rows)
		unknown = slices.DeleteFunc(unknown, func(p piece) bool { return p.group == densest.group })
	}
	if exact && !isList {
		for _, p := range unknown {
			s.readShape(t, p, math.MaxInt64, p.group.Rows)
		}
		return
	}
	chosen := choose(unknown)
	stretch := float64(rowsOf(unknown)) / float64(rowsOf(chosen))
	for _, p := range chosen {
		s.readShape(t, p, sampleEntries, int64(math.Round(float64(p.group.Rows)*stretch)))
	}
}

// readShape plans to read about so many entries of a piece, which stand for so many rows.
func (s *scanner) readShape(t *tally, p piece, entries, rows int64) {
	s.add(p.chunk.Size/max(p.chunk.Entries/entries, 1), func(ctx context.Context, w *worker) error {
		walk := levelWalk{field: p.field.Levels, full: p.chunk.Field.Present, left: entries}
		if p.field.Type == read.Array || p.field.Type == read.Map {
			walk.long = map[int64]int64{}
		}
		err := w.reader.Batches(ctx, p.group, p.chunk, walk.add)
		walk.endList()
		t.mu.Lock()
		defer t.mu.Unlock()
		t.shape.add(&walk, rows)
		return err
	})
}

func (s *shape) add(w *levelWalk, rows int64) {
	weight := float64(rows) / float64(max(w.rows, 1))
	s.sampled = s.sampled || rows != w.rows
	// Whole numbers have the same sum in any order, so a profile does not change from run to run.
	s.places += math.Round(weight * float64(w.places))
	s.present += math.Round(weight * float64(w.present))
	if w.long == nil {
		return
	}
	if s.lengths == nil {
		s.lengths = map[int64]float64{}
	}
	for items, n := range w.short {
		w.long[int64(items)] = n
	}
	for items, n := range w.long {
		if n > 0 {
			s.lengths[items] += math.Round(weight * float64(n))
		}
	}
}

// scaledLengths spreads so many arrays or maps over the lengths that were seen.
func (s *shape) scaledLengths(lists int64) (lengths []Length) {
	var total, running float64
	for _, n := range s.lengths {
		total += n
	}
	var given int64
	for _, items := range slices.Sorted(maps.Keys(s.lengths)) {
		running += s.lengths[items]
		if upTo := int64(math.Round(running / total * float64(lists))); upTo > given {
			lengths, given = append(lengths, Length{items, upTo - given}), upTo
		}
	}
	return lengths
}

// levelWalk counts a field's nulls and lengths from the levels of a chunk at or below it.
type levelWalk struct {
	field read.Levels
	full  int32 // the definition level of an entry that has a value
	left  int64 // entries, after which it stops at the next row

	rows, places, present int64
	open                  bool  // an array or a map has begun
	items                 int64 // in it, so far
	short                 [64]int64
	long                  map[int64]int64 // nil unless the field is an array or a map
}

func (w *levelWalk) add(b *read.Batch) bool {
	for i := range b.Entries {
		repetition, definition := int32(0), w.full
		if len(b.Repetitions) > 0 {
			repetition = b.Repetitions[i]
		}
		if len(b.Definitions) > 0 {
			definition = b.Definitions[i]
		}
		if w.left--; repetition == 0 {
			if w.left < 0 {
				return false
			}
			w.rows++
		}
		switch {
		case repetition == w.field.Depth+1:
			w.items++
		case repetition <= w.field.Depth && definition >= w.field.Place:
			w.endList()
			w.places++
			if definition >= w.field.Present {
				w.present++
				w.open, w.items = w.long != nil, int64(min(definition-w.field.Present, 1))
			}
		}
	}
	return true
}

func (w *levelWalk) endList() {
	switch {
	case !w.open:
	case w.items < int64(len(w.short)):
		w.short[w.items]++
	default:
		w.long[w.items]++
	}
	w.open = false
}
