package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"skewlab/internal/format"
	"skewlab/runner"
	"skewlab/runner/cluster/site"
)

// windDown is how long an application may stay after its driver here has ended.
const windDown = 15 * time.Second

// watch is what a cluster showed during one job.
type watch struct {
	*remote
	job    Job
	onStep func(int)
	step   int // the last that began

	own       *application // nil until the manager lists it with the job's tag
	others    map[string]application
	away      bool  // the manager did not answer at some time
	forgotten bool  // it no longer lists own
	grantedMB int64 // to an executor, once YARN has said so
	refusal   error // why the job must end at once
}

func (c *remote) Run(ctx context.Context, job Job, onStep func(int)) (Ending, error) {
	ended, err := c.runStaged(ctx, job, onStep)
	if err == nil && !errors.Is(ended.Stopped, runner.ErrInterrupted) && !job.Private {
		ended.Unpublished = c.publishLog(context.WithoutCancel(ctx), EventLog(job.Dir))
	}
	return ended, err
}

// runStaged stages a job, watches it to its end, fetches its log, and leaves nothing of it on the cluster.
func (c *remote) runStaged(ctx context.Context, job Job, onStep func(int)) (Ending, error) {
	// What follows the job must outlast its ctx, though not for long once the user has interrupted.
	after, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() {
		if errors.Is(runner.Stopped(ctx), runner.ErrInterrupted) {
			time.AfterFunc(cleanupLimit, cancel)
		}
	})()
	defer c.RemoveOutput(after, c.jobFolder(job))
	err := c.stageJob(ctx, job)
	if ctx.Err() != nil {
		return Ending{Stopped: runner.Stopped(ctx)}, nil
	}
	if err != nil {
		return Ending{}, fmt.Errorf("staging the launch in %s: %w", c.jobFolder(job), err)
	}
	w := &watch{remote: c, job: job, onStep: onStep, step: -1, others: map[string]application{}}
	ended := job.ending(ctx, w.follow(ctx))
	ended.watch = w
	if w.own == nil || !w.own.Over || w.own.Lingers {
		if err := c.manager.kill(after, c.jobTag(job)); err != nil {
			return ended, fmt.Errorf("the application tagged %s may still be running; `skewlab resume` kills it: %w",
				c.jobTag(job), err)
		}
		forgotten := w.forgotten // a pod that skewlab has deleted is not
		w.poll(after)
		w.forgotten = forgotten
	}
	refusal := cmp.Or(w.refusal, c.manager.conclude(job, &ended, w.own))
	c.fetchGCLogs(after, job)
	return ended, cmp.Or(refusal, c.fetchLog(after, job))
}

// follow polls until spark-submit and the application are both over, or ctx ends. It returns spark-submit's error.
func (w *watch) follow(parent context.Context) (exit error) {
	ctx, cancel := context.WithCancel(parent)
	defer cancel()
	exited := make(chan error, 1)
	go func() { exited <- w.job.spawn(ctx, w.environ(w.job), w.onStep) }()
	for running, pause := true, runner.PollEvery; running; {
		select {
		case exit = <-exited:
			running = false
		case <-time.After(pause):
		}
		began := time.Now()
		w.poll(ctx)
		if w.refusal != nil {
			cancel()
		}
		pause = max(runner.PollEvery, 4*time.Since(began)) // a crowded cluster is slow to list
	}
	deadline := time.Now().Add(windDown)
	for ctx.Err() == nil && w.refusal == nil && w.own != nil && !w.own.Over && !w.forgotten {
		// In cluster mode spark-submit only looks on, and can give up long before the application ends.
		if !w.spec.DriverIsRemote() && !time.Now().Before(deadline) {
			break
		}
		runner.Sleep(ctx, runner.PollEvery/4)
		w.poll(ctx)
	}
	return exit
}

func (w *watch) poll(ctx context.Context) {
	var running []string
	for id, app := range w.others {
		if !app.Over {
			running = append(running, id)
		}
	}
	tag := w.jobTag(w.job)
	apps, err := w.manager.applications(ctx, tag, running)
	if site.Gone(err) {
		w.refusal = errors.New("the JVM through which skewlab watches the cluster has ended; `skewlab resume` goes on")
	}
	if errors.Is(err, site.ErrNoTicket) {
		w.refusal = err
		return
	}
	if err != nil {
		if !w.away && ctx.Err() == nil {
			fmt.Fprintf(w.Log, "The cluster does not answer; the launch goes on: %s\n", format.FirstLine(err.Error()))
			w.away = true
		}
		return
	}
	for _, id := range running { // each has just ended, unless it is listed below
		app := w.others[id]
		app.Over, app.Finished = true, time.Now().UnixMilli()
		w.others[id] = app
	}
	w.forgotten = w.own != nil
	for _, app := range apps {
		if slices.Contains(app.Tags, tag) {
			w.own, w.forgotten = &app, false
		} else {
			w.others[app.ID] = app
		}
	}
	w.refusal = cmp.Or(w.refusal, w.manager.checkOn(ctx, w))
	w.followSteps(ctx)
}

// followSteps starts an application's clock, and stands in for the driver's output where that stays on a node.
func (w *watch) followSteps(ctx context.Context) {
	last := w.step
	switch {
	case w.job.IsApp && w.manager.hasStarted(w.own):
		last = 0
	case !w.job.IsApp && w.spec.DriverIsRemote():
		marks, _ := w.site.Files(ctx, w.jobFolder(w.job)+stagedMarks) // the next poll may do better
		for mark := range marks {
			if index, err := strconv.Atoi(mark); err == nil {
				last = max(last, index)
			}
		}
	}
	if last > w.step {
		w.step = last
		w.onStep(last)
	}
}
