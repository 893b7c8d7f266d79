package profile

import (
	"math"
	"math/bits"

	"github.com/klauspost/compress/s2"
	"github.com/zeebo/xxh3"

	"skewlab/generator/parquet/read"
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

// addPage takes values until the sample holds quota of them.
func (s *sample) addPage(p read.Page, quota int) {
	if p.Indexed {
		s.dictionary = max(s.dictionary, p.Values.Len())
	}
	var text []byte
	for i := range max(min(p.Rows-p.Nulls, quota-len(s.hashes)), 0) {
		if p.Indexed {
			i = int(p.Indexes[i])
		}
		if len(p.Values.Words) > 0 {
			s.hashes = append(s.hashes, mix(p.Values.Words[i]))
			continue
		}
		value := p.Values.Bytes(i)
		s.hashes, s.bytes = append(s.hashes, xxh3.Hash(value)), s.bytes+int64(len(value))
		if s.text+len(text) < sampleText {
			text = append(text, value...)
		}
	}
	if len(text) > 0 {
		s.text, s.packed = s.text+len(text), s.packed+len(s2.EncodeSnappy(nil, text))
	}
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
