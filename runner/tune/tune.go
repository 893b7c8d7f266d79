// Package tune searches for a job's fix, as a series of ordinary experiments. Each step tries some changes, one
// at a time, and keeps the best. The last one tests all that was kept against the original, on fresh trials.
package tune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"skewlab/experiments"
	"skewlab/experiments/search"
	"skewlab/experiments/spec"
	"skewlab/internal/format"
	"skewlab/internal/input"
	"skewlab/internal/sqltext"
	"skewlab/results"
	"skewlab/results/diagnose"
	"skewlab/results/eventlog"
	"skewlab/results/tuning"
	"skewlab/results/verdict"
	"skewlab/runner"
	"skewlab/runner/cache"
	"skewlab/runner/spark"
)

// Options says where a tuning goes, and what runs its jobs.
type Options struct {
	runner.Progress
	Out        string // "" for a new folder under results.DefaultRoot
	NewEngine  func(sparkHome string) *spark.Engine
	OnEvidence func(tuning.Evidence) // once the job has run for the first time
}

// tuner is one process's work on a tuning.
type tuner struct {
	Options
	*folder
	counted search.Facts // of the job that was surveyed last
}

// Run tunes a job. Once its folder exists, that is returned even beside an error. Until then bad input leaves nothing behind.
func Run(ctx context.Context, request Request, opts Options) (dir string, err error) {
	t := &tuner{Options: opts, folder: &folder{state: state{Version: stateVersion, Request: request}, since: time.Now()}}
	if t.Original, err = request.read(); err != nil {
		return "", err
	}
	if err := cmp.Or(request.check(), results.CheckVacant(opts.Out)); err != nil {
		return "", err
	}
	var log *eventlog.App
	if request.Log != "" {
		if log, err = eventlog.Read(request.Log); err != nil {
			return "", err
		}
	}
	evidence, candidates, err := t.draw(ctx, t.original(), request.File, log)
	if err != nil {
		return "", err
	}
	t.Evidence = evidence
	opts.OnEvidence(evidence)
	name := fmt.Sprintf("%.60s-tune-%s", format.FileName(t.Request.name()), time.Now().Format("20060102-150405"))
	if err := t.create(cmp.Or(opts.Out, filepath.Join(results.DefaultRoot, name))); err != nil {
		return "", err
	}
	defer t.lock.Close()
	if len(candidates) > 0 {
		t.Steps = []step{{Candidates: candidates}}
	}
	return t.dir, t.goOn(ctx)
}

// Resume goes on with a tuning, with more added to its budget.
func Resume(ctx context.Context, dir string, more time.Duration, opts Options) error {
	f, err := reopen(dir)
	if err != nil {
		return err
	}
	defer f.lock.Close()
	if text, err := f.Request.read(); err != nil || text != f.Original {
		return cmp.Or(err, input.Errorf("%s has changed since it was first run; tune it anew", f.Request.File))
	}
	if more > 0 {
		f.Request.Budget = max(f.Request.Budget, f.spent()) + more
		if last := f.last(); last != nil && (last.Confirms || last.OutOfTime) {
			last.Done, last.More = false, more
		}
	}
	return (&tuner{Options: opts, folder: f}).goOn(ctx)
}

// goOn carries out steps until there is no further one.
func (t *tuner) goOn(ctx context.Context) (err error) {
	defer func() { err = errors.Join(err, t.save()) }()
	for t.last() != nil {
		if !t.last().Done {
			if err := t.save(); err != nil {
				return err
			}
			if err := t.carryOut(ctx); err != nil {
				return err
			}
		}
		next, err := t.next(ctx)
		if err != nil {
			return err
		}
		if next == nil {
			break
		}
		t.Steps = append(t.Steps, *next)
	}
	return t.writeFix()
}

var errTooLong = errors.New("running the job once and counting its keys took the whole budget; " +
	"raise --budget to about forty times the job's runtime, or tune it on less data")

const mergeIsNotOurs = "a MERGE's own join with its target is planned by the table's format, " +
	"so a cure can only go inside its source"

// draw surveys a job, and gives the candidates. Without a log, the job runs once to give one.
func (t *tuner) draw(ctx context.Context, job search.Job, sqlFile string, log *eventlog.App) (tuning.Evidence, []search.Candidate, error) {
	e, err := t.Request.alone(job, sqlFile)
	if err != nil {
		return tuning.Evidence{}, nil, err
	}
	facts, known := t.counted.For(job)
	facts.Original, facts.Log = t.Original, log
	if job.SQL != "" && !known || log == nil {
		engine := t.NewEngine(t.Request.SparkHome)
		defer engine.Close(ctx)
		setup, err := engine.Prepare(ctx, e, cache.NewID(), nil)
		if err != nil {
			return tuning.Evidence{}, nil, e.Secrets().HideError(err)
		}
		if len(t.Steps) == 0 { // installing Spark spends no budget
			t.since = setup.Started
		}
		inTime, cancel := context.WithTimeout(ctx, t.budgetOf(&step{}))
		defer cancel()
		own, survey, err := engine.Survey(inTime, log == nil)
		if errors.Is(err, context.DeadlineExceeded) {
			err = errTooLong
		}
		if err != nil {
			return tuning.Evidence{}, nil, err
		}
		facts.Log, facts.Sites, facts.Except = cmp.Or(log, own), survey.Sites, experiments.HasExcept(own.SparkVersion)
		if job.SQL != "" {
			facts.Sites = survey.In(job.SQL)
		}
		if log == nil {
			t.Surveys++
		}
		t.counted = facts
	}
	evidence, candidates := search.Draw(facts)
	for _, piece := range sqltext.Split(job.SQL) {
		if sqltext.MergeSource(piece.SQL) != "" {
			line := sqltext.LineAt(job.SQL, piece.Start+sqltext.Code(piece.SQL)[0].Start)
			evidence.Refused = append(evidence.Refused, tuning.Refusal{Line: line, Why: mergeIsNotOurs})
		}
	}
	for i := range evidence.Skews {
		evidence.Skews[i].Keys = e.Secrets().HideSQL(evidence.Skews[i].Keys)
	}
	for i := range evidence.Refused {
		evidence.Refused[i].Why = e.Secrets().HideSQL(evidence.Refused[i].Why)
	}
	return evidence, candidates, nil
}

// searchAlpha is lenient, since a step only chooses. The confirmation has the usual one.
const searchAlpha = "20%"

// budgetOf keeps a third of the whole for the confirmation. That gets no more than twice what the search took,
// since a gain which it cannot show by then is a small one.
func (t *tuner) budgetOf(s *step) time.Duration {
	left := t.Request.Budget - t.spent()
	if s.Confirms {
		return min(left, 2*t.spent())
	}
	return left - t.Request.Budget/3
}

// carryOut runs the last step's experiment, or goes on with it, and notes what it keeps.
func (t *tuner) carryOut(ctx context.Context) error {
	n, s := len(t.Steps)-1, t.last()
	opts := runner.Options{Progress: t.Progress, Out: t.runDir(n), Source: t.experimentPath(n)}
	var run *results.Folder
	_, err := results.Open(opts.Out)
	if err == nil {
		run, err = runner.Resume(ctx, t.NewEngine(t.Request.SparkHome), opts.Out, s.More, opts)
	} else {
		var e *spec.Experiment
		if e, err = t.writeExperiment(n); err == nil {
			run, err = runner.Run(ctx, t.NewEngine(t.Request.SparkHome), e, opts)
		}
	}
	if run != nil {
		defer run.Close()
		s.More = 0
	}
	if err != nil {
		return err
	}
	report := verdict.Analyze(run.Run)
	s.Done, s.OutOfTime = true, strings.Contains(run.Run.Stopped, "budget")
	s.Kept, s.Shown = choose(s.Candidates, run.Run, report)
	if s.Confirms && !s.Shown {
		s.Kept = ""
	}
	return nil
}

// writeExperiment writes a step's experiment, which also runs by itself, and reads it back.
func (t *tuner) writeExperiment(n int) (*spec.Experiment, error) {
	s, dir := &t.Steps[n], filepath.Dir(t.experimentPath(n))
	base := t.fixed()
	if s.Confirms {
		base = t.original()
	}
	file := t.Request.experiment(t.Request.name()+"-"+filepath.Base(dir), base, "baseline.sql")
	file.Measure["budget"], file.Measure["seed"] = max(t.budgetOf(s), time.Second).Round(time.Second).String(), n
	if !s.Confirms {
		file.Measure["shortlist"], file.Measure["alpha"] = true, searchAlpha
	}
	texts := map[string]string{"baseline.sql": base.SQL}
	for _, c := range s.Candidates {
		file.vary(c, base)
		texts[c.Name+".sql"] = c.Job.SQL
	}
	text, err := file.text()
	texts[filepath.Base(t.experimentPath(n))] = text
	err = cmp.Or(err, os.MkdirAll(dir, 0o700))
	for name, text := range texts {
		if text != "" {
			err = cmp.Or(err, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
		}
	}
	if err != nil {
		return nil, err
	}
	e, err := spec.Load(t.experimentPath(n))
	if err == nil && s.Confirms {
		t.maskDiff(e.Secrets(), s.Candidates[0].Job)
	}
	return e, err
}

// choose takes the best of the candidates that were shown better or stayed ahead, or else of those that clearly lead.
// A simpler one wins if it is nearly as good.
func choose(candidates []search.Candidate, run *results.Run, report *verdict.Report) (name string, shown bool) {
	const clearLead, nearly = 0.9, 1.1
	ratio, leading := map[string]float64{}, map[string]float64{}
	for i, c := range report.Comparisons {
		m, trusted := c.Metrics[report.Objective], c.Checked || !run.Arms[i+1].RunsOtherCode(run.Arms[0])
		switch {
		case !c.Valid || !trusted || m.Ratio == nil:
		case m.Verdict == verdict.Better || c.Ahead:
			ratio[c.Arm] = *m.Ratio
		case m.Verdict == verdict.Inconclusive && *m.Ratio < clearLead && !c.SetAside:
			leading[c.Arm] = *m.Ratio
		}
	}
	if shown = len(ratio) > 0; !shown {
		ratio = leading
	}
	open := slices.DeleteFunc(slices.Clone(candidates), func(c search.Candidate) bool {
		_, gains := ratio[c.Arm()]
		return !gains
	})
	if len(open) == 0 {
		return "", false
	}
	slices.SortStableFunc(open, func(a, b search.Candidate) int { return cmp.Compare(ratio[a.Arm()], ratio[b.Arm()]) })
	best := ratio[open[0].Arm()]
	open = slices.DeleteFunc(open, func(c search.Candidate) bool { return ratio[c.Arm()] > nearly*best })
	return slices.MinFunc(open, func(a, b search.Candidate) int { return a.Kind.Intrusion() - b.Kind.Intrusion() }).Name, shown
}

// next gives the step that follows those done, or nil.
func (t *tuner) next(ctx context.Context) (*step, error) {
	n, last := len(t.Steps)-1, t.last()
	if last.Confirms {
		return nil, nil
	}
	// A change that only leads could ride along on the gain of an earlier one.
	if !last.Shown && n > 0 {
		last.Kept = ""
	}
	if last.Shown {
		candidates, err := t.drawAgain(ctx, n)
		if err != nil || len(candidates) > 0 {
			return &step{Candidates: candidates}, err
		}
	}
	if len(t.kept()) == 0 {
		return nil, nil
	}
	fix := search.Candidate{Change: tuning.Change{Name: "fix"}, Job: t.fixed()}
	return &step{Confirms: true, Candidates: []search.Candidate{fix}}, nil
}

// drawAgain starts from the log of what a step kept, if there is time for another and a problem may be left.
func (t *tuner) drawAgain(ctx context.Context, n int) ([]search.Candidate, error) {
	run, err := results.Open(t.runDir(n))
	if err != nil {
		return nil, err
	}
	kept := t.Steps[n].kept()
	log := lastTrial(t.runDir(n), run, kept.Arm())
	isOther := func(c search.Candidate) bool { return c.Cause != kept.Cause }
	isLeft := func(f *diagnose.Finding) bool { return f.LostMS > 0 }
	if log == nil || t.budgetOf(&step{}) < time.Duration(run.SpentMS())*time.Millisecond/2 ||
		!slices.ContainsFunc(t.Steps[n].Candidates, isOther) && !slices.ContainsFunc(diagnose.Diagnose(log).Findings, isLeft) {
		return nil, nil
	}
	_, candidates, err := t.draw(ctx, kept.Job, filepath.Join(filepath.Dir(t.experimentPath(n)), kept.Name+".sql"), log)
	if errors.Is(err, errTooLong) {
		return nil, nil
	}
	return slices.DeleteFunc(candidates, func(c search.Candidate) bool {
		return slices.ContainsFunc(t.kept(), func(done search.Candidate) bool { return done.Cause == c.Cause || done.Name == c.Name })
	}), err
}

// lastTrial gives the log of an arm's last trial that counted, or nil.
func lastTrial(dir string, run *results.Run, arm string) *eventlog.App {
	for _, trial := range slices.Backward(run.Trials) {
		if trial.Arm != arm || trial.Status != results.OK {
			continue
		}
		app, err := eventlog.ReadLaunch(dir, trial.Launch)
		if err == nil {
			measured := results.Step{Kind: results.MeasureStep, Arm: results.IndexArms(run.Arms).Find(arm, nil), Block: trial.Block}
			app, _ = app.Trial(run, run.Launches[trial.Launch-1], measured) // nil if it lacks events
		}
		return app
	}
	return nil
}
