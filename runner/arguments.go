package runner

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"skewlab/experiments"
	"skewlab/runner/driver"
	"skewlab/runner/spark"
)

// executorWait is how long a launch waits for all of its executors, before any trial's clock starts.
const executorWait = 3 * time.Minute

// allSettings adds to the arm's start-up settings what a launch needs.
func (s submission) allSettings() map[string]string {
	all := map[string]string{
		"spark.python.sql.dataFrameDebugging.enabled": "false", // it walks Python's stack at each call
		"spark.log.level":                                 "WARN",
		"spark.ui.showConsoleProgress":                    "false",
		"spark.eventLog.compress":                         "true",
		"spark.eventLog.rolling.enabled":                  "false",
		"spark.executor.metrics.pollingInterval":          "100ms",
		"spark.scheduler.listenerbus.eventqueue.capacity": "100000",
	}
	warehouse, logs := "file://"+filepath.Join(s.dir, scratchDir, "warehouse"), spark.FileURI(filepath.Join(s.dir, logDir))
	if s.cluster.Manager() == experiments.ThisMachine {
		all["spark.ui.enabled"], all["spark.driver.host"], all["spark.driver.bindAddress"] = "false", "127.0.0.1", "127.0.0.1"
	} else {
		warehouse, logs = s.staged+"/warehouse", s.staged+stagedLog
		all[experiments.RegisteredRatio] = "1"
		all["spark.scheduler.maxRegisteredResourcesWaitingTime"] = fmt.Sprintf("%.0fs", executorWait.Seconds())
	}
	switch s.catalog {
	case scratchCatalog:
		all["spark.sql.warehouse.dir"] = warehouse
	case hiveCatalog:
		all["spark.sql.catalogImplementation"] = "hive"
	}
	maps.Copy(all, s.settings)
	all["spark.eventLog.enabled"], all["spark.eventLog.dir"] = "true", logs
	s.addClusterSettings(all)
	return all
}

// addClusterSettings adds what lets skewlab find, follow and kill an application.
func (s submission) addClusterSettings(all map[string]string) {
	site, runTag := all, ""
	if s.on != nil {
		maps.Copy(all, s.on.fixedShare(all))
		site, runTag = s.on.withDefaults(all), tagPrefix+s.on.id
	}
	extend := func(key string, more ...string) {
		all[key] = strings.Join(slices.DeleteFunc(append([]string{site[key]}, more...), func(item string) bool { return item == "" }), ",")
	}
	switch s.cluster.Manager() {
	case experiments.YARN:
		extend("spark.yarn.tags", runTag, s.tag)
		all["spark.yarn.maxAppAttempts"] = "1" // a second attempt would hide the first one's failure
		all["spark.yarn.submit.waitAppCompletion"] = "true"
	case experiments.Standalone:
		if isDynamic(site) { // it would wait for spark.cores.max, which is then only a limit
			all[experiments.RegisteredRatio] = "0"
		}
	case experiments.Kubernetes:
		if s.cluster.DriverIsRemote() {
			all["spark.kubernetes.driver.pod.name"], all["spark.kubernetes.submission.waitAppCompletion"] = s.tag, "true"
			all["spark.kubernetes.file.upload.path"] = cmp.Or(site["spark.kubernetes.file.upload.path"], s.staged)
		}
	}
	if s.cluster.DriverIsRemote() && s.program == nil {
		var modules []string
		for _, name := range slices.Sorted(maps.Keys(driver.Files())) {
			if name != driver.Trials && name != driver.Site {
				modules = append(modules, s.stagedDriver(name))
			}
		}
		extend("spark.submit.pyFiles", modules...)
	}
}

// stagedDriver is the same for every launch of a run, so that it is no difference between arms.
func (s submission) stagedDriver(file string) string {
	return s.staged[:strings.LastIndex(s.staged, "/")] + stagedDriver + "/" + file
}

// placeFlags say where a launch runs, and as whom. The deploy mode is always given, since a site may have its own default.
func placeFlags(c *experiments.Cluster) []string {
	flags := []string{"--master", c.Master, "--deploy-mode", cmp.Or(c.DeployMode, "client")}
	for _, flag := range [][2]string{{"--queue", c.Queue}, {"--principal", c.Principal}, {"--keytab", c.Keytab}, {"--proxy-user", c.ProxyUser}} {
		if flag[1] != "" {
			flags = append(flags, flag[:]...)
		}
	}
	return flags
}

// arguments returns spark-submit's arguments, and the settings that must go by file.
func (s submission) arguments() (args []string, secrets map[string]string) {
	settings, place := s.allSettings(), *s.cluster
	place.Master = cmp.Or(settings["spark.master"], place.Master)
	conf, secrets := confFlags(settings, s.settings)
	args = slices.Concat(placeFlags(&place), []string{"--name", s.name}, conf)
	if len(secrets) > 0 {
		args = append(args, "--properties-file", filepath.Join(s.dir, secretsFile))
	}
	switch {
	case s.program != nil:
		return append(args, s.program...), secrets
	case s.cluster.DriverIsRemote():
		return append(args, s.stagedDriver(driver.Trials), s.staged+stagedRequest), secrets
	}
	return append(args, spark.FileURI(filepath.Join(s.dir, scratchDir, driver.Trials)), filepath.Join(s.dir, requestFile)), secrets
}

func appName(plan *experiments.Plan) string { return "skewlab " + plan.Experiment.Name }
