package cli

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"skewlab/runner/spark/install"
)

var (
	troublesScript, _ = filepath.Abs("testdata/troubles.py")
	someTroubles      = flag.String("troubles", "", "follow the advice only for the troubles that match")
)

// troubles are the jobs of that script. One with a value has its limit raised to that.
var troubles = map[string]struct{ kind, says, value string }{
	"coalesce":          {kind: "few_partitions", says: "Remove coalesce"},
	"repartition":       {kind: "few_partitions", says: "comes from repartition(1)"},
	"floor":             {kind: "few_partitions", says: "up to its floor"},
	"advisory":          {kind: "few_partitions", says: "advisoryPartitionSizeInBytes="},
	"shuffle":           {kind: "few_partitions", says: "spark.sql.shuffle.partitions=8"},
	"local_read":        {kind: "few_partitions", says: "where it was written"},
	"window":            {kind: "few_partitions", says: "without PARTITION BY"},
	"small_file":        {kind: "few_partitions", says: "the size of the files of small"},
	"gzip":              {kind: "few_partitions", says: "of packed, which Spark cannot split"},
	"buckets":           {kind: "few_partitions", says: "the buckets of default.bucketed"},
	"jdbc":              {kind: "few_partitions", says: "partitionColumn"},
	"cached":            {kind: "few_partitions", says: "before the rows are cached"},
	"reread":            {kind: "repeated_input", says: "of csv from parts"},
	"evicted":           {kind: "cache_evicted", says: "MEMORY_AND_DISK"},
	"unused_cache":      {kind: "unused_cache", says: "Remove that cache()"},
	"many_queries":      {kind: "planning", says: "in place of a loop"},
	"hive_commit":       {kind: "commit", says: "USING parquet"},
	"spill":             {"spill", "towards its default of 0.6", "0.6"},
	"folders":           {kind: "many_folders", says: "Name just the folders"},
	"broadcast_size":    {kind: "broadcast_limit", says: "autoBroadcastJoinThreshold=-1"},
	"message_size":      {"size_limit", "message.maxSize (now 1)", "128"},
	"result_size":       {"size_limit", "maxResultSize (now 1m)", "100m"},
	"broadcast_timeout": {"broadcast_limit", "broadcastTimeout (now 1)", "60"},
	"off_heap":          {"off_heap_oom", "offHeap.size (now 8m)", "1g"},
	"python_memory":     {"python_oom", "pyspark.memory (now 600m)", "16g"},
}

type advice struct {
	Settings   map[string]string
	Partitions int
}

var (
	advisedSetting    = regexp.MustCompile(`(spark\.[\w.]+)=(-?\w+)`)
	advisedLimit      = regexp.MustCompile(`aise (spark\.[\w.]+) (?:\(now|from)`)
	advisedPartitions = regexp.MustCompile(`(?:repartition\(|repartition about |numPartitions=)(\d+)`)
)

// follow takes what a user would from the advice. A mend that is no setting is the script's, once it has a number.
func follow(text, value string) advice {
	a := advice{Settings: map[string]string{}, Partitions: 1}
	for _, setting := range advisedSetting.FindAllStringSubmatch(text, -1) {
		a.Settings[setting[1]] = setting[2]
	}
	if limit := advisedLimit.FindStringSubmatch(text); limit != nil && value != "" {
		a.Settings[limit[1]] = value
	}
	if number := advisedPartitions.FindStringSubmatch(text); number != nil {
		a.Partitions, _ = strconv.Atoi(number[1])
	}
	return a
}

type remark struct {
	Kind, Message string
	Evidence, Try []string
}

// runTroubles gives the findings and hints of each job.
func runTroubles(t *testing.T, folder string, jobs map[string]advice) map[string][]remark {
	t.Helper()
	found, err := install.FindAll(t.Context(), install.Wanted{Names: []string{install.LatestVersion}}, os.Stderr)
	if err != nil {
		t.Fatal(err)
	}
	spark := found[install.LatestVersion]
	asked, _ := json.Marshal(jobs)
	submit := install.Command(t.Context(), spark.Submit, "--master", "local[4]", "--conf", "spark.ui.enabled=false",
		"--conf", "spark.log.level=OFF", troublesScript, folder, string(asked))
	submit.Env = append(spark.Environ(), "SPARK_LOCAL_IP=127.0.0.1")
	out, err := submit.CombinedOutput()
	if t.Logf("%s", out); err != nil {
		t.Fatal(err)
	}
	all := map[string][]remark{}
	for name := range jobs {
		logs, _ := filepath.Glob(filepath.Join(folder, name, "*"))
		got := decode[struct{ Findings, Hints []remark }](t, skewlab(t, 0, "inspect", logs[0], "--format", "json").stdout)
		all[name] = append(got.Findings, got.Hints...)
	}
	return all
}

func TestFollowingTheAdviceEndsTheTrouble(t *testing.T) {
	slow(t)
	t.Chdir(t.TempDir())
	jobs := map[string]advice{}
	for name := range troubles {
		if regexp.MustCompile(*someTroubles).MatchString(name) {
			jobs[name] = advice{}
		}
	}
	for name, remarks := range runTroubles(t, "before", jobs) {
		want := troubles[name]
		i := slices.IndexFunc(remarks, func(r remark) bool { return r.Kind == want.kind })
		if i < 0 {
			t.Errorf("%s: no %s in %+v", name, want.kind, remarks)
			delete(jobs, name)
			continue
		}
		tries := strings.Join(remarks[i].Try, " ")
		contains(t, remarks[i].Message+strings.Join(remarks[i].Evidence, " ")+tries, want.says)
		jobs[name] = follow(tries, want.value)
	}
	for name, remarks := range runTroubles(t, "after", jobs) {
		remains := func(r remark) bool { return r.Kind == troubles[name].kind || strings.HasSuffix(r.Kind, "_failed") }
		if slices.ContainsFunc(remarks, remains) {
			t.Errorf("%s, after %+v: %+v", name, jobs[name], remarks)
		}
	}
}
