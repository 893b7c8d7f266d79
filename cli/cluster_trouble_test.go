package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"skewlab/results"
	"skewlab/results/eventlog"
)

// sleeper's trials take a set time, and next to no CPU.
func sleeper(ms int) string {
	return fmt.Sprintf("workload: {kind: sql, sql: \"SELECT java_method('java.lang.Thread', 'sleep', "+
		"%dL + id) FROM range(0, 1, 1, 1)\"}\nmeasure: {control: true, check: false", ms)
}

// intrude submits another tenant's application, which stays for some seconds and by default asks for no executor.
func intrude(t *testing.T, queue string, seconds int, flags ...string) *exec.Cmd {
	t.Helper()
	script := save(t, filepath.Join(t.TempDir(), "tenant.py"),
		fmt.Sprintf("import time, pyspark\nwith pyspark.SparkContext():\n  time.sleep(%d)\n", seconds))
	cmd := exec.Command(os.Getenv("SPARK_HOME")+"/bin/spark-submit", slices.Concat([]string{
		"--master", "yarn", "--queue", queue, "--name", "tenant", "--conf", "spark.dynamicAllocation.enabled=true",
	}, flags, []string{script})...)
	cmd.Env = append(os.Environ(), "HADOOP_USER_NAME=tenant")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if cmd.ProcessState == nil { // the test failed before it waited
			_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM)
			_ = cmd.Wait()
		}
	})
	return cmd
}

// reached reports whether the first launch, in client mode, has begun a step.
func reached(step int) func() bool {
	return func() bool {
		output, _ := os.ReadFile("run/launches/001/output.log")
		return strings.Contains(string(output), fmt.Sprintf("skewlab-step %d\n", step))
	}
}

var tenantSummary = regexp.MustCompile(`appId=(\w+),name=tenant,.*launchTime=(\d+),finishTime=(\d+)`)

func (c testCluster) tenant(t *testing.T) {
	save(t, "e.yaml", sleeper(4000)+", budget: 5m}")
	wait := background(t, process(t, "run", "e.yaml", "--cluster", c.with(t, "deploy_mode: cluster", ""),
		"--launches", "1", "--out", "run"))
	await(t, "the last warm-up", reached(3))
	if err := intrude(t, "default", 1).Wait(); err != nil {
		t.Fatal(err)
	}
	wait(0)
	summaries := tenantSummary.FindAllStringSubmatch(read(t, c.file("logs/resourcemanager.log")), -1)
	var tenant struct {
		ID                       string
		LaunchTime, FinishedTime int64
	}
	fields := strings.Join(summaries[len(summaries)-1][1:], " ")
	if _, err := fmt.Sscan(fields, &tenant.ID, &tenant.LaunchTime, &tenant.FinishedTime); err != nil {
		t.Fatal(err)
	}
	logs, _ := filepath.Glob("run/eventlogs/*")
	app, err := eventlog.Read(logs[0])
	if err != nil {
		t.Fatal(err)
	}
	var marks []int64 // each step's beginning and end
	for _, job := range app.Jobs {
		if json.Valid([]byte(job.Labels["skewlab.begin"] + job.Labels["skewlab.end"])) {
			marks = append(marks, job.Start)
		}
	}
	run := openRun(t)
	for i, trial := range run.Trials {
		overlaps := marks[2*i] <= tenant.FinishedTime && marks[2*i+1] >= tenant.LaunchTime
		if overlaps != strings.Contains(trial.Reason, tenant.ID) || overlaps && trial.Status == results.OK ||
			!overlaps && trial.Status == results.Disturbed {
			t.Errorf("from %d to %d, beside %+v: %+v", marks[2*i], marks[2*i+1], tenant, trial)
		}
	}
	t.Logf("%d trials were disturbed and %d count", count(run, results.Disturbed), count(run, results.OK))
	if count(run, results.Disturbed) == 0 {
		t.Errorf("the tenant overlapped nothing: %+v", run.Trials)
	}
}

func (c testCluster) neverQuiet(t *testing.T) {
	tenant := intrude(t, "default", 600)
	await(t, "the tenant", func() bool { return len(c.inState(t, "RUNNING")) > 0 })
	got := launch(t, 0, 1, save(t, "e.yaml", tinyExperiment+"measure: {check: false}"), "--cluster", c.with(t), "--budget", "2m")
	contains(t, got.stderr, "waiting for another tenant")
	contains(t, got.stdout, "never quiet")
	if count(openRun(t), results.OK) != clusterTrials || openRun(t).WaitedMS < 12_000 {
		t.Error(got.stderr, got.stdout)
	}
	_ = syscall.Kill(-tenant.Process.Pid, syscall.SIGTERM)
	_ = tenant.Wait()
	await(t, "the tenant's end", func() bool { return len(c.running(t)) == 0 })
}

func (c testCluster) stops(t *testing.T) {
	save(t, "forever.py", "import time, pyspark\npyspark.SparkContext()\ntime.sleep(3600)\n")
	save(t, "e.yaml", "workload: {kind: app, file: forever.py, writes: allow}\nmeasure: {control: true, timeout: 30s}")
	contains(t, launch(t, 3, 1, "e.yaml", "--cluster", c.with(t)).stdout, "timeout of 30s")
	if left := c.running(t); len(left) > 0 {
		t.Fatalf("a timeout left %+v", left)
	}
	cmd := process(t, "run", save(t, "e.yaml", sleeper(60_000)+"}"), "--cluster", c.with(t))
	wait := background(t, cmd)
	await(t, "the application", func() bool { return len(c.inState(t, "RUNNING")) > 0 })
	if err := cmd.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	contains(t, wait(130), "Killing application_")
}

func (c testCluster) kills(t *testing.T) {
	killAndResume(t, "--cluster", c.with(t))
}

func (c testCluster) managerAway(t *testing.T) {
	save(t, "e.yaml", sleeper(40_000)+", mode: cold, budget: 1h}")
	wait := background(t, process(t, "run", "e.yaml", "--cluster", c.with(t), "--launches", "2", "--out", "run"))
	await(t, "the application", func() bool { return len(c.inState(t, "RUNNING")) > 0 })
	c.script(t, "stop", "resourcemanager")
	time.Sleep(time.Minute)
	c.script(t, "start", "resourcemanager")
	output := wait(0)
	if run := openRun(t); count(run, results.Failed) > 0 || run.Trials[len(run.Trials)-1].Status != results.OK {
		t.Errorf("%s%+v", output, run.Trials)
	}
	t.Log(output)
}
