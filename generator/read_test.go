package generator

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/parquet-go/parquet-go"

	"skewlab/generator/dataset"
	"skewlab/internal/input"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func parse(t testing.TB, text string, scale float64) *dataset.Dataset {
	t.Helper()
	d, err := dataset.Parse(must(input.Parse("d.yaml", text)), scale)
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	return d
}

// written is a dataset on disk, read back with parquet-go.
type written struct {
	*Manifest
	t   *testing.T
	dir string
}

func generate(t *testing.T, text string) written {
	t.Helper()
	w := written{t: t, dir: t.TempDir()}
	w.Manifest = w.again(text, false)
	return w
}

func (w written) again(text string, wantReused bool) *Manifest {
	w.t.Helper()
	m, reused, err := Generate(w.t.Context(), parse(w.t, text, 1), w.dir, Options{Replace: true})
	if err != nil || reused != wantReused {
		w.t.Fatalf("reused %v, want %v; error %v", reused, wantReused, err)
	}
	return m
}

// scan visits a column's values in order, and checks each chunk's statistics against them.
func (w written) scan(table, column string, visit func(parquet.Value)) {
	w.t.Helper()
	for _, record := range w.Table(table).Files {
		data := must(os.ReadFile(filepath.Join(w.dir, record.Path)))
		file := must(parquet.OpenFile(bytes.NewReader(data), int64(len(data))))
		if file.NumRows() != record.Rows || int64(len(data)) != record.Bytes {
			w.t.Fatalf("%+v has %d rows and %d bytes", record, file.NumRows(), len(data))
		}
		leaf, _ := file.Schema().Lookup(column)
		for g, group := range file.RowGroups() {
			chunk := group.ColumnChunks()[leaf.ColumnIndex]
			var low, high parquet.Value
			var nulls int64
			scanChunk(chunk, func(v parquet.Value) {
				visit(v)
				if v.IsNull() {
					nulls++
					return
				}
				if low.IsNull() || chunk.Type().Compare(v, low) < 0 {
					low = v.Clone()
				}
				if high.IsNull() || chunk.Type().Compare(v, high) > 0 {
					high = v.Clone()
				}
			})
			s := file.Metadata().RowGroups[g].Columns[leaf.ColumnIndex].MetaData.Statistics
			matches := func(stored []byte, v parquet.Value) bool {
				if stored == nil || v.IsNull() {
					return stored == nil && v.IsNull()
				}
				return chunk.Type().Compare(v.Kind().Value(stored), v) == 0
			}
			if s.NullCount != nulls || !matches(s.MinValue, low) || !matches(s.MaxValue, high) {
				w.t.Fatalf("%s of %s has statistics %+v, but holds %v to %v and %d nulls", column, record.Path, s, low, high, nulls)
			}
		}
	}
}

func scanChunk(chunk parquet.ColumnChunk, visit func(parquet.Value)) {
	reader := parquet.NewColumnChunkValueReader(chunk)
	defer reader.Close()
	values := make([]parquet.Value, 1024)
	for {
		n, err := reader.ReadValues(values)
		for _, v := range values[:n] {
			visit(v)
		}
		if errors.Is(err, io.EOF) {
			return
		}
		must(n, err)
	}
}

// column returns nil, bool, int64, float64 or string for each row.
func (w written) column(table, column string) []any {
	w.t.Helper()
	var values []any
	w.scan(table, column, func(v parquet.Value) {
		switch {
		case v.IsNull():
			values = append(values, nil)
		case v.Kind() == parquet.Double:
			values = append(values, v.Double())
		case v.Kind() == parquet.Boolean:
			values = append(values, v.Boolean())
		case v.Kind() == parquet.Float:
			values = append(values, float64(v.Float()))
		case v.Kind() == parquet.ByteArray, v.Kind() == parquet.FixedLenByteArray:
			values = append(values, string(v.ByteArray()))
		case v.Kind() == parquet.Int32:
			values = append(values, int64(v.Int32()))
		default:
			values = append(values, v.Int64())
		}
	})
	return values
}

func tally(values []any) map[any]int64 {
	counts := map[any]int64{}
	for _, v := range values {
		counts[v]++
	}
	return counts
}
