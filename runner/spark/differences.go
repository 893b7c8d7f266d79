package spark

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"skewlab/results"
	"skewlab/results/checksum"
	"skewlab/results/verdict"
	"skewlab/runner"
)

// rowsRequest has the driver keep a table's rows, and with Last, set them against those that it kept before.
type rowsRequest struct {
	Table   string `json:"table"`
	Columns []int  `json:"columns"`
	OneIn   int64  `json:"one_in"`
	Last    bool   `json:"last"`
}

// mostRowsSearched bounds the shuffle that finds differing rows. Of a larger table a sample is searched.
const mostRowsSearched = 5_000_000

// DifferingRows runs each arm that the launch has shown to be wrong once more, beside its baseline.
func (e *Engine) DifferingRows(
	ctx context.Context, run *results.Run, launch *results.Launch,
) (rows map[int]string, err error) {
	if len(launch.Checks) == 0 {
		return nil, nil
	}
	before, after := verdict.Results(run), verdict.Results(run.With(launch, nil))
	defer func() { // the output of an arm that is settled is of no more use
		for i, output := range e.checked {
			if arm := e.plan.Arms[i]; arm != arm.Base && !after[i].Pending {
				e.place.RemoveOutput(ctx, output)
				delete(e.checked, i)
			}
		}
	}()
	var wrong []int
	var steps []stepRequest
	for i, now := range after {
		d := now.Difference
		if d == nil || before[i].Difference != nil || len(d.Compared) == 0 || d.Kind == checksum.OtherOrder {
			continue
		}
		pair := e.rowSteps(run, launch, i, d, len(launch.Steps)+len(steps))
		if pair != nil {
			wrong, steps = append(wrong, i), append(steps, pair...)
		}
	}
	if len(wrong) == 0 {
		return nil, nil
	}
	e.Status("looking for the rows that differ")
	ends, _, err := e.question(e.plan.Arms[wrong[0]].Base, true, false).askSteps(ctx, steps...)
	rows = map[int]string{}
	for n, i := range wrong {
		end := ends[2*n+1]
		if end == nil || len(end.OnlyBaseline)+len(end.OnlyArm) == 0 {
			err = errors.Join(err, end.failure())
		} else {
			rows[i] = listRows(e.plan.Arms[i].Name, after[i].Difference, end)
		}
	}
	return rows, err
}

// rowSteps gives the baseline's step and the arm's, numbered from first, or nil if an application's output is gone.
func (e *Engine) rowSteps(
	run *results.Run, launch *results.Launch, index int, d *checksum.Difference, first int,
) (steps []stepRequest) {
	for n, side := range []int{e.plan.Arms[index].Base.ID, index} {
		step := e.newStep(e.plan.Arms[side], e.places(side, launch.Number, first+n), run.Measure.TimeoutMS)
		if e.plan.Experiment.Workload.IsApp() {
			if e.checked[side] == "" {
				return nil
			}
			step = stepRequest{script: newScript(map[string]string{}), Output: e.checked[side]}
		}
		step.Arm, step.Check, step.TimeoutMS = index, newCheck(checksum.Focus{}), runner.CheckTimeouts*step.TimeoutMS
		step.Check.Rows = &rowsRequest{
			Table: d.Want.Name, Columns: d.Compared, OneIn: 1 + max(d.Want.Rows, d.Got.Rows)/mostRowsSearched, Last: n == 1,
		}
		steps = append(steps, step)
	}
	return steps
}

func listRows(arm string, d *checksum.Difference, end *stepEnd) string {
	var names []string
	for _, column := range d.Want.Columns {
		names = append(names, column.Name)
	}
	text := fmt.Sprintf("Some rows of %s that differ. They may hold your data.\n", d.Want.Name)
	for i, rows := range [][]string{end.OnlyBaseline, end.OnlyArm} {
		if len(rows) > 0 {
			side := []string{"the baseline", arm}[i]
			text += fmt.Sprintf("\nMore often in %s:\n%s\n%s\n", side, strings.Join(names, " | "), strings.Join(rows, "\n"))
		}
	}
	return text
}
