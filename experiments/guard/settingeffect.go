package guard

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"skewlab/experiments/spec"
	"skewlab/internal/input"
	"skewlab/internal/sparkconf"
	"skewlab/internal/spelling"
)

// openFamilies take names that Spark's code cannot list.
var openFamilies = []string{
	"spark.hadoop.*", "spark.hive.*", "spark.sql.catalog.*", "spark.executorEnv.*", "spark.yarn.appMasterEnv.*",
	"spark.kubernetes.*", "spark.metrics.conf.*", "spark.ssl.*", "spark.*.resource.*", "spark.shuffle.io.*",
	"spark.rpc.io.*", "spark.security.credentials.*", "spark.datasource.*", "spark.plugins.*",
}

// ignored is a pattern of settings that Spark does not read somewhere, with what to vary instead, if anything.
type ignored struct{ pattern, instead string }

const localThreads = "spark.master, as in local[1]"

var ignoredLocally = []ignored{
	{sparkconf.ExecutorMemory, sparkconf.DriverMemory},
	{"spark.executor.extraJavaOptions", sparkconf.DriverJavaOptions},
	{"spark.executor.defaultJavaOptions", sparkconf.DriverJavaOptions},
	{sparkconf.ExecutorCores, localThreads}, {sparkconf.ExecutorInstances, localThreads},
	{sparkconf.CoresMax, localThreads}, {sparkconf.DriverCores, localThreads},
	{"spark.executor.extra*Path", ""}, {"spark.*.memoryOverhead*", ""}, {"spark.*.minMemoryOverhead", ""},
	{"spark.dynamicAllocation.*", ""}, {"spark.shuffle.service.*", ""}, {"spark.shuffle.push.*", ""},
	{"spark.yarn.*", ""}, {"spark.kubernetes.*", ""}, {"spark.speculation*", ""},
}

var ignoredBy = map[spec.Manager][]ignored{
	spec.YARN:       {{sparkconf.CoresMax, sparkconf.ExecutorInstances}, {"spark.kubernetes.*", ""}},
	spec.Kubernetes: {{sparkconf.CoresMax, sparkconf.ExecutorInstances}, {"spark.yarn.*", ""}},
	spec.Standalone: {
		{sparkconf.ExecutorInstances, sparkconf.CoresMax},
		{"spark.*.*emoryOverhead*", ""}, {"spark.yarn.*", ""}, {"spark.kubernetes.*", ""},
	},
}

// driverContainer settings size a container that only cluster mode has.
var driverContainer = []string{sparkconf.DriverCores, "spark.driver.*emoryOverhead*"}

// beforeTrials act only while an experiment's tables are opened, which is not timed.
var beforeTrials = []string{"spark.sql.*.mergeSchema", "spark.sql.sources.parallelPartitionDiscovery.*"}

// switches lists settings that Spark reads only while another is true.
var switches = []struct{ pattern, key string }{
	{"spark.sql.adaptive.*", sparkconf.Adaptive},
	{"spark.sql.adaptive.skewJoin.*", sparkconf.SkewJoin},
	{"spark.sql.adaptive.coalescePartitions.*", sparkconf.Coalesce},
	{"spark.sql.cbo.joinReorder.*", sparkconf.CostBasedOptimizer},
	{"spark.dynamicAllocation.*", sparkconf.DynamicAllocation},
	{sparkconf.OffHeapSize, sparkconf.OffHeap},
}

// Switches returns the settings that must be true for Spark to read some of the given ones.
func Switches(settings map[string][]string) []string {
	var needed []string
	keys := slices.Collect(maps.Keys(settings))
	for _, s := range switches {
		if slices.ContainsFunc(keys, func(key string) bool { return sparkconf.Matches(key, s.pattern) }) {
			needed = append(needed, s.key)
		}
	}
	return needed
}

// AppliesToQuestions reports whether the launch that asks Spark needs an arm's setting too.
// The default that it then reports may be that arm's value.
func AppliesToQuestions(key string) bool {
	return sparkconf.GivesAccess(key) || key == sparkconf.DriverMemory
}

// switchedOff returns the setting that keeps Spark from reading key in an arm, or "".
func (g Guard) switchedOff(arm *Arm, key string) string {
	for _, s := range switches {
		if key == s.key || !sparkconf.Matches(key, s.pattern) {
			continue
		}
		// An application or a script may turn it on itself, and until Spark is asked, so may the site.
		value := g.effective(arm, s.key)
		if g.Spark != nil {
			value = cmp.Or(value, sparkconf.Default(s.key))
		}
		sets := slices.ContainsFunc(arm.Statements, func(st Statement) bool { return strings.Contains(st.SQL, s.key) })
		if strings.EqualFold(value, "false") && !sets && !g.Workload.IsApp() {
			return s.key
		}
	}
	return ""
}

// effective is a setting's value in an arm, or its default once Spark has been asked.
func (g Guard) effective(arm *Arm, key string) string {
	value, set := arm.Given[key]
	switch {
	case !set && key == sparkconf.Master:
		return g.Cluster.Master
	case arm.Spark == nil:
		return value
	case key == sparkconf.DriverJavaOptions:
		if tried, ok := arm.Spark.JavaOptions[value]; ok {
			return tried.Effect
		}
	case !set && arm.Spark.Settings[key].Default != nil && !AppliesToQuestions(key):
		return *arm.Spark.Settings[key].Default
	}
	return value
}

func (g Guard) checkSettingEffect(arm *Arm, setting *input.Node) error {
	key := setting.Key
	if key == sparkconf.Master && (!g.Cluster.Local() || !sparkconf.IsLocal(setting.Text)) {
		return setting.Errorf("as a variable, %s takes only local masters such as local[1], in local mode; "+
			"else name it under `cluster`", key)
	}
	varied := arm.varies(key) || g.Across.Get(key) != nil
	if varied {
		if err := g.checkSettingIsRead(arm, setting); err != nil {
			return err
		}
	}
	facts := arm.Spark
	if facts == nil || (facts != g.Spark && !varied) { // another version may lack a key that nobody varies
		return nil
	}
	if refusal := facts.Settings[key].Errors[setting.Text]; refusal != "" {
		return setting.Errorf("Spark rejects this value of %s: %s", key, refusal)
	}
	if refusal := facts.JavaOptions[setting.Text].Refusal; key == sparkconf.DriverJavaOptions && refusal != "" {
		return setting.Errorf("%s cannot take effect, since Java says: %s. Correct or remove that option", key, refusal)
	}
	return g.checkKnown(facts, key, facts.Settings[key].Known, setting)
}

// checkSettingIsRead refuses a varied setting that this cluster or this workload passes over.
func (g Guard) checkSettingIsRead(arm *Arm, setting *input.Node) error {
	key := setting.Key
	for _, local := range ignoredLocally {
		if g.Cluster.Local() && sparkconf.Matches(key, local.pattern) {
			mend := "it needs a cluster"
			if local.instead != "" {
				mend = "vary " + local.instead + ", or use a cluster"
			}
			return setting.Errorf("%s cannot take effect in local mode, where the driver runs the tasks; %s", key, mend)
		}
	}
	manager := g.Cluster.Manager()
	for _, there := range ignoredBy[manager] {
		if sparkconf.Matches(key, there.pattern) {
			return setting.Errorf("%s cannot take effect, since %s does not read it; vary %s",
				key, manager, cmp.Or(there.instead, "something else"))
		}
	}
	if sparkconf.Matches(key, driverContainer...) && !g.Cluster.DriverIsRemote() {
		return setting.Errorf("%s cannot take effect in client mode, where the driver has no container; "+
			"set `deploy_mode: cluster`", key)
	}
	if sparkconf.Matches(key, beforeTrials...) && len(arm.Tables) > 0 && !g.Workload.IsApp() {
		return setting.Errorf("%s cannot take effect, since tables are opened before a trial's clock starts; "+
			"measure it with an app workload", key)
	}
	for _, s := range arm.Statements {
		if s.Overrides(key) {
			return s.At.Errorf("%s cannot take effect: this statement overrides it. "+
				"Remove the statement, or have it take a parameter:\n  %s", key, g.excerpt(s))
		}
	}
	return nil
}

// checkKnown refuses a key that Spark would accept in silence and never read.
func (g Guard) checkKnown(facts *SparkFacts, key string, registered bool, at *input.Node) error {
	declared := sparkconf.Matches(key, openFamilies...) || sparkconf.Matches(key, g.Cluster.KnownSettings...)
	if registered || declared || slices.Contains(facts.Names, key) {
		return nil
	}
	meant := ""
	if near := spelling.Nearest(key, facts.Names); near != "" {
		meant = "did you mean " + near + "? "
	}
	return at.Errorf("Spark %s has no setting %s, so it cannot take effect; %s"+
		"If it is your site's or a plugin's, list it under `cluster.known_settings`", facts.Version, key, meant)
}
