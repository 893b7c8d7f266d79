package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"
)

func TestWordsAreValidSnappy(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	var c compressor
	for range 2000 {
		words := make([]uint64, r.IntN(1<<r.IntN(13)))
		base, width, hot := r.Uint64(), r.IntN(65), r.Float64()
		for i := range words {
			words[i] = base
			if r.Float64() > hot {
				words[i] += r.Uint64() >> (64 - width)
			}
			if i > 600 && hot < 0.1 {
				words[i] = r.Uint64() // unlike the sample
			}
		}
		levels := bytes.Repeat([]byte{7}, r.IntN(2)*r.IntN(100))
		page := appendPlain(levels, Int64, Values{Words: words})
		got, err := snappy.DecodeStrict(nil, slices.Concat(c.snappyWords(page, len(levels))))
		if err != nil || !bytes.Equal(got, page) {
			t.Fatalf("%d words of %d bits: %v", len(words), width, err)
		}
	}
}

func TestKeysAreValidSnappy(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	var c compressor
	for range 300 {
		page := bytes.Repeat([]byte{7}, r.IntN(2)*r.IntN(100))
		start, prefix, keys := len(page), strings.Repeat("k", r.IntN(1<<r.IntN(7))), int64(1)<<r.IntN(63)
		for range 1 + r.IntN(1<<r.IntN(14)) {
			key := prefix + strconv.FormatInt(r.Int64N(keys), 10)
			page = append(binary.LittleEndian.AppendUint32(page, uint32(len(key))), key...)
		}
		if got, err := snappy.DecodeStrict(nil, c.snappyKeys(page, start)); err != nil || !bytes.Equal(got, page) {
			t.Fatalf("%d keys after %q: %v", keys, prefix, err)
		}
	}
}

func TestZstdFrames(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	decoder, _ := zstd.NewReader(nil)
	defer decoder.Close()
	var c compressor
	for i := range 60 {
		page, letters := make([]byte, []int{r.IntN(1 << 18), 1<<17 + r.IntN(40), r.IntN(9)}[i%3]), 1+r.IntN(256)
		for j := range page {
			page[j] = byte(r.IntN(letters))
		}
		if got, err := decoder.DecodeAll(c.zstdFrame(page, len(page)), nil); err != nil || !bytes.Equal(got, page) {
			t.Fatalf("%d bytes of %d letters: %v", len(page), letters, err)
		}
	}
}

func TestSequenceHalves(t *testing.T) {
	words := make([]uint64, 10_000)
	for i := range words {
		words[i] = uint64(i)
	}
	head, rest := new(compressor).snappyWords(appendPlain(nil, Int64, Values{Words: words}), 0)
	if size := len(head) + len(rest); size > 41_000 {
		t.Errorf("80,000 bytes became %d", size)
	}
}

type disk struct {
	bytes.Buffer
	room int
}

func (d *disk) Write(p []byte) (int, error) {
	if d.Len()+len(p) > d.room {
		return 0, syscall.ENOSPC
	}
	return d.Buffer.Write(p)
}

func writeTo(d *disk) error {
	var w Writer
	if err := w.Start(d, []Field{{Name: "ts", Type: Timestamp}}, Snappy, "test"); err != nil {
		return err
	}
	w.StartChunk(nil)
	w.WriteValues(100_000, nil, Values{Words: make([]uint64, 100_000)})
	w.EndChunk()
	w.EndRowGroup()
	_, err := w.Finish()
	return err
}

func TestSchemaAndWriteErrors(t *testing.T) {
	d := &disk{room: 1 << 20}
	if err := writeTo(d); err != nil {
		t.Fatal(err)
	}
	file, err := parquet.OpenFile(bytes.NewReader(d.Bytes()), int64(d.Len()))
	if err != nil {
		t.Fatal(err)
	}
	if got := file.Schema().Fields()[0].Type().String(); got != "TIMESTAMP(isAdjustedToUTC=true,unit=MICROS)" {
		t.Errorf("stored as %s", got)
	}
	for _, room := range []int{0, d.Len() / 2, d.Len() - 1} {
		if err := writeTo(&disk{room: room}); !errors.Is(err, syscall.ENOSPC) {
			t.Errorf("with room for %d bytes: %v", room, err)
		}
	}
}

// The footer must lead to the first page, and account for every byte before itself.
func TestChunkOfManyPages(t *testing.T) {
	const rows = 1<<16 + 1
	var out bytes.Buffer
	var w Writer
	if err := w.Start(&out, []Field{{Name: "id", Type: Int32}}, None, "test"); err != nil {
		t.Fatal(err)
	}
	w.StartChunk(nil)
	for row := range uint64(rows) {
		w.WriteValues(1, nil, Values{Words: []uint64{row}})
	}
	w.EndChunk()
	w.EndRowGroup()
	size, err := w.Finish()
	if err != nil {
		t.Fatal(err)
	}
	file, err := parquet.OpenFile(bytes.NewReader(out.Bytes()), size)
	if err != nil {
		t.Fatal(err)
	}
	chunk := file.Metadata().RowGroups[0].Columns[0].MetaData
	footer := size - 8 - int64(binary.LittleEndian.Uint32(out.Bytes()[size-8:]))
	first, end := chunk.DataPageOffset, chunk.DataPageOffset+chunk.TotalCompressedSize
	if chunk.NumValues != rows || first != int64(len(magic)) || end != footer {
		t.Errorf("%d values lie from %d to %d, and the footer at %d", chunk.NumValues, first, end, footer)
	}
}
