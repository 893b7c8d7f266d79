// Package spark is the Spark engine: it turns a launch into a spark-submit and a request to the driver,
// and the event log into trials. It also has Spark answer a plan's questions, `doctor` and `profile`.
package spark

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"skewlab/experiments"
	"skewlab/experiments/spec"
	"skewlab/internal/input"
	"skewlab/results"
	"skewlab/results/eventlog"
	"skewlab/runner"
	"skewlab/runner/cache"
	"skewlab/runner/cluster"
	"skewlab/runner/machine"
	"skewlab/runner/spark/install"
)

// Options says which Spark to use, and where progress goes.
type Options struct {
	runner.Progress
	Home string // "" for the Spark that is found
}

// Engine is a runner.Engine.
type Engine struct {
	Options
	whyLost func(*eventlog.App) string

	// Set by Prepare:
	submitter
	standby   standby
	cacheLock io.Closer
	programs  map[string]string // by Arm.Program, the jar that a Java source was compiled to
	datasets  map[string]string // by Arm.Data, where launches find them
	outputs   string            // holds each trial's ${output}

	// Kept from launch to launch:
	checked map[int]string // by arm, the output of an application that was checked last
	seen    sightings
	gauge   machine.Gauge
}

// New returns the engine for one run. WhyLost words the reason of a trial that lost its executors.
func New(opts Options, whyLost func(*eventlog.App) string) *Engine {
	return &Engine{
		Options: opts, whyLost: whyLost, programs: map[string]string{}, datasets: map[string]string{},
		checked: map[int]string{}, seen: sightings{},
	}
}

// Prepare finds Spark, reaches the cluster, settles the plan with both, and generates the data.
func (e *Engine) Prepare(
	ctx context.Context, experiment *spec.Experiment, id string, resumed *results.Run,
) (setup runner.Setup, err error) {
	if e.plan, err = experiments.NewPlan(experiment, nil); err != nil {
		return setup, err
	}
	fingerprint, err := experiment.LocateFiles()
	if err != nil {
		return setup, err
	}
	if e.sparks, err = install.FindAll(ctx, wanted(e.plan, e.Home, resumed), e.Log); err != nil {
		return setup, err
	}
	setup.Started = time.Now()
	if e.Home != "" {
		setup.SparkHome = e.mainSpark().Home
	}
	if e.cacheLock, err = cache.Use(ctx); err != nil {
		return setup, err
	}
	if err := e.openPlace(ctx, id, resumed); err != nil {
		return setup, err
	}
	// The site's defaults can say what else is secret.
	experiment.UseSite(e.place.SiteDefaults(e.mainSpark()))
	if e.plan, err = experiments.NewPlan(experiment, nil); err != nil {
		return setup, err
	}
	facts, err := e.facts(ctx, &e.standby, cmp.Or(resumed, &results.Run{}).Snapshots, e.Status)
	if err != nil {
		return setup, err
	}
	facts.AppFingerprint = fingerprint
	if e.plan, err = experiments.NewPlan(experiment, facts); err != nil {
		return setup, err
	}
	if resumed != nil && resumed.Spark.Version != "" && resumed.Spark.Version != facts.Version {
		return setup, input.Errorf("the run was made on Spark %s and this is %s; "+
			"name that Spark with --spark-home, or start a new run", resumed.Spark.Version, facts.Version)
	}
	if err := e.prepareFiles(ctx, fingerprint, facts.Home); err != nil {
		return setup, err
	}
	if err := e.cure(ctx, facts); err != nil {
		return setup, err
	}
	if resumed != nil {
		e.plan, err = e.plan.Extend(resumed)
	}
	setup.Plan = e.plan
	return setup, err
}

// wanted names the Sparks of a plan. A run that is resumed keeps the Spark and the Java that it began on.
func wanted(plan *experiments.Plan, home string, resumed *results.Run) install.Wanted {
	w := install.Wanted{Home: home}
	for _, arm := range plan.Arms {
		if !slices.Contains(w.Names, arm.Spark) {
			w.Names = append(w.Names, arm.Spark)
		}
	}
	if resumed == nil {
		return w
	}
	w.Home = cmp.Or(home, resumed.SparkHome)
	if w.Names[0] == "" {
		w.Version = resumed.Spark.Version
		// The Java is unknown until a launch has started.
		_, _ = fmt.Sscanf(strings.TrimPrefix(resumed.Spark.Java, "1."), "%d", &w.Java)
	}
	return w
}

// openPlace takes up the plan's cluster or this machine, and refuses arms that could never run there.
func (e *Engine) openPlace(ctx context.Context, id string, resumed *results.Run) (err error) {
	where := &e.plan.Experiment.Cluster
	isWrapper := e.mainSpark().Home == ""
	if isWrapper && where.Manager() == spec.ThisMachine && (e.plan.HasSecretSettings() || where.ProxyUser != "") {
		// Only the site's client can tell where a wrapper's defaults are, and that it keeps the proxy user.
		client, err := cluster.Login{Spark: e.mainSpark(), Spec: where, Settings: map[string]string{}}.OpenSite(ctx)
		if err != nil {
			return err
		}
		client.Close()
	}
	sub := e.question(e.plan.Arms[0], true, false)
	sub.asRequested = resumed != nil && !resumed.CountsGranted
	if e.place, err = sub.open(ctx, where, id, e.Progress); err != nil {
		return err
	}
	for _, arm := range e.plan.Arms {
		if err := e.place.CheckFits(arm.Label(), arm.AllSettings()); err != nil {
			return err
		}
	}
	return nil
}

// prepareFiles compiles a Java source, generates and stages each distinct dataset, and makes room for outputs.
func (e *Engine) prepareFiles(ctx context.Context, fingerprint, sparkHome string) (err error) {
	for _, arm := range e.plan.Arms {
		if filepath.Ext(arm.Program) == ".java" && e.programs[arm.Program] == "" {
			own := fmt.Sprintf("%.8x", sha256.Sum256([]byte(fingerprint+arm.Program)))
			if e.programs[arm.Program], err = e.mainSpark().Compile(ctx, arm.Program, own, sparkHome); err != nil {
				return err
			}
		}
		if arm.Dataset == nil || e.datasets[arm.Data] != "" {
			continue
		}
		dir, err := cache.Dataset(ctx, arm.Dataset, arm.Data, e.Log, e.Status)
		if err != nil {
			return err
		}
		if e.datasets[arm.Data], err = e.place.StageDataset(ctx, dir); err != nil {
			return err
		}
	}
	e.outputs, err = e.place.Outputs()
	return err
}

// Tenants lists none on this machine.
func (e *Engine) Tenants(ctx context.Context) ([]runner.Tenant, error) { return e.place.Tenants(ctx) }

// EndOrphans ends those on this machine. Prepare ends those on a cluster.
func (e *Engine) EndOrphans(ctx context.Context, launchDir string) error {
	return cluster.EndOrphans(ctx, launchDir)
}

// RemoveOutputs keeps the output of an application that was checked last, in case its rows must be searched.
func (e *Engine) RemoveOutputs(ctx context.Context, launch *results.Launch) {
	if !e.plan.Experiment.Workload.IsApp() {
		e.place.RemoveOutput(ctx, e.outputs)
		return
	}
	arm := launch.Steps[0].Arm
	for step := range launch.Steps {
		output := e.places(arm, launch.Number, step).Output
		if output != e.checked[arm] {
			e.place.RemoveOutput(ctx, output)
		}
	}
}

// places gives each step of each launch its own output folder.
func (e *Engine) places(arm, launch, step int) experiments.Places {
	return experiments.Places{
		Dataset: e.datasets[e.plan.Arms[arm].Data], Output: fmt.Sprintf("%s/%d-%d", e.outputs, launch, step),
	}
}

// Close leaves the cluster and the cache.
func (e *Engine) Close(ctx context.Context) {
	e.standby.dismiss()
	if e.place != nil {
		e.place.Close(ctx)
	}
	if e.cacheLock != nil {
		e.cacheLock.Close()
	}
}
