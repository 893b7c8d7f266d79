package runner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"skewlab/experiments"
	"skewlab/experiments/schedule"
	"skewlab/results"
	"skewlab/results/eventlog"
)

// hangGrace is how long past its timeout a step may take to end itself, and to be prepared.
const hangGrace = 45 * time.Second

var (
	errInterrupted = errors.New("it was interrupted")
	errBudget      = errors.New("the budget ran out")
	errHung        = errors.New("Spark stopped answering") //nolint:staticcheck // Spark is a name
)

var stepWords = map[results.StepKind]string{results.CheckStep: "checksum", results.WarmupStep: "warm-up", results.MeasureStep: "trial"}

// launch runs one spark-submit and records whatever of it was done.
func (s *session) launch(parent context.Context, launch *results.Launch) error {
	run, started := s.folder.Run, time.Now()
	left := time.Duration(run.Measure.BudgetMS-run.SpentMS()) * time.Millisecond
	ctx, cancel := context.WithCancelCause(parent)
	defer cancel(nil)
	defer time.AfterFunc(left, func() { cancel(errBudget) }).Stop()
	watchdog := time.AfterFunc(left+hangGrace, func() { cancel(errHung) })
	defer watchdog.Stop()
	defer s.removeOutputs(parent)

	end := started.Add(schedule.Remaining(run))
	status := func(doing string) {
		s.Status(fmt.Sprintf("launch %d: %s, at most %s left", launch.Number, doing, max(time.Until(end), 0).Round(time.Second)))
	}
	status("starting Spark")
	onStep := func(index int) {
		if index >= len(launch.Steps) {
			return
		}
		if timeout := time.Duration(run.Measure.TimeoutMS) * time.Millisecond; timeout > 0 {
			watchdog.Reset(3*timeout + hangGrace)                 // its setup, and twice as long for a checksum
			if s.plan.Experiment.Workload.IsApp() && index == 0 { // no driver of ours keeps its time
				watchdog.Reset(timeout)
			}
		}
		step := launch.Steps[index]
		status(fmt.Sprintf("%s %s (%d of %d)", s.plan.Arms[step.Arm].Label(), stepWords[step.Kind], index+1, len(launch.Steps)))
	}
	execute := s.launchDriver
	if s.plan.Experiment.Workload.IsApp() {
		execute = s.launchApp
	}
	trials, err := execute(ctx, launch, onStep)
	if err != nil {
		return err
	}
	s.checkConditions(launch)
	launch.WallMS = time.Since(started).Milliseconds() - launch.ArchiveMS
	for i, trial := range trials {
		if trials[i].Reason = s.plan.Experiment.Hide(trial.Reason); trial.Reason != "" && trial.Status != results.Warmup {
			fmt.Fprintf(s.Log, "launch %d: %s: %s: %s\n", launch.Number, trial.Arm, trial.Status, firstLine(trials[i].Reason))
		}
	}
	return errors.Join(s.folder.Record(*launch, trials), s.learn(launch, trials), s.folder.Save())
}

func (s *session) launchDriver(ctx context.Context, launch *results.Launch, onStep func(int)) ([]results.Trial, error) {
	app, ended, err := s.submit(ctx, launch, s.submission(launch), s.request(launch), onStep)
	if err != nil {
		return nil, err
	}
	return s.collect(launch, app, ended), nil
}

// submit runs a launch's spark-submit, keeps its event log, and reads it. The log is empty if Spark never started.
func (s *session) submit(ctx context.Context, launch *results.Launch, sub submission, asked request, onStep func(int)) (*eventlog.App, ending, error) {
	keepClasses := func(bool) bool { return false }
	// Some JVM flags turn the archive off, which would be a second difference between arms.
	if sub.program == nil && sub.on == nil && !slices.ContainsFunc(s.plan.Arms, func(arm *experiments.Arm) bool { return arm.Startup > 0 }) {
		sub.env, keepClasses = sub.spark.ShareClasses()
	}
	ended, err := sub.run(ctx, asked, onStep)
	archived := keepClasses(err == nil && ended.exit == nil)
	if err != nil {
		return nil, ended, err
	}
	if ended.unpublished != nil {
		fmt.Fprintf(s.Log, "launch %d: %s\n", launch.Number, s.plan.Experiment.Hide(ended.unpublished.Error()))
	}
	log, err := s.keepLog(sub, launch.Number)
	if err != nil {
		return nil, ended, err
	}
	app, err := eventlog.Read(log)
	if err != nil { // the cause is in ended
		app = &eventlog.App{}
	} else if sub.spark == s.spark {
		s.folder.Run.Spark = results.Spark{Version: app.SparkVersion, Java: app.JavaVersion, Master: s.plan.Experiment.Cluster.Master}
	}
	if archived && app.End > 0 {
		launch.ArchiveMS = time.Now().UnixMilli() - app.End
	}
	launch.Application = ended.watch.account(app)
	return app, ended, nil
}

// stopped says why skewlab ended a launch, or nil if it did not.
func stopped(ctx context.Context) error {
	if cause := context.Cause(ctx); cause == nil || errors.Is(cause, errBudget) || errors.Is(cause, errHung) {
		return cause
	}
	return errInterrupted
}

func (s *session) submission(launch *results.Launch) submission {
	arm := s.plan.Arms[launch.Steps[0].Arm]
	return submission{
		spark: s.sparks[arm.Spark], cluster: &s.plan.Experiment.Cluster, on: s.cluster, name: appName(s.plan),
		dir: s.launchDir(launch.Number), settings: arm.AtStart, catalog: catalogFor(s.plan, s.spark),
	}
}

func (s *session) launchDir(number int) string {
	return filepath.Join(s.folder.Dir, "launches", fmt.Sprintf("%03d", number))
}

// keepLog moves a launch's event log to eventlogs/, and returns its path or "".
func (s *session) keepLog(sub submission, number int) (string, error) {
	from := sub.eventLog()
	if from == "" {
		return "", nil
	}
	// The name keeps Spark's own ending, which tells readers the codec.
	to := filepath.Join(s.folder.Dir, results.LogsDir, results.LogPrefix(number)+filepath.Base(from))
	if err := os.Rename(from, to); err != nil {
		return "", err
	}
	return to, os.RemoveAll(filepath.Dir(from))
}

// outputs is the folder that holds each trial's ${output}. It is not in the run folder, whose path
// may hold characters that SQL or Spark would read as more.
func (s *session) outputs() string {
	if s.cluster != nil {
		return s.cluster.home() + stagedOutput
	}
	return "file://" + s.scratch
}

// removeOutputs leaves to `clean` what it cannot remove.
func (s *session) removeOutputs(ctx context.Context) {
	if s.cluster != nil {
		_ = s.cluster.site.Remove(ctx, s.outputs())
	}
	_ = os.RemoveAll(s.scratch)
}
