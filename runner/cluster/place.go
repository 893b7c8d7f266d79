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
	"skewlab/runner/cluster/site"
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

// Login is how a place is reached.
type Login struct {
	runner.Progress
	Spark    *install.Spark
	Spec     *spec.Cluster
	Settings map[string]string // those that give access, secrets too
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

const proxyUserVariable = "HADOOP_PROXY_USER"

// LoginEnv names the proxy user to Hadoop itself. spark-submit's --proxy-user holds for its main thread
// alone from Java 22 on, so a Python driver, which Spark serves from other threads, would act as the real user.
func LoginEnv(where *spec.Cluster) []string {
	if where.ProxyUser == "" {
		return nil
	}
	return []string{proxyUserVariable + "=" + where.ProxyUser}
}

// OpenSite starts the client of the site's file systems and managers. On the way it proves that the site's own
// spark-submit wrapper keeps the proxy user, and notes in l.Spark where the settings are behind that wrapper.
func (l Login) OpenSite(ctx context.Context) (*site.Client, error) {
	here := l.Spec.Here()
	public, _ := ConfFlags(l.Spec, l.Settings, l.Settings)
	client, err := site.Open(ctx, l.Spark, append(Flags(here, here.Master), public...), LoginEnv(l.Spec), l.Settings)
	if err != nil {
		return nil, err
	}
	if l.Spec.ProxyUser != "" && client.FullUser != l.Spec.ProxyUser {
		client.Close()
		return nil, l.Spec.Node.At("proxy_user").Errorf("Spark would act as %s, not as %s; %s must pass on the variable %s",
			client.User, l.Spec.ProxyUser, l.Spark.Submit, proxyUserVariable)
	}
	l.Spark.Conf = client.ConfDir
	return client, nil
}

// fillIn adds the defaults that settings do not replace.
func fillIn(settings, defaults map[string]string) {
	for key, value := range defaults {
		if _, given := settings[key]; !given {
			settings[key] = value
		}
	}
}
