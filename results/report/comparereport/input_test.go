package comparereport

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"skewlab/internal/testfiles"
	"skewlab/results"
	"skewlab/results/compare"
	"skewlab/results/eventlog"
	"skewlab/results/verdict"
)

// reading gives three nights that each read some rows, from files of some size, by a plan of these operators.
func reading(firstDay, ms, rows, fileBytes int64, operators ...string) []*night {
	var nights []*night
	for day := firstDay; day < firstDay+3; day++ {
		n := usualNight(day, ms-1000)
		size := eventlog.Metric{Name: "size of files read", Value: fileBytes}
		plan := &eventlog.PlanNode{Name: "Scan parquet", Metrics: []eventlog.Metric{size}}
		for _, name := range operators {
			plan = &eventlog.PlanNode{Name: name, Text: name, Children: []*eventlog.PlanNode{plan}}
		}
		n.app.Queries = []*eventlog.Query{{Start: n.app.Start, End: n.now, Plan: plan}}
		n.app.Jobs[0].Query, n.app.Stages[0].Tasks[0].InputRows = 0, rows
		nights = append(nights, n)
	}
	return nights
}

func TestOtherDataIsNoGain(t *testing.T) {
	const join, differed, unchecked = "SortMergeJoin", "data or a filter differed", "(results not compared)"
	const amounts = "100 rows where the baseline read 1,000"
	pushed, damaged := reading(4, 3000, 100, 1000, join), reading(4, 3000, 100, 100, join)
	oneEmpty := append(reading(4, 3000, 1000, 1000, join), reading(7, 3000, 0, 0, join)[0])
	for i := range pushed {
		pushed[i].app.Settings["spark.sql.parquet.filterPushdown"] = "true"
		damaged[i].app.Problems = []eventlog.Problem{{Kind: eventlog.DroppedEvents, Text: "the log lacks a task"}}
	}
	for name, c := range map[string]struct {
		candidate []*night
		want      verdict.Verdict
		phrase    string
	}{
		"nothing":                  {reading(4, 3000, 0, 0, join), verdict.Invalid, "read nothing"},
		"nothing, by another plan": {reading(4, 3000, 0, 0, "Limit"), verdict.Invalid, "read nothing"},
		"nothing in one log":       {oneEmpty, verdict.Invalid, "read nothing"},
		"much less":                {reading(4, 3000, 100, 100, join), verdict.Inconclusive, amounts},
		"much less, as fast":       {reading(4, 10000, 500, 500, join), verdict.Inconclusive, differed},
		"so little that it fits":   {reading(4, 3000, 100, 100, "BroadcastHashJoin"), verdict.Inconclusive, differed},
		"much less, tasks dropped": {damaged, verdict.Inconclusive, differed},
		"less by the gain":         {reading(4, 8500, 850, 850, join), verdict.Inconclusive, differed},
		"less, and a larger gain":  {reading(4, 3000, 900, 900, join), verdict.Better, unchecked},
		"much less, and slower":    {reading(4, 20000, 100, 100, join), verdict.Worse, differed},
		"much more":                {reading(4, 3000, 3000, 3000, join), verdict.Inconclusive, differed},
		"much more, as fast":       {reading(4, 10000, 3000, 3000, join), verdict.Inconclusive, differed},
		"much more, and slower":    {reading(4, 30000, 3000, 3000, join), verdict.Worse, differed},
		"less by another plan":     {reading(4, 3000, 100, 100, "SubqueryBroadcast", join), verdict.Better, unchecked},
		"less of the same files":   {pushed, verdict.Better, unchecked},
		"as much":                  {reading(4, 10000, 980, 980, join), verdict.Same, unchecked},
	} {
		t.Run(name, func(t *testing.T) {
			r, text := compareNights(t, reading(1, 10000, 1000, 1000, join), c.candidate)
			expect(t, r, text, c.want, c.phrase)
			recommended := r.Recommendations[0].Arm != results.Baseline || strings.Contains(text, "Use candidate")
			if recommended != (c.want == verdict.Better) {
				t.Errorf("recommended is %t in: %s", recommended, text)
			}
			for metric, m := range r.Comparisons[0].Metrics {
				if c.phrase != unchecked && (m.Verdict == verdict.Better || m.Verdict == verdict.Same) {
					t.Errorf("%s is %s", metric, m.Verdict)
				}
			}
		})
	}
}

func TestABaselineThatReadNothingIsNoYardstick(t *testing.T) {
	r, text := compareNights(t, append(reading(1, 10000, 1000, 1000), reading(7, 1100, 0, 0)[0]), reading(4, 10000, 1000, 1000))
	expect(t, r, text, verdict.Same, "Left out of the baseline: app-7 read nothing")
	r, text = compareNights(t, reading(1, 10000, 0, 0), reading(4, 10000, 1000, 1000))
	expect(t, r, text, verdict.Inconclusive, "data or a filter differed")
}

func TestAnEmptyCandidateIsIncomplete(t *testing.T) {
	whole := testfiles.KnownCause("case-01")
	for name, c := range map[string]struct {
		content string
		want    verdict.Verdict
	}{
		"app-1.inprogress":                 {"", verdict.Invalid},
		"app-1.zstd":                       {"\x28\xb5\x2f\xfd\x20\x00\x01\x00\x00", verdict.Invalid},
		"eventlog_v2_app-1/events_1_app-1": {"", verdict.Invalid},
		"README":                           {"hi", verdict.Inconclusive},
	} {
		dir := t.TempDir()
		path := filepath.Join(dir, name)
		if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, []byte(c.content), 0o600) != nil {
			t.Fatal("cannot write", path)
		}
		candidates := [][]string{{whole, dir}}
		if c.want == verdict.Invalid {
			candidates = append(candidates, []string{dir}, []string{path})
		}
		for _, candidate := range candidates {
			r, err := compare.Logs(t.Context(), []string{whole, dir}, candidate, measure)
			if err != nil {
				t.Fatal(name, err)
			}
			text := written(t, r)
			expect(t, r, text, c.want, "Left out of the baseline")
			if strings.Contains(text, "is incomplete: it is empty") != (c.want == verdict.Invalid) || Document(r) == nil {
				t.Errorf("%s: %s", name, text)
			}
		}
	}
}
