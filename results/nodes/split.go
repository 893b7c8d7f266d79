package nodes

import (
	"cmp"
	"slices"
	"strings"

	"skewlab/internal/lists"
	"skewlab/results/eventlog"
)

// Split divides time by what the tasks themselves say of it.
type Split struct {
	CPU      float64 `json:"cpu"`
	GC       float64 `json:"gc"`
	Fetch    float64 `json:"fetch_wait"` // for shuffle blocks from other executors
	Blocked  float64 `json:"blocked"`    // off the CPU, for a reason that only the host can show
	Overhead float64 `json:"overhead"`   // outside the task's own code
}

func (s *Split) add(other Split, weight float64) {
	s.CPU += other.CPU * weight
	s.GC += other.GC * weight
	s.Fetch += other.Fetch * weight
	s.Blocked += other.Blocked * weight
	s.Overhead += other.Overhead * weight
}

// splitOf gives shares of a task's duration. Its figures overlap, as a pause does a fetch, so each takes from what is left.
func splitOf(t *eventlog.Task, gcPauses bool) (s Split) {
	took := float64(t.End - t.Start)
	left := min(float64(max(t.RunMS, 0))/took, 1)
	s.Overhead = 1 - left
	take := func(ms float64) float64 {
		part := min(max(ms, 0)/took, left)
		left -= part
		return part
	}
	s.CPU = take(float64(t.CPUNS) / 1e6)
	if gcPauses {
		s.GC = take(float64(t.GCMS))
	}
	if t.RemoteReadBytes > 0 { // else it waited for its own disk
		s.Fetch = take(float64(t.FetchWaitMS))
	}
	s.Blocked = left
	return s
}

// gcPauses reports whether the tasks' GC time is time in which they stood still.
// ZGC and Shenandoah also count their work beside the tasks.
func gcPauses(app *eventlog.App) bool {
	for key, value := range app.Settings {
		if strings.HasSuffix(key, "JavaOptions") && lists.AnyIn(value, "+UseZGC", "+UseShenandoahGC") {
			return false
		}
	}
	return true
}

// wallShares gives each task's share of the stage's wall time. Tasks that run together share each moment,
// so a straggler that runs alone outweighs a thousand that are soon done.
func wallShares(tasks []*eventlog.Task) []float64 {
	type edge struct {
		at         int64
		task, step int
	}
	edges := make([]edge, 0, 2*len(tasks))
	for i, t := range tasks {
		edges = append(edges, edge{t.Start, i, 1}, edge{t.End, i, -1})
	}
	slices.SortFunc(edges, func(a, b edge) int { return cmp.Compare(a.at, b.at) })
	shares := make([]float64, len(tasks))
	var earned, wall float64 // earned is what a task would have had that ran all along
	running := 0
	for i, e := range edges {
		if running > 0 {
			passed := float64(e.at - edges[i-1].at)
			earned, wall = earned+passed/float64(running), wall+passed
		}
		running += e.step
		shares[e.task] -= float64(e.step) * earned
	}
	for i := range shares {
		shares[i] /= wall
	}
	return shares
}
