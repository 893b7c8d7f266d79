package spark

import (
	"os"
	"path/filepath"
	"slices"

	"skewlab/experiments"
	"skewlab/runner/spark/install"
)

// catalog says which tables a launch can see by name.
type catalog int

const (
	scratchCatalog catalog = iota // none that matter, so Spark leaves no warehouse folder behind
	siteCatalog                   // as the site has it
	hiveCatalog                   // the Hive metastore, as in Spark's own shells
	ownCatalog                    // only generated ones, whatever the site has
)

func catalogFor(plan *experiments.Plan, spark *install.Spark) catalog {
	e := plan.Experiment
	named := slices.ContainsFunc(plan.Arms[0].Tables, func(t experiments.Table) bool {
		return t.Source != nil && t.Source.Table != ""
	})
	switch {
	case e.Workload.IsApp():
		return siteCatalog
	case slices.ContainsFunc(plan.Arms[0].Tables, experiments.Table.InCatalog):
		return ownCatalog
	case named, spark != nil && e.Dataset == nil && e.Workload.Kind == "sql" && (hasHiveSite(spark) || exists("metastore_db")):
		return hiveCatalog
	case e.Workload.Writes == "allow":
		return siteCatalog
	}
	return scratchCatalog
}

func hasHiveSite(spark *install.Spark) bool {
	return slices.ContainsFunc([]string{spark.ConfDir(), os.Getenv("HADOOP_CONF_DIR")}, func(dir string) bool {
		return dir != "" && exists(filepath.Join(dir, "hive-site.xml"))
	})
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
