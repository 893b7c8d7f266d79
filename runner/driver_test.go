package runner

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"skewlab/experiments"
	"skewlab/results"
	"skewlab/results/eventlog"
	"skewlab/runner/spark"
)

var slow = os.Getenv("SKEWLAB_TEST_SLOW") != ""

// onEachSpark runs a test on a Spark of each major version.
func onEachSpark(t *testing.T, test func(t *testing.T, install *spark.Install)) {
	t.Helper()
	onSparks(t, []string{"3.5.5", spark.PinnedVersion}, test)
}

// onPinnedSpark leaves the older Spark to scripts/test --slow.
func onPinnedSpark(t *testing.T, test func(t *testing.T, install *spark.Install)) {
	t.Helper()
	if slow {
		onEachSpark(t, test)
	} else {
		onSparks(t, []string{spark.PinnedVersion}, test)
	}
}

func onSparks(t *testing.T, versions []string, test func(t *testing.T, install *spark.Install)) {
	t.Helper()
	if testing.Short() {
		t.Skip("runs Spark")
	}
	for _, version := range versions {
		t.Run(version, func(t *testing.T) {
			install, err := spark.Pinned(t.Context(), version, io.Discard)
			if err != nil {
				t.Fatal(err)
			}
			t.Chdir(t.TempDir())
			test(t, install)
		})
	}
}

func inline(sql ...string) script {
	s := script{Settings: map[string]string{"spark.sql.shuffle.partitions": "2"}, Tables: []table{}}
	for _, text := range sql {
		s.Statements = append(s.Statements, statement{SQL: text, Query: true})
	}
	return s
}

// drive classes the scripts in classed and takes the checksum of each in checked, in one launch.
func drive(t *testing.T, install *spark.Install, cluster *experiments.Cluster, classed, checked []script) (*experiments.Facts, []results.Checksum, *eventlog.App) {
	t.Helper()
	asked := request{Facts: &factsRequest{Scripts: map[string]script{}}}
	for _, s := range classed {
		asked.Facts.Scripts[s.Statements[0].SQL] = s
	}
	for i, s := range checked {
		asked.Steps = append(asked.Steps, stepRequest{script: s, Arm: i, Group: results.StepGroup(i), Check: true})
	}
	app, _, err := submission{spark: install, cluster: cluster, settings: cluster.Settings()}.ask(t.Context(), asked)
	if err != nil {
		t.Fatal(err)
	}
	facts, err := factsIn(app)
	if err != nil {
		t.Fatal(err)
	}
	sums, ends := make([]results.Checksum, len(checked)), stepEnds(app)
	for i := range checked {
		if ends[i] == nil || ends[i].Error != "" {
			t.Fatalf("%+v\nended with %+v", checked[i].Statements, ends[i])
		}
		sums[i] = combine(ends[i].Checksums)
	}
	return facts, sums, app
}

var local = &experiments.Cluster{Master: "local[2]"}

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
		{"INSERT INTO IDENTIFIER('t' || 'u') SELECT 1", "write", ""},
		{"SELECT 1; DROP TABLE t", "", ""},
	}
	onEachSpark(t, func(t *testing.T, install *spark.Install) {
		cases := slices.Clone(cases)
		if install.Version >= "4" {
			cases = append(cases, struct{ sql, kind, target string }{"EXECUTE IMMEDIATE 'DROP TABLE t'", "write", ""},
				struct{ sql, kind, target string }{"BEGIN DROP TABLE t; END", "write", ""})
		}
		var scripts []script
		for _, c := range cases {
			scripts = append(scripts, inline(c.sql))
		}
		facts, _, _ := drive(t, install, local, scripts, nil)
		for _, c := range cases {
			if got := facts.Scripts[c.sql][0]; got.Kind != c.kind || (c.target != "" && !slices.Contains(got.Targets, c.target)) {
				t.Errorf("%s: got %+v, want %s %s", c.sql, got, c.kind, c.target)
			}
		}
	})
}

func TestChecksumTellsResultsApart(t *testing.T) {
	values := func(rows string) string { return "SELECT * FROM VALUES " + rows }
	sum := "SELECT id %% 3 AS k, sum(1D / (id + 1)) AS s FROM range(0, 100000, 1, %d) GROUP BY 1"
	pairs := []struct {
		a, b  string
		equal bool
	}{
		{values("(1, 'a'), (2, 'b')"), values("(2, 'b'), (1, 'a')"), true},
		{fmt.Sprintf(sum, 1), fmt.Sprintf(sum, 7), true},
		{"SELECT map('a', 1D, 'b', 2D) m", "SELECT map('b', 2D, 'a', 1D) m", true},
		{values("(double('NaN')), (double('inf')), (1e308D), (1e308D)"), values("(1e308D), (double('inf')), (1e308D), (double('NaN'))"), true},
		{values("(1), (1), (2), (2)"), values("(3), (3), (2), (2)"), false},
		{values("(1, int(NULL))"), values("(int(NULL), 1)"), false},
		{values("(1, 1D), (2, 2D)"), values("(1, 2D), (2, 1D)"), false},
		{values("(1D, 2D), (3D, 4D)"), values("(1D, 4D), (3D, 2D)"), false},
		{values("(1D), (3D)"), values("(2D), (2D)"), false},
		{values("(1, 1D)"), values("(1, 1.000001D)"), false},
		{values("(double('NaN'))"), values("(double('inf'))"), false},
		{"SELECT array(struct(1D, 'x'), struct(2D, 'x')) a", "SELECT array(struct(2D, 'x'), struct(1D, 'x')) a", false},
		{"SELECT map('a', 1, 'b', 2) m", "SELECT map('a', 2, 'b', 1) m", false},
		{"SELECT 1 a, NULL b", "SELECT 1L a, NULL b", false},
	}
	onEachSpark(t, func(t *testing.T, install *spark.Install) {
		var scripts []script
		for _, p := range pairs {
			scripts = append(scripts, inline(p.a), inline(p.b))
		}
		_, sums, _ := drive(t, install, local, nil, scripts)
		for i, p := range pairs {
			if differs := sums[2*i+1].Differs(sums[2*i]); (differs == "") != p.equal {
				t.Errorf("%s\nequal should be %v: %s", strings.Join([]string{p.a, p.b}, "\n"), p.equal, differs)
			}
		}
	})
}
