// Package parquet streams Parquet files a page at a time, holding no more than one page. It encodes
// and compresses the data pages, and Arrow writes the schema, the page headers and the footer.
//
// It uses the encodings that Spark itself writes (version 1 pages, PLAIN or dictionary),
// because Spark plans by file size: tighter encodings would make it broadcast tables that it
// would not broadcast in production.
package parquet

import (
	"encoding/binary"
	"io"

	arrow "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/metadata"
)

const magic = "PAR1"

// Writer writes one file after another, reusing its buffers. A file is Start, then for each row
// group a chunk for each leaf and EndRowGroup, then Finish. A chunk is StartChunk, its pages and
// EndChunk. The first error stays, for Err and Finish. The zero value is ready.
type Writer struct {
	out    sink
	err    error
	leaves []Field
	codec  string
	footer *metadata.FileMetaDataBuilder
	group  *metadata.RowGroupMetaDataBuilder // nil between row groups
	groups int16
	chunk  chunk

	page       []byte
	used       []bool
	compressor compressor
}

// Start begins a file. After an error, write no chunk.
func (w *Writer) Start(out io.Writer, fields []Field, codec, createdBy string) error {
	schema, err := newSchema(fields)
	if err != nil {
		return err
	}
	w.out.reset(out)
	w.leaves, w.codec, w.group, w.groups = appendLeaves(w.leaves[:0], fields), codec, nil, 0
	properties := arrow.NewWriterProperties(arrow.WithCompression(codecs[codec]), arrow.WithCreatedBy(createdBy))
	w.footer = metadata.NewFileMetadataBuilder(schema, properties, nil)
	_, w.err = w.out.Write([]byte(magic))
	return w.err
}

// EndRowGroup follows the chunk of the last leaf.
func (w *Writer) EndRowGroup() {
	w.group.SetNumRows(w.chunk.rows)
	w.keepError(w.group.Finish(0, w.groups))
	w.group, w.groups = nil, w.groups+1
}

// Err returns the first error since Start.
func (w *Writer) Err() error { return w.err }

// Finish writes the footer and returns the file's size.
func (w *Writer) Finish() (int64, error) {
	if w.err != nil {
		return 0, w.err
	}
	footer, err := w.footer.Finish()
	if err != nil {
		return 0, err
	}
	footer.FileMetaData.Version = 1 // as Spark writes it
	size, err := footer.WriteTo(&w.out, nil)
	if err != nil {
		return 0, err
	}
	if _, err := w.out.Write(append(binary.LittleEndian.AppendUint32(nil, uint32(size)), magic...)); err != nil {
		return 0, err
	}
	return w.out.offset, w.out.buffer.Flush()
}

// keepError records err, unless an earlier error came first.
func (w *Writer) keepError(err error) {
	if w.err == nil {
		w.err = err
	}
}
