package historyreport

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"skewlab/internal/input"
	"skewlab/results"
	"skewlab/results/history"
	"skewlab/results/metric"
	"skewlab/results/verdict"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// record writes a run with one launch for each runtime of its baselines. Later days get earlier folder names.
func record(t *testing.T, root string, day int, change func(*results.Run), runtimes ...float64) string {
	t.Helper()
	run := &results.Run{
		Version: results.FormatVersion, Name: "nightly", Started: time.Date(2026, 3, day, 12, 0, 0, 0, time.UTC),
		Spark: results.Spark{Version: "3.5.5"}, Measure: results.Measure{Threshold: 0.05},
		Arms: []results.Arm{
			{Name: "salt=8"},
			{
				Name: results.Baseline, Data: "a", SQL: []string{"SELECT 1"},
				Settings: map[string]string{"spark.driver.memory": "1g"},
			},
		},
	}
	if change != nil {
		change(run)
	}
	remarked := run.Launches
	run.Launches = nil
	f, err := results.Create(filepath.Join(root, fmt.Sprint("run-", 50-day)), run)
	must(t, err)
	for i, ms := range runtimes {
		var trials []results.Trial
		for place, arm := range run.Arms {
			trial := results.Trial{Arm: arm.Name, Cell: arm.Cell, Launch: i + 1, Block: i + 1}
			trial.Status, trial.Metrics = results.Warmup, map[string]float64{metric.RuntimeMS: 9e4}
			trials = append(trials, trial)
			trial.Status, trial.Metrics = results.OK, map[string]float64{metric.RuntimeMS: ms * float64(place)}
			trials = append(trials, trial)
		}
		launch := results.Launch{Number: i + 1}
		if i < len(remarked) {
			launch.Remarks = remarked[i].Remarks
		}
		must(t, f.Record(launch, trials))
	}
	must(t, f.Close())
	return f.Dir
}

func shown(t *testing.T, root, name string, wants ...string) *history.History {
	t.Helper()
	h, err := history.Read(root, name)
	must(t, err)
	var text strings.Builder
	Explain(h)
	must(t, Document(h).Text(&text, false))
	for _, want := range wants {
		if !strings.Contains(text.String(), want) {
			t.Errorf("want %q in:\n%s", want, &text)
		}
	}
	return h
}

func TestShiftsAndWhatDiffered(t *testing.T) {
	root := t.TempDir()
	remark := func(arm int) func(*results.Run) {
		return func(r *results.Run) {
			r.Launches = []results.Launch{{Remarks: []results.Remark{{Arm: arm, Text: "another file was read", Invalid: true}}}}
		}
	}
	record(t, root, 1, remark(0), 990, 1000, 1010)
	sameMemory := func(r *results.Run) { r.Arms[1].Settings["spark.driver.memory"] = "1024m" }
	record(t, root, 2, sameMemory, 1020, 1030, 1040) // below the threshold
	record(t, root, 3, nil, 900, 1200, 1600)         // ranges overlap
	record(t, root, 4, remark(1), 10, 11)
	record(t, root, 5, func(r *results.Run) {
		r.Spark.Version, r.Arms[1].Data, r.Arms[1].Settings = "4.1.2", "b", map[string]string{"spark.x": "on"}
	}, 2000, 2100, 2200)
	record(t, root, 6, func(r *results.Run) { r.Experiment = []byte(`{"cluster":{"queue":"bench"}}`) }, 5000) // one trial
	record(t, root, 7, nil)
	record(t, root, 8, func(r *results.Run) { r.Name = "订单\x1b[2J" }, 1, 2)

	h := shown(t, root, "nightly", "in 7 runs",
		"2.10 s  2.00 s to 2.20 s    +75%  shift  run-45\n    the data changed\n    Spark: 3.5.5 -> 4.1.2\n"+
			"    spark.driver.memory: 1g -> (not set)\n    spark.x: (not set) -> on\n",
		"queue: (not set) -> bench", "another file was read", "no trial was counted", "no verdict")
	for i, run := range h.Runs {
		b := run.Baselines[0]
		if b.Shift != (i == 4) || len(b.Differences) > 0 != (i >= 4) || b.RuntimeMS == nil != (i == 3 || i == 6) {
			t.Errorf("day %d: %+v", i+1, b)
		}
		whole, err := results.Open(run.Dir)
		must(t, err)
		reported := verdict.Analyze(whole).Baselines[0].Metrics[metric.RuntimeMS]
		if b.RuntimeMS != nil && *b.RuntimeMS != reported {
			t.Errorf("day %d: %v, but its report has %v", i+1, *b.RuntimeMS, reported)
		}
	}
	shown(t, root, "", "nightly        2    1.00 s", "订单 [2J       2      1 ms")
}

func TestEachCellHasItsOwnSeries(t *testing.T) {
	root := t.TempDir()
	cells := func(shares ...string) func(*results.Run) {
		return func(r *results.Run) {
			r.Arms = r.Arms[:1]
			for _, share := range shares {
				r.Arms = append(r.Arms, results.Arm{Name: results.Baseline, Cell: results.Cell{"share": share}})
			}
		}
	}
	record(t, root, 1, cells("10%", "60%"), 100, 101)
	record(t, root, 2, cells("60%"), 100, 101)
	h := shown(t, root, "nightly", "share=10%\n", "share=60%\n", "nothing that the runs record differed")
	if b := h.Runs[1].Baselines[0]; !b.Shift || *b.Ratio < 0.499 || *b.Ratio > 0.501 {
		t.Errorf("got %+v", b)
	}
}

func TestDamageIsNamedAndTheRestIsRead(t *testing.T) {
	root := t.TempDir()
	for i, damage := range [][2]string{
		{"run.json", `{"version":1,"na`}, {"run.json", `{"version":99,"arms":[{"name":"baseline"}]}`}, {"run.json", "[]"},
		{"trials.jsonl", "{\"arm\":\"salt=8\",\n{}\n"}, {"launches.jsonl", "\x00\x00\n"},
		// As a crash leaves it.
		{"trials.jsonl", `{"arm":"baseline","launch":2,"status":"ok","metrics":{"runtime_ms":1}}` + "\n{\"ar"},
	} {
		must(t, os.WriteFile(filepath.Join(record(t, root, i+1, nil, 100), damage[0]), []byte(damage[1]), 0o600))
	}
	must(t, os.Mkdir(filepath.Join(root, "empty"), 0o700))
	must(t, os.WriteFile(filepath.Join(root, "notes.txt"), nil, 0o600))
	for _, name := range []string{"", "nightly"} {
		h := shown(t, root, name, "6 folders could not be read", "run-49/run.json: is damaged",
			"upgrade skewlab", "run-46/trials.jsonl:1", "empty is not a run folder")
		if len(h.Runs) != 1 || h.Runs[0].Baselines[0].Trials != 0 {
			t.Errorf("got %+v", h.Runs)
		}
	}
}

func TestACopiedRunStillOpens(t *testing.T) {
	first, root := record(t, t.TempDir(), 1, nil, 100, 110), t.TempDir()
	before, err := results.Open(first)
	must(t, err)
	copied := filepath.Join(root, "旧的 run")
	must(t, os.CopyFS(copied, os.DirFS(first)))
	must(t, os.RemoveAll(first))
	shown(t, root, "nightly", "105 ms", "旧的 run")
	after, err := results.Open(copied)
	must(t, err)
	if len(after.Trials) != 8 || fmt.Sprint(before.Trials) != fmt.Sprint(after.Trials) {
		t.Errorf("got %+v", after.Trials)
	}
}

func TestRefusals(t *testing.T) {
	root := t.TempDir()
	dir := record(t, root, 1, nil, 100)
	for want, args := range map[string][2]string{
		`did you mean "nightly"?`: {root, "nighty"},
		"is one run":              {dir, ""},
		"there is no run":         {filepath.Join(root, "none"), ""},
	} {
		_, err := history.Read(args[0], args[1])
		if refusal, ok := errors.AsType[*input.Error](err); !ok || !strings.Contains(refusal.Message, want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}
