package profile

import (
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
)

// The values that must not leak are those with "secret", 7777 or 1984 in them.
const nestedTable = `{tables: {t: {rows: %d, files: %d, columns: {
	tiny: {type: tinyint, min: -100, max: 100},
	small: {type: smallint, keys: 30, hot: [{key: 7777, share: 30%%}]},
	blob: {type: binary, keys: 20, prefix: secret_, hot: [{key: secret_blob, share: 50%%}]},
	local: {type: timestamp_ntz, min: 1984-01-01, max: 1984-12-31},
	device: {type: struct, nulls: 20%%, fields: {
		os: {type: string, keys: 30, prefix: secret_, nulls: 25%%, hot: [{key: secret_os, share: 50%%}]},
		screen: {type: struct, nulls: 10%%, fields: {width: {type: int32, min: 777700, max: 777709}}}}},
	items: {type: array, nulls: 2%%, length: {values: {0: 10%%, 1: 60%%, 3: 29.99%%, 500: 0.01%%}}, element: {
		type: struct, nulls: 5%%, fields: {
			tags: {type: array, length: {min: 0, max: 2}, nulls: 30%%, element: {type: string, keys: 7, prefix: secret_, nulls: 40%%}}}}},
	attrs: {type: map, length: {min: 1, max: 2}, key: {type: string, values: [secret_a, secret_b]},
		value: {type: date, min: 1984-01-01, max: 1984-01-09, nulls: 15%%}}}}}}`

// shapes lists each value's type, share of nulls and mean length, in the order of the schema.
func shapes(columns []Column, places int64) (types []string, figures []float64) {
	for _, c := range columns {
		inside := c.Inside(places)
		innerTypes, innerFigures := shapes(c.Fields, inside)
		types = slices.Concat(types, []string{c.Name + " " + c.Type}, innerTypes)
		own := []float64{float64(c.Nulls) / float64(places), float64(inside) / float64(places-c.Nulls)}
		figures = slices.Concat(figures, own, innerFigures)
	}
	return types, figures
}

func TestNestedColumnsAreMeasuredAndGeneratedAlike(t *testing.T) {
	want := []float64{
		0, 0, 0, 0, 0, 0, 0, 0, // the flat columns
		0.2, 1, 0.25, 0, 0.1, 1, 0, 0,
		0.02, 1.55, 0.05, 1, 0.3, 1, 0.4, 0,
		0, 1.5, 0, 0, 0.15, 0,
	}
	// One file is read whole, and forty are sampled.
	for files, tolerance := range map[int]float64{1: 0.001, 40: 0.05} {
		if testing.Short() && files > 1 {
			continue
		}
		keys := []string{"DEVICE.os", "small", "blob"}
		s := scan(t, generate(t, fmt.Sprintf(nestedTable, 50_000+files*5000, files)), keys...)
		p := describe(t, s, Options{})
		copied := scan(t, generate(t, p.Dataset), keys...)
		types, figures := shapes(s.Columns, s.Rows)
		copiedTypes, copiedFigures := shapes(copied.Columns, copied.Rows)
		near := func(a, b float64) bool { return math.Abs(a-b) <= tolerance+0.01*b }
		if !slices.EqualFunc(figures, want, near) || !slices.EqualFunc(copiedFigures, figures, near) || !slices.Equal(types, copiedTypes) {
			t.Errorf("%q\n%.3f\n%q\n%.3f", types, figures, copiedTypes, copiedFigures)
		}
		if want := []string{"tiny tinyint", "small smallint", "blob binary", "local timestamp_ntz"}; !slices.Equal(types[:4], want) {
			t.Error(types)
		}
		for _, summary := range []*Summary{s, copied} {
			os, lengths := summary.Find("device.os"), summary.Find("items").Lengths
			if os.Top[0].Rows != s.Rows*4/10 || os.Nulls != s.Rows/5 || lengths[len(lengths)-1].Items != 500 {
				t.Errorf("%+v, lengths %v", os, lengths)
			}
		}
		if len(p.Notes) > 0 || p.Columns[4].Fields[0].Key.Hot[0].Share != 0.4 {
			t.Errorf("%+v", p)
		}
	}
}

func TestNoRealValueLeavesANestedColumnOrACompositeKey(t *testing.T) {
	s := scan(t, generate(t, fmt.Sprintf(nestedTable, 10_000, 1)), "device.os", "small+blob")
	hidden := string(must(json.Marshal(describe(t, s, Options{}))))
	for _, c := range s.Columns {
		e, _ := StandIn(c, s.Rows, false)
		hidden += written(e)
	}
	shown := describe(t, s, Options{RealValues: true}).Dataset
	asked := map[string]string{"secret": "{small: 7777, blob: secret_blob}", "7777": "min: 777700", "1984": "1984-01-09"}
	for planted, real := range asked {
		// A long share may hold any digits.
		if strings.Contains(regexp.MustCompile(`\d+\.\d+`).ReplaceAllString(hidden, ""), planted) || !strings.Contains(shown, real) {
			t.Errorf("%s is in\n%s\nor %s is not in\n%s", planted, hidden, real, shown)
		}
	}
}

func TestOlderListsAndFieldsThatSomeFilesLack(t *testing.T) {
	type point struct{ X, Y int32 }
	type before struct {
		Bare   []int64
		Points []point
		Inner  struct{ A int32 }
	}
	type after struct {
		Bare   []int64 `parquet:",list"`
		Points []point `parquet:",list"`
		Inner  *struct {
			A int64
			B string
		}
	}
	dir := t.TempDir()
	save(t, dir+"/1", encode(t, []before{{Bare: []int64{1, 2}, Points: []point{{1, 2}}}, {}}, parquet.DataPageVersion(1)))
	rows := []after{{Bare: []int64{3, 4}}, {Inner: &struct {
		A int64
		B string
	}{5, "b"}}}
	save(t, dir+"/2", encode(t, rows))
	s := scan(t, dir, "inner.b")
	bare, points, inner := s.Columns[0], s.Columns[1], s.Columns[2]
	if !slices.Equal(bare.Lengths, []Length{{0, 2}, {2, 2}}) || bare.Fields[0].Distinct != 4 ||
		points.Type != "array<struct<X:int,Y:int>>" || !slices.Equal(points.Lengths, []Length{{0, 3}, {1, 1}}) ||
		inner.Type != "struct<A:bigint,B:string>" || inner.Nulls != 1 || inner.Fields[0].Nulls != 0 || inner.Fields[1].Nulls != 2 {
		t.Errorf("%+v", s)
	}
	for key, want := range map[string]string{
		"inner": `as in "inner.A"`, "inner.c": `"Inner.A"`, "points.element": "no column", "inner.a+inner.b": "inside a struct",
	} {
		if _, err := Scan(t.Context(), []string{dir}, []string{key}, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", key, err)
		}
	}
}

func TestWhatGenerateLacksInsideAColumnIsNamed(t *testing.T) {
	c := Column{Name: "s", Type: "struct<...>", Fields: []Column{
		{Name: "v", Type: "variant"}, {Name: "n", Type: "int", Distinct: 2},
		{Name: "m", Type: "map<...>", Lengths: []Length{{300, 9}}, Fields: []Column{
			{Name: "key", Type: "int", Distinct: 5, Min: "1", Max: "2"}, {Name: "value", Type: "boolean", Distinct: 2},
		}},
	}}
	e, ok := StandIn(c, 9, true)
	if !ok || e.Comment != `Left out: "s.v", whose type is variant.` || !strings.Contains(written(e), "key: {type: int32, keys: 300}") {
		t.Errorf("%+v", e)
	}
}
