package spark

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"unicode/utf16"

	"skewlab/experiments"
	"skewlab/internal/sparkconf"
	"skewlab/runner/cluster"
	"skewlab/runner/spark/install"
)

const secretsFile = cluster.ScratchDir + "/secrets.properties"

// commandLine is a submission in the terms of its place.
type commandLine struct {
	job     cluster.Job
	secrets map[string]string // the settings that must go by file
	paths   cluster.Paths
}

func (s submission) commandLine(id string) commandLine {
	job := cluster.Job{ID: id, Dir: s.dir, IsApp: s.program != nil, Spark: s.spark, Env: s.env, Measures: s.measures}
	settings, paths := s.allSettings(job)
	where := s.place.Spec()
	conf, secrets := cluster.ConfFlags(where, settings, s.settings)
	job.Args = slices.Concat(
		cluster.Flags(where, cmp.Or(settings[sparkconf.Master], where.Master)), []string{"--name", s.name}, conf)
	if len(secrets) > 0 {
		job.Args = append(job.Args, "--properties-file", filepath.Join(s.dir, secretsFile))
	}
	if job.IsApp {
		job.Args = append(job.Args, s.program...)
	} else {
		job.Args = append(job.Args, paths.Driver, paths.Request)
	}
	return commandLine{job, secrets, paths}
}

// allSettings adds to the arm's start-up settings what a launch needs.
func (s submission) allSettings(job cluster.Job) (map[string]string, cluster.Paths) {
	all := map[string]string{
		"spark.python.sql.dataFrameDebugging.enabled": "false", // it walks Python's stack at each call
		"spark.log.level":                                 "WARN",
		"spark.ui.showConsoleProgress":                    "false",
		"spark.eventLog.compress":                         "true",
		"spark.eventLog.rolling.enabled":                  "false",
		"spark.executor.metrics.pollingInterval":          "100ms",
		"spark.scheduler.listenerbus.eventqueue.capacity": "100000",
	}
	if s.catalog == hiveCatalog {
		all["spark.sql.catalogImplementation"] = "hive"
	}
	maps.Copy(all, s.settings)
	paths := s.place.Configure(job, all)
	if s.catalog == ownCatalog {
		all["spark.sql.catalogImplementation"], all["spark.sql.warehouse.dir"] = "in-memory", paths.Warehouse
	}
	if _, given := all["spark.sql.warehouse.dir"]; !given && s.catalog == scratchCatalog {
		all["spark.sql.warehouse.dir"] = paths.Warehouse
	}
	all[sparkconf.EventLog], all[sparkconf.EventLogDir] = "true", paths.Logs
	return all, paths
}

// secretProperties repeats the site's defaults, since --properties-file replaces them.
func secretProperties(spark *install.Spark, secrets map[string]string) []byte {
	text := spark.Defaults()
	for key, value := range secrets {
		text = fmt.Appendf(text, "\n\n%s=", key)
		for _, unit := range utf16.Encode([]rune(value)) {
			text = fmt.Appendf(text, `\u%04x`, unit)
		}
	}
	return text
}

func appName(plan *experiments.Plan) string { return "skewlab " + plan.Experiment.Name }
