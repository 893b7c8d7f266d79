// Package history lists runs, and follows one experiment's baseline through them.
// It gives no verdict: runs on different days are not a controlled comparison.
package history

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"skewlab/internal/input"
	"skewlab/internal/spelling"
	"skewlab/results"
	"skewlab/results/metric"
	"skewlab/results/stats"
	"skewlab/results/tuning"
	"skewlab/results/verdict"
)

// History is the runs in a folder, the oldest first.
type History struct {
	Version int       `json:"version"`
	Name    string    `json:"name,omitempty"` // the experiment asked for
	Runs    []*Run    `json:"runs"`
	Damaged []Damaged `json:"damaged"`
}

// Damaged is a folder that cannot be read as a run.
type Damaged struct {
	Dir     string `json:"dir"`
	Problem string `json:"problem"`
}

// Run is one run, in brief.
type Run struct {
	Dir       string        `json:"dir"`
	Name      string        `json:"name"`
	Started   time.Time     `json:"started"`
	Spark     results.Spark `json:"spark"`
	Arms      int           `json:"arms"`
	Launches  int           `json:"launches"`
	Stopped   string        `json:"stopped,omitempty"`
	Baselines []*Baseline   `json:"baselines"`
}

// Baseline is one cell's baseline in one run.
type Baseline struct {
	Cell   results.Cell `json:"cell"`
	Trials int          `json:"trials"`
	// RuntimeMS is the figure in the run's own report. It is null if the baseline is invalid or has no trial.
	RuntimeMS *float64 `json:"runtime_ms"`
	// RangeMS runs from the 10th to the 90th percentile of its trials.
	RangeMS  *[2]float64    `json:"range_ms"`
	Problems []verdict.Note `json:"problems"`

	// Previous is the folder of the last run that measured this baseline. The rest is set beside that run.
	Previous string   `json:"previous,omitempty"`
	Ratio    *float64 `json:"ratio,omitempty"`
	// Shift marks a change beyond the run's threshold, between ranges that do not overlap.
	Shift       bool         `json:"shift"`
	Differences []Difference `json:"differences"`

	dir       string
	threshold float64
	setUp     setUp
}

// Read returns the runs in root, or with a name only that experiment's.
func Read(root, name string) (*History, error) {
	dirs, err := folders(root)
	if err != nil {
		return nil, err
	}
	runs, problems := make([]*Run, len(dirs)), make([]error, len(dirs))
	results.InParallel(len(dirs), func(i int) { runs[i], problems[i] = read(dirs[i], name) })
	h := &History{Version: 1, Name: name, Runs: []*Run{}, Damaged: []Damaged{}}
	var others []string
	for i, run := range runs {
		switch {
		case problems[i] != nil:
			h.Damaged = append(h.Damaged, Damaged{dirs[i], problems[i].Error()})
		case name == "" || run.Name == name:
			h.Runs = append(h.Runs, run)
		default:
			others = append(others, run.Name)
		}
	}
	if len(h.Runs) == 0 && len(h.Damaged) == 0 {
		slices.Sort(others)
		return nil, input.Errorf("%s has no run of %q; %s", root, name, spelling.Suggest(name, slices.Compact(others)))
	}
	slices.SortStableFunc(h.Runs, func(a, b *Run) int { return a.Started.Compare(b.Started) })
	h.follow()
	return h, nil
}

func folders(root string) ([]string, error) {
	if _, err := results.Skim(root); err == nil {
		return nil, input.Errorf("%s is one run; give --runs the folder that holds it, or use `skewlab report`", root)
	}
	entries, err := os.ReadDir(root)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, input.Errorf("cannot list the runs in %s: %v", root, errors.Unwrap(err))
	}
	var dirs []string
	for _, entry := range entries {
		_, noTuning := os.Stat(filepath.Join(root, entry.Name(), tuning.StateFile)) // whose steps are one day's, and no series
		if !entry.Type().IsRegular() && entry.Name()[0] != '.' && noTuning != nil {
			dirs = append(dirs, filepath.Join(root, entry.Name()))
		}
	}
	if len(dirs) == 0 {
		return nil, input.Errorf("there is no run in %s; name another folder with --runs, "+
			"or make one with `skewlab demo`", root)
	}
	return dirs, nil
}

// read leaves out the trials of an experiment that was not asked for.
func read(dir, name string) (*Run, error) {
	s, err := results.Skim(dir)
	if err != nil {
		return nil, err
	}
	run := &Run{Dir: dir, Name: s.Name, Started: s.Started, Spark: s.Spark, Arms: s.AllArms, Stopped: s.Stopped}
	if name != "" && s.Name != name {
		return run, nil
	}
	if err := s.ReadTrials(); err != nil {
		return nil, err
	}
	run.Launches = len(s.Launches)
	runtimes := map[string][]float64{}
	for _, t := range s.Trials {
		if ms, ok := t.Metrics[metric.RuntimeMS]; ok && t.Status == results.OK {
			runtimes[t.Cell.String()] = append(runtimes[t.Cell.String()], ms)
		}
	}
	for i, reported := range verdict.Analyze(&s.Run).Baselines {
		times := runtimes[reported.Cell.String()]
		b := &Baseline{
			Cell: reported.Cell, Trials: len(times), Problems: reported.Problems, Differences: []Difference{},
			dir: dir, threshold: s.Measure.Threshold, setUp: setUpOf(s, s.Arms[i]),
		}
		if ms, ok := reported.Metrics[metric.RuntimeMS]; ok && len(times) > 0 {
			b.RuntimeMS = &ms
			b.RangeMS = &[2]float64{stats.Percentile(times, 10), stats.Percentile(times, 90)}
		}
		run.Baselines = append(run.Baselines, b)
	}
	return run, nil
}

// follow sets each baseline beside the last one that was measured in its experiment and cell.
func (h *History) follow() {
	last := map[[2]string]*Baseline{}
	for _, run := range h.Runs {
		for _, b := range run.Baselines {
			key := [2]string{run.Name, b.Cell.String()}
			if before := last[key]; before != nil {
				b.setBeside(before)
			}
			if b.RuntimeMS != nil {
				last[key] = b
			}
		}
	}
}

func (b *Baseline) setBeside(before *Baseline) {
	b.Previous, b.Differences = before.dir, differences(before.setUp, b.setUp)
	if b.RuntimeMS == nil || *before.RuntimeMS <= 0 {
		return
	}
	ratio := *b.RuntimeMS / *before.RuntimeMS
	up := ratio > 1+b.threshold && b.RangeMS[0] > before.RangeMS[1]
	down := ratio < 1-b.threshold && b.RangeMS[1] < before.RangeMS[0]
	// One trial has no range.
	b.Ratio, b.Shift = &ratio, (up || down) && min(b.Trials, before.Trials) > 1
}
