package verdict

import (
	"fmt"
	"testing"

	"skewlab/results"
	"skewlab/results/metric"
)

// near gives four launches around a time, within some share of it.
func near(ms, share float64) []float64 {
	return []float64{ms * (1 + share), ms * (1 - share), ms * (1 + share/2), ms * (1 - share/2)}
}

// cures has a baseline of 1000 ms, and the arms a with salt 8, b with salt 2 and c with AQE.
func cures(salt8, salt2, aqe []float64) *results.Run {
	run := trials(metric.RuntimeMS, near(1000, 0), salt8, salt2, aqe)
	run.Arms[1].Variable, run.Arms[1].Value = "salt", "8"
	run.Arms[2].Variable, run.Arms[2].Value = "salt", "2"
	run.Arms[3].Changes = map[string]string{"spark.sql.adaptive.enabled": "true"}
	return run
}

func TestWhetherToSalt(t *testing.T) {
	same, worse, better, far, open := near(1000, 0.002), near(1300, 0.002), near(700, 0.002), near(400, 0.002), near(900, 0.3)
	base := results.Baseline
	for name, c := range map[string]struct {
		run    *results.Run
		change func(arms []results.Arm)
		arm    string
		want   SaltAdvice
	}{
		"salt does nothing":   {cures(worse, same, same), nil, base, SaltAdvice{Against: SaltNoBetter}},
		"salt is open":        {cures(open, same, same), nil, base, SaltAdvice{Against: SaltUnproven}},
		"salt was not judged": {cures(worse[:1], nil, same), nil, base, SaltAdvice{}},
		"only AQE helps": {cures(worse, same, better), nil, "c",
			SaltAdvice{Against: SaltNoBetter, AQE: "c", AQEShown: true}},
		"both help":         {cures(near(695, 0.002), same, better), nil, "a", SaltAdvice{AQE: "c", AQEShown: true}},
		"salt may beat AQE": {cures(near(660, 0.06), same, better), nil, "a", SaltAdvice{AQE: "c"}},
		"salt beats AQE":    {cures(far, same, better), nil, "a", SaltAdvice{}},
		"more than AQE is set": {
			cures(far, same, far), func(a []results.Arm) { a[3].Changes["spark.x"] = "1" }, "a", SaltAdvice{},
		},
		"AQE is turned off": {
			cures(far, same, far), func(a []results.Arm) { a[3].Changes["spark.sql.adaptive.enabled"] = "false" },
			"a", SaltAdvice{},
		},
		"a group's salt helps": {cures(worse, same, better), func(a []results.Arm) { a[3].Salt = 8 }, "c", SaltAdvice{}},
		"the baseline's salt":  {cures(worse, same, same), func(a []results.Arm) { a[0].Salt = 4 }, base, SaltAdvice{}},
		"salt is taken away": {
			cures(worse, better, same), func(a []results.Arm) { a[0].Salt, a[2].Value = 4, "1" },
			"b", SaltAdvice{Against: BaselineSaltCosts},
		},
	} {
		if c.change != nil {
			c.change(c.run.Arms)
		}
		advice := Analyze(c.run).Recommendations[0]
		got := advice.Reason.Salt
		if advice.Arm != c.arm || got.Against != c.want.Against || got.AQE != c.want.AQE || got.AQEShown != c.want.AQEShown {
			t.Errorf("%s: got %s and %+v, want %s and %+v", name, advice.Arm, got, c.arm, c.want)
		}
	}
}

func TestTheCurveRunsByFactor(t *testing.T) {
	for salt, want := range map[int]string{0: "1:1000 2:800 8:600 ", 4: "2:800 4:1000 8:600 "} {
		run, got := cures(near(600, 0), near(800, 0), near(900, 0)), ""
		run.Arms[0].Salt = salt
		for _, point := range Analyze(run).SaltCurves[0].Points {
			got += fmt.Sprintf("%g:%.0f ", point.Factor, point.Metrics[metric.RuntimeMS].Value)
		}
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if curves := Analyze(trials(metric.RuntimeMS, plainMS, saltedMS)).SaltCurves; curves != nil {
		t.Errorf("without salt, got %v", curves)
	}
}

func TestAShorterTaskAloneIsAHiddenGain(t *testing.T) {
	for ms, want := range map[float64]bool{1000: true, 1200: true, 700: false} {
		run := own(trials(metric.RuntimeMS, near(1000, 0), near(ms, 0.01)), nil)
		run.Measure.Check = false
		for _, trial := range run.Trials {
			trial.Metrics[metric.LongestTaskMS] = map[string]float64{results.Baseline: 900, "a": 400}[trial.Arm]
		}
		if got := Analyze(run).Comparisons[0].HiddenGain; got != want {
			t.Errorf("with a runtime of %g it is %t", ms, got)
		}
	}
}

func TestTwoLogsASideAskForWhatTheirSpreadNeeds(t *testing.T) {
	for name, c := range map[string]struct {
		arm     []float64
		fewest  int
		atLeast bool
	}{"wide": {[]float64{1000, 1500}, 4, false}, "past telling": {[]float64{600, 1845}, 1, true}} {
		run := trials(metric.RuntimeMS, []float64{990, 1010}, c.arm)
		for i := range run.Trials {
			run.Trials[i].Launch, run.Trials[i].Block = i+1, i+1
		}
		if m := objective(run); m.Verdict != Inconclusive || m.MoreLaunches < c.fewest || m.MoreAtLeast != c.atLeast {
			t.Errorf("%s: got %+v", name, m)
		}
	}
}
