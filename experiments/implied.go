package experiments

import (
	"slices"
	"strings"

	"skewlab/results/compare"
)

// RegisteredRatio is the share of its executors that a launch waits for.
const RegisteredRatio = "spark.scheduler.minRegisteredResourcesRatio"

// Implies reports whether an arm's variable explains a difference from its baseline.
func (a *Arm) Implies(d compare.Difference) bool {
	changes := func(prefixes ...string) bool {
		for variable := range a.Changes {
			if slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(variable, prefix) }) {
				return true
			}
		}
		return false
	}
	switch key := d.Key; d.Kind {
	case compare.KindSetting:
		_, changed := a.Changes[key]
		sets := func(s Statement) bool { return s.sets == key || s.sets == "*" }
		_, given := a.AllSettings()[key]
		ownCode := !given && !slices.Equal(a.Arguments, a.Base.Arguments) // may set it from its arguments
		shipped := changes("spark.jars", "spark.files", "spark.submit.pyFiles", "spark.archives") && IsFileList(key)
		javaOptions := strings.HasSuffix(key, "JavaOptions")
		bySpark := changes(sparkVersion) && (!given || javaOptions) // each version sets some keys itself
		// Spark joins a JVM's default options to its extra ones.
		joined := javaOptions && changes(strings.Replace(key, "extraJavaOptions", "defaultJavaOptions", 1))
		return changed || ownCode || shipped || bySpark || joined || (key == RegisteredRatio && changes("spark.dynamicAllocation.enabled")) ||
			slices.ContainsFunc(slices.Concat(a.Statements, a.Base.Statements), sets)
	case compare.KindExecutors:
		return changes(masterSetting, "spark.executor.", "spark.cores.max", "spark.dynamicAllocation.")
	case compare.KindInput:
		return changes(dataPrefix, paramPrefix, "query", "setup")
	case compare.KindVersion:
		return changes(sparkVersion) && (d.Key == "spark" || major(d.Baseline) == major(d.Candidate))
	}
	return false
}

func major(javaVersion string) string {
	major, _, _ := strings.Cut(javaVersion, ".")
	return major
}

// IsFileList reports whether spark-submit rewrites a setting, or derives it, as it resolves the files to ship.
func IsFileList(key string) bool {
	return matches(key, "spark.jars", "spark.files", "spark.archives", "spark.submit.pyFiles", "spark.repl.local.jars", "spark.app.initial.*")
}
