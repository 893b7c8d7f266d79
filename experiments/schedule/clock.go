package schedule

import (
	"slices"

	"skewlab/results"
	"skewlab/results/metric"
	"skewlab/results/stats"
)

const (
	stepGap   = 250 // untimed work between two steps, in milliseconds
	checkCost = 1.3 // a check's time, as a multiple of a trial's
	recent    = 5   // launches that speak for the next
)

// clock predicts how long launches take, in milliseconds. Before any has run, it gives each step 1 ms, so that anything fits.
type clock struct {
	trial    []float64 // by arm
	overhead float64   // of a launch: its start, its end and the slowness of its first executions
}

func newClock(run *results.Run) clock {
	c := clock{trial: trialTimes(run)}
	c.overhead = c.launchOverhead(run)
	return c
}

// trialTimes gives each arm the median of its last trials, or else its last warm-up or check, or else the other arms' median.
func trialTimes(run *results.Run) []float64 {
	times := make([]float64, len(run.Arms))
	index := results.IndexArms(run.Arms)
	counted, warmup := make([][]float64, len(run.Arms)), make([]float64, len(run.Arms))
	for i, t := range slices.Backward(run.Trials) {
		// A JVM's first execution is so slow that a run which fits its budget would seem not to.
		first := i == 0 || run.Trials[i-1].Launch != t.Launch
		arm := index.Find(t.Arm, t.Cell)
		switch {
		case arm < 0:
		case t.Status == results.OK && len(counted[arm]) < 2*recent:
			counted[arm] = append(counted[arm], t.Metrics[metric.RuntimeMS])
		case t.Status == results.Warmup && warmup[arm] == 0 && !first:
			warmup[arm] = t.Metrics[metric.RuntimeMS]
		}
	}
	for _, launch := range run.Launches {
		for i, check := range launch.Checks {
			ms := float64(check.MS) / checkCost
			if warmup[check.Arm] == 0 && (i > 0 || ms >= longJob) {
				warmup[check.Arm] = ms
			}
		}
	}
	var known []float64
	for arm := range times {
		times[arm] = warmup[arm]
		if len(counted[arm]) > 0 {
			times[arm] = stats.Median(counted[arm])
		}
		if times[arm] > 0 {
			known = append(known, times[arm])
		}
	}
	for arm := range times {
		if times[arm] == 0 {
			times[arm] = stats.Median(known)
		}
	}
	return times
}

func (c clock) launchOverhead(run *results.Run) float64 {
	// A failed step may have taken any time, and later steps none.
	troubled := map[int]bool{}
	for _, t := range run.Trials {
		if t.Status == results.Failed || t.Status == results.Timeout || t.Status == results.Disturbed && run.Style != results.Steered {
			troubled[t.Launch] = true
		}
	}
	// The first launch counts only while it is alone, since it may have had no class archive.
	var overheads []float64
	for i, launch := range slices.Backward(run.Launches) {
		if launch.Cut != "" || troubled[launch.Number] || len(overheads) == recent || i == 0 && len(overheads) > 0 {
			continue
		}
		overhead := max(0, float64(launch.WallMS)-c.steps(launch.Steps))
		if launch.ArchiveMS > 0 { // the launches that have its archive start in about half the time
			overhead /= 2
		}
		overheads = append(overheads, overhead)
	}
	if len(overheads) == 0 && len(run.Launches) == 1 && len(troubled) == 0 {
		// A first launch that was cut still shows what starting one costs.
		steps := run.Launches[0].Steps
		return max(0, float64(run.Launches[0].WallMS)-c.steps(steps[:min(len(run.Trials), len(steps))]))
	}
	return stats.Median(overheads)
}

func (c clock) step(arm int, kind results.StepKind) float64 {
	switch {
	case c.trial[arm] == 0:
		return 1
	case kind == results.CheckStep:
		return checkCost*c.trial[arm] + stepGap
	}
	return c.trial[arm] + stepGap
}

func (c clock) steps(steps []results.Step) float64 {
	total := 0.0
	for _, step := range steps {
		total += c.step(step.Arm, step.Kind)
	}
	return total
}

func (c clock) launch(l results.Launch) float64 { return c.overhead + c.steps(l.Steps) }

// cost is the expected time of a group's round, without checks, which run once.
func (s *state) cost(g group) float64 {
	arms := slices.Concat(s.cells(g)...)
	total := s.clock.overhead
	if g.apart {
		total *= float64(len(arms))
	}
	for _, arm := range arms {
		total += float64(g.warmups+g.blocks) * s.clock.step(arm, results.MeasureStep)
	}
	return total
}
