package verdict

import (
	"cmp"
	"encoding/json"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"testing"

	"skewlab/internal/testfiles"
	"skewlab/results"
	"skewlab/results/checksum"
	"skewlab/results/metric"
)

var (
	plainMS  = []float64{1703, 1611, 1650, 1790, 1688}
	saltedMS = []float64{1104, 1031, 1187, 1092, 1150}
)

// trials makes a run from elsewhere: the baseline and arms a, b ..., with one block a launch.
func trials(objective string, arms ...[]float64) *results.Run {
	run := &results.Run{Measure: results.Measure{Threshold: 0.05, Alpha: 0.05, Objective: objective, Check: true}}
	for i, values := range arms {
		name := results.Baseline
		if i > 0 {
			name = string(rune('a' + i - 1))
		}
		run.Arms = append(run.Arms, results.Arm{Name: name})
		for n, v := range values {
			run.Trials = append(run.Trials, results.Trial{
				Arm: name, Launch: n + 1, Block: n + 1, Status: results.OK, Metrics: map[string]float64{objective: v},
			})
		}
	}
	return run
}

// own makes it a run of this program, with one look at its end and these checksums of the baseline and arm a.
func own(run *results.Run, baseline []checksum.Checksum, arm ...checksum.Checksum) *results.Run {
	launch := results.Launch{Number: 5, Looks: []results.Look{{Arm: 1, Share: 1, Among: 1}}}
	for i, sums := range [][]checksum.Checksum{baseline, arm} {
		for _, sum := range sums {
			launch.Checks = append(launch.Checks, results.Check{Arm: i, Checksum: sum})
		}
	}
	run.Launches = []results.Launch{launch}
	return run
}

func objective(run *results.Run) Metric {
	return Analyze(run).Comparisons[0].Metrics[run.Measure.Objective]
}

// The expected values are SciPy 1.17.1's, from ttest_1samp on log ratios and from Welch's ttest_ind on logs.
func TestAgreesWithSciPy(t *testing.T) {
	const p = 0.00012084972389722216
	unpaired := trials(metric.RuntimeMS, plainMS, saltedMS[:4])
	for i := range unpaired.Trials {
		unpaired.Trials[i].Launch, unpaired.Trials[i].Block = i+1, i+1
	}
	for name, c := range map[string]struct {
		run       *results.Run
		p, lo, hi float64
	}{
		"paired":   {trials(metric.RuntimeMS, plainMS, saltedMS), p, 0.6091752480281012, 0.7123435288671291},
		"two arms": {trials(metric.RuntimeMS, plainMS, saltedMS, plainMS), 2 * p, 0.5969593737594392, 0.7269205660446081},
		"unpaired": {unpaired, 4.8540421970339475e-05, 0.5990334751193134, 0.7121830174756364},
	} {
		m := objective(c.run)
		if m.Verdict != Better || math.Abs(*m.P/c.p-1)+math.Abs(m.CI[0]-c.lo)+math.Abs(m.CI[1]-c.hi) > 1e-7 {
			t.Errorf("%s: %s with p %g and %v, want p %g and [%g %g]", name, m.Verdict, *m.P, *m.CI, c.p, c.lo, c.hi)
		}
	}
	if notes := Analyze(unpaired).Comparisons[0].Notes; len(notes) != 1 || notes[0].Kind != Unpaired {
		t.Errorf("an unpaired comparison has the notes %+v", notes)
	}
}

func TestTrialsOfOneLaunchAreOneObservation(t *testing.T) {
	run := trials(metric.RuntimeMS, plainMS, saltedMS)
	for i := range run.Trials {
		run.Trials[i].Launch = 1
	}
	if m := objective(run); m.Verdict != Inconclusive || m.CI != nil || m.P != nil || m.Launches != 1 || m.MoreLaunches != 2 {
		t.Errorf("got %+v", m)
	}
}

func TestCountersAndZeros(t *testing.T) {
	three := func(v float64) []float64 { return []float64{v, v, v} }
	for name, c := range map[string]struct {
		run          *results.Run
		want         Verdict
		exact, ratio bool
	}{
		"equal bytes":       {trials(metric.ShuffleWriteBytes, three(1000), three(1000)), Same, true, true},
		"a few more bytes":  {trials(metric.ShuffleWriteBytes, three(1000), three(1040)), Same, true, true},
		"many more bytes":   {trials(metric.ShuffleWriteBytes, three(1000), three(1060)), Worse, true, true},
		"no shuffle":        {trials(metric.ShuffleWriteBytes, three(1000), three(0)), Better, true, true},
		"new spill":         {trials(metric.DiskSpillBytes, three(0), three(5)), Worse, true, false},
		"GC from nothing":   {trials(metric.GCMS, three(0), []float64{100, 110, 105}), Worse, false, false},
		"identical, coarse": {trials(metric.RuntimeMS, three(3), three(2)), Inconclusive, false, true},
		"identical, fine":   {trials(metric.RuntimeMS, three(3000), three(3000)), Same, false, true},
	} {
		m := objective(c.run)
		if m.Verdict != c.want || m.Exact != c.exact || (m.P == nil) != c.exact || (m.Ratio != nil) != c.ratio ||
			(m.CI != nil) != c.ratio || !c.ratio && m.DiffCI == nil {
			t.Errorf("%s: got %+v", name, m)
		}
	}
}

func TestGCIsHeldAgainstTaskTime(t *testing.T) {
	for taskMS, want := range map[float64]Verdict{5000: Same, 500: Worse} {
		run := trials(metric.GCMS, []float64{10, 11, 9, 10}, []float64{20, 22, 19, 21})
		for _, trial := range run.Trials {
			trial.Metrics[metric.TaskMS] = taskMS
		}
		if got := objective(run).Verdict; got != want {
			t.Errorf("10 ms more GC in %g ms of tasks is %s, want %s", taskMS, got, want)
		}
	}
}

func TestResultsAreCompared(t *testing.T) {
	sum := func(rows int64, hash string) checksum.Checksum { return testfiles.Checksum(rows, int64(hash[0])) }
	focused := func(sums ...checksum.Checksum) []checksum.Checksum {
		again := slices.Clone(sums)
		for i := range again {
			again[i].Focus.LeaveOut = []checksum.ColumnID{{Table: "query 1"}}
		}
		return append(sums, again...)
	}
	old := func(hash string) (c checksum.Checksum) {
		c.Rows, c.Schema, c.Hash = 9, "(a int)", hash
		return c
	}
	otherSQL := func(r *results.Run) { r.Arms[1].SQL = []string{"SELECT 'oops'"} }
	type sums = []checksum.Checksum
	empty, lost := sums{sum(0, "x"), sum(0, "x")}, sums{sum(8, "z")}
	steady, varying := sums{sum(9, "x"), sum(9, "x")}, sums{sum(9, "x"), sum(9, "y")}
	// A note in short: the fields of its result that the sentence rests on.
	type gist struct {
		kind    NoteKind
		text    string
		gap     checksum.Gap
		differs checksum.Kind
	}
	pending, fewer := gist{kind: ResultPending}, gist{kind: ResultDiffers, differs: checksum.OtherCount}
	other := gist{kind: ResultDiffers, differs: checksum.OtherValues}
	isApp := func(r *results.Run) { r.Arms[0].File = "job.py" }
	unfixed, noRows := gist{kind: ResultGap, gap: checksum.NothingFixed}, gist{kind: ResultGap, gap: checksum.NoRows}
	for name, c := range map[string]struct {
		baseline, arm sums
		change        func(*results.Run)
		want          Verdict
		notes         gist // among others; none is asked of a result that was checked
		kept          Kept // of an arm that is better
	}{
		"equal":               {baseline: steady, arm: steady[:1], change: otherSQL, want: Better},
		"lost rows":           {baseline: steady, arm: lost, want: Invalid, notes: fewer},
		"other rows":          {baseline: steady, arm: varying[1:], want: Invalid, notes: other},
		"arm unchecked":       {baseline: steady, want: Inconclusive, notes: pending},
		"baseline once":       {baseline: steady[:1], arm: varying[1:], want: Inconclusive, notes: pending},
		"varying, at first":   {baseline: varying, arm: steady[:1], want: Inconclusive, notes: pending},
		"varying":             {baseline: focused(varying...), arm: focused(sum(9, "z")), want: Better, notes: unfixed},
		"varying, lost rows":  {baseline: varying, arm: lost, want: Invalid, notes: fewer},
		"varying in its rows": {baseline: sums{sum(9, "x"), sum(7, "y")}, arm: lost, want: Better, notes: unfixed},
		"format 1":            {baseline: sums{old("x"), old("x")}, arm: sums{old("y")}, want: Invalid, notes: other},
		"format 1, resumed":   {baseline: sums{old("x"), old("x")}, arm: steady, want: Inconclusive, notes: pending},
		"repeatable": {
			baseline: steady[:1], arm: steady[:1], change: func(r *results.Run) { r.Arms[0].Repeatable = true }, want: Better,
		},
		"an application, once":          {baseline: steady[:1], arm: steady[:1], change: isApp, want: Better},
		"an application, once, differs": {baseline: steady[:1], arm: varying[1:], change: isApp, want: Inconclusive, notes: pending},
		"an application, twice":         {baseline: steady, arm: varying[1:], change: isApp, want: Invalid, notes: other},
		"varying, other SQL": {
			baseline: focused(varying...), arm: focused(sum(9, "z")), change: otherSQL,
			want: Better, notes: unfixed, kept: SomeUntrusted,
		},
		"empty, other SQL": {baseline: empty, arm: empty, change: otherSQL, want: Better, notes: noRows, kept: SomeUntrusted},
		"own result": {
			change: func(r *results.Run) { r.Arms[1].OwnResult = true },
			want:   Better, notes: gist{kind: OwnResult}, kept: NoCandidate,
		},
		"checks off": {
			change: func(r *results.Run) { r.Measure.Check = false }, want: Better, notes: gist{kind: ResultsNotCompared},
		},
		"remark": {
			baseline: steady, arm: steady, want: Invalid, notes: gist{text: "other executors"},
			change: func(r *results.Run) { r.Launches[0].Remark(1, "other executors", true) },
		},
		"timeout": {
			baseline: steady, arm: steady, want: Invalid, notes: gist{kind: TrialTimedOut, text: "after 5m"},
			change: func(r *results.Run) {
				r.Trials = append(r.Trials, results.Trial{Arm: "a", Status: results.Timeout, Reason: "after 5m"})
			},
		},
	} {
		run := own(trials(metric.RuntimeMS, plainMS, saltedMS), c.baseline, c.arm...)
		if c.change != nil {
			c.change(run)
		}
		r := Analyze(run)
		got, advice := r.Comparisons[0], r.Recommendations[0]
		var gists []gist
		for _, n := range slices.Concat(r.Notes, r.Baselines[0].Notes, got.Notes, got.Problems) {
			difference := cmp.Or(n.Result.Difference, &checksum.Difference{})
			gists = append(gists, gist{n.Kind, n.Text, n.Result.Gap, difference.Kind})
		}
		m, checked := got.Metrics[metric.RuntimeMS], c.notes == gist{}
		if m.Verdict != c.want || r.Invalid() != (c.want == Invalid) {
			t.Errorf("%s: got %s, want %s", name, m.Verdict, c.want)
		}
		if !checked && !slices.Contains(gists, c.notes) || c.want != Invalid && got.Checked != checked {
			t.Errorf("%s: checked is %t, and want %+v in %+v", name, got.Checked, c.notes, gists)
		}
		if c.want == Invalid && (m != Metric{Verdict: Invalid}) {
			t.Errorf("%s: it reads as a speed-up: %+v", name, m)
		}
		if (advice.Arm == "a") != (c.want == Better && c.kept == NotKept) || c.want == Better && advice.Reason.Kept != c.kept {
			t.Errorf("%s: got the advice %+v", name, advice)
		}
	}
}

func TestLaunchesAfterTheLastLookChangeNothing(t *testing.T) {
	run := own(trials(metric.RuntimeMS, plainMS, []float64{1104, 1040, 1070, 9000, 9000}), nil)
	run.Measure.Check, run.Launches[0].Number = false, 3
	if m := objective(run); m.Verdict != Better || m.Launches != 3 {
		t.Errorf("got %+v", m)
	}
}

func TestTheControlIsNeverRecommended(t *testing.T) {
	run := trials(metric.RuntimeMS, plainMS, saltedMS)
	run.Arms[1].Name = results.Control
	for i := range saltedMS {
		run.Trials[len(plainMS)+i].Arm = results.Control
	}
	r := Analyze(run)
	if r.Recommendations[0].Arm != results.Baseline || r.Comparisons[0].Notes[0].Kind != ControlDiffers {
		t.Errorf("got %+v with the notes %+v", r.Recommendations, r.Comparisons[0].Notes)
	}
}

func TestASummaryHasTheTradeOffs(t *testing.T) {
	run := trials(metric.RuntimeMS, []float64{1000, 1000, 1000}, []float64{690, 690, 690})
	for _, trial := range run.Trials {
		trial.Metrics[metric.CPUMS] = map[string]float64{results.Baseline: 2000, "a": 2520}[trial.Arm]
	}
	s := Analyze(run).Recommendations[0].Reason.Arm.Summary
	if len(s.Gains) != 0 || len(s.Costs) != 1 || s.Costs[0].Metric != metric.CPUMS ||
		math.Abs(*s.Objective.Ratio-0.69)+math.Abs(*s.Costs[0].Ratio-1.26) > 1e-9 {
		t.Errorf("got %+v", s)
	}
}

func TestTheTableOfMetricsSaysWhichWayIsBetter(t *testing.T) {
	defer func(all []metric.Metric) { metric.All = all }(metric.All)
	metric.All = append(metric.All, metric.Metric{Name: "rate", Better: metric.More})
	r := Analyze(trials("rate", near(1000, 0), near(700, 0.01), near(1300, 0.01), near(1600, 0.01)))
	advice := r.Recommendations[0]
	if r.Comparisons[0].Metrics["rate"].Verdict != Worse || advice.Arm != "c" || len(advice.Reason.Near) > 0 {
		t.Errorf("got %+v", advice)
	}
}

func TestAnyTrialsGiveJSON(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	odd := []float64{0, 0, 1, 1, 1000, 1e-29, 1e-300, 1e29, 1e308, -5, math.NaN(), math.Inf(1)}
	bad := regexp.MustCompile(`NaN|"cell":null|"problems":null`)
	for range 3000 {
		arms := make([][]float64, 1+r.IntN(3))
		for i := range arms {
			for range r.IntN(5) {
				arms[i] = append(arms[i], odd[r.IntN(len(odd))])
			}
		}
		run := trials([]string{metric.RuntimeMS, metric.GCMS, metric.ShuffleReadBytes, "other"}[r.IntN(4)], arms...)
		run.Measure.Threshold = []float64{0, 0.05, 1, 3}[r.IntN(4)]
		run.Trials = slices.DeleteFunc(run.Trials, func(results.Trial) bool { return r.IntN(10) == 0 })
		if r.IntN(2) == 0 {
			own(run, nil).Measure.Check = false
		}
		Standings(run)
		data, err := json.Marshal(Analyze(run))
		if err != nil || bad.Match(data) {
			t.Fatalf("%v gave %s, %v", arms, data, err)
		}
	}
}

// warmed gives arm a these times beside a baseline of 1000: three warm-ups and two blocks a launch.
func warmed(ms ...float64) *results.Run {
	run := own(trials(metric.RuntimeMS, nil, nil), nil)
	run.Measure.Check = false
	for n := range 4 {
		for i, v := range ms {
			status := results.OK
			if i < 3 {
				status = results.Warmup
			}
			for arm, v := range []float64{1000, v + float64((n+i)%3)} {
				run.Trials = append(run.Trials, results.Trial{
					Arm: run.Arms[arm].Name, Launch: n + 1, Block: 5*n + i, Status: status,
					Metrics: map[string]float64{metric.RuntimeMS: v},
				})
			}
		}
	}
	return run
}

func TestWarmupExplainsOnlyWhatItIsTakingAway(t *testing.T) {
	for name, c := range map[string]struct {
		run  *results.Run
		want Verdict
	}{
		"a growing gain": {warmed(1500, 1000, 970, 930, 920), Better},
		"a fading gain":  {warmed(1500, 830, 870, 910, 920), Inconclusive},
		"a fading loss":  {warmed(1500, 1200, 1150, 1100, 1090), Inconclusive},
		"a steady loss":  {warmed(1500, 1090, 1090, 1090, 1090), Worse},
	} {
		if m := objective(c.run); m.Verdict != c.want {
			t.Errorf("%s is %s, with %v", name, m.Verdict, *m.CI)
		}
	}
}

func TestASettledArmPassesOnItsAlpha(t *testing.T) {
	for other, want := range map[float64]Verdict{0.5: Better, 1: Inconclusive} {
		// Arm a needs more than half of alpha.
		b := []float64{900 * other, 1000 * other, 1100 * other}
		run := own(trials(metric.RuntimeMS, []float64{1000, 1000, 1000}, []float64{850, 890, 920}, b), nil)
		run.Measure.Check = false
		run.Launches[0].Looks = []results.Look{{Arm: 1, Share: 1, Among: 2}, {Arm: 2, Share: 1, Among: 2}}
		if m := objective(run); m.Verdict != want {
			t.Errorf("beside a ratio of %g it is %s, with p %g", other, m.Verdict, *m.P)
		}
	}
}
