package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"skewlab/experiments"
	"skewlab/results"
	"skewlab/results/eventlog"
	"skewlab/runner/spark"
)

// Checkup is what `doctor` found.
type Checkup struct {
	Spark   *spark.Install  `json:"spark"`
	Java    string          `json:"java"`
	Python  string          `json:"python"`
	Master  string          `json:"master"`
	Tasks   int64           `json:"tasks"` // of the tiny job, by its event log
	WallMS  int64           `json:"wall_ms"`
	Cluster *ClusterCheckup `json:"cluster,omitempty"`
}

// ClusterCheckup is what the tiny job proved of a cluster.
type ClusterCheckup struct {
	Application *results.Application `json:"application"`
	Staging     string               `json:"staging"`
	History     string               `json:"history,omitempty"` // the History Server's folder, which got the log
	Cores       int64                `json:"cores"`
	Tenants     int                  `json:"tenants"` // other applications at that time
}

// Doctor finds Spark, runs a tiny job with a shuffle on a cluster or here, and reads its result back from the event log.
func Doctor(ctx context.Context, spec *experiments.Cluster, opts Options) (checkup *Checkup, err error) {
	defer func() { err = hidden(err, spec.Hide) }()
	install, err := spark.Find(ctx, opts.SparkHome, opts.Log)
	if err != nil {
		return nil, err
	}
	sub := submission{spark: install, cluster: spec, settings: spec.Settings()}
	if sub.on, err = enter(ctx, sub, newID(), opts); sub.on != nil {
		defer sub.on.moveOut(ctx)
	}
	if err != nil {
		return nil, err
	}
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
	checkup = &Checkup{Spark: install, Java: facts.Java, Python: facts.Python, Master: facts.Master, Tasks: span.Totals().Tasks, WallMS: time.Since(started).Milliseconds()}
	install.Version = facts.Version
	if !spec.DriverIsRemote() {
		install.Home = facts.Home
	}
	if sub.on == nil {
		return checkup, nil
	}
	if ended.watch.away {
		return nil, errors.New("a tiny job ran, but the cluster's manager did not always answer, so its queue and tenants are unproven")
	}
	cores := wantedCores(spec.Manager(), app.Settings)
	if short := shortfall(span, period{span.Jobs[0].Start, span.Jobs[0].End}, cores); short != "" {
		return nil, fmt.Errorf("a tiny job ran, but after %s of waiting %s. Ask for fewer, or use a larger queue", executorWait, short)
	}
	checkup.Cluster = &ClusterCheckup{
		Application: ended.watch.account(app), Staging: sub.on.root, History: sub.on.historyDir(), Cores: cores, Tenants: len(ended.watch.tenants(app.ID)),
	}
	return checkup, ended.unpublished
}

// tinyJob proves that a submission runs, and that its answer comes back.
func (s submission) tinyJob(ctx context.Context) (*eventlog.App, ending, error) {
	const groups = 7
	job := newScript(map[string]string{})
	job.Statements = append(job.Statements, statement{SQL: fmt.Sprintf("SELECT id %% %d, count(*) FROM range(1000) GROUP BY 1", groups), Query: true})
	app, ended, err := s.ask(ctx, request{Facts: &factsRequest{}, Steps: []stepRequest{{script: job, Group: results.StepGroup(0), Check: true}}})
	if err != nil {
		return nil, ended, err
	}
	if end := stepEnds(app)[0]; end == nil || end.Error != "" || combine(end.Checksums).Rows != groups {
		return nil, ended, fmt.Errorf("the Spark at %s starts, but a tiny job did not give its result: %+v", s.spark.Submit, end)
	}
	return app, ended, nil
}

// Text writes the checkup for a terminal.
func (c *Checkup) Text(w io.Writer) error {
	text := fmt.Sprintf("Spark    %s in %s (found through %s)\nJava     %s\nPython   %s\nJob      ok: %d tasks on %s in %.1f s, read back from the event log\n",
		c.Spark.Version, cmp.Or(c.Spark.Home, c.Spark.Submit), c.Spark.Origin, c.Java, c.Python, c.Tasks, c.Master, float64(c.WallMS)/1000)
	if on := c.Cluster; on != nil {
		if app := on.Application; app.Queue != "" {
			text += fmt.Sprintf("Queue    ok: %s ran in %s, after %.1f s of waiting\n", app.ID, app.Queue, float64(app.QueuedMS)/1000)
		}
		if on.Cores > 0 {
			text += fmt.Sprintf("Cores    ok: all %d came\n", on.Cores)
		}
		text += fmt.Sprintf("Staging  ok: wrote under %s, and fetched the event log from there\n", on.Staging)
		if on.History != "" {
			text += fmt.Sprintf("History  ok: %s has the log too\n", on.History)
		}
		text += fmt.Sprintf("Tenants  %d beside it\n", on.Tenants)
	}
	_, err := io.WriteString(w, text)
	return err
}
