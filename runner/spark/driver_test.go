package spark

import (
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"skewlab/experiments"
	"skewlab/experiments/spec"
	"skewlab/results"
	"skewlab/results/checksum"
	"skewlab/results/eventlog"
	"skewlab/runner/cluster"
	"skewlab/runner/spark/install"
)

var slow = os.Getenv("SKEWLAB_TEST_SLOW") != ""

// onEachSpark runs a test on the latest Spark, and under scripts/test --slow on the older ones too.
func onEachSpark(t *testing.T, test func(t *testing.T, spark *install.Spark)) {
	t.Helper()
	if testing.Short() {
		t.Skip("runs Spark")
	}
	versions := []string{install.LatestVersion}
	if slow {
		versions = append(versions, "4.1.4", "3.5.10", "3.3.4")
	}
	for _, version := range versions {
		t.Run(version, func(t *testing.T) {
			found, err := install.FindAll(t.Context(), install.Wanted{Names: []string{version}}, io.Discard)
			if err != nil {
				t.Fatal(err)
			}
			t.Chdir(t.TempDir())
			t.Setenv("SPARK_SUBMIT_OPTS", "-XX:TieredStopAtLevel=1") // these jobs end before the slower compiler pays
			test(t, found[version])
		})
	}
}

func inline(sql ...string) script {
	s := script{Settings: map[string]string{"spark.sql.shuffle.partitions": "2"}, Tables: []table{}}
	for _, text := range sql {
		writes := strings.HasPrefix(text, "INSERT")
		s.Statements = append(s.Statements, statement{SQL: text, Query: !writes, Writes: writes})
	}
	return s
}

// drive classes the scripts in classed and takes the checksum of each in checked, in one launch.
func drive(
	t *testing.T, spark *install.Spark, where *spec.Cluster, classed, checked []script,
) (*experiments.Facts, []checksum.Checksum, *eventlog.App) {
	t.Helper()
	var steps []stepRequest
	for _, s := range checked {
		steps = append(steps, stepRequest{script: s, Check: newCheck(checksum.Focus{})})
	}
	return driveSteps(t, spark, where, classed, steps)
}

func driveSteps(
	t *testing.T, spark *install.Spark, where *spec.Cluster, classed []script, checked []stepRequest,
) (*experiments.Facts, []checksum.Checksum, *eventlog.App) {
	t.Helper()
	asked := request{Facts: &factsRequest{Scripts: map[string]script{}}}
	for _, s := range classed {
		asked.Facts.Scripts[s.Statements[0].SQL] = s
	}
	for i, step := range checked {
		step.Arm, step.Group = i, results.StepGroup(i)
		asked.Steps = append(asked.Steps, step)
	}
	app, _, err := submission{spark: spark, place: cluster.Here(where), settings: where.Settings()}.ask(t.Context(), asked)
	if err != nil {
		t.Fatal(err)
	}
	facts, err := factsIn(app)
	if err != nil {
		t.Fatal(err)
	}
	sums, ends := make([]checksum.Checksum, len(checked)), stepEnds(app)
	for i := range checked {
		if ends[i] == nil || ends[i].Error != "" {
			t.Errorf("%+v\nended with %v", checked[i].Statements[len(checked[i].Statements)-1], ends[i].failure())
			continue
		}
		sums[i] = ends[i].Checksum
	}
	if t.Failed() {
		t.FailNow()
	}
	return facts, sums, app
}

var local = &spec.Cluster{Master: "local[2]"}

func TestParserClassesStatements(t *testing.T) {
	cases := []struct{ sql, kind, target string }{
		{"SELECT 'INSERT INTO t' -- DROP TABLE t", "query", ""},
		{"WITH a AS (SELECT 1 x) SELECT * FROM a UNION ALL VALUES (2) ORDER BY 1 LIMIT 1", "query", ""},
		{"FROM range(3) SELECT count(*) HAVING count(*) > 1", "query", ""},
		{"SELECT /*+ REPARTITION(2) */ DISTINCT id FROM range(3) DISTRIBUTE BY id", "query", ""},
		{"CREATE OR REPLACE TEMP VIEW v AS SELECT 1", "view", ""},
		{"SET spark.sql.shuffle.partitions=3", "set", ""},
		{"CACHE TABLE c AS SELECT 1", "cache", ""},
		{"CLEAR CACHE", "cache", ""},
		{"CREATE TEMPORARY FUNCTION f AS 'a.B'", "session", ""},
		{"ADD JAR a.jar", "session", ""},
		{"CREATE FUNCTION f AS 'a.B'", "write", ""},
		{"/* x */ INSERT INTO db.t SELECT 1", "write", "db.t"},
		{"WITH a AS (SELECT 1) INSERT OVERWRITE TABLE t SELECT * FROM a", "write", "t"},
		{"FROM s INSERT INTO t SELECT *", "write", "t"},
		{"FROM s INSERT INTO t SELECT * INSERT INTO u SELECT *", "write", "u"},
		{"INSERT OVERWRITE DIRECTORY '/data/x' USING parquet SELECT 1", "write", "/data/x"},
		{"CREATE TABLE t USING parquet AS SELECT * FROM s", "write", "t"},
		{"CREATE VIEW v AS SELECT * FROM s", "write", "v"},
		{"DROP TABLE t", "write", "t"},
		{"TRUNCATE TABLE t", "write", "t"},
		{"DELETE FROM t WHERE true", "write", "t"},
		{"MERGE INTO t USING s ON true WHEN MATCHED THEN DELETE", "write", "t"},
		{"SELECT * FROM range(3) LIMIT ALL", "query", ""},
		{"SELECT * FROM t VERSION AS OF 1", "query", ""},
		{"SHOW TABLES", "session", ""},
		{"SHOW CREATE TABLE t", "session", ""},
		{"DESCRIBE t", "session", ""},
		{"DESCRIBE QUERY SELECT 1", "session", ""},
		{"EXPLAIN SELECT 1", "session", ""},
		{"EXPLAIN DROP TABLE t", "write", ""},
		{"ADD FILE a.txt", "session", ""},
		{"DROP TEMPORARY FUNCTION IF EXISTS f", "session", ""},
		{"DROP FUNCTION f", "write", ""},
		{"DROP VIEW IF EXISTS db.v", "write", "db.v"},
		{"DROP VIEW IF EXISTS nowhere", "session", ""},
		{"SELECT 1; DROP TABLE t", "", ""},
	}
	onEachSpark(t, func(t *testing.T, spark *install.Spark) {
		cases := slices.Clone(cases)
		if spark.Version >= "3.5" {
			cases = append(cases, struct{ sql, kind, target string }{"INSERT INTO IDENTIFIER('t' || 'u') TABLE s", "write", ""})
		}
		if spark.Version >= "4" {
			cases = append(cases, struct{ sql, kind, target string }{"EXECUTE IMMEDIATE 'DROP TABLE t'", "write", ""},
				struct{ sql, kind, target string }{"CREATE TEMPORARY FUNCTION g(x INT) RETURNS INT RETURN x", "session", ""},
				struct{ sql, kind, target string }{"CREATE FUNCTION g(x INT) RETURNS INT RETURN x", "write", ""},
				struct{ sql, kind, target string }{"BEGIN DROP TABLE t; END", "write", ""})
		}
		var scripts []script
		for _, c := range cases {
			scripts = append(scripts, inline(c.sql))
		}
		const view = "CREATE /* VIEW x */ TEMP VIEW `W` AS SELECT 1"
		scripts = append(scripts, inline(view, "DROP TABLE w", "DROP TABLE w"))
		facts, _, _ := drive(t, spark, local, scripts, nil)
		for sql, script := range facts.Scripts {
			if strings.HasPrefix(sql, "INSERT") && slices.Contains(script[0].Targets, "s") {
				t.Errorf("%s: its source is taken for its target", sql)
			}
		}
		if got := facts.Scripts[view]; got[1].Kind != "session" || got[2].Kind != "write" {
			t.Errorf("dropping a temporary view, and then what it hid: %+v", got)
		}
		for _, c := range cases {
			got := facts.Scripts[c.sql][0]
			if got.Kind != c.kind || (c.target != "" && !slices.Contains(got.Targets, c.target)) {
				t.Errorf("%s: got %+v, want %s %s", c.sql, got, c.kind, c.target)
			}
		}
	})
}
