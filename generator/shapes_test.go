package generator

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func TestEveryTypeHasTrueStatistics(t *testing.T) {
	w := generate(t, strings.Replace(string(must(os.ReadFile("testdata/types.yaml"))), "30k", "3k", 1))
	for _, c := range w.Table("snappy").Columns {
		for _, codec := range []string{"snappy", "zstd", "gzip", "none"} {
			if got := tally(w.column(codec, c.Name)); got[nil] != c.Nulls || len(got) < 2 {
				t.Errorf("%s under %s has %d nulls and %d values", c.Name, codec, got[nil], len(got))
			}
		}
	}
	// -0.5 and 10^18, in 128 bits.
	if got := tally(w.column("none", "wide"))["\xff\xff\xff\xff\xff\xff\xff\xff\xf9\x0f\xa4\xa6\x2c\x4e\x00\x00"]; got != 300 {
		t.Errorf("the wide decimal's hot key has %d rows", got)
	}
}

func TestRandomCombinationsAreExact(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 25 {
		rows := 8 + r.IntN(12_000)
		first, second, a, b := r.IntN(rows/4), r.IntN(rows/4), r.IntN(2)*r.IntN(rows/4), r.IntN(rows/8)
		spec := fmt.Sprintf(`{seed: %d, tables: {t: {rows: %d,
			hot: [{key: {a: 0, b: 1}, rows: %d}, {key: {a: 0, b: 2}, rows: %d}], columns: {
			a: {type: int64, sequence: 0, hot: {key: 0, rows: %d}, clustered: %v},
			b: {type: string, keys: 4, zipf: 1, hot: {key: 1, rows: %d}}}}}}`,
			r.Int(), rows, first, second, first+second+a, r.IntN(3) == 0, first+b)
		w := generate(t, strings.ReplaceAll(spec, "\n\t\t\t", ""))
		pairs, as, bs := w.keys("t", []string{"a", "b"}), w.keys("t", []string{"a"}), w.keys("t", []string{"b"})
		got := fmt.Sprint(pairs["0|1"], pairs["0|2"], as["0"], bs["1"], as[fmt.Sprint(rows-first-second-a)])
		if want := fmt.Sprint(first, second, first+second+a, first+b, 1); got != want {
			t.Fatalf("%s\ngot %s, want %s", spec, got, want)
		}
	}
}

func TestClusteredRowsAndTheirPayloads(t *testing.T) {
	w := generate(t, `tables: {t: {rows: 9k, files: 1, columns: {payload: {type: string, bytes: 20, nulls: 10%},
  key: {type: int32, keys: 50, clustered: true, hot: [{key: 0, share: 10%, bytes: {payload: 4k}}, {key: 1, share: 50%}]}}}}`)
	keys := w.column("t", "key")
	for row, payload := range w.column("t", "payload") {
		size := 20
		if keys[row] == int64(0) {
			size = 4096
		}
		if payload != nil && len(payload.(string)) != size {
			t.Fatalf("key %v has %d bytes", keys[row], len(payload.(string)))
		}
	}
	if runs := tally(slices.Compact(keys)); runs[int64(0)] != 1 || runs[int64(1)] != 1 {
		t.Errorf("the hot keys lie in %d and %d runs", runs[int64(0)], runs[int64(1)])
	}
}

func TestSizes(t *testing.T) {
	table := func(layout, column string) *TableManifest {
		return generate(t, "tables: {t: {rows: 10k, "+layout+", columns: {c: {type: string, bytes: 200, "+column+"}}}}").Table("t")
	}
	plain, half := table("files: 5, uneven: 8", "compressible: 0"), table("file_size: 100k", "compressible: 50%")
	if ratio := float64(half.Bytes) / float64(plain.Bytes); ratio < 0.48 || ratio > 0.58 {
		t.Errorf("half of a payload compresses to %.2f of it", ratio)
	}
	if f := plain.Files; len(f) != 5 || (f[0].Rows+f[4].Rows/2)/f[4].Rows != 8 {
		t.Errorf("uneven files: %v", f)
	}
	if size := half.Files[0].Bytes; size < 85<<10 || size > 105<<10 {
		t.Errorf("a file of 100k has %d bytes", size)
	}
}

const partitioned = `
tables:
  t:
    rows: 1001
    partition_by: [_day, name]
    files: 2
    columns:
      id: {type: int64, sequence: 0}
      _day: {type: date, keys: 3, zipf: 1, hot: {key: 2025-01-31, rows: 500, bytes: {text: 7}}}
      name: {type: string, keys: 2, nulls: 10%, hot: {key: ../x, rows: 33}}
      text: {type: string, bytes: 3}
`

func TestPartitions(t *testing.T) {
	w := generate(t, partitioned)
	rows, texts := map[string]int64{}, w.column("t", "text")
	for _, f := range w.Table("t").Files {
		for part := range strings.SplitSeq(f.Path, "/") {
			rows[part] += f.Rows
		}
		if (len(texts[0].(string)) == 7) != strings.Contains(f.Path, "2025") {
			t.Errorf("%s holds %q", f.Path, texts[0])
		}
		texts = texts[f.Rows:]
	}
	for part, want := range map[string]int64{
		"t": 1001, "_day=2025-01-31": 500, "_day=1970-01-01": 273, "name=..%2Fx": 33,
		"name=__HIVE_DEFAULT_PARTITION__": 100,
	} {
		if rows[part] != want {
			t.Errorf("%s has %d rows, want %d", part, rows[part], want)
		}
	}
	w.again(partitioned, true)
	put(w.dir, "t/_day=2025-01-31/_mine", "mine")
	want := contents(generate(t, newSpec).dir)
	want["t/_day=2025-01-31/_mine"] = "mine"
	w.again(newSpec, false)
	if !reflect.DeepEqual(contents(w.dir), want) {
		t.Error("replacing should leave the new dataset and the other file")
	}
}

func TestShardsGiveTheSameBytes(t *testing.T) {
	d, want := parse(t, partitioned, 1), contents(generate(t, partitioned).dir)
	shared, copied := t.TempDir(), written{t: t, dir: t.TempDir()}
	for _, index := range []int{2, 3, 1} {
		if exists(filepath.Join(shared, manifestName)) {
			t.Fatal("a manifest came before the last shard")
		}
		own := t.TempDir()
		for _, dir := range []string{shared, own} {
			if _, _, err := Generate(t.Context(), d, dir, Options{Shard: Shard{index, 3}}); err != nil {
				t.Fatal(err)
			}
		}
		must(0, os.CopyFS(copied.dir, os.DirFS(own)))
		_, _, err := Generate(t.Context(), parse(t, newSpec, 1), own, Options{Shard: Shard{1, 3}})
		if !strings.Contains(fmt.Sprint(err), "holds another dataset") {
			t.Error("a shard of another dataset gave", err)
		}
	}
	copied.again(partitioned, true)
	if !reflect.DeepEqual(contents(shared), want) || !reflect.DeepEqual(contents(copied.dir), want) {
		t.Error("shards differ from one machine's dataset")
	}
}
