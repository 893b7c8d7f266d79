package read

import (
	"encoding/binary"

	"github.com/parquet-go/parquet-go/encoding"
	"github.com/parquet-go/parquet-go/format"
)

// Values is a run of values without nulls: either words or byte strings, by the field's Kind.
type Values struct {
	Words   []uint64
	data    []byte
	offsets []uint32 // value i runs from offsets[i] to offsets[i+1]
}

// Len is the number of values.
func (v *Values) Len() int { return max(len(v.Words), len(v.offsets)-1) }

// Bytes returns a byte string.
func (v *Values) Bytes(i int) []byte { return v.data[v.offsets[i]:v.offsets[i+1]] }

func (v *Values) reset() { *v = Values{Words: v.Words[:0], offsets: v.offsets[:0]} }

var errShort = damaged("a page does not hold its values")

// set takes the n values of a decoded page, and may leave v pointing into it.
func (v *Values) set(f *Field, decoded encoding.Values, n int) error {
	v.reset()
	data, offsets := decoded.Data()
	if f.physical == format.Int32 && decoded.Kind() == encoding.Int64 {
		data = lowHalves(data)
	}
	switch {
	case n == 0:
		return nil
	case f.physical == format.Boolean:
		for i := range n {
			v.Words = append(v.Words, uint64(data[i/8]>>(i%8)&1))
		}
	case f.physical == format.ByteArray:
		v.data, v.offsets = data, append(v.offsets, offsets...)
	case f.size < 1 || len(data) < n*f.size:
		return errShort
	case f.Kind >= WideDecimal:
		v.setFixed(data, f.size, n)
	default:
		v.Words = f.appendWords(v.Words, data[:n*f.size])
	}
	switch {
	case v.Len() != n:
		return errShort
	case f.Kind == Decimal && f.physical == format.ByteArray:
		for i := range n {
			v.Words = append(v.Words, signExtend(v.Bytes(i)))
		}
		v.offsets = v.offsets[:0]
	case f.Kind == WideDecimal:
		v.widenDecimals(n)
	}
	return nil
}

// lowHalves turns 64-bit numbers into 32-bit ones, in place.
func lowHalves(data []byte) []byte {
	for i := range len(data) / 8 {
		binary.LittleEndian.PutUint32(data[4*i:], binary.LittleEndian.Uint32(data[8*i:]))
	}
	return data[:len(data)/2]
}

// widenDecimals gives every decimal 16 bytes, so that equal numbers have equal bytes.
func (v *Values) widenDecimals(n int) {
	wide := make([]byte, 0, 16*n)
	for i := range n {
		b := v.Bytes(i)
		split := max(len(b)-8, 0)
		high, low := signExtend(b[:split]), signExtend(b)
		if split == 0 {
			high = uint64(int64(low) >> 63)
		}
		wide = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(wide, high), low)
	}
	v.setFixed(wide, 16, n)
}

func (v *Values) setFixed(data []byte, size, n int) {
	v.data, v.offsets = data, resize(v.offsets, n+1)
	for i := range v.offsets {
		v.offsets[i] = uint32(i * size)
	}
}
