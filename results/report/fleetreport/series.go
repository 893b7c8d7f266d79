package fleetreport

import (
	"slices"

	"skewlab/internal/format"
	"skewlab/results/document"
	"skewlab/results/document/chart"
	"skewlab/results/fleet"
	"skewlab/results/metric"
	"skewlab/results/stats"
)

// series shows each followed metric of a job's whole runs: as charts on a page, and else as lines of blocks.
func series(j *fleet.Job, page bool) (s document.Section) {
	runs := j.Series()
	t := document.Table{Columns: append(document.Columns("", "first", "median", "last"), document.Column{Kind: document.Word})}
	for _, name := range fleet.Followed {
		values, title := fleet.Values(runs, name), metric.Of(name).Title
		first, median := metric.Amount(name, values[0]), metric.Amount(name, stats.Median(values))
		if page {
			s.Figures = append(s.Figures, document.Figure{Title: title, Caption: "median " + median, Drawing: plot(j, runs, name)})
		} else {
			t.Rows = append(t.Rows, document.Cells(title, first, median, metric.Amount(name, values[len(values)-1]), blocks(values)))
		}
	}
	s.Tables = []document.Table{t}
	return s
}

// blocks draws values from zero, so that noise looks small. Where they share a block, it shows their median.
func blocks(values []float64) string {
	const most = 40
	levels := []rune("▁▂▃▄▅▆▇█")
	var medians []float64
	for some := range slices.Chunk(values, (len(values)+most-1)/most) {
		medians = append(medians, stats.Median(some))
	}
	scale := chart.FromZero(slices.Max(medians))
	line := make([]rune, len(medians))
	for i, v := range medians {
		line[i] = levels[int(scale.At(v)/100*float64(len(levels)))]
	}
	return string(line)
}

func plot(j *fleet.Job, runs []*fleet.Run, name string) *chart.Drawing {
	const mostMarks = 120
	first, last := runs[0].Started, runs[len(runs)-1].Started
	across := chart.Scale{Lo: float64(first.UnixMilli()), Hi: float64(last.UnixMilli())}.Padded(0.03)
	p := chart.NewPlot(say("%s of %s", metric.Of(name).Title, format.Plural(len(runs), "run")), name,
		chart.FromZero(slices.Max(fleet.Values(runs, name))))
	if j.Shift != nil {
		for _, m := range append([]fleet.Move{j.Shift.Move}, j.Shift.Others...) {
			if at := across.At(float64(m.At.UnixMilli())); m.Metric == name {
				p.Line("level", at, 0, at, 100)
			}
		}
	}
	mark := chart.Mark{Symbol: chart.Circle, Class: "s1"}
	if len(runs) > mostMarks/4 {
		mark.Symbol = chart.Dot
	}
	for some := range slices.Chunk(runs, (len(runs)+mostMarks-1)/mostMarks) {
		r := slices.MaxFunc(some, func(a, b *fleet.Run) int { return int(a.Value(name) - b.Value(name)) }) // so that no spike is lost
		hint := r.Started.Format(timeLayout) + ": " + metric.Amount(name, r.Value(name))
		p.Mark(mark, across.At(float64(r.Started.UnixMilli())), p.Y(r.Value(name)), hint)
	}
	p.Below(0, first.Format(dayLayout))
	p.Below(100, last.Format(dayLayout))
	return &p.Drawing
}
