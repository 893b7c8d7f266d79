package read

import (
	"encoding/binary"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

var deltaEncodings = []format.Encoding{format.DeltaBinaryPacked, format.DeltaLengthByteArray, format.DeltaByteArray}

// checkDeltas refuses a page whose own count of values is above its rows, since parquet-go allocates for that count.
func (r *Reader) checkDeltas(file io.ReaderAt, c Chunk, header *format.PageHeader, body int64) error {
	encoding, rows := header.DataPageHeader.V.Encoding, header.DataPageHeader.V.NumValues
	if header.Type == format.DataPageV2 {
		encoding, rows = header.DataPageHeaderV2.V.Encoding, header.DataPageHeaderV2.V.NumValues
	}
	if !slices.Contains(deltaEncodings, encoding) {
		return nil
	}
	data, err := r.encoded(file, c, header, body)
	if err != nil {
		return err
	}
	count := data.deltas(uint64(rows))
	if encoding == format.DeltaByteArray { // the suffixes' lengths follow the prefixes'
		count = max(count, data.deltas(uint64(rows)))
	}
	if count > uint64(rows) {
		return damaged("a page has more values than rows")
	}
	return nil
}

// checkIndexes refuses a page with too few dictionary indexes. parquet-go pads them with zeros, which
// would inflate the first key. So only a page that ends in a zero needs counting.
func (r *Reader) checkIndexes(file io.ReaderAt, c Chunk, header *format.PageHeader, body int64, page Page) error {
	n := len(page.Indexes)
	if n == 0 || page.Indexes[n-1] != 0 {
		return nil
	}
	data, err := r.encoded(file, c, header, body)
	if err == nil && data.indexes() < uint64(n) {
		return errShort
	}
	return err
}

// encoded returns a data page's values, decompressed and without their levels.
func (r *Reader) encoded(file io.ReaderAt, c Chunk, header *format.PageHeader, body int64) (stream, error) {
	r.body = resize(r.body, int(header.CompressedPageSize))
	if _, err := file.ReadAt(r.body, body); err != nil {
		return nil, err
	}
	data, compressed := stream(r.body), c.meta.Codec != format.Uncompressed
	if v2 := header.DataPageHeaderV2.V; header.Type == format.DataPageV2 {
		data.take(uint64(v2.RepetitionLevelsByteLength) + uint64(v2.DefinitionLevelsByteLength))
		compressed = compressed && (!v2.IsCompressed.Valid || v2.IsCompressed.V)
	}
	if compressed {
		var err error
		r.plain = resize(r.plain, int(header.UncompressedPageSize))
		if data, err = (boundedCodec{parquet.LookupCompressionCodec(c.meta.Codec)}).Decode(r.plain, data); err != nil {
			return nil, damaged("%v", err)
		}
	}
	if header.Type == format.DataPage && c.Field.optional && len(data) >= 4 {
		levels := 4 + uint64(binary.LittleEndian.Uint32(data))
		if v1 := header.DataPageHeader.V; v1.DefinitionLevelEncoding == format.BitPacked {
			levels = uint64(v1.NumValues+7) / 8
		}
		data.take(levels)
	}
	return data, nil
}

// stream is the unread part of a page. Past its end, it gives nothing and zeros.
type stream []byte

func (s *stream) take(n uint64) []byte {
	taken := (*s)[:min(n, uint64(len(*s)))]
	*s = (*s)[len(taken):]
	return taken
}

func (s *stream) number() uint64 {
	value, length := binary.Uvarint(*s)
	s.take(uint64(max(length, 1)))
	return value
}

// indexes counts the values in runs of dictionary indexes.
func (s *stream) indexes() (count uint64) {
	for width := s.number(); len(*s) > 0; {
		run := s.number()
		if length := run >> 1; run&1 == 0 {
			count += length
			s.take((width + 7) / 8)
		} else {
			count += 8 * length
			s.take(length * width)
		}
	}
	return count
}

// deltas returns the count that a list of deltas claims. If that is within limit, it moves past the list.
func (s *stream) deltas(limit uint64) uint64 {
	block, parts, count, _ := s.number(), s.number(), s.number(), s.number()
	for seen := uint64(1); seen < count && count <= limit && len(*s) > 0; {
		s.number() // the block's least delta
		for _, width := range s.take(parts) {
			if seen < count {
				s.take(uint64(width) * (block / parts) / 8)
				seen += block / parts
			}
		}
	}
	return count
}
