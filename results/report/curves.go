package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"skewlab/internal/format"
	"skewlab/internal/input"
	"skewlab/results"
	"skewlab/results/document"
	"skewlab/results/document/chart"
	"skewlab/results/metric"
	"skewlab/results/verdict"
)

var baselineMark = chart.Mark{Symbol: chart.Circle, Class: "base"}

// point is one value of a numeric variable.
type point struct {
	value    string
	x, y     float64
	interval *[2]float64
	verdict  verdict.Verdict // none for the baseline
}

// curves draws the objective against each variable that has numbers for values.
func (s *section) curves(rec *record) document.Section {
	base, measured := s.baseline.Metrics[rec.Objective]
	if !measured {
		return document.Section{}
	}
	var variables []string
	points := map[string][]point{}
	for _, c := range s.arms {
		arm, m := rec.run.Arms[s.place(rec, c.Arm)], c.Metrics[rec.Objective]
		if arm.Variable == "" || m.Diff == nil { // an invalid arm has no figures
			continue
		}
		if points[arm.Variable] == nil {
			variables = append(variables, arm.Variable)
			points[arm.Variable] = []point{{value: s.baselineValue(rec, arm.Variable), y: base}}
		}
		points[arm.Variable] = append(points[arm.Variable], levelled(arm.Value, base, m))
	}
	part := document.Section{
		Title: title(rec.Objective) + " by value", Legend: []document.Key{{Mark: baselineMark, Text: results.Baseline}},
		Note: "Each point is the baseline's typical value, moved by the change that was measured, " +
			"with its interval. The band is the threshold.",
	}
	seen := map[verdict.Verdict]bool{}
	for _, variable := range variables {
		if curve := numeric(points[variable]); len(curve) > 1 {
			drawing := drawCurve(rec.Report, variable, base, curve)
			part.Figures = append(part.Figures, document.Figure{Title: variable, Drawing: drawing})
			for _, p := range curve {
				seen[p.verdict] = true
			}
		}
	}
	for _, v := range []verdict.Verdict{verdict.Better, verdict.Same, verdict.Worse, verdict.Inconclusive} {
		if seen[v] {
			part.Legend = append(part.Legend, document.Key{Mark: verdictMarks[v], Text: string(v)})
		}
	}
	return part
}

// levelled sets an arm against the baseline's one level. Arms that were settled in different
// launches met a colder or a warmer JVM, so their own times would not make one curve.
func levelled(value string, base float64, m verdict.Metric) point {
	p := point{value: value, y: max(base+*m.Diff, 0), verdict: m.Verdict}
	if m.Ratio != nil {
		p.y = base * *m.Ratio
	}
	if m.CI != nil {
		p.interval = &[2]float64{base * m.CI[0], base * m.CI[1]}
	} else if m.DiffCI != nil {
		p.interval = &[2]float64{base + m.DiffCI[0], base + m.DiffCI[1]}
	}
	return p
}

// baselineValue is "" where the experiment leaves the variable to a default.
func (s *section) baselineValue(rec *record, variable string) string {
	for _, p := range s.curve {
		if variable == "salt" && p.Arm == results.Baseline {
			return fmt.Sprint(p.Factor)
		}
	}
	// Settings hold thresholds as they were scaled, and the arms' values do not.
	value := gjson.GetBytes(rec.run.Experiment, "baseline."+gjson.Escape(variable))
	if value.Exists() || rec.run.Scale > 0 && rec.run.Scale < 1 {
		return value.String()
	}
	return rec.run.Arms[s.place(rec, results.Baseline)].Settings[variable]
}

// numeric keeps the points whose values are numbers, in their order.
func numeric(points []point) []point {
	var values []string
	for _, p := range points {
		values = append(values, p.value)
	}
	var kept []point
	xs := numbers(values)
	for _, p := range points {
		if x, ok := xs[p.value]; ok {
			p.x = x
			kept = append(kept, p)
		}
	}
	slices.SortStableFunc(kept, func(a, b point) int { return cmp.Compare(a.x, b.x) })
	return kept
}

func drawCurve(r *verdict.Report, variable string, base float64, points []point) *chart.Drawing {
	first, last := points[0].x, points[len(points)-1].x
	across := chart.Scale{Lo: first, Hi: last, Log: first > 0 && last >= 8*first}.Padded(0.06)
	widest, highest, top := 0, base, base*(1+r.Threshold)
	wanted, labels := []float64{first, last}, map[float64]string{}
	for _, p := range points {
		highest = max(highest, p.y)
		if p.interval != nil {
			top = max(top, p.interval[1])
		}
		wanted, labels[p.x] = append(wanted, p.x), format.Truncate(p.value, 10)
		widest = max(widest, len(labels[p.x]))
	}
	up := chart.FromZero(max(highest, min(top, 2*highest)))
	plot := chart.NewPlot(title(r.Objective)+" against "+variable, r.Objective, up)
	plot.Box("band", 0, plot.Y(base*(1-r.Threshold)), 100, plot.Y(base*(1+r.Threshold)))
	plot.Line("level", 0, plot.Y(base), 100, plot.Y(base))
	for _, x := range across.Spaced(wanted, 3*float64(widest)+3) { // a phone has room for some thirty digits
		plot.Below(across.At(x), labels[x])
	}
	for i, p := range points[1:] {
		plot.Line("trend", across.At(points[i].x), plot.Y(points[i].y), across.At(p.x), plot.Y(p.y))
	}
	for _, p := range points {
		x := across.At(p.x)
		if p.interval != nil {
			plot.Line("interval "+string(p.verdict), x, plot.Y(p.interval[0]), x, plot.Y(p.interval[1]))
			if p.interval[1] > up.Hi {
				plot.Mark(chart.Mark{Symbol: chart.Above, Class: string(p.verdict)}, x, 0, "")
			}
		}
		hint := variable + "=" + p.value + ": " + metric.Amount(r.Objective, p.y)
		plot.Mark(cmp.Or(verdictMarks[p.verdict], baselineMark), x, plot.Y(p.y), hint)
	}
	return &plot.Drawing
}

// readers read each way in which a variable's value can be a number.
var readers = []func(text string) (float64, error){
	func(text string) (float64, error) { return strconv.ParseFloat(text, 64) },
	read[input.Share], read[input.Count], read[input.Size], read[input.Duration],
}

func read[T ~int64 | ~float64, P interface {
	*T
	UnmarshalText([]byte) error
}](text string) (float64, error) {
	var v T
	err := P(&v).UnmarshalText([]byte(text))
	return float64(v), err
}

// numbers reads the values of one variable in the way that suits most of them, and leaves out the
// others. So too a negative one, which for Spark means "off" and has no place on a scale.
func numbers(values []string) map[string]float64 {
	var best map[string]float64
	for _, reader := range readers {
		found := map[string]float64{}
		for _, value := range values {
			if v, err := reader(strings.TrimSpace(value)); err == nil && v >= 0 && v < 1e300 {
				found[value] = v
			}
		}
		if len(found) > len(best) {
			best = found
		}
	}
	return best
}
