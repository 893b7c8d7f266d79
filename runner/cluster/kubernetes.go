package cluster

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"skewlab/internal/format"
	"skewlab/runner/spark/install"
)

// kubernetes is reached only through spark-submit, so neither its nodes nor its other applications are seen.
type kubernetes struct {
	*remote
	containers
}

func (k kubernetes) readLayout(context.Context) (state, error) { return state{}, nil }
func (k kubernetes) checkFits(string, map[string]string) error { return nil } // nodes may come on demand
func (k kubernetes) hasStarted(*application) bool              { return true }

func (k kubernetes) applications(context.Context, string, []string) ([]application, error) {
	return nil, nil
}

func (k kubernetes) configure(job Job, settings map[string]string) {
	if !k.spec.DriverIsRemote() {
		return
	}
	const uploadPath = "spark.kubernetes.file.upload.path"
	settings[uploadPath] = cmp.Or(k.withDefaults(settings)[uploadPath], k.jobFolder(job))
	settings["spark.kubernetes.driver.pod.name"] = k.jobTag(job)
	settings["spark.kubernetes.submission.waitAppCompletion"] = "true"
	if k.spec.ProxyUser != "" {
		settings["spark.kubernetes.driverEnv."+proxyUserVariable] = k.spec.ProxyUser
	}
}

// conclude leaves it to the event log in cluster mode, where spark-submit's exit code is not the driver's.
func (k kubernetes) conclude(ended *Ending, _ *application) {
	if k.spec.DriverIsRemote() {
		ended.Exit = nil
	}
}

// kill ends all of the run's driver pods. In client mode the executors end with their driver, a process here.
func (k kubernetes) kill(ctx context.Context, _ string) error {
	if !k.spec.DriverIsRemote() {
		return nil
	}
	conf := k.spec.Settings()
	public, _ := ConfFlags(k.spec, conf, conf)
	pods := cmp.Or(k.withDefaults(conf)["spark.kubernetes.namespace"], "default") + ":" + k.runTag + "*"
	args := slices.Concat([]string{"--master", k.spec.Master, "--kill", pods}, public)
	cmd := install.Command(ctx, k.login.Spark.Submit, args...)
	cmd.Env = k.login.Spark.Environ()
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("killing the driver pods %s: %w: %s", pods, err, format.FirstLine(string(out)))
	}
	return nil
}
