package runner

import (
	"context"
	"errors"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"skewlab/experiments"
	"skewlab/experiments/spec"
	"skewlab/internal/input"
	"skewlab/internal/testfiles"
	"skewlab/results"
	"skewlab/results/metric"
)

const startTime = 10 * time.Second

// fake is an engine whose launches only let time pass. The baseline takes 4 s, and the arm 3.4 s,
// which is too near for one launch to settle.
type fake struct {
	t        *testing.T
	dir      string
	log      strings.Builder
	launches int // see Options

	data      string                               // as a fingerprint
	tenants   func() []Tenant                      // on the cluster, between launches
	disturbed func(launch, step int) bool          // a trial
	beside    *Tenant                              // what disturbs it, if that is a tenant
	stepTime  func(launch, step int) time.Duration // 0 for the usual
	wrongRows bool                                 // of the arm

	plan    *experiments.Plan
	calls   []string // those that leave no other trace
	nthStep int
}

// withFake runs a test on a clock that jumps ahead whenever all are waiting.
func withFake(t *testing.T, test func(t *testing.T, f *fake)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) { test(t, &fake{t: t, dir: filepath.Join(t.TempDir(), "run")}) })
}

func (f *fake) options() Options {
	return Options{Progress: Progress{Log: &f.log, Status: func(string) {}}, Out: f.dir, Launches: f.launches}
}

// run returns the run as it was stored.
func (f *fake) run(ctx context.Context, measure string) (*results.Run, error) {
	f.t.Helper()
	node, err := input.Parse("e.yaml", "workload: {kind: sql, sql: SELECT 1}\n"+
		"vary: {spark.sql.shuffle.partitions: [8]}\nmeasure: {mode: warm, "+measure+"}")
	if err != nil {
		f.t.Fatal(err)
	}
	e, err := spec.Parse(node)
	if err != nil {
		f.t.Fatal(err)
	}
	return f.stored(Run(ctx, f, e, f.options()))
}

func (f *fake) resume(more time.Duration) (*results.Run, error) {
	return f.stored(Resume(f.t.Context(), f, f.dir, more, f.options()))
}

func (f *fake) stored(folder *results.Folder, runErr error) (*results.Run, error) {
	if folder == nil {
		return nil, runErr
	}
	run, err := results.Open(f.dir)
	if err := errors.Join(err, folder.Close()); err != nil {
		f.t.Fatal(err)
	}
	return run, runErr
}

// must wants a run that ended without an error.
func (f *fake) must(run *results.Run, err error) *results.Run {
	f.t.Helper()
	if err != nil {
		f.t.Fatalf("%v, after:\n%s", err, &f.log)
	}
	return run
}

func (f *fake) Prepare(_ context.Context, e *spec.Experiment, _ string, resumed *results.Run) (_ Setup, err error) {
	if f.plan, err = experiments.NewPlan(e, nil); err != nil {
		return Setup{}, err
	}
	for _, arm := range f.plan.Arms {
		arm.Data = f.data
	}
	if resumed != nil {
		f.plan, err = f.plan.Extend(resumed)
	}
	return Setup{Plan: f.plan, Started: time.Now()}, err
}

func (f *fake) Tenants(context.Context) ([]Tenant, error) {
	if f.tenants == nil {
		return nil, nil
	}
	return f.tenants(), nil
}

func (f *fake) Launch(ctx context.Context, _ *results.Folder, launch *results.Launch, pilot Pilot) (Outcome, error) {
	outcome := Outcome{Spark: &results.Spark{Version: "fake"}}
	Sleep(ctx, startTime)
	for i := 0; ; i++ {
		if i == len(launch.Steps) && launch.Course != nil {
			launch.Steps = append(launch.Steps, pilot.More(outcome.Trials)...)
		}
		if i == len(launch.Steps) {
			break
		}
		step := launch.Steps[i]
		pilot.OnStep(i)
		f.nthStep++
		took := time.Duration(4000-600*step.Arm+f.nthStep%7) * time.Millisecond
		if f.stepTime != nil {
			took = max(took, f.stepTime(launch.Number, i))
		}
		Sleep(ctx, took)
		if stopped := Stopped(ctx); stopped != nil {
			launch.Cut = stopped.Error()
			break
		}
		trial := results.Trial{
			Arm: f.plan.Arms[step.Arm].Name, Launch: launch.Number, Block: step.Block, Status: results.OK,
			Metrics: map[string]float64{metric.RuntimeMS: float64(took.Milliseconds())},
		}
		switch {
		case step.Kind == results.CheckStep:
			sum := testfiles.Checksum(100, 0)
			if f.wrongRows && step.Arm > 0 {
				sum = testfiles.Checksum(99, 0)
			}
			launch.Checks = append(launch.Checks, results.Check{Arm: step.Arm, Checksum: sum})
			continue
		case step.Kind == results.WarmupStep:
			trial.Status = results.Warmup
		case f.disturbed != nil && f.disturbed(launch.Number, i):
			trial.Status, trial.Reason, outcome.Competitor = results.Disturbed, "executors were missing", f.beside
		}
		outcome.Trials = append(outcome.Trials, trial)
	}
	return outcome, nil
}

func (f *fake) DifferingRows(_ context.Context, _ *results.Run, launch *results.Launch) (map[int]string, error) {
	if f.wrongRows && len(launch.Checks) > 0 {
		return map[int]string{1: "a row"}, errors.New("the search ended early")
	}
	return nil, nil
}

func (f *fake) RemoveOutputs(context.Context, *results.Launch) { f.calls = append(f.calls, "remove") }
func (f *fake) Close(context.Context)                          { f.calls = append(f.calls, "close") }

func (f *fake) EndOrphans(_ context.Context, launchDir string) error {
	f.calls = append(f.calls, "end "+filepath.Base(launchDir))
	return nil
}
