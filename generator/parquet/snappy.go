package parquet

import (
	"encoding/binary"
	"math/bits"

	"github.com/klauspost/compress/s2"
)

// A general compressor spends most of a table's time hunting for matches in 8-byte numbers, where
// only one kind exists: the high bytes of a recent value. This file writes Snappy that looks for
// that kind alone.

func (c *compressor) snappy(page []byte) []byte {
	c.buf, _ = extend(c.buf[:0], s2.MaxEncodedLen(len(page)))
	return s2.EncodeSnappy(c.buf, page)
}

// snappyWords compresses a page that holds 8-byte values from start on. The result is head, then rest.
func (c *compressor) snappyWords(page []byte, start int) (head, rest []byte) {
	const (
		sampleBytes = 4096
		maxFraming  = 32
	)
	values := page[start:]
	c.buf, _ = extend(c.buf[:0], len(page)+len(values)/8+maxFraming)

	sample := values[:min(len(values), sampleBytes)]
	bestShift, bestSize := uint(0), len(sample)*7/8
	for shift := uint(8); shift <= 32; shift += 8 {
		size := matchWords(c.buf, sample, shift)
		if size < bestSize {
			bestShift, bestSize = shift, size
		}
	}
	head = binary.AppendUvarint(c.buf[:0], uint64(len(page)))
	if bestShift == 0 {
		return appendLiteralTag(head, len(page)), page
	}
	head = append(appendLiteralTag(head, start), page[:start]...)
	return c.buf[:len(head)+matchWords(c.buf[len(head):], values, bestShift)], nil
}

func appendLiteralTag(dst []byte, n int) []byte {
	if n == 0 {
		return dst
	}
	const fourLengthBytes = 63 << 2
	return binary.LittleEndian.AppendUint32(append(dst, fourLengthBytes), uint32(n-1))
}

// wordForms says how to write a value that differs from its match in the lowest so many bits:
// those bytes as a literal, and the others as a copy, which Snappy allows from 4 bytes on.
var wordForms = func() (forms [65]struct{ literalTag, literalSize, copyTag, size uint8 }) {
	for differing := range forms {
		f, n := &forms[differing], uint8(differing+7)/8
		switch {
		case n == 0:
			f.copyTag, f.size = 4<<2|1, 2
		case n <= 4:
			f.literalTag, f.literalSize, f.copyTag, f.size = (n-1)<<2, 1+n, (4-n)<<2|1, 3+n
		default:
			f.literalTag, f.literalSize, f.size = 7<<2, 9, 9
		}
	}
	return forms
}()

// matchWords writes each value against the latest one that had the same byte at shift, and returns
// the bytes used. dst needs 9 bytes a value and 8 more. The loop has no branch on the data.
func matchWords(dst, src []byte, shift uint) int {
	const reach = 2040 // the farthest value that a 2-byte copy can name
	var latest [256]struct {
		value uint64
		at    int
	}
	for i := range latest {
		latest[i].at = -2 * reach
	}
	n := 0
	for at := 0; at+8 <= len(src); at += 8 {
		value := binary.LittleEndian.Uint64(src[at : at+8])
		match := &latest[uint8(value>>(shift&63))]
		distance := at - match.at
		tooFar := uint64(int64(reach-distance) >> 63)
		form := &wordForms[bits.Len64(value^match.value|tooFar)]
		match.value, match.at = value, at

		out := (*[17]byte)(dst[n:])
		out[0] = form.literalTag
		binary.LittleEndian.PutUint64(out[1:], value)
		copyAt := form.literalSize & 15
		out[copyAt], out[copyAt+1] = form.copyTag|uint8(distance>>8<<5), uint8(distance)
		n += int(form.size)
	}
	return n
}
