package tune

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/aymanbagabas/go-udiff"
	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"

	"skewlab/experiments/search"
	"skewlab/experiments/spec"
	"skewlab/internal/input"
	"skewlab/internal/secret"
	"skewlab/internal/sparkconf"
	"skewlab/results"
	"skewlab/results/metric"
	"skewlab/results/replay"
	"skewlab/results/tuning"
	"skewlab/results/verdict"
)

const (
	stateVersion = 1
	patchFile    = "fix.patch"
	confFile     = "fix.conf"
)

// state is tune.json. It holds the user's SQL, parameters and hot keys as they are.
type state struct {
	Version  int             `json:"version"`
	Request  Request         `json:"request"`
	Original string          `json:"original"`
	Evidence tuning.Evidence `json:"evidence"`
	Steps    []step          `json:"steps"`
	Diff     string          `json:"diff,omitempty"` // of the fix that is confirmed, masked
	Surveys  int             `json:"surveys"`        // executions outside the steps
	Spent    time.Duration   `json:"spent_ns"`
}

type step struct {
	Candidates []search.Candidate `json:"candidates"`
	Confirms   bool               `json:"confirms,omitempty"`
	More       time.Duration      `json:"more_ns,omitempty"` // to add to its run's budget
	Done       bool               `json:"done"`
	OutOfTime  bool               `json:"out_of_time,omitempty"`
	Kept       string             `json:"kept,omitempty"`
	Shown      bool               `json:"shown,omitempty"` // what it kept was better, and did not only lead
}

func (s step) kept() *search.Candidate {
	if i := slices.IndexFunc(s.Candidates, func(c search.Candidate) bool { return c.Name == s.Kept }); i >= 0 {
		return &s.Candidates[i]
	}
	return nil
}

// folder is a tuning on disk. Only its owner can read it.
type folder struct {
	state
	dir   string
	lock  *flock.Flock
	since time.Time // from when the time is not in Spent yet
}

// Is reports whether a folder holds a tuning.
func Is(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, tuning.StateFile))
	return err == nil
}

func (f *folder) create(dir string) (err error) {
	if err := results.MakePrivate(dir); err != nil {
		return err
	}
	f.dir, f.lock, err = results.Lock(dir)
	return err
}

func open(dir string) (*folder, error) {
	f, path := &folder{dir: dir, since: time.Now()}, filepath.Join(dir, tuning.StateFile)
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(data, &f.state); err != nil || f.Version != stateVersion {
		return nil, &input.Error{File: path, Message: "is damaged, or was written by a later skewlab"}
	}
	return f, nil
}

func reopen(dir string) (*folder, error) {
	dir, lock, err := results.Lock(dir)
	if err != nil {
		return nil, err
	}
	f, err := open(dir)
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	f.lock = lock
	return f, nil
}

func (f *folder) save() error {
	f.Spent, f.since = f.spent(), time.Now()
	data, err := json.MarshalIndent(f.state, "", " ")
	if err != nil {
		return err
	}
	return renameio.WriteFile(filepath.Join(f.dir, tuning.StateFile), data, 0o600)
}

func (f *folder) spent() time.Duration { return f.Spent + time.Since(f.since) }

func (f *folder) last() *step {
	if len(f.Steps) == 0 {
		return nil
	}
	return &f.Steps[len(f.Steps)-1]
}

func (f *folder) experimentPath(n int) string {
	name := fmt.Sprintf("step-%d", n+1)
	if f.Steps[n].Confirms {
		name = "confirm"
	}
	return filepath.Join(f.dir, name, "experiment.yaml")
}

func (f *folder) runDir(n int) string { return filepath.Join(filepath.Dir(f.experimentPath(n)), "run") }

func (f *folder) original() search.Job {
	if f.Request.isSQL() {
		return search.Job{SQL: f.Original}
	}
	return search.Job{}
}

// kept lists what the search has kept, in order.
func (f *folder) kept() (all []search.Candidate) {
	for _, s := range f.Steps {
		if c := s.kept(); c != nil && !s.Confirms {
			all = append(all, *c)
		}
	}
	return all
}

// fixed is the original with all that the search has kept.
func (f *folder) fixed() search.Job {
	if kept := f.kept(); len(kept) > 0 {
		return kept[len(kept)-1].Job
	}
	return f.original()
}

// fix is the job that the confirmation showed better, or nil.
func (f *folder) fix() *search.Job {
	if last := f.last(); last != nil && last.Confirms && last.kept() != nil {
		return &last.kept().Job
	}
	return nil
}

func (f *folder) diff(before, after string) string {
	name := filepath.Base(f.Request.File)
	return udiff.Unified(name, name, before, after)
}

func (f *folder) maskDiff(secrets *spec.Secrets, fix search.Job) {
	mask := func(sql string) string { return secrets.HideSQL(secret.HideHotKeys(sql)) }
	f.Diff = f.diff(mask(f.original().SQL), mask(fix.SQL))
}

// writeFix writes nothing unless the fix was confirmed.
func (f *folder) writeFix() (err error) {
	fix := f.fix()
	if fix == nil {
		return nil
	}
	conf := ""
	for _, line := range sparkconf.Properties(fix.Conf) {
		conf += line + "\n"
	}
	for name, text := range map[string]string{patchFile: f.diff(f.original().SQL, fix.SQL), confFile: conf} {
		if text != "" {
			err = errors.Join(err, renameio.WriteFile(filepath.Join(f.dir, name), []byte(text), 0o600))
		}
	}
	return err
}

// manyCores is the least that a gain which few cores hide is projected to.
const manyCores = 64

// Read gives what the tuning in a folder has found so far. It starts no Spark.
func Read(dir string) (*tuning.Tuning, error) {
	f, err := open(dir)
	if err != nil {
		return nil, err
	}
	last := f.last()
	t := &tuning.Tuning{
		Version: 1, Name: filepath.Base(f.Request.File), File: f.Request.File, Evidence: f.Evidence, Steps: []tuning.Step{},
		Executions: f.Surveys, WallMS: f.Spent.Milliseconds(),
		Finished: last == nil || last.Done && (last.Confirms || len(f.kept()) == 0 && !last.OutOfTime),
	}
	for n, s := range f.Steps {
		run, err := results.Open(f.runDir(n))
		if err != nil && s.Done {
			return nil, err
		} else if err != nil { // it has not begun
			break
		}
		r := verdict.Analyze(run)
		shown := tuning.Step{
			Run: f.runDir(n), Experiment: f.experimentPath(n), Confirms: s.Confirms, Kept: s.Kept,
			Changes: changesOf(s.Candidates), Comparisons: r.Comparisons, Report: r,
		}
		if s.Kept == "" && slices.ContainsFunc(r.Comparisons, func(c verdict.Comparison) bool { return c.HiddenGain }) {
			shown.Projection = replay.Project(shown.Run, run, r, max(manyCores, f.Evidence.Cores))
		}
		if s.Confirms {
			shown.Changes, t.Overall = changesOf(f.kept()), &r.Comparisons[0]
			t.Finished = t.Finished && t.Overall.Metrics[r.Objective].Verdict != verdict.Inconclusive
		}
		t.Steps, t.Executions = append(t.Steps, shown), t.Executions+executions(run)
	}
	if fix := f.fix(); fix != nil {
		t.Fix = f.describe(*fix, t.Steps[len(t.Steps)-1].Report)
	}
	return t, nil
}

func changesOf(candidates []search.Candidate) (changes []tuning.Change) {
	for _, c := range candidates {
		changes = append(changes, c.Change)
	}
	return changes
}

// executions leaves out an application's checks, which only read what a trial wrote.
func executions(run *results.Run) int {
	n := len(run.Trials)
	for _, launch := range run.Launches {
		if run.Arms[0].File == "" {
			n += len(launch.Checks)
		}
	}
	return n
}

func (f *folder) describe(job search.Job, r *verdict.Report) *tuning.Fix {
	fix := &tuning.Fix{Changes: changesOf(f.kept()), Diff: f.Diff}
	if f.Diff != "" {
		fix.Patch = filepath.Join(f.dir, patchFile)
	}
	if len(job.Conf) > 0 {
		fix.Conf = filepath.Join(f.dir, confFile)
	}
	saved := func(name string) float64 {
		if m := r.Comparisons[0].Metrics[name]; m.Ratio != nil {
			return *m.Baseline * (1 - *m.Ratio)
		}
		return 0
	}
	fix.SavedMS, fix.SavedCoreHours = saved(metric.RuntimeMS), saved(metric.VcoreSeconds)/3600
	if r.Machine != nil {
		fix.SavedCoreHours = fix.SavedMS * float64(r.Machine.Cores) / 3600_000
	}
	return fix
}
