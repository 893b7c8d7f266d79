package table

import (
	"context"
	"slices"

	"github.com/zeebo/xxh3"

	"skewlab/generator/draw"
	"skewlab/generator/parquet/read"
)

// Vector is one column of some rows. It is valid until the next rows.
type Vector struct {
	Values *read.Values // empty for a struct
	Places []int32      // for each row, its place in Values, or -1 for null
	Nulls  int
	// Edition changes when Values does. A dictionary keeps it, so what is worked out for its values can be used again.
	Edition int

	buffer        []int32
	hashes        []uint64
	hashedEdition int
}

// Mix hashes a word. It is one-to-one, so words that differ never share a hash.
func Mix(word uint64) uint64 { return uint64(draw.NewRandom(word)) }

// valueHashes returns a hash for null, and then one for each of Values.
func (v *Vector) valueHashes() []uint64 {
	if v.hashedEdition == v.Edition {
		return v.hashes
	}
	const null = 0x6e756c6c_6e756c6c
	v.hashes, v.hashedEdition = slices.Grow(v.hashes[:0], v.Values.Len()+1)[:v.Values.Len()+1], v.Edition
	v.hashes[0] = null
	hashes := v.hashes[1:]
	for i, word := range v.Values.Words {
		hashes[i] = Mix(word)
	}
	for i := len(v.Values.Words); i < len(hashes); i++ {
		hashes[i] = xxh3.Hash(v.Values.Bytes(i))
	}
	return v.hashes
}

// Hash gives each row a hash of its values in some columns.
func Hash(rows []uint64, columns []*Vector) {
	for n, v := range columns {
		hashes, places := v.valueHashes(), v.Places[:len(rows)]
		if n == 0 {
			for i, place := range places {
				rows[i] = hashes[place+1]
			}
			continue
		}
		for i, place := range places {
			rows[i] = Mix(rows[i]) ^ hashes[place+1]
		}
	}
}

// Reader holds the buffers that reading needs. The zero value is ready for one goroutine.
type Reader struct {
	pages   read.Reader
	vectors []*Vector
	edition int
}

// Batches calls visit with each batch of a group's chunk, until it returns false.
func (r *Reader) Batches(ctx context.Context, g Group, chunk read.Chunk, visit func(*read.Batch) bool) error {
	return r.read(ctx, g, []read.Chunk{chunk}, func(batches []read.Batch) bool { return visit(&batches[0]) })
}

func (r *Reader) read(ctx context.Context, g Group, chunks []read.Chunk, visit func([]read.Batch) bool) error {
	err := r.pages.Read(g.file.path, chunks, func(batches []read.Batch) bool { return visit(batches) && ctx.Err() == nil })
	if err != nil {
		return unreadable(g.file.path, err)
	}
	return ctx.Err()
}

// Rows calls visit with up to read.BatchSize rows of some columns at a time, until it returns false. Each column is flat,
// or a struct with a value that is in no array or map; of a struct, only the nulls are given.
func (r *Reader) Rows(ctx context.Context, g Group, columns []*Column, visit func(rows int, vectors []*Vector) bool) error {
	for len(r.vectors) < len(columns) {
		r.vectors = append(r.vectors, &Vector{buffer: make([]int32, read.BatchSize)})
	}
	vectors := r.vectors[:len(columns)]
	var chunks []read.Chunk
	fields := make([]*read.Field, len(columns))
	for i, c := range columns {
		if fields[i] = c.In(g); fields[i] != nil {
			chunk, _ := g.Chunk(fields[i])
			chunks = append(chunks, chunk)
		}
		r.renew(vectors[i], &noValues)
		if c.IsPartition() && c.Folder(g) != nil {
			vectors[i].Values = c.Folder(g)
		}
	}
	deliver := func(rows int, batches []read.Batch) bool {
		for i, v := range vectors {
			if fields[i] == nil {
				v.repeat(rows)
				continue
			}
			r.place(v, &batches[0], fields[i])
			batches = batches[1:]
		}
		return visit(rows, vectors)
	}
	if len(chunks) > 0 {
		return r.read(ctx, g, chunks, func(batches []read.Batch) bool { return deliver(batches[0].Entries, batches) })
	}
	for left := g.Rows; left > 0 && ctx.Err() == nil; left -= read.BatchSize {
		if !deliver(int(min(left, read.BatchSize)), nil) {
			break
		}
	}
	return ctx.Err()
}

var (
	noValues read.Values
	allFirst = make([]int32, read.BatchSize)
	allNull  = slices.Repeat([]int32{-1}, read.BatchSize)
	inOrder  = func() []int32 {
		places := make([]int32, read.BatchSize)
		for i := range places {
			places[i] = int32(i)
		}
		return places
	}()
)

func (r *Reader) renew(v *Vector, values *read.Values) {
	r.edition++
	v.Values, v.Edition = values, r.edition
}

// repeat gives every row the one value, or null if there is none.
func (v *Vector) repeat(rows int) {
	if v.Places, v.Nulls = allFirst[:rows], 0; v.Values.Len() == 0 {
		v.Places, v.Nulls = allNull[:rows], rows
	}
}

// place spreads a batch's values over its rows.
func (r *Reader) place(v *Vector, b *read.Batch, field *read.Field) {
	present := b.Indexes
	switch {
	case field.Kind == read.Other:
		present = allFirst[:b.Entries]
	case !b.Indexed:
		present = inOrder[:b.Entries-b.Nulls]
		r.renew(v, b.Values)
	case v.Values != b.Values:
		r.renew(v, b.Values)
	}
	switch {
	case b.Nulls == 0:
		v.Places, v.Nulls = present, 0
	case len(present) == 0:
		v.Places, v.Nulls = allNull[:b.Entries], b.Entries
	default:
		// Without a branch, since nulls are scattered.
		places, next, last, level := v.buffer[:len(b.Definitions)], 0, len(present)-1, field.Present
		for i, definition := range b.Definitions {
			null := (definition - level) >> 31
			places[i] = present[min(next, last)] | null
			next += int(1 + null)
		}
		v.Places, v.Nulls = places, len(places)-next
	}
}
