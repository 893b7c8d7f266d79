package parquet

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/klauspost/compress/huff0"
	"github.com/klauspost/compress/zstd"
)

// The search for matches takes most of zstd's time. Where a sample shows that it gains little, this file writes
// the frame without one, as RFC 8878 lays it out.
const (
	frameStart      = "\x28\xb5\x2f\xfd\xa0" // one segment, whose size follows in four bytes
	blockBytes      = 128 << 10
	blockHeader     = 3
	rawBlock        = 0
	compressedBlock = 2 << 1
)

// zstdFrame compresses a page. From start on it holds 8-byte values, unless start is its end.
func (c *compressor) zstdFrame(page []byte, start int) []byte {
	const sampleBytes = 8 << 10
	if c.zstd == nil {
		c.zstd, _ = zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1),
			zstd.WithEncoderCRC(false), zstd.WithAllLitEntropyCompression(true), zstd.WithZeroFrames(true))
		c.huffman = &huff0.Scratch{Reuse: huff0.ReusePolicyNone}
	}
	if len(page) > 2*sampleBytes {
		hasWords, middle := len(page)-start > 2*sampleBytes, len(page)/2
		if hasWords {
			middle = start + (len(page)-start)/2&^7
		}
		sample := page[middle:][:sampleBytes]
		c.buf = c.zstd.EncodeAll(sample, c.buf[:0])
		searched := len(c.buf)
		nearly := searched * 108 / 100
		if searched > sampleBytes*89/100 {
			return c.zstdLiterals(page, false)
		}
		if hasWords {
			if low := lowBytes(sample); low > 0 && len(c.zstdWords(sample, 0, low)) < nearly {
				return c.zstdWords(page, start, low)
			}
		}
		if coded, _, err := huff0.Compress4X(sample, c.huffman); err == nil && len(coded) < nearly {
			return c.zstdLiterals(page, true)
		}
	}
	c.buf = c.zstd.EncodeAll(page, c.buf[:0])
	return c.buf
}

// frame is a zstd frame that is being written.
type frame struct {
	out       []byte
	lastBlock int
	huffman   *huff0.Scratch
}

func (c *compressor) startFrame(size int) frame {
	return frame{out: binary.LittleEndian.AppendUint32(append(c.buf[:0], frameStart...), uint32(size)), huffman: c.huffman}
}

func (c *compressor) endFrame(f frame) []byte {
	f.out[f.lastBlock] |= 1
	c.buf = f.out
	return c.buf
}

func appendBits(out []byte, bits, bytes int) []byte {
	return binary.LittleEndian.AppendUint64(out, uint64(bits))[:len(out)+bytes]
}

// block adds a block of that kind, which is a head and a body, with perhaps a tail.
func (f *frame) block(kind int, head, body, tail []byte) {
	f.lastBlock = len(f.out)
	f.out = appendBits(f.out, (len(head)+len(body)+len(tail))<<3|kind, blockHeader)
	f.out = append(append(append(f.out, head...), body...), tail...)
}

// literals returns a block's section of literals, in Huffman codes if those are allowed and smaller.
func (f *frame) literals(room *[8]byte, data []byte, coded bool) (head, body []byte) {
	const (
		overhead    = 5 + 1    // the header of the literals, and the count of no matches
		fourStreams = 3<<2 | 2 // of Huffman codes, with both sizes in 18 bits
		stored      = 3 << 2   // with the size in 20 bits
	)
	if coded {
		if codes, _, err := huff0.Compress4X(data, f.huffman); err == nil && len(codes)+overhead < len(data) {
			return appendBits(room[:0], len(codes)<<22|len(data)<<4|fourStreams, 5), codes
		}
	}
	return appendBits(room[:0], len(data)<<4|stored, 3), data
}

// addLiterals adds data in blocks that have no matches.
func (f *frame) addLiterals(data []byte, coded bool) {
	var room [8]byte
	for block := range slices.Chunk(data, blockBytes) {
		if head, body := f.literals(&room, block, coded); len(body) < len(block) {
			f.block(compressedBlock, head, body, []byte{0})
		} else {
			f.block(rawBlock, nil, block, nil)
		}
	}
}

func (c *compressor) zstdLiterals(page []byte, coded bool) []byte {
	f := c.startFrame(len(page))
	f.addLiterals(page, coded)
	return c.endFrame(f)
}

// lowBytes returns how many bytes of each 8-byte value zstdWords had best write out, or 0 if it would gain nothing.
func lowBytes(values []byte) (best int) {
	const runBytes, mostLow = 24, 5 // what a run's blocks cost; a match has at least 3 bytes
	var differing [9]int
	for at := 8; at+8 <= len(values); at += 8 {
		differing[(bits.Len64(binary.LittleEndian.Uint64(values[at:])^binary.LittleEndian.Uint64(values[at-8:]))+7)/8]++
	}
	bestSize, runs := len(values), 0
	for low := 7; low > 0; low-- {
		runs += differing[low+1]
		if size := low*len(values)/8 + runs*runBytes; low <= mostLow && size < bestSize {
			best, bestSize = low, size
		}
	}
	return best
}

// zstdWords compresses a page that holds 8-byte values from start on. It cuts them into runs that differ only in
// so many low bytes. A run's first value is stored, and each other one is those bytes and a copy of the rest.
func (c *compressor) zstdWords(page []byte, start, low int) []byte {
	f := c.startFrame(len(page))
	f.addLiterals(page[:start], true)
	c.lows, _ = extend(c.lows[:0], blockBytes)
	offsetKnown := false
	for values := page[start:]; len(values) > 0; {
		f.block(rawBlock, nil, values[:8], nil)
		rest := values[8:min(len(values), blockBytes)]
		n := gatherLows(c.lows, rest, binary.LittleEndian.Uint64(values), low)
		lows := c.lows[:n*low]
		if n > 0 && !offsetKnown {
			f.addWords(lows[:low], low, false)
			lows, offsetKnown = lows[low:], true
		}
		if len(lows) > 0 {
			f.addWords(lows, low, true)
		}
		values = values[8+8*n:]
	}
	return c.endFrame(f)
}

// gatherLows copies the low bytes of values to dst for as long as the high ones are those of first, and counts them.
func gatherLows(dst, values []byte, first uint64, low int) int {
	at, limit := 0, uint64(1)<<(8*low)
	for to := 0; at+8 <= len(values); at, to = at+8, to+low {
		value := binary.LittleEndian.Uint64(values[at : at+8])
		if value^first >= limit {
			break
		}
		binary.LittleEndian.PutUint64(dst[to:to+8], value)
	}
	return at / 8
}

// addWords adds a block of values, each of which copies its high bytes from the one before it. All its matches are
// alike, so they take no bits once the decoder has seen their offset.
func (f *frame) addWords(lows []byte, low int, offsetKnown bool) {
	const (
		allAlike   = 1<<6 | 1<<4 | 1<<2 // one literal length, one offset and one match length
		minMatch   = 3
		leastCoded = 1 << 10 // fewer bytes do not repay the time that a Huffman table takes
	)
	offsetCode, stream := byte(3), byte(0b1_011) // an offset of 8 is written as 11, in a stream that a 1 ends
	if offsetKnown {
		offsetCode, stream = 0, 1
	}
	var room, matches [8]byte
	n, tail := len(lows)/low, matches[:0]
	if n >= 128 {
		tail = append(tail, byte(n>>8|128))
	}
	tail = append(tail, byte(n), allAlike, byte(low), offsetCode, byte(8-low-minMatch), stream)
	head, body := f.literals(&room, lows, len(lows) >= leastCoded)
	f.block(compressedBlock, head, body, tail)
}
