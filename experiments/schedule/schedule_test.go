package schedule_test

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"skewlab/experiments/schedule"
	"skewlab/results"
	"skewlab/results/metric"
	"skewlab/results/verdict"
)

func quiet(ms ...float64) world { return world{ms: ms, noise: lognormal(0.02), launchMS: 8000} }

func verdicts(run *results.Run) []verdict.Verdict {
	var all []verdict.Verdict
	for _, c := range verdict.Analyze(run).Comparisons {
		all = append(all, c.Metrics[run.Measure.Objective].Verdict)
	}
	return all
}

func wantVerdicts(t *testing.T, run *results.Run, want ...verdict.Verdict) {
	t.Helper()
	if got := verdicts(run); !slices.Equal(got, want) {
		t.Errorf("verdicts are %v, want %v", got, want)
	}
}

func count(launches []results.Launch, arm int, kind results.StepKind) int {
	n := 0
	for _, launch := range launches {
		for _, step := range launch.Steps {
			if step.Arm == arm && step.Kind == kind {
				n++
			}
		}
	}
	return n
}

func TestNextIsPureAndSeeded(t *testing.T) {
	run := newRun(6, 0.05, time.Hour)
	run.Style, run.Measure.Check = results.Fixed, false
	first, _ := schedule.Next(run)
	again, _ := schedule.Next(run)
	run.Measure.Seed++
	other, _ := schedule.Next(run)
	if !reflect.DeepEqual(first, again) || reflect.DeepEqual(first, other) {
		t.Errorf("one seed gave %v and %v, another %v", first, again, other)
	}
}

func TestCostIsWhatTheClearestRunTakes(t *testing.T) {
	for _, mode := range []string{"warm", "cold", "auto"} {
		run := newRun(3, 0.05, time.Hour)
		run.Measure.Mode, run.Arms[0].Repeatable, run.Arms[2].Startup = mode, false, 1
		least := schedule.Cost(run)
		launches, executions := least.Launches, least.Executions
		w := quiet(1000, 100, 100)
		w.noise = lognormal(0.001)
		stop := w.runToEnd(run, 1)
		if stop != "every arm is settled" {
			t.Errorf("%s: stopped because %s", mode, stop)
		}
		for _, launch := range run.Launches {
			launches, executions = launches-1, executions-len(launch.Steps)
		}
		if launches != 0 || executions != 0 || schedule.Remaining(run) != 0 {
			t.Errorf("%s: Cost is off by %d launches and %d executions, with %s left", mode, launches, executions,
				schedule.Remaining(run))
		}
		got := []int{count(run.Launches, 0, results.CheckStep), count(run.Launches, 1, results.CheckStep)}
		if !slices.Equal(got, []int{2, 1}) {
			t.Errorf("%s: the baseline and the arm were checked %v times", mode, got)
		}
	}
}

func TestLaunchesHoldOneStartupAndBlocksOneTrialAnArm(t *testing.T) {
	run := newRun(3, 0.05, time.Hour)
	run.Arms[2].Startup = 1
	for _, arm := range slices.Clone(run.Arms) {
		arm.Cell = results.Cell{"size": "large"}
		run.Arms = append(run.Arms, arm)
	}
	quiet(1000, 500, 600, 2000, 4000, 2000).runToEnd(run, 1)
	wantVerdicts(t, run, verdict.Better, verdict.Better, verdict.Worse, verdict.Same)

	shapes, blocks := map[int][]results.Step{}, map[int]map[int]int{}
	for _, launch := range run.Launches {
		for _, step := range launch.Steps {
			if run.Arms[step.Arm].Startup != run.Arms[launch.Steps[0].Arm].Startup {
				t.Fatalf("launch %d mixes start-up settings", launch.Number)
			}
			if step.Kind == results.CheckStep {
				continue
			}
			if blocks[step.Block] == nil {
				blocks[step.Block] = map[int]int{}
			}
			if blocks[step.Block][step.Arm] != 0 {
				t.Fatalf("block %d holds arm %d twice", step.Block, step.Arm)
			}
			blocks[step.Block][step.Arm] = launch.Number
			shapes[launch.Number] = append(shapes[launch.Number], results.Step{Kind: step.Kind, Block: step.Block})
		}
	}
	for block, launchOf := range blocks {
		for _, arm := range []int{2, 5} {
			own, base := launchOf[arm], launchOf[arm-2]
			if own != 0 && (own-base != 1 && base-own != 1 || !slices.Equal(shapes[own], shapes[base])) {
				t.Errorf("block %d: launch %d is not paired with a launch of its baseline alone, but with %d", block, own, base)
			}
		}
	}
}

func TestInvalidArmsStopAndTheOthersGoOn(t *testing.T) {
	run, w := newRun(4, 0.05, time.Hour), quiet(1000, 500, 100, 100)
	w.fails = func(arm int) bool { return arm == 2 }
	w.rows = func(arm int) int64 { return int64(100 - arm/3) }
	w.runToEnd(run, 1)
	wantVerdicts(t, run, verdict.Better, verdict.Invalid, verdict.Invalid)
	if n := count(run.Launches[1:], 2, results.MeasureStep) + count(run.Launches[1:], 3, results.MeasureStep); n > 0 {
		t.Errorf("invalid arms ran %d more times", n)
	}
}

func TestAFailedBaselineEndsItsCell(t *testing.T) {
	for _, mode := range []string{"warm", "auto"} {
		run, w := newRun(3, 0.05, time.Hour), quiet(1000, 500, 500)
		run.Measure.Mode, w.fails = mode, func(arm int) bool { return arm == 0 }
		stop := w.runToEnd(run, 1)
		if len(run.Launches) != 1 || !strings.Contains(stop, "no valid arm") {
			t.Errorf("%s: %d launches, then %q", mode, len(run.Launches), stop)
		}
		wantVerdicts(t, run, verdict.Invalid, verdict.Invalid)
	}
}

func TestAutoRunsOnlyLongJobsCold(t *testing.T) {
	for ms, cold := range map[float64]bool{1000: false, 600_000: true} {
		run := newRun(2, 0.05, 8*time.Hour)
		run.Measure.Mode = "auto"
		quiet(ms, ms/2).runToEnd(run, 1)
		wantVerdicts(t, run, verdict.Better)
		for _, launch := range run.Launches[1:] {
			steps := slices.DeleteFunc(slices.Clone(launch.Steps),
				func(s results.Step) bool { return s.Kind == results.CheckStep })
			if (len(steps) == 1) != cold || launch.Steps[0].Kind == results.CheckStep {
				t.Errorf("%g ms: launch %d has the steps %v", ms, launch.Number, launch.Steps)
			}
		}
	}
}

func TestTooSmallABudgetSaysWhatItWouldTake(t *testing.T) {
	run, w := newRun(2, 0.05, 40*time.Second), quiet(8000, 2000)
	stop := w.runToEnd(run, 1)
	_, wanted, _ := strings.Cut(stop, "too small for any verdict; the first would take a budget of about ")
	budget, err := time.ParseDuration(wanted)
	if err != nil || len(run.Launches) != 1 {
		t.Fatalf("%d launches, then %q", len(run.Launches), stop)
	}
	run.Measure.BudgetMS = budget.Milliseconds()
	w.runToEnd(run, 1)
	wantVerdicts(t, run, verdict.Better)
}

func TestSetUpCountsAgainstTheBudget(t *testing.T) {
	run := newRun(2, 0.05, time.Minute)
	run.SetupMS = 45_000
	if left := schedule.Remaining(run); left != 15*time.Second {
		t.Errorf("%s are left", left)
	}
	run.SetupMS = 61_000
	if next, stop := schedule.Next(run); next != nil || !strings.Contains(stop, "too small for any verdict") {
		t.Errorf("got %v and %q", next, stop)
	}
}

func TestTheBudgetThatAReportNamesUsuallySettles(t *testing.T) {
	named, settled := 0, 0
	for seed := range uint64(60) {
		run, w := newRun(2, 0.05, 2*time.Minute), world{noise: lognormal(0.05)}.with(2, 0.87)
		w.runToEnd(run, seed)
		if more := verdict.Analyze(run).MoreBudgetMS; more > 0 {
			run.Measure.BudgetMS += more
			w.runToEnd(run, seed)
			named++
			if verdicts(run)[0] == verdict.Better {
				settled++
			}
		}
	}
	t.Logf("%d of %d", settled, named)
	if named < 20 || settled < named*2/3 {
		t.Errorf("a budget was named %d times, and was enough %d times", named, settled)
	}
}

func TestLaunchesThatBringNothingAreGivenUp(t *testing.T) {
	run := newRun(2, 0.05, time.Hour)
	run.Measure.Objective = metric.CPUMS // which this world's logs lack
	stop := quiet(1000, 500).runToEnd(run, 1)
	if len(run.Launches) > 5 || !strings.Contains(stop, "without the trials") {
		t.Errorf("%d launches, then %q", len(run.Launches), stop)
	}
}

func TestAnExactObjectiveSettlesAtOnce(t *testing.T) {
	run, w := newRun(3, 0.05, time.Hour), quiet(1000, 1000, 1000)
	run.Measure.Objective, w.allKinds = metric.ShuffleWriteBytes, true
	w.runToEnd(run, 1)
	wantVerdicts(t, run, verdict.Same, verdict.Worse)
	if len(run.Launches) != 1 {
		t.Errorf("it took %d launches", len(run.Launches))
	}
}

// Runs are cut, written to JSON, read back and given more budget, again and again.
func TestAVerdictOnceGivenStands(t *testing.T) {
	for seed := range uint64(20) {
		run, w := saltFactor(0, lognormal(0.06), slowWarming)
		run.Arms[4].Startup = int(seed % 2)
		w.stopAt = func(launch int) int { return (launch + int(seed)) % 4 / 3 * (3 + launch) }
		given := verdicts(run)
		for _, minutes := range []int64{3, 5, 12} {
			run.Measure.BudgetMS = minutes * 60_000
			w.watch(run, seed, func() {
				for arm, v := range verdicts(run) {
					if given[arm] != verdict.Inconclusive && v != given[arm] {
						t.Fatalf("seed %d, launch %d: %s became %s", seed, len(run.Launches), given[arm], v)
					}
					given[arm] = v
				}
			})
			before := verdict.Analyze(run)
			data, err := json.Marshal(run.Launches)
			run.Launches = nil
			if err != nil || json.Unmarshal(data, &run.Launches) != nil {
				t.Fatal("launches do not survive JSON:", err)
			}
			if !reflect.DeepEqual(before, verdict.Analyze(run)) {
				t.Fatalf("seed %d: the report changed on its way through JSON", seed)
			}
		}
		if !slices.Contains(given, verdict.Better) {
			t.Errorf("seed %d: nothing was settled: %v", seed, given)
		}
	}
}

func TestOnlyASufficientSaltIsRecommended(t *testing.T) {
	for _, c := range []struct {
		ms         []float64
		sufficient []string
	}{
		{[]float64{1600, 1000, 1100, 1200, 1600}, []string{"salt=2"}},
		{[]float64{1600, 1150, 1000, 1000, 1600}, []string{"salt=8", "salt=32"}},
	} {
		smallest := 0
		for seed := range uint64(20) {
			run, w := saltFactor(time.Hour, lognormal(0.02), fastWarming)
			w.ms = c.ms
			w.runToEnd(run, seed)
			advice := verdict.Analyze(run).Recommendations[0]
			salt := advice.Reason.Salt
			if !slices.Contains(c.sufficient, advice.Arm) || salt.Factor == "" || len(salt.Open) > 0 {
				t.Errorf("%v, seed %d: %s: %+v", c.ms, seed, advice.Arm, salt)
			}
			if advice.Arm == c.sufficient[0] {
				smallest++
			}
		}
		if smallest <= 10 {
			t.Errorf("%v: the smallest was chosen in only %d of 20 runs", c.ms, smallest)
		}
	}
}

func TestDisturbedBlocksAreRunAgain(t *testing.T) {
	for _, mode := range []string{"warm", "cold"} {
		run, w := newRun(2, 0.05, time.Hour), quiet(1000, 500)
		run.Measure.Mode = mode
		// Five whole launches are more than an arm's patience.
		w.crowded = func(launch, _ int) bool { return launch <= 5 }
		stop := w.runToEnd(run, 1)
		if stop != "every arm is settled" {
			t.Errorf("%s: stopped because %s", mode, stop)
		}
		wantVerdicts(t, run, verdict.Better)
	}
}

func TestAClusterMakesUpALostBlockInItsNextLaunch(t *testing.T) {
	secondLaunch := func(lostStep int) (blocks int) {
		run, w := newRun(2, 0.05, time.Hour), quiet(1000, 850)
		run.Style, run.Measure.Check, run.Measure.Mode = results.Fixed, false, "warm"
		w.crowded = func(launch, step int) bool { return launch == 1 && step == lostStep }
		w.runToEnd(run, 1)
		return count(run.Launches[1:2], 0, results.MeasureStep)
	}
	if calm, after := secondLaunch(-1), secondLaunch(9); after != calm+1 {
		t.Errorf("the launch after a lost block has %d blocks, and else %d", after, calm)
	}
}

func TestTheLaunchThatMadeTheArchiveDoesNotEndARunThatFits(t *testing.T) {
	run := newRun(2, 0.05, 100*time.Second)
	w := quiet(1000, 850)
	w.launchMS = 40_000
	stop := w.runToEnd(run, 1)
	if len(run.Launches) != 1 {
		t.Fatalf("made %d launches, and stopped because %s", len(run.Launches), stop)
	}
	run.Launches[0].ArchiveMS = 13_000
	if next, stop := schedule.Next(run); next == nil {
		t.Errorf("stopped because %s", stop)
	}
}

func TestManyArmsAreSetAsideOnlyWhereScreeningIsOn(t *testing.T) {
	for _, screen := range []bool{true, false} {
		run, w := newRun(20, 0.05, 20*time.Minute), quiet(append(slices.Repeat([]float64{1000}, 19), 700)...)
		run.Measure.Screen = screen
		w.runToEnd(run, 1)
		report, aside := verdict.Analyze(run), 0
		for _, c := range report.Comparisons {
			if c.SetAside && c.Metrics[metric.RuntimeMS].Verdict == verdict.Inconclusive {
				aside++
			}
		}
		if want := map[bool]int{true: 18}[screen]; aside != want || report.Recommendations[0].Arm != run.Arms[19].Name {
			t.Errorf("screen %v: %d set aside, and %s recommended", screen, aside, report.Recommendations[0].Arm)
		}
	}
}

func TestARaceTakesOneLaunchAndDropsTheSlow(t *testing.T) {
	run, w := newRun(4, 0.05, time.Hour), quiet(1000, 500, 990, 2000)
	run.Measure.Race = true
	w.runToEnd(run, 1)
	report := verdict.Analyze(run)
	if len(run.Launches) != 1 || report.Recommendations[0].Arm != run.Arms[1].Name || !report.Comparisons[2].SetAside {
		t.Errorf("%d launches gave %+v", len(run.Launches), report.Comparisons)
	}
}

func TestAShortlistEndsOnceItsLeaderHasStayedAhead(t *testing.T) {
	ahead := func(ms float64) (n int) {
		for seed := range uint64(40) {
			run, w := newRun(3, 0.05, time.Hour), quiet(1000, ms, 1000)
			run.Measure.Race, run.Measure.Shortlist, w.noise = true, true, lognormal(0.1)
			w.runToEnd(run, seed)
			if c := verdict.Analyze(run).Comparisons[0]; c.Ahead {
				n++
			}
		}
		return n
	}
	if gains, alike := ahead(700), ahead(1000); gains < 20 || alike > 4 {
		t.Errorf("of 40 races, a gain of 30%% stayed ahead in %d, and none in %d", gains, alike)
	}
}
