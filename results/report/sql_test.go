package report

import (
	"strings"
	"testing"

	"skewlab/results"
	"skewlab/results/verdict"
)

func TestSQLIsWhole(t *testing.T) {
	long := "SELECT 'a  b\n c', " + strings.Repeat("column, ", 200) + "1 -- why"
	run := example(func(name string) string { return name })
	for i := range run.Arms {
		run.Arms[i].SQL = []string{"SELECT 0"}
	}
	run.Arms[1].SQL, run.Arms[6].SQL = []string{"SELECT '\x1b[2J'"}, []string{"SELECT 6"}
	if got := text(t, run, Options{}); strings.Contains(got, "SELECT") {
		t.Errorf("the recommended arm has the baseline's SQL:\n%s", got)
	}
	run.Arms[3].SQL, run.Arms[3].Setup, run.Arms[3].Masked = []string{long}, []string{"CACHE TABLE t"}, true
	got := text(t, run, Options{Dir: "run"})
	if !strings.Contains(got, "\nCACHE TABLE t; -- not timed\n"+long+"\n;\n") ||
		!strings.Contains(got, "is in run/sql\n") || strings.Count(got, "SELECT") != 1 {
		t.Errorf("want the recommended arm's SQL alone:\n%s", got)
	}
	got = text(t, run, Options{AllSQL: true})
	for _, want := range []string{
		"-- baseline\nSELECT 0;", `SELECT '\u001B[2J';`, long, "which is invalid\nSELECT 6;",
		"As the baseline: salt=8, codec=zstd, memory=512m",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("want %q in:\n%s", want, got)
		}
	}
}

func TestAProjectionTakesThePlaceOfThePointerToIt(t *testing.T) {
	r := verdict.Analyze(example(func(name string) string { return name }))
	r.Comparisons[3].HiddenGain = true
	projection := &verdict.Projection{Cores: 64, Notes: verdict.Recorded("A log is missing."), Arms: []verdict.Projected{
		{Arm: results.Baseline, OwnCores: 2, MeasuredMS: 1600, ReplayedMS: 1590, ProjectedMS: 1400},
		{Arm: "salt=8", OwnCores: 2, MeasuredMS: 1000, ReplayedMS: 700, ProjectedMS: 350, LowMS: 320, HighMS: 500,
			Ratio: new(0.25), Doubtful: true},
	}}
	for p, wants := range map[*verdict.Projection][]string{
		nil: {"codec=zstd: the longest task shrank"},
		projection: {"Projection, no verdict", "on 64 cores",
			"salt=8 2 1.00 s 700 ms 350 ms 320 ms to 500 ms -75% - Distrust the projection of salt=8", "A log is missing."},
	} {
		var out strings.Builder
		r.Projection = p
		if err := Text(&out, r, Options{}); err != nil {
			t.Fatal(err)
		}
		got := strings.Join(strings.Fields(out.String()), " ")
		for _, want := range wants {
			if !strings.Contains(got, want) || strings.Contains(got, "--project-cores") != (p == nil) {
				t.Errorf("want %q in:\n%s", want, &out)
			}
		}
	}
}
