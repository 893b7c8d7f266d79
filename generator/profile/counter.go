package profile

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/axiomhq/hyperloglog"
	"github.com/zeebo/xxh3"

	"skewlab/generator/parquet/read"
	"skewlab/generator/parquet/table"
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

	present, bytes int64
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

// lacksText counts rows for a value that is no word, and says whether to keep its text.
func (c *counter) lacksText(hash uint64, rows int64) bool {
	// Once there is a floor, most values are dropped before they are seen twice, so copy only those that recur.
	worthKeeping := min(c.floor/2, 8)
	now := c.add(hash, 0, rows)
	return now > worthKeeping && now-rows <= 8 && c.texts[hash] == nil
}

func (c *counter) addBytes(value []byte, rows int64) {
	c.bytes += rows * int64(len(value))
	if hash := xxh3.Hash(value); c.lacksText(hash, rows) {
		c.texts[hash] = shortened(value)
	}
}

// shortened copies a value. It ends a long one with a hash, so that it stays apart from others.
func shortened(value []byte) []byte {
	text := append([]byte{}, value[:min(len(value), maxValueBytes)]...)
	if len(value) > maxValueBytes {
		text = fmt.Appendf(text, "...%x", xxh3.Hash(value))
	}
	return text
}

func (c *counter) addValue(v *read.Values, i int, rows int64) {
	if len(v.Words) > 0 {
		c.add(table.Mix(v.Words[i]), v.Words[i], rows)
	} else {
		c.addBytes(v.Bytes(i), rows)
	}
}

// addValues counts each value once.
func (c *counter) addValues(v *read.Values) {
	if len(v.Words) > 0 {
		c.addWords(v.Words)
		return
	}
	for i := range v.Len() {
		c.addBytes(v.Bytes(i), 1)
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
		c.add(table.Mix(leader), leader, int64(len(words)-others))
	}
	for _, word := range words[:others] {
		c.add(table.Mix(word), word, 1)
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

// counters count one key, each for a worker.
type counters []*counter

func (all counters) of(w *worker) *counter {
	if all[w.number] == nil {
		all[w.number] = newCounter()
	}
	return all[w.number]
}

// counted is the sum of a key's counters.
type counted struct {
	present, bytes, distinct int64
	top                      []valueRows // up to MaxTop, the most frequent first
}

type valueRows struct {
	value []byte
	rows  int64
}

func (all counters) merge(words bool) (sum counted, err error) {
	all = slices.DeleteFunc(all, func(c *counter) bool { return c == nil })
	totals := map[uint64]valueRows{}
	var floor int64
	for _, c := range all {
		floor, sum.bytes, sum.present = floor+c.floor, sum.bytes+c.bytes, sum.present+c.present
		for _, e := range c.entries {
			t := totals[e.hash]
			t.rows += e.weight - e.missed
			if words {
				t.value = binary.LittleEndian.AppendUint64(nil, e.word)
			} else if t.value == nil {
				t.value = c.texts[e.hash]
			}
			totals[e.hash] = t
		}
	}
	sum.distinct = int64(len(totals))
	if floor > 0 {
		sketch := hyperloglog.New16NoSparse()
		for _, c := range all {
			c.sketchEntries()
			if err := sketch.Merge(c.sketch); err != nil {
				return sum, err
			}
		}
		sum.distinct = min(max(int64(sketch.Estimate()), sum.distinct), sum.present)
	}
	for _, t := range totals {
		if t.rows > 2*floor && t.value != nil { // a count near the floor may be far short
			sum.top = append(sum.top, t)
		}
	}
	slices.SortFunc(sum.top, func(a, b valueRows) int {
		return cmp.Or(cmp.Compare(b.rows, a.rows), bytes.Compare(a.value, b.value))
	})
	sum.top = sum.top[:min(len(sum.top), MaxTop)]
	return sum, nil
}
