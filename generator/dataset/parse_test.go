package dataset

import (
	"errors"
	"math"
	"os"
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
		table("partition_by: c"):                    "no column",
		table("partition_by: a"):                    "over the limit",
		table("partition_by: [b, b]"):               "twice",
		table("files: 0"):                           "between 1 and",
		table("files: 2, file_size: 1m"):            "keep one",
		table("file_size: 128"):                     "4k or more",
		table("uneven: 0.5"):                        "ratio from 1",
		table("hot: {key: {a: 0}, rows: 1}"):        "two columns",
		table("hot: {key: {a: 0, b: 0}, rows: 61}"): "only 60 left",
		table("hot: {key: {a: 0, b: 0}, rows: 19}"): "kept apart",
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
