package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"skewlab/results"
)

func TestTuneRefusesBadInputAndLeavesNothing(t *testing.T) {
	t.Chdir(t.TempDir())
	save(t, "job.py", "print(1)")
	save(t, "job.sql", "SELECT '${since}'")
	save(t, "wide.sql", "\xff\xfeS\x00")
	for want, args := range map[string][]string{
		"--writes redirect":         {"job.py", "--", "--day", "1"},
		"only the writes of a Py":   {"job.jar", "--writes", "redirect"},
		"--param since=VALUE":       {"job.sql"},
		"nothing uses params.until": {"job.sql", "--param", "since=1", "--param", "until=2"},
		"NAME=VALUE":                {"job.sql", "--table", "orders"},
		"there is nothing at":       {"job.sql", "--table", "orders=data/orders"},
		"save it as UTF-8":          {"wide.sql"},
		"cannot be read":            {"missing.sql"},
	} {
		contains(t, skewlab(t, 2, append([]string{"tune"}, args...)...).stderr, want)
	}
	if _, err := os.Stat(results.DefaultRoot); err == nil {
		t.Error("a refusal left a folder")
	}
}

func TestTheTuneWalkThrough(t *testing.T) {
	slow(t)
	onSpark(t)
	t.Setenv("SPARK_SUBMIT_OPTS", "")
	printed := strings.Join(walk(t, "tune.md"), "\n")
	contains(t, printed, "line 7, paid.user_id = visits.user_id: one key has", "Use the fix", "patching file credit.sql")
	contains(t, read(t, "credit.sql"), "-- skewlab: ", "${since}", "INSERT OVERWRITE DIRECTORY 'credit'")
	got := decode[struct {
		Steps   []struct{ Experiment string }
		Overall comparisonJSON
	}](t, skewlab(t, 0, "report", "tuned", "--format", "json").stdout)
	if !got.Overall.Checked || got.Overall.Metrics["runtime_ms"].Verdict != "better" {
		t.Errorf("%+v", got)
	}
	skewlab(t, 0, "plan", got.Steps[0].Experiment)
	if _, err := os.Stat("credit"); err == nil {
		t.Error("the job's target was written")
	}
}

const stagedScript = `-- Loads a day.
DROP TABLE IF EXISTS default.stage;
CREATE TABLE default.stage USING orc PARTITIONED BY (day) AS
SELECT IF(id %% 2 = 0, 'vip_ali' || 'ce', concat('u', id %% 50)) AS who, id, int(id %% 3) AS day FROM range(1000) WHERE id > :least;
INSERT OVERWRITE DIRECTORY '%s' USING csv
SELECT s.*, n FROM default.stage s
JOIN (SELECT concat('u', id) AS who, id AS n FROM range(50) UNION ALL SELECT 'vip_ali' || 'ce', 0) u USING (who)
WHERE '{{ ds }}' = '2027-01-04';
`

func TestOwnSQLIsCuredAndItsWritesRedirected(t *testing.T) {
	slow(t)
	onSpark(t)
	precious := t.TempDir()
	save(t, filepath.Join(precious, "data"), "mine")
	save(t, "load.sql", fmt.Sprintf(stagedScript, precious))
	const experiment = `workload: {kind: sql, file: load.sql, writes: redirect%s}
baseline: {params.least: 9, params.ds: 2027-01-04, spark.sql.shuffle.partitions: 2}
vary: {salt: [4], strategy: [%s]}`
	r := launch(t, 0, 1, save(t, "e.yaml", fmt.Sprintf(experiment, "", "isolate")), "--format", "json")
	for _, c := range decode[reportJSON](t, r.stdout).Comparisons {
		if !c.Checked {
			t.Errorf("%+v", c)
		}
	}
	contains(t, read(t, "run/sql/01-salt-4.sql"),
		"-- Loads a day.\nDROP TABLE", "id > :least", "{{ ds }}", "'vip_alice'", "default.stage s")
	if shared := r.stdout + read(t, "run/report.html"); strings.Contains(shared, "alice") || !strings.Contains(shared, "hot keys") {
		t.Errorf("the key is not masked in:\n%s", r.stdout)
	}
	if sum := openRun(t).Launches[0].Checks[0].Checksum; sum.Rows != 2*990 || read(t, filepath.Join(precious, "data")) != "mine" {
		t.Errorf("compared %+v", sum)
	}
	contains(t, launch(t, 2, 1, save(t, "e.yaml", fmt.Sprintf(experiment, ", at: 7", "spread_nulls"))).stderr,
		"load.sql:7: strategy=spread_nulls cannot cure this join")
}

const fixedPathsJob = `from pyspark.sql import SparkSession
spark = SparkSession.builder.config("spark.sql.shuffle.partitions", "2").getOrCreate()
spark.range(100).selectExpr("id", "id %% 2 AS odd").write.mode("overwrite").partitionBy("odd").orc(%q)
spark.read.orc(%[1]q).where("id < 90").write.format("jdbc").option("url", "jdbc:none:").option("path", %[1]q + "2").save()
one = spark.range(1)
for write in (lambda: one.rdd.saveAsTextFile(%[1]q), lambda: spark.sql("DROP TABLE t"), lambda: one.writeTo("t"),
              lambda: one._jdf.write().mode("overwrite").save(%[1]q)):
    try:
        write()
    except RuntimeError as refusal:
        assert "cannot redirect" in str(refusal)
    else:
        raise SystemExit("it wrote")
`

func TestAScriptsWritesAreRedirectedAndItsFileIsAVariable(t *testing.T) {
	slow(t)
	onSpark(t)
	precious := t.TempDir()
	save(t, filepath.Join(precious, "data"), "mine")
	job := fmt.Sprintf(fixedPathsJob, precious)
	save(t, "v1.py", job)
	save(t, "v2.py", strings.Replace(job, "id < 90", "NOT id >= 90", 1))
	save(t, "e.yaml", "workload: {kind: app, file: v1.py, writes: redirect}\nvary: {file: [v2.py]}")
	r := decode[reportJSON](t, launch(t, 0, 2, "e.yaml", "--format", "json").stdout)
	if c := r.arm(t, "file=v2.py"); !c.Valid || !c.Checked || openRun(t).Launches[0].Checks[0].Checksum.Rows != 190 {
		t.Errorf("%+v", c)
	}
	contains(t, skewlab(t, 0, "report", "run", "--format", "markdown").stdout, `+ spark.read.orc(`, "NOT id >= 90")
	if left, _ := filepath.Glob(precious + "*/*"); len(left) != 1 {
		t.Errorf("the target holds %v", left)
	}
}
