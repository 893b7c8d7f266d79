package experiments

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"skewlab/experiments/schedule"
	"skewlab/results"
)

const twoCells = joinWorkload + "across: {spark.sql.shuffle.partitions: [4, 8]}\nmeasure: {mode: warm}\n"

func TestARunGainsArmsAndKeepsItsIDs(t *testing.T) {
	first := mustPlan(t, twoCells+"vary: {salt: [8], spark.driver.memory: [2g]}")
	run := &results.Run{Arms: first.Records(), Measure: first.Measure}
	// A new arm, with start-up settings of its own, stands before the old ones in each cell.
	larger := mustPlan(t, twoCells+"vary: {spark.driver.memory: [3g, 2g], salt: [8]}")
	before := asJSON(t, larger.Records())
	p, err := larger.Extend(run)
	must(t, err)
	if asJSON(t, larger.Records()) != before || larger.Arms[1].ID != 1 {
		t.Error("extending a run changed the plan")
	}
	if got, want := asJSON(t, run.Arms[:6]), asJSON(t, first.Records()); got != want {
		t.Errorf("the run's arms became %s\nfrom %s", got, want)
	}
	if asJSON(t, run.Arms) != asJSON(t, p.Records()) {
		t.Errorf("the run has %v, and the plan %v", run.Arms, p.Records())
	}
	var got []string
	for _, arm := range p.Arms[6:] {
		got = append(got, fmt.Sprint(arm.ID, " ", arm.Name, " ", arm.Base.ID, " ", arm.Startup, " ",
			arm.Base == p.Arms[arm.Base.ID]))
	}
	if want := []string{"6 spark.driver.memory=3g 0 2 true", "7 spark.driver.memory=3g 3 2 true"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}

	// The schedule launches each new arm in a block with its own cell's baseline.
	run.Measure.Check, run.Measure.Mode = false, "warm"
	blocks := map[int][]int{}
	for range 12 {
		launch, stop := schedule.Next(run)
		if launch == nil {
			t.Fatal(stop)
		}
		run.Launches = append(run.Launches, *launch)
		for _, step := range launch.Steps {
			if step.Kind == results.MeasureStep {
				blocks[step.Block] = append(blocks[step.Block], step.Arm)
			}
		}
	}
	for _, arm := range p.Arms[6:] {
		paired := false
		for _, block := range blocks {
			paired = paired || slices.Contains(block, arm.ID) && slices.Contains(block, arm.Base.ID)
		}
		if !paired {
			t.Errorf("%s is in no block with its baseline: %v", arm.Label(), blocks)
		}
	}
}

func TestARunRefusesAPlanThatMeasuresSomethingElse(t *testing.T) {
	const text = twoCells + "vary: {salt: [8]}"
	for _, change := range [][2]string{
		{"salt: [8]", "salt: [16, 32]"}, {"[4, 8]", "[4, 16]"}, {"rows: 1000", "rows: 2000"},
		{"key: user_id}", "key: user_id, type: left}"},
	} {
		run := &results.Run{Arms: mustPlan(t, text).Records()}
		_, err := mustPlan(t, strings.Replace(text, change[0], change[1], 1)).Extend(run)
		if !strings.Contains(fmt.Sprint(err), "no longer what the run measured") || len(run.Arms) != 4 {
			t.Errorf("with %s: %d arms, and %v", change[1], len(run.Arms), err)
		}
	}
}

func TestAnApplicationsFilesArePartOfItsData(t *testing.T) {
	const text = twoTables + "workload: {kind: app, file: a.py, args: ['${orders}', '${output}']}\nmeasure: {control: true}"
	p, err := plan(text, &Facts{AppFingerprint: "abc"})
	must(t, err)
	for _, arm := range p.Arms {
		if want := arm.Dataset.Fingerprint() + "abc"; arm.Data != want {
			t.Errorf("%s has the data %q, want %q", arm.Name, arm.Data, want)
		}
	}
}
