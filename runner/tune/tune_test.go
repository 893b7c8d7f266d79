package tune

import (
	"testing"

	"skewlab/experiments/search"
	"skewlab/results"
	"skewlab/results/metric"
	"skewlab/results/tuning"
	"skewlab/results/verdict"
)

func TestTheSimplestOfTheBestIsChosen(t *testing.T) {
	type outcome struct {
		ratio     float64
		verdict   verdict.Verdict
		unchecked bool
	}
	const better, open = verdict.Better, verdict.Inconclusive
	kinds := []tuning.Kind{tuning.Salt, tuning.Broadcast, tuning.Setting}
	for _, c := range []struct {
		outcomes [3]outcome
		want     tuning.Kind
		shown    bool
	}{
		{[3]outcome{{0.5, better, false}, {0.52, better, false}, {0.53, better, false}}, tuning.Setting, true},
		{[3]outcome{{0.5, better, false}, {0.52, better, false}, {0.8, better, false}}, tuning.Broadcast, true},
		{[3]outcome{{0.7, better, false}, {0.4, better, true}, {0.5, open, false}}, tuning.Salt, true},
		{[3]outcome{{0.95, open, false}, {0.8, open, false}, {1.4, verdict.Worse, false}}, tuning.Broadcast, false},
		{[3]outcome{{0.95, open, false}, {1, verdict.Same, false}, {0.5, open, true}}, "", false},
	} {
		run, report := &results.Run{Arms: []results.Arm{{}}}, &verdict.Report{Objective: metric.RuntimeMS}
		var candidates []search.Candidate
		for i, o := range c.outcomes {
			change := tuning.Change{Name: string(kinds[i]), Kind: kinds[i]}
			candidates, run.Arms = append(candidates, search.Candidate{Change: change}), append(run.Arms, results.Arm{SQL: []string{"x"}})
			report.Comparisons = append(report.Comparisons, verdict.Comparison{
				Arm: change.Arm(), Valid: true, Checked: !o.unchecked,
				Metrics: map[string]verdict.Metric{metric.RuntimeMS: {Ratio: &o.ratio, Verdict: o.verdict}},
			})
		}
		if got, shown := choose(candidates, run, report); got != string(c.want) || shown != c.shown {
			t.Errorf("%v: chose %q, shown %t", c.outcomes, got, shown)
		}
	}
}
