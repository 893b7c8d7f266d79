package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"skewlab/results"
	"skewlab/results/metric"
)

func TestReportProjectsAndPrintsArgumentsOnlyWhenAsked(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "run")
	folder, err := results.Create(dir, &results.Run{Version: results.FormatVersion, Arms: []results.Arm{
		{Name: results.Baseline, Args: []string{"--salt", "1"}},
		{Name: "salt=8", Variable: "salt", Value: "8", Args: []string{"--salt", "8"}},
	}})
	if err != nil {
		t.Fatal(err)
	}
	defer folder.Close()
	for i, arm := range folder.Run.Arms {
		launch := results.Launch{Number: i + 1, Steps: []results.Step{{Kind: results.MeasureStep, Arm: i, Block: 1}}}
		trial := results.Trial{Arm: arm.Name, Launch: i + 1, Block: 1, Status: results.OK,
			Metrics: map[string]float64{metric.RuntimeMS: 9000}}
		if err := folder.Record(launch, []results.Trial{trial}); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Symlink(knownCause("case-06.zstd"), filepath.Join(dir, "eventlogs", "launch-001-app.zstd")); err != nil {
		t.Fatal(err)
	}
	if got := skewlab(t, exitDone, "report", dir).stdout; strings.Contains(got, "rojection") || strings.Contains(got, "--salt") {
		t.Error(got)
	}
	contains(t, skewlab(t, exitDone, "report", dir, "--project-cores", "70", "--sql").stdout, "on 70 cores",
		"launch 2: the event log is missing", "--salt\n8\n")
	contains(t, skewlab(t, exitDone, "report", dir, "--project-cores", "1", "--format", "json").stdout,
		`"replayed_ms"`, `"projected_ms"`, `"own_cores": 2`, `"salt_curves"`, `"args"`)
	for _, command := range []string{"run", "resume", "report"} {
		contains(t, skewlab(t, exitRefused, command, dir, "--project-cores", "0").stderr, "from 1 to")
	}
}
