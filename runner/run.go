// Package runner carries out a plan: it launches Spark and turns the event logs into trials.
// It is the only package that starts a process.
package runner

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"skewlab/experiments"
	"skewlab/experiments/schedule"
	"skewlab/results"
	"skewlab/runner/spark"
)

// Options says where Spark and the run folder are, and where progress goes.
type Options struct {
	SparkHome string
	Out       string // "" for a new folder under results.DefaultRoot
	Source    string // the experiment file, if there is one
	// ClusterFile is the cluster file, if one replaced the experiment's `cluster`.
	ClusterFile string
	// Launches is the most launches to make now; 0 sets no limit.
	Launches int

	Log    io.Writer         // for lines that stay
	Status func(line string) // for what is going on now
}

// Paused is why a run stopped that Options.Launches ended.
const Paused = "it was paused by --launches"

// Run carries out an experiment. Once the run folder exists it is returned, with what was
// finished, even beside an error. Until then bad input leaves nothing behind.
func Run(ctx context.Context, e *experiments.Experiment, opts Options) (_ *results.Folder, err error) {
	defer func() { err = hidden(err, e.Hide) }()
	if err := results.CheckVacant(opts.Out); err != nil {
		return nil, err
	}
	s := &session{Options: opts, id: newID()}
	defer s.close(ctx)
	if err := s.prepare(ctx, e); err != nil {
		return nil, err
	}
	resolved, err := json.Marshal(e.WithoutSecrets())
	if err != nil {
		return nil, err
	}
	run := &results.Run{
		Version: results.FormatVersion, ID: s.id, ClusterFile: opts.ClusterFile, Name: e.Name, Started: s.started, Source: opts.Source, Experiment: resolved,
		Measure: s.plan.Measure, Arms: s.plan.Records(), Notes: s.plan.Notes,
		Scale: e.Scale, Only: e.Only, SetupMS: time.Since(s.started).Milliseconds(),
	}
	if s.SparkHome != "" {
		run.SparkHome = s.spark.Home
	}
	if s.Out == "" {
		s.Out = newFolder(run)
	}
	if s.folder, err = results.Create(s.Out, run); err != nil {
		return nil, err
	}
	fmt.Fprintf(s.Log, "Running %s: %d arms, for at most %s, in %s\n", e.Name, len(run.Arms), time.Duration(e.Measure.Budget), s.Out)
	return s.folder, s.launchAll(ctx)
}

var unsafeInName = regexp.MustCompile(`[^\pL\pN_-]+`)

func newFolder(run *results.Run) string {
	name := fmt.Sprintf("%.60s", unsafeInName.ReplaceAllString(run.Name, "-"))
	for at := run.Started; ; at = at.Add(time.Second) {
		dir := filepath.Join(results.DefaultRoot, name+at.Format("-20060102-150405"))
		if !exists(dir) {
			return dir
		}
	}
}

// keepSQL writes each arm's SQL as it runs, to paste. Reports mask the keys of a user's own tables.
func (s *session) keepSQL() error {
	dir := filepath.Join(s.folder.Dir, "sql")
	for i, arm := range s.plan.Arms {
		if len(arm.Statements) == 0 {
			continue
		}
		name := fmt.Sprintf("%02d-%.60s.sql", i, unsafeInName.ReplaceAllString(arm.Name, "-"))
		if err := errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(filepath.Join(dir, name), []byte(s.plan.Experiment.Hide(arm.Script())), 0o600)); err != nil {
			return err
		}
	}
	return nil
}

// launchAll launches until the schedule stops or ctx ends.
func (s *session) launchAll(ctx context.Context) error {
	run := s.folder.Run
	root, err := spark.CacheDir("output")
	if err != nil {
		return err
	}
	s.scratch = filepath.Join(root, s.id)
	if err := errors.Join(os.RemoveAll(s.scratch), os.MkdirAll(root, 0o700), s.keepSQL()); err != nil {
		return err
	}
	for made := 0; ctx.Err() == nil; made++ {
		next, stop := schedule.Next(run)
		if next != nil && made == s.Launches && made > 0 {
			next, stop = nil, Paused
		}
		if next != nil {
			if err := s.awaitQuiet(ctx); err != nil || ctx.Err() != nil {
				return errors.Join(err, s.interrupted(ctx))
			}
			next, stop = schedule.Next(run) // with the budget that waiting has left
		}
		if next == nil {
			run.Stopped = stop
			return s.folder.Save()
		}
		if err := s.launch(ctx, next); err != nil {
			return err
		}
	}
	return s.interrupted(ctx)
}

func (s *session) interrupted(ctx context.Context) error {
	if ctx.Err() != nil {
		s.folder.Run.Stopped = errInterrupted.Error()
	}
	return cmp.Or(s.folder.Save(), ctx.Err())
}
