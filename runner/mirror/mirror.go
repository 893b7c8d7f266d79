// Package mirror makes a job's twin, and runs the job on both to see how alike they are.
package mirror

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"skewlab/generator/twin"
	"skewlab/results/eventlog"
	"skewlab/results/likeness"
	"skewlab/runner"
	"skewlab/runner/cache"
	"skewlab/runner/spark"
	"skewlab/runner/tune"
)

// Options says what the twin may hold, and what runs the job.
type Options struct {
	runner.Progress
	RealValues bool
	Compare    bool
	NewEngine  func() *spark.Engine
	OnTwin     func(*twin.Twin) error // before anything is compared
}

// apart has AQE merge shuffle partitions only up to a fiftieth of the whole, so that a hot one has no chance neighbours.
var apart = map[string]string{
	"spark.sql.adaptive.coalescePartitions.minPartitionNum": "50", "spark.sql.adaptive.coalescePartitions.minPartitionSize": "1",
}

// Run gives the twin even beside an error, once it is made. The comparison is nil unless it was asked for.
func Run(ctx context.Context, job tune.Request, opts Options) (made *twin.Twin, _ *likeness.Comparison, err error) {
	var original *eventlog.App
	err = withEngine(ctx, job, opts, func(engine *spark.Engine) error {
		opts.Status("asking Spark what the job reads")
		return engine.Talk(ctx, func(talk *spark.Talk, reads *twin.Job) (err error) {
			made, err = twin.Make(ctx, reads, twin.Options{
				RealValues: opts.RealValues, Ask: talk.Ask, Summarize: talk.Summarize, LineOf: talk.LineOf, Status: opts.Status,
			})
			if err != nil {
				return err
			}
			if err := opts.OnTwin(made); err != nil || !opts.Compare {
				return err
			}
			opts.Status("running the job on the real tables, with its writes redirected")
			original, err = talk.Run(apart)
			return err
		})
	})
	if err != nil || !opts.Compare {
		return made, nil, err
	}
	copied, err := runOnTwin(ctx, job, made, opts)
	if failure, ok := errors.AsType[*spark.JobFailure](err); ok {
		return made, likeness.Failed(failure.Cause), nil
	} else if err != nil {
		return made, nil, fmt.Errorf("running the job on its twin: %w", err)
	}
	return made, likeness.Compare(original, copied), nil
}

func withEngine(ctx context.Context, job tune.Request, opts Options, work func(*spark.Engine) error) error {
	e, err := job.Alone()
	if err != nil {
		return err
	}
	engine := opts.NewEngine()
	defer engine.Close(ctx)
	if _, err := engine.Prepare(ctx, e, cache.NewID(), nil); err != nil {
		return e.Secrets().HideError(err)
	}
	return work(engine)
}

// runOnTwin goes the way that `tune --dataset` does.
func runOnTwin(ctx context.Context, job tune.Request, made *twin.Twin, opts Options) (log *eventlog.App, err error) {
	dir, err := os.MkdirTemp("", "skewlab-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	job.Tables, job.Dataset = nil, filepath.Join(dir, "twin.yaml")
	if err := os.WriteFile(job.Dataset, []byte(made.Dataset), 0o600); err != nil {
		return nil, err
	}
	err = withEngine(ctx, job, opts, func(engine *spark.Engine) error {
		opts.Status("running the job on its twin")
		log, err = engine.RunOnce(ctx, apart)
		return err
	})
	return log, err
}
