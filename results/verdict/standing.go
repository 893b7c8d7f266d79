package verdict

import (
	"math"

	"skewlab/results"
	"skewlab/results/metric"
)

// Standing is what the schedule needs to know of an arm.
type Standing struct {
	Baseline  int  // index of its baseline; its own, if it is one
	Valid     bool // nothing rules out a verdict
	Settled   bool // the objective has its verdict
	SetAside  bool // it fell behind another arm
	Ahead     bool // it left the baseline behind in a race
	ChecksDue int  // checksums still to be taken of this arm
	Unchecked bool // its result has yet to be compared with the baseline's

	// The latest series: the launches at the end that had equally many warm-ups.
	Launches int
	Warmups  int
	// Lead is how far the log of its ratio lies from 0, less what warm-up could explain.
	// It is infinite for an objective that warm-up does not move.
	Lead     float64
	Doubt    float64 // the standard error that noise gave it in its last launch
	Drifting bool    // its ratio was shown to be still moving
	Ratio    float64 // its estimate against the baseline; 0 while there is none
	// BestBlocks is the number from which another launch tells more than another block.
	BestBlocks int
	// BlocksToSettle is about how many more in its last launch would settle it, or 0 if too many.
	BlocksToSettle int

	Unspent float64 // the share of its alpha that is left
	// SaltLaunches is about how long a fully warmed series must be to choose between this salt factor
	// and the others. It is 0 when there is nothing to choose, or no hope of it.
	SaltLaunches int
}

// Standings gives each arm's standing on the objective. It is much cheaper than Analyze.
func Standings(run *results.Run) []Standing {
	s := newStudy(run)
	standings, judged := make([]Standing, len(s.arms)), make([]judgement, len(s.arms))
	for arm, r := range s.arms {
		st := &standings[arm]
		*st = Standing{Baseline: r.baseline, Valid: s.valid(arm), Unchecked: r.unchecked, ChecksDue: s.checksDue(arm)}
		st.SetAside, st.Ahead, st.BestBlocks = r.setAside, r.ahead, FullBlocks
		if !st.Valid || s.isBaseline(arm) {
			continue
		}
		units := r.units
		st.Unspent = s.unspent(arm)
		if len(units) == 0 {
			continue
		}
		judged[arm] = s.find(arm, s.objective)
		x := s.paired(units[seriesStart(units):], s.objective)
		st.Settled = judged[arm].settled() && !s.imported()
		st.Launches, st.Warmups = x.n, units[len(units)-1].warmups()
		st.Lead, st.Drifting = x.lead(), x.bias.drifting
		st.BestBlocks, st.BlocksToSettle = x.bestBlocks(), s.blocksToSettle(arm)
		st.Doubt = x.noise / math.Sqrt(float64(len(units[len(units)-1].pairs)))
		if x.base > 0 {
			st.Ratio = x.asRatio(x.Mean)
		}
		if !x.logs || !metric.Of(s.objective).Is(metric.Timed) {
			st.Lead = math.Inf(1)
		}
	}
	for baseline := range s.arms {
		if !s.isBaseline(baseline) {
			continue
		}
		choice := s.chooseSalt(baseline, judged)
		if len(choice.open) > 1 {
			launches := s.launchesToChoose(choice)
			for _, arm := range choice.open {
				standings[arm].SaltLaunches = launches
			}
		}
	}
	return standings
}
