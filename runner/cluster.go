package runner

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"skewlab/experiments"
	"skewlab/runner/site"
	"skewlab/runner/spark"
)

// cluster is a cluster manager and a staging folder, held for one run.
type cluster struct {
	*experiments.Cluster
	Options
	site    *site.Client
	install *spark.Install
	id      string // of the run, which tags its applications and names its staging folder
	root    string // this user's folder under `staging`
	queue   string // as named, or else as YARN chose it
	layout  site.State
}

// Folders under root. Each holds folders that are named as ownName says.
const (
	stagedDatasets = "datasets"
	stagedRuns     = "runs"
)

const (
	// patience is how long a cluster may be away, once it has answered.
	patience = 15 * time.Minute
	// farewell is how long the work that must follow an interruption may take.
	farewell = 30 * time.Second
	// tagPrefix and a run's or a launch's id make an application's tag.
	tagPrefix = "skewlab-"
)

func newID() string {
	id := make([]byte, 8)
	_, _ = rand.Read(id) // it cannot fail
	return fmt.Sprintf("%x", id)
}

// openSite also learns where the settings are behind a site's own spark-submit wrapper.
func openSite(ctx context.Context, install *spark.Install, spec *experiments.Cluster, settings map[string]string) (*site.Client, error) {
	public, _ := confFlags(settings, settings)
	client, err := site.Open(ctx, install, append(placeFlags(spec.Here()), public...), settings)
	if err == nil {
		install.Conf = client.ConfDir
	}
	return client, err
}

// enter readies the cluster of a submission for a run. It returns nil on this machine, and else
// what the caller must move out of, even beside an error.
func enter(ctx context.Context, sub submission, id string, opts Options) (*cluster, error) {
	if sub.cluster.Manager() == experiments.ThisMachine {
		return nil, nil
	}
	c, err := connect(ctx, sub.spark, sub.cluster, sub.settings, id, opts)
	if err != nil {
		return nil, err
	}
	if err := c.moveIn(ctx); err != nil {
		return c, err
	}
	if err := c.checkFits("the cluster's `conf`", sub.settings); err != nil {
		return c, err
	}
	sub.on = c
	return c, c.checkQueue(ctx, sub)
}

// connect reaches the cluster's manager, and finds its staging folder. It writes nothing.
func connect(ctx context.Context, install *spark.Install, spec *experiments.Cluster, settings map[string]string, id string, opts Options) (*cluster, error) {
	opts.Status("reaching the cluster")
	client, err := openSite(ctx, install, spec, settings)
	if err != nil {
		return nil, err
	}
	c := &cluster{Cluster: spec, Options: opts, site: client, install: install, id: id, queue: spec.Queue}
	if err = c.readLayout(ctx); err == nil {
		err = c.findRoot(ctx)
	}
	if err != nil {
		client.Close()
		return nil, err
	}
	return c, nil
}

func (c *cluster) readLayout(ctx context.Context) (err error) {
	switch c.Manager() {
	case experiments.YARN:
		if !c.site.KnowsYARN {
			return c.Node.At("master").Errorf("Spark does not know where YARN is; set HADOOP_CONF_DIR to the folder that holds yarn-site.xml")
		}
		c.queue = cmp.Or(c.queue, c.site.Defaults["spark.yarn.queue"])
		c.layout, err = c.site.YARNLayout(ctx)
	case experiments.Standalone:
		c.layout, err = c.site.Standalone(ctx, c.Master)
	}
	if err != nil {
		return fmt.Errorf("the cluster at %s does not answer: %w", c.Master, err)
	}
	return nil
}

func (c *cluster) findRoot(ctx context.Context) error {
	staging, err := c.site.Qualify(ctx, cmp.Or(c.Staging, ".skewlab"))
	switch {
	case err != nil:
		return c.badStaging(ctx, err)
	case strings.HasPrefix(staging, "file:") && !strings.HasPrefix(c.Staging, "file:"):
		return c.Node.At("staging").Errorf("data and logs need a folder that every node can reach, and Spark's default file system is this machine's; " +
			"set `staging` to an hdfs:// or s3a:// path, or to a file:// path that all nodes mount")
	}
	c.root = strings.TrimSuffix(staging, "/") + "/skewlab-" + unsafeInName.ReplaceAllString(c.site.User, "-")
	return nil
}

func (c *cluster) badStaging(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return err
	}
	return c.Node.At("staging").Errorf("cannot write under the staging path %s; name a folder that %s may write. Hadoop says: %s",
		cmp.Or(c.Staging, c.root), c.site.User, firstLine(err.Error()))
}

// home is the run's own staging folder, which is removed when it ends.
func (c *cluster) home() string { return c.root + "/" + stagedRuns + "/" + c.id }

// moveIn ends what an earlier process left running of this run, and proves that the staging folder can be written.
func (c *cluster) moveIn(ctx context.Context) error {
	if err := c.kill(ctx, tagPrefix+c.id); err != nil {
		return err
	}
	if err := errors.Join(c.site.Remove(ctx, c.home()), c.site.Make(ctx, c.home())); err != nil {
		return c.badStaging(ctx, err)
	}
	return c.stageDriver(ctx)
}

// moveOut removes the run's staging folder. What it cannot remove, `clean` finds.
func (c *cluster) moveOut(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), farewell)
	defer cancel()
	_ = c.site.Remove(ctx, c.home())
	c.site.Close()
}

// applications lists those that are not over, and where the manager keeps them, those with a tag or an id.
func (c *cluster) applications(ctx context.Context, tag string, also []string) ([]site.Application, error) {
	switch c.Manager() {
	case experiments.YARN:
		return c.site.YARNApplications(ctx, tag, also)
	case experiments.Standalone:
		state, err := c.site.Standalone(ctx, c.Master)
		return state.Applications, err
	}
	return nil, nil
}

// kill ends the applications with a tag. A standalone one ends with its driver, which is a process here.
func (c *cluster) kill(ctx context.Context, tag string) error {
	if c.Manager() == experiments.Kubernetes && c.DriverIsRemote() {
		return c.killPods(ctx)
	}
	return c.retry(ctx, func() error {
		apps, err := c.applications(ctx, "", nil)
		for _, app := range apps {
			if slices.Contains(app.Tags, tag) {
				fmt.Fprintf(c.Log, "Killing %s\n", app.ID)
				err = errors.Join(err, c.site.YARNKill(ctx, app.ID))
			}
		}
		return err
	})
}

func (c *cluster) killPods(ctx context.Context) error {
	settings := c.withDefaults(c.Settings())
	public, _ := confFlags(c.Settings(), c.Settings())
	pods := cmp.Or(settings["spark.kubernetes.namespace"], "default") + ":" + tagPrefix + c.id + "*"
	cmd := spark.Command(ctx, c.install.Submit, slices.Concat([]string{"--master", c.Master, "--kill", pods}, public)...)
	cmd.Env = c.install.Environ()
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("killing the driver pods %s: %w: %s", pods, err, firstLine(string(out)))
	}
	return nil
}

// withDefaults lays settings over the site's.
func (c *cluster) withDefaults(settings map[string]string) map[string]string {
	all := maps.Clone(c.site.Defaults)
	maps.Copy(all, settings)
	return all
}

// retry outlasts a ResourceManager or a NameNode that is away for a while.
func (c *cluster) retry(ctx context.Context, try func() error) error {
	for deadline, told := time.Now().Add(patience), false; ; told = true {
		err := try()
		if err == nil || ctx.Err() != nil || site.Gone(err) || time.Now().After(deadline) {
			return err
		}
		if !told {
			fmt.Fprintf(c.Log, "The cluster does not answer; trying for up to %s: %s\n", patience, firstLine(err.Error()))
		}
		sleep(ctx, pollEvery)
	}
}
