// Package read reads the flat columns of users' Parquet files a page at a time, and leaves
// dictionary indexes as they are. parquet-go decodes the pages, once their sizes have been checked.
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

// Footer is a file's top-level columns and row groups.
type Footer struct {
	Fields []Field
	Rows   int64
	groups []format.RowGroup
	size   int64
}

// Chunk is one flat column of one row group.
type Chunk struct {
	Field *Field
	Rows  int64
	meta  *format.ColumnMetaData
	size  int64 // of the file
}

// Groups is the number of row groups.
func (f *Footer) Groups() int { return len(f.groups) }

// Chunk returns a field's part of a row group. The field's Kind must not be Other.
func (f *Footer) Chunk(group int, field *Field) Chunk {
	g := &f.groups[group]
	return Chunk{Field: field, Rows: g.NumRows, meta: &g.Columns[field.leaf].MetaData, size: f.size}
}

// Nulls returns the count of nulls, if the footer holds it.
func (c Chunk) Nulls() (int64, bool) {
	s := &c.meta.Statistics
	if !c.Field.optional {
		return 0, true
	}
	// A missing count reads as 0 too, so 0 is believed only beside other statistics.
	known := s.NullCount > 0 || s.NullCount == 0 && (s.MinValue != nil || s.Min != nil)
	return s.NullCount, known && s.NullCount <= c.Rows
}

// Bounds returns the lowest and highest word, or nothing if the footer lacks them.
func (c Chunk) Bounds() []uint64 {
	f, s := c.Field, &c.meta.Statistics
	var words []uint64
	for _, b := range [][]byte{s.MinValue, s.MaxValue} {
		switch {
		case !f.Kind.Ordered() || f.physical == format.Int96 || len(b) == 0:
			return nil
		case f.physical == format.ByteArray:
			words = append(words, signExtend(b))
		case len(b) == f.size:
			words = f.appendWords(words, b)
		default:
			return nil
		}
	}
	return words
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
	fields, leaves := topFields(meta.Schema)
	f := &Footer{Fields: fields, size: size}
	for _, g := range meta.RowGroups {
		if len(g.Columns) != leaves || g.NumRows < 0 || g.NumRows > maxRows {
			return nil, damaged("a row group does not match the schema")
		}
		for _, field := range fields {
			if field.Kind != Other && g.Columns[field.leaf].MetaData.NumValues != g.NumRows {
				return nil, damaged("column %q and its row group differ in length", field.Name)
			}
		}
		if g.NumRows > 0 {
			f.groups = append(f.groups, g)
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
