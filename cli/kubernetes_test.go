package cli

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"skewlab/results"
	"skewlab/results/metric"
)

func TestOnKubernetes(t *testing.T) {
	if c := within(t, "kubernetes"); c != "" {
		runChecks(t, pods, []clusterCheck{
			{"Token", c.token}, {"Verdict", c.podsReachAVerdict}, {"Refused", c.podsRefused}, {"Stops", c.podsStop},
			{"Disturbed", c.podsDisturbed}, {"Evicted", c.podEvicted},
		})
	}
}

func kubectl(t *testing.T, line string) string {
	t.Helper()
	return strings.TrimSpace(command(t, "kubectl", strings.Fields(line)...))
}

// pods gives the role and the phase of each of Spark's.
func pods(t *testing.T) map[string]string {
	t.Helper()
	all := map[string]string{}
	for line := range strings.Lines(kubectl(t, "get pods -l spark-role --ignore-not-found --no-headers "+
		"-o custom-columns=:metadata.name,:metadata.labels.spark-role,:status.phase")) {
		words := strings.Fields(line)
		all[words[0]] = words[1] + " " + words[2]
	}
	return all
}

func executorRuns(t *testing.T) func() bool {
	return func() bool {
		for _, state := range pods(t) {
			if state == "executor Running" {
				return true
			}
		}
		return false
	}
}

// marked reports whether a driver in a pod has begun a step.
func (c testCluster) marked(step string) func() bool {
	return func() bool {
		marks, _ := filepath.Glob(c.file("staging/*/runs/*/*/steps/" + step))
		return len(marks) > 0
	}
}

// token has only the cluster file log in, with an account that sees one namespace.
func (c testCluster) token(t *testing.T) {
	const login = "\n  spark.kubernetes.authenticate.submission."
	token, config := kubectl(t, "create token default"), os.Getenv("KUBECONFIG")
	file := c.with(t, "conf:", "conf:"+login+"oauthToken: "+token+login+"caCertFile: "+c.file("data/cert.pem"))
	t.Setenv("KUBECONFIG", "/none")
	got := skewlab(t, 0, "doctor", "--cluster", file)
	t.Setenv("KUBECONFIG", config)
	contains(t, got.stdout+got.stderr, "all 2 came", "other tenants go unseen")
	if strings.Contains(got.stdout+got.stderr, token) {
		t.Error("the token was shown")
	}
}

func (c testCluster) podsReachAVerdict(t *testing.T) {
	run := judgesRewrites(t, true, "--cluster", c.with(t))
	last := run.Trials[slices.IndexFunc(run.Trials, func(trial results.Trial) bool { return trial.Status == results.OK })].Metrics
	if mb := 1000 * last[metric.MemoryMBSeconds] / last[metric.RuntimeMS]; int(mb+0.5) != 1024+384 {
		t.Errorf("an executor has %v MiB, and a JVM job's has 1408", mb)
	}
}

func (c testCluster) podsRefused(t *testing.T) {
	save(t, "app.py", "import pyspark\nraise ValueError('the job is wrong')\n")
	save(t, "app.yaml", "workload: {kind: app, file: app.py, writes: allow}\nmeasure: {control: true}")
	contains(t, launch(t, 3, 1, "app.yaml", "--cluster", c.with(t)).stdout, "exit code 1", "the job is wrong")
	noImage := c.with(t, "conf:", "conf:\n  spark.kubernetes.container.image: localhost/none:1")
	contains(t, launch(t, 1, 1, "app.yaml", "--cluster", noImage).stderr, "cannot start the pod", "localhost/none:1")

	kubectl(t, "create quota few --hard pods=0")
	defer kubectl(t, "delete quota few")
	contains(t, launch(t, 1, 1, "app.yaml", "--cluster", c.with(t)).stderr, "refused the driver's pod", "exceeded quota")
	kubectl(t, `patch quota few -p {"spec":{"hard":{"pods":"1"}}}`)
	contains(t, skewlab(t, 1, "doctor", "--cluster", c.with(t)).stderr, "refused the executors' pods", "exceeded quota")
}

func (c testCluster) podsStop(t *testing.T) {
	save(t, "forever.py", "import time, pyspark\npyspark.SparkContext()\ntime.sleep(3600)\n")
	save(t, "e.yaml", "workload: {kind: app, file: forever.py, writes: allow}\nmeasure: {control: true, timeout: 25s}")
	contains(t, launch(t, 3, 1, "e.yaml", "--cluster", c.with(t)).stdout, "timeout of 25s")
	if left := pods(t); len(left) > 0 {
		t.Fatalf("a timeout left %v", left)
	}
	save(t, "e.yaml", sleeper(1)+", mode: cold, budget: 1h}")
	cmd := process(t, "run", "e.yaml", "--cluster", c.with(t), "--out", "again")
	for _, stop := range []struct {
		signal os.Signal
		code   int
	}{{os.Interrupt, 130}, {os.Kill, -1}} {
		wait := background(t, cmd)
		await(t, "an executor", executorRuns(t))
		if err := cmd.Process.Signal(stop.signal); err != nil {
			t.Fatal(err)
		}
		if wait(stop.code); (len(pods(t)) > 0) != (stop.signal == os.Kill) {
			t.Fatalf("%v left %v", stop.signal, pods(t))
		}
		cmd = process(t, "resume", "again")
	}
	skewlab(t, 0, "resume", "again", "--launches", "1")
}

func (c testCluster) podsDisturbed(t *testing.T) {
	save(t, "e.yaml", sleeper(3000)+", mode: warm, budget: 20m}")
	wait := background(t, process(t, "run", "e.yaml", "--cluster", c.with(t), "--launches", "1", "--out", "run"))
	await(t, "the first trial", c.marked("4"))
	kubectl(t, "run neighbour --image localhost/spark:1 --image-pull-policy Never")
	await(t, "a later trial", c.marked("6"))
	kubectl(t, "delete pod neighbour")
	kubectl(t, "delete pod -l spark-role=executor --wait=false")
	wait(0)
	wantDisturbed(t, "the pod default/neighbour on node1", "the cluster took back an executor")
}

// podEvicted fills an executor's disk, which is the arm's own doing. The other arm has a larger one, as advised.
func (c testCluster) podEvicted(t *testing.T) {
	const volume = "spark.kubernetes.executor.volumes.emptyDir.spark-local-dir-1."
	save(t, "e.yaml", `workload:
  kind: sql
  sql: |
    SELECT text, IF(id = 0, java_method('java.lang.Thread', 'sleep', 25000L + id), '')
    FROM (SELECT /*+ REPARTITION(2) */ id, sha2(string(id), 512) AS text FROM range(300000))
baseline: {`+volume+`options.sizeLimit: 1Gi}
vary: {`+volume+`options.sizeLimit: [1Mi]}
measure: {check: false, mode: cold}`)
	file := c.with(t, "conf:", "known_settings: spark.kubernetes.*\nconf:\n  spark.task.maxFailures: 1\n  "+volume+"mount.path: /local")
	got := launch(t, 3, 2, "e.yaml", "--cluster", file, "--budget", "1h")
	contains(t, got.stdout, "The local disk ran out")
	if run := openRun(t); count(run, results.OK) != 1 || count(run, results.Failed) != 1 {
		t.Errorf("%+v", run.Trials)
	}
}
