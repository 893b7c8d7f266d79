package profile

import (
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"skewlab/generator"
	"skewlab/generator/dataset"
	"skewlab/generator/parquet/table"
	"skewlab/generator/partition"
	"skewlab/internal/input"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// generate returns the folder of a dataset's first table.
func generate(t *testing.T, text string) string {
	t.Helper()
	d, err := dataset.Parse(must(input.Parse("dataset", text)), 1)
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	dir := t.TempDir()
	if _, _, err := generator.Generate(t.Context(), d, dir, generator.Options{}); err != nil {
		t.Fatal(err)
	}
	return filepath.Join(dir, d.Tables[0].Name)
}

func scan(t *testing.T, path string, keys ...string) *Summary {
	t.Helper()
	s, err := Scan(t.Context(), []string{path}, keys, nil)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func describe(t *testing.T, s *Summary, opts Options) *Profile {
	t.Helper()
	p, err := Describe(s, opts)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// countKeys counts a table's first column exactly, with another reader than the profile's.
func countKeys(t *testing.T, dir string) (counts map[string]int, nulls int) {
	t.Helper()
	counts = map[string]int{}
	values := make([]parquet.Value, 4096)
	for _, path := range must(filepath.Glob(dir + "/*.parquet")) {
		data := string(must(os.ReadFile(path)))
		for _, group := range must(parquet.OpenFile(strings.NewReader(data), int64(len(data)))).RowGroups() {
			reader := parquet.NewColumnChunkValueReader(group.ColumnChunks()[0])
			for n, err := 0, error(nil); err == nil; {
				n, err = reader.ReadValues(values)
				for _, v := range values[:n] {
					if v.IsNull() {
						nulls++
					} else {
						counts[v.String()]++
					}
				}
			}
		}
	}
	return counts, nulls
}

func hottest(counts map[string]int, nulls int, sparkType string, partitions int) float64 {
	rows := make([]int, partitions)
	rows[must(partition.Of([]partition.Value{{Null: true}}, partitions))] = nulls
	for key, n := range counts {
		rows[must(partition.Of([]partition.Value{{Type: sparkType, Text: key}}, partitions))] += n
	}
	return float64(slices.Max(rows))
}

func TestGeneratingAProfileGivesTheSameSkew(t *testing.T) {
	const rows = 1_000_000
	var many []string
	for i := range 30 {
		many = append(many, fmt.Sprintf("{key: %d, share: 1.%d%%}", 7_000_000+i, i))
	}
	shapes := []string{
		"keys: 20k, zipf: 1.1, nulls: 8%, hot: [{key: -1, share: 15%}]",
		"keys: 100k, hot: [{key: 77, share: 40%}]",
		"keys: 100k, hot: [{key: 1, share: 20%}, {key: 2, share: 15%}, {key: 3, share: 15%}, {key: 4, share: 5%}, " +
			"{key: 5, share: 0.3%}]",
		"keys: 50k, hot: [" + strings.Join(many, ", ") + "]",
		"keys: 1M, zipf: 1.1",
		"keys: 100k, zipf: 0.8",
		"keys: 5k, zipf: 2",
		"keys: 100k, zipf: 1, nulls: 30%",
		"keys: 100k, nulls: 25%, hot: [{key: 9, share: 10%}]",
		"keys: 300, hot: [{key: 0, share: 40%}]",
		"keys: 20",
		"sequence: 0, hot: [{key: -1, share: 3%}]",
	}
	for i, shape := range shapes {
		for typ, sparkType := range map[string]string{"int32": "int", "int64": "bigint", "string, prefix: user_": "string"} {
			if testing.Short() && (i > 0 || typ != "int64") || typ == "int32" && i%4 != 0 {
				continue
			}
			t.Run(fmt.Sprint(i, sparkType), func(t *testing.T) {
				t.Parallel()
				source := generate(t, fmt.Sprintf("{seed: %d, tables: {t: {rows: %d, columns: {k: {type: %s, %s}}}}}",
					i, rows, typ, shape))
				p := describe(t, scan(t, source, "k"), Options{RealValues: typ == "int32"})
				before, nullsBefore := countKeys(t, source)
				after, nullsAfter := countKeys(t, generate(t, p.Dataset))
				if nullsBefore != nullsAfter || math.Abs(float64(len(after))/float64(len(before))-1) > 0.03 {
					t.Errorf("nulls %d and %d, distinct keys %d and %d", nullsBefore, nullsAfter, len(before), len(after))
				}
				a, b := slices.Sorted(maps.Values(before)), slices.Sorted(maps.Values(after))
				var share, load float64
				for rank := 1; rank <= min(len(a), len(b), 1000); rank++ {
					share = max(share, math.Abs(float64(a[len(a)-rank]-b[len(b)-rank]))/rows*100)
				}
				for _, n := range []int{8, 16, 64, 100, 200, 400, 1000, 2000} {
					ratio := hottest(after, nullsAfter, sparkType, n) / hottest(before, nullsBefore, sparkType, n)
					load = max(load, math.Abs(ratio-1)*100)
				}
				report := t.Logf
				if share > 0.1 || load > 5 {
					report = t.Errorf
					t.Log(p.Dataset)
				}
				key := p.Columns[0].Key
				report("%d hot, zipf %v: a share is off by %.3f points, the hottest partition by %.1f%%", len(key.Hot),
					key.Zipf, share, load)
			})
		}
	}
}

func TestStandInsMeetOnlyWhereRealKeysDo(t *testing.T) {
	for seed := range 20 {
		c := Column{Name: "k", Type: []string{"bigint", "string"}[seed%2], Key: true, Distinct: 50_000, Nulls: 100_000, Width: 9}
		for i := range 4 {
			c.Top = append(c.Top, Frequent{fmt.Sprint(900_000_000 + seed*10 + i), int64(200_000 - 30_000*i)})
		}
		hot := describe(t, &Summary{Rows: 1_000_000, Columns: []Column{c}}, Options{}).Columns[0].Key.Hot
		if len(hot) != len(c.Top) {
			t.Fatalf("the hot keys are %v", hot)
		}
		for _, n := range partitionCounts {
			of := func(key string) int {
				return must(partition.Of([]partition.Value{{Type: c.Type, Text: key, Null: key == ""}}, n))
			}
			for i, a := range hot {
				if of(a.Key) == of("") && of(c.Top[i].Value) != of("") {
					t.Errorf("seed %d: key %d meets null among %d partitions", seed, i, n)
				}
				for j, b := range hot[:i] {
					if of(a.Key) == of(b.Key) && of(c.Top[i].Value) != of(c.Top[j].Value) {
						t.Errorf("seed %d: keys %d and %d meet among %d partitions", seed, i, j, n)
					}
				}
			}
		}
	}
}

func TestRealValuesAppearOnlyWhenAsked(t *testing.T) {
	s := scan(t, generate(t, `{tables: {t: {rows: 20k, columns: {
		mail: {type: string, keys: 500, prefix: secret_, hot: [{key: "boss: \"x\"\n\e[0m", share: 30%}]},
		id: {type: int64, min: 777000, max: 777999, hot: [{key: 31337, share: 50%}]},
		pay: {type: double, min: 55500, max: 55599},
		"born\n# on": {type: date, min: 1984-01-01, max: 1984-12-31}}}}}`), "MAIL,id")
	hidden, shown := fmt.Sprintf("%+v", describe(t, s, Options{})), describe(t, s, Options{RealValues: true})
	for _, value := range []string{"boss", "31337", "55500", "1984", "secret", "777"} {
		if strings.Contains(hidden, value) {
			t.Errorf("%s appears in %s", value, hidden)
		}
	}
	again := scan(t, generate(t, shown.Dataset), "mail", "id")
	for i := range 2 {
		if got, want := again.Columns[i].Top[0], s.Columns[i].Top[0]; got != want {
			t.Errorf("got %v, want %v", got, want)
		}
	}
	if strings.Contains(shown.Dataset, "\x1b") || !strings.Contains(shown.Dataset, "min: 1984-01-01") {
		t.Error(shown.Dataset)
	}
}

func TestEveryTypeAndSizeOfKeyGenerates(t *testing.T) {
	values := map[string][]string{
		"boolean": {"false", "true"}, "tinyint": {"0", "-3", "1"}, "float": {"NaN", "1.0", "0.5"},
		"double":         {"1.0E10", "-Infinity", "0.0"},
		"decimal(2,2)":   {"0.00", "0.25", "-0.99"},
		"decimal(38,18)": {"1.000000000000000000", "0.000000000000000001", "2.500000000000000000"},
		"date":           {"0001-01-01", "1970-01-01", "+10000-01-01"},
		"timestamp_ntz":  {"1970-01-01 00:00:00", "2024-02-29 10:00:00.25", "1800-01-01 00:00:00"},
		"varchar(9)":     {"", "null", "0"}, "binary": {"\xff\x00", "~", "-"},
	}
	for typ, keys := range values {
		for _, others := range []int64{0, 1, 400} {
			if typ == "boolean" && others > 0 {
				continue
			}
			c := Column{Name: "null", Type: typ, Key: true, Nulls: 7, Distinct: int64(len(keys)) + (others+1)/2, Width: 1}
			rows := c.Nulls + others
			for i, key := range keys {
				c.Top = append(c.Top, Frequent{key, int64(300 - 100*i)})
				rows += c.Top[i].Rows
			}
			s := &Summary{Rows: rows, Columns: []Column{c, {Name: "v", Type: typ, Distinct: rows, Width: 3, Min: keys[0], Max: keys[1]},
				{Name: "void", Type: typ, Nulls: rows}}}
			for _, real := range []bool{false, true} {
				p, err := Describe(s, Options{RealValues: real})
				if err != nil || len(p.Columns[0].Key.Hot) != len(keys) {
					t.Errorf("%s with %d other rows, real %v: %v, %v", typ, others, real, err, p)
				}
			}
		}
	}
}

func TestKeysThatFillANarrowType(t *testing.T) {
	s := scan(t, generate(t, `{tables: {t: {rows: 200k, columns: {
		tiny: {type: tinyint, min: -128, max: 127}, small: {type: smallint, min: -32768, max: 32767}}}}}`), "tiny,small")
	p := describe(t, s, Options{})
	copied := scan(t, generate(t, p.Dataset), "tiny")
	if copied.Columns[0].Distinct != 256 || !strings.Contains(p.Dataset, `"small" has only 32768 distinct keys here`) {
		t.Errorf("%d keys of %s", copied.Columns[0].Distinct, p.Dataset)
	}
}

func TestCounterKeepsItsBound(t *testing.T) {
	// The hot key is rare at first, and so forgotten many times.
	const rows = 2_000_000
	c := newCounter()
	var want int64
	for i := range uint64(rows) {
		word := i + 1
		if i%50_000 == 0 || i > rows/2 && i%100 == 0 {
			word, want = 0, want+1
		}
		c.add(table.Mix(word), word, 1)
	}
	got := c.add(table.Mix(0), 0, 0)
	if got > want || want-got > c.floor || c.floor > 4*rows/capacity || len(c.entries) > capacity {
		t.Errorf("counted %d of %d, with a floor of %d", got, want, c.floor)
	}
	c.sketchEntries()
	if distinct := float64(c.sketch.Estimate()); math.Abs(distinct/float64(rows-want)-1) > 0.015 {
		t.Errorf("%v distinct", distinct)
	}
}
