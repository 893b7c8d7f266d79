package verdict

import (
	"math"
	"slices"
)

// FullBlocks is the number of blocks in a launch with FullWarmup warm-ups or more.
const FullBlocks = 3

// shortfall is about how many more launches would settle an arm, or 0 if that is unlikely.
type shortfall struct {
	launches int
	fresh    bool // they are a new series with more warm-ups
	atLeast  bool // there are too few so far to tell, so this is only the fewest that a verdict takes
}

func (s *study) moreLaunches(arm int) shortfall {
	const limit = 200
	units := s.arms[arm].units
	x := s.paired(units[seriesStart(units):], s.objective)
	if s.imported() && len(units) == 0 {
		x = s.unpaired(arm, s.arms[arm].baseline, s.objective)
	}
	fewest := shortfall{launches: max(MinLaunches-x.n, 0), atLeast: x.n < MinLaunches}
	// Trials made elsewhere are judged from two launches on, so their spread already says something.
	if fewest.atLeast && (!s.imported() || !x.Known()) {
		return fewest
	}
	lo, hi := x.band(s.run.Measure.Threshold)
	gap, lead := math.Abs(x.Mean), x.lead()
	if lo <= x.Mean && x.Mean <= hi {
		gap, lead = min(x.Mean-lo, hi-x.Mean), min(x.Mean-x.bias.below-lo, hi-x.Mean-x.bias.above)
	}
	alpha := s.alpha / float64(s.comparisons())
	if !s.imported() {
		alpha *= s.unspent(arm) / 3 // the rest is spread over several looks
		if units[len(units)-1].warmups() < FullWarmup && x.doubt() > 0 && lead < ClearLead {
			lead = 0
		}
	}
	if n := x.Needed(x.n, lead, alpha, limit); n > 0 {
		return shortfall{launches: max(n-x.n, 1)}
	}
	if n := x.Needed(x.n, gap, alpha, limit); n > 0 {
		return shortfall{launches: max(n, MinLaunches), fresh: true}
	}
	return fewest
}

// moreBudget is about the time that the launches of moreLaunches would take, over all open arms.
func (s *study) moreBudget(judged []judgement) int64 {
	const room = 1.25 // for launches that run late
	wall := map[int]float64{}
	for _, launch := range s.run.Launches {
		if launch.Cut == "" {
			wall[launch.Number] = float64(launch.WallMS)
		}
	}
	// Arms that last ran together will do so again, and the one that needs most decides.
	together := map[int]float64{}
	for arm, r := range s.arms {
		if s.isBaseline(arm) || judged[arm].settled() {
			continue
		}
		more := s.moreLaunches(arm)
		for _, u := range slices.Backward(r.units) {
			ms := wall[u.arm.launch]
			if ms == 0 {
				continue
			}
			if u.base.launch != u.arm.launch {
				ms += wall[u.base.launch]
			}
			if more.fresh {
				ms *= float64(max(FullWarmup, 2*u.warmups())+FullBlocks) / float64(u.warmups()+len(u.pairs))
			}
			together[u.arm.launch] = max(together[u.arm.launch], ms*float64(more.launches))
			break
		}
	}
	total := int64(0)
	for _, ms := range together {
		total += int64(room * ms)
	}
	return total
}
