package read

import (
	"fmt"
	"os"
	"runtime/debug"
)

// BatchSize is the most entries in a Batch. So many of each column stay in the cache.
const BatchSize = 4096

// Batch is some entries of a chunk, from one page. An entry is a row, unless the field is in an array or a map.
// It is valid until the next.
type Batch struct {
	Entries int
	Nulls   int // entries without a value
	Values  *Values
	Indexes []int32 // if Indexed, the entries that have a value, as places in Values
	Indexed bool    // Values is a dictionary, which stays valid until the next Read

	Definitions []int32 // each entry's level; empty if all have a value
	Repetitions []int32 // empty unless the field is in an array or a map
}

// Reader holds the buffers that reading needs. The zero value is ready for one goroutine.
type Reader struct {
	cursors []*cursor
	batches []Batch
}

// Read reads chunks of one row group side by side, and calls visit with the same entries of each until it returns false.
// A chunk that is in an array or a map must be alone. Indexes are not checked: if one makes visit panic, the
// file counts as damaged.
func (r *Reader) Read(path string, chunks []Chunk, visit func([]Batch) bool) (err error) {
	defer recoverDamaged(&err, debug.SetPanicOnFault(true))
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	for len(r.cursors) < len(chunks) {
		r.cursors = append(r.cursors, new(cursor))
	}
	cursors := r.cursors[:len(chunks)]
	for i, chunk := range chunks {
		if err := chunk.Readable(); err != nil {
			return err
		}
		cursors[i].open(file, chunk)
	}
	r.batches = resize(r.batches, len(chunks))
	for left := chunks[0].Entries; left > 0; {
		n := BatchSize
		for _, c := range cursors {
			for c.inPage == 0 {
				if err := c.nextPage(); err != nil {
					return c.blame(err)
				}
			}
			n = min(n, c.inPage)
		}
		for i, c := range cursors {
			if err := c.next(&r.batches[i], n); err != nil {
				return c.blame(err)
			}
		}
		if !visit(r.batches) {
			break
		}
		left -= int64(n)
	}
	return nil
}

func (c *cursor) blame(err error) error {
	return fmt.Errorf("%w, in column %q", err, c.chunk.Field.Name)
}

// next takes n entries of the page.
func (c *cursor) next(b *Batch, n int) error {
	f := c.chunk.Field
	c.inPage -= n
	*b = Batch{Entries: n, Indexes: b.Indexes[:0], Definitions: b.Definitions[:0], Repetitions: b.Repetitions[:0]}
	if f.Depth > 0 {
		if b.Repetitions = resize(b.Repetitions, n); !c.repetitions.fill(b.Repetitions) {
			return errShort
		}
	}
	if f.Present > 0 && !c.definitions.skip(n, f.Present) {
		if b.Definitions = resize(b.Definitions, n); !c.definitions.fill(b.Definitions) {
			return errShort
		}
		b.Nulls = countOthers(b.Definitions, f.Present)
	}
	if c.indexed == nil {
		b.Values = &c.values
		return c.values.take(f, &c.plain, n-b.Nulls)
	}
	b.Values, b.Indexed = c.indexed, true
	if b.Indexes = resize(b.Indexes, n-b.Nulls); !c.indexes.fill(b.Indexes) {
		return errShort
	}
	return nil
}

func countOthers(levels []int32, level int32) (n int) {
	for _, l := range levels {
		differs := l ^ level
		n += int(uint32(differs|-differs) >> 31)
	}
	return n
}
