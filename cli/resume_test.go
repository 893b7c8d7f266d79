package cli

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"skewlab/results"
)

func TestResumeAddsLaunchesAndStoresNoSecret(t *testing.T) {
	slow(t)
	onSpark(t)
	save(t, "e.yaml", shortQuery+`  spark.hadoop.fs.s3a.secret.key: hunter2é
  spark.local.dir: `+t.TempDir()+`
  spark.mysite.team: data
vary: {spark.sql.parquet.mergeSchema: [true]}
cluster: {known_settings: spark.mysite.*}
measure: {control: true}`)
	first := launch(t, 0, 1, "e.yaml")
	before := openRun(t)
	// As after a crash: a launch that was never recorded, and half a line.
	save(t, "run/trials.jsonl", read(t, "run/trials.jsonl")+`{"arm":"control","launch":99,"status":"ok"}`+"\n"+`{"arm":"base`)
	second := skewlab(t, 0, "resume", "run", "--launches", "1")
	after := openRun(t)
	if len(after.Launches) <= len(before.Launches) || after.Trials[len(before.Trials)].Launch != len(before.Launches)+1 {
		t.Errorf("%d launches became %d:\n%s", len(before.Launches), len(after.Launches), read(t, "run/trials.jsonl"))
	}
	contains(t, second.stdout, "the baseline's very plan")
	files, _ := filepath.Glob("run/*.json*")
	shown := first.stdout + first.stderr + second.stdout + second.stderr + skewlab(t, 0, "plan", "e.yaml").stdout
	for _, file := range files {
		shown += read(t, file)
	}
	if strings.Contains(shown, "hunter2") {
		t.Error("the secret was shown or stored")
	}
	if err := os.Remove("e.yaml"); err != nil {
		t.Fatal(err)
	}
	contains(t, skewlab(t, 2, "resume", "run").stderr, "is a secret, which a run does not store")
}

func TestKillsLoseNothing(t *testing.T) {
	slow(t)
	onSpark(t)
	killAndResume(t)
}

// killAndResume kills skewlab ten times, from its start to the middle of a second launch, and resumes each time.
func killAndResume(t *testing.T, flags ...string) {
	save(t, "e.yaml", sleeper(1)+", threshold: 0, mode: cold}")
	began := time.Now()
	launch(t, 0, 1, "e.yaml", append(flags, "--budget", "1h")...)
	usual, before := time.Since(began), openRun(t)
	random := rand.New(rand.NewPCG(7, uint64(len(flags))))
	for kill, tenth := range random.Perm(10) {
		cmd := process(t, "resume", "run")
		wait := background(t, cmd)
		time.Sleep(time.Duration(1.3 * (float64(tenth) + random.Float64()) / 10 * float64(usual)))
		if tenth == 5 {
			contains(t, skewlab(t, 2, "resume", "run").stderr, "another skewlab is writing")
		}
		if err := cmd.Process.Kill(); err != nil {
			t.Fatal(err)
		}
		wait(-1)
		after := openRun(t)
		if n := len(before.Trials); len(after.Trials) < n || !reflect.DeepEqual(after.Trials[:n], before.Trials) {
			t.Fatalf("kill %d turned %+v into %+v", kill, before.Trials, after.Trials)
		}
		before = after
	}
	skewlab(t, 0, "resume", "run", "--launches", "1")
	run := openRun(t)
	logs, _ := filepath.Glob("run/eventlogs/*")
	t.Logf("%d launches were recorded between the kills", len(before.Launches)-1)
	if n := len(run.Launches); n != len(before.Launches)+1 || count(run, results.OK) != n || len(logs) != n ||
		strings.Count(read(t, "run/trials.jsonl"), "\n") != n {
		t.Errorf("%d launches have the logs %q and the trials\n%s", n, logs, read(t, "run/trials.jsonl"))
	}
}
