package profile

import (
	"strings"
	"testing"
)

func written(e *Entry) string {
	var text strings.Builder
	e.Write(&text, 2)
	return text.String()
}

func TestAnEntryIsOneLineUnlessLongOrCommented(t *testing.T) {
	os := &Entry{Name: "os", Source: []string{"keys: 3"}, Hot: []string{"{key: 0, share: 40%}"}}
	e := &Entry{Name: "a b", Inner: []*Entry{os}}
	if got := written(e); got != "  \"a b\": {fields: {os: {keys: 3, hot: [{key: 0, share: 40%}]}}}\n" {
		t.Error(got)
	}
	os.Comment = "One.\nTwo."
	want := `  "a b":
    fields:
      # One.
      # Two.
      os:
        keys: 3
        hot:
          - {key: 0, share: 40%}
`
	if got := written(e); got != want {
		t.Error(got)
	}
}

func TestALongTailOfLengthsKeepsItsItems(t *testing.T) {
	all := []Length{{0, 100}, {1, 600}, {20, 290}, {33, 3}, {60, 6}, {5000, 1}}
	want := "{values: {0: 10%, 1: 60%, 20: 29%, 51: 0.9%, 5000: 0.1%}}"
	if got := lengthSource(usualLengths(all, 1e9)); got != want {
		t.Error(got)
	}
}

func TestScanNeedsNoKey(t *testing.T) {
	s := scan(t, generate(t, "tables: {t: {rows: 1000, columns: {c: {type: string, keys: 25, prefix: ab, nulls: 1%}}}}"))
	e, ok := StandIn(s.Columns[0], s.Rows, false)
	if !ok || written(e) != "  c: {type: string, keys: 25, prefix: kk, nulls: 1%}\n" {
		t.Errorf("%+v", e)
	}
	if e, ok := StandIn(Column{Name: "v", Type: "variant"}, 1, false); ok {
		t.Errorf("%+v", e)
	}
}
