package conditions

import (
	"slices"
	"strings"
	"testing"

	"skewlab/internal/sparkconf"
	"skewlab/internal/testfiles"
	"skewlab/results/eventlog"
)

func phrases(differences []Difference) []string {
	var all []string
	for _, d := range differences {
		all = append(all, d.String())
	}
	return all
}

func TestSameValue(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"14G", "14g"}: true, {"14g", "14336m"}: true, {"TRUE", "true"}: true, {"0.60", ".6"}: true, {"2", "2.0"}: true,
		{"60s", "1min"}: true, {"1m", "60000ms"}: true, {"1g", "1000m"}: false, {"1024", "1k"}: false,
		{"3.1", "3.10"}: false, {"/Data", "/data"}: false, {"true", "false"}: false, {"", "0"}: false,
	} {
		if sparkconf.SameValue(pair[0], pair[1]) != want || sparkconf.SameValue(pair[1], pair[0]) != want {
			t.Errorf("%q: want %t", pair, want)
		}
	}
}

func TestSettingsDifferOnlyWhereSparkWouldBehaveOtherwise(t *testing.T) {
	options := strings.Repeat("--add-opens=java.base/java.lang=ALL-UNNAMED ", 3)
	baseline, candidate := &eventlog.App{Settings: map[string]string{}}, &eventlog.App{Settings: map[string]string{}}
	for key, values := range map[string][2]string{
		"spark.app.id": {"a", "b"}, "spark.driver.port": {"1", "2"}, "spark.kubernetes.driver.pod.name": {"a", "b"},
		"spark.jars":                           {"/application_1656321732247_0006/a.jar", "/application_1656321732247_0107/a.jar"},
		"spark.sql.autoBroadcastJoinThreshold": {"10485760", "10m"},
		"spark.cassandra.connection.host":      {"near", "far\x1b[2J"},
		"spark.executor.extraJavaOptions":      {options + "-XX:+UseG1GC", options + "-XX:+UseZGC"},
		"spark.hadoop.fs.azure.account.key.x":  {"hunter2", "hunter3"},
		"spark.sql.shuffle.partitions":         {"2", "2"},
	} {
		baseline.Settings[key], candidate.Settings[key] = values[0], values[1]
	}
	candidate.Jobs = []*eventlog.Job{{Query: 1}}
	candidate.Queries = []*eventlog.Query{
		{ID: 0, Settings: map[string]string{"spark.unused": "by any job"}},
		{ID: 1, Settings: map[string]string{"spark.sql.shuffle.partitions": "4"}},
	}
	want := []string{
		"spark.cassandra.connection.host is far [2J where the baseline has near",
		"spark.executor.extraJavaOptions has -XX:+UseZGC where the baseline has -XX:+UseG1GC",
		"spark.hadoop.fs.azure.account.key.x has another value than in the baseline, which is not shown",
		"spark.sql.shuffle.partitions is 4 where the baseline has 2",
	}
	found := Differences(Observe(baseline), Observe(candidate))
	if got := phrases(found); !slices.Equal(got, want) {
		t.Fatalf("got %q", got)
	}
	if strings.Contains(found[2].Baseline+found[2].Candidate, "hunter") {
		t.Errorf("a secret is shown: %q", found[2].Baseline)
	}
}

func TestALostExecutorAddsNoInputAndNoExecutor(t *testing.T) {
	app, err := eventlog.Read(testfiles.KnownCause("eventlog_v2_case-08"))
	if err != nil {
		t.Fatal(err)
	}
	c := Observe(app)
	if c.InputRows != 1_300_000 || c.Executors != 2 || app.Totals().InputRows <= c.InputRows {
		t.Errorf("%d rows on %d executors", c.InputRows, c.Executors)
	}
}
