package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"skewlab/internal/format"
	"skewlab/internal/sparkconf"
	"skewlab/internal/spelling"
	"skewlab/runner/cluster/site"
)

// yarn is the one manager that has queues, and that says how an application ended.
type yarn struct {
	*remote
	containers
}

func (y yarn) readLayout(ctx context.Context) (state, error) {
	if !y.site.KnowsYARN {
		return state{}, y.spec.Node.At("master").Errorf(
			"Spark does not know where YARN is; set HADOOP_CONF_DIR to the folder that holds yarn-site.xml")
	}
	y.queue = cmp.Or(y.queue, y.site.Defaults[sparkconf.YARNQueue])
	layout, err := site.Ask[state](ctx, y.site, "yarn_layout", site.Params{})
	return layout, y.noAnswer(err)
}

func (y yarn) configure(job Job, settings map[string]string) {
	y.extend(settings, "spark.yarn.tags", y.runTag, y.jobTag(job))
	settings["spark.yarn.maxAppAttempts"] = "1" // a second attempt would hide the first one's failure
	settings["spark.yarn.submit.waitAppCompletion"] = "true"
}

func (y yarn) checkFits(who string, settings map[string]string) error {
	err := y.checkNodes("executor", who, y.executorSize(settings))
	if err != nil || !y.spec.DriverIsRemote() {
		return err
	}
	driver := sparkconf.Settings{Values: settings}.Request("driver")
	return y.checkNodes("driver", who, node{driver.ContainerMB, driver.Cores})
}

func (y yarn) applications(ctx context.Context, tag string, ids []string) ([]application, error) {
	params := site.Params{"tag": tag, "also": append([]string{}, ids...)}
	return site.Ask[[]application](ctx, y.site, "yarn_applications", params)
}

func (y yarn) hasStarted(own *application) bool { return own != nil && own.Launched > 0 }

var overLimit = regexp.MustCompile(`beyond (the 'PHYSICAL' |physical )memory limit`)

// conclude goes by the application's final state. spark-submit's exit code counts
// only in client mode, where it is the driver's own, and only as a sign of failure.
func (y yarn) conclude(ended *Ending, own *application) {
	if own == nil {
		return
	}
	clusterMode := y.spec.DriverIsRemote()
	if clusterMode {
		ended.Exit = nil
	}
	if own.Final == "SUCCEEDED" || !clusterMode && own.Final != "FAILED" {
		return
	}
	ended.Exit = fmt.Errorf("%s ended as %s", own.ID, own.Final)
	ended.Cause = fmt.Sprintf("%v: %s (more: yarn logs -applicationId %s)",
		ended.Exit, format.FirstLine(own.Diagnostics), own.ID)
	if clusterMode && overLimit.MatchString(own.Diagnostics) {
		ended.Cause = "YARN killed the driver's container for using more memory than it allows. " +
			"Raise spark.driver.memoryOverhead."
	}
}

func (y yarn) kill(ctx context.Context, tag string) error {
	return y.retry(ctx, func() error {
		apps, err := y.applications(ctx, "", nil)
		for _, app := range apps {
			if slices.Contains(app.Tags, tag) {
				fmt.Fprintf(y.Log, "Killing %s\n", app.ID)
				_, failed := site.Ask[any](ctx, y.site, "yarn_kill", site.Params{"name": app.ID})
				err = errors.Join(err, failed)
			}
		}
		return err
	})
}

// sameQueue takes root.bench and bench for one queue, as YARN does.
func sameQueue(a, b string) bool {
	return a == b || strings.HasSuffix(a, "."+b) || strings.HasSuffix(b, "."+a)
}

// checkQueue refuses a queue that YARN does not list and will not make.
func (c *remote) checkQueue(ctx context.Context, tryJob func(Place) error) error {
	queues := c.layout.Queues
	if c.queue == "" || slices.ContainsFunc(queues, func(queue string) bool { return sameQueue(queue, c.queue) }) {
		return nil
	}
	c.Status(fmt.Sprintf("trying the queue %s, which YARN does not list", c.queue))
	err := tryJob(c)
	if err != nil && ctx.Err() == nil {
		return c.spec.Node.At("queue").Errorf("YARN has no queue %q; %s\n%v", c.queue, spelling.Suggest(c.queue, queues), err)
	}
	return err
}

// checkPlacement refuses an application that YARN's placement rules moved.
func (c *remote) checkPlacement(own *application) error {
	c.queue = cmp.Or(c.queue, own.Queue)
	if sameQueue(c.queue, own.Queue) {
		return nil
	}
	return c.spec.Node.At("queue").Errorf("YARN put %s in the queue %s, not in %s, so it was killed; "+
		"name that queue, or have the placement rule changed", own.ID, own.Queue, c.queue)
}
