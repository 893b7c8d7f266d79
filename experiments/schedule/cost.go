package schedule

import (
	"cmp"
	"time"

	"skewlab/results"
	"skewlab/results/stats"
)

// Least is the least that a first verdict on every arm takes.
type Least struct {
	Launches, Executions int
	byArm                []int // the executions
}

// Cost gives the Least of a run that has yet to start.
func Cost(run *results.Run) Least {
	s := newState(&results.Run{Arms: run.Arms, Measure: run.Measure, Style: run.Style})
	least := Least{byArm: make([]int, len(run.Arms))}
	add := func(arm, executions int) {
		least.byArm[arm], least.Executions = least.byArm[arm]+executions, least.Executions+executions
	}
	if s.probing {
		least.Launches, s.probing, s.cold = 1, false, false
		add(0, 1)
	}
	for _, g := range s.groups() {
		for rounds := 0; rounds < g.fewest(); {
			round := s.round(g)
			for _, launch := range round {
				least.Launches++
				steps := launch.Steps
				if c := launch.Course; c != nil {
					steps = s.checks(c.Arms)
					for _, arm := range c.Arms {
						add(arm, max(0, c.Warmups-min(s.arms[arm].ChecksDue, 1))+c.Blocks)
					}
				}
				for _, step := range steps {
					add(step.Arm, 1)
					if step.Kind == results.CheckStep {
						s.arms[step.Arm].ChecksDue = 0
					}
				}
			}
			if measures(&round[0]) {
				rounds++
			}
		}
	}
	return least
}

// Pace is how long a job took before, in milliseconds.
type Pace struct {
	Trial  float64 // of an arm that has not run
	Launch float64 // beyond its executions
	byArm  map[[2]string]float64
}

// PaceOf takes the pace of an earlier run. Its Trial is 0 if nothing ran.
func PaceOf(earlier *results.Run) Pace {
	c := newClock(earlier)
	pace := Pace{Trial: stats.Median(c.trial), Launch: c.overhead, byArm: map[[2]string]float64{}}
	for i, arm := range earlier.Arms {
		pace.byArm[[2]string{arm.Name, arm.Cell.String()}] = c.trial[i]
	}
	return pace
}

// Cost is the package's Cost at this pace, which may show that the job will run cold, and the time that it takes.
func (p Pace) Cost(run *results.Run) (Least, time.Duration) {
	planned := *run
	if planned.Measure.Mode == "auto" && p.Trial >= longJob {
		planned.Measure.Mode = "cold"
	}
	least := Cost(&planned)
	ms := float64(least.Launches) * p.Launch
	for i, arm := range run.Arms {
		ms += float64(least.byArm[i]) * (cmp.Or(p.byArm[[2]string{arm.Name, arm.Cell.String()}], p.Trial) + stepGap)
	}
	return least, duration(ms)
}
