package experiments

import (
	"slices"
	"strings"

	"skewlab/experiments/guard"
	"skewlab/experiments/spec"
	"skewlab/internal/sparkconf"
	"skewlab/results/conditions"
)

// Implies reports whether an arm's variable explains a difference from its baseline.
func (a *Arm) Implies(d conditions.Difference) bool {
	switch d.Kind {
	case conditions.KindSetting:
		return a.impliesSetting(d.Key)
	case conditions.KindExecutors:
		return a.changesAny(sparkconf.Master, "spark.executor.", sparkconf.CoresMax, "spark.dynamicAllocation.")
	case conditions.KindInput:
		return a.changesAny(spec.DataPrefix, spec.ParamPrefix, "query", "setup", spec.File)
	case conditions.KindVersion:
		return a.changesAny(spec.SparkVersion) && (d.Key == "spark" || major(d.Baseline) == major(d.Candidate))
	}
	return false
}

func (a *Arm) impliesSetting(key string) bool {
	_, changed := a.Changes[key]
	_, given := a.AllSettings()[key]
	overrides := func(s guard.Statement) bool { return s.Overrides(key) }
	bySQL := slices.ContainsFunc(slices.Concat(a.Statements, a.Base.Statements), overrides)
	// An application may set it in its code, or from its arguments.
	byApp := !given && (a.Program != a.Base.Program || !slices.Equal(a.Arguments, a.Base.Arguments))
	shipped := (a.changesAny(sparkconf.FileLists...) || a.changesAny(spec.File)) && sparkconf.IsFileList(key)
	javaOptions := strings.HasSuffix(key, "JavaOptions")
	bySpark := a.changesAny(spec.SparkVersion) && (!given || javaOptions) // each version sets some keys itself
	// Spark joins a JVM's default options to its extra ones.
	joined := javaOptions && a.changesAny(strings.Replace(key, "extraJavaOptions", "defaultJavaOptions", 1))
	awaited := key == sparkconf.RegisteredRatio && a.changesAny(sparkconf.DynamicAllocation)
	return changed || bySQL || byApp || shipped || bySpark || joined || awaited
}

// changesAny reports whether the arm changes a variable that has one of the prefixes.
func (a *Arm) changesAny(prefixes ...string) bool {
	for variable := range a.Changes {
		if slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(variable, prefix) }) {
			return true
		}
	}
	return false
}

func major(javaVersion string) string {
	major, _, _ := strings.Cut(javaVersion, ".")
	return major
}
