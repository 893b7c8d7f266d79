package machine

import (
	"cmp"
	"slices"
	"time"
)

const (
	// margin is the share of its cores that a trial may lose beyond what is usual.
	margin = 0.1
	// patience is how long a machine must have been watched before its load is taken as usual.
	patience = 30 * time.Second
	// The usual load is that of the last memory, or of the last fewestLoads if they took longer.
	memory      = 90 * time.Second
	fewestLoads = 8
)

// Gauge follows the load through a run. It holds each trial against the quietest quarter of the recent past,
// so that a burst is left out, and a machine that is never quiet still gives trials.
type Gauge struct {
	recent  []period
	watched time.Duration
}

type period struct {
	took time.Duration
	free float64
}

// judge takes in a load on a Spark that wants some cores, and says what disturbed a trial under it, or "".
func (g *Gauge) judge(load Load, wanted int) string {
	free := load.Free(wanted)
	g.recent, g.watched = append(g.recent, period{load.Took, free}), g.watched+load.Took
	for len(g.recent) > fewestLoads && g.watched-g.recent[0].took >= memory {
		g.recent, g.watched = g.recent[1:], g.watched-g.recent[0].took
	}
	switch {
	case free >= g.usual()-margin:
		return ""
	case load.Paging*float64(wanted) > max(load.Others, load.Stolen):
		return "the machine was short of memory"
	case load.Stolen > load.Others:
		return "the host gave this machine's cores to other virtual machines"
	}
	return "other processes took some of the machine's cores"
}

// usual is the share that was free in the quietest quarter of the recent time.
func (g *Gauge) usual() float64 {
	if g.watched < patience {
		return 1
	}
	left := g.watched / 4
	for _, p := range slices.SortedFunc(slices.Values(g.recent), func(a, b period) int { return cmp.Compare(b.free, a.free) }) {
		left -= p.took
		if left <= 0 {
			return p.free
		}
	}
	return 1
}
