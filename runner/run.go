// Package runner is the loop over a run's launches: it keeps the budget, has an Engine carry out each launch,
// and records what came of it. Only the packages under it start a process or call a cluster.
package runner

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"skewlab/experiments/spec"
	"skewlab/internal/format"
	"skewlab/results"
	"skewlab/runner/cache"
)

// Options says where a run comes from and goes, and how far.
type Options struct {
	Progress
	Out         string // "" for a new folder under results.DefaultRoot
	Source      string // the experiment file, if there is one
	ClusterFile string // the cluster file, if one replaced the experiment's `cluster`
	Launches    int    // the most to make now; 0 sets no limit
}

// Run carries out an experiment. Once the run folder exists it is returned, with what was
// finished, even beside an error. Until then bad input leaves nothing behind.
func Run(ctx context.Context, engine Engine, e *spec.Experiment, opts Options) (_ *results.Folder, err error) {
	defer func() { err = e.Secrets().HideError(err) }()
	if err := results.CheckVacant(opts.Out); err != nil {
		return nil, err
	}
	id := cache.NewID()
	defer engine.Close(ctx)
	setup, err := engine.Prepare(ctx, e, id, nil)
	if err != nil {
		return nil, err
	}
	resolved, err := json.Marshal(e.WithoutSecrets())
	if err != nil {
		return nil, err
	}
	run := &results.Run{
		Version: results.FormatVersion, ID: id, Name: e.Name,
		Source: opts.Source, ClusterFile: opts.ClusterFile, SparkHome: setup.SparkHome,
		Experiment: resolved, Scale: e.Scale, Only: e.Only, CountsGranted: true,
		Measure: setup.Plan.Measure, Arms: setup.Plan.Records(), Notes: setup.Plan.Notes, Snapshots: setup.Plan.Snapshots,
		Started: setup.Started, SetupMS: time.Since(setup.Started).Milliseconds(),
	}
	if opts.Out == "" {
		opts.Out = newFolder(run)
	}
	folder, err := results.Create(opts.Out, run)
	if err != nil {
		return nil, err
	}
	fmt.Fprintf(opts.Log, "Running %s: %d arms, for at most %s, in %s\n",
		e.Name, len(run.Arms), time.Duration(e.Measure.Budget), opts.Out)
	return folder, launchAll(ctx, engine, setup.Plan, folder, opts)
}

func newFolder(run *results.Run) string {
	name := fmt.Sprintf("%.60s", format.FileName(run.Name))
	for at := run.Started; ; at = at.Add(time.Second) {
		dir := filepath.Join(results.DefaultRoot, name+at.Format("-20060102-150405"))
		if _, err := os.Lstat(dir); err != nil {
			return dir
		}
	}
}
