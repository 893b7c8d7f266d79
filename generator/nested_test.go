package generator

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"skewlab/internal/testfiles"
)

// leaves returns the entries of each leaf of a table, with their levels.
func (w written) leaves(table string) (leaves [][]parquet.Value) {
	for _, record := range w.Table(table).Files {
		data := must(os.ReadFile(filepath.Join(w.dir, record.Path)))
		file := must(parquet.OpenFile(bytes.NewReader(data), int64(len(data))))
		if leaves == nil {
			leaves = make([][]parquet.Value, len(file.Schema().Columns()))
		}
		for _, group := range file.RowGroups() {
			for i, chunk := range group.ColumnChunks() {
				scanChunk(chunk, func(v parquet.Value) { leaves[i] = append(leaves[i], v.Clone()) })
			}
		}
	}
	return leaves
}

// checkCounts holds the leaves of a column to the manifest, and returns those that follow.
func checkCounts(t *testing.T, c ColumnManifest, count, rows int64, leaves [][]parquet.Value) [][]parquet.Value {
	if c.Fields != nil {
		for _, field := range c.Fields {
			leaves = checkCounts(t, field, c.Entries, rows, leaves)
		}
		return leaves
	}
	var starts, values int64
	texts := map[string]int64{}
	for _, v := range leaves[0] {
		if v.RepetitionLevel() == 0 {
			starts++
		}
		if !v.IsNull() {
			values++
			texts[v.String()]++
		}
	}
	if starts != rows || values != count-c.Nulls || slices.ContainsFunc(c.Hot, func(h HotCount) bool { return texts[h.Key] != h.Rows }) {
		t.Errorf("%+v of %d has %d rows and %d values", c, count, starts, values)
	}
	return leaves[1:]
}

func TestRandomNestedColumnsAreExactHoweverCut(t *testing.T) {
	const rows = 5000
	for seed := range uint64(2) {
		text := testfiles.NestedDataset(seed, rows, 15)
		w := generate(t, text)
		leaves := w.leaves("t")
		rest := leaves
		for _, c := range w.Table("t").Columns {
			rest = checkCounts(t, c, rows, rows, rest)
		}
		for i, cut := range generate(t, strings.Replace(text, "files: 3", "files: 7\n    row_group_size: 64k", 1)).leaves("t") {
			if !slices.EqualFunc(cut, leaves[i], parquet.DeepEqual) {
				t.Errorf("leaf %d of seed %d depends on how the table is cut up", i, seed)
			}
		}
		if one, _, err := Generate(t.Context(), parse(t, text, 1), t.TempDir(), Options{Workers: 1}); !reflect.DeepEqual(one, w.Manifest) {
			t.Errorf("one worker writes other bytes; error %v", err)
		}
	}
}

func TestLengthsKeysAndFields(t *testing.T) {
	type row struct {
		Device *struct {
			Bot bool `parquet:"is_bot"`
		} `parquet:"device"`
		Items []int64          `parquet:"items,list"`
		Attrs map[string]int64 `parquet:"attrs"`
		Drawn map[int32]int64  `parquet:"drawn"`
	}
	w := generate(t, `tables: {t: {rows: 10k, parts: {people: {share: 90%, columns: {device.is_bot: {values: [false]}}}, bots: {}},
 columns: {
  device: {type: struct, nulls: 10%, fields: {is_bot: {type: boolean, values: [true]}}},
  items: {type: array, length: {min: 1, max: 3, hot: {key: 500, share: 1%}}, element: {type: int64, sequence: 0}},
  attrs: {type: map, length: {min: 1, max: 2}, key: {type: string, values: [channel, campaign]},
    value: {type: int64, references: t.items.element}},
  drawn: {type: map, length: 4, key: {type: int32, keys: 5, zipf: 2}, value: {type: int64, keys: 9}}}}}`)
	got, next := map[string]int{}, int64(0)
	for _, file := range w.Table("t").Files {
		for _, r := range must(parquet.ReadFile[row](filepath.Join(w.dir, file.Path))) {
			got[fmt.Sprint("device ", r.Device)]++
			got[fmt.Sprint("items ", len(r.Items))]++
			got[fmt.Sprint(slices.Sorted(maps.Keys(r.Attrs)), len(r.Drawn))]++
			for _, item := range r.Items {
				if next++; item != next-1 || r.Attrs["channel"] >= 69800 {
					t.Fatalf("after element %d comes %+v", next-2, r)
				}
			}
		}
	}
	want := map[string]int{
		"device <nil>": 1000, "device &{false}": 8100, "device &{true}": 900, "[channel] 4": 5000, "[campaign channel] 4": 5000,
		"items 1": 3300, "items 2": 3300, "items 3": 3300, "items 500": 100,
	}
	if !maps.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestLongArraysTakeLittleMemory(t *testing.T) {
	table := parse(t, `tables: {t: {rows: 1, columns: {
  a: {type: array, length: 20, element: {type: array, length: 1M, element: {type: int32, keys: 1B, nulls: 1%}}}}}}`, 1).Table("t")
	p := must(planTable(t.Context(), table))[0]
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	size := must(new(encoder).encode(t.Context(), io.Discard, p, p.files[0].Span, func(int64) {}))
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; size < 75e6 || used > 16<<20 {
		t.Errorf("a row of %d bytes took %d of memory", size, used)
	}
}
