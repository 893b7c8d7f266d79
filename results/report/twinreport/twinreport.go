// Package twinreport words how alike a job's twin and its original are.
package twinreport

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"skewlab/internal/format"
	"skewlab/results/document"
	"skewlab/results/likeness"
)

// Document opens with whether the twin is close.
func Document(c *likeness.Comparison) *document.Document {
	d := &document.Document{Name: "Twin", Facts: "one execution on each"}
	d.Answer, d.Tone = answer(c)
	rows := func(f likeness.Figure) (string, string, string) {
		return humanize.Comma(int64(f.Original)), humanize.Comma(int64(*f.Twin)),
			fmt.Sprintf("%+.1f%%", 100*(*f.Twin-f.Original)/max(f.Original, 1))
	}
	shares := func(f likeness.Figure) (string, string, string) {
		return fmt.Sprintf("%.1f%%", 100*f.Original), fmt.Sprintf("%.1f%%", 100**f.Twin),
			fmt.Sprintf("%+.1f points", 100*(*f.Twin-f.Original))
	}
	d.Sections = slices.Concat(section("Rows out", c.Rows, rows), section("The hot task's share", c.HotTasks, shares))
	return d
}

func answer(c *likeness.Comparison) (string, document.Tone) {
	if c.Failure != "" {
		return "The twin is off: the job fails on it. " + c.Failure, document.Invalid
	}
	if c.Close {
		return fmt.Sprintf("The twin is close: it has the same plan, its rows are within %s, and its hot tasks within %.0f points.",
			format.Percent(likeness.RowsTolerance), 100*likeness.ShareTolerance), document.Better
	}
	var faults []string
	switch {
	case len(c.OnlyOriginal)+len(c.OnlyTwin) > 0:
		faults = append(faults, "its plan has "+operators(c.OnlyTwin)+" where the original's has "+operators(c.OnlyOriginal))
	case !c.SamePlan:
		faults = append(faults, "its plan has the operators in another order")
	}
	all := slices.Concat(c.Rows, c.HotTasks)
	if off := slices.DeleteFunc(slices.Clone(all), func(f likeness.Figure) bool { return f.Close }); len(off) > 0 {
		faults = append(faults, fmt.Sprintf("it misses %d of the %d figures below", len(off), len(all)))
	}
	return "The twin is off: " + strings.Join(faults, ", and ") + ".", document.Invalid
}

func operators(names []string) string {
	if len(names) == 0 {
		return "nothing"
	}
	return format.List(slices.Compact(slices.Sorted(slices.Values(names))), 4)
}

func section(title string, figures []likeness.Figure, spell func(likeness.Figure) (original, twin, gap string)) []document.Section {
	table := document.Table{Layout: document.Stacked, Columns: document.Columns("operator", "original", "twin", "difference", "")}
	for _, f := range figures {
		lacks := f.Twin == nil
		if lacks {
			f.Twin = new(0.0)
		}
		original, twin, gap := spell(f)
		if lacks {
			twin, gap = "none", ""
		}
		row := document.Cells(f.Operator, original, twin, gap, "")
		if !f.Close {
			row[4] = document.Cell{Text: "off", Tone: document.Invalid}
		}
		table.Rows = append(table.Rows, row)
	}
	if len(figures) == 0 {
		return nil
	}
	return []document.Section{{Title: title, Tables: []document.Table{table}}}
}
