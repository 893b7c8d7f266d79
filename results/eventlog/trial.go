package eventlog

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"skewlab/internal/input"
	"skewlab/results"
	"skewlab/results/metric"
)

// ReadLaunch reads a launch's log from a run folder. Its errors, and those of Trial, complete
// "the event log ", and hold no path: a report is for sharing.
func ReadLaunch(dir string, launch int) (*App, error) {
	dir = filepath.Join(dir, results.LogsDir)
	entries, _ := os.ReadDir(dir) // without the folder, each log is missing
	prefix := results.LogPrefix(launch)
	i := slices.IndexFunc(entries, func(e os.DirEntry) bool { return strings.HasPrefix(e.Name(), prefix) })
	if i < 0 {
		return nil, errors.New("is missing from eventlogs/")
	}
	app, err := Read(filepath.Join(dir, entries[i].Name()))
	if refusal, ok := errors.AsType[*input.Error](err); ok {
		return nil, errors.New(refusal.Message)
	}
	return app, err
}

// Trial returns the view of a launch's log that holds one step, if it holds all of it.
func (a *App) Trial(run *results.Run, launch results.Launch, step results.Step) (*App, error) {
	// An arm without SQL runs a user's application, so its trial is the whole log.
	if len(run.Arms[step.Arm].SQL) > 0 {
		index := -1
		for i, other := range launch.Steps {
			if other == step { // a disturbed trial is repeated, so the last one counts
				index = i
			}
		}
		a = a.Group(results.StepGroup(index))
	}
	// A log that breaks off after this trial still holds all of it.
	_, ended := a.Metrics()[metric.RuntimeMS]
	if !ended || slices.ContainsFunc(a.Problems, func(p Problem) bool { return p.Kind != CutShort }) {
		return nil, errors.New("lacks some of their events")
	}
	return a, nil
}
