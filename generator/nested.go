package generator

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"slices"

	"skewlab/generator/dataset"
	"skewlab/generator/draw"
	"skewlab/generator/parquet"
)

// A nested column is stored as its leaves, each with Parquet's levels. They are made as a stream: rows pass in batches
// through each layer around the leaf, and a layer hands on a batch whenever one is full. So no array is ever held whole.
const (
	batchEntries = 16 << 10 // a power of two
	wordBytes    = 8
	everyByte    = 0x0101010101010101
)

// layer is an array, a map, or a struct with nulls, around a leaf.
type layer struct {
	*dataset.Shape
	entered  byte      // the definition level of an entry that has come this far
	outcomes []outcome // by code; nil for a struct
	repeat   byte      // the repetition level of every element but the first
}

// outcome is what an array becomes: so many entries of one definition level. A null or an empty array takes one.
type outcome struct {
	entries int32
	defined byte
}

// nesting is the layers around a column, outermost first, and the levels that they add up to.
type nesting struct {
	layers           []layer
	defined, repeats byte
}

// inside returns the nesting of c's children.
func (n nesting) inside(c *dataset.Column) nesting {
	l := layer{Shape: c.Shape, entered: n.defined}
	if c.Nullable() {
		n.defined++
	}
	if c.Type != dataset.Struct {
		for _, length := range l.Lengths {
			l.outcomes = append(l.outcomes, outcome{int32(max(length, 1)), n.defined + byte(min(length, 1))})
		}
		l.outcomes[len(l.outcomes)-1].defined = l.entered
		n.defined, n.repeats = n.defined+1, n.repeats+1
		l.repeat = n.repeats
	}
	if n.defined > l.entered {
		n.layers = append(slices.Clip(n.layers), l)
	}
	return n
}

// valuesBefore returns how many values each layer has before a row, and last how many the leaf has.
func (n nesting) valuesBefore(row int64) []int64 {
	before := []int64{row}
	for i, l := range n.layers {
		before = append(before, l.Draws.Sum(before[i], l.Lengths))
	}
	return before
}

// stage is a layer's buffers.
type stage struct {
	cursor draw.Cursor
	codes  []uint64
	out    parquet.Levels
}

// leafWriter is the state of one leaf's chunk, and buffers that the next can use again.
type leafWriter struct {
	*encoder
	*column
	next    []int64 // the next value of each layer, and of the leaf
	stages  []stage
	rows    parquet.Levels
	pending parquet.Levels // of the next page
	follows []bool
	lastKey uint64
}

// encodeLeaf writes the pages of a column that has layers. first is its valuesBefore the rows.
func (e *encoder) encodeLeaf(ctx context.Context, c *column, rows int64, first []int64) error {
	w := &e.leaf
	w.encoder, w.column, w.next = e, c, first
	w.stages = append(w.stages, make([]stage, max(len(c.layers)-len(w.stages), 0))...)
	resize(&w.pending, 0)
	for ; rows > 0; rows -= batchEntries {
		resize(&w.rows, int(min(rows, batchEntries)))
		clear(w.rows.Repeats)
		clear(w.rows.Defined)
		if err := w.pass(ctx, 0, w.rows); err != nil {
			return err
		}
	}
	w.writePage(w.pending)
	return nil
}

func resize(l *parquet.Levels, n int) {
	l.Repeats, l.Defined = slices.Grow(l.Repeats[:0], n)[:n], slices.Grow(l.Defined[:0], n)[:n]
}

func slice(l parquet.Levels, from, to int) parquet.Levels {
	return parquet.Levels{Repeats: l.Repeats[from:to], Defined: l.Defined[from:to]}
}

// pass takes entries through the layers from depth on. It may change them.
func (w *leafWriter) pass(ctx context.Context, depth int, in parquet.Levels) error {
	if depth == len(w.layers) {
		w.addToPages(in)
		return cmp.Or(w.writer.Err(), ctx.Err())
	}
	l, s := &w.layers[depth], &w.stages[depth]
	n := bytes.Count(in.Defined, []byte{l.entered})
	s.codes = slices.Grow(s.codes[:0], n)[:n]
	s.cursor.Fill(s.codes, &l.Draws, w.next[depth])
	w.next[depth] += int64(n)
	if l.outcomes != nil {
		return w.repeatEntries(ctx, depth, in)
	}
	define(in.Defined, l.entered, s.codes, uint64(len(l.Lengths)-1))
	return w.pass(ctx, depth+1, in)
}

// define raises each level that is entered, unless its code is null. There is a code for each such level.
func define(levels []byte, entered byte, codes []uint64, null uint64) {
	if len(codes) == 0 {
		return
	}
	// Arithmetic in place of branches, which random nulls would have mispredicted.
	var taken int
	for i, level := range levels {
		var here, present byte
		if level == entered {
			here = 1
		}
		if codes[min(taken, len(codes)-1)] != null {
			present = 1
		}
		levels[i], taken = level+here&present, taken+int(here)
	}
}

// repeatEntries gives each array an entry for each of its elements.
func (w *leafWriter) repeatEntries(ctx context.Context, depth int, in parquet.Levels) error {
	l, s := &w.layers[depth], &w.stages[depth]
	resize(&s.out, batchEntries+wordBytes)
	codes, n := s.codes, 0
	for len(in.Defined) > 0 {
		var rest outcome
		in, codes, n, rest = l.expand(s.out, n, in, codes)
		for n >= batchEntries || rest.entries > 0 {
			if n >= batchEntries {
				if err := w.pass(ctx, depth+1, slice(s.out, 0, n)); err != nil {
					return err
				}
				n = 0
			}
			for ; rest.entries > 0 && n < batchEntries; n++ {
				s.out.Repeats[n], s.out.Defined[n] = l.repeat, rest.defined
				rest.entries--
			}
		}
	}
	return w.pass(ctx, depth+1, slice(s.out, 0, n))
}

// expand adds entries to the n in out, until that is a batch, or an array has more than eight elements. It returns
// what is left of in, of codes and of that array. Its loop makes no call, and so stays in registers.
func (l *layer) expand(out parquet.Levels, n int, in parquet.Levels, codes []uint64) (parquet.Levels, []uint64, int, outcome) {
	type batch = [batchEntries + wordBytes]byte
	repeats, defined, firsts := (*batch)(out.Repeats), (*batch)(out.Defined), in.Repeats[:len(in.Defined)]
	further, used := uint64(l.repeat)*everyByte<<8, 0
	for i, level := range in.Defined {
		o := outcome{1, level}
		if level == l.entered {
			o = l.outcomes[codes[used]]
			used++
		}
		// Eight levels are stored at once, and those past the array's end are overwritten by the next.
		at := n & (batchEntries - 1) // which is n, but needs no check of bounds
		binary.LittleEndian.PutUint64(repeats[at:], further|uint64(firsts[i]))
		binary.LittleEndian.PutUint64(defined[at:], uint64(o.defined)*everyByte)
		if n += int(o.entries); n >= batchEntries || o.entries > wordBytes {
			o.entries = max(o.entries-wordBytes, 0)
			return slice(in, i+1, len(firsts)), codes[used:], n - int(o.entries), o
		}
	}
	return parquet.Levels{}, nil, n, outcome{}
}

// addToPages writes each page that is full. A page ends with a row, unless that row alone is longer than a page.
func (w *leafWriter) addToPages(in parquet.Levels) {
	all := parquet.Levels{Repeats: append(w.pending.Repeats, in.Repeats...), Defined: append(w.pending.Defined, in.Defined...)}
	from, most := 0, int(w.pageRows())
	for len(all.Repeats)-from > most {
		n := bytes.LastIndexByte(all.Repeats[from:from+most+1], 0)
		if n <= 0 {
			n = most
		}
		w.writePage(slice(all, from, from+n))
		from += n
	}
	copy(all.Repeats, all.Repeats[from:])
	w.pending = slice(all, 0, copy(all.Defined, all.Defined[from:]))
}

func (w *leafWriter) writePage(levels parquet.Levels) {
	n, next := bytes.Count(levels.Defined, []byte{w.defined}), &w.next[len(w.layers)]
	w.codes = slices.Grow(w.codes[:0], n)[:n]
	w.cursor.Fill(w.codes, &w.Draws, *next)
	*next += int64(n)
	if w.NeedsDistinct() {
		w.follows = w.follows[:0]
		for i, level := range levels.Defined {
			if level == w.defined {
				w.follows = append(w.follows, levels.Repeats[i] == w.repeats)
			}
		}
		w.lastKey = w.Distinct(w.codes, w.follows, w.lastKey)
	}
	if w.field.Nullable {
		define(levels.Defined, w.defined, w.codes, w.NullCode())
		w.dropNulls(w.NullCode())
	}
	w.writeCodes(w.column, len(levels.Defined), &levels)
}
