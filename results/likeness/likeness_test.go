package likeness

import (
	"slices"
	"testing"

	"skewlab/results/eventlog"
)

// joined is the log of one shuffled join, whose two tasks read some rows.
func joined(strategy string, rows, hot, other int64) *eventlog.App {
	exchange := &eventlog.PlanNode{
		Name: "Exchange", Text: "Exchange hashpartitioning(k#1L, 200), ENSURE_REQUIREMENTS, [plan_id=7]",
		Metrics: []eventlog.Metric{{ID: 2, Name: "records read"}},
	}
	join := &eventlog.PlanNode{
		Name: strategy, Text: strategy + " [k#1L], [k#9L], Inner, (name#3 = secret)", Children: []*eventlog.PlanNode{exchange},
		Metrics: []eventlog.Metric{{ID: 1, Name: eventlog.OutputRows, Value: rows}},
	}
	stage := &eventlog.Stage{Accumulators: []int64{1, 2}, Tasks: []eventlog.Task{{ShuffleReadRows: hot}, {ShuffleReadRows: other}}}
	return &eventlog.App{Queries: []*eventlog.Query{{Plan: join}}, Stages: []*eventlog.Stage{stage}}
}

func TestATwinIsCloseOnlyWithinEveryTolerance(t *testing.T) {
	const merge = "SortMergeJoin"
	original := joined(merge, 1000, 700, 300)
	for twin, want := range map[*eventlog.App]bool{
		joined(merge, 1099, 729, 271): true, joined(merge, 901, 671, 329): true,
		joined(merge, 1101, 700, 300): false, joined(merge, 1000, 731, 269): false, joined(merge, 1000, 70, 30): false,
	} {
		if c := Compare(original, twin); c.Close != want || c.Rows[0].Operator != "join on k" {
			t.Errorf("%+v", c)
		}
	}
	c := Compare(original, joined("ShuffledHashJoin", 1000, 700, 300))
	if c.Close || !c.Rows[0].Close || !slices.Equal(c.OnlyOriginal, []string{merge}) {
		t.Errorf("with another strategy: %+v", c)
	}
}
