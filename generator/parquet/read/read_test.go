package read

import (
	"bytes"
	"encoding/binary"
	"math"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// storedGroup is a row group of one page, of a required 64-bit column.
type storedGroup struct {
	header     format.PageHeader
	body       []byte
	meta       format.ColumnMetaData
	dictionary []uint64 // uncompressed
}

func plainWords(words []uint64) []byte {
	plain, _ := binary.Append(nil, binary.LittleEndian, words)
	return plain
}

func compressed(t *testing.T, codec compress.Codec, plain []byte) []byte {
	t.Helper()
	body, err := codec.Encode(nil, plain)
	if err != nil {
		t.Fatal(err)
	}
	return body
}

func storeGroup(codec format.CompressionCodec, rows int, body []byte) storedGroup {
	return storedGroup{
		format.PageHeader{
			CompressedPageSize: int32(len(body)), UncompressedPageSize: int32(8 * rows),
			DataPageHeader: thrift.New(format.DataPageHeader{NumValues: int32(rows)}),
		},
		body,
		format.ColumnMetaData{Type: format.Int64, Codec: codec, NumValues: int64(rows), TotalUncompressedSize: 1 << 40},
		nil,
	}
}

// assemble returns a file's pages and its footer.
func assemble(t *testing.T, groups ...storedGroup) (pages, footer []byte) {
	t.Helper()
	marshal := func(v any) []byte {
		data, err := thrift.Marshal(new(thrift.CompactProtocol), v)
		if err != nil {
			t.Fatal(err)
		}
		return data
	}
	meta := format.FileMetaData{Schema: []format.SchemaElement{
		{Name: "root", NumChildren: thrift.New[int32](1)}, {Name: "k", Type: thrift.New(groups[0].meta.Type)},
	}}
	pages = []byte("PAR1")
	for _, g := range groups {
		g.meta.DataPageOffset = int64(len(pages))
		if size := int32(8 * len(g.dictionary)); size > 0 {
			pages = slices.Concat(pages, marshal(&format.PageHeader{
				Type: format.DictionaryPage, CompressedPageSize: size, UncompressedPageSize: size,
				DictionaryPageHeader: thrift.New(format.DictionaryPageHeader{NumValues: size / 8}),
			}), plainWords(g.dictionary))
		}
		pages = slices.Concat(pages, marshal(&g.header), g.body)
		columns := []format.ColumnChunk{{MetaData: g.meta}}
		meta.RowGroups = append(meta.RowGroups, format.RowGroup{Columns: columns, NumRows: g.meta.NumValues})
	}
	return pages, marshal(&meta)
}

func readWords(t *testing.T, pages, footer []byte) (words []uint64, err error) {
	t.Helper()
	path := t.TempDir() + "/f.parquet"
	length := binary.LittleEndian.AppendUint32(nil, uint32(len(footer)))
	data := bytes.Join([][]byte{pages, footer, length, []byte("PAR1")}, nil) // allocates once, under -race too
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	f, err := Open(path)
	for g := 0; err == nil && g < f.Groups(); g++ {
		err = new(Reader).Read(path, []Chunk{f.Chunk(g, &f.Fields[0])}, func(batches []Batch) bool {
			p := batches[0]
			for _, index := range p.Indexes {
				words = append(words, p.Values.Words[index])
			}
			if !p.Indexed {
				words = append(words, p.Values.Words...)
			}
			return true
		})
	}
	return words, err
}

func TestLZ4WithAndWithoutHadoopsFrames(t *testing.T) {
	part := slices.Repeat([]uint64{7, 8}, 50)
	block := compressed(t, &parquet.Lz4Raw, plainWords(part))
	length := func(n int) []byte { return binary.BigEndian.AppendUint32(nil, uint32(n)) }
	sized := append(length(len(block)), block...)
	for name, c := range map[string]struct {
		body  []byte
		parts int
	}{
		"bare":                {block, 1},
		"two frames":          {slices.Concat(length(800), sized, length(800), sized), 2},
		"two blocks, a frame": {slices.Concat(length(1600), sized, sized), 2},
	} {
		want := slices.Repeat(part, c.parts)
		pages, footer := assemble(t, storeGroup(format.Lz4, len(want), c.body))
		if got, err := readWords(t, pages, footer); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: %d values, %v", name, len(got), err)
		}
	}
}

func TestEachRowGroupHasItsOwnCodec(t *testing.T) {
	var groups []storedGroup
	var want []uint64
	for i, codec := range []compress.Codec{&parquet.Uncompressed, &parquet.Snappy, &parquet.Zstd, &parquet.Gzip, &parquet.Brotli} {
		words := slices.Repeat([]uint64{uint64(i)}, 1<<15)
		groups = append(groups, storeGroup(codec.CompressionCodec(), len(words), compressed(t, codec, plainWords(words))))
		want = append(want, words...)
	}
	pages, footer := assemble(t, groups...)
	if got, err := readWords(t, pages, footer); err != nil || !slices.Equal(got, want) {
		t.Errorf("%d values, %v", len(got), err)
	}
}

func TestAMetadataKeyNeedsNoValue(t *testing.T) {
	g := storeGroup(format.Uncompressed, 1, plainWords([]uint64{7}))
	g.meta.KeyValueMetadata = []format.KeyValue{{Key: "lonely", Value: "gone"}}
	pages, whole := assemble(t, g)
	footer := bytes.Replace(whole, []byte("lonely\x18\x04gone"), []byte("lonely"), 1)
	if got, err := readWords(t, pages, footer); len(footer) == len(whole) || err != nil || !slices.Equal(got, []uint64{7}) {
		t.Errorf("%v, %v", got, err)
	}
}

func TestIndexesCutShortAreNotPadded(t *testing.T) {
	// One bit wide: eight packed indexes, then a run of two zeros.
	whole, want := []byte{1, 3, 0xff, 4, 0}, []uint64{8, 8, 8, 8, 8, 8, 8, 8, 7, 7}
	for length := range len(whole) + 1 {
		g := storeGroup(format.Uncompressed, len(want), whole[:length])
		g.dictionary, g.header.DataPageHeader.V.Encoding = []uint64{7, 8}, format.RLEDictionary
		pages, footer := assemble(t, g)
		got, err := readWords(t, pages, footer)
		if isWhole := length == len(whole); isWhole != (err == nil) || isWhole && !slices.Equal(got, want) {
			t.Errorf("%d bytes: %v, %v", length, got, err)
		}
	}
}

func TestFalseSizesTakeLittleMemory(t *testing.T) {
	const limit = 16 << 20
	refused := func(name string, pages, footer []byte) {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := readWords(t, pages, footer)
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; err == nil || !strings.Contains(err.Error(), "damaged") || used > limit {
			t.Errorf("%s: %d bytes, %v", name, used, err)
		}
	}
	bomb := func(codec compress.Codec) func(*storedGroup) {
		return func(g *storedGroup) {
			*g = storeGroup(codec.CompressionCodec(), 1, compressed(t, codec, make([]byte, limit)))
		}
	}
	// Blocks of 65,536 deltas in one part of no width take two bytes each.
	zeros := func(count uint64) []byte {
		header := binary.AppendUvarint([]byte{0x80, 0x80, 4, 1}, count)
		return append(header, make([]byte, 1+2*((count+65534)/65536))...)
	}
	deltas := func(physical format.Type, encoding format.Encoding, plain []byte) func(*storedGroup) {
		return func(g *storedGroup) {
			*g = storeGroup(format.Snappy, 2, compressed(t, &parquet.Snappy, plain))
			g.meta.Type, g.header.DataPageHeader.V.Encoding, g.header.UncompressedPageSize = physical, encoding, int32(len(plain))
		}
	}
	for name, spoil := range map[string]func(*storedGroup){
		"deltas":       deltas(format.Int64, format.DeltaBinaryPacked, zeros(limit)),
		"lengths":      deltas(format.ByteArray, format.DeltaLengthByteArray, zeros(limit)),
		"prefixes":     deltas(format.ByteArray, format.DeltaByteArray, zeros(limit)),
		"suffixes":     deltas(format.ByteArray, format.DeltaByteArray, append(zeros(2), zeros(limit)...)),
		"stored size":  func(g *storedGroup) { g.header.CompressedPageSize = math.MaxInt32 },
		"decoded size": func(g *storedGroup) { g.header.UncompressedPageSize = math.MaxInt32 },
		"rows":         func(g *storedGroup) { g.header.DataPageHeader.V.NumValues = math.MaxInt32 },
		"missing rows": func(g *storedGroup) { g.meta.NumValues = 2 },
		"snappy":       bomb(&parquet.Snappy),
		"zstd":         bomb(&parquet.Zstd),
		"brotli":       bomb(&parquet.Brotli),
	} {
		g := storeGroup(format.Snappy, 1, compressed(t, &parquet.Snappy, plainWords([]uint64{7})))
		spoil(&g)
		pages, footer := assemble(t, g)
		refused(name, pages, footer)
	}
	refused("long list", []byte("PAR1"), []byte("\x29\xfc\xff\xff\xff\xff\x07"))
	refused("nested structs", []byte("PAR1"), bytes.Repeat([]byte{0xfc}, 6<<20))
	refused("nested lists", []byte("PAR1"), append([]byte{0xf9}, bytes.Repeat([]byte{0x19}, 6<<20)...))
}
