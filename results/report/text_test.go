package report

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	"skewlab/internal/format"
	"skewlab/internal/testfiles"
	"skewlab/results"
	"skewlab/results/metric"
	"skewlab/results/verdict"
)

var update = flag.Bool("update", false, "rewrite the expected reports")

// example is a run with a failed arm and every verdict. Its figures are made up.
func example(rename func(string) string) *results.Run {
	run := &results.Run{
		Name: rename("example"), Spark: results.Spark{Version: "4.1.2", Master: "local[2]"},
		Stopped: "the budget is spent", SetupMS: 6000,
		Measure: results.Measure{Threshold: 0.05, Alpha: 0.05, Objective: metric.RuntimeMS, Check: true},
		Arms: []results.Arm{
			{Name: results.Baseline, Repeatable: true},
			{Name: rename("salt=2"), Variable: "salt", Value: "2"},
			{Name: rename("salt=8"), Variable: "salt", Value: "8"},
			{Name: rename("aqe=skew-join"), Changes: map[string]string{"spark.sql.adaptive.enabled": "true",
				"spark.sql.adaptive.skewJoin.enabled": "true"}},
			{Name: rename("codec=zstd")},
			{Name: rename("memory=512m")},
			{Name: rename("memory=256m")},
		},
	}
	for n := 1; n <= 4; n++ {
		launch := results.Launch{Number: n, WallMS: 41_000}
		for arm, ms := range []float64{1600, 1050, 1080, 940, 1640, 2400} {
			wobble := float64((n*(arm+3))%5 - 2)
			run.Trials = append(run.Trials, results.Trial{Arm: run.Arms[arm].Name, Launch: n, Block: n,
				Status: results.OK, Metrics: map[string]float64{
					metric.RuntimeMS: ms + 17*wobble, metric.TaskMS: 2 * ms, metric.GCMS: 20 + 2*wobble + float64(arm/5*700),
					metric.ShuffleWriteBytes: []float64{1.8e6, 1.83e6, 2e6, 1.8e6, 1.2e6, 1.8e6}[arm],
					metric.CPUMS:             []float64{1700, 2140, 2150, 1710, 1800, 2500}[arm] + 9*wobble,
					metric.LongestTaskMS:     0.8*ms + 20*wobble,
					metric.JVMPauseMS:        10 + wobble + float64(arm/5*350), metric.MinorGCs: float64(3 + arm/5*40),
					metric.MajorGCs:      float64(arm / 5 * 2),
					metric.PeakHeapBytes: 4e8 + 3e7*wobble, metric.DiskSpillBytes: float64(arm / 5 * 90e6),
				}})
			launch.Checks = append(launch.Checks, results.Check{Arm: arm, Checksum: testfiles.Checksum(100, 0)})
			launch.Looks = append(launch.Looks, results.Look{Arm: arm, Share: 0.4, Among: 5})
		}
		run.Launches = append(run.Launches, launch)
	}
	run.Trials = append(run.Trials, results.Trial{Arm: run.Arms[6].Name, Launch: 1, Status: results.Failed,
		Reason: rename("Java heap space")})
	return run
}

func text(t *testing.T, run *results.Run, opts Options) string {
	t.Helper()
	var out strings.Builder
	if err := Text(&out, verdict.Analyze(run), opts); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestText(t *testing.T) {
	const path = "testdata/example.txt"
	run := example(func(name string) string { return name })
	got := text(t, run, Options{})
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if want, err := os.ReadFile(path); err != nil || got != string(want) {
		t.Errorf("the report differs from %s (%v):\n%s", path, err, got)
	}
	colored := text(t, run, Options{Color: true})
	if bare := regexp.MustCompile("\x1b\\[[0-9]+m").ReplaceAllString(colored, ""); colored == got || bare != got {
		t.Errorf("colour should add colour and nothing else:\n%s", bare)
	}
}

func TestUsersTextStaysTextAndFits(t *testing.T) {
	for _, extra := range []string{
		strings.Repeat("x", 12), strings.Repeat("x", 250), strings.Repeat("偏り", 70), strings.Repeat("word ", 500),
		"\x1b[2J\r\n\a\u009b\u202e\xff", "e" + strings.Repeat("\u0301", 500),
	} {
		for _, scale := range []float64{1, 1e4, 1e12} {
			run := example(func(name string) string { return name + extra })
			run.Notes = []string{extra}
			for _, trial := range run.Trials {
				for metric := range trial.Metrics {
					trial.Metrics[metric] *= scale
				}
			}
			got := text(t, run, Options{})
			for line := range strings.SplitSeq(got, "\n") {
				if format.Columns.StringWidth(line) > format.Width ||
					strings.ContainsFunc(line, unicode.IsControl) || strings.ContainsRune(line, '\u202e') {
					t.Fatalf("bad line %q", line)
				}
			}
			if !strings.Contains(got, "aqe=skew-join") {
				t.Errorf("an arm is missing from:\n%s", got)
			}
		}
	}
}

func TestOneArmHasRoomForEveryInterval(t *testing.T) {
	run := example(func(name string) string { return name })
	run.Arms, run.Launches = []results.Arm{run.Arms[0], run.Arms[4]}, nil
	got := text(t, run, Options{})
	if !regexp.MustCompile(`interval\n +CPU time .*% to .*%`).MatchString(got) || strings.Contains(got, "resume") {
		t.Errorf("want intervals, and no resume for trials made elsewhere:\n%s", got)
	}
}

func TestARunWithNoTrials(t *testing.T) {
	run := example(func(name string) string { return name })
	run.Trials, run.Launches = nil, nil
	got := text(t, run, Options{})
	if !strings.Contains(got, "a verdict takes at least 1 more launch") || !strings.Contains(got, "No answer yet: no arm leads") {
		t.Error(got)
	}
}

func TestBudgetsAreEasyToType(t *testing.T) {
	got := fmt.Sprint([]string{
		budget(1), budget(16 * 60_000), budget(121 * 60_000),
	})
	if want := "[1m 20m 3h]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAnOpenRunNamesItsLeadersAndABusyMachine(t *testing.T) {
	run := example(func(name string) string { return name })
	run.Launches = run.Launches[:2]
	run.Trials = slices.DeleteFunc(run.Trials, func(t results.Trial) bool { return t.Launch > 2 })
	run.Launches[0].Machine = &results.Machine{Cores: 2, FreeCores: 1.2}
	got := strings.Join(strings.Fields(text(t, run, Options{})), " ")
	for _, want := range []string{"No answer yet: aqe=skew-join (-", "A verdict should take about", "only 1.2 of its 2 cores were free"} {
		if !strings.Contains(got, want) || strings.Contains(got, "Keep the baseline") {
			t.Errorf("want %q in %s", want, got)
		}
	}
}
