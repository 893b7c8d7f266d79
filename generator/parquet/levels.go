package parquet

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

// Levels has Parquet's two levels for each entry of a page. In a flat field that is nullable, Defined
// is 1 for a value and 0 for a null. A level that can only be 0 is not read.
type Levels struct{ Repeats, Defined []byte }

// startPage puts a data page's levels in w.page, and counts its rows and nulls.
func (w *Writer) startPage(entries int, levels *Levels) {
	c := &w.chunk
	w.page = w.page[:0]
	rows := entries
	if most := byte(c.meta.Descr().MaxRepetitionLevel()); most > 0 {
		w.page, rows = appendLevels(w.page, levels.Repeats, most), bytes.Count(levels.Repeats, []byte{0})
	}
	c.rows += rows
	if most := byte(c.meta.Descr().MaxDefinitionLevel()); most > 0 {
		w.page = appendLevels(w.page, levels.Defined, most)
		c.nulls += int64(entries - bytes.Count(levels.Defined, []byte{most}))
	}
}

// appendLevels is appendPacked for levels, after their size.
func appendLevels(dst, levels []byte, most byte) []byte {
	start, width, groups := len(dst), bits.Len8(most), (len(levels)+7)/8
	dst = binary.AppendUvarint(append(dst, 0, 0, 0, 0), uint64(groups)<<1|1)
	dst, out := extend(dst, groups*width+8)
	whole := len(levels) / 8
	packLevels(out, levels, width)
	var last [8]byte
	copy(last[:], levels[8*whole:])
	packLevels(out[whole*width:], last[:], width)
	dst = dst[:len(dst)-8]
	binary.LittleEndian.PutUint32(dst[start:], uint32(len(dst)-start-4))
	return dst
}

// packLevels packs each whole eight at once, and needs 8 spare bytes in out. It multiplies, since a shift by a variable is slower.
func packLevels(out, levels []byte, width int) {
	by1, by2, by4 := uint64(1)<<width, uint64(1)<<(2*width), uint64(1)<<(4*width)
	for at, to := 0, 0; at+8 <= len(levels); at, to = at+8, to+width {
		x := binary.LittleEndian.Uint64(levels[at : at+8])
		x = x&0x00ff00ff00ff00ff | x>>8&0x00ff00ff00ff00ff*by1
		x = x&0x0000ffff0000ffff | x>>16&0x0000ffff0000ffff*by2
		binary.LittleEndian.PutUint64(out[to:to+8], x&0xffffffff|x>>32*by4)
	}
}
