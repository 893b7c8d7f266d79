package spark

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"skewlab/internal/sparkconf"
	"skewlab/results"
	"skewlab/results/checksum"
	"skewlab/results/eventlog"
	"skewlab/results/verdict"
	"skewlab/runner/cluster"
)

// checkRequest asks for a step's checksum in place of its time.
type checkRequest struct {
	Focus     checksum.Focus `json:"focus"`
	Scales    []float64      `json:"scales"`
	Reshuffle bool           `json:"reshuffle,omitempty"`
	Rows      *rowsRequest   `json:"rows,omitempty"`
}

func newCheck(focus checksum.Focus) *checkRequest {
	return &checkRequest{Focus: focus, Scales: checksum.Scales}
}

// otherSplits cuts small inputs into other tasks. Large ones keep their size, and so their memory.
var otherSplits = map[string]string{"spark.sql.files.minPartitionNum": "7", sparkconf.OpenCost: "1024"}

func withOtherSplits(settings map[string]string) map[string]string {
	all := maps.Clone(settings)
	maps.Copy(all, otherSplits)
	return all
}

// checks gives the request of each check that the launch has yet to take, by its step. A baseline's second is reshuffled.
func (x *execution) checks() map[int]*checkRequest {
	checks, planned := map[int]*checkRequest{}, map[int]int{}
	if !slices.ContainsFunc(x.launch.Steps[x.collected:], func(step results.Step) bool { return step.Kind == results.CheckStep }) {
		return checks
	}
	standing := verdict.Results(x.folder.Run.With(x.launch, nil))
	for i, step := range x.launch.Steps {
		if step.Kind == results.CheckStep && i >= x.collected {
			arm, reference := x.plan.Arms[step.Arm], standing[step.Arm].Reference
			checks[i] = newCheck(reference.Focus)
			checks[i].Reshuffle = arm == arm.Base && reference.Taken+planned[step.Arm] > 0
			planned[step.Arm]++
		}
	}
	return checks
}

// checkApp has the driver take a checksum of what an application wrote. Where the baseline's result
// has floating values, its second comes from a launch of its own, with other splits.
func (x *execution) checkApp(ctx context.Context) error {
	index := x.launch.Steps[0].Arm
	check, places := x.checks()[1], x.stepPlaces(0)
	hasFloats := slices.ContainsFunc(x.folder.Run.Launches, func(l results.Launch) bool { return l.HasFloats(index) })
	if check.Reshuffle && hasFloats {
		places = x.stepPlaces(1)
		sub := x.appSubmission(places)
		sub.settings = withOtherSplits(sub.settings)
		app, ended, err := sub.runUnrecorded(ctx, request{})
		if err != nil {
			return err
		}
		if failure := appFailure(app, ended); failure != "" {
			return errors.New(failure)
		}
	}
	step := stepRequest{script: newScript(map[string]string{}), Check: check, Output: places.Output}
	ends, ended, err := x.question(x.plan.Arms[index], true, false).askSteps(ctx, step)
	err = cmp.Or(err, ends[0].failure())
	if err == nil {
		x.launch.Checks = append(x.launch.Checks, results.Check{Arm: index, Checksum: ends[0].Checksum})
		x.checked[index] = places.Output
	} else if ended.ClusterFault() != "" {
		return nil // the check stays due, for the arm's next launch
	}
	return err
}

// askSteps runs steps outside any launch of the run, and gives their answers.
func (s submission) askSteps(ctx context.Context, steps ...stepRequest) (map[int]*stepEnd, cluster.Ending, error) {
	for i := range steps {
		steps[i].Group = results.StepGroup(i)
	}
	app, ended, err := s.ask(ctx, request{Facts: &factsRequest{}, Steps: steps})
	if err != nil {
		return nil, ended, err
	}
	return stepEnds(app), ended, nil
}

// emptiedBy names the first operator of a step that gave no rows, or "". It leaves out the
// operator's arguments, which may hold values from the user's tables.
func emptiedBy(span *eventlog.App) string {
	for _, query := range span.Queries {
		if _, name := firstEmpty(query.Plan); name != "" {
			return name
		}
	}
	return ""
}

// firstEmpty gives the name of a table that a plan reads, and words for its lowest operator that ran and gave no rows.
func firstEmpty(node *eventlog.PlanNode) (table, empty string) {
	if node == nil {
		return "", ""
	}
	for _, child := range node.Children {
		below, empty := firstEmpty(child)
		if empty != "" {
			return below, empty
		}
		table = below
	}
	if location := node.Metadata["Location"]; location != "" {
		table = strings.Trim(location[strings.LastIndex(location, "/")+1:], "].")
	}
	i := slices.IndexFunc(node.Metrics, func(m eventlog.Metric) bool { return m.Name == "number of output rows" })
	name := strings.TrimSpace(node.Name)
	switch {
	case i < 0 || node.Metrics[i].Value > 0:
		return table, ""
	case table != "" && !strings.Contains(name, "Join"):
		return table, fmt.Sprintf("the %s on %s", name, table)
	default:
		return table, "the " + name
	}
}
