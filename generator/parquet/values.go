package parquet

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	arrow "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/parquet-go/bitpack"
)

// Values is a run of values, none of them null. Strings use Text, and other types Words.
type Values struct {
	Words []uint64 // integers extended to 64 bits, or the bits of floats as doubles
	Text  []byte   // each string after its length, a little-endian uint32
}

// eachString calls f with each string of text.
func eachString(text []byte, f func(s []byte)) {
	for len(text) > 0 {
		end := 4 + binary.LittleEndian.Uint32(text)
		f(text[4:end])
		text = text[end:]
	}
}

// appendPlain appends v in Parquet's PLAIN encoding.
func appendPlain(dst []byte, t Type, v Values) []byte {
	switch t.physical {
	case arrow.Types.Boolean:
		dst, out := extend(dst, (len(v.Words)+7)/8)
		clear(out)
		bitpack.Pack(out, v.Words, 1)
		return dst
	case arrow.Types.Float:
		dst, out := extend(dst, 4*len(v.Words))
		for i, w := range v.Words {
			binary.LittleEndian.PutUint32(out[4*i:4*i+4], math.Float32bits(float32(math.Float64frombits(w))))
		}
		return dst
	case arrow.Types.FixedLenByteArray:
		for _, w := range v.Words {
			var wide [16]byte
			high, low := bits.Mul64(w, t.factor[1])
			binary.BigEndian.PutUint64(wide[:], high+w*t.factor[0]+uint64(int64(w)>>63)*t.factor[1])
			binary.BigEndian.PutUint64(wide[8:], low)
			dst = append(dst, wide[16-t.width:]...)
		}
		return dst
	case arrow.Types.ByteArray:
		return append(dst, v.Text...)
	case arrow.Types.Int32:
		dst, out := extend(dst, 4*len(v.Words))
		for i, w := range v.Words {
			binary.LittleEndian.PutUint32(out[4*i:4*i+4], uint32(w))
		}
		return dst
	}
	dst, out := extend(dst, 8*len(v.Words))
	for i, w := range v.Words {
		binary.LittleEndian.PutUint64(out[8*i:8*i+8], w)
	}
	return dst
}

// extend lengthens s by n elements, which it also returns, without clearing them.
func extend[T any](s []T, n int) (whole, added []T) {
	whole = slices.Grow(s, n)[:len(s)+n]
	return whole, whole[len(s):]
}

// bounds finds the least and greatest value of a column chunk.
type bounds struct {
	Type
	seen              bool
	low, high         int64 // as ordered by flip
	lowText, highText []byte
}

// flip makes the bits of a double sort as an integer, and undoes itself. It leaves other types be.
func flip(w int64, mask int64) int64 { return w ^ w>>63&mask }

func (b *bounds) mask() int64 {
	if b.physical == arrow.Types.Double || b.physical == arrow.Types.Float {
		return math.MaxInt64
	}
	return 0
}

func (b *bounds) addWords(words []uint64) {
	if len(words) == 0 {
		return
	}
	low, high, mask := b.low, b.high, b.mask()
	if !b.seen {
		b.seen, low = true, flip(int64(words[0]), mask)
		high = low
	}
	for _, w := range words {
		// A new bound is rare, or else steady, so the branch is predicted.
		if key := flip(int64(w), mask); uint64(key-low) > uint64(high-low) {
			low, high = min(low, key), max(high, key)
		}
	}
	b.low, b.high = low, high
}

// addStrings passes over each string whose first eight bytes lie between those of the bounds.
func (b *bounds) addStrings(text []byte) {
	low, high := prefix(b.lowText), prefix(b.highText)
	for len(text) > 0 {
		end := 4 + binary.LittleEndian.Uint32(text)
		if p := prefix(text[4:end]); p <= low || p >= high {
			b.addString(text[4:end])
			low, high = prefix(b.lowText), prefix(b.highText)
		}
		text = text[end:]
	}
}

// prefix is the first eight bytes of s, as a number that sorts as they do.
func prefix(s []byte) uint64 {
	if len(s) >= 8 {
		return binary.BigEndian.Uint64(s)
	}
	var p uint64
	for i, c := range s {
		p |= uint64(c) << (56 - 8*i)
	}
	return p
}

func (b *bounds) addString(s []byte) {
	if !b.seen || bytes.Compare(s, b.lowText) < 0 {
		b.lowText = append(b.lowText[:0], s...)
	}
	if !b.seen || bytes.Compare(s, b.highText) > 0 {
		b.highText = append(b.highText[:0], s...)
	}
	b.seen = true
}

func (b *bounds) statistics(nulls int64) metadata.EncodedStatistics {
	const longest = 4096 // bytes of both bounds; longer ones would swell the footer
	s := metadata.EncodedStatistics{NullCount: nulls, HasNullCount: true}
	switch {
	case !b.seen || len(b.lowText)+len(b.highText) > longest:
	case b.physical == arrow.Types.ByteArray:
		// Never nil: the empty string is a bound too.
		s.SetMin(append([]byte{}, b.lowText...)).SetMax(append([]byte{}, b.highText...))
	default:
		low, high := uint64(flip(b.low, b.mask())), uint64(flip(b.high, b.mask()))
		if b.mask() != 0 {
			// The format asks for bounds that hold both zeros.
			const negativeZero = 1 << 63
			if low == 0 {
				low = negativeZero
			}
			if high == negativeZero {
				high = 0
			}
		}
		s.SetMin(appendPlain(nil, b.Type, Values{Words: []uint64{low}}))
		s.SetMax(appendPlain(nil, b.Type, Values{Words: []uint64{high}}))
	}
	return s
}
