package parquet

import (
	"encoding/binary"
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow/memory"
	arrow "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/parquet-go/bitpack"
)

// chunk is one leaf's part of a row group, while it is being written.
type chunk struct {
	field      Field
	firstPage  int64 // where the data pages begin
	meta       *metadata.ColumnChunkMetaDataBuilder
	pages      file.PageWriter
	bounds     bounds
	rows       int
	nulls      int64
	encoding   arrow.Encoding
	dictionary Values
}

// StartChunk begins the next leaf's chunk. With a dictionary, which must stay as it is until
// EndChunk, the pages come from WriteIndexes; with nil, from WriteValues.
func (w *Writer) StartChunk(dictionary *Values) {
	const dictionaryLevel = 1 // Arrow compresses dictionaries itself; this is gzip's and zstd's fastest
	if w.group == nil {
		w.group = w.footer.AppendRowGroup()
	}
	meta := w.group.NextColumnChunk()
	column := w.group.CurrentColumn()
	pages, err := file.NewPageWriter(&w.out, codecs[w.codec], dictionaryLevel, meta, w.groups, int16(column),
		memory.DefaultAllocator, false, nil, nil)
	w.keepError(err)
	field := w.leaves[column]
	w.chunk = chunk{field: field, meta: meta, pages: pages, encoding: arrow.Encodings.Plain}
	w.chunk.bounds.Type = field.Type
	if dictionary != nil {
		w.writeDictionary(*dictionary)
	}
	w.chunk.firstPage = w.out.offset
}

func (w *Writer) writeDictionary(dictionary Values) {
	c := &w.chunk
	entries := len(dictionary.Words)
	eachString(dictionary.Text, func([]byte) { entries++ })
	w.used, _ = extend(w.used[:0], entries)
	clear(w.used)
	c.dictionary, c.encoding = dictionary, arrow.Encodings.RLEDict
	w.page = appendPlain(w.page[:0], c.field.Type, dictionary)
	page := file.NewDictionaryPage(memory.NewBufferBytes(w.page), int32(entries), arrow.Encodings.Plain)
	defer page.Release()
	_, err := c.pages.WriteDictionaryPage(page)
	w.keepError(err)
}

// WriteValues writes a page of entries, which in a flat column are rows. levels may be nil for a field that needs none.
func (w *Writer) WriteValues(entries int, levels *Levels, v Values) {
	b := &w.chunk.bounds
	b.addWords(v.Words)
	b.addStrings(v.Text)
	w.startPage(entries, levels)
	start := len(w.page)
	if start == 0 && len(v.Text) > 0 { // strings with no levels before them need no copying
		w.writePage(entries, v.Text, 0)
		return
	}
	w.page = appendPlain(w.page, w.chunk.field.Type, v)
	w.writePage(entries, w.page, start)
}

// WriteIndexes is WriteValues for places in the chunk's dictionary.
func (w *Writer) WriteIndexes(entries int, levels *Levels, indexes []uint64) {
	w.startPage(entries, levels)
	used := w.used
	for _, index := range indexes {
		used[index] = true
	}
	width := bits.Len(uint(max(len(used), 2) - 1))
	w.page = appendPacked(append(w.page, byte(width)), indexes, width)
	w.writePage(entries, w.page, len(w.page))
}

// EndChunk follows the chunk's last page.
func (w *Writer) EndChunk() {
	c := &w.chunk
	// Bounds cover the values that rows hold, not the whole dictionary.
	for i := range c.dictionary.Words {
		if w.used[i] {
			c.bounds.addWords(c.dictionary.Words[i : i+1])
		}
	}
	i := 0
	eachString(c.dictionary.Text, func(s []byte) {
		if w.used[i] {
			c.bounds.addString(s)
		}
		i++
	})
	c.meta.SetStats(c.bounds.statistics(c.nulls))
	// Close also writes a copy of the chunk's metadata, which readers take from the footer alone.
	w.out.discard = true
	w.keepError(c.pages.Close(c.encoding == arrow.Encodings.RLEDict, false))
	w.out.discard = false
	// Arrow counts pages in 16 bits, and so takes every 65,536th for the first.
	c.meta.Contents().MetaData.DataPageOffset = c.firstPage
}

// writePage writes a data page in which plain values begin at start.
func (w *Writer) writePage(entries int, data []byte, start int) {
	c := &w.chunk
	compressed := memory.NewBufferBytes(w.out.join(w.compressor.compress(w.codec, data, start, c.field)))
	levels := arrow.Encodings.RLE
	page := file.NewDataPageV1(compressed, int32(entries), c.encoding, levels, levels, int32(len(data)))
	defer page.Release()
	_, err := c.pages.WriteDataPage(page)
	w.keepError(err)
}

// appendPacked appends values as one bit-packed run of Parquet's RLE hybrid, padded to groups of 8.
func appendPacked(dst []byte, values []uint64, width int) []byte {
	if len(values) == 0 {
		return dst
	}
	groups := (len(values) + 7) / 8
	dst, out := extend(binary.AppendUvarint(dst, uint64(groups)<<1|1), groups*width)
	clear(out)
	bitpack.Pack(out, values, uint(width))
	return dst
}
