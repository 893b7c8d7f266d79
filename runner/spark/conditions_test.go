package spark

import (
	"strings"
	"testing"

	"skewlab/experiments"
	"skewlab/experiments/guard"
	"skewlab/results"
	"skewlab/results/conditions"
)

func TestOnlyTheVariableMayDiffer(t *testing.T) {
	plan := conditions.Difference{Kind: conditions.KindPlan}
	for _, c := range []struct {
		variable    string
		differences []conditions.Difference
		invalid     bool
	}{
		{"spark.a", []conditions.Difference{{Kind: conditions.KindSetting, Key: "spark.a"}}, false},
		{"spark.a", []conditions.Difference{{Kind: conditions.KindSetting, Key: "spark.b"}}, true},
		{"spark.a", []conditions.Difference{{Kind: conditions.KindVersion, Key: "java"}}, true},
		{"spark.a", []conditions.Difference{{Kind: conditions.KindExecutors, Key: "cores"}}, true},
		{"spark.master", []conditions.Difference{{Kind: conditions.KindExecutors, Key: "cores"}}, false},
		{"spark.a", []conditions.Difference{{Kind: conditions.KindInput, Key: "file_bytes"}}, true},
		{"salt", []conditions.Difference{{Kind: conditions.KindInput, Key: "file_bytes"}, plan}, false},
		{"data.t.rows", []conditions.Difference{{Kind: conditions.KindInput, Key: "file_bytes"}}, false},
	} {
		arm := &experiments.Arm{Changes: map[string]string{c.variable: "1"}, AtStart: map[string]string{}}
		arm.Base = &experiments.Arm{}
		var launch results.Launch
		remarkOn(&launch, 1, arm, c.differences)
		invalid := len(launch.Remarks) > 0 && launch.Remarks[0].Invalid &&
			strings.HasPrefix(launch.Remarks[0].Text, "more than its variable")
		if invalid != c.invalid {
			t.Errorf("%s with %v: %+v", c.variable, c.differences, launch.Remarks)
		}
	}
}

func TestOnlySQLIsSaidToHaveTheBaselinesPlan(t *testing.T) {
	for statements := range 2 {
		var launch results.Launch
		remarkOn(&launch, 1, &experiments.Arm{Statements: make([]guard.Statement, statements), Base: &experiments.Arm{}}, nil)
		if len(launch.Remarks) != statements {
			t.Errorf("with %d statements: %+v", statements, launch.Remarks)
		}
	}
}
