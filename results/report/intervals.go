package report

import (
	"fmt"
	"math"
	"slices"

	"skewlab/results"
	"skewlab/results/report/chart"
	"skewlab/results/report/document"
	"skewlab/results/report/terminal"
	"skewlab/results/verdict"
)

var verdictMarks = map[verdict.Verdict]chart.Mark{
	verdict.Better: {Symbol: chart.Down, Class: "better"}, verdict.Worse: {Symbol: chart.Up, Class: "worse"},
	verdict.Same: {Symbol: chart.Square, Class: "same"}, verdict.Inconclusive: {Symbol: chart.Circle, Class: "inconclusive hollow"},
}

// intervals sets each arm's interval against the threshold.
func (s *section) intervals(r *verdict.Report) document.Section {
	strip := s.newStrip(r)
	t := document.Table{Layout: document.Stacked, Columns: append(document.Columns("arm", verdict.Noun(r.Objective), "change"),
		document.Column{Title: "interval", Kind: document.Range}, document.Column{Title: "verdict", Kind: document.Word}, document.Column{Kind: document.Drawn, Axis: strip.axis()})}
	base := append(document.Cells(s.baselineName(), "", "", "", ""), document.Cell{Drawing: strip.draw(verdict.Metric{})})
	if v, ok := s.baseline.Metrics[r.Objective]; ok {
		base[1].Text = terminal.Amount(r.Objective, v)
	}
	if !s.valid() {
		base[4] = verdictCell(verdict.Invalid)
	}
	t.Rows = append(t.Rows, base)
	for _, c := range s.arms {
		m := c.Metrics[r.Objective]
		shift, interval := figures(r.Objective, m)
		row := append(document.Cells(c.Arm, "", shift, interval), verdictCell(m.Verdict), document.Cell{Drawing: strip.draw(m)})
		if m.Candidate != nil {
			row[1].Text = terminal.Amount(r.Objective, *m.Candidate)
		}
		if c.Arm == s.advice.Arm {
			row[0].Tone, row[0].Small = document.Strong, "recommended"
		}
		t.Rows = append(t.Rows, row)
	}
	part := document.Section{Title: title(r.Objective) + " against the baseline", Tables: []document.Table{t}, Items: s.remarks(r, anyRun)}
	if strip.ratios {
		part.Note = fmt.Sprintf("The line is the baseline, and the band around it the threshold of %s. Left is better. "+
			"A change is taken inside each block, so it need not be the ratio of the two typical values.", verdict.Percent(r.Threshold))
	}
	return part
}

func verdictCell(v verdict.Verdict) document.Cell {
	return document.Cell{Text: string(v), Tone: document.Tone(v)}
}

// strip draws intervals on one scale: of ratios or, where the baseline is zero, of differences.
type strip struct {
	chart.Scale
	ratios    bool
	metric    string
	threshold float64
}

func (s *section) newStrip(r *verdict.Report) strip {
	var metrics []verdict.Metric
	st := strip{metric: r.Objective, threshold: r.Threshold}
	for _, c := range s.arms {
		m := c.Metrics[r.Objective]
		metrics, st.ratios = append(metrics, m), st.ratios || m.Ratio != nil
		if m.DiffCI != nil {
			st.Lo, st.Hi = min(st.Lo, m.DiffCI[0]), max(st.Hi, m.DiffCI[1])
		}
	}
	if st.ratios {
		a, band := newAxis(metrics, 0), math.Log1p(2*r.Threshold)
		st.Scale = chart.Scale{Lo: math.Exp(min(a.lo, -band)), Hi: math.Exp(max(a.hi, band)), Log: true}
		for _, m := range metrics { // an estimate that has no interval yet
			if m.Ratio != nil {
				st.Lo, st.Hi = min(st.Lo, max(*m.Ratio, 0.01)), max(st.Hi, min(*m.Ratio, 100))
			}
		}
	}
	st.Scale = st.Padded(0.04)
	return st
}

// roundRatios are those that an axis may label, the most wanted first.
var roundRatios = []float64{1, 0.5, 2, 0.1, 10, 0.25, 4, 0.75, 1.5, 1.25, 0.9, 1.1, 0.6, 0.8, 1.2, 0.95, 1.05, 0.01, 100}

func (st strip) ticks() []float64 {
	if st.ratios {
		return st.Spaced(roundRatios, 17)
	}
	return st.Spaced(append([]float64{0}, st.Ticks(chart.Unit(st.metric, max(st.Hi, -st.Lo)))...), 24)
}

func (st strip) axis() *chart.Drawing {
	d := &chart.Drawing{}
	for _, v := range st.ticks() {
		if st.ratios {
			d.Below(st.At(v), terminal.Change(v))
		} else if st.Hi > st.Lo {
			d.Below(st.At(v), terminal.Difference(st.metric, v))
		}
	}
	return d
}

// draw shows an interval and its estimate. An end that is off the scale becomes an arrow.
func (st strip) draw(m verdict.Metric) *chart.Drawing {
	d := &chart.Drawing{}
	origin, estimate, interval := 0.0, m.Diff, m.DiffCI
	if st.ratios {
		origin, estimate, interval = 1, m.Ratio, m.CI
		d.Box("band", st.At(1-st.threshold), 0, st.At(1+st.threshold), 100)
	}
	for _, v := range st.ticks() {
		d.Line("grid", st.At(v), 0, st.At(v), 100)
	}
	d.Line("axis", st.At(origin), 0, st.At(origin), 100)
	if estimate == nil {
		return d
	}
	if interval != nil {
		d.Line("interval "+string(m.Verdict), st.At(interval[0]), 50, st.At(interval[1]), 50)
		if interval[0] < st.Lo {
			d.Mark(chart.Mark{Symbol: chart.Before, Class: string(m.Verdict)}, 0, 50, "")
		}
		if interval[1] > st.Hi {
			d.Mark(chart.Mark{Symbol: chart.Beyond, Class: string(m.Verdict)}, 100, 50, "")
		}
	}
	d.Mark(verdictMarks[m.Verdict], st.At(*estimate), 50, "")
	return d
}

// otherMetrics has a row for each valid arm, so that it holds any number of them.
func (s *section) otherMetrics(objective string) document.Section {
	arms := slices.DeleteFunc(slices.Clone(s.arms), func(c verdict.Comparison) bool { return !c.Valid })
	if len(arms) == 0 {
		return document.Section{}
	}
	t := document.Table{Layout: document.Wide, Columns: document.Columns("arm"), Rows: [][]document.Cell{document.Cells(results.Baseline)}}
	for _, c := range arms {
		t.Rows = append(t.Rows, document.Cells(c.Arm))
	}
	var absent []string
	for _, column := range shown {
		v, measured := s.baseline.Metrics[column.metric]
		some := func(c verdict.Comparison) bool {
			m := c.Metrics[column.metric]
			return m.Candidate != nil && *m.Candidate > 0
		}
		if !measured || column.metric == objective {
			continue
		}
		if v == 0 && !slices.ContainsFunc(arms, some) {
			absent = append(absent, verdict.Noun(column.metric))
			continue
		}
		t.Columns = append(t.Columns, document.Column{Title: column.title, Kind: document.Number})
		t.Rows[0] = append(t.Rows[0], document.Cell{Text: terminal.Amount(column.metric, v)})
		for i, c := range arms {
			t.Rows[i+1] = append(t.Rows[i+1], metricCell(column.metric, c.Metrics[column.metric]))
		}
	}
	part := document.Section{Title: "What else changed", Fold: document.Minor}
	if len(t.Columns) > 1 {
		part.Tables = []document.Table{t}
	}
	if part.Note = "Each change stands over its interval. ? is inconclusive."; len(absent) > 0 {
		part.Note += " Zero in every arm: " + verdict.List(absent, len(absent)) + "."
	}
	if len(arms) > 2*manyArms {
		part.Title, part.Fold = fmt.Sprintf("Other metrics of the %d valid arms", len(arms)), document.Closed
		return document.Section{Title: "What else changed", Sections: []document.Section{part}}
	}
	return part
}

// metricCell gives a change with its verdict, over its interval.
func metricCell(metric string, m verdict.Metric) document.Cell {
	shift, interval := figures(metric, m)
	if m.Verdict == verdict.Inconclusive && shift != "" { // the word is too wide for so many columns
		return document.Cell{Text: shift + " ?", Tone: document.Faint, Small: interval}
	}
	return document.Cell{Text: shift + " " + string(m.Verdict), Tone: document.Tone(m.Verdict), Small: interval}
}
