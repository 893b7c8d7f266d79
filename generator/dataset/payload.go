package dataset

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"skewlab/generator/draw"
)

const payloadLetters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"

// letterPairs spells 12 bits, which halves the look-ups of a base64 encoder.
var letterPairs = func() (pairs [1 << 12]uint16) {
	for i := range pairs {
		pairs[i] = uint16(payloadLetters[i>>6]) | uint16(payloadLetters[i&63])<<8
	}
	return pairs
}()

// spell turns the low 48 bits of x into eight letters.
func spell(x uint64) uint64 {
	return uint64(letterPairs[x>>36&0xfff]) | uint64(letterPairs[x>>24&0xfff])<<16 |
		uint64(letterPairs[x>>12&0xfff])<<32 | uint64(letterPairs[x&0xfff])<<48
}

// appendPayload appends n bytes: random letters, and then one letter over and over for the part
// that is to compress.
func (m *domain) appendPayload(text []byte, code uint64, n int) []byte {
	const stride = 32
	start, random := len(text), n
	if m.compressible > 0 {
		random = m.randomBytes(n)
	}
	text = slices.Grow(text, n+stride)
	out := text[start : start+n+stride]
	r := draw.NewRandom(code)
	for at := 0; at < random; at += stride {
		var a, b, c uint64
		r, a = r.Next()
		r, b = r.Next()
		r, c = r.Next()
		a, b, c = bits.ReverseBytes64(a), bits.ReverseBytes64(b), bits.ReverseBytes64(c)
		part := (*[stride]byte)(out[at:])
		binary.LittleEndian.PutUint64(part[0:], spell(a>>16))
		binary.LittleEndian.PutUint64(part[8:], spell(a<<32|b>>32))
		binary.LittleEndian.PutUint64(part[16:], spell(b<<16|c>>48))
		binary.LittleEndian.PutUint64(part[24:], spell(c))
	}
	for at := random; at < n; at += 8 {
		binary.LittleEndian.PutUint64(out[at:], '_'*0x0101010101010101)
	}
	return text[:start+n]
}

// AppendSized is AppendStrings for a payload with a Sizer, whose codes in the same rows are keys. It skips nulls,
// stops once text has limit bytes, and returns the number of rows that it took.
func (s *Source) AppendSized(text []byte, codes, keys []uint64, limit int) ([]byte, int) {
	for i, code := range codes {
		if len(text) >= limit {
			return text, i
		}
		if code == s.NullCode() {
			continue
		}
		size := s.domain.bytes
		if place := keys[i] - s.Sizer.Draws.Free; place < uint64(len(s.HotSizes)) {
			size = s.HotSizes[place]
		}
		text = s.domain.appendPayload(binary.LittleEndian.AppendUint32(text, uint32(size)), code, size)
	}
	return text, len(codes)
}
