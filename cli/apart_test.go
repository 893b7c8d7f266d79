package cli

import (
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"skewlab/results"
)

// within runs the test again under `scripts/cluster with`, where it gives that cluster. Out here it gives "".
func within(t *testing.T, kind string, env ...string) testCluster {
	t.Helper()
	slow(t)
	if file := os.Getenv("CLUSTER_FILE"); file != "" {
		return testCluster(filepath.Dir(file))
	}
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	_, checks, _ := strings.Cut(flag.Lookup("test.run").Value.String(), "/")
	cmd := exec.CommandContext(t.Context(), clusterScript, "with", kind, self, "-test.v", "-test.run", "^"+t.Name()+"$/"+checks)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), env...), t.Output(), t.Output()
	err = cmd.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 77 {
		t.Skip("this machine does not allow the namespaces")
	} else if err != nil {
		t.Error(err)
	}
	return ""
}

// tool has a function of scripts/tools.sh install something, and gives its path.
func tool(t *testing.T, call string) string {
	t.Helper()
	cmd := exec.Command("bash", "-c", ". scripts/tools.sh; "+call)
	cmd.Dir, cmd.Stderr = filepath.Join(clusterScript, "../.."), t.Output()
	path, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(string(path))
}

// slowRewrite is right, and waits in its first row.
const slowRewrite = `    - name: slow
      sql: |
        SELECT o.order_id, u.level FROM orders o JOIN users u USING (user_id)
        WHERE length(IF(o.order_id = 0, java_method('java.lang.Thread', 'sleep', 1500L + o.order_id), '')) IS DISTINCT FROM 9
measure: {`

// judgesRewrites runs a whole experiment: the example with a slow rewrite that any machine can tell, and maybe its wrong one.
func judgesRewrites(t *testing.T, withWrong bool, flags ...string) *results.Run {
	t.Helper()
	code, arms := 0, "query=slow"
	if withWrong {
		code, arms = 3, arms+",query=short-salt"
	}
	save(t, "e.yaml", strings.Replace(read(t, example("own-sql.yaml")), "measure: {", slowRewrite, 1))
	got := skewlab(t, code, append([]string{"run", "e.yaml", "--out", "run", "--budget", "15m", "--scale", "0.02",
		"--arms", arms, "--format", "json"}, flags...)...)
	report, run := decode[reportJSON](t, got.stdout), openRun(t)
	if withWrong {
		contains(t, strings.Join(report.arm(t, "query=short-salt").Problems, " "), "rows")
	}
	if right := report.arm(t, "query=slow"); !right.Valid || !right.Checked || right.Metrics["runtime_ms"].Verdict != "worse" {
		t.Errorf("%s%s", got.stderr, got.stdout)
	}
	t.Logf("%d launches in %d s, on Java %s", len(run.Launches), run.SpentMS()/1000, run.Spark.Java)
	return run
}

// wantDisturbed wants a trial that was disturbed for each reason, and none that failed.
func wantDisturbed(t *testing.T, reasons ...string) {
	t.Helper()
	run, all := openRun(t), ""
	for _, trial := range run.Trials {
		if trial.Status == results.Disturbed || trial.Status == results.Warmup {
			all += trial.Reason + "\n"
		}
	}
	contains(t, all, reasons...)
	if t.Log(all); count(run, results.Failed) > 0 || count(run, results.Disturbed) == 0 {
		t.Errorf("%+v", run.Trials)
	}
}
