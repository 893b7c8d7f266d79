package parquet

import (
	"encoding/binary"
	"math/bits"
)

// snappyKeys compresses a page of strings that share a prefix and differ in their last digits.
// Each string becomes one copy and one literal, which takes a third of a general search's time.
func (c *compressor) snappyKeys(page []byte, start int) []byte {
	const sampleBytes, slack = 16 << 10, 64
	c.buf, _ = extend(c.buf[:0], 2*len(page)+slack)
	values := page[start:]
	sample := values[:min(len(values), sampleBytes)]
	bestTail, bestSize := 0, len(c.buf)
	for tail := 2; tail <= 10; tail++ {
		size := matchKeys(c.buf, sample, tail)
		if size < bestSize {
			bestTail, bestSize = tail, size
		}
	}
	head := binary.AppendUvarint(c.buf[:0], uint64(len(page)))
	head = append(appendLiteralTag(head, start), page[:start]...)
	return c.buf[:len(head)+matchKeys(c.buf[len(head):], values, bestTail)]
}

// matchKeys writes each string against the latest one that was alike up to its last tail bytes,
// and returns the bytes used.
func matchKeys(dst, src []byte, tail int) int {
	const margin, longestCopy, longestLiteral = 96, 64, 60
	var latest [1 << 12]int32
	n, at, previous := 0, 0, 0
	for at+margin <= len(src) {
		s := (*[margin]byte)(src[at:])
		size := 4 + int(binary.LittleEndian.Uint32(s[:]))
		if size > longestLiteral {
			break
		}
		// The key is the size, and the last eight bytes before the tail.
		end := max(size-tail, 4)
		key := binary.LittleEndian.Uint64(s[max(end-8, 0):])<<(uint(max(8-end, 0))*8&63) + uint64(size)
		slot := &latest[key*0x9e3779b97f4a7c15>>52]
		from := int(*slot)
		if at-from > 0xffff || from == 0 {
			from = previous
		}
		*slot, previous = int32(at), at
		same := 0
		for old := (*[margin]byte)(src[from:]); same < longestCopy; same += 8 {
			if x := binary.LittleEndian.Uint64(s[same:]) ^ binary.LittleEndian.Uint64(old[same:]); x != 0 {
				same += bits.TrailingZeros64(x) / 8
				break
			}
		}
		same = min(same, size)
		switch distance := at - from; {
		case same < 4 || distance == 0:
			same = 0
		case same < 12 && distance < 2048:
			dst[n], dst[n+1] = byte(distance>>8<<5|(same-4)<<2|1), byte(distance)
			n += 2
		default:
			dst[n], dst[n+1], dst[n+2] = byte((same-1)<<2|2), byte(distance), byte(distance>>8)
			n += 3
		}
		if rest := size - same; rest > 0 {
			dst[n] = byte(rest-1) << 2
			if rest <= 16 {
				*(*[16]byte)(dst[n+1:]) = *(*[16]byte)(s[same:])
			} else {
				copy(dst[n+1:], s[same:size])
			}
			n += 1 + rest
		}
		at += size
	}
	return len(append(appendLiteralTag(dst[:n], len(src)-at), src[at:]...))
}
