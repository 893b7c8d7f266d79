package verdict

import (
	"cmp"
	"maps"
	"slices"

	"skewlab/results"
	"skewlab/results/metric"
	"skewlab/results/stats"
)

// Analyze compares each arm with its baseline. A run without Launches is taken as trials that were
// made elsewhere: they get one look, and their results are not compared.
func Analyze(run *results.Run) *Report {
	s := newStudy(run)
	r, metrics := s.overview()
	judged, compared := make([]judgement, len(s.arms)), make([]Comparison, len(s.arms))
	results.InParallel(len(s.arms), func(arm int) {
		if !s.isBaseline(arm) {
			compared[arm], judged[arm] = s.compare(arm, metrics)
		}
	})
	var baselines []int
	for arm := range s.arms {
		if s.isBaseline(arm) {
			baselines = append(baselines, arm)
		} else {
			r.Comparisons = append(r.Comparisons, compared[arm])
		}
	}
	r.Baselines, r.Recommendations = make([]Baseline, len(baselines)), make([]Recommendation, len(baselines))
	results.InParallel(len(baselines), func(i int) {
		r.Baselines[i] = s.baseline(baselines[i], metrics)
		r.Recommendations[i] = s.recommend(baselines[i], judged, compared)
	})
	for i, arm := range baselines {
		if curve := s.saltCurve(arm, r.Baselines[i], compared); len(curve.Points) > 0 {
			r.SaltCurves = append(r.SaltCurves, curve)
		}
	}
	r.MoreBudgetMS = s.moreBudget(judged)
	return r
}

// overview starts a report with what holds for the whole run, and lists the metrics of its trials.
func (s *study) overview() (*Report, []string) {
	run := s.run
	r := &Report{
		Version: 1, Name: run.Name, Spark: run.Spark, Stopped: run.Stopped, WallMS: run.SpentMS(),
		Objective: s.objective, Threshold: run.Measure.Threshold, Alpha: s.alpha,
		Comparisons: []Comparison{}, Usage: usage(run), Machine: machine(run), Notes: Recorded(run.Notes...),
	}
	launches, metrics := map[int]bool{}, map[string]bool{s.objective: true}
	for _, launch := range run.Launches {
		launches[launch.Number] = true
	}
	for _, t := range run.Trials {
		launches[t.Launch] = true
		if t.Status == results.OK {
			r.Trials++
			for name := range t.Metrics {
				metrics[name] = true
			}
		}
	}
	r.Launches = len(launches)
	if r.Usage != nil && r.Usage.Queue != "" {
		r.Notes = append(r.Notes, Note{Kind: QueueUsage, Usage: r.Usage})
	}
	if text := run.Tolerates.Note(); text != "" {
		r.Notes = append(r.Notes, Note{Text: text})
	}
	if r.Trials > 0 && (s.imported() || !run.Measure.Check) {
		r.Notes = append(r.Notes, Note{Kind: ResultsNotCompared})
	}
	return r, slices.Sorted(maps.Keys(metrics))
}

func (s *study) cell(arm int) results.Cell {
	if cell := s.run.Arms[arm].Cell; cell != nil {
		return cell
	}
	return results.Cell{}
}

func (s *study) script(arm int) Script {
	a := s.run.Arms[arm]
	return Script{Setup: a.Setup, SQL: a.SQL, Args: a.Args, Source: a.Source, Masked: a.Masked}
}

func (s *study) baseline(arm int, metrics []string) Baseline {
	r := &s.arms[arm]
	b := Baseline{
		Cell: s.cell(arm), Metrics: map[string]float64{}, Script: s.script(arm),
		Problems: append([]Note{}, r.problems...), Notes: append([]Note{}, r.notes...),
	}
	// The warmest launches give the baseline's figures, as they give the arms'.
	warmups := 0
	for _, in := range r.launches {
		if len(in.ok) > 0 && !s.imported() {
			warmups = max(warmups, in.warmth())
		}
	}
	colder := func(in *launchTrials) bool { return in.warmth() < warmups }
	warmest := slices.DeleteFunc(slices.Clone(r.launches), colder)
	for _, name := range metrics {
		if values := valuesOf(warmest, name); len(values) > 0 && s.valid(arm) {
			b.Metrics[name] = values.typical(!metric.Of(name).Is(metric.Sparse) && values.positive())
		}
	}
	return b
}

// compare gives an arm's comparison, and its judgement on the objective.
func (s *study) compare(arm int, metrics []string) (Comparison, judgement) {
	r, a := &s.arms[arm], s.run.Arms[arm]
	c := Comparison{
		Cell: s.cell(arm), Arm: a.Name, Changes: a.Changes, Valid: s.valid(arm), Metrics: map[string]Metric{},
		Problems: append([]Note{}, r.problems...), Notes: append([]Note{}, r.notes...), Script: s.script(arm),
	}
	if s.checked(arm) {
		c.Checked, c.LeftOut = true, r.result.LeftOut
	}
	if !c.Valid {
		for _, name := range metrics {
			c.Metrics[name] = Metric{Verdict: Invalid}
		}
		return c, judgement{verdict: Invalid}
	}
	c.Ahead = r.ahead
	if r.setAside {
		c.SetAside, c.Notes = true, append(c.Notes, Note{Kind: SetAside})
	}
	var objective judgement
	for _, name := range metrics {
		f := s.find(arm, name)
		m := s.reported(f)
		if name == s.objective {
			objective = f
			if !f.settled() && !c.SetAside {
				more := s.moreLaunches(arm)
				m.MoreLaunches, m.MoreAtLeast = more.launches, more.atLeast
			}
		} else if f.n == 0 {
			continue
		}
		c.Metrics[name] = m
	}
	c.Summary, c.HiddenGain = s.summary(c.Metrics), s.hiddenGain(c.Metrics)
	c.Notes = append(c.Notes, s.caveats(arm, objective)...)
	return c, objective
}

// caveats says what limits the verdict of a valid arm.
func (s *study) caveats(arm int, f judgement) []Note {
	if f.n == 0 {
		return nil
	}
	var notes []Note
	add := func(kind NoteKind, holds bool) {
		if holds {
			notes = append(notes, Note{Kind: kind})
		}
	}
	a, r := s.run.Arms[arm], &s.arms[arm]
	add(ResultPending, r.unchecked)
	add(CodeUnchecked, s.untrusted(arm))
	add(OwnResult, a.OwnResult)
	add(Unpaired, len(r.units) == 0)
	add(Drifting, f.bias.drifting && !f.settled())
	add(ControlDiffers, a.Name == results.Control && (f.verdict == Better || f.verdict == Worse))
	if a.Name == results.Control && f.logs && f.alpha > 0 {
		notes = append(notes, Note{Kind: NoiseFloor, Noise: max(1-f.asRatio(f.lo), f.asRatio(f.hi)-1)})
	}
	return notes
}

// summary is nil while the objective is inconclusive.
func (s *study) summary(metrics map[string]Metric) *Summary {
	change := func(name string) Change { return Change{name, metrics[name].Verdict, metrics[name].Ratio} }
	summary := &Summary{Objective: change(s.objective), Threshold: s.run.Measure.Threshold}
	if summary.Objective.Verdict == Inconclusive {
		return nil
	}
	for _, name := range metric.Shown(metric.InAnswer) {
		switch c := change(name); {
		case name == s.objective:
		case c.Verdict == Better:
			summary.Gains = append(summary.Gains, c)
		case c.Verdict == Worse:
			summary.Costs = append(summary.Costs, c)
		}
	}
	return summary
}

// usage adds up the cluster's accounts of a run's launches, if it ran on a cluster.
func usage(run *results.Run) *Usage {
	var u *Usage
	for _, launch := range run.Launches {
		app := launch.Application
		if app == nil {
			continue
		}
		u = cmp.Or(u, &Usage{QuietWaitMS: run.WaitedMS})
		u.Queue = cmp.Or(app.Queue, u.Queue)
		u.QueuedMS += app.QueuedMS
		u.VcoreSeconds += app.VcoreSeconds
		u.MemoryMBSeconds += app.MemoryMBSeconds
	}
	return u
}

// machine averages what the counted trials had of this machine, if they ran on it.
func machine(run *results.Run) *results.Machine {
	var cores, free []float64
	for _, launch := range run.Launches {
		if m := launch.Machine; m != nil {
			cores, free = append(cores, float64(m.Cores)), append(free, m.FreeCores)
		}
	}
	if cores == nil {
		return nil
	}
	all := slices.Max(cores) // an arm may have fewer
	return &results.Machine{Cores: int(all), FreeCores: all * stats.Mean(free) / stats.Mean(cores)}
}

// hiddenGain says that an arm's longest task shrank and its runtime did not, as happens when a few
// cores are busy either way. It only points to a projection, so a large estimate is enough.
func (s *study) hiddenGain(metrics map[string]Metric) bool {
	const large = 0.75
	task, wall := metrics[metric.LongestTaskMS], metrics[metric.RuntimeMS]
	if s.imported() || task.Ratio == nil || wall.CI == nil {
		return false
	}
	return (task.Verdict == Better || *task.Ratio < large) && wall.Verdict != Better && *wall.Ratio >= 1-s.run.Measure.Threshold
}
