package generator

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"skewlab/generator/dataset"
)

const twin = `
tables:
  dim.dates:
    rows: 7_300
    columns:
      day_id: {type: int32, sequence: 1}
      year: {type: smallint, keys: 200}
    parts:
      early: {share: 10%}
      line_8: {share: 0.5%, columns: {year: {values: [2000]}}}
      rest: {columns: {year: {min: 2001, max: 2100, nulls: 10%}}}
  dim.customers:
    rows: 5k
    columns:
      id: {type: string, sequence: 0, pattern: 'C-[0-9a-f]{6}'}
      current: {type: boolean, current_of: id}
    parts:
      old: {share: 20%, columns: {id: {references: dim.customers.id, in_parts: {now: 100%}}}}
      now: {share: 60%}
      shared: {share: 20%, columns: {id: {sequence: 0, pattern: 'C-[0-9a-f]{6}', rows_per_key: 2.5, hot: {key: hot_1, share: 25%}}}}
  sales:
    rows: 100k
    columns:
      day_id: {type: int32, references: dim.dates.day_id, nulls: 4%, unmatched: 1%, in_parts: {line_8: 19%}, hot: {key: -1, rows: 1001}}
      few: {type: int32, references: dim.dates.day_id, covers: 20%, zipf: 0.5, unmatched: 5%}
      customer: {type: string, references: dim.customers.id, hot: {key: hot_1, share: 30%}}
      status: {type: string, values: {paid: 60%, open: 40%}, nulls: 10%}
    parts:
      a: {share: 70%}
      b: {share: 30%}
`

func TestPartsOwnTheirKeys(t *testing.T) {
	w := generate(t, twin)
	days, years := w.column("dim.dates", "day_id"), w.column("dim.dates", "year")
	for i, day := range days {
		year, _ := years[i].(int64)
		if inPart := i >= 730 && i < 767; day != int64(i+1) || inPart != (year == 2000) {
			t.Fatalf("row %d has day %v of %v", i, day, years[i])
		}
	}
	got := map[string]int{}
	for _, v := range w.column("sales", "day_id") {
		switch day, _ := v.(int64); {
		case v == nil || day < 0:
			got[fmt.Sprint(v)]++
		case day > 7300:
			got["unmatched"]++
		case years[day-1] == int64(2000):
			got["line_8"]++
		}
	}
	if want := map[string]int{"<nil>": 4000, "-1": 1001, "unmatched": 1000, "line_8": 19000}; !maps.Equal(got, want) {
		t.Errorf("got %v", got)
	}
	var covered, unmatched int64
	for v, rows := range tally(w.column("sales", "few")) {
		switch day := v.(int64); {
		case day > 7300:
			unmatched += rows
		case day <= 146 || day > 730 && day <= 737 || day > 767 && day <= 767+1307:
			covered++
		default:
			t.Fatalf("day %d is not in the first fifth of a part", day)
		}
	}
	if covered != 146+7+1307 || unmatched != 5000 {
		t.Errorf("%d keys are covered, and %d rows unmatched", covered, unmatched)
	}
	if got := tally(w.column("sales", "status")); !maps.Equal(got, map[any]int64{"paid": 54000, "open": 36000, nil: 10000}) {
		t.Errorf("got %v", got)
	}
	sales := w.Table("sales")
	if len(sales.Files) != 8 || sales.Columns[0].Nulls != 4000 || sales.Columns[0].Hot[0].Rows != 1001 || sales.Parts[1].Rows != 30000 {
		t.Errorf("the manifest has %+v", sales)
	}
}

func TestEachKeyHasOneCurrentRow(t *testing.T) {
	w := generate(t, twin)
	ids, current := w.column("dim.customers", "id"), map[any]int{}
	for i, is := range w.column("dim.customers", "current") {
		if is == true {
			current[ids[i]]++
		}
	}
	shape := regexp.MustCompile(`^(C-[0-9a-f]{6}|hot_1)$`)
	for _, id := range slices.Concat(ids, w.column("sales", "customer")) {
		if current[id] != 1 || !shape.MatchString(id.(string)) {
			t.Fatalf("%v is current in %d rows", id, current[id])
		}
	}
	if len(current) != 3000+300+1 {
		t.Errorf("there are %d keys", len(current))
	}
}

func TestRandomRowsPerKeyAreExact(t *testing.T) {
	r := rand.New(rand.NewPCG(17, 1))
	for range 25 {
		rows, perKey := 2000+r.IntN(12000), 1+4*r.Float64()
		w := generate(t, fmt.Sprintf(`tables: {t: {rows: %d, files: 3, columns: {last: {type: boolean, current_of: id},
  id: {type: int64, sequence: 5, rows_per_key: %v, nulls: %d%%, hot: {key: 9, rows: 40}, clustered: %v}}}}`,
			rows, perKey, r.IntN(2)*30, r.IntN(2) == 0))
		ids, current := w.column("t", "id"), map[any]int{}
		for i, is := range w.column("t", "last") {
			if is == true {
				current[ids[i]]++
			}
		}
		counts := tally(ids)
		tail := float64(int64(rows) - counts[nil] - 40)
		delete(counts, nil)
		for id := int64(5); id < 5+int64(len(counts)); id++ {
			if off := float64(counts[id]) - perKey; current[id] != 1 || id != 9 && (off < -1.01 || off > 1.01) {
				t.Fatalf("at %v rows a key, %d has %d, and %d are current", perKey, id, counts[id], current[id])
			}
		}
		if off := float64(len(counts)-1) - tail/perKey; off < -0.5 || off > 0.5 || current[nil] > 0 {
			t.Fatalf("%v rows at %v a key have %d keys", tail, perKey, len(counts)-1)
		}
	}
}

func TestEstimatesCoverParts(t *testing.T) {
	checkJoins(t, twin, [][2]string{
		{"sales.day_id", "dim.dates.day_id"}, {"sales.few", "dim.dates.day_id"}, {"dim.customers.id", "sales.customer"},
		{"dim.customers.id", "dim.customers.id"}, {"sales.status", "sales.status"},
	})
	checkHeavyKeys(t, twin, "sales.day_id", "sales.customer", "sales.customer,status", "dim.customers.id")
	d := parse(t, twin, 1)
	var skewed []string
	for _, s := range d.Table("sales").Skews(3, 200) {
		skewed = append(skewed, s.Columns...)
	}
	if !slices.Equal(skewed, []string{"day_id", "few", "customer"}) || d.Table("sales").TopShare("status") != 0.54 {
		t.Errorf("%v are skewed, and the top status has %v", skewed, d.Table("sales").TopShare("status"))
	}
	if typical := d.Table("sales").TypicalRows([]string{"day_id"}); typical != 10 {
		t.Errorf("a typical day has %d rows", typical)
	}
	if !d.Table("dim.dates").Column("day_id").Unique() || d.Table("dim.customers").Column("id").Unique() {
		t.Error("only the days are unique")
	}
}

func TestPartsShareFolders(t *testing.T) {
	w := generate(t, `tables: {t: {rows: 1000, partition_by: day, files: 3,
  columns: {id: {type: int64, sequence: 0}, day: {type: date}},
  parts: {one: {rows: 100, columns: {day: {values: [2027-01-04]}}}, none: {share: 0%},
    rest: {columns: {day: {min: 2027-01-03, max: 2027-01-05}}}}}}`)
	rows, paths := map[string]int64{}, map[string]bool{}
	for _, f := range w.Table("t").Files {
		rows[strings.Split(f.Path, "/")[1]] += f.Rows
		paths[f.Path] = true
	}
	want := map[string]int64{"day=2027-01-03": 300, "day=2027-01-04": 400, "day=2027-01-05": 300}
	if !maps.Equal(rows, want) || len(paths) != 9 || len(tally(w.column("t", "id"))) != 1000 {
		t.Errorf("got %v in %d files", rows, len(paths))
	}
}

func TestReferenceToListedValues(t *testing.T) {
	w := generate(t, `tables: {d: {rows: 10, columns: {k: {type: int32, sequence: 0}, s: {type: string, values: [a, b]}},
    parts: {listed: {rows: 2, columns: {k: {values: [-7, 8]}}}, rest: {}}},
  t: {rows: 1000, columns: {k: {type: int32, references: d.k, in_parts: {listed: 10%}, unmatched: 10%},
    s: {type: string, references: d.s}}}}`)
	keys, strings := tally(w.column("t", "k")), tally(w.column("t", "s"))
	if keys[int64(-7)] != 50 || keys[int64(8)] != 50 || keys[int64(9)] != 100 || !maps.Equal(strings, map[any]int64{"a": 500, "b": 500}) {
		t.Errorf("got %v and %v", keys, strings)
	}
}

func TestEmptyTableNeedsOnlyTypes(t *testing.T) {
	const text = `tables: {mart.out: {rows: 0, format: orc, partition_by: [at], columns: {at: {type: timestamp}, n: {type: tinyint},
  m: {type: map, key: {type: string}, value: {type: array, element: {type: struct, fields: {"a b": {type: int64}}}}}}}}`
	table := parse(t, text, 10).Table("mart.out")
	if got := table.Column("m").SparkType(); got != "map<string,array<struct<`a b`:bigint>>>" || table.Format != "orc" {
		t.Errorf("got %s as %s", got, table.Format)
	}
	w := generate(t, text)
	w.again(text, true)
	if files := w.Table("mart.out").Files; len(files) != 1 || files[0].Path != "mart.out/at="+dataset.NullFolder+"/part-00000.parquet" {
		t.Errorf("got %+v", files)
	}
}

func TestEachFeatureChangesTheFingerprint(t *testing.T) {
	seen := map[string]bool{parse(t, twin, 1).Fingerprint(): true}
	for _, change := range [][2]string{
		{"line_8: 19%", "line_8: 18%"}, {"covers: 20%", "covers: 21%"}, {"a-f", "a-g"}, {"key: 2.5", "key: 2.6"}, {"early", "first"},
		{"current_of: id", "hot: []"}, {"paid", "sent"}, {"share: 0.5%", "share: 0.6%"}, {"smallint", "int32"},
	} {
		fingerprint := parse(t, strings.ReplaceAll(twin, change[0], change[1]), 1).Fingerprint()
		if seen[fingerprint] {
			t.Errorf("%q changes nothing", change)
		}
		seen[fingerprint] = true
	}
}

func TestPartsSurviveAnyScale(t *testing.T) {
	text := strings.Replace(twin, "rows: 1001", "share: 1%", 1)
	for _, scale := range []float64{1e-9, 1e-3, 0.1, 10, 1e4} {
		d := parse(t, text, scale)
		for _, table := range d.Tables {
			for i, piece := range table.Pieces() {
				if piece.Rows == 0 {
					t.Errorf("at %v, part %s has no row", scale, table.Parts[i].Name)
				}
			}
		}
		if scale < 1 {
			if _, _, err := Generate(t.Context(), d, t.TempDir(), Options{}); err != nil {
				t.Error(err)
			}
		}
	}
}
