package spark

import (
	"testing"
	"time"

	"skewlab/experiments"
	"skewlab/experiments/spec"
	"skewlab/results"
	"skewlab/results/eventlog"
	"skewlab/runner"
	"skewlab/runner/cluster"
)

func TestALaunchThatNeverBeginsAStepSaysSo(t *testing.T) {
	const stuck = "Spark made no progress in starting: it began no trial in 2m0s"
	for name, c := range map[string]struct {
		master  string
		took    time.Duration
		stopped error
		began   bool
		want    string
	}{
		"stuck":               {"local", 2 * time.Minute, runner.ErrBudget, false, stuck},
		"the budget was tiny": {"local", 50 * time.Second, runner.ErrBudget, false, ""},
		"interrupted":         {"local", 2 * time.Minute, runner.ErrInterrupted, false, ""},
		"its log was lost":    {"local", 2 * time.Minute, runner.ErrBudget, true, ""},
		"in a queue":          {"yarn", 2 * time.Minute, runner.ErrBudget, false, ""},
	} {
		x := &execution{Engine: &Engine{}, started: time.Now().Add(-c.took), failed: map[int]bool{}}
		x.launch = &results.Launch{Steps: []results.Step{{Kind: results.WarmupStep}, {Kind: results.MeasureStep}}}
		x.plan = &experiments.Plan{Arms: []*experiments.Arm{{Base: &experiments.Arm{}}}}
		x.place = cluster.Sketch(&spec.Cluster{Master: c.master})
		x.beganStep.Store(c.began)
		x.collect(&eventlog.App{}, cluster.Ending{Stopped: c.stopped}, false)
		trials := x.outcome.Trials
		cut := len(trials) == 0 && x.launch.Cut == c.stopped.Error()
		failed := len(trials) == 1 && trials[0].Status == results.Failed && trials[0].Reason == c.want
		if c.want == "" && !cut || c.want != "" && !failed {
			t.Errorf("%s: %+v, cut since %q", name, trials, x.launch.Cut)
		}
	}
}
