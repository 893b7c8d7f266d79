package read

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

// maxExpansion lists the codecs that can be read, with the most bytes that one stored byte can become.
var maxExpansion = map[format.CompressionCodec]int64{
	format.Uncompressed: 1, format.Snappy: 32, format.Lz4: 255, format.Lz4Raw: 255,
	format.Gzip: 1032, format.Zstd: 1 << 15, format.Brotli: 1 << 22,
}

var errPageSize = errors.New("it is larger than its header says")

var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true))
})

// decompress fills dst, which has the size in the page's header. parquet-go's codecs would grow to any size that the
// compressed bytes ask for.
func decompress(codec format.CompressionCodec, dst, src []byte) ([]byte, error) {
	if len(src) == 0 { // a page of nulls
		return dst[:0], nil
	}
	out, err := decode(codec, dst, src)
	if len(out) > len(dst) {
		return nil, errPageSize
	}
	return dst[:copy(dst, out)], err
}

func decode(codec format.CompressionCodec, dst, src []byte) ([]byte, error) {
	switch codec {
	case format.Snappy:
		if size, _ := s2.DecodedLen(src); size > len(dst) {
			return nil, errPageSize
		}
		return s2.Decode(dst, src)
	case format.Zstd:
		decoder, err := zstdDecoder()
		if err != nil {
			return nil, err
		}
		return decoder.DecodeAll(src, dst[:0])
	case format.Brotli:
		out := bytes.NewBuffer(dst[:0])
		_, err := out.ReadFrom(io.LimitReader(brotli.NewReader(bytes.NewReader(src)), int64(len(dst))+1))
		return out.Bytes(), err
	case format.Lz4:
		if out, ok := decodeHadoopLZ4(dst, src); ok {
			return out, nil
		}
	}
	return parquet.LookupCompressionCodec(codec).Decode(dst, src)
}

// decodeHadoopLZ4 reads frames of any number of blocks. Hadoop splits a large page into several, and
// parquet-go reads only frames of one.
func decodeHadoopLZ4(dst, src []byte) (out []byte, ok bool) {
	done, frameEnd := 0, 0
	for len(src) >= 4 {
		length := int(binary.BigEndian.Uint32(src))
		src = src[4:]
		if done == frameEnd {
			frameEnd += length
			continue
		}
		if length > len(src) {
			return nil, false
		}
		n, err := lz4.UncompressBlock(src[:length], dst[done:])
		if err != nil {
			return nil, false
		}
		done, src = done+n, src[length:]
	}
	return dst[:done], done == frameEnd && len(src) == 0
}
