package comparereport

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"skewlab/internal/format"
	"skewlab/results"
	"skewlab/results/compare"
	"skewlab/results/conditions"
	"skewlab/results/document"
	"skewlab/results/document/chart"
	"skewlab/results/metric"
	"skewlab/results/report"
	"skewlab/results/verdict"
)

// evidence gives the lists and tables that every format shares. A list is cut after that many items.
func evidence(r *compare.Result, mostItems int) []document.Section {
	list := func(title string, items []string) document.Section {
		if more := len(items) - mostItems; more > 0 {
			items = append(slices.Clone(items[:mostItems]), fmt.Sprintf("and %d more, which --format json lists", more))
		}
		return document.Section{Title: title, Items: document.Lines("", items...)}
	}
	c := r.Comparisons[0]
	var problems, settings, others []string
	if len(c.Problems) > 1 { // the answer names one
		problems = report.NoteTexts(c.Problems)
	}
	for _, d := range r.Differences {
		if d.Kind == conditions.KindSetting {
			settings = append(settings, d.String())
		} else {
			others = append(others, d.String())
		}
	}
	sections := []document.Section{
		list("Logs that cannot be compared", problems),
		list("What differs in the candidate", slices.Concat(others, settings)), // which can be many, so they come last
		list("Among the baseline's logs", r.Baseline.Varies),
		list("Among the candidate's logs", r.Candidate.Varies),
		timeTable("Where the time went", r.Time),
	}
	before, _ := r.Baseline.Usual().Steps()
	after, _ := r.Candidate.Usual().Steps()
	if max(before, after) > 1 && len(r.Queries) > 1 {
		sections = append(sections, timeTable("By query", r.Queries))
	}
	if c.Valid && !r.Tested() {
		sections = append(sections, totals(c.Metrics))
	}
	return sections
}

func sideBySide(title string, rows [][]document.Cell, more ...document.Column) document.Section {
	columns := append(document.Columns("", results.Baseline, compare.Candidate, "change"), more...)
	table := document.Table{Layout: document.Stacked, Columns: columns, Rows: rows}
	return document.Section{Title: title, Tables: []document.Table{table}}
}

// timeTable lists the parts that moved by enough to matter beside the first, which moved most.
func timeTable(title string, parts []compare.Part) document.Section {
	const most = 6
	if len(parts) == 0 || parts[0].DiffMS == 0 {
		return document.Section{}
	}
	var shown []compare.Part
	largest, rest := math.Abs(parts[0].DiffMS), compare.Part{Name: "the rest"}
	for i, p := range parts {
		if i < most && math.Abs(p.DiffMS) >= largest/20 {
			shown = append(shown, p)
		} else {
			rest.BaselineMS += p.BaselineMS
			rest.CandidateMS += p.CandidateMS
			rest.DiffMS += p.DiffMS
		}
	}
	if rest.BaselineMS+rest.CandidateMS > 0 {
		shown, largest = append(shown, rest), max(largest, math.Abs(rest.DiffMS))
	}
	var rows [][]document.Cell
	for _, p := range shown {
		rows = append(rows, []document.Cell{
			{Text: p.Name, Small: strings.Join(p.Details, ", ")},
			{Text: format.Millis(p.BaselineMS)}, {Text: format.Millis(p.CandidateMS)},
			{Text: metric.Difference(metric.RuntimeMS, p.DiffMS)}, {Drawing: chart.Swing(p.DiffMS / largest)},
		})
	}
	axis := &chart.Drawing{}
	axis.Below(0, "saved")
	axis.Below(100, "lost")
	return sideBySide(title, rows, document.Column{Kind: document.Drawn, Axis: axis})
}

func totals(metrics map[string]verdict.Metric) document.Section {
	var rows [][]document.Cell
	for _, name := range []string{
		metric.RuntimeMS, metric.TaskMS, metric.CPUMS, metric.LongestTaskMS,
		metric.GCMS, metric.ShuffleWriteBytes, metric.DiskSpillBytes,
	} {
		m := metrics[name]
		if m.Baseline == nil || m.Candidate == nil || *m.Baseline+*m.Candidate == 0 {
			continue
		}
		row := document.Cells(metric.Noun(name), metric.Amount(name, *m.Baseline), metric.Amount(name, *m.Candidate), "")
		if m.Ratio != nil {
			row[3].Text = format.Change(*m.Ratio)
		}
		rows = append(rows, row)
	}
	return sideBySide("Totals", rows)
}
