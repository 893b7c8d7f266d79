package spark

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path/filepath"
	"time"

	"skewlab/results/eventlog"
	"skewlab/runner/cache"
	"skewlab/runner/cluster"
)

// standbyTime is well within the time for which the driver waits for a turn.
const standbyTime = 30 * time.Second

// standby is the driver that answers the plan's questions, kept waiting so that it can be the first launch too.
type standby struct {
	sub         submission
	since       time.Time
	stop        context.CancelCauseFunc // nil unless it runs
	keepClasses func(clean bool) bool

	steps chan int // closed once it has ended, and the next two are set
	ended cluster.Ending
	err   error
}

// canStandBy reports whether a question would start the very Spark that the first launch does,
// and can leave nothing in a catalog.
func (s submitter) canStandBy(question submission) bool {
	return s.sharesClasses() && question.spark.Home != "" && (question.catalog == scratchCatalog || question.catalog == ownCatalog) &&
		maps.Equal(question.settings, s.launchOf(s.plan.Arms[0], "").settings)
}

// start is runUnrecorded, but returns once the driver has answered. There is no run folder yet, so it starts in the cache.
func (b *standby) start(parent context.Context, sub submission, asked request) (_ *eventlog.App, _ cluster.Ending, err error) {
	if sub.dir, err = cache.Scratch(cache.NewID()); err != nil {
		return nil, cluster.Ending{}, err
	}
	sub.env, b.keepClasses = sub.spark.ShareClasses()
	ctx, stop := context.WithCancelCause(parent)
	b.sub, b.stop, b.steps, asked.Steered = sub, stop, make(chan int), true
	go func() {
		defer close(b.steps)
		b.ended, b.err = sub.run(ctx, asked, func(index int) { b.steps <- index })
	}()
	if _, waits := <-b.steps; !waits {
		return &eventlog.App{}, b.ended, cmp.Or(b.err, parent.Err())
	}
	b.since = time.Now()
	app, err := eventlog.Read(cluster.EventLog(sub.dir))
	return app, cluster.Ending{}, err
}

// takes moves the standby into a launch's folder if it can be that launch, and else dismisses it.
func (b *standby) takes(sub submission, asked request) bool {
	fits := b.stop != nil && asked.Steered && time.Since(b.since) < standbyTime && maps.Equal(sub.settings, b.sub.settings)
	// Spark knows the folder by its old path. One on another file system cannot be moved.
	if fits && os.MkdirAll(filepath.Dir(sub.dir), 0o700) == nil && os.Rename(b.sub.dir, sub.dir) == nil {
		if os.Symlink(sub.dir, b.sub.dir) == nil && sub.writeTurn(0, asked.Steps) == nil {
			return true
		}
		defer os.RemoveAll(sub.dir)
	}
	b.dismiss()
	return false
}

// run goes on as submission.run would. Archived says that it left an archive of Spark's classes.
func (b *standby) run(ctx context.Context, onStep func(int)) (_ cluster.Ending, archived bool, _ error) {
	defer b.dismiss()
	stop := b.stop
	defer context.AfterFunc(ctx, func() { stop(context.Cause(ctx)) })()
	for index := range b.steps {
		onStep(index)
	}
	return b.ended, b.keepClasses(b.err == nil && b.ended.Exit == nil), b.err
}

func (b *standby) dismiss() {
	if b.stop == nil {
		return
	}
	b.stop(nil)
	for range b.steps { // until it has ended
	}
	b.keepClasses(false)
	b.stop = nil
	_ = os.RemoveAll(b.sub.dir) // `clean` removes what is left
}
