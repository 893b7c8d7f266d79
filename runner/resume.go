package runner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"skewlab/experiments"
	"skewlab/input"
	"skewlab/results"
)

// Resume goes on with a run, with more added to its budget. It returns as Run does.
func Resume(ctx context.Context, dir string, more time.Duration, opts Options) (_ *results.Folder, err error) {
	folder, err := results.Reopen(dir)
	if err != nil {
		return nil, err
	}
	s := &session{Options: opts, folder: folder, id: folder.Run.ID}
	defer s.close(ctx)
	e, err := experiments.Restore(folder.Run)
	if err == nil {
		defer func() { err = hidden(err, e.Hide) }()
		err = s.restore(ctx, e)
	}
	if err != nil {
		_ = folder.Close() // nothing was written
		return nil, err
	}
	run := folder.Run
	if more > 0 { // from here on, whatever was left
		run.Measure.BudgetMS = max(run.Measure.BudgetMS, run.SpentMS()) + more.Milliseconds()
	}
	run.Stopped = ""
	if err := folder.Save(); err != nil {
		return folder, err
	}
	fmt.Fprintf(s.Log, "Resuming %s after %s\n", run.Name, english.Plural(len(run.Launches), "launch", "launches"))
	return folder, s.launchAll(ctx)
}

// restore plans the stored experiment again, and refuses if new trials would not be like the old.
func (s *session) restore(ctx context.Context, e *experiments.Experiment) error {
	run := s.folder.Run
	if !ownName.MatchString(run.ID) { // it names folders that get removed
		return input.Errorf("the `id` in %s/run.json is not one that skewlab gave; put it back, or start a new run", s.folder.Dir)
	}
	if err := s.dropLaunch(ctx, len(run.Launches)+1); err != nil {
		return err
	}
	if s.SparkHome == "" {
		s.SparkHome = run.SparkHome
	}
	if err := s.prepare(ctx, e); err != nil {
		return err
	}
	if run.Spark.Version != "" && run.Spark.Version != s.known.Version {
		return input.Errorf("the run was made on Spark %s and this is %s; name that Spark with --spark-home, or start a new run", run.Spark.Version, s.known.Version)
	}
	now := s.plan.Records()
	for i, arm := range run.Arms {
		if len(now) != len(run.Arms) || arm.Data != now[i].Data || arm.Startup != now[i].Startup || !reflect.DeepEqual(arm.SQL, now[i].SQL) {
			return input.Errorf("the data or the SQL of %s is no longer what the run measured; start a new run", arm.Name)
		}
	}
	return nil
}

// dropLaunch ends and removes what a killed skewlab left here of a launch that it never recorded,
// which is made anew. What it left on a cluster ends when that is entered.
func (s *session) dropLaunch(ctx context.Context, number int) error {
	if err := endOrphans(ctx, s.launchDir(number)); err != nil {
		return err
	}
	logs := filepath.Join(s.folder.Dir, results.LogsDir)
	entries, err := os.ReadDir(logs)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), results.LogPrefix(number)) {
			err = errors.Join(err, os.RemoveAll(filepath.Join(logs, entry.Name())))
		}
	}
	return errors.Join(err, os.RemoveAll(s.launchDir(number)))
}
