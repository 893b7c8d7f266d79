package sparkconf

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// Matches reports whether a key fits any of the patterns, in which * stands for any text.
func Matches(key string, patterns ...string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		ok, _ := path.Match(pattern, strings.ReplaceAll(key, "/", "_")) // a bad pattern matches nothing
		return ok
	})
}

// anyOf matches the keys that are `spark.` and then one of the regular expressions.
func anyOf(expressions ...string) *regexp.Regexp {
	return regexp.MustCompile(`^spark\.(` + strings.Join(expressions, "|") + `)$`)
}

// FileLists name the files that spark-submit ships.
var FileLists = []string{Jars, "spark.files", "spark.archives", PyFiles}

// IsFileList reports whether spark-submit rewrites a setting, or derives it, as it resolves the files to ship.
func IsFileList(key string) bool {
	return Matches(key, FileLists...) || Matches(key, "spark.repl.local.jars", "spark.app.initial.*")
}

// ChoosesCode reports whether a setting chooses the code that runs, as another SQL text would.
func ChoosesCode(key string) bool {
	return Matches(key, FileLists...) || Matches(key, "spark.jars*", "spark.sql.extensions*")
}

// ChoosesCatalog reports whether a setting says where tables' names are looked up.
func ChoosesCatalog(key string) bool {
	return Matches(key, "spark.sql.catalog*", "spark.sql.defaultCatalog")
}

// GivesAccess reports whether a setting decides which data and classes Spark can reach.
func GivesAccess(key string) bool {
	return ChoosesCatalog(key) || Matches(key,
		"spark.hadoop.*", "spark.hive.*", "spark.jars*", "spark.driver.extraClassPath", "spark.kerberos.*",
		"spark.sql.extensions", "spark.sql.hive.metastore.*", "spark.sql.warehouse.dir")
}

// IsTuning reports whether a setting decides how a job runs. The others name its application, site, login or files.
func IsTuning(key string) bool {
	tunes := Matches(key,
		"spark.sql.*", "spark.executor.*emory*", ExecutorCores, ExecutorInstances, CoresMax,
		"spark.driver.*emory*", DriverCores, "spark.driver.maxResultSize", "spark.*.extraJavaOptions",
		"spark.memory.*", "spark.shuffle.*", "spark.dynamicAllocation.*", "spark.default.parallelism",
		"spark.serializer*", "spark.kryo*", "spark.io.compression.*", "spark.rdd.compress", "spark.reducer.*",
		"spark.speculation*", "spark.locality.*", "spark.task.*", "spark.broadcast.*", "spark.storage.*",
		"spark.files.maxPartitionBytes", "spark.network.timeout")
	locates := GivesAccess(key) || Matches(key, "spark.sql.hive.*", "spark.sql.*Listeners",
		"spark.sql.*[cC]heckpointLocation", "spark.shuffle.service.port", "spark.shuffle.service.name")
	return tunes && !locates
}

// PlanThresholds are the byte sizes that decide Spark's plan. One without a Default follows another.
var PlanThresholds = []string{
	BroadcastThreshold, "spark.sql.adaptive.autoBroadcastJoinThreshold",
	"spark.sql.adaptive.maxShuffledHashJoinLocalMapThreshold",
	SkewThreshold, AdvisorySize, MinPartitionSize, MaxPartitionBytes, OpenCost,
}

var (
	perLaunch = anyOf(
		`app\..*`, `executor\.id`, `job(Group)?\..*`, `skewlab\..*`, `sql\.execution\.(root\.)?id`,
		`(driver|executor|ui|(driver\.)?blockManager|fileserver|broadcast)\.(port|host|bindAddress|appUIAddress)`,
		`yarn\.historyServer\.address`, `hadoop\.yarn\.resourcemanager\.(.*\.)?(hostname|address)`,
		`ui\.(proxyBase|filters)`, `.*\.amfilter\..*`,
		`eventLog\.dir`, `history\.fs\.logDirectory`, `sql\.warehouse\.dir`, `hadoop\.hive\.metastore\.warehouse\.dir`,
		`repl\.class\..*`, `fileserver\.uri`, `\w+Store\.folderName`, `driver\.log\.\w+Dir`, `metrics\.namespace`,
		`yarn\.(app\.(id|attemptId|container\.log\.dir)|tags|stagingDir|cache\..*)`,
		`kubernetes\.(.*\.(label|annotation)\..*|driver\.pod\.name|executor\.podNamePrefix|file\.upload\.path)`,
		`(executorEnv|kubernetes\.driverEnv|yarn\.appMasterEnv)\.\w*(_IP|_HOST|_HOSTNAME|_PORT|_ID)`,
		`databricks\.(clusterUsageTags\..*|sparkContextId)`, `dataproc\.(.*\.)?(uuid|id)`, `glue\.JOB_RUN_ID`,
		`openlineage\.(root)?[pP]arent\w+`)
	threshold = anyOf(`(sql|files|shuffle)\..*([tT]hreshold|Bytes|PartitionSize).*`)
	offOrOn   = regexp.MustCompile(`(?i)^(-\d+[a-z]*|0+[a-z]*|true|false)$`)
	capacity  = anyOf(
		`sql\.shuffle\.partitions`, `default\.parallelism`, `sql\..*(PartitionNum|Parallelism|broadcastTimeout)`,
		`(driver|executor)\.(pyspark\.)?(memory|memoryOverhead|maxResultSize)`,
		`memory\.offHeap\..*`, // it cannot be on without its size
		`executor\.instances`, `cores\.max`, `dynamicAllocation\.\w+Executors`)
	driverJVM = anyOf(`driver\.(memory|cores|\w+JavaOptions)`)
	place     = anyOf(`.*(\.dir|\.host|\.port|\.bindAddress|\.extra\w+Path)`)
)

// IsPerLaunch reports whether a setting names a launch, or says where it ran and kept its scratch files.
func IsPerLaunch(key string) bool { return perLaunch.MatchString(key) }

// IsSizeThreshold reports whether a value is a threshold that suits one size of data. -1 and 0 turn a feature off
// at any size.
func IsSizeThreshold(key, value string) bool {
	return threshold.MatchString(key) && !offOrOn.MatchString(value)
}

// IsCapacity reports whether a setting is a count or an amount that follows the size of the data.
func IsCapacity(key string) bool { return capacity.MatchString(key) }

// IsDriverJVM reports whether a setting shapes the driver's JVM.
func IsDriverJVM(key string) bool { return driverJVM.MatchString(key) }

// IsPlace reports whether a setting names a folder, a file or an address.
func IsPlace(key string) bool { return place.MatchString(key) || slices.Contains(FileLists, key) }
