package spark

import (
	"context"
	"fmt"
	"time"

	"skewlab/experiments/spec"
	"skewlab/results"
	"skewlab/results/checksum"
	"skewlab/results/eventlog"
	"skewlab/runner/cache"
	"skewlab/runner/cluster"
	"skewlab/runner/spark/install"
)

// Checkup is what `doctor` found.
type Checkup struct {
	Spark   *install.Spark   `json:"spark"`
	Java    string           `json:"java"`
	Python  string           `json:"python"`
	Master  string           `json:"master"`
	Tasks   int64            `json:"tasks"` // of the tiny job, by its event log
	WallMS  int64            `json:"wall_ms"`
	Cluster *cluster.Checkup `json:"cluster,omitempty"`
}

// Doctor finds Spark, runs a tiny job with a shuffle on a cluster or here, and reads its result from the event log.
func Doctor(ctx context.Context, where *spec.Cluster, opts Options) (_ *Checkup, err error) {
	defer func() { err = where.Secrets.HideError(err) }()
	spark, err := install.Find(ctx, opts.Home, opts.Log)
	if err != nil {
		return nil, err
	}
	sub := submission{spark: spark, settings: where.Settings()}
	if sub.place, err = sub.open(ctx, where, cache.NewID(), opts.Progress); err != nil {
		return nil, err
	}
	defer sub.place.Close(ctx)
	opts.Status("running a tiny job")
	started := time.Now()
	app, ended, err := sub.tinyJob(ctx)
	if err != nil {
		return nil, err
	}
	facts, err := factsIn(app)
	if err != nil {
		return nil, err
	}
	span := app.Group(results.StepGroup(0))
	checkup := &Checkup{
		Spark: spark, Java: facts.Java, Python: facts.Python, Master: facts.Master,
		Tasks: span.Totals().Tasks, WallMS: time.Since(started).Milliseconds(),
	}
	spark.Version = facts.Version
	if !where.DriverIsRemote() {
		spark.Home = facts.Home
	}
	checkup.Cluster, err = ended.Checkup(app, span)
	return checkup, err
}

// tinyJob proves that a submission runs, and that its answer comes back.
func (s submission) tinyJob(ctx context.Context) (*eventlog.App, cluster.Ending, error) {
	const groups = 7
	step := stepRequest{script: newScript(map[string]string{}), Group: results.StepGroup(0)}
	step.Check = newCheck(checksum.Focus{})
	step.Statements = []statement{
		{SQL: fmt.Sprintf("SELECT id %% %d, count(*) FROM range(1000) GROUP BY 1", groups), Query: true},
	}
	app, ended, err := s.ask(ctx, request{Facts: &factsRequest{}, Steps: []stepRequest{step}})
	if err != nil {
		return nil, ended, err
	}
	end := stepEnds(app)[0]
	if end.failure() != nil || end.Checksum.Rows != groups {
		err = fmt.Errorf("the Spark at %s starts, but a tiny job did not give its result: %+v", s.spark.Submit, end)
	}
	return app, ended, err
}
