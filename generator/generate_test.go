package generator

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"skewlab/generator/dataset"
)

const everySource = `
seed: 3
tables:
  t:
    rows: 21k
    columns:
      id: {type: int64, sequence: -5}
      gaps: {type: int32, sequence: 0, nulls: 10%, hot: [{key: 3, rows: 40}]}
      user: {type: int64, keys: 2B, zipf: 1, hot: [{key: 0, share: 40%}, {key: -1, rows: 7}]}
      city: {type: string, keys: 30, prefix: city_, nulls: 5%, hot: [{key: city_7, share: 25%}, {key: '', share: 1%}]}
      owner: {type: string, references: u.name, zipf: 0.5}
      amount: {type: double, min: -1, max: 1k, hot: [{key: 0, share: 10%}]}
      level: {type: double, keys: 5}
      ts: {type: timestamp, min: 2025-01-01, max: "2025-01-02 00:00:00"}
      tick: {type: timestamp, sequence: 2025-01-01}
      qty: {type: int32, min: -2, max: 2}
      note: {type: string, bytes: 40b, nulls: 50%}
      none: {type: string, keys: 3, nulls: 100%}
  u:
    rows: 50
    columns:
      name: {type: string, sequence: 100, prefix: é}
  empty:
    rows: 0
    columns:
      id: {type: int64, sequence: 0}
`

func TestEverySource(t *testing.T) {
	w := generate(t, everySource)
	day := time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC).UnixMicro()
	names := tally(w.column("u", "name"))
	next := int64(-1)
	for column, ok := range map[string]func(row int64, v any) bool{
		"id":     func(row int64, v any) bool { return v == row-5 },
		"tick":   func(row int64, v any) bool { return v == day+row*1e6 },
		"owner":  func(_ int64, v any) bool { return names[v] == 1 },
		"amount": func(_ int64, v any) bool { return v.(float64) >= -1 && v.(float64) <= 1000 },
		"ts":     func(_ int64, v any) bool { return v.(int64) >= day && v.(int64) <= day+86400e6 },
		"note":   func(_ int64, v any) bool { return v == nil || len(v.(string)) == 40 },
		"gaps": func(_ int64, v any) bool {
			if v == nil || v == int64(3) {
				return true
			}
			next++
			if next == 3 {
				next++
			}
			return v == next
		},
	} {
		for row, v := range w.column("t", column) {
			if !ok(int64(row), v) {
				t.Fatalf("row %d of %s is %v", row, column, v)
			}
		}
	}
	for column, want := range map[string]map[any]int64{
		"gaps":   {nil: 2100, int64(3): 40},
		"user":   {int64(0): 8400, int64(-1): 7, nil: 0},
		"city":   {"city_7": 5250, "": 210, nil: 1050},
		"amount": {0.0: 2100},
		"note":   {nil: 10500},
		"none":   {nil: 21000},
	} {
		got := tally(w.column("t", column))
		for key, count := range want {
			if got[key] != count {
				t.Errorf("%s holds %#v %d times, want %d", column, key, got[key], count)
			}
		}
	}
	for column, want := range map[string]int{"qty": 5, "level": 5, "city": 32, "owner": 50, "note": 10501} {
		if got := len(tally(w.column("t", column))); got != want {
			t.Errorf("%s has %d distinct values, want %d", column, got, want)
		}
	}
	if len(w.Table("empty").Files) != 1 || len(w.column("empty", "id")) != 0 {
		t.Error("an empty table should be one file with no rows")
	}
}

// If this fails, users' data has changed: raise dataset.DataVersion, and pin the new values.
func TestValuesArePinned(t *testing.T) {
	const pinned = "version 2: 65d526c07b4cba770cf5ffce"
	sum := sha256.New()
	for _, spec := range []string{everySource, partitioned, joinable, string(must(os.ReadFile("testdata/types.yaml")))} {
		w := generate(t, spec)
		for _, table := range w.Tables {
			for _, c := range table.Columns {
				if !slices.Contains(table.PartitionBy, c.Name) { // those are in the paths
					fmt.Fprintln(sum, w.column(table.Name, c.Name))
				}
			}
			for _, file := range table.Files {
				fmt.Fprintln(sum, file.Path, file.Rows)
			}
		}
	}
	if got := fmt.Sprintf("version %d: %.12x", dataset.DataVersion, sum.Sum(nil)); got != pinned {
		t.Errorf("the values are those of %s, not of %s", got, pinned)
	}
}

// Stored manifests and the cache know a dataset by its fingerprint, so it changes only with dataset.DataVersion.
func TestFingerprintsArePinned(t *testing.T) {
	for spec, want := range map[string]string{
		everySource: "b26bcc83ed951fd25ff40a1d9a3badaa", partitioned: "30ab37868cab4810362d74b0000c816a",
		joinable: "046607908cd2cdba0fa099bc8c108109", string(must(os.ReadFile("testdata/types.yaml"))): "d2d7ee11ee6211e817496d81de79c627",
	} {
		if got := parse(t, spec, 1).Fingerprint(); got != want {
			t.Errorf("%s\nhas the fingerprint %s, want %s", spec, got, want)
		}
	}
}

func TestFingerprint(t *testing.T) {
	base := parse(t, everySource, 1).Fingerprint()
	for _, c := range []struct {
		from, to string
		same     bool
	}{
		{"21k", "21_000", true}, {"share: 40%", "rows: 8400", true}, {"key: -1", "key: -01", true}, {"min: -2", "min: -3", false},
		{"seed: 3", "seed: 4", false}, {"21k", "22k", false}, {"zipf: 1,", "zipf: 1.1,", false}, {"city_7", "city_8", false},
		{"nulls: 5%", "nulls: 6%", false}, {"40b", "41b", false}, {"é", "e", false}, {"max: 1k", "max: 2k", false},
		{"qty", "n", false},
	} {
		if same := parse(t, strings.Replace(everySource, c.from, c.to, 1), 1).Fingerprint() == base; same != c.same {
			t.Errorf("%s to %s: same fingerprint is %v", c.from, c.to, same)
		}
	}
}

func TestRandomSpecsAreExact(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 60 {
		typ := []string{dataset.Int32, dataset.Int64, dataset.Double, dataset.String, dataset.Timestamp}[r.IntN(5)]
		spell := func(key int64) (string, any) {
			switch typ {
			case dataset.String:
				return fmt.Sprint(key), fmt.Sprint(key)
			case dataset.Double:
				return fmt.Sprint(key), float64(key)
			case dataset.Timestamp:
				return time.Unix(key, 0).UTC().Format(time.RFC3339), key * 1e6
			}
			return fmt.Sprint(key), key
		}
		rows, keys := 1+r.Int64N(1<<r.IntN(16)), 6+r.Int64N(1<<r.IntN(15))
		want := map[any]int64{nil: r.Int64N(2) * r.Int64N(rows)}
		left := rows - want[nil]
		var hot []string
		for _, key := range r.Perm(12)[:r.IntN(6)] {
			text, value := spell(int64(key) - 2)
			want[value] = r.Int64N(left + 1)
			left -= want[value]
			hot = append(hot, fmt.Sprintf("{key: %q, rows: %d}", text, want[value]))
		}
		spec := fmt.Sprintf("{seed: %d, tables: {t: {rows: %d, columns: {c: {type: %s, keys: %d, zipf: %v, "+
			"nulls: %.15f, hot: [%s]}}}}}",
			r.Int(), rows, typ, keys, float64(r.IntN(3))*0.8, float64(want[nil])/float64(rows), strings.Join(hot, ", "))
		got := tally(generate(t, spec).column("t", "c"))
		for key, count := range want {
			if got[key] != count {
				t.Fatalf("%s\nholds %v %d times, want %d", spec, key, got[key], count)
			}
			delete(got, key)
		}
		for key := range keys {
			_, value := spell(key)
			left -= got[value]
		}
		if left != 0 {
			t.Fatalf("%s\nhas %d rows outside its keys", spec, left)
		}
	}
}

func TestHotKeyInANarrowRangeOfDoubles(t *testing.T) {
	w := generate(t, "tables: {t: {rows: 1k, columns: {c: {type: double, min: 1e15, max: 1000000000000000.5, "+
		"hot: [{key: 1000000000000000.5, rows: 3}]}}}}")
	if got := tally(w.column("t", "c")); got[1e15+0.5] != 3 || len(got) != 5 {
		t.Errorf("got %v", got)
	}
}

func TestWorkersDoNotChangeBytes(t *testing.T) {
	d := parse(t, everySource, 4)
	var first *Manifest
	for _, workers := range []int{1, 5} {
		var done, total int64
		m, _, err := Generate(t.Context(), d, t.TempDir(),
			Options{Workers: workers, Progress: func(d, t int64) { done, total = d, t }})
		if err != nil || done != 84200 || total != done {
			t.Fatalf("progress %d of %d, error %v", done, total, err)
		}
		if first == nil {
			first = m
		}
		if len(m.Tables[0].Files) != 8 || !reflect.DeepEqual(m, first) {
			t.Errorf("%d workers gave %+v, and one gave %+v", workers, m, first)
		}
	}
}

func TestSeveralRowGroups(t *testing.T) {
	d := parse(t, everySource, 1)
	p := must(planTable(t.Context(), d.Table("t")))[0]
	p.files, p.groupRows = []dataset.PathRows{{Path: "t/all.parquet", End: int64(p.Rows)}}, 5000
	w := written{newManifest(d), t, t.TempDir()}
	if err := writeFiles(t.Context(), w.dir, planFiles([]*tablePlan{p}, w.Manifest), Options{Workers: 1}, false); err != nil {
		t.Fatal(err)
	}
	usual := generate(t, everySource)
	for _, c := range p.Columns {
		if !slices.Equal(w.column("t", c.Name), usual.column("t", c.Name)) {
			t.Errorf("%s depends on how the table is cut up", c.Name)
		}
	}
}

func TestColumnsAreIndependent(t *testing.T) {
	const rows, column = 60_000, "{type: int64, keys: 4, nulls: 10%, hot: [{key: 0, share: 40%}]}"
	w := generate(t, fmt.Sprintf("tables: {t: {rows: %d, columns: {a: %s, b: %[2]s}}, u: {rows: %[1]d, "+
		"columns: {a: %[2]s}}}", rows, column))
	a := w.column("t", "a")
	position := func(of func(row int) int) (values []any) {
		for row := range rows {
			values = append(values, of(row))
		}
		return values
	}
	for name, b := range map[string][]any{
		"another column":  w.column("t", "b"),
		"another table":   w.column("u", "a"),
		"the next row":    append(slices.Clone(a[1:]), a[0]),
		"its fifth":       position(func(row int) int { return row * 5 / rows }),
		"its row mod 5":   position(func(row int) int { return row % 5 }),
		"its block place": position(func(row int) int { return row % 4096 * 5 / 4096 }),
	} {
		pairs := map[[2]any]float64{}
		for row := range a {
			pairs[[2]any{a[row], b[row]}]++
		}
		var chiSquare float64
		others := tally(b)
		for x, nx := range tally(a) {
			for y, ny := range others {
				expected := float64(nx*ny) / rows
				off := pairs[[2]any{x, y}] - expected
				chiSquare += off * off / expected
			}
		}
		if chiSquare > 39.25 { // 16 degrees of freedom, p = 0.001
			t.Errorf("a column depends on %s: chi-square %.1f", name, chiSquare)
		}
	}
}

func TestOtherColumnsKeepTheirValues(t *testing.T) {
	before := generate(t, everySource)
	change := strings.NewReplacer("share: 25%", "share: 70%", "gaps:", "added: {type: string, bytes: 9}\n      gaps:")
	after := generate(t, change.Replace(everySource))
	for _, c := range before.Tables[0].Columns {
		if same := slices.Equal(before.column("t", c.Name), after.column("t", c.Name)); same == (c.Name == "city") {
			t.Errorf("%s unchanged: %v", c.Name, same)
		}
	}
}

func TestOrders(t *testing.T) {
	if testing.Short() {
		t.Skip("writes 20M rows")
	}
	w := generate(t, string(must(os.ReadFile("../examples/orders.yaml"))))
	var rows, users, cities int
	w.scan("orders", "user_id", func(v parquet.Value) {
		rows++
		if v.Int64() == 0 {
			users++
		}
	})
	w.scan("orders", "city", func(v parquet.Value) {
		if string(v.ByteArray()) == "city_0" {
			cities++
		}
	})
	if rows != 20e6 || users != 8e6 || cities != 8e6 {
		t.Errorf("%d rows, %d of the hot user and %d of the hot city", rows, users, cities)
	}
}
