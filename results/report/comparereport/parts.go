package comparereport

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"skewlab/internal/format"
	"skewlab/results/compare"
)

// describeParts names the parts, and puts the largest change first.
func describeParts(parts []compare.Part) []compare.Part {
	described := []compare.Part{}
	for _, p := range parts {
		p.Name = partName(p)
		if p.Baseline != nil && p.Candidate != nil {
			p.Details = loadDetails(p.Baseline, p.Candidate, math.Abs(p.DiffMS))
		}
		described = append(described, p)
	}
	slices.SortFunc(described, func(a, b compare.Part) int {
		return cmp.Or(cmp.Compare(math.Abs(b.DiffMS), math.Abs(a.DiffMS)), strings.Compare(a.Name, b.Name))
	})
	return described
}

func partName(p compare.Part) string {
	title := func(l *compare.Load) string {
		text := fmt.Sprintf("%s %d (%s)", p.Kind, l.ID, l.Name)
		if more := math.Round(l.Count) - 1; more > 0 {
			text += fmt.Sprintf(" and %.0f more", more)
		}
		return text
	}
	switch {
	case p.Kind == "startup":
		return "start-up and the wait for the first executors"
	case p.Kind == "waiting":
		return "waiting for executors, with a stage ready and no task running"
	case p.InQueries:
		return "the driver, within queries (planning, broadcasts, commits)"
	case p.Kind == "driver":
		return "the driver, outside queries and stages"
	case p.Baseline == nil:
		return title(p.Candidate) + ", which the baseline lacks"
	case p.Candidate == nil:
		return "the baseline's " + title(p.Baseline) + ", which the candidate lacks"
	case !compare.SameName(p.Baseline.Name, p.Candidate.Name):
		return title(p.Candidate) + ", in place of the baseline's " + title(p.Baseline)
	}
	return title(p.Candidate)
}

// loadDetails names the figures that changed by enough to bear on a difference of that many ms.
func loadDetails(b, c *compare.Load, diffMS float64) []string {
	var details []string
	atOnce := func(l *compare.Load) float64 { return math.Round(l.TaskMS / max(l.MS, 1)) }
	work := math.Abs(c.TaskMS - b.TaskMS)
	for _, f := range []struct {
		noun          string
		show          func(float64) string
		from, to      float64
		factor, least float64 // the smallest change that counts, as a ratio and as an amount
	}{
		{"times run", format.Count, b.Count, c.Count, 1, 1},
		{"failed tasks", format.Count, b.FailedTasks, c.FailedTasks, 1.2, 1},
		{"rows read", format.Count, b.Rows, c.Rows, 1.1, 1},
		{"tasks", format.Count, b.Tasks, c.Tasks, 1.2, 1},
		{"task time", format.Millis, b.TaskMS, c.TaskMS, 1.1, diffMS / 4},
		{"longest task", format.Millis, b.LongestTaskMS, c.LongestTaskMS, 1.2, diffMS / 4},
		{"tasks at once", format.Count, atOnce(b), atOnce(c), 1.5, 1},
		{"GC", format.Millis, b.GCMS, c.GCMS, 1.5, max(work, diffMS) / 10},
		{"wait for shuffle data", format.Millis, b.FetchWaitMS, c.FetchWaitMS, 1.5, max(work, diffMS) / 10},
		{"spill", format.Bytes, b.SpillBytes, c.SpillBytes, 1.5, 1},
	} {
		low, high := min(f.from, f.to), max(f.from, f.to)
		if high > low*f.factor && high-low >= f.least && (f.noun != "tasks at once" || low > 0) {
			details = append(details, fmt.Sprintf("%s %s → %s", f.noun, f.show(f.from), f.show(f.to)))
		}
	}
	return details
}
