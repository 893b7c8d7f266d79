package spark

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"skewlab/experiments"
	"skewlab/experiments/spec"
	"skewlab/internal/input"
	"skewlab/results"
	"skewlab/results/eventlog"
	"skewlab/results/nodes"
	"skewlab/runner"
	"skewlab/runner/cluster"
	"skewlab/runner/cluster/site"
	"skewlab/runner/machine"
)

// execution is one launch while it is carried out.
type execution struct {
	*Engine
	folder  *results.Folder
	launch  *results.Launch
	pilot   runner.Pilot
	judge   cluster.Judge
	outcome runner.Outcome
	loads   *machine.Watch // nil unless Spark's processes are skewlab's own

	collected int          // the steps that have been read from the log
	failed    map[int]bool // by arm
	moved     []string     // watched tables that have changed

	started   time.Time
	beganStep atomic.Bool // by the driver's output, since a JVM that is killed may not have flushed its log
}

// Launch runs one spark-submit, and reads from its event log whatever of it was done.
func (e *Engine) Launch(
	ctx context.Context, folder *results.Folder, launch *results.Launch, pilot runner.Pilot,
) (runner.Outcome, error) {
	x := &execution{Engine: e, folder: folder, launch: launch, pilot: pilot, started: time.Now(), failed: map[int]bool{}}
	if e.place.Spec().Manager() == spec.ThisMachine && x.submission().spark.Home != "" { // a wrapper may start a container
		x.loads = e.gauge.Watch()
	}
	x.judge = cluster.Judge{Tolerates: folder.Run.Tolerates, WhyLost: e.whyLost}
	execute := x.runDriver
	if e.plan.Experiment.Workload.IsApp() {
		execute = x.runApp
	}
	if err := execute(ctx); err != nil {
		return runner.Outcome{}, err
	}
	if slices.ContainsFunc(x.outcome.Trials, func(t results.Trial) bool { return site.LacksTicket(t.Reason) }) {
		return runner.Outcome{}, site.ErrNoTicket
	}
	if len(x.moved) > 0 {
		return runner.Outcome{}, input.Errorf("%s changed during the run, and skewlab cannot hold it at one snapshot, "+
			"as when it is read through a view of the catalog. Name the table itself in the SQL, and start a new run",
			e.plan.Hide(x.moved[0]))
	}
	x.outcome.Competitor, launch.Machine = x.judge.Competitor, x.loads.Counted()
	return x.outcome, nil
}

// onStep takes the driver's word that a step begins or, past the last one, that all are done.
func (x *execution) onStep(index int) {
	x.beganStep.Store(true)
	x.loads.Begin(index)
	x.pilot.OnStep(index)
}

func (x *execution) runDriver(ctx context.Context) error {
	sub := x.submission()
	var steering error
	app, ended, err := x.submit(ctx, sub, x.request(), func(index int) {
		x.onStep(index)
		if x.launch.Course != nil && index == len(x.launch.Steps) && ctx.Err() == nil {
			steering = errors.Join(steering, x.steer(sub))
		}
	})
	if err == nil {
		x.collect(app, ended, false)
	}
	return errors.Join(err, steering)
}

// steer reads what the driver has done so far, and hands it the steps that the pilot wants next.
func (x *execution) steer(sub submission) error {
	done := len(x.launch.Steps)
	app, err := eventlog.Read(cluster.EventLog(sub.dir))
	if err == nil {
		x.collect(app, cluster.Ending{}, true)
		x.launch.Steps = append(x.launch.Steps, x.pilot.More(x.outcome.Trials)...)
	}
	return errors.Join(err, sub.writeTurn(done, x.request().Steps))
}

func (x *execution) submission() submission {
	sub := x.launchOf(x.plan.Arms[x.launch.Steps[0].Arm], runner.LaunchDir(x.folder, x.launch.Number))
	sub.measures = true
	return sub
}

// launchOf is a submission with an arm's Spark and start-up settings.
func (s submitter) launchOf(arm *experiments.Arm, dir string) submission {
	sub := submission{
		spark: s.sparks[arm.Spark], place: s.place, name: appName(s.plan),
		dir: dir, settings: arm.AtStart, catalog: catalogFor(s.plan, s.mainSpark()),
	}
	if w := &s.plan.Experiment.Workload; !w.IsApp() { // which has flags for that
		sub.addCodeOf(w, false)
	}
	return sub
}

// sharesClasses reports whether launches can start from an archive of Spark's classes.
func (s submitter) sharesClasses() bool {
	experiment := s.plan.Experiment
	// Some JVM flags turn the archive off, which would be a second difference between arms.
	oneStartup := !slices.ContainsFunc(s.plan.Arms, func(arm *experiments.Arm) bool { return arm.Startup > 0 })
	return oneStartup && !experiment.Workload.IsApp() && experiment.Cluster.Manager() == spec.ThisMachine
}

// submit runs the spark-submit, keeps its event log, and reads it. The log is empty if Spark never started.
func (x *execution) submit(
	ctx context.Context, sub submission, asked request, onStep func(int),
) (*eventlog.App, cluster.Ending, error) {
	stopSampling := func() *nodes.Readings { return nil }
	if x.loads != nil {
		stopSampling = machine.Sample()
	}
	ended, archived, err := x.run(ctx, sub, asked, onStep)
	x.outcome.Readings = stopSampling()
	if err != nil {
		return nil, ended, err
	}
	if ended.Unpublished != nil {
		fmt.Fprintf(x.Log, "launch %d: %s\n", x.launch.Number, x.plan.Hide(ended.Unpublished.Error()))
	}
	log, err := x.keepLog(cluster.EventLog(sub.dir))
	if err != nil {
		return nil, ended, err
	}
	app, err := eventlog.Read(log)
	if err != nil { // the cause is in ended
		app = &eventlog.App{}
	} else if sub.spark == x.mainSpark() {
		x.outcome.Spark = &results.Spark{Version: app.SparkVersion, Java: app.JavaVersion, Master: x.place.Spec().Master}
	}
	x.outcome.Log, x.outcome.LogPath = app, log
	if archived && app.End > 0 {
		x.launch.ArchiveMS = time.Now().UnixMilli() - app.End
	}
	x.launch.Application = ended.Account(app)
	return app, ended, nil
}

// run takes the driver that stands by, or else starts one. Archived says that it left an archive of Spark's classes.
func (e *Engine) run(
	ctx context.Context, sub submission, asked request, onStep func(int),
) (_ cluster.Ending, archived bool, _ error) {
	if !e.sharesClasses() { // the plan may have turned out otherwise than its draft
		e.standby.dismiss()
		ended, err := sub.run(ctx, asked, onStep)
		return ended, false, err
	}
	if e.standby.takes(sub, asked) {
		return e.standby.run(ctx, onStep)
	}
	var keepClasses func(bool) bool
	sub.env, keepClasses = sub.spark.ShareClasses()
	ended, err := sub.run(ctx, asked, onStep)
	return ended, keepClasses(err == nil && ended.Exit == nil), err
}

// keepLog moves the launch's event log, if there is one, among the run's, and returns its path.
func (x *execution) keepLog(from string) (string, error) {
	if from == "" {
		return "", nil
	}
	// The name keeps Spark's own ending, which tells readers the codec.
	to := filepath.Join(x.folder.Dir, results.LogsDir, results.LogPrefix(x.launch.Number)+filepath.Base(from))
	if err := os.Rename(from, to); err != nil {
		return "", err
	}
	return to, os.RemoveAll(filepath.Dir(from))
}

func (x *execution) newTrial(step results.Step) results.Trial {
	arm := x.plan.Arms[step.Arm]
	return results.Trial{
		Arm: arm.Name, Cell: arm.Cell, Launch: x.launch.Number, Block: step.Block, Metrics: map[string]float64{},
	}
}

func (x *execution) timeOut(trial *results.Trial) {
	timeout := time.Duration(x.folder.Run.Measure.TimeoutMS) * time.Millisecond
	trial.Status, trial.Reason = results.Timeout, fmt.Sprintf("no result within the timeout of %s", timeout)
}

// ruleOnLoad has this machine's state, and never a trial's time, decide whether the trial counts.
func (x *execution) ruleOnLoad(trial *results.Trial, index int, app *eventlog.App) {
	cores := 0
	for _, executor := range app.Executors {
		cores += executor.Cores
	}
	switch reason := x.loads.Judge(index, cores, trial.Status == results.OK); {
	case reason == "":
	case trial.Status == results.Warmup:
		trial.Reason = reason
	case trial.Status == results.OK:
		trial.Status, trial.Reason, x.outcome.Busy = results.Disturbed, reason, true
	}
}

// add puts a trial that has been judged in the outcome. Span is its part of the log.
func (x *execution) add(trial results.Trial, step results.Step, span *eventlog.App) {
	if trial.Status == results.OK {
		x.seen.add(x.launch, step, span)
		arm := x.plan.Arms[step.Arm]
		for _, text := range untaken(arm, x.sparks[arm.Spark].Version, span, x.plan.Experiment.Secrets()) {
			x.launch.Remark(step.Arm, text, true)
		}
	}
	x.outcome.Trials, x.outcome.Spans = append(x.outcome.Trials, trial), append(x.outcome.Spans, nodes.SpanOf(span.Stages...))
}
