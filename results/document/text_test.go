package document

import (
	"regexp"
	"strings"
	"testing"

	"skewlab/internal/format"
	"skewlab/results/document/chart"
)

func text(t *testing.T, d *Document, color bool) string {
	t.Helper()
	var out strings.Builder
	if err := d.Text(&out, color); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestTheTerminalLayout(t *testing.T) {
	interval := &chart.Drawing{}
	interval.Line("axis", 50, 0, 50, 100)
	interval.Line("interval better", 0, 50, 20, 50)
	interval.Mark(chart.Mark{Symbol: chart.Down}, 10, 50, "")
	d := &Document{
		Name: "job", Facts: "2 trials", Answer: "Salt it.", Footer: []string{"The end."},
		Opening: Section{
			Lines:    Lines("", "One key is hot."),
			Sections: []Section{{Title: "What to try", Bullet: "Try:", Items: Lines("", "salt")}},
		},
		Sections: []Section{
			{Title: "Runtime", Items: Lines("", "an item"), Note: "a note", Tables: []Table{{
				Columns: append(Columns("arm", "time"), Column{Kind: Drawn}),
				Rows:    [][]Cell{{{Text: "salt=8", Small: "one\ntwo"}, {Text: "12.0 s"}, {Drawing: interval}}},
			}}},
			{Fold: Bulk, Lines: Lines("", "for a page")},
			{Code: []Code{{"salt=8", "sql", "SELECT 'a\n  b';\n"}}},
		},
	}
	const want = `job: 2 trials

Salt it.
  One key is hot.
  Try: salt

Runtime     time
  salt=8  12.0 s  ───●───        │
    one
    two
  - an item

-- salt=8
SELECT 'a
  b';

The end.
`
	if got := text(t, d, false); got != want {
		t.Errorf("got:\n%s", got)
	}
	colored := text(t, d, true)
	if colored == want || regexp.MustCompile("\x1b\\[[0-9]+m").ReplaceAllString(colored, "") != want {
		t.Errorf("colour should add colour and nothing else: %q", colored)
	}
}

func TestAWideTableGoesOnBelow(t *testing.T) {
	table := Table{Layout: Wide, Turned: true, Columns: Columns("arm", "CPU"), Rows: [][]Cell{Cells("baseline", "1 s")}}
	for range 20 {
		table.Rows = append(table.Rows, Cells(strings.Repeat("long", 20)+"=8", "2 s"))
	}
	got := text(t, &Document{Sections: []Section{{Tables: []Table{table}}}}, false)
	if strings.Count(got, "=8") != 20 || strings.Count(got, "2 s") != 20 || strings.Count(got, "baseline") != 7 {
		t.Errorf("want each arm once, three beside each baseline:\n%s", got)
	}
	for line := range strings.Lines(got) {
		if width(line) > format.Width {
			t.Errorf("too wide: %q", line)
		}
	}
}

func TestTextCannotSteerATerminal(t *testing.T) {
	if got := text(t, everywhere("a\x1b[2J\u202e\r\ab"), false); strings.ContainsAny(got, "\x1b\u202e\r\a") {
		t.Errorf("got %q", got)
	}
}
