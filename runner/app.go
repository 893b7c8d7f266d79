package runner

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"skewlab/experiments"
	"skewlab/input"
	"skewlab/results"
	"skewlab/results/eventlog"
	"skewlab/runner/spark"
)

// program returns the end of spark-submit's arguments for the user's application.
func program(w *experiments.Workload, file string, arguments []string) []string {
	var args []string
	add := func(flag string, values []string) {
		if list := strings.Join(values, ","); list != "" {
			args = append(args, flag, list)
		}
	}
	uris := func(files []*input.Node) (all []string) {
		for _, file := range files {
			all = append(all, spark.FileURI(file.Text))
		}
		return all
	}
	add("--class", []string{w.Class})
	add("--jars", uris(w.Jars))
	add("--py-files", uris(w.PyFiles))
	add("--files", uris(w.Files))
	add("--packages", w.Packages)
	return slices.Concat(args, []string{spark.FileURI(file)}, arguments)
}

// build returns the application's file as spark-submit takes it, or "" if there is none.
func (s *session) build(ctx context.Context, file *input.Node, fingerprint string) (string, error) {
	switch {
	case file == nil:
		return "", nil
	case filepath.Ext(file.Text) == ".java":
		return s.spark.Compile(ctx, file.Text, fingerprint, s.known.Home)
	}
	return file.Text, nil
}

// launchApp runs the application once, and then has the driver take a checksum of what it wrote.
func (s *session) launchApp(ctx context.Context, launch *results.Launch, onStep func(int)) ([]results.Trial, error) {
	step := launch.Steps[0]
	arm, places := s.plan.Arms[step.Arm], s.places(launch, 0)
	var arguments []string
	for _, argument := range arm.Arguments {
		arguments = append(arguments, places.Fill(argument, arm))
	}
	sub := s.submission(launch)
	sub.program = program(&s.plan.Experiment.Workload, s.program, arguments)
	if s.cluster == nil { // on a cluster, its clock starts when it leaves the queue
		onStep(0)
	}
	app, ended, err := s.submit(ctx, launch, sub, request{}, onStep)
	if err != nil {
		return nil, err
	}
	trial := results.Trial{Arm: arm.Name, Cell: arm.Cell, Launch: launch.Number, Block: step.Block, Metrics: map[string]float64{}}
	switch failure := appFailure(app, ended); {
	case errors.Is(ended.stopped, errHung):
		s.timeOut(&trial)
	case ended.stopped != nil:
		launch.Cut = ended.stopped.Error()
		return nil, nil
	case failure != "":
		trial.Status, trial.Reason = results.Failed, failure
	case len(app.Problems) > 0:
		trial.Status, trial.Reason = results.Disturbed, app.Problems[0].Text
	default:
		trial.Status, trial.Metrics = results.OK, app.Metrics()
		addCost(trial.Metrics, app, period{app.Ready(), app.End}, ended.watch)
	}
	during := period{app.Ready(), app.Last}
	if len(app.Jobs) > 0 && trial.Status == results.OK { // executors may go as they like once the work is done
		during.to = slices.MaxFunc(app.Jobs, func(a, b *eventlog.Job) int { return int(a.End - b.End) }).End
	}
	if s.judge(&trial, app, during, ended.watch); trial.Status == results.OK {
		s.observe(launch, step, app)
	}
	// One check a launch: a second look at the same output would not show whether the result varies.
	if trial.Status == results.OK && len(launch.Steps) > 1 {
		onStep(1)
		if err := s.checkOutput(ctx, launch, places); stopped(ctx) != nil {
			launch.Cut = stopped(ctx).Error()
		} else if err != nil {
			launch.Remark(step.Arm, "its output cannot be read to compare it (`check: false` goes without): "+s.plan.Experiment.Hide(err.Error()), true)
		}
	}
	return []results.Trial{trial}, nil
}

// appFailure says why an application failed, or "". A clean exit alone proves nothing.
func appFailure(app *eventlog.App, ended ending) string {
	if n := len(app.Jobs); n > 0 && app.Jobs[n-1].Failed {
		return app.Jobs[n-1].Error
	}
	switch {
	case ended.exit != nil:
		return ended.cause
	case app.ID == "":
		return "it wrote no event log where skewlab asked; it must start Spark, and leave spark.eventLog.* alone"
	case !app.Complete:
		return "its event log stops before its end"
	}
	return ""
}

func (s *session) checkOutput(ctx context.Context, launch *results.Launch, places experiments.Places) error {
	step := stepRequest{script: newScript(map[string]string{}), Group: results.StepGroup(0), Check: true, Output: places.Output, ResultIsOutput: true}
	app, ended, err := s.question(s.plan, s.plan.Arms[launch.Steps[0].Arm], true).ask(ctx, request{Facts: &factsRequest{}, Steps: []stepRequest{step}})
	var end *stepEnd
	if err == nil {
		end = stepEnds(app)[0]
	}
	switch {
	case (end == nil || end.Error != "") && ended.watch != nil && ended.watch.upset() != "":
		return nil // the check stays due, for the arm's next launch
	case err != nil:
		return err
	case end == nil:
		return errors.New("the launch that read it died")
	case end.Error != "":
		return errors.New(end.Error)
	}
	launch.Checks = append(launch.Checks, results.Check{Arm: launch.Steps[0].Arm, Checksum: combine(end.Checksums)})
	return nil
}
