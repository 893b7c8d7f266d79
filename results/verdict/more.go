package verdict

import (
	"math"
	"slices"

	"skewlab/results/stats"
)

// The fewest and the most blocks of a launch with FullWarmup warm-ups or more.
const (
	FullBlocks = 3
	mostBlocks = 10
)

// bestBlocks is the number from which another launch tells more than another block. Blocks average out
// noise, and only launches average out luck, at the price of a start and its warm-ups.
func (x sample) bestBlocks() int {
	if !x.logs {
		return FullBlocks
	}
	const startInBlocks = 6
	return min(max(FullBlocks, int(math.Sqrt(startInBlocks)*x.noise/usualLuck)), mostBlocks)
}

// warmed is the sample as one fully warmed launch would give it, for a series that has yet to be run.
func (x sample) warmed() stats.Estimate {
	const ofMedian = 1.2 // its error, beside a mean's
	luck := x.luck * usualLuck / Luck
	return stats.Estimate{Mean: x.Mean, SE: math.Hypot(luck, ofMedian*x.noise/math.Sqrt(float64(x.bestBlocks()))), DF: 1}
}

// blocksToSettle is how many more blocks in its last launch would settle an arm whose estimate holds, or 0 if too many.
func (s *study) blocksToSettle(arm int) int {
	const limit = 10
	f := s.arms[arm].objective
	if f.blocks == nil || f.alpha == 0 {
		return 0
	}
	for more := 1; more <= limit; more++ {
		x, grown := f.sample, f.blocks.Grown(more)
		x.blocks, x.Estimate = &grown, grown.Estimate(x.luck)
		if s.judge(x, f.alpha).settled() {
			return more
		}
	}
	return 0
}

// shortfall is about how many more launches would settle an arm, or 0 if that is unlikely.
type shortfall struct {
	launches int
	blocks   int  // of each, where they are a new series with more warm-ups
	atLeast  bool // there are too few so far to tell, so this is only the fewest that a verdict takes
}

func (s *study) moreLaunches(arm int) shortfall {
	const limit = 200
	units := s.arms[arm].units
	series := units[seriesStart(units):]
	x := s.paired(series, s.objective)
	if s.imported() && len(units) == 0 {
		x = s.unpaired(arm, s.arms[arm].baseline, s.objective)
	}
	fewest := shortfall{launches: max(MinLaunches-x.n, 0), atLeast: x.n < MinLaunches}
	if byBlocks(series) || x.n == 0 && s.sharesLaunches(arm) {
		fewest = shortfall{launches: 1, atLeast: !x.Known()}
	}
	// Trials made elsewhere are judged from two launches on, so their spread already says something.
	if fewest.atLeast && (!s.imported() || !x.Known()) {
		return fewest
	}
	lo, hi := x.band(s.run.Measure.Threshold)
	gap, lead := math.Abs(x.Mean), x.lead()
	if lo <= x.Mean && x.Mean <= hi {
		gap, lead = min(x.Mean-lo, hi-x.Mean), min(x.Mean-x.bias.below-lo, hi-x.Mean-x.bias.above)
		// An estimate that lies near the threshold by chance says little of how near the truth does.
		gap = max(gap, min(x.usual().SE, hi))
	}
	alpha := s.alpha / float64(s.comparisons())
	if !s.imported() {
		alpha *= s.unspent(arm) / 3 // the rest is spread over several looks
		if series[0].warmups() < FullWarmup && x.doubt() > 0 && lead < ClearLead {
			lead = 0
		}
	}
	if byBlocks(series) {
		return x.moreByBlocks(lead, gap, alpha, limit)
	}
	if n := x.Needed(x.n, lead, alpha, limit); n > 0 {
		return shortfall{launches: max(n-x.n, 1)}
	}
	if n := x.Needed(x.n, gap, alpha, limit); n > 0 {
		return shortfall{launches: max(n, MinLaunches), blocks: x.bestBlocks()}
	}
	return fewest
}

// moreByBlocks goes on with the series while that can soon settle it, and else starts one that is fully warmed.
func (x sample) moreByBlocks(lead, gap, alpha float64, limit int) shortfall {
	for n := x.n + 1; n <= MostQuick && lead > 0 && alpha > 0; n++ {
		shrunk := math.Sqrt(float64(x.n) / float64(n))
		if shrunk*x.Margin(alpha) < math.Abs(x.Mean) && shrunk*x.usual().Margin(2*alpha) < lead {
			return shortfall{launches: n - x.n}
		}
	}
	if n := x.warmed().Needed(1, gap, alpha, limit); n > 0 {
		return shortfall{launches: max(n, MinLaunches), blocks: x.bestBlocks()}
	}
	return shortfall{}
}

// MostQuick is the number of quick launches after which thorough ones are preferred.
const MostQuick = 6

// sharesLaunches says that an arm runs warm beside its baseline, as far as is known before it has run.
func (s *study) sharesLaunches(arm int) bool {
	return !s.imported() && s.run.Measure.Mode != "cold" && s.run.Arms[arm].Startup == s.run.Arms[s.arms[arm].baseline].Startup
}

// moreBudget is about the time that the launches of moreLaunches would take, over all open arms.
func (s *study) moreBudget(judged []judgement) int64 {
	const room = 1.25 // for launches that run late
	wall := map[int]float64{}
	for _, launch := range s.run.Launches {
		if launch.Cut == "" || launch.Course != nil { // one that is steered has no planned length
			wall[launch.Number] = float64(launch.WallMS)
		}
	}
	// Arms that last ran together will do so again, and the one that needs most decides.
	together := map[int]float64{}
	for arm, r := range s.arms {
		if s.isBaseline(arm) || judged[arm].settled() || r.setAside {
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
			if more.blocks > 0 {
				ms *= float64(max(FullWarmup, 2*u.warmups())+more.blocks) / float64(u.warmups()+len(u.pairs))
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
