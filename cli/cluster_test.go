package cli

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"skewlab/results"
	"skewlab/results/metric"
)

// testCluster is the folder of a cluster that scripts/cluster runs.
type testCluster string

var clusterScript, _ = filepath.Abs("../scripts/cluster")

// TestOnARealCluster starts a cluster, or takes the one in SKEWLAB_TEST_CLUSTER.
func TestOnARealCluster(t *testing.T) {
	if testing.Short() {
		t.Skip("runs Spark")
	}
	c := testCluster(os.Getenv("SKEWLAB_TEST_CLUSTER"))
	if c == "" {
		c = testCluster(t.TempDir())
		t.Cleanup(func() { c.script(t, "down") })
		if !isSlow {
			c.script(t, "up", "yarn")
		} else {
			c.script(t, "up")
		}
	}
	for entry := range strings.SplitSeq(command(t, "env", "-i", "bash", "-c", `. "$0"/env; env -0`, string(c)), "\x00") {
		if name, value, _ := strings.Cut(entry, "="); strings.Contains(read(t, c.file("env")), " "+name+"=") {
			t.Setenv(name, value)
		}
	}
	runChecks(t, c.running, []clusterCheck{
		{"ClusterMode", c.clusterMode}, {"Refusals", c.refusals}, {"Doctor", c.doctor}, {"OtherModes", c.otherModes}, {"S3", c.s3},
		{"ProxyUser", c.proxyUser}, {"Jar", c.jar}, {"ORC", c.orc}, {"Tenant", c.tenant}, {"NeverQuiet", c.neverQuiet},
		{"ContainerKilled", c.containerKilled}, {"Tune", c.tune}, {"Prometheus", c.prometheus}, {"Fleet", c.fleet},
		{"Stops", c.stops}, {"Kills", c.kills}, {"ManagerAway", c.managerAway}, {"WalkThrough", c.walkThrough}, {"Clean", c.clean},
	})
}

type clusterCheck struct {
	name string
	run  func(*testing.T)
}

// runChecks holds each check to leaving nothing on the cluster. Only the first runs in CI.
func runChecks(t *testing.T, running func(*testing.T) map[string]string, checks []clusterCheck) {
	for i, check := range checks {
		t.Run(check.name, func(t *testing.T) {
			if i > 0 {
				slow(t)
			}
			onSpark(t)
			check.run(t)
			if left := running(t); len(left) > 0 {
				t.Errorf("still on the cluster: %+v", left)
			}
		})
	}
}

func (c testCluster) file(name string) string { return filepath.Join(string(c), name) }

func (c testCluster) script(t *testing.T, action string, args ...string) {
	t.Helper()
	command(t, clusterScript, append([]string{action, string(c)}, args...)...)
}

// with writes the cluster's own file, with pairs of texts replaced.
func (c testCluster) with(t *testing.T, pairs ...string) string {
	t.Helper()
	return save(t, "cluster.yaml", strings.NewReplacer(pairs...).Replace(read(t, c.file("cluster.yaml"))))
}

var stateChange = regexp.MustCompile(`RMAppImpl: (application_\w+) State change from \w+ to (\w+)`)

// inState reads the ResourceManager's own log, so that no test takes skewlab's word.
func (c testCluster) inState(t *testing.T, wanted ...string) map[string]string {
	t.Helper()
	states := map[string]string{}
	for _, m := range stateChange.FindAllStringSubmatch(read(t, c.file("logs/resourcemanager.log")), -1) {
		states[m[1]] = m[2]
	}
	maps.DeleteFunc(states, func(_, state string) bool { return !slices.Contains(wanted, state) })
	return states
}

func (c testCluster) running(t *testing.T) map[string]string {
	t.Helper()
	return c.inState(t, "NEW_SAVING", "SUBMITTED", "ACCEPTED", "RUNNING")
}

func (c testCluster) hdfs(t *testing.T, args ...string) string {
	t.Helper()
	return command(t, filepath.Join(os.Getenv("SPARK_HOME"), "bin", "spark-class"),
		append([]string{"org.apache.hadoop.fs.FsShell"}, args...)...)
}

// clusterTrials is what two arms have after the launch that checks them, and one more.
const clusterTrials = 12

const tinyExperiment = `dataset: {tables: {t: {rows: 1000, columns: {k: {type: int64, keys: 10, hot: [{key: 0, share: 60%}]}}}}}
workload: {kind: aggregate, table: t, key: k, compute: [count(*)]}
vary: {salt: [2]}
`

func (c testCluster) clusterMode(t *testing.T) {
	file := c.with(t, "conf:", "conf:\n  spark.hadoop.fs.s3a.secret.key: hunter2é"+
		"\n  spark.driver.extraJavaOptions: -XX:TieredStopAtLevel=1\n  spark.executor.extraJavaOptions: -XX:TieredStopAtLevel=1")
	launches := "1" // which checks the arms
	if isSlow {
		launches = "2"
	}
	cmd := process(t, "run", example("salt-factor.yaml"), "--cluster", file, "--arms", "salt=8",
		"--scale", "0.05", "--launches", launches, "--out", "run")
	wait := background(t, cmd)
	await(t, "the application", func() bool { return len(c.running(t)) > 0 })
	shown := command(t, "ps", "-eww", "-o", "args")
	output := wait(0)
	contains(t, output, "launch 1: baseline checksum", "In the queue root.bench", "vcore-seconds")
	shown += output + read(t, "run/run.json") + read(t, "run/report.json")
	if strings.Contains(shown, "hunter2") {
		t.Error("the secret was shown or stored")
	}
	run := openRun(t)
	launch := run.Launches[len(run.Launches)-1]
	app := launch.Application
	if len(run.Launches[0].Checks) != 2 || len(launch.Remarks) > 0 || app.State != "SUCCEEDED" || app.VcoreSeconds == 0 {
		t.Errorf("%+v\n%+v", run.Launches, app)
	}
	if isSlow {
		last := run.Trials[len(run.Trials)-1].Metrics
		if count(run, results.OK) != clusterTrials || last[metric.VcoreSeconds] != 2*last[metric.RuntimeMS]/1000 {
			t.Errorf("on two cores: %+v", run.Trials)
		}
		if _, has := last[metric.FullCollections]; !has {
			t.Errorf("the executor's GC log gave no metric: %+v", last)
		}
	}
	contains(t, read(t, "run/launches/001/gc-1.log"), "Pause Young")
	files := c.hdfs(t, "-ls", "-R", "/history", "/tmp/skewlab")
	contains(t, files, "/history/"+app.ID, "/orders/part-")
	if strings.Contains(files, run.ID) {
		t.Errorf("the run's staging folder is left:\n%s", files)
	}
}

func (c testCluster) fleet(t *testing.T) {
	c.hdfs(t, "-mkdir", "/tmp/fleet")
	c.hdfs(t, "-put", knownCause("case-01"), knownCause("eventlog_v2_case-02"),
		save(t, filepath.Join(t.TempDir(), "broken"), "x"), "/tmp/fleet")
	got := decode[struct {
		Runs   int
		Unread []struct{ Log string }
	}](t, skewlab(t, 0, "inspect", "hdfs:///tmp/fleet", "--format", "json").stdout)
	if got.Runs != 2 || len(got.Unread) != 1 || !strings.HasSuffix(got.Unread[0].Log, "/tmp/fleet/broken") {
		t.Errorf("%+v", got)
	}
}

func (c testCluster) refusals(t *testing.T) {
	save(t, "e.yaml", tinyExperiment)
	t.Setenv("HADOOP_USER_NAME", "guest")
	for _, bad := range [][3]string{
		{"queue: bench", "queue: bnech", `did you mean "bench"?`},
		{"hdfs:///tmp/skewlab", "hdfs:///locked", "Permission denied: user=guest"},
		{"memory: 1g", "memory: 64g", "more than any node has"},
	} {
		began := time.Now()
		contains(t, skewlab(t, 2, "run", "e.yaml", "--cluster", c.with(t, bad[0], bad[1])).stderr, bad[2])
		t.Logf("%s: refused after %s", bad[1], time.Since(began))
	}
	if _, err := os.Stat(results.DefaultRoot); err == nil {
		t.Error("a refused run left a folder")
	}
	t.Setenv("HADOOP_USER_NAME", "moved") // whom a placement rule sends to the queue default
	contains(t, skewlab(t, 2, "run", "e.yaml", "--cluster", c.with(t)).stderr, "in the queue root.default, not in bench")
}

func (c testCluster) doctor(t *testing.T) {
	// A site's wrapper: only it knows where Spark and its settings are.
	wrapper := fmt.Sprintf("#!/bin/sh\n. %q\n\"$SPARK_HOME/bin/spark-submit\" \"$@\"\n", c.file("env"))
	bin := t.TempDir()
	if err := os.WriteFile(filepath.Join(bin, "spark-submit"), []byte(wrapper), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	for _, name := range []string{"SPARK_HOME", "SPARK_CONF_DIR", "HADOOP_CONF_DIR"} {
		t.Setenv(name, "")
	}
	file := c.with(t, "deploy_mode: cluster", "", "conf:", "conf:\n  spark.hadoop.fs.s3a.secret.key: hunter2")
	got := skewlab(t, 0, "doctor", "--cluster", file)
	contains(t, got.stdout, "through PATH", "ran in root.bench", "all 2 came", "History  ok")
	if strings.Contains(got.stdout+got.stderr, "hunter2") {
		t.Error("the secret was shown")
	}
}

func (c testCluster) otherModes(t *testing.T) {
	for i, file := range []string{c.with(t, "deploy_mode: cluster", "deploy_mode: client"), c.file("standalone.yaml")} {
		got := launch(t, 0, 2, example("salt-factor.yaml"), "--cluster", file, "--arms", "salt=8", "--format", "json")
		arm, run := decode[reportJSON](t, got.stdout).arm(t, "salt=8"), openRun(t)
		runtime := arm.Metrics["runtime_ms"]
		stagedAgain := i > 0 && strings.Contains(got.stderr, "Staged")
		if !arm.Valid || runtime.Ratio == nil || count(run, results.OK) != clusterTrials ||
			len(run.Launches[0].Checks) != 2 || stagedAgain {
			t.Fatalf("%s: %s%s", file, got.stderr, got.stdout)
		}
		t.Logf("%s: %.0f ms to %.0f ms, in %d s", run.Spark.Master, runtime.Baseline, runtime.Candidate, run.SpentMS()/1000)
	}
}

func (c testCluster) s3(t *testing.T) {
	file := c.with(t, "hdfs:///tmp/skewlab", "s3a://bench/lab")
	got := launch(t, 0, 2, save(t, "e.yaml", tinyExperiment), "--cluster", file)
	// SeaweedFS goes on listing the run's emptied folders for a while, and then fails to open them.
	contains(t, c.hdfs(t, "-ls", "-R", "s3a://bench/lab/*/datasets"), "/t/part-")
	if count(openRun(t), results.OK) != clusterTrials {
		t.Error(got.stderr)
	}
	contains(t, skewlab(t, 0, "clean", "--cluster", file).stdout, "s3a://bench/lab/skewlab-")
}

// ownersJob is a user's own Python driver, which writes from one of py4j's threads.
const ownersJob = `import sys
from pyspark.sql import SparkSession
SparkSession.builder.getOrCreate().range(9).write.parquet(sys.argv[1])
`

func (c testCluster) proxyUser(t *testing.T) {
	c.hdfs(t, "-mkdir", "-p", "/tmp/proxy")
	c.hdfs(t, "-chmod", "777", "/tmp/proxy")
	save(t, "job.py", ownersJob)
	for i, workload := range []string{
		`{kind: sql, writes: allow, sql: "INSERT OVERWRITE DIRECTORY 'hdfs:///tmp/proxy/0' USING parquet SELECT 1"}`,
		`{kind: sql, writes: allow, sql: "INSERT OVERWRITE DIRECTORY 'hdfs:///tmp/proxy/1' USING parquet SELECT 1"}`,
		`{kind: app, writes: allow, file: job.py, args: ["hdfs:///tmp/proxy/2"]}`,
	} {
		file := c.with(t, "deploy_mode: cluster", "deploy_mode: "+[]string{"cluster", "client", "client"}[i])
		save(t, "e.yaml", "measure: {control: true, check: false}\nworkload: "+workload)
		launch(t, 0, 1, "e.yaml", "--cluster", file, "--proxy-user", "guest")
	}
	files := c.hdfs(t, "-ls", "-R", "/tmp/proxy")
	contains(t, files, "proxy/0/part-", "proxy/1/part-", "proxy/2/part-")
	for line := range strings.Lines(files) {
		if strings.Contains(line, "/tmp/proxy/") && strings.Fields(line)[2] != "guest" {
			t.Errorf("not the proxy user's: %s", line)
		}
	}
}

func (c testCluster) jar(t *testing.T) {
	skewlab(t, 0, "init", "serializer")
	bin := ""
	if home := os.Getenv("JAVA_HOME"); home != "" {
		bin = home + "/bin/"
	}
	command(t, bin+"javac", "-proc:none", "-cp", os.Getenv("SPARK_HOME")+"/jars/*", "-d", "classes", "OrderTotals.java")
	command(t, bin+"jar", "cf", "rollup.jar", "-C", "classes", ".")
	save(t, "e.yaml", strings.NewReplacer("com.example.Rollup", "OrderTotals", `--in, "${orders}", --out`, "reduceByKey",
		"memory: 8g", "memory: 1g",
		"warehouse/orders/dt=2026-12-01", "warehouse/sales.db/orders").Replace(read(t, example("own-app.yaml"))))
	got := launch(t, 0, 2, "e.yaml", "--cluster", c.with(t))
	run := openRun(t)
	if count(run, results.OK) != 2 || len(run.Launches[1].Checks) != 1 || run.Launches[1].Checks[0].Checksum.Rows != 10007 {
		t.Errorf("%s%s%+v", got.stderr, got.stdout, run.Launches)
	}
}

func (c testCluster) orc(t *testing.T) {
	before := c.hdfs(t, "-ls", "-R", "/warehouse")
	save(t, "e.yaml", "tables: {orders: sales.orders}\nworkload: {kind: aggregate, table: orders, key: user_id, "+
		"compute: [sum(amount)]}\nvary: {salt: [4]}")
	launch(t, 0, 1, "e.yaml", "--cluster", c.with(t, "deploy_mode: cluster", ""))
	if checks := openRun(t).Launches[0].Checks; len(checks) != 2 || checks[1].Checksum.Rows != 6001 {
		t.Errorf("compared %+v", checks)
	}
	if after := c.hdfs(t, "-ls", "-R", "/warehouse"); after != before || !strings.Contains(after, "sales.db/orders/part-") {
		t.Errorf("the table was\n%sand is\n%s", before, after)
	}
}

func (c testCluster) containerKilled(t *testing.T) {
	skewlab(t, 0, "init", "memory-overhead")
	got := launch(t, 3, 2, "memory-overhead.yaml", "--cluster", c.with(t, "deploy_mode: cluster", ""),
		"--arms", "memory=default-overhead", "--format", "json")
	problems := decode[reportJSON](t, got.stdout).arm(t, "memory=default-overhead").Problems
	contains(t, strings.Join(problems, "\n"), "more memory than the container allows",
		"Raise spark.executor.memoryOverhead (now about 384")
}

func (c testCluster) clean(t *testing.T) {
	for _, name := range []string{"XDG_CACHE_HOME", "HOME"} { // so that the real cache stays, on macOS too
		t.Setenv(name, t.TempDir())
	}
	c.hdfs(t, "-mkdir", "-p", "/tmp/skewlab/skewlab-guest/datasets/0123456789abcdef", "/tmp/skewlab/skewlab-guest/datasets/mine")
	c.hdfs(t, "-chown", "-R", "guest", "/tmp/skewlab/skewlab-guest")
	t.Setenv("HADOOP_USER_NAME", "guest")
	contains(t, skewlab(t, 0, "clean", "--cluster", c.with(t), "--yes").stdout, "datasets/0123456789abcdef")
	left := c.hdfs(t, "-ls", "/tmp/skewlab/skewlab-guest/datasets")
	if strings.Contains(left, "0123") || !strings.Contains(left, "mine") {
		t.Errorf("left:\n%s", left)
	}
}

func (c testCluster) tune(t *testing.T) {
	save(t, "d.yaml", "tables: {t: {rows: 1000, columns: {k: {type: int64, keys: 10}}}}")
	save(t, "job.sql", "INSERT OVERWRITE DIRECTORY '/tmp/mart' USING parquet\nSELECT k, count(*) AS n FROM t GROUP BY k")
	got := skewlab(t, 0, "tune", "job.sql", "--dataset", "d.yaml", "--cluster", c.with(t))
	contains(t, got.stdout, "with 1 execution", "Nothing to try", "line 2")
	if files := c.hdfs(t, "-ls", "/tmp"); strings.Contains(files, "mart") {
		t.Errorf("the target was written:\n%s", files)
	}
}
