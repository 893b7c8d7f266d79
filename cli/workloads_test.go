package cli

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"skewlab/generator"
	"skewlab/results"
	"skewlab/results/eventlog"
)

// writeTables has Spark itself write the same skewed rows as Parquet, as ORC and as a Hive table.
const writeTables = `from pyspark.sql import SparkSession
spark = SparkSession.builder.enableHiveSupport().getOrCreate()
orders = spark.range(20000).selectExpr(
    "id", "IF(id % 5 < 2, 'vip_alice', concat('u', id % 1000)) AS user", "int(id % 3) AS day", "timestamp(id) AS ts"
)
orders.write.option("compression", "lz4").partitionBy("day").parquet("orders")
orders.write.orc("orders_orc")
spark.sql("CREATE TABLE IF NOT EXISTS users STORED AS ORC AS SELECT 'vip_alice' AS user, map('a', 1) AS tags "
          "UNION ALL SELECT concat('u', id), NULL FROM range(500)")
spark.stop()
`

func TestExistingTables(t *testing.T) {
	slow(t)
	onSpark(t)
	t.Chdir(t.TempDir()) // Derby cannot keep a metastore under every name
	save(t, "write.py", writeTables)
	save(t, "write.yaml", "workload: {kind: app, file: write.py, writes: allow}\nmeasure: {control: true, budget: 10m}")
	// Its second launch fails, since the folders exist by then; that is an application's failure to report.
	contains(t, skewlab(t, 3, "run", "write.yaml").stdout, "already exists", "not compared")

	for _, source := range []string{"orders", "orders_orc"} {
		dataset := skewlab(t, 0, "profile", source, "--key", "user").stdout
		if strings.Contains(dataset, "alice") {
			t.Errorf("a real value is in:\n%s", dataset)
		}
		manifest := decode[generator.Manifest](t,
			skewlab(t, 0, "generate", save(t, "d.yaml", dataset), "--out", t.TempDir(), "--format", "json").stdout)
		if table := manifest.Tables[0]; table.Rows != 20000 || len(table.Columns) != 4 || table.Columns[1].Hot[0].Rows != 8000 {
			t.Errorf("%s became %+v", source, table)
		}
	}

	save(t, "e.yaml", `tables: {orders: orders_orc, users: default.users}
workload: {kind: join, type: left, left: orders, right: users, key: user}
vary: {salt: [4]}`)
	r := launch(t, 0, 1, "e.yaml", "--format", "json")
	if checks := openRun(t).Launches[0].Checks; len(checks) != 2 || checks[1].Checksum.Rows != 20000 {
		t.Errorf("compared %+v", checks)
	}
	contains(t, read(t, "run/sql/01-salt-4.sql"), "IN ('vip_alice')")
	if shared := r.stdout + read(t, "run/run.json"); strings.Contains(shared, "alice") || !strings.Contains(shared, "hot key 1") {
		t.Errorf("the key is not masked in:\n%s", shared)
	}

	save(t, "e.yaml", `tables: {orders: orders_orc}
workload: {kind: sql, table: orders, key: user, writes: discard}
baseline: {query: "INSERT OVERWRITE DIRECTORY 'nowhere' USING parquet SELECT id FROM orders WHERE orders.user IN (${hot_keys})"}
vary: {query: [SELECT id FROM orders WHERE id % 5 < 2]}`)
	r = launch(t, 0, 1, "e.yaml", "--format", "html")
	if checks := openRun(t).Launches[0].Checks; len(checks) == 0 || checks[0].Checksum.Rows != 8000 ||
		strings.Contains(r.stdout+read(t, "run/run.json"), "alice") {
		t.Errorf("compared %+v, or showed the key", checks)
	}
	contains(t, r.stdout+read(t, "run/sql/00-baseline.sql"), "orders by user", "IN ('vip_alice')")
}

func TestWritesUnderOutputAreComparedAndDiscardedOnesTouchNothing(t *testing.T) {
	slow(t)
	onSpark(t)
	precious := t.TempDir()
	save(t, filepath.Join(precious, "data"), "mine")
	save(t, "load.sql", "\ufeffSET spark.sql.shuffle.partitions = 2;\r\n"+
		"CREATE TEMP VIEW v AS SELECT id, id / 3 AS third FROM range(0, 100, 1, ${files});\r\n"+
		"CACHE TABLE v;\r\nINSERT OVERWRITE DIRECTORY '${output}/t' USING csv OPTIONS (header true) SELECT * FROM v "+
		"WHERE id < ${below};\r\n")
	save(t, "e.yaml", `workload: {kind: sql, file: load.sql}
baseline: {params.files: 1, params.below: 100}
vary: {params.files: [3], params.below: [99]}`)
	r := decode[reportJSON](t, launch(t, 3, 1, "e.yaml", "--format", "json").stdout)
	if !r.arm(t, "params.files=3").Valid || r.arm(t, "params.below=99").Valid {
		t.Errorf("%+v", r)
	}

	insert := fmt.Sprintf("WITH a AS (SELECT * FROM range(9)) INSERT OVERWRITE DIRECTORY '%s' USING parquet "+
		"(SELECT * FROM a) ORDER BY id", precious)
	insert = strings.Replace(insert, "range(9)", "range(${n})", 1)
	save(t, "e.yaml", fmt.Sprintf(`workload: {kind: sql, writes: discard}
baseline: {params.n: 9, query: %q}
vary: {query: ["CREATE TABLE db.t USING orc COMMENT 'select (one)' AS SELECT id FROM range(9) ORDER BY 1"]}`, insert))
	contains(t, launch(t, 0, 1, "e.yaml", "--sql").stdout, "INSERT OVERWRITE DIRECTORY", "CREATE TABLE db.t",
		"not the write itself")
	contains(t, read(t, "run/sql/00-baseline.sql"), insert, "The write was not timed", "Measured with n = 9")
	if checks := openRun(t).Launches[0].Checks; checks[0].Checksum.Rows != 9 || read(t, filepath.Join(precious, "data")) != "mine" {
		t.Errorf("compared %+v", checks)
	}
}

const overridingJob = `import sys
from pyspark.sql import SparkSession
spark = SparkSession.builder.config("spark.sql.shuffle.partitions", "3").getOrCreate()
spark.range(int(sys.argv[1])).groupBy("id").count().write.parquet(sys.argv[2])
`

func TestApplicationsAreCheckedByTheirOutputAndTheirLog(t *testing.T) {
	slow(t)
	onSpark(t)
	save(t, "my job.py", overridingJob)
	save(t, "e.yaml", `workload: {kind: app, file: my job.py, args: ["${rows}", "${output}"]}
baseline: {params.rows: 100}
vary: {params.rows: [99], spark.sql.shuffle.partitions: [5]}
measure: {budget: 5m}`)
	r := decode[reportJSON](t, skewlab(t, 3, "run", "e.yaml", "--out", "run", "--format", "json").stdout)
	contains(t, strings.Join(r.arm(t, "params.rows=99").Problems, ""), "99 rows in ${output} where the baseline writes 100")
	contains(t, read(t, "run/differences/01-params-rows-99.txt"), "99 | 1")
	contains(t, strings.Join(r.arm(t, "spark.sql.shuffle.partitions=5").Problems, ""), `did not take effect: the event log has "3"`)
}

func TestSparkVersionIsAVariable(t *testing.T) {
	slow(t)
	onSpark(t)
	save(t, "e.yaml", shortQuery+"  spark_version: 3.3.4\nvary: {spark_version: [3.5.10, 4.1.4, 4.3.0]}")
	r := decode[reportJSON](t, launch(t, 0, 8, "e.yaml", "--format", "json", "--budget", "20m").stdout)
	logs, _ := filepath.Glob("run/eventlogs/*")
	javas := map[string]string{}
	for _, log := range logs {
		app, err := eventlog.Read(log)
		if err != nil {
			t.Fatal(err)
		}
		javas[app.SparkVersion] = app.JavaVersion
	}
	for _, version := range []string{"3.5.10", "4.1.4", "4.3.0"} {
		if javas[version] != javas["3.3.4"] || !strings.HasPrefix(javas[version], "17") ||
			!r.arm(t, "spark_version="+version).Valid {
			t.Errorf("%s: ran on %v: %+v", version, javas, r)
		}
	}
	if run := openRun(t); count(run, results.OK) < 4 || count(run, results.Failed) > 0 {
		t.Errorf("%+v", run.Trials)
	}
}
