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
	hashes       []uint64
	bytes        int64
	text, packed int // bytes before and after Snappy
	dictionary   int // the largest that was seen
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
	for _, p := range chosen {
		quota := sampleRows / len(chosen)
		s.add(p.chunk.Size/max(p.chunk.Entries/int64(quota), 1), func(ctx context.Context, w *worker) error {
			part := sample{hashes: make([]uint64, 0, min(int64(quota), p.chunk.Entries))}
			var text []byte
			err := w.reader.Batches(ctx, p.group, p.chunk, func(b *read.Batch) bool {
				text = part.add(b, text)
				return len(part.hashes) < cap(part.hashes)
			})
			if len(text) > 0 {
				part.text, part.packed = len(text), len(s2.EncodeSnappy(nil, text))
			}
			t.mu.Lock()
			defer t.mu.Unlock()
			t.sample.merge(&part)
			return err
		})
	}
}

// add takes values until hashes is full, and appends the first strings to text.
func (s *sample) add(b *read.Batch, text []byte) []byte {
	if b.Indexed {
		s.dictionary = max(s.dictionary, b.Values.Len())
	}
	for i := range min(b.Entries-b.Nulls, cap(s.hashes)-len(s.hashes)) {
		if b.Indexed {
			i = int(b.Indexes[i])
		}
		if len(b.Values.Words) > 0 {
			s.hashes = append(s.hashes, table.Mix(b.Values.Words[i]))
			continue
		}
		value := b.Values.Bytes(i)
		s.hashes, s.bytes = append(s.hashes, xxh3.Hash(value)), s.bytes+int64(len(value))
		if len(text) < sampleText {
			text = append(text, value...)
		}
	}
	return text
}

func (s *sample) merge(other *sample) {
	s.hashes = append(s.hashes, other.hashes...)
	s.bytes, s.text, s.packed = s.bytes+other.bytes, s.text+other.text, s.packed+other.packed
	s.dictionary = max(s.dictionary, other.dictionary)
}

// frequencies counts the distinct hashes, and those that come once and twice. A map would take
// longer than all the rest of a profile.
func frequencies(hashes []uint64) (distinct, once, twice float64) {
	mask := uint64(1)<<bits.Len(uint(2*len(hashes))) - 1
	first, times := make([]int32, mask+1), make([]uint8, mask+1)
	for i, hash := range hashes {
		slot := hash & mask
		for times[slot] > 0 && hashes[first[slot]] != hash {
			slot = (slot + 1) & mask
		}
		first[slot], times[slot] = int32(i), min(times[slot]+1, 3)
	}
	var with [4]float64
	for _, n := range times {
		if n > 0 {
			with[n]++
		}
	}
	return with[1] + with[2] + with[3], with[1], with[2]
}

// finish estimates the distinct values by Chao's formula, from those seen once and twice.
func (s *sample) finish(column *Column, kind read.Kind, present int64) {
	if len(s.hashes) == 0 {
		return
	}
	distinct, once, twice := frequencies(s.hashes)
	if part := float64(len(s.hashes)) / float64(present); part < 1 && once > 0 {
		distinct += once * once / (2*twice + once*part/(1-part))
		distinct = max(distinct, float64(s.dictionary))
	}
	column.Distinct = min(int64(math.Round(distinct)), present)
	if kind == read.Bytes {
		column.Width = float64(s.bytes) / float64(len(s.hashes))
		column.Compressible = max(float64(s.text-s.packed)/float64(max(s.text, 1)), 0)
	}
}
