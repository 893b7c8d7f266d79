package experiments

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"skewlab/experiments/cure"
	"skewlab/experiments/spec"
	"skewlab/generator/dataset"
)

// maxJoinRows is where a join that multiplies its rows is refused, unless `max_rows` says otherwise.
const maxJoinRows = 10_000_000_000

// outputRows is how many rows the workload's join should give, or 0 if that is not known. It refuses an explosion.
func outputRows(w *spec.Workload, estimate dataset.JoinEstimate, left, right cure.Relation) (int64, error) {
	rows := estimate.Matched
	switch w.Type {
	case "left":
		rows += estimate.LeftUnmatched
	case "right":
		rows += estimate.RightUnmatched
	case "full":
		rows = rows + estimate.LeftUnmatched + estimate.RightUnmatched
	case "semi":
		rows = float64(left.Rows) - estimate.LeftUnmatched
	case "anti":
		rows = estimate.LeftUnmatched
	}
	limit := cmp.Or(int64(w.MaxRows), maxJoinRows)
	if rows > float64(limit) && rows > float64(left.Rows+right.Rows) {
		return 0, w.Node.At("key").Errorf("the join would give about %s rows, past the limit of %s. "+
			"Its key %s = %s alone gives %s.\nMake that key rarer on one side, or raise `max_rows` under `workload`",
			humanize.Commaf(math.Round(rows)), humanize.Comma(limit), strings.Join(cure.Names(left.Key), ", "),
			strings.Join(estimate.Top.Values, ", "), humanize.Comma(estimate.Top.Rows))
	}
	if !left.Generated || !right.Generated {
		return 0, nil
	}
	return int64(math.Round(rows)), nil
}

// joinEstimates holds the estimate of the workload's join for each pair of generated tables.
type joinEstimates map[[2]*dataset.Table]dataset.JoinEstimate

// of covers the whole join only for generated tables. Of others, only the hot keys are known.
func (known joinEstimates) of(leftTable, rightTable Table, left, right cure.Relation) (estimate dataset.JoinEstimate) {
	if left.Generated && right.Generated {
		pair := [2]*dataset.Table{leftTable.generated, rightTable.generated}
		if _, ok := known[pair]; !ok {
			known[pair] = dataset.JoinRows(pair[0], cure.Names(left.Key), pair[1], cure.Names(right.Key))
		}
		return known[pair]
	}
	for _, l := range left.Hot {
		i := slices.IndexFunc(right.Hot, func(r cure.HotKey) bool { return !l.Null && slices.Equal(l.Values, r.Values) })
		if i < 0 {
			continue
		}
		rows := float64(l.Rows) * float64(right.Hot[i].Rows)
		estimate.Matched += rows
		if rows > float64(estimate.Top.Rows) {
			estimate.Top = dataset.KeyCount{Values: l.Values, Rows: int64(min(rows, 1<<62))}
		}
	}
	return estimate
}
