package runner

import (
	"context"
	"fmt"
	"slices"
	"time"

	"skewlab/results"
)

// Tenant is another application on the cluster.
type Tenant struct {
	Name      string // its id, with its queue
	SameQueue bool   // as the run's
}

// Disturbs reports whether a run with this tolerance must do without the trials that ran beside the tenant.
func (t Tenant) Disturbs(tolerates results.Tolerance) bool {
	return tolerates != results.AllTenants && (t.SameQueue || tolerates != results.OtherQueues)
}

const (
	// firstWait is the most that a run waits for a whole cluster that it has never seen empty.
	firstWait = 5 * time.Minute
	// mostSpoilt launches in a row show that waiting will not help.
	mostSpoilt = 3
)

// quiet waits for an undisturbed cluster, and knows when to give that up.
type quiet struct {
	Progress
	run    *results.Run
	found  bool          // at some time since the run last gave up
	lost   time.Duration // to waiting and to spoilt launches, since the last trial that counted
	spoilt int           // launches in a row in which no trial counted
}

// await returns once no tenant is in the way or the budget is spent.
func (q *quiet) await(parent context.Context, engine Engine) (err error) {
	started := time.Now()
	ctx, cancel := context.WithTimeout(parent, budgetLeft(q.run))
	defer cancel()
	for err == nil && ctx.Err() == nil {
		var tenants []Tenant
		tenants, err = engine.Tenants(ctx)
		i := slices.IndexFunc(tenants, func(t Tenant) bool { return t.Disturbs(q.run.Tolerates) })
		if i < 0 {
			q.found = q.found || err == nil
			break
		}
		if q.lost+time.Since(started) > q.mayLose(tenants[i]) {
			q.tolerate(tenants[i])
			continue
		}
		q.Status("waiting for another tenant to end: " + tenants[i].Name)
		Sleep(ctx, PollEvery)
	}
	if ctx.Err() != nil {
		err = nil // the caller sees the interruption, or the budget's end
	}
	took := time.Since(started)
	if took > PollEvery || ctx.Err() != nil {
		q.lost += took
		q.run.WaitedMS += took.Milliseconds()
	}
	return err
}

// mayLose is how much of the budget can go to avoiding a tenant.
func (q *quiet) mayLose(tenant Tenant) time.Duration {
	budget := time.Duration(q.run.Measure.BudgetMS) * time.Millisecond
	if !q.found && !tenant.SameQueue {
		return min(budget/10, firstWait)
	}
	return budget / 4
}

// tolerate gives up on avoiding tenants like this one. Shuffled blocks then spread them over the arms.
func (q *quiet) tolerate(tenant Tenant) {
	q.run.Tolerates = results.OtherQueues
	if tenant.SameQueue {
		q.run.Tolerates = results.AllTenants
	}
	q.found, q.lost, q.spoilt = false, 0, 0
	fmt.Fprintln(q.Log, q.run.Tolerates.Note())
}

// learn takes in how a launch went, and gives up where no launch will go better. An engine gets used to a busy
// machine by itself.
func (q *quiet) learn(launch *results.Launch, outcome Outcome) error {
	counts := func(t results.Trial) bool { return t.Status == results.OK }
	i := slices.IndexFunc(outcome.Trials, func(t results.Trial) bool { return t.Status == results.Disturbed })
	if i < 0 || outcome.Busy || slices.ContainsFunc(outcome.Trials, counts) {
		q.lost, q.spoilt = 0, 0
		return nil
	}
	q.spoilt++
	q.lost += time.Duration(launch.WallMS) * time.Millisecond
	disturbed := outcome.Trials[i]
	switch {
	case q.spoilt < mostSpoilt:
	case outcome.Competitor != nil:
		q.tolerate(*outcome.Competitor)
	case !slices.ContainsFunc(q.run.Trials, func(t results.Trial) bool { return counts(t) && t.Arm == disturbed.Arm }):
		return fmt.Errorf("%d launches in a row gave no trial that counts, since %s. "+
			"Mend that, then `skewlab resume` goes on", q.spoilt, disturbed.Reason)
	}
	return nil
}
