package spark

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"skewlab/experiments/spec"
	"skewlab/results/eventlog"
	"skewlab/runner"
	"skewlab/runner/cache"
	"skewlab/runner/cluster"
	"skewlab/runner/cluster/site"
	"skewlab/runner/spark/driver"
	"skewlab/runner/spark/install"
)

// submission is one spark-submit.
type submission struct {
	spark       *install.Spark
	place       cluster.Place
	name        string
	dir         string // absolute; holds its request, output and event log
	settings    map[string]string
	env         []string
	catalog     catalog
	program     []string // an application with its flags and arguments; nil for the driver
	measures    bool     // it is a launch of a run
	private     bool     // its log will hold values from the user's tables
	asRequested bool     // see cluster.Login
	standby     *standby // keeps the driver after it has been asked; nil lets it end
}

// open readies a place with the submission's Spark and settings.
func (s submission) open(
	ctx context.Context, where *spec.Cluster, id string, progress runner.Progress,
) (cluster.Place, error) {
	login := cluster.Login{Progress: progress, Spark: s.spark, Spec: where, Settings: s.settings, AsRequested: s.asRequested}
	return cluster.Open(ctx, login, id, func(place cluster.Place) error {
		s.place = place
		_, _, err := s.tinyJob(ctx)
		return err
	})
}

// run submits the driver with a request, or an application. It returns as Place.Run does.
func (s submission) run(ctx context.Context, asked request, onStep func(index int)) (cluster.Ending, error) {
	line := s.commandLine(cache.NewID())
	asked.Marks, asked.GCLogs = line.paths.Marks, line.paths.GCLogs
	defer os.RemoveAll(filepath.Join(s.dir, cluster.ScratchDir))
	if err := s.writeFiles(asked, line.secrets); err != nil {
		return cluster.Ending{}, err
	}
	line.job.Private = asked.showsRows() || s.private
	if s.place.Spec().Local() {
		line.job.Env = s.spark.LoggingGC(s.env, filepath.Join(s.dir, cluster.GCLog))
	}
	return s.place.Run(ctx, line.job, onStep)
}

func (s submission) writeFiles(asked request, secrets map[string]string) error {
	scratch := filepath.Join(s.dir, cluster.ScratchDir)
	requestJSON, err := json.Marshal(asked)
	err = errors.Join(err, os.MkdirAll(filepath.Join(s.dir, cluster.LogDir), 0o700), os.MkdirAll(scratch, 0o700))
	if err != nil {
		return err
	}
	if len(secrets) > 0 {
		err = os.WriteFile(filepath.Join(s.dir, secretsFile), secretProperties(s.spark, secrets), 0o600)
	}
	return errors.Join(err, os.CopyFS(scratch, driver.Source),
		os.WriteFile(filepath.Join(s.dir, cluster.RequestFile), requestJSON, 0o600))
}

// writeTurn hands a driver that waits the steps that follow those done. It appears whole or not at all.
func (s submission) writeTurn(done int, steps []stepRequest) error {
	turn, err := json.Marshal(request{Steps: steps})
	if err != nil {
		return err
	}
	path := fmt.Sprintf("%s.%d", filepath.Join(s.dir, cluster.RequestFile), done)
	if err := os.WriteFile(path+".part", turn, 0o600); err != nil {
		return err
	}
	return os.Rename(path+".part", path)
}

// unrecorded gives run a folder outside any run, and returns the log in it, which is empty if Spark never started.
func unrecorded(ctx context.Context, run func(dir string) (cluster.Ending, error)) (*eventlog.App, cluster.Ending, error) {
	dir, err := cache.Scratch(cache.NewID())
	if err != nil {
		return &eventlog.App{}, cluster.Ending{}, err
	}
	defer os.RemoveAll(dir)
	ended, err := run(dir)
	app, readErr := eventlog.Read(cluster.EventLog(dir))
	if readErr != nil { // the cause is in ended
		app = &eventlog.App{}
	}
	return app, ended, cmp.Or(err, ctx.Err())
}

func (s submission) runUnrecorded(ctx context.Context, asked request) (*eventlog.App, cluster.Ending, error) {
	return unrecorded(ctx, func(dir string) (cluster.Ending, error) {
		s.name, s.dir = "skewlab", dir
		return s.run(ctx, asked, func(int) {})
	})
}

// ask runs the driver unrecorded, and returns its log, which holds the facts.
func (s submission) ask(ctx context.Context, asked request) (app *eventlog.App, ended cluster.Ending, err error) {
	if s.standby != nil {
		app, ended, err = s.standby.start(ctx, s, asked)
	} else {
		s.env = s.spark.SharedClasses()
		app, ended, err = s.runUnrecorded(ctx, asked)
	}
	switch {
	case err != nil || len(labels(app, "facts")) > 0:
	case site.LacksTicket(ended.Cause):
		err = site.ErrNoTicket
	default:
		err = fmt.Errorf("the Spark at %s does not run on %s: %s", s.spark.Submit, s.place.Spec().Master, ended.Cause)
	}
	return app, ended, err
}

// labels returns what the driver said under a label, in order.
func labels(app *eventlog.App, label string) []string {
	var said []string
	for _, job := range app.Jobs {
		if value, ok := job.Labels["skewlab."+label]; ok {
			said = append(said, value)
		}
	}
	return said
}
