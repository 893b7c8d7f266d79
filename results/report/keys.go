package report

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"skewlab/internal/format"
	"skewlab/results"
	"skewlab/results/document"
	"skewlab/results/document/chart"
)

// keys shows how the baseline's rows are shared among keys, and where an arm's data differs in that.
func (s *section) keys(rec *record) document.Section {
	part := document.Section{Title: "Key distribution", Fold: document.Minor}
	base := s.place(rec, results.Baseline)
	if base < 0 {
		return part
	}
	known := rec.run.Arms[base].Keys
	for _, k := range known {
		part.Tables = append(part.Tables, keyTable(k))
	}
	for _, c := range s.arms {
		own := document.Section{Title: "The data of " + c.Arm, Fold: document.Closed}
		for _, k := range rec.run.Arms[s.place(rec, c.Arm)].Keys {
			if !slices.ContainsFunc(known, func(other results.Keys) bool { return reflect.DeepEqual(k, other) }) {
				own.Tables = append(own.Tables, keyTable(k))
			}
		}
		part.Sections = append(part.Sections, own)
	}
	return part
}

func keyTable(k results.Keys) document.Table {
	t := document.Table{
		Title:   fmt.Sprintf("%s by %s: %s rows", k.Table, strings.Join(k.Columns, ", "), humanize.Comma(k.Rows)),
		Layout:  document.Stacked,
		Columns: append(document.Columns("key", "rows", "share"), document.Column{Kind: document.Drawn}),
	}
	add := func(name, class string, rows int64, exact bool) {
		count, share := humanize.Comma(rows), float64(rows)/float64(max(k.Rows, 1))
		if !exact {
			count = "about " + count
		}
		percent := format.Percent(share)
		if share > 0 && share < 0.001 {
			percent = "under 0.1%"
		}
		bar := document.Cell{Drawing: chart.Bar(class, share)}
		t.Rows = append(t.Rows, append(document.Cells(name, count, percent), bar))
	}
	rest, exact := k.Rows, true
	for _, h := range k.Heavy {
		name := cmp.Or(h.Key, "(empty)")
		if h.Null {
			name = "(null)"
		}
		add(name, "", h.Rows, h.Exact)
		rest, exact = rest-h.Rows, exact && h.Exact
	}
	others := "all other keys together"
	if len(k.Heavy) == 0 {
		others = "no key stands out; all together"
	}
	if rest > 0 {
		add(others, "rest", rest, exact)
		rows := english.PluralWord(int(min(k.Typical, 2)), "row", "")
		t.Rows[len(t.Rows)-1][0].Small = "the typical key has about " + humanize.Comma(k.Typical) + " " + rows
	}
	return t
}
