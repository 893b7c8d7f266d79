package schedule_test

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"skewlab/results"
	"skewlab/results/metric"
	"skewlab/results/stats"
	"skewlab/results/verdict"
)

var runsFlag = flag.Int("runs", 0, "simulated runs for each case; 0 for a quick subset")

func runCount(quick int) int {
	switch {
	case *runsFlag > 0:
		return *runsFlag
	case testing.Short():
		return quick / 8
	}
	return quick
}

// tally counts how simulated runs ended.
type tally struct {
	runs, wrong        int // all, and those with any false verdict
	intervals, covered int
	found              []int // by arm: the right verdict
	seconds            []float64
}

func percent(part, whole int) float64 { return 100 * float64(part) / float64(max(whole, 1)) }

func simulate(n int, setUp func() (*results.Run, world)) tally {
	t := tally{runs: n}
	for seed := range n {
		run, w := setUp()
		w.runToEnd(run, uint64(seed))
		report := verdict.Analyze(run)
		if t.found == nil {
			t.found = make([]int, len(run.Arms))
		}
		wrong := false
		for i, c := range report.Comparisons {
			truth, m := w.ms[i+1]/w.ms[0], c.Metrics[metric.RuntimeMS]
			right := map[verdict.Verdict]bool{
				verdict.Better: truth < 1, verdict.Worse: truth > 1, verdict.Same: math.Abs(truth-1) <= run.Measure.Threshold,
			}
			if right[m.Verdict] {
				t.found[i+1]++
			} else if m.Verdict != verdict.Inconclusive {
				wrong = true
			}
			if m.CI != nil {
				t.intervals++
				if m.CI[0] <= truth && truth <= m.CI[1] {
					t.covered++
				}
			}
		}
		if wrong {
			t.wrong++
		}
		t.seconds = append(t.seconds, float64(report.WallMS)/1000)
	}
	slices.Sort(t.seconds)
	return t
}

// atMost fails when a count is too high for a rate, beyond what chance explains once in a thousand times.
func atMost(t *testing.T, what string, count, n int, rate float64) {
	t.Helper()
	if float64(count) > float64(n)*rate+3.1*math.Sqrt(float64(n)*rate*(1-rate)) {
		t.Errorf("%s: %d of %d, want at most %g%%", what, count, n, 100*rate)
	}
}

func (y tally) holds(t *testing.T) {
	t.Helper()
	atMost(t, "experiments with a false verdict", y.wrong, y.runs, 0.05)
	atMost(t, "intervals that miss", y.intervals-y.covered, y.intervals, 0.06)
	if y.intervals == 0 {
		t.Error("no experiment gave an interval")
	}
}

type slowdown = func(arm, launch int, nowMS float64) float64

func armByLaunch(sd, within float64) noise {
	return func(r *rand.Rand) slowdown {
		effects := map[[2]int]float64{}
		return func(arm, launch int, _ float64) float64 {
			key := [2]int{arm, launch}
			if _, ok := effects[key]; !ok {
				effects[key] = sd * r.NormFloat64()
			}
			return effects[key] + within*r.NormFloat64()
		}
	}
}

func autocorrelated(sd float64) noise {
	return func(r *rand.Rand) slowdown {
		level := sd * r.NormFloat64()
		return func(int, int, float64) float64 {
			level = 0.8*level + 0.6*sd*r.NormFloat64()
			return level
		}
	}
}

func warmsSlowly(slow func(arm int) bool, warming func(int) float64) func(arm, execution int) float64 {
	return func(arm, execution int) float64 {
		if slow(arm) {
			return warming(execution)
		}
		return fastWarming(execution)
	}
}

func isArm(arm int) bool      { return arm > 0 }
func isBaseline(arm int) bool { return arm == 0 }

// verySlowWarming takes about three times as long as a salted join does.
func verySlowWarming(execution int) float64 {
	return fastWarming(execution) * (1 + 0.25*math.Exp(-float64(execution)/4))
}

// measuredLuck is the standard deviation of a ratio between launches, as measured on the bundled experiments.
const measuredLuck = 0.045

// inBursts holds for a third of the time.
func inBursts(nowMS float64) bool { return math.Mod(nowMS, 30_000) > 20_000 }

var hazards = []struct {
	name string
	world
}{
	{"lognormal 2%", world{noise: lognormal(0.02)}},
	{"lognormal 20%", world{noise: lognormal(0.2)}},
	{"one trial in ten 3x slower", world{noise: func(r *rand.Rand) slowdown {
		return func(int, int, float64) float64 { return 0.02*r.NormFloat64() + math.Log(3)*math.Floor(r.Float64()+0.1) }
	}}},
	{"steady drift", world{noise: func(r *rand.Rand) slowdown {
		return func(_, _ int, now float64) float64 { return 0.02*r.NormFloat64() + now/1e6 }
	}}},
	{"autocorrelated", world{noise: autocorrelated(0.1)}},
	{"arm-by-launch 3%", world{noise: armByLaunch(0.03, 0.02)}},
	{"luck as measured", world{noise: armByLaunch(measuredLuck/math.Sqrt2, 0.08)}},
	{"twice the luck, 2%", world{noise: armByLaunch(2*measuredLuck/math.Sqrt2, 0.02)}},
	{"twice the luck, 8%", world{noise: armByLaunch(2*measuredLuck/math.Sqrt2, 0.08)}},
	{"bursts that are noticed", world{noise: lognormal(0.05), busy: inBursts}},
	{"bursts that are not", world{noise: func(r *rand.Rand) slowdown {
		offset := 30_000 * r.Float64()
		return func(_, _ int, now float64) float64 {
			if inBursts(now + offset) {
				return math.Log(2 + r.Float64())
			}
			return 0.05 * r.NormFloat64()
		}
	}}},
	{"one arm 4x noisier", world{noise: func(r *rand.Rand) slowdown {
		return func(arm, _ int, _ float64) float64 {
			if arm == 1 {
				return 0.08 * r.NormFloat64()
			}
			return 0.02 * r.NormFloat64()
		}
	}}},
	{"load that comes and goes", world{noise: func(r *rand.Rand) slowdown {
		load := 0.0
		return func(int, int, float64) float64 {
			if r.Float64() < 0.1 {
				load = 0.5 - load
			}
			return load + 0.02*r.NormFloat64()
		}
	}}},
	{"arms warm slowly 2%", world{noise: lognormal(0.02), warming: warmsSlowly(isArm, slowWarming)}},
	{"arms warm slowly 20%", world{noise: lognormal(0.2), warming: warmsSlowly(isArm, slowWarming)}},
	{"baseline warms slowly 5%", world{noise: lognormal(0.05), warming: warmsSlowly(isBaseline, slowWarming)}},
	{"arms warm very slowly 2%", world{noise: lognormal(0.02), warming: warmsSlowly(isArm, verySlowWarming)}},
	{"arms warm very slowly 5%", world{noise: lognormal(0.05), warming: warmsSlowly(isArm, verySlowWarming)}},
	{"baseline warms very slowly 10%", world{noise: lognormal(0.1), warming: warmsSlowly(isBaseline, verySlowWarming)}},
	{"baseline warms very slowly, with luck", world{
		noise: armByLaunch(measuredLuck/math.Sqrt2, 0.05), warming: warmsSlowly(isBaseline, verySlowWarming),
	}},
	{"arms warm in a straight line 5%", world{noise: lognormal(0.05), warming: warmsSlowly(isArm, func(execution int) float64 {
		return fastWarming(execution) * (1 + max(0, 0.2-0.02*float64(execution)))
	})}},
}

// budgetFor allows about this many fully warmed launches of one-second trials.
func budgetFor(launches, arms int) time.Duration {
	return time.Duration(launches*(11+10*arms)) * time.Second
}

func (w world) with(arms int, ratio float64) world {
	w.launchMS, w.ms = 10_000, slices.Repeat([]float64{1000 * ratio}, arms)
	w.ms[0] = 1000
	return w
}

func TestNoEffectGivesNoVerdict(t *testing.T) {
	for _, arms := range []int{2, 8} {
		for _, h := range hazards {
			t.Run(fmt.Sprintf("%d arms/%s", arms, h.name), func(t *testing.T) {
				t.Parallel()
				y := simulate(runCount(128/arms), func() (*results.Run, world) {
					return newRun(arms, 0, budgetFor(21, arms)), h.with(arms, 1)
				})
				t.Logf("false %.1f%%, covered %.1f%%", percent(y.wrong, y.runs), percent(y.covered, y.intervals))
				y.holds(t)
			})
		}
	}
}

// A short budget leaves only quick launches, whose warm-up is far from over, and which may stop after any block.
func TestShortBudgetsGiveNoFalseVerdict(t *testing.T) {
	for name, style := range map[string]results.Style{"steered": results.Steered, "fixed": results.Fixed} {
		for _, arms := range []int{2, 8} {
			for _, h := range hazards {
				t.Run(fmt.Sprintf("%s/%d arms/%s", name, arms, h.name), func(t *testing.T) {
					t.Parallel()
					y := simulate(runCount(64), func() (*results.Run, world) {
						run := newRun(arms, 0, budgetFor(3, arms))
						run.Style = style
						return run, h.with(arms, 1)
					})
					t.Logf("false %.1f%%, covered %.1f%%", percent(y.wrong, y.runs), percent(y.covered, y.intervals))
					y.holds(t)
				})
			}
		}
	}
}

// Noise hides the last of a long warm-up, and the threshold is about its size.
func TestWarmupHiddenByNoise(t *testing.T) {
	for _, arms := range []int{2, 8} {
		t.Run(fmt.Sprintf("%d arms", arms), func(t *testing.T) {
			y := simulate(runCount(128/arms), func() (*results.Run, world) {
				w := world{noise: lognormal(0.05), warming: warmsSlowly(isArm, verySlowWarming)}
				return newRun(arms, 0.05, budgetFor(21, arms)), w.with(arms, 1)
			})
			t.Logf("false %.1f%%, covered %.1f%%", percent(y.wrong, y.runs), percent(y.covered, y.intervals))
			y.holds(t)
		})
	}
}

// The baseline against itself, on a short query and a short budget.
func TestControlAlone(t *testing.T) {
	for _, ms := range []float64{300, 1000} {
		y := simulate(runCount(200), func() (*results.Run, world) {
			run := newRun(2, 0, 90*time.Second)
			run.Arms[1].Name, run.SetupMS = results.Control, 5000
			return run, world{ms: []float64{ms, ms}, noise: autocorrelated(0.1),
				warming: warmsSlowly(isArm, fastWarming), launchMS: 5800, gapMS: 120}
		})
		t.Logf("%g ms: false %.1f%%, covered %.1f%%, %.0f to %.0f s", ms, percent(y.wrong, y.runs),
			percent(y.covered, y.intervals), y.seconds[0], y.seconds[y.runs-1])
		y.holds(t)
		if y.intervals < y.runs || stats.Median(y.seconds) < 70 || y.seconds[y.runs-1] > 90.1 {
			t.Errorf("%g ms: %d of %d runs gave a noise floor, in %v s", ms, y.intervals, y.runs, y.seconds)
		}
	}
}

func TestTenPercentIsFound(t *testing.T) {
	for _, arms := range []int{2, 8} {
		for name, warming := range map[string]func(int, int) float64{"warm alike": nil,
			"arms warm slowly": warmsSlowly(isArm, slowWarming)} {
			for _, ratio := range []float64{0.9, 1.1} {
				t.Run(fmt.Sprintf("%d arms/%s/%g", arms, name, ratio), func(t *testing.T) {
					t.Parallel()
					y := simulate(runCount(128/arms), func() (*results.Run, world) {
						w := world{noise: lognormal(0.05), warming: warming}.with(arms, 1)
						w.ms[1] *= ratio
						return newRun(arms, 0.05, time.Hour), w
					})
					t.Logf("found %.1f%%, false %.1f%%, covered %.1f%%, median %.0f s",
						percent(y.found[1], y.runs), percent(y.wrong, y.runs), percent(y.covered, y.intervals),
						stats.Median(y.seconds))
					y.holds(t)
					atMost(t, "changes missed", y.runs-y.found[1], y.runs, 0.1)
				})
			}
		}
	}
}

func TestSameIsShownOnlyWhenTrue(t *testing.T) {
	for _, ratio := range []float64{1, 1.051} {
		y := simulate(runCount(200), func() (*results.Run, world) {
			return newRun(2, 0.05, budgetFor(21, 2)), world{noise: lognormal(0.02)}.with(2, ratio)
		})
		t.Logf("ratio %g: right %.1f%%, false %.1f%%, median %.0f s", ratio, percent(y.found[1], y.runs),
			percent(y.wrong, y.runs), stats.Median(y.seconds))
		y.holds(t)
		if ratio == 1 {
			atMost(t, "equal arms not shown the same", y.runs-y.found[1], y.runs, 0.05)
		}
	}
}

func TestLaunchesOfTheirOwnKeepTheErrorRate(t *testing.T) {
	for _, c := range []struct {
		name, mode string
		ms, ratio  float64
		budget     time.Duration
		missed     float64 // of real changes
	}{
		{"start-up setting, no effect", "warm", 1000, 1, 15 * time.Minute, 0},
		{"start-up setting, 10%", "warm", 1000, 0.9, 15 * time.Minute, 0.1},
		{"40-minute job, no effect", "auto", 2_400_000, 1, 10 * time.Hour, 0},
		{"40-minute job, 10%", "auto", 2_400_000, 0.9, 10 * time.Hour, 0.6},
		{"40-minute job, 33%", "auto", 2_400_000, 0.67, 10 * time.Hour, 0.01},
	} {
		t.Run(c.name, func(t *testing.T) {
			y := simulate(runCount(200), func() (*results.Run, world) {
				run := newRun(2, 0, c.budget)
				run.Measure.Mode, run.Arms[1].Startup = c.mode, 1
				return run, world{noise: lognormal(0.05), launchMS: 10_000, ms: []float64{c.ms, c.ms * c.ratio}}
			})
			t.Logf("found %.1f%%, false %.1f%%, covered %.1f%%", percent(y.found[1], y.runs),
				percent(y.wrong, y.runs), percent(y.covered, y.intervals))
			y.holds(t)
			if c.ratio != 1 { // with no effect, any verdict is a false one
				atMost(t, "changes missed", y.runs-y.found[1], y.runs, c.missed)
			}
		})
	}
}

func TestTheDemoSettlesSoon(t *testing.T) {
	for _, c := range []struct {
		name    string
		noise   noise
		busy    func(float64) bool
		missed  float64
		seconds float64 // at the median
	}{
		{"quiet", lognormal(0.02), nil, 0.01, 75},
		{"luck as measured, 3%", armByLaunch(measuredLuck/math.Sqrt2, 0.03), nil, 0.01, 80},
		{"luck as measured, 9%", armByLaunch(measuredLuck/math.Sqrt2, 0.09), nil, 0.05, 130},
		{"luck as measured, 3%, in bursts", armByLaunch(measuredLuck/math.Sqrt2, 0.03), inBursts, 0.03, 130},
	} {
		t.Run(c.name, func(t *testing.T) {
			runs := max(*runsFlag, 100) // with few, chance would excuse missing every time
			y := simulate(runs, func() (*results.Run, world) {
				run, w := saltFactor(5*time.Minute, c.noise, slowWarming)
				w.busy = c.busy
				return run, w
			})
			t.Logf("salt=8 better %.1f%%, salt=32 %.1f%%, covered %.1f%%, median %.0f s, 90th percentile %.0f s",
				percent(y.found[2], y.runs), percent(y.found[3], y.runs), percent(y.covered, y.intervals),
				stats.Median(y.seconds), stats.Percentile(y.seconds, 90))
			y.holds(t)
			atMost(t, "salt=8 not found better", y.runs-y.found[2], y.runs, c.missed)
			if stats.Median(y.seconds) > c.seconds {
				t.Errorf("it took %.0f s, want at most %.0f", stats.Median(y.seconds), c.seconds)
			}
		})
	}
}

func TestOneWinnerAmongTwentyArms(t *testing.T) {
	for _, sd := range []float64{0.03, 0.08, 0.15} {
		with := func(arms int) tally {
			return simulate(max(*runsFlag, 40), func() (*results.Run, world) {
				run := newRun(arms, 0.05, time.Hour)
				w := world{noise: armByLaunch(measuredLuck/math.Sqrt2, sd), warming: warmsSlowly(isArm, fastWarming)}.with(arms, 1)
				run.Measure.Screen, w.ms[arms-1] = true, 700
				return run, w
			})
		}
		two, twenty := with(2), with(20)
		cost := stats.Median(twenty.seconds) / stats.Median(two.seconds)
		t.Logf("noise %g: found %.1f%%, false %.1f%%, median %.0f s, %.1fx two arms", sd, percent(twenty.found[19], twenty.runs),
			percent(twenty.wrong, twenty.runs), stats.Median(twenty.seconds), cost)
		twenty.holds(t)
		atMost(t, "winners missed", twenty.runs-twenty.found[19], twenty.runs, 0.01)
		if cost > 4.5 {
			t.Errorf("twenty arms cost %.1f times as much as two", cost)
		}
	}
}

func TestResumingKeepsTheErrorRate(t *testing.T) {
	const arms = 2
	n, wrong := runCount(200), 0
	for seed := range n {
		run := newRun(arms, 0, 0)
		for _, launches := range []int{4, 6, 9, 14} {
			run.Measure.BudgetMS = budgetFor(launches, arms).Milliseconds()
			world{noise: lognormal(0.05)}.with(arms, 1).runToEnd(run, uint64(seed))
		}
		if verdict.Analyze(run).Comparisons[0].Metrics[metric.RuntimeMS].Verdict != verdict.Inconclusive {
			wrong++
		}
	}
	t.Logf("false %.1f%%", percent(wrong, n))
	atMost(t, "false verdicts after three resumptions", wrong, n, 0.05)
}
