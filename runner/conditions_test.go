package runner

import (
	"strings"
	"testing"

	"skewlab/experiments"
	"skewlab/results"
	"skewlab/results/compare"
)

func TestOnlyTheVariableMayDiffer(t *testing.T) {
	plan := compare.Difference{Kind: compare.KindPlan}
	for _, c := range []struct {
		variable    string
		differences []compare.Difference
		invalid     bool
	}{
		{"spark.a", []compare.Difference{{Kind: compare.KindSetting, Key: "spark.a"}}, false},
		{"spark.a", []compare.Difference{{Kind: compare.KindSetting, Key: "spark.b"}}, true},
		{"spark.a", []compare.Difference{{Kind: compare.KindVersion, Key: "java"}}, true},
		{"spark.a", []compare.Difference{{Kind: compare.KindExecutors, Key: "cores"}}, true},
		{"spark.master", []compare.Difference{{Kind: compare.KindExecutors, Key: "cores"}}, false},
		{"spark.a", []compare.Difference{{Kind: compare.KindInput, Key: "file_bytes"}}, true},
		{"salt", []compare.Difference{{Kind: compare.KindInput, Key: "file_bytes"}, plan}, false},
		{"data.t.rows", []compare.Difference{{Kind: compare.KindInput, Key: "file_bytes"}}, false},
	} {
		arm := &experiments.Arm{Arm: results.Arm{Changes: map[string]string{c.variable: "1"}}, AtStart: map[string]string{}}
		arm.Base = &experiments.Arm{}
		var launch results.Launch
		remarkOn(&launch, 1, arm, c.differences)
		invalid := len(launch.Remarks) > 0 && launch.Remarks[0].Invalid && strings.HasPrefix(launch.Remarks[0].Text, "more than its variable")
		if invalid != c.invalid {
			t.Errorf("%s with %v: %+v", c.variable, c.differences, launch.Remarks)
		}
	}
}

func TestOnlySQLIsSaidToHaveTheBaselinesPlan(t *testing.T) {
	for statements := range 2 {
		var launch results.Launch
		remarkOn(&launch, 1, &experiments.Arm{Statements: make([]experiments.Statement, statements), Base: &experiments.Arm{}}, nil)
		if len(launch.Remarks) != statements {
			t.Errorf("with %d statements: %+v", statements, launch.Remarks)
		}
	}
}
