// Package read reads users' Parquet files a few thousand values at a time, and leaves dictionary indexes as they are.
// parquet-go decodes the footer, the pages' headers, and the encodings other than plain and dictionary.
package read

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"

	"github.com/parquet-go/parquet-go/format"
)

// What a file can be, other than damaged.
var (
	ErrORC         = errors.New("it is an ORC file")
	ErrOtherFormat = errors.New("it is not a Parquet file")
	ErrEncrypted   = errors.New("it is encrypted")
)

// Footer is a file's columns and row groups.
type Footer struct {
	Fields []Field
	Rows   int64
	groups []group
	size   int64
}

type group struct {
	rows   int64
	chunks []chunkPlace // by leaf
}

// chunkPlace is what is kept of a chunk's metadata, since a table can have millions of chunks.
type chunkPlace struct {
	Entries int64
	Size    int64 // before compression
	start   int64
	nulls   int64 // or -1
	bounds  [2]uint64
	bounded bool
	codec   format.CompressionCodec
}

// Chunk is one value's part of a row group.
type Chunk struct {
	Field *Field
	chunkPlace
	fileSize int64
}

// Groups is the number of row groups that have rows.
func (f *Footer) Groups() int { return len(f.groups) }

// GroupRows is the number of rows in a row group.
func (f *Footer) GroupRows(group int) int64 { return f.groups[group].rows }

// Chunk returns a field's part of a row group. The field's Kind must not be Other.
func (f *Footer) Chunk(group int, field *Field) Chunk {
	return Chunk{field, f.groups[group].chunks[field.leaf], f.size}
}

// Nulls returns the count of entries without a value, if the footer holds it.
func (c Chunk) Nulls() (int64, bool) { return max(c.nulls, 0), c.nulls >= 0 }

// Bounds returns the lowest and highest word, if the footer holds them.
func (c Chunk) Bounds() ([2]uint64, bool) { return c.bounds, c.bounded }

// Readable refuses a codec that Read lacks.
func (c Chunk) Readable() error {
	if _, known := maxExpansion[c.codec]; !known {
		return fmt.Errorf("its codec, %s, is not supported", c.codec)
	}
	return nil
}

func placeOf(f *Field, meta *format.ColumnMetaData) chunkPlace {
	s := &meta.Statistics
	c := chunkPlace{Entries: meta.NumValues, Size: meta.TotalUncompressedSize, start: meta.DataPageOffset, nulls: -1, codec: meta.Codec}
	// Writers put 0 or nonsense for a page that they lack.
	if dictionary := meta.DictionaryPageOffset; dictionary > 0 && (dictionary < c.start || c.start == 0) {
		c.start = dictionary
	}
	// A missing count reads as 0 too, so 0 is believed only beside other statistics.
	if f.Present == 0 {
		c.nulls = 0
	} else if s.NullCount <= c.Entries && (s.NullCount > 0 || s.MinValue != nil || s.Min != nil) {
		c.nulls = s.NullCount
	}
	for i, b := range [][]byte{s.MinValue, s.MaxValue} {
		switch {
		case !f.Kind.Ordered() || f.physical == format.Int96 || len(b) == 0:
			return c
		case f.physical == format.ByteArray:
			c.bounds[i] = signExtend(b)
		case len(b) == f.size:
			c.bounds[i] = f.appendWords(nil, b)[0]
		default:
			return c
		}
	}
	c.bounded = true
	return c
}

// Open reads a file's footer, and keeps nothing open.
func Open(path string) (_ *Footer, err error) {
	defer recoverDamaged(&err, debug.SetPanicOnFault(true))
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	size := info.Size()
	var head [4]byte
	var tail [8]byte
	if _, err := file.ReadAt(head[:], 0); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	switch {
	case string(head[:3]) == "ORC":
		return nil, ErrORC
	case string(head[:]) == "PARE":
		return nil, ErrEncrypted
	case string(head[:]) != "PAR1":
		return nil, ErrOtherFormat
	}
	if _, err := file.ReadAt(tail[:], size-8); err != nil || string(tail[4:]) != "PAR1" {
		return nil, damaged("it has no footer, so it was cut short or is still being written")
	}
	length := int64(binary.LittleEndian.Uint32(tail[:]))
	if length > size-12 {
		return nil, damaged("its footer is longer than the file")
	}
	data := make([]byte, length)
	if _, err := file.ReadAt(data, size-8-length); err != nil {
		return nil, err
	}
	var meta format.FileMetaData
	if _, err := decodeThrift(data, &meta); err != nil {
		return nil, damaged("its footer does not decode")
	}
	if meta.EncryptionAlgorithm.Value != nil {
		return nil, ErrEncrypted
	}
	return newFooter(&meta, size)
}

func newFooter(meta *format.FileMetaData, size int64) (*Footer, error) {
	const maxRows = 1 << 50
	schema := schemaWalker{rest: meta.Schema[1:]}
	root := Field{Fields: schema.fields(&meta.Schema[0], Levels{}, 0)}
	f := &Footer{Fields: root.Fields, size: size}
	for _, g := range meta.RowGroups {
		if len(g.Columns) != schema.leaves || g.NumRows < 0 || g.NumRows > maxRows {
			return nil, damaged("a row group does not match the schema")
		}
		chunks := make([]chunkPlace, schema.leaves)
		for leaf := range root.Leaves {
			c := placeOf(leaf, &g.Columns[leaf.leaf].MetaData)
			if c.Entries < g.NumRows || c.Entries > maxRows || c.Entries > g.NumRows && leaf.Depth == 0 {
				return nil, damaged("column %q and its row group differ in length", leaf.Name)
			}
			chunks[leaf.leaf] = c
		}
		if g.NumRows > 0 {
			f.groups = append(f.groups, group{g.NumRows, chunks})
			f.Rows += g.NumRows
		}
	}
	return f, nil
}

func damaged(cause string, args ...any) error {
	return fmt.Errorf("it is damaged: "+cause, args...)
}

// recoverDamaged turns a decoder's panic on bad bytes into an error.
func recoverDamaged(err *error, panicOnFault bool) {
	debug.SetPanicOnFault(panicOnFault)
	if cause := recover(); cause != nil {
		*err = damaged("its contents do not decode (%v)", cause)
	}
}
