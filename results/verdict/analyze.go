package verdict

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"skewlab/results"
)

// Analyze compares each arm with its baseline. A run without Launches is taken as trials that were
// made elsewhere: they get one look, and their results are not compared.
func Analyze(run *results.Run) *Report {
	s := newStudy(run)
	r := &Report{
		Version: 1, Name: run.Name, Spark: run.Spark, Stopped: run.Stopped, WallMS: run.SpentMS(),
		Objective: s.objective, Threshold: run.Measure.Threshold, Alpha: s.alpha,
		Comparisons: []Comparison{},
		Notes:       append([]string{}, run.Notes...),
	}
	launches, metrics := map[int]bool{}, map[string]bool{s.objective: true}
	for _, launch := range run.Launches {
		launches[launch.Number] = true
	}
	for _, t := range run.Trials {
		launches[t.Launch] = true
		if t.Status == results.OK {
			r.Trials++
			for metric := range t.Metrics {
				metrics[metric] = true
			}
		}
	}
	r.Launches = len(launches)
	r.addUsage(run)
	if r.Trials > 0 && (s.foreign() || !run.Measure.Check) {
		r.Notes = append(r.Notes, "Results were not compared, so an arm may have returned other rows than its baseline.")
	}

	names := slices.Sorted(maps.Keys(metrics))
	found, compared := make([]finding, len(s.arms)), make([]Comparison, len(s.arms))
	var baselines []int
	results.InParallel(len(s.arms), func(arm int) {
		if !s.isBaseline(arm) {
			compared[arm], found[arm] = s.compare(arm, names)
		}
	})
	for arm := range s.arms {
		if s.isBaseline(arm) {
			baselines = append(baselines, arm)
		} else {
			r.Comparisons = append(r.Comparisons, compared[arm])
		}
	}
	r.Baselines, r.Recommendations = make([]Baseline, len(baselines)), make([]Recommendation, len(baselines))
	results.InParallel(len(baselines), func(i int) {
		r.Baselines[i], r.Recommendations[i] = s.baseline(baselines[i], names), s.recommend(baselines[i], found, compared)
	})
	for i, arm := range baselines {
		if curve := s.saltCurve(arm, r.Baselines[i], compared); len(curve.Points) > 0 {
			r.SaltCurves = append(r.SaltCurves, curve)
		}
	}
	r.MoreBudgetMS = s.moreBudget(found)
	return r
}

func (s *study) cell(arm int) results.Cell {
	if cell := s.run.Arms[arm].Cell; cell != nil {
		return cell
	}
	return results.Cell{}
}

func (s *study) script(arm int) Script {
	a := s.run.Arms[arm]
	return Script{Setup: a.Setup, SQL: a.SQL, Args: a.Args, Masked: a.Masked}
}

func (s *study) baseline(arm int, metrics []string) Baseline {
	r := &s.arms[arm]
	b := Baseline{Cell: s.cell(arm), Metrics: map[string]float64{}, Problems: append([]string{}, r.problems...), Notes: append([]string{}, r.notes...)}
	b.Script = s.script(arm)
	// The warmest launches give the baseline's figures, as they give the arms'.
	warmups := 0
	for _, in := range r.sittings {
		if len(in.ok) > 0 && !s.foreign() {
			warmups = max(warmups, len(in.warmups))
		}
	}
	warmest := slices.DeleteFunc(slices.Clone(r.sittings), func(in *sitting) bool { return len(in.warmups) < warmups })
	for _, metric := range metrics {
		if values := valuesOf(warmest, metric); len(values) > 0 && s.valid(arm) {
			b.Metrics[metric] = values.typical(!kindOf(metric).sparse && values.positive())
		}
	}
	return b
}

// compare gives an arm's comparison, and its finding on the objective.
func (s *study) compare(arm int, metrics []string) (Comparison, finding) {
	r, a := &s.arms[arm], s.run.Arms[arm]
	c := Comparison{
		Cell: s.cell(arm), Arm: a.Name, Changes: a.Changes, Valid: s.valid(arm), Metrics: map[string]Metric{},
		Problems: append([]string{}, r.problems...), Notes: append([]string{}, r.notes...), Script: s.script(arm),
	}
	if !c.Valid {
		for _, metric := range metrics {
			c.Metrics[metric] = Metric{Verdict: Invalid}
		}
		return c, finding{verdict: Invalid}
	}
	var objective finding
	for _, metric := range metrics {
		f := s.find(arm, metric)
		m := s.metric(f)
		if metric == s.objective {
			if objective = f; !f.settled() {
				more := s.moreLaunches(arm)
				m.MoreLaunches, m.MoreAtLeast = more.launches, more.atLeast
			}
		} else if f.n == 0 {
			continue
		}
		c.Metrics[metric] = m
	}
	c.Summary, c.HiddenGain = s.summary(c.Metrics), s.hiddenGain(c.Metrics)
	c.Notes = append(c.Notes, s.caveats(arm, objective, len(r.units) > 0)...)
	return c, objective
}

func (s *study) caveats(arm int, f finding, paired bool) []string {
	var notes []string
	add := func(when bool, note string) {
		if when && f.n > 0 {
			notes = append(notes, note)
		}
	}
	add(s.arms[arm].unchecked, "its result has not been compared with the baseline's yet, so it has no verdict")
	add(s.run.Arms[arm].OwnResult, "its result is its own, so it is not compared with the baseline's and never recommended")
	add(!paired, "it shares no block with the baseline, so the change cannot be told from whatever else differed between their runs")
	add(f.bias.drifting && !f.settled(), "it was still drifting against the baseline after its warm-ups")
	if s.run.Arms[arm].Name == results.Control {
		add(f.verdict == Better || f.verdict == Worse, "it is the baseline again and yet differs from it, so distrust differences of this size")
		add(f.logs && f.alpha > 0, fmt.Sprintf("it is the baseline again, so it shows the noise floor: changes of up to %s cannot be told from none",
			Percent(max(1-f.asRatio(f.lo), f.asRatio(f.hi)-1))))
	}
	return notes
}

// Resources are the metrics in which a summary names gains and costs.
var Resources = []string{results.RuntimeMS, results.CPUMS, results.GCMS, results.ShuffleWriteBytes, results.DiskSpillBytes}

// summary says what was shown about the objective, and at what price or gain in other resources.
func (s *study) summary(metrics map[string]Metric) string {
	main := metrics[s.objective]
	if main.Verdict == Inconclusive {
		return ""
	}
	var gains, costs []string
	for _, metric := range Resources {
		switch m := metrics[metric]; {
		case metric == s.objective:
		case m.Verdict == Better:
			gains = append(gains, change(metric, m))
		case m.Verdict == Worse:
			costs = append(costs, change(metric, m))
		}
	}
	text := change(s.objective, main)
	switch {
	case main.Verdict == Same:
		text = fmt.Sprintf("the same %s, within %s", Noun(s.objective), Percent(s.run.Measure.Threshold))
	case s.objective == results.RuntimeMS && main.Ratio != nil && main.Verdict == Better:
		text = Percent(1-*main.Ratio) + " faster"
	case s.objective == results.RuntimeMS && main.Ratio != nil:
		text = Percent(*main.Ratio-1) + " slower"
	}
	if len(gains) > 0 {
		text += ", with " + list(gains)
	}
	if len(costs) > 0 && main.Verdict == Better {
		text += ", for " + list(costs)
	} else if len(costs) > 0 {
		text += ", and " + list(costs)
	}
	return text
}

func change(metric string, m Metric) string {
	switch {
	case m.Ratio == nil:
		return Noun(metric) + " where the baseline has none"
	case *m.Ratio == 0:
		return "no " + Noun(metric)
	case *m.Ratio < 1:
		return Percent(1-*m.Ratio) + " less " + Noun(metric)
	}
	return Percent(*m.Ratio-1) + " more " + Noun(metric)
}

// Percent writes a share with no more digits than it deserves. It never rounds up to 100%.
func Percent(share float64) string {
	percent := math.Round(share * 100)
	if size := math.Abs(share); size < 0.0995 || size < 1 && size >= 0.995 {
		percent = max(-99.9, min(math.Round(share*1000)/10, 99.9))
	}
	return strconv.FormatFloat(percent, 'f', -1, 64) + "%"
}
