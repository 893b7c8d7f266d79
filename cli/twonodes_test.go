package cli

import (
	"path/filepath"
	"strings"
	"testing"

	"skewlab/results"
	"skewlab/results/eventlog"
	"skewlab/results/metric"
)

func TestOnTwoNodes(t *testing.T) {
	if c := within(t, "yarn"); c != "" {
		t.Setenv("HADOOP_USER_NAME", "guest")
		runChecks(t, c.running, []clusterCheck{
			{"Granted", c.granted}, {"Preempted", c.preempted}, {"ScaleDown", c.scaleDown}, {"NodeShutdown", c.nodeShutdown},
		})
	}
}

// spread asks for two executors, of which a node holds one. Its driver is here.
func (c testCluster) spread(t *testing.T, queue string) string {
	return c.with(t, "deploy_mode: cluster", "", "bench", queue, "instances: 1", "instances: 2", "memory: 1g", "memory: 2g")
}

func (c testCluster) granted(t *testing.T) {
	save(t, "e.yaml", sleeper(1000)+", mode: cold}\nvary: {spark.executor.memory: [1600m]}")
	save(t, "e.yaml", strings.Replace(read(t, "e.yaml"), "control: true, ", "", 1))
	launch(t, 0, 2, "e.yaml", "--cluster", c.with(t), "--budget", "1h")
	// As a run that began before grants were counted.
	save(t, "run/run.json", strings.Replace(read(t, "run/run.json"), `"counts_granted": true`, `"counts_granted": false`, 1))
	skewlab(t, 0, "resume", "run", "--launches", "1")
	run := openRun(t)
	for _, trial := range run.Trials {
		want := 2048
		if trial.Launch > 2 {
			want = map[bool]int{true: 1408, false: 1984}[trial.Arm == results.Baseline]
		}
		if mb := 1000 * trial.Metrics[metric.MemoryMBSeconds] / trial.Metrics[metric.RuntimeMS]; int(mb+0.5) != want {
			t.Errorf("%v MiB, want %d: %+v", mb, want, trial)
		}
	}
	if count(run, results.OK) != 3 {
		t.Errorf("%+v", run.Trials)
	}
}

func (c testCluster) preempted(t *testing.T) {
	save(t, "e.yaml", sleeper(5000)+", mode: warm, budget: 20m}")
	wait := background(t, process(t, "run", "e.yaml", "--cluster", c.spread(t, "default"), "--launches", "1", "--out", "run"))
	await(t, "the last warm-up", reached(3))
	if err := intrude(t, "bench", 10, "--conf", "spark.dynamicAllocation.minExecutors=2").Wait(); err != nil {
		t.Fatal(err)
	}
	wait(0)
	wantDisturbed(t, "was preempted", "a hidden application")
}

// scaleDown has one task run on after a shuffle, so that Spark gives the other executor back.
func (c testCluster) scaleDown(t *testing.T) {
	save(t, "e.yaml", `workload:
  kind: sql
  sql: |
    SELECT java_method('java.lang.Thread', 'sleep', 2000L + length(coalesce(nap, '')))
    FROM (SELECT /*+ REPARTITION(1) */ java_method('java.lang.Thread', 'sleep', 3000L + id) AS nap FROM range(0, 4, 1, 4))
baseline:
  spark.dynamicAllocation.enabled: true
  spark.dynamicAllocation.shuffleTracking.enabled: false
  spark.dynamicAllocation.minExecutors: 1
  spark.dynamicAllocation.executorIdleTimeout: 3s
  spark.shuffle.service.enabled: true
vary: {spark.decommission.enabled: [true]}
measure: {check: false, mode: cold}`)
	got := launch(t, 0, 2, "e.yaml", "--cluster", c.spread(t, "bench"), "--budget", "1h")
	if count(openRun(t), results.OK) != 2 {
		t.Fatal(got.stderr)
	}
	logs, _ := filepath.Glob("run/eventlogs/*")
	seen := ""
	for _, log := range logs {
		app, err := eventlog.Read(log)
		if err != nil {
			t.Fatal(err)
		}
		for _, e := range app.Executors {
			seen += e.Host + " " + e.RemovedReason + "\n"
		}
	}
	contains(t, seen, "node1", "node2", "killed by driver", "spark scale down")
}

func (c testCluster) nodeShutdown(t *testing.T) {
	save(t, "e.yaml", sleeper(3000)+", mode: warm, budget: 20m}")
	wait := background(t, process(t, "run", "e.yaml", "--cluster", c.spread(t, "bench"), "--launches", "1", "--out", "run"))
	await(t, "the first trial", reached(4))
	c.script(t, "stop", "nodemanager2")
	wait(0)
	wantDisturbed(t, "the cluster took back")
}
