package spark

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"skewlab/experiments"
	"skewlab/experiments/spec"
	"skewlab/internal/input"
	"skewlab/internal/sparkconf"
	"skewlab/results"
	"skewlab/results/eventlog"
	"skewlab/runner"
	"skewlab/runner/cluster"
	"skewlab/runner/spark/driver"
	"skewlab/runner/spark/install"
)

// withApp has the submission run an application. Output takes its writes, if they are redirected.
func (s submission) withApp(w *spec.Workload, file string, arguments []string, output string, counts bool) submission {
	add := func(flag string, values []string) {
		if list := strings.Join(values, ","); list != "" {
			s.program = append(s.program, flag, list)
		}
	}
	uris := func(files []*input.Node) (all []string) {
		for _, file := range files {
			all = append(all, install.FileURI(file.Text))
		}
		return all
	}
	add("--class", []string{w.Class})
	add("--jars", uris(w.Jars))
	add("--py-files", uris(w.PyFiles))
	add("--files", uris(w.Files))
	add("--packages", w.Packages)
	main := []string{install.FileURI(file)}
	if w.Redirects() {
		shim := filepath.Join(s.dir, cluster.ScratchDir, driver.App)
		main = []string{install.FileURI(shim), output, strconv.FormatBool(counts), file}
	}
	s.program = slices.Concat(s.program, main, arguments)
	return s
}

// appOf runs an arm's application at some places. With counts, one whose writes are redirected also counts its joins' keys.
func (e *Engine) appOf(sub submission, arm *experiments.Arm, places experiments.Places, counts bool) submission {
	var arguments []string
	for _, argument := range arm.Arguments {
		arguments = append(arguments, places.Fill(argument, arm))
	}
	file := cmp.Or(e.programs[arm.Program], arm.Program)
	return sub.withApp(&e.plan.Experiment.Workload, file, arguments, places.Output, counts)
}

func (x *execution) appSubmission(places experiments.Places) submission {
	return x.appOf(x.submission(), x.plan.Arms[x.launch.Steps[0].Arm], places, false)
}

// runApp runs the application once, and then has the driver take a checksum of what it wrote.
func (x *execution) runApp(ctx context.Context) error {
	step := x.launch.Steps[0]
	app, ended, err := x.submit(ctx, x.appSubmission(x.stepPlaces(0)), request{}, x.onStep)
	if err != nil {
		return err
	}
	x.loads.Begin(1)
	trial, failure := x.newTrial(step), appFailure(app, ended)
	switch {
	case errors.Is(ended.Stopped, runner.ErrHung):
		x.timeOut(&trial)
	case ended.Stopped != nil:
		x.launch.Cut = ended.Stopped.Error()
		return nil
	case failure != "":
		trial.Status, trial.Reason = results.Failed, failure
	case len(app.Problems) > 0:
		trial.Status, trial.Reason = results.Disturbed, app.Problems[0].Text
	default:
		trial.Status, trial.Metrics = results.OK, app.Metrics()
		timed := cluster.Period{From: app.Ready(), To: app.End}
		ended.AddCost(trial.Metrics, app, timed)
		addLoggedPauses(trial.Metrics, x.readPauses(app), timed)
	}
	during := cluster.Period{From: app.Ready(), To: app.Last}
	if len(app.Jobs) > 0 && trial.Status == results.OK { // executors may go as they like once the work is done
		during.To = slices.MaxFunc(app.Jobs, func(a, b *eventlog.Job) int { return int(a.End - b.End) }).End
	}
	x.judge.Rule(&trial, app, during, ended)
	x.ruleOnLoad(&trial, 0, app)
	x.add(trial, step, app)
	x.seen.compare(x.plan, x.launch, x.launch.Steps)
	// One check a launch: a second look at the same output would not show whether the result varies.
	if trial.Status != results.OK || len(x.launch.Steps) == 1 {
		return nil
	}
	x.pilot.OnStep(1)
	err = x.checkApp(ctx)
	if stopped := runner.Stopped(ctx); stopped != nil {
		x.launch.Cut = stopped.Error()
	} else if err != nil {
		const unreadable = "its output cannot be read to compare it (`check: false` goes without): "
		x.launch.Remark(step.Arm, unreadable+x.plan.Hide(err.Error()), true)
	}
	return nil
}

// appFailure says why an application failed, or "". A clean exit alone proves nothing.
func appFailure(app *eventlog.App, ended cluster.Ending) string {
	if n := len(app.Jobs); n > 0 && app.Jobs[n-1].Failed {
		return app.Jobs[n-1].Error
	}
	switch {
	case ended.Exit != nil:
		return ended.Cause
	case app.ID == "":
		return "it wrote no event log where skewlab asked; it must start Spark, and leave spark.eventLog.* alone"
	case !app.Complete:
		return "its event log stops before its end"
	}
	return ""
}

// addCodeOf lets a launch of the driver load the workload's jars and packages, beside those of its settings.
// With withProgram, it gets an application's own jar too.
func (s *submission) addCodeOf(w *spec.Workload, withProgram bool) {
	var jars []string
	for _, jar := range w.Jars {
		jars = append(jars, install.FileURI(jar.Text))
	}
	if withProgram && w.IsApp() && filepath.Ext(w.File.Text) == ".jar" {
		jars = append(jars, install.FileURI(w.File.Text))
	}
	s.settings = maps.Clone(s.settings)
	for key, more := range map[string][]string{sparkconf.Jars: jars, "spark.jars.packages": w.Packages} {
		if len(more) == 0 {
			continue
		}
		listed := s.settings[key]
		if s.spark != nil { // a preview has none
			listed = cmp.Or(listed, s.spark.DefaultSettings()[key])
		}
		s.settings[key] = strings.TrimPrefix(listed+","+strings.Join(more, ","), ",")
	}
}

// withoutDeclared drops the classes that an application's Java source declares,
// since that is compiled only after Spark is asked.
func withoutDeclared(classes []string, file *input.Node) ([]string, error) {
	if len(classes) == 0 || file == nil || filepath.Ext(file.Text) != ".java" {
		return classes, nil
	}
	source, err := os.ReadFile(file.Text)
	return slices.DeleteFunc(slices.Clone(classes), func(class string) bool {
		name := strings.TrimSuffix(class[strings.LastIndexAny(class, ".$")+1:], ";")
		return regexp.MustCompile(`\b(class|enum|record)\s+` + regexp.QuoteMeta(name) + `\b`).Match(source)
	}), err
}
