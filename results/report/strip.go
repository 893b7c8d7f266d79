package report

import (
	"math"

	"skewlab/internal/format"
	"skewlab/results/document/chart"
	"skewlab/results/metric"
	"skewlab/results/verdict"
)

var verdictMarks = map[verdict.Verdict]chart.Mark{
	verdict.Better: {Symbol: chart.Down, Class: "better"}, verdict.Worse: {Symbol: chart.Up, Class: "worse"},
	verdict.Same:         {Symbol: chart.Square, Class: "same"},
	verdict.Inconclusive: {Symbol: chart.Circle, Class: "inconclusive hollow"},
}

// strip draws intervals on one scale: of ratios or, where the baseline is zero, of differences.
type strip struct {
	chart.Scale
	ratios    bool
	objective string
	threshold float64
}

func (s *section) newStrip(r *verdict.Report) strip {
	var metrics []verdict.Metric
	st := strip{objective: r.Objective, threshold: r.Threshold}
	for _, c := range s.arms {
		m := c.Metrics[r.Objective]
		metrics, st.ratios = append(metrics, m), st.ratios || m.Ratio != nil
		if m.DiffCI != nil {
			st.Lo, st.Hi = min(st.Lo, m.DiffCI[0]), max(st.Hi, m.DiffCI[1])
		}
	}
	if st.ratios {
		lo, hi := logRange(metrics)
		band := math.Log1p(2 * r.Threshold)
		st.Scale = chart.Scale{Lo: math.Exp(min(lo, -band)), Hi: math.Exp(max(hi, band)), Log: true}
		for _, m := range metrics { // an estimate that has no interval yet
			if m.Ratio != nil {
				st.Lo, st.Hi = min(st.Lo, max(*m.Ratio, 0.01)), max(st.Hi, min(*m.Ratio, 100))
			}
		}
	}
	st.Scale = st.Padded(0.04)
	return st
}

// logRange covers the log of every estimate, and the intervals as far as they leave the estimates room.
func logRange(metrics []verdict.Metric) (lo, hi float64) {
	const least, most = 0.1, 5.0
	reach := least
	for _, m := range metrics {
		if m.Ratio != nil {
			reach = max(reach, min(math.Abs(math.Log(*m.Ratio)), most))
		}
	}
	lo, hi = -reach/3, reach/3
	for _, m := range metrics {
		if m.CI != nil {
			lo, hi = min(lo, max(math.Log(m.CI[0]), -2*reach)), max(hi, min(math.Log(m.CI[1]), 2*reach))
		}
	}
	return lo, hi
}

// roundRatios are those that an axis may label, the most wanted first.
var roundRatios = []float64{1, 0.5, 2, 0.1, 10, 0.25, 4, 0.75, 1.5, 1.25, 0.9, 1.1, 0.6, 0.8, 1.2, 0.95, 1.05, 0.01, 100}

func (st strip) ticks() []float64 {
	if st.ratios {
		return st.Spaced(roundRatios, 17)
	}
	return st.Spaced(append([]float64{0}, st.Ticks(chart.Unit(st.objective, max(st.Hi, -st.Lo)))...), 24)
}

func (st strip) axis() *chart.Drawing {
	d := &chart.Drawing{}
	for _, v := range st.ticks() {
		if st.ratios {
			d.Below(st.At(v), format.Change(v))
		} else if st.Hi > st.Lo {
			d.Below(st.At(v), metric.Difference(st.objective, v))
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
