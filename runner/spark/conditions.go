package spark

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"skewlab/experiments"
	"skewlab/experiments/spec"
	"skewlab/internal/sparkconf"
	"skewlab/results"
	"skewlab/results/conditions"
	"skewlab/results/eventlog"
	"skewlab/runner/cluster"
)

// sighting is what an event log showed of an arm in one block.
type sighting struct {
	arm, block int
}

// sightings keeps the conditions of each trial until the other trials of its block have been seen.
type sightings map[sighting]conditions.Conditions

func (s sightings) add(launch *results.Launch, step results.Step, span *eventlog.App) {
	first := slices.IndexFunc(launch.Steps, func(step results.Step) bool { return step.Kind != results.CheckStep })
	maps.DeleteFunc(s, func(old sighting, _ conditions.Conditions) bool { return old.block < launch.Steps[first].Block })
	s[sighting{step.Arm, step.Block}] = conditions.Observe(span)
}

// untaken lists the settings of an arm's variable, and its version of Spark, where the log shows others.
func untaken(arm *experiments.Arm, version string, span *eventlog.App, secrets *spec.Secrets) []string {
	var texts []string
	want := arm.AllSettings()
	for _, key := range slices.Sorted(maps.Keys(arm.Changes)) {
		value, set := want[key]
		got, has := span.Settings[key]
		for _, query := range span.Queries {
			if override, ok := query.Settings[key]; ok {
				got, has = override, true
			}
		}
		// Spark adds options of its own to a JVM's, and hides what looks like a secret.
		taken := sparkconf.SameSetting(key, got, value) || sparkconf.IsFileList(key) ||
			strings.Contains(got, "(redacted)") || strings.HasSuffix(key, "JavaOptions") && strings.Contains(got, value)
		if set && (!has || !taken) {
			shown := secrets.Masked(map[string]string{key: got})[key]
			texts = append(texts, fmt.Sprintf("%s did not take effect: the event log has %q", key, shown))
		}
	}
	// On a cluster, a site's spark.yarn.jars can put its own Spark in the place of the one that was asked for.
	if arm.Spark != "" && !strings.HasPrefix(span.SparkVersion, version) {
		texts = append(texts, "spark_version did not take effect: the event log has "+span.SparkVersion)
	}
	return texts
}

// compare remarks on what differed between each arm and its baseline, other than its variable, in some steps.
func (s sightings) compare(plan *experiments.Plan, launch *results.Launch, steps []results.Step) {
	for _, step := range steps {
		for i, arm := range plan.Arms {
			base := arm.Base.ID
			if i == base || (i != step.Arm && base != step.Arm) {
				continue
			}
			got, sawArm := s[sighting{i, step.Block}]
			want, sawBase := s[sighting{base, step.Block}]
			if sawArm && sawBase {
				differences, secrets := conditions.Differences(want, got), plan.Experiment.Secrets()
				for j, d := range differences {
					differences[j].Baseline = secrets.Hide(d.Baseline)
					differences[j].Candidate = secrets.Hide(d.Candidate)
				}
				remarkOn(launch, i, arm, slices.DeleteFunc(differences, func(d conditions.Difference) bool {
					return d.Kind == conditions.KindExecutors && cluster.IsDynamic(got.Settings)
				}))
			}
		}
	}
}

func remarkOn(launch *results.Launch, index int, arm *experiments.Arm, differences []conditions.Difference) {
	samePlan := !slices.ContainsFunc(differences, func(d conditions.Difference) bool { return d.Kind == conditions.KindPlan })
	for _, d := range differences {
		switch {
		case d.Kind == conditions.KindPlan, arm.Implies(d):
		case d.Kind == conditions.KindInput && (!samePlan || !strings.Contains(d.Key, "file")):
			// Pruning and pushed filters change what is read of the same data.
			if d.Key == "rows" {
				launch.Remark(index, d.String(), false)
			}
		default:
			launch.Remark(index, "more than its variable changed: "+d.String(), true)
		}
	}
	// An application can do much outside its plans, and RDDs log none.
	onlyPlanMatters := len(arm.Statements) > 0 && arm.Startup == arm.Base.Startup && !arm.OwnResult
	if samePlan && onlyPlanMatters && arm.Name != results.Control {
		launch.Remark(index, "it ran the baseline's very plan", false)
	}
}
