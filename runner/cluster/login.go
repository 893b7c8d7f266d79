package cluster

import (
	"cmp"
	"context"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"

	"skewlab/experiments/spec"
	"skewlab/runner"
	"skewlab/runner/cluster/site"
	"skewlab/runner/spark/install"
)

// Login is how a place is reached.
type Login struct {
	runner.Progress
	Spark    *install.Spark
	Spec     *spec.Cluster
	Settings map[string]string // those that give access, secrets too
	// AsRequested goes on as a run began that counts the memory which Spark asked for, with a Python driver's overhead.
	AsRequested bool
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
	settings := maps.Clone(l.Settings)
	usePythonHere(l.Spark, settings)
	public, _ := ConfFlags(l.Spec, settings, l.Settings)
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

// The variables by which spark-submit is told a Python. It sends them to the nodes.
const (
	pythonVariable       = "PYSPARK_PYTHON"
	driverPythonVariable = "PYSPARK_DRIVER_PYTHON"
)

// environ keeps this machine's Python from the nodes. An application keeps the one that its user has named for it,
// unless that is a file here: YARN's nodes often have the same, but a pod has only its image.
func (c *remote) environ(job Job) []string {
	env := slices.DeleteFunc(job.Spark.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return name == pythonVariable || name == driverPythonVariable
	})
	for _, name := range []string{pythonVariable, driverPythonVariable} {
		users := os.Getenv(name)
		_, notHere := os.Stat(users)
		if users != "" && job.IsApp && (notHere != nil || c.spec.Manager() != spec.Kubernetes) {
			env = append(env, name+"="+users)
		}
	}
	if !c.spec.DriverIsRemote() {
		env = append(env, driverPythonVariable+"="+job.Spark.DriverPython())
	}
	return append(env, LoginEnv(c.spec)...)
}

// usePythonHere has a driver on this machine pass over a Python that the settings name, and only the nodes have.
func usePythonHere(spark *install.Spark, settings map[string]string) {
	if spark == nil { // a Sketch
		return
	}
	const driverKey, key = "spark.pyspark.driver.python", "spark.pyspark.python"
	site := spark.DefaultSettings()
	named := cmp.Or(settings[driverKey], site[driverKey], settings[key], site[key])
	if _, err := exec.LookPath(named); named != "" && err != nil {
		settings[driverKey] = spark.DriverPython()
	}
}

// nameUser tells Hadoop who the user is, in the environment that settings with a prefix make.
// Without Kerberos it would act as the node's own user from Java 22 on, where Spark's threads no longer inherit theirs.
func (c *remote) nameUser(settings map[string]string, prefix string) {
	if key := prefix + "HADOOP_USER_NAME"; c.site.User != "" { // a Sketch knows none
		settings[key] = cmp.Or(c.withDefaults(settings)[key], c.site.User)
	}
}
