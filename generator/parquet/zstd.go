package parquet

import (
	"encoding/binary"

	"github.com/klauspost/compress/huff0"
	"github.com/klauspost/compress/zstd"
)

// zstdFrame compresses a page. If a sample shows few repeats, it skips the search for them, and uses Huffman codes
// alone. If the sample hardly compresses at all, it stores the page as it is.
func (c *compressor) zstdFrame(page []byte) []byte {
	const sampleBytes = 8 << 10
	if c.zstd == nil {
		c.zstd, _ = zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1),
			zstd.WithEncoderCRC(false), zstd.WithAllLitEntropyCompression(true), zstd.WithZeroFrames(true))
		c.huffman = &huff0.Scratch{Reuse: huff0.ReusePolicyNone}
	}
	if len(page) > 2*sampleBytes {
		sample := page[len(page)/2:][:sampleBytes]
		c.buf = c.zstd.EncodeAll(sample, c.buf[:0])
		searched := len(c.buf)
		if searched > sampleBytes*89/100 {
			return c.zstdLiterals(page, false)
		}
		if coded, _, err := huff0.Compress4X(sample, c.huffman); err == nil && len(coded) < searched*108/100 {
			return c.zstdLiterals(page, true)
		}
	}
	c.buf = c.zstd.EncodeAll(page, c.buf[:0])
	return c.buf
}

// zstdLiterals writes a frame whose blocks have no matches, as RFC 8878 lays it out.
func (c *compressor) zstdLiterals(page []byte, coded bool) []byte {
	const (
		frameStart      = "\x28\xb5\x2f\xfd\xa0" // one segment, whose size follows in four bytes
		blockBytes      = 128 << 10
		compressedBlock = 2 << 1
		fourStreams     = 3<<2 | 2 // of Huffman codes, with both sizes in 18 bits
		overhead        = 5 + 1    // the header of the literals, and the count of no matches
	)
	appendBits := func(out []byte, bits, bytes int) []byte {
		return binary.LittleEndian.AppendUint64(out, uint64(bits))[:len(out)+bytes]
	}
	out := appendBits(append(c.buf[:0], frameStart...), len(page), 4)
	for len(page) > 0 {
		block, last := page[:min(len(page), blockBytes)], 0
		page = page[len(block):]
		if len(page) == 0 {
			last = 1
		}
		if coded {
			if codes, _, err := huff0.Compress4X(block, c.huffman); err == nil && len(codes)+overhead < len(block) {
				out = appendBits(out, (len(codes)+overhead)<<3|compressedBlock|last, 3)
				out = appendBits(out, len(codes)<<22|len(block)<<4|fourStreams, 5)
				out = append(append(out, codes...), 0)
				continue
			}
		}
		out = append(appendBits(out, len(block)<<3|last, 3), block...)
	}
	c.buf = out
	return out
}
