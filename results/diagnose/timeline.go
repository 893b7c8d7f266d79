package diagnose

import (
	"cmp"
	"slices"
	"sort"

	"skewlab/results/eventlog"
)

// Time divides the application's wall time into four parts.
type Time struct {
	WallMS       int64      `json:"wall_ms"`
	StagesMS     int64      `json:"stages_ms"`     // a task was running
	WaitingMS    int64      `json:"waiting_ms"`    // for the first executor, or in a job with none
	SchedulingMS int64      `json:"scheduling_ms"` // in a job with executors, but no task running
	DriverMS     int64      `json:"driver_ms"`     // outside any job
	Driver       DriverTime `json:"driver"`
	// SchedulerDelayMS is summed over tasks, as Spark's UI defines it. It lies within StagesMS.
	SchedulerDelayMS int64 `json:"scheduler_delay_ms"`
}

type span struct{ from, to int64 }

// busySpans gives the times in which the stage had a task running.
func (s *stage) busySpans() []span {
	spans := make([]span, 0, len(s.Tasks))
	for i := range s.Tasks {
		t := &s.Tasks[i]
		if duration(t) > 0 && !resubmitted(t) {
			spans = append(spans, span{t.Start, t.End})
		}
	}
	slices.SortFunc(spans, func(x, y span) int { return cmp.Compare(x.from, y.from) })
	merged := spans[:0]
	for _, next := range spans {
		last := len(merged) - 1
		if last >= 0 && next.from <= merged[last].to {
			merged[last].to = max(merged[last].to, next.to)
		} else {
			merged = append(merged, next)
		}
	}
	return merged
}

// edge is where a job or a stage's busy span begins (+1) or ends (-1). With step 0 it only marks a time.
type edge struct {
	at    int64
	step  int32
	stage int32 // an index, or -1 for a job
}

// divideTime also sets each stage's wallMS. Stages that overlap share the time by how many tasks each keeps running.
func (a *analysis) divideTime() Time {
	start, end := a.app.Start, a.app.Last
	var t Time
	var edges []edge
	cover := func(from, to int64, stage int) {
		if from > 0 && to > from {
			edges = append(edges, edge{from, 1, int32(stage)}, edge{to, -1, int32(stage)})
			start = min(cmp.Or(start, from), from)
		}
	}
	weights, held := make([]float64, len(a.stages)), make([]float64, len(a.stages))
	for i, s := range a.stages {
		var covered int64
		for _, busy := range s.busySpans() {
			cover(busy.from, busy.to, i)
			covered += busy.to - busy.from
		}
		weights[i] = max(ratio(s.busyMS, covered), 1)
		t.SchedulerDelayMS += sum(s.done, func(t *task) int64 {
			return max(duration(t)-t.RunMS-t.DeserializeMS-t.SerializeResultMS-t.GettingResultMS, 0)
		})
	}
	for _, job := range a.app.Jobs {
		cover(job.Start, cmp.Or(job.End, end), -1)
	}
	if start == 0 {
		return t
	}
	for _, change := range a.cores {
		edges = append(edges, edge{at: change.at, stage: -1})
	}
	edges = append(edges, edge{at: end, stage: -1})
	slices.SortFunc(edges, func(x, y edge) int { return cmp.Compare(x.at, y.at) })

	var gaps []span
	var jobs, stages int32
	var weight, perWeight float64 // perWeight is the time so far that one unit of weight has earned
	now := start
	for _, e := range edges {
		if e.at > now {
			passed := e.at - now
			noExecutor := len(a.cores) > 0 && a.cores.at(now) == 0
			switch {
			case stages > 0:
				t.StagesMS, perWeight = t.StagesMS+passed, perWeight+float64(passed)/weight
			case noExecutor && (jobs > 0 || now < a.cores[0].at && !a.local()):
				t.WaitingMS += passed
			case jobs > 0:
				t.SchedulingMS += passed
			default:
				t.DriverMS, gaps = t.DriverMS+passed, append(gaps, span{now, e.at})
			}
			now = e.at
		}
		if e.stage < 0 {
			jobs += e.step
			continue
		}
		stages, weight = stages+e.step, weight+float64(e.step)*weights[e.stage]
		held[e.stage] -= float64(e.step) * perWeight * weights[e.stage]
	}
	for i, s := range a.stages {
		s.wallMS = int64(held[i] + 0.5)
	}
	t.WallMS, t.Driver = now-start, a.divideDriver(gaps)
	return t
}

// coreCounts is the executors' cores from each time on, in order.
type coreCounts []coreCount

type coreCount struct{ at, cores int64 }

func countCores(app *eventlog.App) (counts coreCounts) {
	for _, e := range app.Executors {
		if e.Added == 0 {
			continue
		}
		cores := int64(max(e.Cores, 1))
		counts = append(counts, coreCount{e.Added, cores})
		if e.Removed > 0 {
			counts = append(counts, coreCount{max(e.Removed, e.Added), -cores})
		}
	}
	slices.SortStableFunc(counts, func(x, y coreCount) int { return cmp.Compare(x.at, y.at) })
	for i := 1; i < len(counts); i++ {
		counts[i].cores += counts[i-1].cores
	}
	return counts
}

func (c coreCounts) at(time int64) int64 {
	if i := sort.Search(len(c), func(i int) bool { return c[i].at > time }); i > 0 {
		return c[i-1].cores
	}
	return 0
}
