package report

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/dustin/go-humanize/english"

	"skewlab/internal/format"
	"skewlab/results"
	"skewlab/results/document"
	"skewlab/results/metric"
	"skewlab/results/verdict"
)

// intervalTable sets each arm's interval against the threshold. The heading is that of the typical values.
func (s *section) intervalTable(r *verdict.Report, heading string) document.Table {
	strip := s.newStrip(r)
	t := document.Table{Layout: document.Stacked, Columns: append(document.Columns("arm", heading, "change"),
		document.Column{Title: "interval", Kind: document.Range},
		document.Column{Title: "verdict", Kind: document.Word},
		document.Column{Kind: document.Drawn, Axis: strip.axis()},
	)}
	base := append(document.Cells(s.baselineName(), "", "", "", ""), document.Cell{Drawing: strip.draw(verdict.Metric{})})
	if v, ok := s.baseline.Metrics[r.Objective]; ok {
		base[1].Text = metric.Amount(r.Objective, v)
	}
	if !s.valid() {
		base[4] = verdictCell(verdict.Invalid)
	}
	t.Rows = append(t.Rows, base)
	for _, c := range s.arms {
		m := c.Metrics[r.Objective]
		shift, interval := figures(r.Objective, m)
		row := append(document.Cells(c.Arm, "", shift, interval),
			verdictCell(m.Verdict), document.Cell{Drawing: strip.draw(m)})
		if m.Candidate != nil {
			row[1].Text = metric.Amount(r.Objective, *m.Candidate)
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

// intervals is that table on a page, with the recommended arm marked.
func (s *section) intervals(r *verdict.Report) document.Section {
	t := s.intervalTable(r, metric.Noun(r.Objective))
	for _, row := range t.Rows[1:] {
		if row[0].Text == s.advice.Arm {
			row[0].Tone, row[0].Small = document.Strong, "recommended"
		}
	}
	part := document.Section{
		Title: title(r.Objective) + " against the baseline", Tables: []document.Table{t}, Items: s.remarks(r, anyRun),
	}
	if s.newStrip(r).ratios {
		side := map[metric.Direction]string{metric.Less: "Left", metric.More: "Right"}[metric.Of(r.Objective).Better]
		part.Note = fmt.Sprintf("The line is the baseline, and the band around it the threshold of %s. %s is better. "+
			"A change is taken inside each block, so it need not be the ratio of the two typical values.",
			format.Percent(r.Threshold), side)
	}
	return part
}

// otherMetricsTable has a row for each valid arm, so that it holds any number of them.
// The metrics that are zero throughout get a sentence instead of a column.
func (s *section) otherMetricsTable(objective string) (t document.Table, zero string) {
	arms := s.validArms()
	if len(arms) == 0 {
		return t, ""
	}
	t = document.Table{Layout: document.Wide, Columns: document.Columns("arm"), Turned: true, SmallTitle: "interval"}
	t.Rows = append(t.Rows, document.Cells(results.Baseline))
	for _, c := range arms {
		t.Rows = append(t.Rows, document.Cells(c.Arm))
	}
	var nouns []string
	for _, name := range metric.Shown(metric.InTable) {
		switch v, measured := s.baseline.Metrics[name]; {
		case !measured || name == objective:
		case s.zeroInEveryArm(name):
			nouns = append(nouns, metric.Noun(name))
		default:
			t.Columns = append(t.Columns, document.Column{Title: title(name), Kind: document.Number})
			t.Rows[0] = append(t.Rows[0], document.Cell{Text: metric.Amount(name, v)})
			for i, c := range arms {
				t.Rows[i+1] = append(t.Rows[i+1], metricCell(name, c.Metrics[name]))
			}
		}
	}
	if len(t.Columns) == 1 {
		t.Rows = nil
	}
	if len(nouns) > 0 {
		zero = "Zero in every arm: " + english.WordSeries(nouns, "and") + "."
	}
	return t, zero
}

func (s *section) zeroInEveryArm(name string) bool {
	return s.baseline.Metrics[name] == 0 && !slices.ContainsFunc(s.arms, func(c verdict.Comparison) bool {
		m := c.Metrics[name]
		return m.Candidate != nil && *m.Candidate > 0
	})
}

// otherMetrics is that table on a page.
func (s *section) otherMetrics(objective string) document.Section {
	t, zero := s.otherMetricsTable(objective)
	part := document.Section{
		Title: "What else changed", Fold: document.Minor, Tables: []document.Table{t},
		Note: "Each change stands over its interval. ? is inconclusive. " + zero,
	}
	arms := len(s.validArms())
	if arms > 2*manyArms {
		part.Title, part.Fold = fmt.Sprintf("Other metrics of the %d valid arms", arms), document.Closed
		return document.Section{Title: "What else changed", Sections: []document.Section{part}}
	}
	return part
}

const doubt = "even on its own cores the replay misses the measured time"

// projection sets the replayed times beside the measured ones. It has no verdicts, and so no colours.
func (s *section) projection(projection *verdict.Projection) document.Section {
	if len(s.projected) == 0 {
		return document.Section{}
	}
	t := document.Table{Layout: document.Wide, Columns: document.Columns(
		"arm", "cores", "measured", "replayed", "on "+english.Plural(projection.Cores, "core", ""), "range", "change",
	)}
	var doubtful []string
	for _, name := range s.names() {
		i := slices.IndexFunc(s.projected, func(a verdict.Projected) bool { return a.Arm == name })
		if i < 0 {
			continue
		}
		a := s.projected[i]
		row := document.Cells(name, strconv.Itoa(a.OwnCores), format.Millis(a.MeasuredMS),
			format.Millis(a.ReplayedMS), format.Millis(a.ProjectedMS),
			format.Millis(a.LowMS)+" to "+format.Millis(a.HighMS), "")
		if a.Ratio != nil {
			row[len(row)-1].Text = format.Change(*a.Ratio)
		}
		t.Rows = append(t.Rows, row)
		if a.Doubtful {
			doubtful = append(doubtful, name)
		}
	}
	part := document.Section{Title: "Projection, no verdict", Tables: []document.Table{t}}
	if len(doubtful) > 0 {
		part.Items = document.Lines(document.Warning,
			fmt.Sprintf("Distrust the projection of %s: %s.", list(doubtful), doubt))
	}
	return part
}

func verdictCell(v verdict.Verdict) document.Cell {
	return document.Cell{Text: string(v), Tone: document.Tone(v)}
}

// metricCell gives a change with its verdict, over its interval.
func metricCell(name string, m verdict.Metric) document.Cell {
	shift, interval := figures(name, m)
	if m.Verdict == verdict.Inconclusive && shift != "" { // the word is too wide for so many columns
		return document.Cell{Text: shift + " ?", Tone: document.Faint, Small: interval}
	}
	return document.Cell{Text: shift + " " + string(m.Verdict), Tone: document.Tone(m.Verdict), Small: interval}
}

// figures writes a metric's change and its interval, as far as they are known.
func figures(name string, m verdict.Metric) (shift, interval string) {
	if m.Diff != nil {
		shift = metric.Difference(name, *m.Diff)
	}
	byRatio := m.Ratio != nil && !metric.Of(name).Is(metric.Sparse)
	if byRatio {
		shift = format.Change(*m.Ratio)
	}
	switch {
	case m.Exact:
		interval = "exact"
	case byRatio && m.CI != nil:
		interval = format.Change(m.CI[0]) + " to " + format.Change(m.CI[1])
	case m.DiffCI != nil:
		interval = metric.Difference(name, m.DiffCI[0]) + " to " + metric.Difference(name, m.DiffCI[1])
	}
	return shift, interval
}

func title(name string) string { return metric.Of(name).Title }
