package read

import (
	"errors"
	"hash/crc32"
	"io"
	"math/bits"
	"slices"

	"github.com/parquet-go/bitpack"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/bitpacked"
	"github.com/parquet-go/parquet-go/format"
)

// cursor is a place in a chunk.
type cursor struct {
	file   io.ReaderAt
	chunk  Chunk
	at     int64 // the next page's header
	left   int64 // entries after this page
	inPage int   // entries that are left in it

	repetitions, definitions, indexes runs
	indexed                           *Values // what indexes point into, or nil if the values are in plain
	plain                             plain
	dictionary, values                Values

	header, stored, body, dictionaryBody []byte
	decoded                              plain
}

func (c *cursor) open(file io.ReaderAt, chunk Chunk) {
	c.file, c.chunk, c.at, c.left, c.inPage = file, chunk, chunk.start, chunk.Entries, 0
	c.dictionary.reset()
}

// nextPage reads a dictionary, or starts on a data page.
func (c *cursor) nextPage() error {
	first := c.at == c.chunk.start
	header, err := c.readHeader()
	if err != nil {
		return err
	}
	stored, size := int64(header.CompressedPageSize), int64(header.UncompressedPageSize)
	switch {
	case stored < 0 || stored > c.chunk.fileSize-c.at:
		return damaged("a page lies outside the file")
	case c.chunk.codec != format.Uncompressed && (size < 0 || size > min(c.chunk.Size, stored*maxExpansion[c.chunk.codec])):
		return damaged("a page is larger than its column can hold")
	}
	c.stored = padded(c.stored, int(stored))
	if _, err := c.file.ReadAt(c.stored, c.at); err != nil {
		return err
	}
	c.at += stored
	if header.CRC != 0 && uint32(header.CRC) != crc32.ChecksumIEEE(c.stored) {
		return damaged("a page does not match its checksum")
	}
	switch {
	case header.Type == format.DictionaryPage && !first:
		return damaged("a dictionary follows other pages")
	case header.Type == format.DictionaryPage:
		return c.readDictionary(&header.DictionaryPageHeader.V, int(size))
	case header.Type == format.DataPage && header.DataPageHeader.Valid:
		return c.startPage(&header.DataPageHeader.V, int(size))
	case header.Type == format.DataPageV2 && header.DataPageHeaderV2.Valid:
		return c.startPageV2(&header.DataPageHeaderV2.V, int(size))
	}
	return damaged("a page is of no known kind")
}

// readHeader moves on to the page's body.
func (c *cursor) readHeader() (*format.PageHeader, error) {
	const maxHeader = 16 << 20
	room := min(maxHeader, c.chunk.fileSize-c.at)
	if c.at < 4 || room <= 0 {
		return nil, damaged("a page lies outside the file")
	}
	for guess := int64(1024); ; guess *= 16 {
		c.header = resize(c.header, int(min(guess, room)))
		if _, err := c.file.ReadAt(c.header, c.at); err != nil {
			return nil, err
		}
		header := &format.PageHeader{}
		if used, err := decodeThrift(c.header, header); err == nil {
			c.at += int64(used)
			return header, nil
		}
		if guess >= room {
			return nil, damaged("a page's header does not decode")
		}
	}
}

func resize[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

// padded leaves the room after a page that bitpack reads into.
func padded(s []byte, n int) []byte { return resize(s, n+2*bitpack.PaddingInt32)[:n] }

// expand returns stored bytes as they were before compression.
func (c *cursor) expand(stored []byte, size int) (stream, error) {
	if c.chunk.codec == format.Uncompressed {
		return stored, nil
	}
	c.body = padded(c.body, size)
	body, err := decompress(c.chunk.codec, c.body, stored)
	if err != nil {
		return nil, damaged("%v", err)
	}
	return body, nil
}

func (c *cursor) readDictionary(header *format.DictionaryPageHeader, size int) error {
	//nolint:staticcheck // PlainDictionary is deprecated for writers, but users' files hold it
	if header.Encoding != format.Plain && header.Encoding != format.PlainDictionary {
		return damaged("a dictionary is not plain")
	}
	body, err := c.expand(c.stored, size)
	if err != nil {
		return err
	}
	// The values may point into the body, so later pages get another buffer.
	if c.chunk.codec == format.Uncompressed {
		c.stored, c.dictionaryBody = c.dictionaryBody, c.stored
	} else {
		c.body, c.dictionaryBody = c.dictionaryBody, c.body
	}
	return c.dictionary.take(c.chunk.Field, &plain{data: body}, int(header.NumValues))
}

func (c *cursor) startPage(header *format.DataPageHeader, size int) error {
	if err := c.enter(header.NumValues); err != nil {
		return err
	}
	body, err := c.expand(c.stored, size)
	if err != nil {
		return err
	}
	if c.repetitions, err = c.takeLevels(&body, header.RepetitionLevelEncoding, c.chunk.Field.Depth); err != nil {
		return err
	}
	if c.definitions, err = c.takeLevels(&body, header.DefinitionLevelEncoding, c.chunk.Field.Present); err != nil {
		return err
	}
	return c.startValues(body, header.Encoding)
}

func (c *cursor) takeLevels(body *stream, encoding format.Encoding, highest int32) (runs, error) {
	width := bits.Len32(uint32(highest))
	switch {
	case highest == 0:
		return runs{}, nil
	case encoding == format.BitPacked:
		levels, err := (&bitpacked.Encoding{BitWidth: width}).DecodeLevels(nil, body.take(uint64(c.inPage*width+7)/8))
		return packedRun(slices.Grow(levels, 2*bitpack.PaddingInt32), 8), err
	}
	return runs{data: body.sized(), width: width}, nil
}

// startPageV2 reads a page whose levels are not compressed.
func (c *cursor) startPageV2(header *format.DataPageHeaderV2, size int) (err error) {
	if err := c.enter(header.NumValues); err != nil {
		return err
	}
	body, f := stream(c.stored), c.chunk.Field
	c.repetitions = runs{data: body.take(uint64(header.RepetitionLevelsByteLength)), width: bits.Len32(uint32(f.Depth))}
	c.definitions = runs{data: body.take(uint64(header.DefinitionLevelsByteLength)), width: bits.Len32(uint32(f.Present))}
	if !header.IsCompressed.Valid || header.IsCompressed.V {
		if body, err = c.expand(body, max(size-(len(c.stored)-len(body)), 0)); err != nil {
			return err
		}
	}
	return c.startValues(body, header.Encoding)
}

func (c *cursor) enter(entries int32) error {
	if entries < 0 || int64(entries) > c.left {
		return damaged("a page has more rows than its row group")
	}
	c.inPage, c.left = int(entries), c.left-int64(entries)
	return nil
}

// truths lets booleans be read as indexes.
var truths = Values{Words: []uint64{0, 1}}

func (c *cursor) startValues(body stream, encoding format.Encoding) error {
	c.indexed, c.plain = nil, plain{data: body}
	isBoolean := c.chunk.Field.physical == format.Boolean
	switch {
	case len(body) == 0: // a page of nulls
	//nolint:staticcheck // as for dictionaries
	case encoding == format.RLEDictionary || encoding == format.PlainDictionary:
		if body[0] > 32 {
			return damaged("a page's indexes are too wide")
		}
		c.indexed, c.indexes = &c.dictionary, runs{data: body[1:], width: int(body[0])}
	case isBoolean && encoding == format.Plain:
		c.indexed, c.indexes = &truths, packedRun(body, 1)
	case isBoolean && encoding == format.RLE:
		c.indexed, c.indexes = &truths, runs{data: body.sized(), width: 1}
	case encoding != format.Plain:
		return c.decodeWhole(body, encoding)
	}
	return nil
}

var deltaEncodings = []format.Encoding{format.DeltaBinaryPacked, format.DeltaLengthByteArray, format.DeltaByteArray}

// decodeWhole has parquet-go decode a page's values, once their count is checked, since it allocates for any count.
func (c *cursor) decodeWhole(body stream, encoding format.Encoding) error {
	const maxPageRows = 1 << 26 // PyArrow's largest row group
	if c.inPage > maxPageRows {
		return errors.New("a page has too many rows to hold in memory")
	}
	if rest, limit := body, uint64(c.inPage); slices.Contains(deltaEncodings, encoding) {
		// The suffixes' lengths follow the prefixes'.
		if rest.deltas(limit) > limit || encoding == format.DeltaByteArray && rest.deltas(limit) > limit {
			return damaged("a page has more values than rows")
		}
	}
	f := c.chunk.Field
	stored := physicalTypes[f.physical].decoded
	// DuckDB sums 32-bit deltas in 64 bits, which parquet-go refuses. The low bytes are right either way.
	widened := f.physical == format.Int32 && encoding == format.DeltaBinaryPacked
	if widened {
		stored = parquet.Int64Type
	} else if f.physical == format.FixedLenByteArray {
		stored = parquet.FixedLenByteArrayType(f.size)
	}
	values, err := stored.Decode(stored.NewValues(c.decoded.data[:0], c.decoded.offsets[:0]), body, parquet.LookupEncoding(encoding))
	if err != nil {
		return damaged("%v", err)
	}
	c.decoded.data, c.decoded.offsets = values.Data()
	if c.plain = c.decoded; widened {
		c.plain.data = lowHalves(c.plain.data)
	}
	return nil
}
