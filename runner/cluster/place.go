// Package cluster runs a spark-submit at a Place: on this machine, or on a cluster, which it stages files for,
// watches and leaves clean. What differs between YARN, standalone and Kubernetes is behind Manager.
package cluster

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"skewlab/experiments/spec"
	"skewlab/runner"
	"skewlab/runner/spark/install"
)

// Place is where the launches of one run go.
type Place interface {
	Spec() *spec.Cluster
	// SiteDefaults are the settings that the site gives every application of this Spark.
	SiteDefaults(spark *install.Spark) map[string]string
	// SparkHome is the home on this machine of a Spark whose driver has reported its own.
	SparkHome(reported string) string
	// CheckFits refuses start-up settings for which a launch would wait for ever.
	CheckFits(who string, settings map[string]string) error
	// Tenants lists the other applications that hold containers now.
	Tenants(ctx context.Context) ([]runner.Tenant, error)

	// StageDataset returns where launches find the dataset in a folder of this machine.
	StageDataset(ctx context.Context, dir string) (string, error)
	// Outputs returns an empty folder for what trials write, which Close removes.
	Outputs() (string, error)
	// RemoveOutput leaves to `clean` what it cannot remove.
	RemoveOutput(ctx context.Context, output string)

	// Configure adds to a job's settings those that it needs here, and says where Spark finds its files.
	Configure(job Job, settings map[string]string) Paths
	// Run returns once nothing of a job is left running and its event log is in its folder.
	// An error is skewlab's, not the job's.
	Run(ctx context.Context, job Job, onStep func(index int)) (Ending, error)
	Close(ctx context.Context)
}

// Open readies a place for the run with an id. It calls tryJob where only a job can show that a queue exists.
func Open(ctx context.Context, login Login, id string, tryJob func(Place) error) (Place, error) {
	if managers[login.Spec.Manager()] == nil {
		return &local{spec: login.Spec, id: id}, nil
	}
	c, err := connect(ctx, login, id)
	if err != nil {
		return nil, err
	}
	if err := c.prepare(ctx, tryJob); err != nil {
		c.Close(ctx)
		return nil, err
	}
	return c, nil
}

// Sketch is a place that has not been reached, and is good only for Configure. RUN stands for a run's id.
func Sketch(where *spec.Cluster) Place {
	if managers[where.Manager()] == nil {
		return Here(where)
	}
	c := newRemote(Login{Spec: where}, "RUN")
	c.home = cmp.Or(where.Staging, "STAGING") + "/RUN"
	return c
}

// Flags say where a launch runs, and as whom. The deploy mode is always given, since a site may have its own default.
func Flags(where *spec.Cluster, master string) []string {
	flags := []string{"--master", master, "--deploy-mode", cmp.Or(where.DeployMode, "client")}
	for _, flag := range [][2]string{{"--queue", where.Queue}, {"--principal", where.Principal}, {"--keytab", where.Keytab}} {
		if flag[1] != "" {
			flags = append(flags, flag[:]...)
		}
	}
	return flags
}

// ConfFlags gives settings as flags, but for those of the user's that are too secret for a process list.
func ConfFlags(
	where *spec.Cluster, settings, users map[string]string,
) (flags []string, secrets map[string]string) {
	secrets = map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		if _, given := users[key]; given && where.Secrets.Is(key, settings[key]) {
			secrets[key] = settings[key]
		} else {
			flags = append(flags, "--conf", key+"="+settings[key])
		}
	}
	return flags, secrets
}

// fillIn adds the defaults that settings do not replace.
func fillIn(settings, defaults map[string]string) {
	for key, value := range defaults {
		if _, given := settings[key]; !given {
			settings[key] = value
		}
	}
}
