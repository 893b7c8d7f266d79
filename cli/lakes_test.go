package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"skewlab/results"
	"skewlab/runner/spark/install"
)

// lakeSpark is the latest that Delta and Iceberg have builds for.
const lakeSpark = "4.1.4"

// lakes is a folder with the tables orders and users, both in Delta (as sales.*) and in Iceberg (as ice.sales.*).
type lakes struct{ dir, home, jars string }

func TestDeltaAndIceberg(t *testing.T) {
	slow(t)
	found, err := install.FindAll(t.Context(), install.Wanted{Names: []string{lakeSpark}}, os.Stderr)
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range found[lakeSpark].Env {
		name, value, _ := strings.Cut(entry, "=")
		t.Setenv(name, value)
	}
	l := lakes{dir: t.TempDir(), home: found[lakeSpark].Home}
	l.jars = strings.ReplaceAll(tool(t, "maven_jars io.delta:delta-spark_4.1_2.13:4.4.1 io.delta:delta-storage:4.4.1 "+
		"org.apache.iceberg:iceberg-spark-runtime-4.1_2.13:1.12.0"), ":", ",")
	l.configure(t, "")
	t.Setenv("SPARK_SUBMIT_OPTS", "-XX:TieredStopAtLevel=1")
	var script string
	for _, table := range []string{
		"orders USING %s AS SELECT id AS order_id, IF(id %% 2 = 0, 0, id %% 1000) AS user_id FROM range(0, 20000, 1, 2)",
		"users USING %s AS SELECT id AS user_id, int(id %% 7) AS level FROM range(0, 1000, 1, 1)",
	} {
		name, rest, _ := strings.Cut(table, " ")
		script += fmt.Sprintf("CREATE TABLE %s "+rest+";\n", l.delta(name), "delta")
		script += fmt.Sprintf("CREATE TABLE ice.sales."+table+";\n", "iceberg")
	}
	l.sql(t, script)
	runChecks(t, func(*testing.T) map[string]string { return nil }, []clusterCheck{
		{"Changes", l.changes}, {"Snapshots", l.snapshots}, {"Moves", l.moves}, {"CuredSource", l.curedSource},
		{"Tune", l.tune}, {"Profile", l.profile},
	})
}

func (l lakes) delta(table string) string {
	return "delta.`" + filepath.Join(l.dir, "delta", table) + "`"
}

// configure writes a site's settings, which have its jars only if they are among more.
func (l lakes) configure(t *testing.T, more string) {
	t.Setenv("SPARK_CONF_DIR", t.TempDir())
	save(t, filepath.Join(os.Getenv("SPARK_CONF_DIR"), "spark-defaults.conf"), `
spark.sql.extensions io.delta.sql.DeltaSparkSessionExtension,org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions
spark.sql.catalog.spark_catalog org.apache.spark.sql.delta.catalog.DeltaCatalog
spark.sql.catalog.ice org.apache.iceberg.spark.SparkCatalog
spark.sql.catalog.ice.type hadoop
spark.sql.catalog.ice.warehouse `+l.dir+`/ice
spark.sql.catalog.ice.table-default.write.data.path `+l.dir+`/ice/data
spark.sql.catalog.ice.table-default.write.metadata.delete-after-commit.enabled true
spark.sql.catalog.ice.table-default.write.metadata.previous-versions-max 1
spark.databricks.delta.snapshotPartitions 1
spark.sql.shuffle.partitions 4
`+more)
}

func (l lakes) sql(t *testing.T, script string) {
	t.Helper()
	runner := save(t, filepath.Join(t.TempDir(), "sql.py"), "import sys, pyspark.sql\n"+
		"spark = pyspark.sql.SparkSession.builder.getOrCreate()\n[spark.sql(s) for s in sys.argv[1].split(';') if s.strip()]\n")
	command(t, l.home+"/bin/spark-submit", "--master", "local[2]", "--jars", l.jars, "--conf", "spark.ui.enabled=false",
		"--conf", "spark.driver.host=127.0.0.1", "--conf", "spark.sql.warehouse.dir="+t.TempDir(), runner, script)
}

func (l lakes) files(t *testing.T) string {
	return command(t, "find", l.dir, "-type", "f", "-printf", "%p %s %T@\n")
}

// wholeTables fails the trial that it comes before, unless both tables have all their rows.
const wholeTables = `  setup: |
    SELECT assert_true(count(*) = 20000) FROM orders;
    SELECT assert_true(count(*) = 1000) FROM ice.sales.users
vary:`

// snapshots has the example read a table of each format, one under `tables` and one by name, which both then change.
func (l lakes) snapshots(t *testing.T) {
	_, text, _ := strings.Cut(read(t, example("own-sql.yaml")), "{kind: sql}")
	text = strings.NewReplacer(" users", " ice.sales.users", "vary:", wholeTables, "budget: 2m", "mode: cold").Replace(text)
	save(t, "e.yaml", "tables: {orders: "+l.dir+"/delta/orders}\nworkload: {kind: sql, jars: ["+l.jars+"]}"+text)
	got := launch(t, 3, 1, "e.yaml", "--format", "json", "--budget", "1h")
	report := decode[reportJSON](t, got.stdout)
	if report.arm(t, "query=short-salt").Valid || !report.arm(t, "query=broadcast").Valid {
		t.Fatal(got.stdout)
	}
	before := openRun(t)
	l.sql(t, "DELETE FROM "+l.delta("orders")+" WHERE order_id < 500; DELETE FROM ice.sales.users WHERE user_id = 1")
	shown := skewlab(t, 3, "resume", "run", "--launches", "1").stdout
	ice := before.Snapshots[slices.IndexFunc(before.Snapshots, func(s results.Snapshot) bool { return s.Format == "iceberg" })]
	contains(t, strings.Join(strings.Fields(shown), " "), "snapshot 0 of the Delta table",
		"snapshot "+ice.Version+" of the Iceberg table ice.sales.users")
	if after := openRun(t); count(after, results.OK) <= count(before, results.OK) || count(after, results.Failed) > 0 {
		t.Errorf("%s%+v", shown, after.Trials)
	}
}

const changeScript = `MERGE INTO %[1]s u
USING (SELECT user_id, count(*) AS n FROM %[2]s GROUP BY user_id) s ON u.user_id = s.user_id
WHEN MATCHED THEN UPDATE SET level = int(s.n);
UPDATE %[1]s SET level = 0 WHERE user_id = 3;
INSERT INTO %[1]s VALUES (5000, 1), (5001, 1);
DELETE FROM %[1]s WHERE user_id = 5;
`

// changes gives both formats the same changes. One arm's MERGE into the second table is wrong.
func (l lakes) changes(t *testing.T) {
	l.configure(t, "spark.jars "+l.jars)
	before := l.files(t)
	script := fmt.Sprintf(changeScript, l.delta("users"), "ice.sales.orders") +
		fmt.Sprintf(changeScript, "ice.sales.users", "ice.sales.orders")
	save(t, "right.sql", script)
	save(t, "same.sql", strings.ReplaceAll(script, "int(s.n)", "int(s.n + 0 * level)"))
	at := strings.LastIndex(script, "int(s.n)")
	save(t, "wrong.sql", script[:at]+"1 + "+script[at:])
	save(t, "e.yaml", "workload: {kind: sql, writes: redirect}\nbaseline: {query: {file: right.sql}}\n"+
		"vary: {query: [{name: same, file: same.sql}, {name: wrong, file: wrong.sql}]}\nmeasure: {mode: cold}")
	got := launch(t, 3, 3, "e.yaml", "--format", "json", "--budget", "15m")
	report := decode[reportJSON](t, got.stdout)
	contains(t, strings.Join(report.arm(t, "query=wrong").Problems, " "), "level", "copy-2")
	if same := report.arm(t, "query=same"); !same.Valid || !same.Checked {
		t.Error(got.stderr, got.stdout)
	}
	if rows := openRun(t).Launches[0].Checks[0].Checksum.Rows; rows != 2*1001 {
		t.Errorf("the copies have %d rows", rows)
	}
	if after := l.files(t); after != before {
		t.Errorf("the tables had\n%sand have\n%s", before, after)
	}
}

// moves reads a table in a way that takes no version.
func (l lakes) moves(t *testing.T) {
	l.configure(t, "spark.jars "+l.jars)
	save(t, "e.yaml", "workload: {kind: sql, sql: TABLE ice.sales.orders}\nmeasure: {control: true, check: false, mode: cold}")
	launch(t, 0, 1, "e.yaml", "--budget", "1h")
	l.sql(t, "DELETE FROM ice.sales.orders WHERE order_id = 1")
	contains(t, skewlab(t, 2, "resume", "run", "--launches", "1").stderr, "ice.sales.orders changed during the run")
}

func (l lakes) saveSkewedMerge(t *testing.T) {
	l.configure(t, "spark.jars "+l.jars+"\nspark.sql.autoBroadcastJoinThreshold -1")
	save(t, "job.sql", `MERGE INTO ice.sales.orders t
USING (
  SELECT o.order_id, u.level FROM ice.sales.orders o
  JOIN ice.sales.users u ON o.user_id = u.user_id
) s ON t.order_id = s.order_id
WHEN MATCHED THEN UPDATE SET user_id = s.level`)
}

func (l lakes) curedSource(t *testing.T) {
	l.saveSkewedMerge(t)
	save(t, "e.yaml", "workload: {kind: sql, file: job.sql, writes: redirect}\nvary: {salt: [4]}\nmeasure: {mode: cold}")
	got := launch(t, 0, 1, "e.yaml", "--format", "json", "--budget", "1h")
	if salted := decode[reportJSON](t, got.stdout).arm(t, "salt=4"); !salted.Valid || !salted.Checked {
		t.Error(got.stdout)
	}
	contains(t, read(t, "run/sql/01-salt-4.sql"), "MERGE INTO ice.sales.orders t", "explode(")
}

func (l lakes) tune(t *testing.T) {
	l.saveSkewedMerge(t)
	before := l.files(t)
	tuned := skewlab(t, 0, "tune", "job.sql", "--budget", "3m")
	if t.Log(tuned.stdout); l.files(t) != before {
		t.Error("the tables were changed")
	}
	contains(t, strings.Join(strings.Fields(tuned.stdout), " "), "user_id", "line 4", "own join with its target")
}

func (l lakes) profile(t *testing.T) {
	l.configure(t, "spark.jars "+l.jars)
	save(t, "job.sql", "SELECT o.order_id, u.level FROM orders o JOIN ice.sales.users u ON o.user_id = u.user_id")
	got := skewlab(t, 0, "profile", "--sql", "job.sql", "--table", "orders="+l.dir+"/delta/orders")
	t.Log(got.stdout, got.stderr)
	contains(t, got.stdout, "orders:", "users", "hot:")
}
