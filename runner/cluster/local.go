package cluster

import (
	"context"
	"os"
	"slices"
	"strings"

	"skewlab/experiments/spec"
	"skewlab/runner"
	"skewlab/runner/cache"
	"skewlab/runner/spark/install"
)

// local is this machine, where Spark needs no manager and nothing is staged.
type local struct {
	spec     *spec.Cluster
	id       string
	scratch  string
	standsIn bool // for a cluster
}

// Here is this machine with a cluster's settings and login, for a job that needs no executors and has no outputs.
func Here(where *spec.Cluster) Place {
	return &local{spec: where.Here(), standsIn: where.Manager() != spec.ThisMachine}
}

func (l *local) Spec() *spec.Cluster                                 { return l.spec }
func (l *local) SiteDefaults(spark *install.Spark) map[string]string { return spark.DefaultSettings() }
func (l *local) SparkHome(reported string) string                    { return reported }
func (l *local) CheckFits(string, map[string]string) error           { return nil }
func (l *local) Tenants(context.Context) ([]runner.Tenant, error)    { return nil, nil }

func (l *local) StageDataset(_ context.Context, dir string) (string, error) {
	return "file://" + dir, nil
}

func (l *local) Outputs() (_ string, err error) {
	l.scratch, err = cache.Scratch(l.id)
	return "file://" + l.scratch, err
}

func (l *local) RemoveOutput(_ context.Context, output string) {
	_ = os.RemoveAll(strings.TrimPrefix(output, "file://"))
}

func (l *local) Configure(job Job, settings map[string]string) Paths {
	fillIn(settings, map[string]string{
		"spark.ui.enabled": "false", "spark.driver.host": "127.0.0.1", "spark.driver.bindAddress": "127.0.0.1",
	})
	if l.standsIn {
		usePythonHere(job.Spark, settings)
	}
	if !job.IsApp { // its log is read while it is written, and Spark's other codecs hold the last events back
		settings["spark.eventLog.compression.codec"] = "zstd"
	}
	return job.localPaths()
}

func (l *local) Run(ctx context.Context, job Job, onStep func(int)) (Ending, error) {
	if job.IsApp { // no queue comes before its clock starts
		onStep(0)
	}
	exit := job.spawn(ctx, slices.Concat(job.Spark.Environ(), LoginEnv(l.spec), []string{"SPARK_LOCAL_IP=127.0.0.1"}), onStep)
	return job.ending(ctx, exit), nil
}

func (l *local) Close(ctx context.Context) { l.RemoveOutput(ctx, l.scratch) }
