package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"skewlab/internal/format"
	"skewlab/internal/sparkconf"
	"skewlab/internal/spelling"
	"skewlab/runner"
	"skewlab/runner/cluster/site"
)

// yarn is the one manager that has queues.
type yarn struct {
	*remote
	containers
	hiddenSince map[string]int64 // by queue, when applications were first found in it that YARN does not list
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
	y.nameUser(settings, "spark.yarn.appMasterEnv.")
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

// applications adds one for each queue that holds more than those listed: YARN may hide other users' applications.
func (y yarn) applications(ctx context.Context, tag string, ids []string) ([]application, error) {
	before, err := y.list(ctx, tag, ids)
	if err != nil {
		return nil, err
	}
	used, err := site.Ask[map[string]int64](ctx, y.site, "yarn_used", site.Params{})
	apps, crowded := before, unexplained(used, before)
	if len(crowded) > 0 { // or a container came between the two answers
		apps, err = y.list(ctx, tag, ids)
		crowded = unexplained(crowded, apps)
	}
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(y.hiddenSince, func(queue string, _ int64) bool { return crowded[queue] == 0 })
	for queue := range crowded {
		since := cmp.Or(y.hiddenSince[queue], time.Now().UnixMilli())
		y.hiddenSince[queue] = since
		apps = append(apps, application{
			ID: "a hidden application, found at " + time.UnixMilli(since).Format(time.StampMilli) + ",", Queue: queue,
			Launched: since - runner.PollEvery.Milliseconds(),
		})
	}
	return apps, nil
}

// unexplained keeps the queues that use more MiB than their applications do.
func unexplained(used map[string]int64, apps []application) map[string]int64 {
	left := maps.Clone(used)
	maps.DeleteFunc(left, func(queue string, mb int64) bool {
		for _, app := range apps {
			if !sameQueue(app.Queue, queue) || app.Over && time.Since(time.UnixMilli(app.Finished)) > windDown {
				continue
			}
			if app.Over || app.UsedMB < 0 { // its containers may be on their way out, or YARN keeps its use a secret
				return true
			}
			mb -= app.UsedMB
		}
		return mb <= 0
	})
	return left
}

func (y yarn) list(ctx context.Context, tag string, ids []string) ([]application, error) {
	also := slices.DeleteFunc(append([]string{}, ids...), func(id string) bool { return !strings.HasPrefix(id, "application_") })
	return site.Ask[[]application](ctx, y.site, "yarn_applications", site.Params{"tag": tag, "also": also})
}

func (y yarn) checkOn(ctx context.Context, w *watch) error {
	if !y.hasStarted(w.own) {
		return nil
	}
	if w.grantedMB == 0 && !w.own.Over { // after an error the next turn may do better
		w.grantedMB, _ = site.Ask[int64](ctx, y.site, "yarn_granted", site.Params{"name": w.own.ID})
	}
	return y.checkPlacement(w.own)
}

func (y yarn) hasStarted(own *application) bool { return own != nil && own.Launched > 0 }

var overLimit = regexp.MustCompile(`beyond (the 'PHYSICAL' |physical )memory limit`)

// conclude goes by the application's final state. spark-submit's exit code counts
// only in client mode, where it is the driver's own, and only as a sign of failure.
func (y yarn) conclude(_ Job, ended *Ending, own *application) error {
	if own == nil {
		return nil
	}
	clusterMode := y.spec.DriverIsRemote()
	if clusterMode {
		ended.Exit = nil
	}
	if own.Final == "SUCCEEDED" || !clusterMode && own.Final != "FAILED" {
		return nil
	}
	ended.Exit = fmt.Errorf("%s ended as %s", own.ID, own.Final)
	ended.Cause = fmt.Sprintf("%v: %s (more: yarn logs -applicationId %s)",
		ended.Exit, format.FirstLine(own.Diagnostics), own.ID)
	if clusterMode && overLimit.MatchString(own.Diagnostics) {
		ended.Cause = "YARN killed the driver's container for using more memory than it allows. " +
			"Raise spark.driver.memoryOverhead."
	}
	return nil
}

func (y yarn) kill(ctx context.Context, tag string) error {
	return y.retry(ctx, func() error {
		apps, err := y.list(ctx, "", nil)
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
