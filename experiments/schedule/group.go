package schedule

import (
	"math"
	"slices"

	"skewlab/results"
	"skewlab/results/stats"
	"skewlab/results/verdict"
)

// group is the arms that run together in one round, each beside its baseline.
type group struct {
	arms  []int // without the baselines
	apart bool  // each arm, and their one baseline, has a launch of its own
	turns int   // the fewest launches that any of them has had
	shape
}

// shape is the number of times that a launch executes each arm. A check that comes first is one of its warm-ups.
type shape struct {
	warmups, blocks int
	byBlocks        bool // its looks take their error from the blocks, so one launch can be enough
}

var (
	coldShape = shape{0, 1, false}
	// quick launches settle the differences that are too large to be warm-up or a launch's luck.
	// One that is steered goes on from these blocks for as long as that pays.
	quick      = shape{2, stats.FewestDF + 1, true}
	quickFixed = shape{2, 6, true}
	// quickApart is for arms with launches of their own, where each launch is one observation.
	quickApart = shape{3, 2, false}
	// thorough launches settle the rest.
	thorough = shape{verdict.FullWarmup, verdict.FullBlocks, false}
)

// fewest is the number of launches that a verdict takes.
func (sh shape) fewest() int {
	if sh.byBlocks {
		return 1
	}
	return verdict.MinLaunches
}

const (
	mostWarmups = 20
	mostWasted  = 4 // launches that may bring an arm nothing before it is given up
)

// stalled says that an arm's launches end well and yet bring it no nearer to a verdict.
func (s *state) stalled(arm int) bool {
	st := s.arms[arm]
	return !st.Settled && s.turns[arm] >= mostWasted && (st.Launches == 0 || st.Unchecked)
}

// groups gives the arms that are worth another launch.
func (s *state) groups() []group {
	type key struct {
		apart bool
		with  int // the baseline if apart, or else the start-up settings
	}
	var groups []group
	index := map[key]int{}
	for arm, st := range s.arms {
		done := st.SetAside || st.Ahead || st.Settled && st.SaltLaunches == 0 || s.run.Measure.Race && (st.Settled || st.Unspent < 1)
		if !st.Valid || st.Baseline == arm || s.stalled(arm) || st.Unspent < 1e-9 || done {
			continue
		}
		k := key{with: s.run.Arms[arm].Startup}
		if s.cold || k.with != s.run.Arms[st.Baseline].Startup {
			k = key{true, st.Baseline}
		}
		i, ok := index[k]
		if !ok {
			i, index[k], groups = len(groups), len(groups), append(groups, group{apart: k.apart, turns: math.MaxInt})
		}
		groups[i].arms, groups[i].turns = append(groups[i].arms, arm), min(groups[i].turns, s.turns[arm])
	}
	budget := s.left / float64(len(groups))
	for i := range groups {
		groups[i] = s.plan(groups[i], budget)
	}
	return slices.DeleteFunc(groups, func(g group) bool { return len(g.arms) == 0 })
}

// plan gives a group its shape, and drops the arms that its part of the budget could not decide.
func (s *state) plan(all group, budget float64) group {
	open := all
	open.arms = slices.DeleteFunc(slices.Clone(all.arms), func(arm int) bool { return s.arms[arm].Settled })
	fits := func(g group, launches int) bool {
		return slack*s.cost(g)*float64(max(launches-s.launches(g), 1)) <= budget
	}
	warmups, blocks, saltLaunches := 0, 0, 0
	for _, arm := range all.arms {
		st := s.arms[arm]
		warmups, blocks = max(warmups, st.Warmups), max(blocks, st.BestBlocks)
		saltLaunches = max(saltLaunches, st.SaltLaunches)
	}
	// shaped is the open arms in a shape. The settled salt factors join them, if the budget can show which is best.
	shaped := func(sh shape) group {
		all.shape, open.shape = sh, sh
		if saltLaunches > 0 && fits(all, saltLaunches) {
			return all
		}
		// Too few launches would give wide intervals, however many blocks each had.
		for open.blocks > thorough.blocks && !fits(open, 2*verdict.MinLaunches) {
			open.blocks--
		}
		return open
	}
	some := func(holds func(verdict.Standing) bool) bool {
		return slices.ContainsFunc(open.arms, func(arm int) bool { return holds(s.arms[arm]) })
	}
	if s.cold {
		return shaped(coldShape)
	}
	if warmups >= thorough.warmups {
		drifting := some(func(st verdict.Standing) bool { return st.Drifting })
		longer := shaped(shape{2 * warmups, blocks, false})
		if drifting && longer.warmups <= mostWarmups && fits(longer, 2*verdict.MinLaunches) {
			return longer
		}
		return shaped(shape{warmups, blocks, false})
	}
	promising := some(func(st verdict.Standing) bool {
		return st.Launches == 0 || st.Lead > verdict.ClearLead && st.Launches < verdict.MostQuick
	})
	hopeful := some(func(st verdict.Standing) bool { return st.Lead > 0 })
	// A quick series that may yet succeed is given up only for a thorough one of some length.
	wanted := verdict.MinLaunches
	if hopeful {
		wanted *= 2
	}
	g := shaped(shape{thorough.warmups, blocks, false})
	if !promising && len(g.arms) > 0 && fits(g, wanted) {
		return g
	}
	switch {
	case all.apart || warmups == quickApart.warmups: // a series goes on as it began
		open.shape = quickApart
	case s.run.Style == results.Steered:
		open.shape = quick
	default:
		open.shape = quickFixed
	}
	// Launches of the control alone still narrow the noise floor, which is all that it is for.
	onlyControl := len(s.arms) == 2 && s.run.Arms[1].Name == results.Control
	if !hopeful && !onlyControl && s.launches(open) >= verdict.MinLaunches {
		return group{}
	}
	return open
}

// series is the number of an arm's launches that a launch of this shape would add to.
func (s *state) series(arm int, sh shape) int {
	if s.arms[arm].Warmups != sh.warmups {
		return 0
	}
	return s.arms[arm].Launches
}

// launches is the shortest series in a group.
func (s *state) launches(g group) int {
	least := math.MaxInt
	for _, arm := range g.arms {
		least = min(least, s.series(arm, g.shape))
	}
	return least
}
