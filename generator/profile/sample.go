package profile

import (
	"context"
	"math"
	"math/bits"
	"slices"

	"github.com/klauspost/compress/s2"
	"github.com/zeebo/xxh3"

	"skewlab/generator/parquet/read"
	"skewlab/generator/parquet/table"
)

const (
	sampleRows   = 1 << 16 // of a column that is not a key
	sampleChunks = 8       // the least number of places that they come from
	sampleText   = 1 << 15 // bytes from each place that are compressed
)

// sample estimates what the footers do not say about a column that is not a key.
type sample struct {
	values       int
	bytes        int64
	text, packed int // bytes before and after Snappy
	dictionary   int // the largest that was seen

	seen  []uint32 // by hash: its high bits, over two that count it up to three
	times [4]int   // how many values were seen at least so often
}

// handful is what is taken from one chunk.
type handful struct {
	hashes     []uint64
	text       []byte // the first strings
	packed     []byte
	bytes      int64
	dictionary int
}

func rowsOf(pieces []piece) (rows int64) {
	for _, p := range pieces {
		rows += p.group.Rows
	}
	return rows
}

// choose picks pieces at even steps through their rows, and more of them if they are small.
func choose(pieces []piece) (chosen []piece) {
	const mostChunks = 1024
	if len(pieces) <= sampleChunks {
		return pieces
	}
	total := rowsOf(pieces)
	step := max(total/min(max(sampleChunks, sampleRows*int64(len(pieces))/total), mostChunks), 1)
	at := step / 2
	for _, p := range pieces {
		if (at+p.group.Rows)/step > at/step {
			chosen = append(chosen, p)
		}
		at += p.group.Rows
	}
	return chosen
}

func (s *scanner) planSample(t *tally, pieces []piece) {
	chosen := choose(slices.DeleteFunc(slices.Clone(pieces), func(p piece) bool {
		nulls, _ := p.chunk.Nulls()
		return nulls == p.chunk.Entries
	}))
	var entries int64
	for _, p := range chosen {
		entries += p.chunk.Entries
	}
	for _, p := range chosen {
		quota := sampleRows / len(chosen)
		s.add(p.chunk.Size/max(p.chunk.Entries/int64(quota), 1), func(ctx context.Context, w *worker) error {
			h := &w.handful
			*h = handful{hashes: h.hashes[:0], text: h.text[:0], packed: h.packed}
			err := w.reader.Batches(ctx, p.group, p.chunk, func(b *read.Batch) bool { return h.add(b, quota) })
			h.packed = s2.EncodeSnappy(h.packed, h.text)
			t.mu.Lock()
			defer t.mu.Unlock()
			t.sample.add(h, min(entries, sampleRows))
			return err
		})
	}
}

// add takes values, and says whether there are still fewer than quota.
func (h *handful) add(b *read.Batch, quota int) bool {
	if b.Indexed {
		h.dictionary = max(h.dictionary, b.Values.Len())
	}
	for i := range min(b.Entries-b.Nulls, quota-len(h.hashes)) {
		if b.Indexed {
			i = int(b.Indexes[i])
		}
		if len(b.Values.Words) > 0 {
			h.hashes = append(h.hashes, table.Mix(b.Values.Words[i]))
			continue
		}
		value := b.Values.Bytes(i)
		h.hashes, h.bytes = append(h.hashes, xxh3.Hash(value)), h.bytes+int64(len(value))
		if len(h.text) < sampleText {
			h.text = append(h.text, value...)
		}
	}
	return len(h.hashes) < quota
}

// add counts some of at most so many values. A map would take longer than all the rest of a profile.
func (s *sample) add(h *handful, most int64) {
	s.values, s.bytes, s.dictionary = s.values+len(h.hashes), s.bytes+h.bytes, max(s.dictionary, h.dictionary)
	if len(h.text) > 0 {
		s.text, s.packed = s.text+len(h.text), s.packed+len(h.packed)
	}
	if s.seen == nil {
		s.seen = make([]uint32, 1<<bits.Len64(uint64(2*most-1)))
	}
	seen, mask := s.seen, uint64(len(s.seen)-1)
	for _, hash := range h.hashes {
		slot, mark := hash&mask, uint32(hash>>32)&^3
		for seen[slot] != 0 && seen[slot]&^3 != mark {
			slot = (slot + 1) & mask
		}
		if times := seen[slot] & 3; times < 3 {
			seen[slot] = mark | (times + 1)
			s.times[times+1]++
		}
	}
}

// finish estimates the distinct values by Chao's formula, from those seen once and twice.
func (s *sample) finish(column *Column, kind read.Kind, present int64) {
	if s.values == 0 {
		return
	}
	distinct, once, twice := float64(s.times[1]), float64(s.times[1]-s.times[2]), float64(s.times[2]-s.times[3])
	if part := float64(s.values) / float64(present); part < 1 && once > 0 {
		distinct += once * once / (2*twice + once*part/(1-part))
		distinct = max(distinct, float64(s.dictionary))
	}
	column.Distinct = min(int64(math.Round(distinct)), present)
	if kind == read.Bytes {
		column.Width = float64(s.bytes) / float64(s.values)
		column.Compressible = max(float64(s.text-s.packed)/float64(max(s.text, 1)), 0)
	}
}
