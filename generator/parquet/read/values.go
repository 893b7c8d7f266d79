package read

import (
	"encoding/binary"

	"github.com/parquet-go/parquet-go/format"
)

// Values is a run of values without nulls: either words or byte strings, by the field's Kind.
type Values struct {
	Words   []uint64
	data    []byte
	offsets []uint32 // value i runs from offsets[i]+gap to offsets[i+1]
	gap     uint32   // skips the length before a plain string, which can then stay in its page
}

// Len is the number of values.
func (v *Values) Len() int { return max(len(v.Words), len(v.offsets)-1) }

// Bytes returns a byte string.
func (v *Values) Bytes(i int) []byte { return v.data[v.offsets[i]+v.gap : v.offsets[i+1]] }

// Append appends a value to dst as Field.Text takes it.
func (v *Values) Append(dst []byte, i int) []byte {
	if len(v.Words) > 0 {
		return binary.LittleEndian.AppendUint64(dst, v.Words[i])
	}
	return append(dst, v.Bytes(i)...)
}

func (v *Values) reset() { *v = Values{Words: v.Words[:0], offsets: v.offsets[:0]} }

var errShort = damaged("a page does not hold its values")

// plain is the unread values of a page in the plain encoding, or strings that lie between offsets.
type plain struct {
	data    stream
	offsets []uint32
}

// take moves n values from a page, and may leave v pointing into it.
func (v *Values) take(f *Field, from *plain, n int) error {
	v.reset()
	switch {
	case n == 0:
		return nil
	case n < 0 || n > 8*len(from.data)+len(from.offsets):
		return errShort
	case f.physical == format.Boolean: // only in a dictionary
		for i := range n {
			v.Words = append(v.Words, uint64(from.data[i/8]>>(i%8)&1))
		}
	case f.physical == format.ByteArray:
		if !v.takeStrings(from, n) {
			return errShort
		}
	case f.size < 1 || len(from.data) < n*f.size:
		return errShort
	case f.Kind >= WideDecimal:
		v.setFixed(from.data.take(uint64(n*f.size)), f.size, n)
	default:
		v.Words = f.appendWords(v.Words, from.data.take(uint64(n*f.size)))
	}
	switch {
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

func (v *Values) takeStrings(from *plain, n int) bool {
	v.data = from.data
	if len(from.offsets) > 0 {
		if len(from.offsets) <= n {
			return false
		}
		v.offsets, from.offsets = append(v.offsets, from.offsets[:n+1]...), from.offsets[n:]
		return true
	}
	data, offsets, end := v.data, resize(v.offsets, n+1), 0
	for i := range n {
		if end+4 > len(data) {
			return false
		}
		offsets[i] = uint32(end)
		end += 4 + int(binary.LittleEndian.Uint32(data[end:]))
	}
	offsets[n] = uint32(end)
	v.offsets, v.gap = offsets, 4
	return len(from.data.take(uint64(end))) == end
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
	v.data, v.offsets, v.gap = data, resize(v.offsets, n+1), 0
	for i := range v.offsets {
		v.offsets[i] = uint32(i * size)
	}
}
