package sqltext

import (
	"strings"
	"testing"
)

func TestAlignFindsASpanPastParameters(t *testing.T) {
	const filled = "SELECT 'é' FROM shop.orders o JOIN stage ON d > 5 AND x = 1 OR y = 2"
	const template = "-- é\r\nSELECT '${e}' FROM ${db}.orders o\r\n JOIN tmp.stage ON d > :n AND ${test}"
	move := Align(filled, template)
	for part, want := range map[string]string{
		"shop.orders o": "${db}.orders o", "stage": "tmp.stage", "d > 5": "d > :n", "x = 1 OR y = 2": "${test}", "x = 1": "",
	} {
		start := strings.Index(filled, part)
		if got, exact := move(Span{start, start + len(part)}); exact != (want != "") || exact && got.Of(template) != want {
			t.Errorf("%s: got %q, exact %t", part, got.Of(template), exact)
		}
	}
}

func TestBindTakesOnlyMarkers(t *testing.T) {
	values := map[string]string{"a": "it's", "n": "-3", "zip": "01234"}
	got := Bind("SELECT :a, 1-:n, v:a, v :a, x::a, ':a', CAST(s AS struct<a:a>), :other -- :a\nWHERE z IN (:zip) AND :n > 0",
		func(name string) (string, bool) { return values[name], values[name] != "" })
	const want = `SELECT 'it\'s', 1-(-3), v:a, v :a, x::a, ':a', CAST(s AS struct<a:a>), :other -- :a` +
		"\nWHERE z IN ('01234') AND (-3) > 0"
	if got != want {
		t.Errorf("got %s", got)
	}
}

func TestSettingsJoinAScriptsOwn(t *testing.T) {
	for script, want := range map[string]string{
		"\ufeff-- job\r\nSELECT 1;\r\n":             "\ufeff-- job\r\n-- skewlab: why\r\nSET a.b = 2;\r\nSELECT 1;\r\n",
		"SET x=1; -- mine\n\n-- query\nSELECT 1":    "SET x=1; -- mine\n-- skewlab: why\nSET a.b = 2;\n\n-- query\nSELECT 1",
		"SELECT 0;\n  set a.b = 200 ;\nSELECT 1;\n": "SELECT 0;\n  -- skewlab: why\n  set a.b = 2 ;\nSELECT 1;\n",
	} {
		if got := WithSettings(script, map[string]string{"a.b": "2"}, "why"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAMergesSourceKeepsItsOffsets(t *testing.T) {
	for sql, want := range map[string]string{
		"MERGE INTO `é` t USING (SELECT * FROM a JOIN b ON x) s ON y": "SELECT * FROM          (SELECT * FROM a JOIN b ON x) s ",
		"WITH c AS (TABLE a) merge into t using c on y":               "WITH c AS (TABLE a) SELECT * FROM      c ",
		"SELECT merge FROM a JOIN b USING (k) JOIN c ON y":            "",
	} {
		if got := MergeSource(sql); got != want {
			t.Errorf("%s: got %q", sql, got)
		}
	}
}
