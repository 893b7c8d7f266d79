package report

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"skewlab/internal/testfiles"
	"skewlab/results"
	"skewlab/results/metric"
	"skewlab/results/verdict"
)

func TestEachValidArmGetsItsMostTypicalTrialThatHasALog(t *testing.T) {
	dir := t.TempDir()
	if err := os.Mkdir(filepath.Join(dir, "eventlogs"), 0o700); err != nil {
		t.Fatal(err)
	}
	run := &results.Run{Arms: []results.Arm{{Name: results.Baseline}, {Name: "other"}, {Name: "lost"}, {Name: "invalid"}}}
	for i, launch := range []struct {
		arm int
		ms  float64
		log string
	}{{0, 500, "case-06.zstd"}, {0, 1000, ""}, {0, 1100, "case-01"}, {1, 900, "case-10.zstd"}, {2, 900, ""},
		{3, 100, "case-01"}} {
		run.Launches = append(run.Launches, results.Launch{Number: i + 1})
		run.Trials = append(run.Trials, results.Trial{
			Arm: run.Arms[launch.arm].Name, Launch: i + 1, Block: min(i, 2), Status: results.OK,
			Metrics: map[string]float64{metric.RuntimeMS: launch.ms},
		})
		if launch.log != "" {
			source := testfiles.KnownCause(launch.log)
			link := filepath.Join(dir, "eventlogs", fmt.Sprintf("launch-%03d-%s", i+1, launch.log))
			if err := os.Symlink(source, link); err != nil {
				t.Fatal(err)
			}
		}
	}
	run.Launches[5].Remark(3, "more than its variable changed", true)

	got := ReadCloseups(dir, run, verdict.Analyze(run))
	base, plan, lost, invalid := got[0], got[1].Plan, got[2], got[3]
	if base.Launch != 3 || len(base.TaskMS) != 24 || !strings.HasPrefix(base.Stage, "SortMergeJoin") || base.Plan.Phrase != "" {
		t.Errorf("baseline: %+v", base)
	}
	if plan.Phrase == "" || plan.Before != got[0].Plan.After || !strings.Contains(plan.Before, "  SortMergeJoin\n") {
		t.Errorf("an arm with another plan: %+v", plan)
	}
	if !lost.Missing || lost.Plan.Phrase != "" || invalid.Missing || invalid.TaskMS != nil {
		t.Errorf("%+v\n%+v", lost, invalid)
	}
}
