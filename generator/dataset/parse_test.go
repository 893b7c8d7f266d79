package dataset

import (
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"skewlab/internal/input"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func parse(t testing.TB, text string, scale float64) *Dataset {
	t.Helper()
	d, err := Parse(must(input.Parse("d.yaml", text)), scale)
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	return d
}

func oneColumn(rows, column string) string {
	return "tables:\n  t:\n    rows: " + rows + "\n    columns:\n      id: {type: int64, sequence: 0}\n      c: {" + column + "}\n"
}

func TestBadColumns(t *testing.T) {
	for column, want := range map[string]string{
		"type: int64, kyes: 5":                                          `did you mean "keys"?`,
		"type: strng, keys: 5":                                          `did you mean "string"?`,
		"type: int64, references: t.idd":                                `did you mean "t.id"?`,
		"type: int64, references: t.c":                                  "circle",
		"type: string, references: t.id":                                "give both one type",
		"type: decimal(10,2), keys: 5":                                  "precision: 10, scale: 2",
		"type: decimal, keys: 5":                                        "precision from 1 to 38",
		"type: 'decimal(3,2)', keys: 11":                                "fit decimal(3,2)",
		"type: 'decimal(3,2)', min: 0.001, max: 1":                      "2 digits after the point",
		"type: float, min: 0, max: 1e39":                                "finite",
		"type: date, min: 2025-01-01 10:00, max: 2026-01-01":            "not a date",
		"type: boolean, hot: {key: 2, rows: 1}":                         "neither true nor false",
		"type: int64, keys: 5, unmatched: 1%":                           "only with references",
		"type: int64, keys: 5, compressible: 1%":                        "only with bytes",
		"type: int64, keys: 5, clustered: true":                         "has neither",
		"type: int64, keys: 5, hot: {key: 0, rows: 1, bytes: 4k}":       "names payload columns",
		"type: int64, keys: 5, hot: {key: 0, rows: 1, bytes: {id: 4k}}": "no payload",
		"keys: 5":                                                            `needs the key "type"`,
		"type: int64":                                                        "no source",
		"type: int64, keys: 5, sequence: 0":                                  "keep one source",
		"type: int64, keys: many":                                            "not a count",
		"type: int64, keys: 0":                                               "1 or more",
		"type: int32, keys: 3B":                                              "fit int32",
		"type: int32, sequence: 2147483600":                                  "fit int32",
		"type: int64, min: 5":                                                "both min and max",
		"type: int64, min: 5, max: 1":                                        "swap",
		"type: int64, min: -9e18, max: 9e18":                                 "narrow",
		"type: double, min: 0, max: inf":                                     "finite",
		"type: timestamp, min: 2025-02-30, max: 1":                           "not a timestamp",
		"type: timestamp, sequence: 1800-01-01":                              "1900",
		"type: int64, bytes: 8":                                              "type: string",
		"type: string, bytes: 1g":                                            "limit",
		"type: int64, keys: 5, prefix: a":                                    "prefix goes only",
		"type: int64, sequence: 0, zipf: 1":                                  "zipf goes only",
		"type: int64, keys: 5, zipf: -1":                                     "from 0",
		"type: int64, keys: 5, nulls: 120%":                                  "above 100%",
		"type: int64, keys: 5, hot: [{key: 0}]":                              "share or rows",
		"type: int64, keys: 5, hot: {key: null, rows: 1}":                    "nulls: 5%",
		"type: int64, keys: 5, hot: {key: a, rows: 1}":                       "not a whole number",
		"type: int64, keys: 5, hot: {key: 0, rows: 101}":                     "need 101 rows",
		"type: int64, keys: 1, hot: {key: 0, rows: 1}":                       "no key left",
		"type: double, min: 1, max: 1, hot: {key: 1, rows: 1}":               "no key left",
		"type: string, bytes: 1, hot: {key: a, rows: 1}":                     "by chance",
		"type: int64, keys: 5, nulls: 50%, hot: {key: 0, share: 60%}":        "110%",
		"type: int64, keys: 5, hot: [{key: 0, rows: 1}, {key: 00, rows: 1}]": "twice",
	} {
		_, err := Parse(must(input.Parse("d.yaml", oneColumn("100", column))), 1)
		refusal, ok := errors.AsType[*input.Error](err)
		if !ok || refusal.File != "d.yaml" || refusal.Line != 6 || !strings.Contains(refusal.Message, want) {
			t.Errorf("%s: got %v, want line 6 and %q", column, err, want)
		}
	}
}

func TestBadTables(t *testing.T) {
	const columns = "columns: {a: {type: int32, keys: 1}}"
	table := func(keys string) string {
		return "tables: {t: {rows: 100, " + keys + ", columns: {a: {type: int32, keys: 1M, hot: {key: 0, share: 60%}}, " +
			"b: {type: int32, keys: 3, hot: {key: 0, share: 60%}}}}}"
	}
	for text, want := range map[string]string{
		table("format: orc"): "rows: 0",
		"tables: {manifest.json: {rows: 1, " + columns + "}}": "cannot name a table",
		table("partition_by: c"):                              "no column",
		table("partition_by: a"):                              "over the limit",
		table("partition_by: [b, b]"):                         "twice",
		table("files: 0"):                                     "between 1 and",
		table("files: 2, file_size: 1m"):                      "keep one",
		table("file_size: 128"):                               "4k or more",
		table("uneven: 0.5"):                                  "ratio from 1",
		table("hot: {key: {a: 0}, rows: 1}"):                  "two columns",
		table("hot: {key: {a: 0, b: 0}, rows: 61}"):           "only 60 left",
		table("hot: {key: {a: 0, b: 0}, rows: 19}"):           "kept apart",
		"seed: 1":                             `needs the key "tables"`,
		"tables: {}":                          "empty",
		"tables: {t: {rows: 1, columns: {}}}": "0 columns",
		"tables: {../t: {rows: 1, " + columns + "}}":                             "cannot name a table",
		"tables: {t: {rows: 2000B, " + columns + "}}":                            "limit",
		"tables: {t: {rows: 1, " + columns + "}, T: {rows: 1, " + columns + "}}": "used twice",
	} {
		if _, err := Parse(must(input.Parse("d.yaml", text)), 1); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestBadSourcesAndNesting(t *testing.T) {
	const number = "{type: int32, keys: 2}"
	deep := number
	for range maxDepth {
		deep = "{type: array, length: 1, element: " + deep + "}"
	}
	mapOf := func(key string) string { return "type: map, length: 3, value: " + number + ", key: {" + key + "}" }
	for _, c := range [][2]string{
		{"type: tinyint, values: [128]", "does not fit tinyint"},
		{"type: int32, values: []", "from 1 to"},
		{"type: int32, values: [1, null]", "nulls: 5%"},
		{"type: int32, values: [1, 01]", "twice"},
		{"type: int32, values: {1: 60%, 2: 30%}", "add up to 90%"},
		{"type: int32, values: [1], hot: {key: 2, rows: 1}", "both values and hot"},
		{`type: string, keys: 11, pattern: '\d'`, "only 10 distinct"},
		{`type: string, sequence: 0, pattern: '\d'`, "has 100 keys"},
		{"type: string, keys: 1, pattern: '('", "missing closing )"},
		{"type: string, bytes: 4, pattern: a", "pattern goes only"},
		{"type: string, keys: 1, pattern: a, prefix: b", "both pattern and prefix"},
		{"type: int32, keys: 5, rows_per_key: 2", "only with sequence"},
		{"type: int32, sequence: 0, rows_per_key: 0.5", "1 or more"},
		{"type: int32, current_of: id", "type: boolean"},
		{"type: boolean, current_of: c", "needs a sequence"},
		{"type: boolean, current_of: idd", `did you mean "id"?`},
		{"type: int64, keys: 5, covers: 1%", "only with references"},
		{"type: int64, references: t.id, in_parts: {a: 5%}", "has no parts"},
		{"type: struct", "needs fields"},
		{"type: struct, keys: 5, fields: {a: " + number + "}", "put it under fields"},
		{"type: struct, fields: {a: " + number + ", A: " + number + "}", "used twice"},
		{"type: int32, keys: 2, length: 3", "goes only with a struct"},
		{"type: array, element: " + number, "needs a length"},
		{"type: array, length: -1, element: " + number, "from 0 to"},
		{"type: array, length: {keys: 2M}, element: " + number, "from 0 to"},
		{"type: array, length: {keys: 2, nulls: 1%}, element: " + number, "put nulls on c"},
		{"type: array, length: 1M, element: {type: array, length: 1M, element: " + number + "}", "entries in all"},
		{"type: array, length: 1, element: " + deep, "over 16 deep"},
		{mapOf("type: int32, keys: 2"), "only 2 distinct keys"},
		{mapOf("type: int32, keys: 9, nulls: 1%"), "never null"},
		{mapOf("type: double, min: 0, max: 1"), "could repeat"},
		{mapOf("type: struct, fields: {a: " + number + "}"), "not nested"},
	} {
		_, err := Parse(must(input.Parse("d.yaml", oneColumn("100", c[0]))), 1)
		if refusal, ok := errors.AsType[*input.Error](err); !ok || refusal.Line != 6 || !strings.Contains(refusal.Message, c[1]) {
			t.Errorf("%s: got %v, want line 6 and %q", c[0], err, c[1])
		}
	}
}

func TestBadParts(t *testing.T) {
	for _, c := range [][3]string{
		{"a: {}, b: {}", "", "only one part"},
		{"a: {share: 50%}, b: {share: 40%}", "", "add up to 90%"},
		{"a: {rows: 101}, b: {}", "", "the table has 100"},
		{"a: {share: 1%, rows: 1}", "", "keep one"},
		{"a: {columns: {idd: {keys: 5}}}", "", `did you mean "id"?`},
		{"a: {columns: {s.x: {keys: 5}}}", "", `none is named "x"`},
		{"a: {columns: {id: {type: int32, keys: 5}}}", "", "keeps a column's type"},
		{"a: {columns: {id: {nulls: 5%}}}", "", "in part a, id has no source"},
		{"a: {columns: {id: {references: d.id}}}", "", "circle"},
		{"a: {}", "in_parts: {b: 5%}", `no part "b"`},
		{"a: {}", "in_parts: {a: 50%}", "no other part"},
		{"a: {}", "in_parts: {a: 100%}, nulls: 5%", "105%"},
		{"a: {}", "in_parts: {a: 100%}, zipf: 1", "both in_parts and zipf"},
		{"a: {share: 0%}, b: {}", "in_parts: {a: 5%}", "have no key"},
	} {
		text := "tables: {d: {rows: 100, parts: {" + c[0] + "}, columns: {id: {type: int64, sequence: 0}, " +
			"s: {type: struct, fields: {b: {type: boolean}}}}}, " +
			"t: {rows: 100, columns: {c: {type: int64, references: d.id, " + c[1] + "}}}}"
		if _, err := Parse(must(input.Parse("d.yaml", text)), 1); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%q: got %v", c, err)
		}
	}
}

func TestScaleOutgrowsNoPatternOrType(t *testing.T) {
	for column, want := range map[string]uint64{
		`type: string, sequence: 1, pattern: '\d\d'`: 1000, `type: string, keys: 50, pattern: '\d\d'`: 100, "type: tinyint, keys: 50": 128,
	} {
		if got := parse(t, oneColumn("100", column), 10).Table("t").Column("c").domain.size; got != want {
			t.Errorf("%s has %d keys", column, got)
		}
	}
}

func TestPatternExamples(t *testing.T) {
	examples, room, err := PatternExamples(`[ab]-?`, 9)
	if slices.Sort(examples); err != nil || room != 4 || !slices.Equal(examples, []string{"a", "a-", "b", "b-"}) {
		t.Errorf("got %q of %v; error %v", examples, room, err)
	}
}

func TestScaleKeepsSharesAndHotRows(t *testing.T) {
	table := parse(t, oneColumn("10k", "type: int64, keys: 1k, hot: [{key: 0, share: 40%}, {key: 1, rows: 30}]"), 0.1).Table("t")
	if c := table.Column("c"); table.Rows != 1000 || *c.Keys != 100 || c.Hot[0].Count != 400 || c.Hot[1].Count != 30 {
		t.Errorf("%d rows, %+v", table.Rows, c)
	}
}

func TestSharesThatFillTheTable(t *testing.T) {
	for _, rows := range []string{"1", "3", "11", "101", "1001", "999999999999"} {
		for _, hot := range []string{
			"{key: 0, share: 50%}, {key: 1, share: 50%}",
			"{key: 0, share: 34%}, {key: 1, share: 33%}, {key: 2, share: 33%}",
		} {
			table := parse(t, oneColumn(rows, "type: int64, keys: 2, hot: ["+hot+"]"), 1).Table("t")
			left := int64(table.Rows)
			for _, h := range table.Column("c").Hot {
				left -= h.Count
			}
			if left != 0 {
				t.Errorf("%s leaves %d of %s rows", hot, left, rows)
			}
		}
	}
}

func TestScaleKeepsFilesValid(t *testing.T) {
	orders := string(must(os.ReadFile("../../examples/orders.yaml")))
	for _, scale := range []float64{1e-3, 1e-5, 1e-9} {
		parse(t, orders, scale)
		parse(t, `tables: {u: {rows: 100, columns: {id: {type: int64, sequence: 0}}}, t: {rows: 1M, files: 9, columns: {
  c: {type: int64, references: u.id, unmatched: 10%, hot: [{key: 0, share: 9%}, {key: 1, share: 9%}]}}}}`, scale)
	}
	_, err := Parse(must(input.Parse("d.yaml", oneColumn("1k", "type: int64, keys: 9, hot: {key: 0, rows: 50}"))), 0.01)
	if err == nil || !strings.Contains(err.Error(), "at --scale 0.01") {
		t.Errorf("got %v", err)
	}
}

func TestAppendNumber(t *testing.T) {
	for n := int64(-2); n < 2e8; n += 1 + n/20_000 {
		if got := string(appendNumber(nil, n)); got != strconv.FormatInt(n, 10) {
			t.Fatalf("%d became %s", n, got)
		}
	}
}

func TestJoinTopSaturates(t *testing.T) {
	table := parse(t, oneColumn("1000B", "type: int64, keys: 1M, hot: {key: 7, share: 50%}"), 1).Table("t")
	e := JoinRows(table, []string{"c"}, table, []string{"c"})
	if e.Top.Rows != math.MaxInt64 || e.Top.Values[0] != "7" || e.Matched < 2.5e23 {
		t.Errorf("got %+v", e)
	}
}

func TestATableCanKeepItsSizeAndBeReferredToByNarrowerNumbers(t *testing.T) {
	const text = `tables:
  shops: {rows: 300, scales: false, columns: {id: {type: int64, sequence: 1}, zone: {type: int32, keys: 7}}}
  sales: {rows: 1000, columns: {shop: {type: %s, references: shops.id}}}`
	d := parse(t, fmt.Sprintf(text, SmallInt), 1000)
	if shops, sales := d.Tables[0], d.Tables[1]; shops.Rows != 300 || *shops.Columns[1].Keys != 7 || sales.Rows != 1e6 {
		t.Errorf("%d shops and %d sales", shops.Rows, sales.Rows)
	}
	if got := d.Tables[1].Examples("shop"); got[0] != "1" || got[len(got)-1] != "300" {
		t.Errorf("sales are of the shops %v", got)
	}
	_, err := Parse(must(input.Parse("d.yaml", fmt.Sprintf(text, TinyInt))), 1)
	if err == nil || !strings.Contains(err.Error(), "do not all fit tinyint") {
		t.Errorf("got %v", err)
	}
}
