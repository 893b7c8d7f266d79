package cli

import (
	"context"
	"io"
	"path/filepath"
	"strings"
	"testing"

	ucli "github.com/urfave/cli/v3"

	"skewlab/results"
)

func TestARunWithoutItsLogsIsReportedInEveryFormat(t *testing.T) {
	dir := madeUpRun(t, mixedArms)
	for format, wants := range map[string][]string{
		"html": {
			"<h1>Use salt=8: 40% faster", `aria-label="Runtime against salt"`,
			"has the status disturbed, and is not counted: 2 of its executors were preempted",
			"the event logs are missing", "120,000", "JOIN visits USING (user_id, salt_8)",
			"skewlab run &#39;/jobs/hot join.yaml&#39; --budget 1h",
		},
		"markdown": {"**Use salt=8: 40% faster", "| query=改写后的查询 |  |  |  | invalid |", "disturbed trials were left out"},
		"csv":      {",salt=8,runtime_ms,"},
		"conf":     {"# There is no line to copy"},
	} {
		contains(t, skewlab(t, exitFlagged, "report", dir, "--format", format).stdout, wants...)
	}
	contains(t, skewlab(t, exitDone, "report", madeUpRun(t, twoArms), "--format", "conf").stdout,
		"\nspark.sql.shuffle.partitions 64\n")
}

func TestAFinishedRunKeepsItsPage(t *testing.T) {
	dir := madeUpRun(t, twoArms)
	run, err := results.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	a := &app{out: io.Discard, progress: newProgress(io.Discard)}
	cmd := &ucli.Command{Flags: reportFlags(),
		Action: func(_ context.Context, cmd *ucli.Command) error { return a.report(cmd, run, dir, true) }}
	if err := cmd.Run(t.Context(), []string{"run"}); err != nil {
		t.Fatal(err)
	}
	for _, format := range []string{"html", "json"} {
		if read(t, filepath.Join(dir, "report."+format)) != skewlab(t, exitDone, "report", dir, "--format", format).stdout {
			t.Errorf("report.%s is not what --format %[1]s gives", format)
		}
	}
}

func TestInspectAndCompareWritePages(t *testing.T) {
	got := skewlab(t, exitDone, "inspect", knownCause("case-01"), "--format", "html", "--reproduce", t.TempDir())
	contains(t, got.stdout, "<h1>Key skew in stage 2", "The times of 24 tasks", "What to try")
	contains(t, got.stderr, "skewlab run ")
	contains(t, skewlab(t, exitDone, "compare", "--baseline", knownCause("case-01"),
		"--candidate", knownCause("case-10.zstd"), "--format", "html").stdout,
		"so there is no verdict", "Where the time went", `class="removed"`)
	trials := filepath.Join(madeUpRun(t, twoArms), "trials.jsonl")
	page := skewlab(t, exitDone, "compare", "--trials", trials, "--format", "html").stdout
	contains(t, page, "30% faster", "the trials were made elsewhere")
	if strings.Contains(page, "Repeat this run") {
		t.Error("trials that were made elsewhere have no command")
	}
}

func TestACommandTakesOnlyItsOwnFormats(t *testing.T) {
	for command, format := range map[string]string{
		"inspect": "csv", "compare": "conf", "plan": "html", "doctor": "markdown", "run": "pdf",
	} {
		contains(t, skewlab(t, exitRefused, command, "--format", format).stderr, format, "json")
	}
}
