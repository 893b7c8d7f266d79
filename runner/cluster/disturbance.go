package cluster

import (
	"cmp"
	"fmt"
	"strings"

	"skewlab/internal/format"
	"skewlab/results"
	"skewlab/results/diagnose"
	"skewlab/results/eventlog"
	"skewlab/runner"
)

// Period is when a trial ran, in epoch milliseconds.
type Period struct{ From, To int64 }

// Judge has the cluster's state, and never a trial's time, decide whether the trials of a job count.
type Judge struct {
	Tolerates results.Tolerance
	WhyLost   func(*eventlog.App) string // words a trial's loss of its executors, or gives ""
	// Competitor is the last tenant that was found beside a trial.
	Competitor *runner.Tenant
}

// Rule changes the status and the reason of a trial that does not count. Span is its part of the log.
func (j *Judge) Rule(trial *results.Trial, span *eventlog.App, during Period, ended Ending) {
	w := ended.watch
	if w == nil {
		return
	}
	killed, reason := losses(span, during)
	if trial.Status == results.Failed || trial.Status == results.Timeout {
		reason = cmp.Or(reason, ended.ClusterFault())
	}
	if killed != nil && reason == "" {
		trial.Status, trial.Metrics = results.Failed, map[string]float64{}
		trial.Reason = cmp.Or(j.WhyLost(span), "it lost an executor: "+format.FirstLine(killed.RemovedReason))
		return
	}
	if trial.Status != results.Failed { // a crowd can slow a trial, but not fail it
		if tenant := w.competitor(span.ID, during, j.Tolerates); tenant != nil {
			j.Competitor, reason = tenant, cmp.Or(reason, "another tenant competed: "+tenant.Name)
		}
		reason = cmp.Or(reason, shortfall(span, during, w.fixedCores(span.Settings)))
	}
	switch {
	case reason == "":
	case trial.Status == results.Warmup: // it is not counted either way, and still warms the JVMs
		trial.Reason = reason
	default:
		trial.Status, trial.Reason = results.Disturbed, reason
	}
}

// ClusterFault says what the cluster did that can fail a job through no fault of its arm, or "".
func (e Ending) ClusterFault() string {
	w := e.watch
	switch {
	case w == nil:
	case w.away:
		return "the cluster's manager was away"
	case w.forgotten:
		return "the application vanished from the cluster"
	case w.own == nil:
	case w.own.Final == "KILLED" && !strings.Contains(w.own.Diagnostics, "by skewlab"):
		return "the application was killed from outside: " + format.FirstLine(w.own.Diagnostics)
	case w.own.Final == "FAILED" && diagnose.TakenAway(w.own.Diagnostics):
		return "the cluster took back the application's master"
	}
	return ""
}

// losses finds an executor that a trial killed itself, and says why the cluster took one from it. A loss is the arm's
// unless the cluster says otherwise, or an arm that kills executors would only be run again until it is lucky.
func losses(span *eventlog.App, during Period) (killed *eventlog.Executor, taken string) {
	for _, e := range span.Executors {
		switch {
		case e.Removed == 0 || e.Removed < during.From || e.Removed > during.To || diagnose.LossOf(e) == diagnose.ReleasedByDriver:
		case diagnose.LossOf(e) == diagnose.TakenByCluster:
			taken = "the cluster took back an executor: " + format.FirstLine(e.RemovedReason)
		default:
			killed = e
		}
	}
	return killed, taken
}

// shortfall says how a trial's executors were not the full, equally warm set, or "".
func shortfall(span *eventlog.App, during Period, wanted int64) string {
	var cores int64
	replaced := false
	for _, e := range span.Executors {
		if e.Added > 0 && e.Added <= during.From && (e.Removed == 0 || e.Removed > during.To) {
			cores += int64(e.Cores)
		}
		replaced = replaced || e.Removed > 0 && e.Removed < during.From
	}
	switch {
	case cores < wanted:
		return fmt.Sprintf("executors were missing: it had %d of its %d cores", cores, wanted)
	case replaced && wanted > 0:
		return "an executor was lost earlier in the launch, and the one in its place is not warm"
	}
	return ""
}
