package read

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// Page is the rows of one data page. It is valid until the next.
type Page struct {
	Rows, Nulls int
	Values      *Values
	Indexes     []int32 // if Indexed, the rows that are not null, as places in Values
	Indexed     bool    // Values is the chunk's dictionary
}

// Reader holds the buffers that reading needs. The zero value is ready for one goroutine.
type Reader struct {
	header, body, plain []byte
	dictionary, values  Values
}

// Read calls visit for each data page of a chunk, until it returns false. The dictionary stays
// valid until the next Read.
func (r *Reader) Read(path string, c Chunk, visit func(Page) bool) (err error) {
	defer recoverDamaged(&err, debug.SetPanicOnFault(true))
	if _, known := maxExpansion[c.meta.Codec]; !known {
		return fmt.Errorf("its codec, %s, is not supported", c.meta.Codec)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	pages, err := c.pages(file)
	if err != nil {
		return damaged("column %q does not open (%v)", c.Field.Name, err)
	}
	defer pages.Close()
	r.dictionary.reset()
	for at, left := c.start(), c.Rows; left > 0; {
		header, body, err := r.checkPage(file, c, at, left)
		if err == nil {
			err = r.checkDeltas(file, c, header, body)
		}
		if err != nil {
			return fmt.Errorf("%w, in column %q", err, c.Field.Name)
		}
		stored, err := pages.ReadPage()
		if err != nil {
			return damaged("%v", err)
		}
		page, err := r.convert(stored, c.Field)
		if err == nil {
			err = r.checkIndexes(file, c, header, body, page)
		}
		more := err == nil && visit(page)
		parquet.Release(stored)
		if !more {
			return err
		}
		at, left = body+int64(header.CompressedPageSize), left-int64(page.Rows)
	}
	return nil
}

// start is the offset of the chunk's first page. Writers put 0 or nonsense for a page that they lack.
func (c Chunk) start() int64 {
	data, dictionary := c.meta.DataPageOffset, c.meta.DictionaryPageOffset
	if dictionary > 0 && (dictionary < data || data == 0) {
		return dictionary
	}
	return data
}

// pages shows parquet-go a footer of this chunk alone. Given the real one, it would take every row
// group's codec from the first, and memory by the square of the schema's depth.
func (c Chunk) pages(file io.ReaderAt) (parquet.Pages, error) {
	column := format.SchemaElement{Name: c.Field.Name}
	column.Type.Set(c.decodedType())
	column.TypeLength.Set(int32(c.Field.size))
	if c.Field.optional {
		column.RepetitionType.Set(format.Optional)
	}
	root := format.SchemaElement{Name: "chunk"}
	root.NumChildren.Set(1)
	chunk := format.ColumnChunk{MetaData: format.ColumnMetaData{
		Type: column.Type.V, Codec: c.meta.Codec, NumValues: c.Rows,
		DataPageOffset: c.start(), TotalCompressedSize: c.size - c.start(),
	}}
	footer, err := thrift.Marshal(new(thrift.CompactProtocol), &format.FileMetaData{
		Schema:    []format.SchemaElement{root, column},
		RowGroups: []format.RowGroup{{Columns: []format.ColumnChunk{chunk}, NumRows: c.Rows}},
	})
	if err != nil {
		return nil, err
	}
	footer = append(binary.LittleEndian.AppendUint32(footer, uint32(len(footer))), "PAR1"...)
	opened, err := parquet.OpenFile(bytes.NewReader(footer), int64(len(footer)), parquet.SkipMagicBytes(true),
		parquet.FileCompressionCodecs(boundedCodec{parquet.LookupCompressionCodec(c.meta.Codec)}))
	if err != nil {
		return nil, err
	}
	return opened.RowGroups()[0].ColumnChunks()[0].(*parquet.FileColumnChunk).PagesFrom(file), nil
}

// decodedType takes 32-bit deltas for 64-bit ones, since DuckDB does their sums in 64 bits, which
// parquet-go refuses. The low bytes are right either way.
func (c Chunk) decodedType() format.Type {
	encodings := slices.DeleteFunc(slices.Clone(c.meta.Encoding), func(e format.Encoding) bool { return e == format.RLE })
	if c.Field.physical == format.Int32 && len(encodings) == 1 && encodings[0] == format.DeltaBinaryPacked {
		return format.Int64
	}
	return c.Field.physical
}

// checkPage checks the sizes in the headers up to the next data page, since parquet-go allocates
// whatever they say. It returns that page's header, and where its body starts.
func (r *Reader) checkPage(file io.ReaderAt, c Chunk, at, rowsLeft int64) (*format.PageHeader, int64, error) {
	const maxPageRows = 1 << 26 // PyArrow's largest row group
	header, body, err := r.readHeader(file, at, c.size)
	if err != nil {
		return nil, 0, err
	}
	stored, size := int64(header.CompressedPageSize), int64(header.UncompressedPageSize)
	rows := int64(max(header.DataPageHeader.V.NumValues, header.DataPageHeaderV2.V.NumValues))
	compressed, dictionary := c.meta.Codec != format.Uncompressed, &header.DictionaryPageHeader.V
	switch {
	case stored < 0 || stored > c.size-body:
		return nil, 0, damaged("a page lies outside the file")
	case compressed && size > min(c.meta.TotalUncompressedSize, stored*maxExpansion[c.meta.Codec]):
		return nil, 0, damaged("a page is larger than its column can hold")
	case rows > rowsLeft:
		return nil, 0, damaged("a page has more rows than its row group")
	case rows > maxPageRows:
		return nil, 0, errors.New("a page has too many rows to hold in memory")
	case header.Type != format.DictionaryPage:
		return header, body, nil
	case at != c.start():
		return nil, 0, damaged("a dictionary follows other pages")
	//nolint:staticcheck // PlainDictionary is deprecated for writers, but users' files hold it
	case dictionary.Encoding != format.Plain && dictionary.Encoding != format.PlainDictionary:
		return nil, 0, damaged("a dictionary is not plain")
	case int64(dictionary.NumValues) > 8*size:
		return nil, 0, damaged("a dictionary does not hold its values")
	}
	return r.checkPage(file, c, body+stored, rowsLeft)
}

// readHeader also returns where the page's body starts.
func (r *Reader) readHeader(file io.ReaderAt, at, size int64) (*format.PageHeader, int64, error) {
	const maxHeader = 16 << 20
	if at < 4 || at >= size {
		return nil, 0, damaged("a page lies outside the file")
	}
	for guess := int64(1024); ; guess *= 16 {
		r.header = resize(r.header, int(min(guess, maxHeader, size-at)))
		if _, err := file.ReadAt(r.header, at); err != nil {
			return nil, 0, err
		}
		header := &format.PageHeader{}
		if used, err := decodeThrift(r.header, header); err == nil {
			return header, at + int64(used), nil
		}
		if guess >= min(maxHeader, size-at) {
			return nil, 0, damaged("a page's header does not decode")
		}
	}
}

func resize[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

func (r *Reader) convert(stored parquet.Page, f *Field) (Page, error) {
	page := Page{Rows: int(stored.NumValues()), Nulls: int(stored.NumNulls()), Values: &r.values}
	data, n := stored.Data(), page.Rows-page.Nulls
	dictionary := stored.Dictionary()
	if dictionary == nil {
		return page, r.values.set(f, data, n)
	}
	page.Values, page.Indexes, page.Indexed = &r.dictionary, data.Int32(), true
	if r.dictionary.Len() > 0 {
		return page, nil
	}
	err := r.dictionary.set(f, dictionary.Page().Data(), dictionary.Len())
	r.dictionary.data = slices.Clone(r.dictionary.data) // parquet-go takes its buffer back
	return page, err
}
