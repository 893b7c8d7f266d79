package schedule_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"skewlab/experiments/schedule"
	"skewlab/internal/testfiles"
	"skewlab/results"
	"skewlab/results/metric"
	"skewlab/results/verdict"
)

// world stands in for Spark: it carries out launches as the runner does, with known true speeds.
type world struct {
	ms       []float64 // each arm's true warm time
	noise    noise
	warming  func(arm, execution int) float64 // how much slower an arm's nth execution in a JVM is, from 0
	launchMS float64
	gapMS    float64                      // untimed, between steps; 250 if 0
	allKinds bool                         // give GC and shuffle too
	fails    func(arm int) bool           // its steps fail
	rows     func(arm int) int64          // the row count that a check gives
	crowded  func(launch, step int) bool  // that trial is disturbed
	busy     func(nowMS float64) bool     // other work slows the step, and is noticed
	stopAt   func(launch int) (steps int) // cut a launch after this many steps, if not 0
}

// noise gives the log of the factor by which a trial is slowed.
type noise func(r *rand.Rand) func(arm, launch int, nowMS float64) float64

func lognormal(sd float64) noise {
	return func(r *rand.Rand) func(int, int, float64) float64 {
		return func(int, int, float64) float64 { return sd * r.NormFloat64() }
	}
}

// curve makes warm-up from the extra time of the first executions.
func curve(extra ...float64) func(int) float64 {
	return func(execution int) float64 {
		if execution < len(extra) {
			return 1 + extra[execution]
		}
		return 1
	}
}

// The plain join settles by its third execution, and the salted one still falls at its sixth.
var (
	fastWarming = curve(0.6, 0.1)
	slowWarming = curve(1.0, 0.26, 0.12, 0.09, 0.06, 0.02, 0.003)
)

func newRun(arms int, threshold float64, budget time.Duration) *results.Run {
	run := &results.Run{Measure: results.Measure{
		Threshold: threshold, Alpha: 0.05, Objective: metric.RuntimeMS, BudgetMS: budget.Milliseconds(),
		Mode: "warm", Check: true,
	}, Style: results.Steered}
	run.Arms = []results.Arm{{Name: results.Baseline, Repeatable: true}}
	for i := 1; i < arms; i++ {
		run.Arms = append(run.Arms, results.Arm{Name: fmt.Sprintf("x=%d", i)})
	}
	return run
}

// saltFactor models the bundled experiment on a slow machine.
func saltFactor(budget time.Duration, n noise, armWarming func(int) float64) (*results.Run, world) {
	run := newRun(5, 0.05, budget)
	run.Measure.Mode = "auto"
	for i, factor := range []string{"2", "8", "32"} {
		run.Arms[i+1] = results.Arm{Name: "salt=" + factor, Variable: "salt", Value: factor}
	}
	run.Arms[4].Name = "aqe=skew-join"
	return run, world{ms: []float64{1600, 1150, 1130, 1150, 980}, noise: n, launchMS: 9000,
		warming: warmsSlowly(isArm, armWarming)}
}

// runToEnd runs launches until the schedule stops, and gives its reason.
func (w world) runToEnd(run *results.Run, seed uint64) string {
	return w.watch(run, seed, func() {})
}

// watch is runToEnd with a call after each launch.
func (w world) watch(run *results.Run, seed uint64, after func()) string {
	r := rand.New(rand.NewPCG(seed, uint64(len(run.Launches))))
	slowed := w.noise(r)
	run.Measure.Seed = int64(seed)
	now := float64(run.SetupMS)
	for _, launch := range run.Launches {
		now += float64(launch.WallMS)
	}
	for {
		launch, stop := schedule.Next(run)
		if launch == nil {
			return stop
		}
		start := now
		now += w.launchMS * (1 + 0.05*r.NormFloat64())
		executions, failed := make([]int, len(run.Arms)), make([]bool, len(run.Arms))
		var trials []results.Trial
		for i := 0; ; i++ {
			if i == len(launch.Steps) && launch.Course != nil {
				launch.WallMS = int64(now - start)
				with := run.With(launch, trials)
				launch.Steps = append(launch.Steps, schedule.More(with, verdict.Standings(with))...)
			}
			if i == len(launch.Steps) {
				break
			}
			step := launch.Steps[i]
			arm := step.Arm
			if w.stopAt != nil && i > 0 && i == w.stopAt(launch.Number) {
				launch.Cut = "interrupted"
				break
			}
			if failed[arm] {
				continue
			}
			ms := w.ms[arm] * math.Exp(slowed(arm, launch.Number, now))
			if w.warming != nil {
				ms *= w.warming(arm, executions[arm])
			}
			busy := w.busy != nil && w.busy(now)
			if busy {
				ms *= 2 + r.Float64()
			}
			executions[arm]++
			if step.Kind == results.CheckStep {
				ms *= 1.3
			}
			now += ms + cmp.Or(w.gapMS, 250)
			if now > float64(run.Measure.BudgetMS) {
				now, launch.Cut = float64(run.Measure.BudgetMS), "the budget ran out"
				break
			}
			t := results.Trial{Arm: run.Arms[arm].Name, Cell: run.Arms[arm].Cell, Launch: launch.Number,
				Block: step.Block, Status: results.OK}
			switch {
			case w.fails != nil && w.fails(arm):
				failed[arm], t.Status, t.Reason = true, results.Failed, "Java heap space"
			case step.Kind == results.CheckStep:
				sum := testfiles.Checksum(100, 0)
				if w.rows != nil {
					sum = testfiles.Checksum(w.rows(arm), 0)
				}
				launch.Checks = append(launch.Checks, results.Check{Arm: arm, Checksum: sum, MS: int64(ms)})
				continue
			default:
				t.Metrics = map[string]float64{metric.RuntimeMS: math.Round(ms)}
				if w.allKinds {
					t.Metrics[metric.TaskMS] = math.Round(1.8 * ms)
					t.Metrics[metric.GCMS] = math.Round(20 * r.ExpFloat64())
					t.Metrics[metric.ShuffleWriteBytes] = float64(1_800_000 + 40_000*arm*arm)
				}
				if busy || w.crowded != nil && w.crowded(launch.Number, i) {
					t.Status, t.Reason, t.Metrics[metric.RuntimeMS] = results.Disturbed, "other work", 9*ms
				}
				if step.Kind == results.WarmupStep {
					t.Status = results.Warmup
				}
			}
			trials = append(trials, t)
		}
		launch.WallMS = int64(math.Ceil(now - start))
		*run = *run.With(launch, trials)
		after()
	}
}
