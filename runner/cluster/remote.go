package cluster

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"skewlab/experiments/spec"
	"skewlab/internal/format"
	"skewlab/internal/sparkconf"
	"skewlab/runner"
	"skewlab/runner/cluster/site"
	"skewlab/runner/spark/driver"
	"skewlab/runner/spark/install"
)

const (
	// patience is how long a cluster may be away, once it has answered.
	patience = 15 * time.Minute
	// cleanupLimit is how long the work that must follow an interruption may take.
	cleanupLimit = 30 * time.Second
	// executorWait is how long a launch waits for all of its executors, before any trial's clock starts.
	executorWait = 3 * time.Minute
	// tagPrefix and a run's or a job's id make an application's tag.
	tagPrefix = "skewlab-"
)

// remote is a cluster manager and a staging folder, held for one run.
type remote struct {
	runner.Progress
	login   Login
	spec    *spec.Cluster
	manager Manager
	site    *site.Client
	layout  state
	id      string // the run's
	runTag  string // on each of its applications
	root    string // this user's folder under `staging`
	home    string // the run's folder under root, which is removed when it ends
	queue   string // as named, or else as YARN chose it
}

func newRemote(login Login, id string) *remote {
	c := &remote{
		Progress: login.Progress, login: login, spec: login.Spec, site: &site.Client{}, id: id, queue: login.Spec.Queue,
	}
	c.manager = managers[c.spec.Manager()](c)
	return c
}

// connect reaches the cluster's manager, and finds its staging folder. It writes nothing.
func connect(ctx context.Context, login Login, id string) (c *remote, err error) {
	c = newRemote(login, id)
	c.Status("reaching the cluster")
	if c.site, err = login.OpenSite(ctx); err != nil {
		return nil, err
	}
	c.layout, err = c.manager.readLayout(ctx)
	if err == nil {
		c.root, err = c.findRoot(ctx)
	}
	if err != nil {
		c.site.Close()
		return nil, err
	}
	c.runTag, c.home = tagPrefix+id, c.root+"/"+stagedRuns+"/"+id
	return c, nil
}

// noAnswer explains why a manager could not be reached at all. It passes nil on.
func (c *remote) noAnswer(err error) error {
	if err == nil || errors.Is(err, site.ErrNoTicket) {
		return err
	}
	return fmt.Errorf("the cluster at %s does not answer: %w", c.spec.Master, err)
}

// prepare ends what an earlier process left running of this run, and proves that jobs can be staged and queued.
func (c *remote) prepare(ctx context.Context, tryJob func(Place) error) error {
	if err := c.manager.kill(ctx, c.runTag); err != nil {
		return err
	}
	if err := c.makeHome(ctx); err != nil {
		return err
	}
	if err := c.CheckFits("the cluster's `conf`", c.login.Settings); err != nil {
		return err
	}
	return c.checkQueue(ctx, tryJob)
}

// Close removes the run's staging folder. What it cannot remove, `clean` finds.
func (c *remote) Close(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupLimit)
	defer cancel()
	_ = c.site.Remove(ctx, c.home)
	c.site.Close()
}

func (c *remote) Spec() *spec.Cluster                           { return c.spec }
func (c *remote) SiteDefaults(*install.Spark) map[string]string { return c.site.Defaults }

func (c *remote) SparkHome(reported string) string {
	if c.spec.DriverIsRemote() { // that was a node's
		return c.site.Home
	}
	return reported
}

func (c *remote) jobTag(job Job) string { return tagPrefix + c.id + "-" + job.ID }

func (c *remote) Configure(job Job, settings map[string]string) Paths {
	fillIn(settings, map[string]string{
		sparkconf.RegisteredRatio:                           "1",
		"spark.scheduler.maxRegisteredResourcesWaitingTime": fmt.Sprintf("%.0fs", executorWait.Seconds()),
	})
	c.nameUser(settings, "spark.executorEnv.")
	c.manager.configure(job, settings)
	paths, folder := job.localPaths(), c.jobFolder(job)
	paths.Logs, paths.Warehouse = folder+stagedLog, folder+"/warehouse"
	paths.GCLogs = c.logGC(job, settings)
	if !c.spec.DriverIsRemote() {
		usePythonHere(job.Spark, settings)
		return paths
	}
	// The driver's files have one path for the whole run, so that it is no difference between arms.
	programs := c.home + stagedDriver + "/"
	paths.Driver, paths.Request, paths.Marks = programs+driver.Trials, folder+stagedRequest, folder+stagedMarks
	if !job.IsApp {
		var modules []string
		for _, name := range slices.Sorted(maps.Keys(driver.Files())) {
			if name != driver.Trials && name != driver.Site && name != driver.App {
				modules = append(modules, programs+name)
			}
		}
		c.extend(settings, sparkconf.PyFiles, modules...)
	}
	return paths
}

// withDefaults lays settings over the site's, in a new map.
func (c *remote) withDefaults(settings map[string]string) map[string]string {
	all := map[string]string{}
	maps.Copy(all, c.site.Defaults)
	maps.Copy(all, settings)
	return all
}

// extend adds items to a list that the user or the site may have begun.
func (c *remote) extend(settings map[string]string, key string, more ...string) {
	items := append([]string{c.withDefaults(settings)[key]}, more...)
	settings[key] = strings.Join(slices.DeleteFunc(items, func(item string) bool { return item == "" }), ",")
}

// retry outlasts a ResourceManager or a NameNode that is away for a while.
func (c *remote) retry(ctx context.Context, try func() error) error {
	deadline := time.Now().Add(patience)
	for attempt := 0; ; attempt++ {
		err := try()
		if err == nil || ctx.Err() != nil || site.Lasts(err) || time.Now().After(deadline) {
			return err
		}
		if attempt == 0 {
			fmt.Fprintf(c.Log, "The cluster does not answer; trying for up to %s: %s\n",
				patience, format.FirstLine(err.Error()))
		}
		runner.Sleep(ctx, runner.PollEvery)
	}
}
