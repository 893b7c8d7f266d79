package cli

import (
	"errors"
	"strings"
	"testing"
	"time"

	"skewlab/results"
	"skewlab/results/metric"
)

type costJSON struct {
	Launches   int64  `json:"least_launches"`
	Executions int64  `json:"least_executions"`
	MS         int64  `json:"least_ms"`
	TimedBy    string `json:"timed_by"`
}

func TestPlanGoesByAnEarlierRunOfTheSameJob(t *testing.T) {
	t.Chdir(t.TempDir())
	const experiment = "workload: {kind: sql, sql: SELECT 1}\nvary: {spark.sql.shuffle.partitions: [8]}"
	cost := func(text string) costJSON {
		return decode[costJSON](t, skewlab(t, 0, "plan", save(t, "e.yaml", text), "--format", "json").stdout)
	}
	if got := cost(experiment); got.MS != 0 || got.TimedBy != "" {
		t.Errorf("with nothing to go by: %+v", got)
	}
	folder, err := results.Create("skewlab-runs/e-1", &results.Run{
		Version: results.FormatVersion, Name: "e", Scale: 1, Started: time.Unix(1798909400, 0),
		Arms:       []results.Arm{{Name: results.Baseline}},
		Experiment: []byte(`{"workload": {"kind": "sql", "sql": "SELECT 1"}}`),
	})
	if err != nil {
		t.Fatal(err)
	}
	launch := results.Launch{Number: 1, WallMS: 14_000, Steps: []results.Step{{Kind: results.MeasureStep, Block: 1}}}
	trial := results.Trial{
		Arm: results.Baseline, Launch: 1, Block: 1, Status: results.OK, Metrics: map[string]float64{metric.RuntimeMS: 3750},
	}
	if err := errors.Join(folder.Record(launch, []results.Trial{trial}), folder.Close()); err != nil {
		t.Fatal(err)
	}
	if got := cost(experiment); got.MS != 10_000*got.Launches+4000*got.Executions || got.TimedBy != "skewlab-runs/e-1" {
		t.Errorf("after a launch of 10 s with one step of 4 s: %+v", got)
	}
	contains(t, skewlab(t, 0, "plan", "e.yaml").stdout, "Going by skewlab-runs/e-1, a large change takes about 1m2s")
	if got := cost(strings.Replace(experiment, "SELECT 1", "SELECT 2", 1)); got.MS != 0 {
		t.Errorf("another job: %+v", got)
	}
}

func TestPlanGoesByProductionsLogOnlyOnProductionsData(t *testing.T) {
	t.Chdir(t.TempDir())
	experiment := "baseline_from: " + knownCause("case-01") + "\nvary: {spark.sql.shuffle.partitions: [7]}\n" +
		"workload: {kind: sql, sql: SELECT * FROM a}\n"
	got := decode[costJSON](t, skewlab(t, 0, "plan", save(t, "e.yaml", experiment+"tables: {a: shop.a}"), "--format", "json").stdout)
	if got.TimedBy != "baseline_from" || got.MS < 1000*got.Executions {
		t.Errorf("on existing tables: %+v", got)
	}
	save(t, "e.yaml", experiment+"dataset: {tables: {a: {rows: 10, columns: {k: {type: int64, keys: 2}}}}}")
	if got := decode[costJSON](t, skewlab(t, 0, "plan", "e.yaml", "--format", "json").stdout); got.MS != 0 {
		t.Errorf("on generated data: %+v", got)
	}
}
