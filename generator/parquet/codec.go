package parquet

import (
	"bytes"
	"encoding/binary"

	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/huff0"
	"github.com/klauspost/compress/zstd"
)

// The codecs.
const (
	Snappy = "snappy"
	Zstd   = "zstd"
	Gzip   = "gzip"
	None   = "none"
)

var codecs = map[string]compress.Compression{
	Snappy: compress.Codecs.Snappy, Zstd: compress.Codecs.Zstd, Gzip: compress.Codecs.Gzip,
	None: compress.Codecs.Uncompressed,
}

// compressor holds the buffer that its results lie in until the next call.
type compressor struct {
	buf     []byte
	lows    []byte
	zstd    *zstd.Encoder
	huffman *huff0.Scratch
	gzip    *gzip.Writer
}

// compress takes a page whose plain values begin at start. The result is head, then rest.
// The libraries' errors are dropped: the options are constant, and the output is memory.
func (c *compressor) compress(codec string, page []byte, start int, f Field) (head, rest []byte) {
	switch {
	case codec == None:
		return nil, page
	case codec == Zstd && f.Type.width == 8 && !f.Measured:
		return c.zstdFrame(page, start), nil
	case codec == Zstd:
		return c.zstdFrame(page, len(page)), nil
	case codec == Gzip:
		if c.gzip == nil {
			c.gzip, _ = gzip.NewWriterLevel(nil, gzip.BestSpeed)
		}
		out := bytes.NewBuffer(c.buf[:0])
		c.gzip.Reset(out)
		_, _ = c.gzip.Write(page)
		_ = c.gzip.Close()
		c.buf = out.Bytes()
		return c.buf, nil
	case start < len(page) && f.Noise:
		c.buf = appendLiteralTag(binary.AppendUvarint(c.buf[:0], uint64(len(page))), len(page))
		return c.buf, page
	case start < len(page) && f.Keys:
		return c.snappyKeys(page, start), nil
	case start < len(page) && f.Type.width == 8:
		return c.snappyWords(page, start)
	}
	return c.snappy(page), nil
}
