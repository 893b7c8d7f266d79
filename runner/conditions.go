package runner

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"skewlab/experiments"
	"skewlab/results"
	"skewlab/results/compare"
	"skewlab/results/eventlog"
)

// sighting is what an event log showed of an arm in one block.
type sighting struct {
	arm, block int
}

// observe keeps the conditions of a trial until the other trials of its block have been seen.
func (s *session) observe(launch *results.Launch, step results.Step, span *eventlog.App) {
	if s.seen == nil {
		s.seen = map[sighting]compare.Conditions{}
	}
	maps.DeleteFunc(s.seen, func(old sighting, _ compare.Conditions) bool { return old.block < launch.Steps[0].Block })
	s.seen[sighting{step.Arm, step.Block}] = compare.Observe(span)
	arm := s.plan.Arms[step.Arm]
	for _, text := range untaken(arm, span) {
		launch.Remark(step.Arm, text, true)
	}
	// On a cluster, a site's spark.yarn.jars can put its own Spark in the place of the one that was asked for.
	if install := s.sparks[arm.Spark]; arm.Spark != "" && !strings.HasPrefix(span.SparkVersion, install.Version) {
		launch.Remark(step.Arm, "spark_version did not take effect: the event log has "+span.SparkVersion, true)
	}
}

// untaken lists the settings of an arm's variable that Spark did not end up with.
func untaken(arm *experiments.Arm, span *eventlog.App) []string {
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
		taken := has && (compare.SameSetting(key, got, value) || experiments.IsFileList(key) || strings.Contains(got, "(redacted)") ||
			strings.HasSuffix(key, "JavaOptions") && strings.Contains(got, value))
		if set && !taken {
			texts = append(texts, fmt.Sprintf("%s did not take effect: the event log has %q", key, experiments.Masked(map[string]string{key: got})[key]))
		}
	}
	return texts
}

// checkConditions remarks on what differed between each arm and its baseline, other than its variable.
func (s *session) checkConditions(launch *results.Launch) {
	for _, step := range launch.Steps {
		for i, arm := range s.plan.Arms {
			base := slices.Index(s.plan.Arms, arm.Base)
			if i == base || (i != step.Arm && base != step.Arm) {
				continue
			}
			got, sawArm := s.seen[sighting{i, step.Block}]
			want, sawBase := s.seen[sighting{base, step.Block}]
			if sawArm && sawBase {
				remarkOn(launch, i, arm, slices.DeleteFunc(compare.Differences(want, got), func(d compare.Difference) bool {
					return d.Kind == compare.KindExecutors && isDynamic(got.Settings)
				}))
			}
		}
	}
}

func remarkOn(launch *results.Launch, index int, arm *experiments.Arm, differences []compare.Difference) {
	samePlan := !slices.ContainsFunc(differences, func(d compare.Difference) bool { return d.Kind == compare.KindPlan })
	for _, d := range differences {
		switch {
		case d.Kind == compare.KindPlan, arm.Implies(d):
		case d.Kind == compare.KindInput && (!samePlan || !strings.Contains(d.Key, "file")):
			// Pruning and pushed filters change what is read of the same data.
			if d.Key == "rows" {
				launch.Remark(index, d.String(), false)
			}
		default:
			launch.Remark(index, "more than its variable changed: "+d.String(), true)
		}
	}
	// An application can do much outside its plans, and RDDs log none.
	if samePlan && len(arm.Statements) > 0 && arm.Startup == arm.Base.Startup && arm.Name != results.Control && !arm.OwnResult {
		launch.Remark(index, "it ran the baseline's very plan", false)
	}
}
