package profile

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/axiomhq/hyperloglog"
	"github.com/zeebo/xxh3"

	"skewlab/generator/draw"
	"skewlab/generator/parquet/read"
)

const (
	capacity      = 1 << 14       // values that a counter holds
	slotCount     = 16 * capacity // so empty that a probe is seldom mispredicted
	maxValueBytes = 1024          // of a frequent value that are kept
)

// counter finds a key's frequent values by lossy counting. It is exact until it is full. Then it
// raises a floor until half of its values lie at or under it, and forgets those. No count is short
// by more than the floor, which stays under 4/capacity of the rows: 0.025%.
type counter struct {
	slots   [slotCount]uint16 // by hash: an entry's place plus one
	entries []entry
	floor   int64
	texts   map[uint64][]byte   // by hash, for byte strings
	sketch  *hyperloglog.Sketch // lacks the entries that came since sketchEntries
	leader  entry               // the heaviest, when last looked for

	nulls, bytes int64
}

type entry struct {
	hash   uint64
	weight int64 // rows seen, plus missed
	missed int64 // the floor when the value came in
	word   uint64
}

func newCounter() *counter {
	return &counter{texts: map[uint64][]byte{}, sketch: hyperloglog.New16NoSparse()}
}

// mix hashes a word. It is one-to-one, so words that differ never share a hash.
func mix(word uint64) uint64 { return uint64(draw.NewRandom(word)) }

// add counts rows for a value, and returns the rows that it has now.
func (c *counter) add(hash, word uint64, rows int64) int64 {
	slot := hash % slotCount
	for ; c.slots[slot] != 0; slot = (slot + 1) % slotCount {
		if e := &c.entries[c.slots[slot]-1]; e.hash == hash {
			e.weight += rows
			return e.weight - e.missed
		}
	}
	if len(c.entries) == capacity {
		c.forget()
		return c.add(hash, word, rows)
	}
	c.entries = append(c.entries, entry{hash, c.floor + rows, c.floor, word})
	c.slots[slot] = uint16(len(c.entries))
	return rows
}

func (c *counter) addBytes(value []byte, rows int64) {
	hash := xxh3.Hash(value)
	c.bytes += rows * int64(len(value))
	// Once there is a floor, most values are dropped before they are seen twice, so copy only those that recur.
	worthKeeping := min(c.floor/2, 8)
	now := c.add(hash, 0, rows)
	if now <= worthKeeping || now-rows > 8 || c.texts[hash] != nil {
		return
	}
	text := append([]byte{}, value[:min(len(value), maxValueBytes)]...)
	if len(value) > maxValueBytes {
		text = fmt.Appendf(text, "...%x", hash)
	}
	c.texts[hash] = text
}

// addValues counts each value once, or by rows if that is given.
func (c *counter) addValues(v *read.Values, rows []int64) {
	switch {
	case rows != nil:
		for i, n := range rows {
			if n > 0 && len(v.Words) > 0 {
				c.add(mix(v.Words[i]), v.Words[i], n)
			} else if n > 0 {
				c.addBytes(v.Bytes(i), n)
			}
		}
	case len(v.Words) > 0:
		c.addWords(v.Words)
	default:
		for i := range v.Len() {
			c.addBytes(v.Bytes(i), 1)
		}
	}
}

// addWords counts each word once, and overwrites words. It first takes out the heaviest value without a branch,
// since a branch on a hot key's rows would be mispredicted.
func (c *counter) addWords(words []uint64) {
	leader, others := c.leader.word, 0
	for _, word := range words {
		words[others] = word
		differs := word ^ leader
		others += int((differs | -differs) >> 63)
	}
	if others < len(words) {
		c.add(mix(leader), leader, int64(len(words)-others))
	}
	for _, word := range words[:others] {
		c.add(mix(word), word, 1)
	}
}

func (c *counter) sketchEntries() {
	for i := range c.entries {
		c.sketch.InsertHash(c.entries[i].hash)
	}
}

func (c *counter) forget() {
	c.sketchEntries()
	base := c.floor
	for step := int64(1); len(c.entries) > capacity/2; step *= 2 {
		c.floor = base + step
		kept := c.entries[:0]
		for _, e := range c.entries {
			if e.weight > c.floor {
				kept = append(kept, e)
			}
		}
		c.entries = kept
	}
	clear(c.slots[:])
	texts := map[uint64][]byte{}
	for i, e := range c.entries {
		if e.weight > c.leader.weight {
			c.leader = e
		}
		slot := e.hash % slotCount
		for c.slots[slot] != 0 {
			slot = (slot + 1) % slotCount
		}
		c.slots[slot] = uint16(i + 1)
		if text := c.texts[e.hash]; text != nil {
			texts[e.hash] = text
		}
	}
	c.texts = texts
}

// mergeCounters adds the counts of a key's workers to its column.
func mergeCounters(column *Column, field *read.Field, counters []*counter, rows int64) error {
	type total struct {
		value []byte
		rows  int64
	}
	totals := map[uint64]total{}
	sketch := hyperloglog.New16NoSparse()
	var floor, size int64
	for _, c := range counters {
		c.sketchEntries()
		if err := sketch.Merge(c.sketch); err != nil {
			return err
		}
		floor, size, column.Nulls = floor+c.floor, size+c.bytes, column.Nulls+c.nulls
		for _, e := range c.entries {
			t := totals[e.hash]
			t.rows += e.weight - e.missed
			if field.Kind < read.WideDecimal {
				t.value = binary.LittleEndian.AppendUint64(nil, e.word)
			} else if t.value == nil {
				t.value = c.texts[e.hash]
			}
			totals[e.hash] = t
		}
	}
	present := rows - column.Nulls
	column.Distinct = int64(len(totals))
	if floor > 0 {
		column.Distinct = min(max(int64(sketch.Estimate()), column.Distinct), present)
	}
	if field.Kind == read.Bytes && present > 0 {
		column.Width = float64(size) / float64(present)
	}
	var top []total
	for _, t := range totals {
		if t.rows > 2*floor && t.value != nil { // a count near the floor may be far short
			top = append(top, t)
		}
	}
	slices.SortFunc(top, func(a, b total) int {
		return cmp.Or(cmp.Compare(b.rows, a.rows), bytes.Compare(a.value, b.value))
	})
	for _, t := range top[:min(len(top), MaxTop)] {
		column.Top = append(column.Top, Frequent{field.Text(t.value), t.rows})
	}
	return nil
}
