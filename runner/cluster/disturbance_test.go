package cluster

import (
	"cmp"
	"strings"
	"testing"

	"skewlab/experiments/spec"
	"skewlab/results"
	"skewlab/results/eventlog"
)

func TestTheClustersStateDecidesWhatCounts(t *testing.T) {
	const (
		preempted = "Container c_1 on host: a was preempted."
		overLimit = "Container killed by YARN for exceeding physical memory limits."
	)
	lost := func(at int64, reason string) eventlog.Executor {
		return eventlog.Executor{Added: 1, Removed: at, RemovedReason: reason}
	}
	late := eventlog.Executor{Added: 150}
	tenant := func(queue string, from, to int64) application {
		return application{ID: "other", Queue: queue, Launched: from, Finished: to, Over: to > 0}
	}
	crowd := tenant("bench", 1, 0)
	for name, c := range map[string]struct {
		second    eventlog.Executor // there throughout, if not given
		tenant    application
		tolerates results.Tolerance
		dynamic   bool
		away      bool
		was, want results.Status
		reason    string
	}{
		"quiet":                  {want: results.OK},
		"preempted":              {second: lost(150, preempted), want: results.Disturbed, reason: "preempted"},
		"failed of preemption":   {second: lost(150, preempted), was: results.Failed, want: results.Disturbed},
		"killed its own":         {second: lost(150, overLimit), want: results.Failed, reason: "why: " + overLimit},
		"killed it in a crowd":   {second: lost(150, "Exit code is 137"), tenant: crowd, want: results.Failed},
		"lost before it":         {second: lost(50, overLimit), want: results.Disturbed, reason: "1 of its 2 cores"},
		"came late":              {second: late, want: results.Disturbed, reason: "missing"},
		"timed out without them": {second: late, was: results.Timeout, want: results.Disturbed},
		"released when idle":     {second: lost(150, "Executor killed by driver."), dynamic: true, want: results.OK},
		"tenant before":          {tenant: tenant("bench", 10, 99), want: results.OK},
		"tenant after":           {tenant: tenant("bench", 201, 0), want: results.OK},
		"tenant only waiting":    {tenant: tenant("bench", 0, 0), want: results.OK},
		"tenant within": {
			tenant: tenant("root.etl", 120, 130), want: results.Disturbed, reason: "other in the queue root.etl",
		},
		"tolerated queue":      {tenant: tenant("root.etl", 1, 0), tolerates: results.OtherQueues, want: results.OK},
		"but not its own":      {tenant: tenant("root.bench", 1, 0), tolerates: results.OtherQueues, want: results.Disturbed},
		"warm-up stays one":    {tenant: crowd, was: results.Warmup, want: results.Warmup, reason: "other"},
		"failed in a crowd":    {tenant: crowd, was: results.Failed, want: results.Failed},
		"failed, manager away": {away: true, was: results.Failed, want: results.Disturbed},
		"fine, manager away":   {away: true, want: results.OK},
	} {
		c.second.ID, c.second.Cores, c.second.Added = "2", 1, cmp.Or(c.second.Added, 1)
		app := &eventlog.App{
			ID: "own", Executors: []*eventlog.Executor{{ID: "1", Cores: 1, Added: 1}, &c.second},
			Settings: map[string]string{},
		}
		if c.dynamic {
			app.Settings["spark.dynamicAllocation.enabled"] = "true"
		}
		on := newRemote(Login{Spec: &spec.Cluster{Master: "yarn", Queue: "bench"}}, "id")
		ended := Ending{watch: &watch{remote: on, away: c.away, others: map[string]application{"other": c.tenant}}}
		judge := Judge{Tolerates: c.tolerates}
		judge.WhyLost = func(span *eventlog.App) string { return "why: " + span.Executors[1].RemovedReason }
		trial := results.Trial{Status: cmp.Or(c.was, results.OK)}
		judge.Rule(&trial, app, Period{100, 200}, ended)
		competed := strings.Contains(trial.Reason, "another tenant")
		if trial.Status != c.want || !strings.Contains(trial.Reason, c.reason) || competed != (judge.Competitor != nil) {
			t.Errorf("%s: %+v, beside %v", name, trial, judge.Competitor)
		}
	}
}
