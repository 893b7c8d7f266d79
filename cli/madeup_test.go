package cli

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"skewlab/internal/testfiles"
	"skewlab/results"
	"skewlab/results/metric"
)

// madeUpArm is an arm whose trials take a share of the baseline's time, with some noise.
type madeUpArm struct {
	name         string // VARIABLE=VALUE
	ratio, noise float64
	fault        string // fails, differs or disturbed
}

var (
	twoArms   = []madeUpArm{{name: "spark.sql.shuffle.partitions=64", ratio: 0.7}}
	mixedArms = []madeUpArm{
		{name: "salt=2", ratio: 0.74}, {name: "salt=8", ratio: 0.6, fault: "disturbed"},
		{name: "salt=32", ratio: 0.97, noise: 0.2}, {name: "salt=128", ratio: 1.4},
		{name: "query=改写后的查询", ratio: 0.123, fault: "differs"}, {name: "spark.executor.memory=512m", fault: "fails"},
		{name: "spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes=256k", ratio: 1},
	}
)

func fortyArms() []madeUpArm {
	arms := append([]madeUpArm{}, mixedArms...)
	for i := 1; len(arms) < 39; i++ {
		arms = append(arms, madeUpArm{name: fmt.Sprint("spark.sql.shuffle.partitions=", 8*i),
			ratio: 0.7 + float64((i-9)*(i-9))/500, noise: float64(i%4) / 40})
	}
	return arms
}

// madeUpRun writes a run folder whose figures are invented. Each share makes a cell, and gains grow from cell to cell.
// It has no event logs.
func madeUpRun(t *testing.T, arms []madeUpArm, shares ...string) string {
	t.Helper()
	run := &results.Run{
		Version: results.FormatVersion, Name: "made-up", Source: "/jobs/hot join.yaml", Scale: 1,
		Started: time.Unix(1798909400, 0), Stopped: "the budget is spent",
		Experiment: []byte(`{"baseline": {"spark.sql.shuffle.partitions": 4}}`),
		Spark:      results.Spark{Version: "4.1.2", Master: "local[2]"},
		Measure:    results.Measure{Threshold: 0.05, Alpha: 0.05, Objective: metric.RuntimeMS, Check: true, BudgetMS: 3_600_000},
	}
	arms = append([]madeUpArm{{name: results.Baseline, ratio: 1}}, arms...)
	cells := max(len(shares), 1)
	for i := range cells * len(arms) {
		arm := results.Arm{Name: arms[i%len(arms)].name, Repeatable: true,
			SQL: []string{"SELECT *\nFROM orders\nJOIN visits USING (user_id)"}}
		if len(shares) > 0 {
			arm.Cell = results.Cell{"data.orders.user_id.hot.0.share": shares[i/len(arms)]}
		}
		if variable, value, varies := strings.Cut(arm.Name, "="); varies {
			arm.Variable, arm.Value, arm.Changes = variable, value, map[string]string{variable: value}
		} else {
			arm.Keys = []results.Keys{{Table: "orders", Columns: []string{"user_id"}, Rows: 200_000, Typical: 4,
				Heavy: []results.HeavyKey{
					{Key: "0", Rows: 120_000, Exact: true}, {Null: true, Rows: 9000, Exact: true},
				}}}
		}
		if arm.Variable == "salt" {
			arm.SQL[0] = strings.Replace(arm.SQL[0], "user_id", "user_id, salt_"+arm.Value, 1)
		}
		run.Arms = append(run.Arms, arm)
	}
	folder, err := results.Create(filepath.Join(t.TempDir(), "run"), run)
	if err != nil {
		t.Fatal(err)
	}
	defer folder.Close()
	random := rand.New(rand.NewPCG(1, 2))
	for n := 1; n <= 5; n++ {
		launch, trials := results.Launch{Number: n, WallMS: 40_000}, []results.Trial{}
		for block := range 3 {
			for _, i := range random.Perm(len(run.Arms)) {
				a := arms[i%len(arms)]
				ms := 1600 * (1 + (a.ratio-1)*float64(i/len(arms)+1)/float64(cells)) * (1 + (0.01+a.noise)*(2*random.Float64()-1))
				trial := results.Trial{Arm: a.name, Cell: run.Arms[i].Cell, Launch: n, Block: 3*n + block,
					Status: results.OK, Metrics: map[string]float64{
						metric.RuntimeMS: ms, metric.CPUMS: 1700 + 500*(1-a.ratio) + 30*random.Float64(),
						metric.LongestTaskMS: 0.8 * ms, metric.TaskMS: 2 * ms,
						metric.GCMS: float64(20 + random.IntN(9)), metric.ShuffleWriteBytes: 2e6 + 1e4*float64(i),
						metric.DiskSpillBytes: 0,
					}}
				switch {
				case a.fault == "fails" && n+block > 1:
					continue
				case a.fault == "fails":
					trial.Status, trial.Reason, trial.Metrics = results.Failed, "java.lang.OutOfMemoryError: Java heap space", nil
				case block == 0:
					trial.Status, trial.Metrics[metric.RuntimeMS] = results.Warmup, ms+800*a.ratio
				case a.fault == "disturbed" && n == 2 && block == 1:
					trial.Status, trial.Reason = results.Disturbed, "2 of its executors were preempted"
				}
				trials = append(trials, trial)
			}
		}
		for i := range run.Arms {
			check := results.Check{Arm: i, Checksum: testfiles.Checksum(100, 0)}
			if arms[i%len(arms)].fault == "differs" {
				check.Checksum = testfiles.Checksum(12, 0)
			}
			if n == 1 && arms[i%len(arms)].fault != "fails" {
				launch.Checks = append(launch.Checks, check)
			}
			if n == 5 {
				launch.Looks = append(launch.Looks, results.Look{Arm: i, Share: 0.8, Among: len(run.Arms) - cells})
			}
		}
		if err := folder.Record(launch, trials); err != nil {
			t.Fatal(err)
		}
	}
	return folder.Dir
}
