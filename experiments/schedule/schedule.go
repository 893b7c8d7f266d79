// Package schedule picks a run's next launch from what the run has shown so far. It is pure: the
// same run gives the same launch. docs/method.md explains its choices.
package schedule

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"skewlab/results"
	"skewlab/results/metric"
	"skewlab/results/verdict"
)

// Next gives the next launch, or nil and why the run stops.
func Next(run *results.Run) (next *results.Launch, stop string) {
	s := newState(run)
	queue := s.queue()
	if len(queue) > 0 {
		if s.clock.launch(queue[0]) > s.left {
			return nil, s.outOfBudget(s.groups())
		}
		return s.enqueue(queue), ""
	}
	groups := s.groups()
	if len(groups) == 0 {
		return nil, s.finished()
	}
	affordable := s.affordable(groups)
	// The group with the fewest launches goes first, so that all share the budget.
	slices.SortStableFunc(affordable, func(a, b group) int { return a.turns - b.turns })
	for _, g := range affordable {
		// A launch that was wholly disturbed is made again. One that counts in part has its lost blocks made up.
		if !g.apart && s.lostBlocks() > 0 && s.lastCounted() && run.Style != results.Steered {
			g.blocks += min(s.lostBlocks(), g.blocks)
		}
		// A smaller last launch is worth more than time left over.
		for ; len(g.arms) > 0; g = s.smaller(g) {
			cost := s.cost(g)
			if cost*slack <= s.left {
				// Alpha is kept only for launches that will fit even if this one runs late.
				later := s.roundsIn(s.left-slack*slack*cost, affordable)
				return s.enqueue(s.withLooks(s.round(g), g, later)), ""
			}
		}
	}
	return nil, s.outOfBudget(groups)
}

// Remaining is at most how long the run has left.
func Remaining(run *results.Run) time.Duration {
	s := newState(run)
	if len(s.queue()) == 0 && len(s.groups()) == 0 {
		return 0
	}
	return duration(max(s.left, 0))
}

// slack is the room that a launch needs beyond its expected time.
const slack = 1.03

// state is a run between two launches. Times are in milliseconds.
type state struct {
	run       *results.Run
	arms      []verdict.Standing
	baselines []int
	turns     []int // how many launches ran each arm to its end
	clock     clock
	left      float64
	cold      bool
	// disturbed holds the trials of the last launch that must be run again.
	disturbed []results.Trial
	probing   bool // one cold trial is to show whether the job is long
}

const (
	// longJob is the first execution's time from which mode auto runs cold.
	longJob = 30_000
	// probeBudget is the budget up to which a long job could get no verdict, so that none is looked for.
	probeBudget = 5 * 60_000
)

func newState(run *results.Run) *state { return stateOf(run, verdict.Standings(run)) }

func stateOf(run *results.Run, standings []verdict.Standing) *state {
	s := &state{
		run: run, arms: standings, turns: make([]int, len(run.Arms)),
		clock: newClock(run), left: float64(run.Measure.BudgetMS - run.SpentMS()),
	}
	for arm, st := range standings {
		if st.Baseline == arm {
			s.baselines = append(s.baselines, arm)
		}
	}
	counted := make([]int, len(run.Arms))
	wasDisturbed := map[int]bool{} // such a launch is no turn, since it says nothing of an arm
	for _, t := range run.Trials {
		if t.Status == results.Disturbed {
			wasDisturbed[t.Launch] = true
			if t.Launch == len(run.Launches) {
				s.disturbed = append(s.disturbed, t)
			}
		}
	}
	for i, launch := range run.Launches {
		for _, step := range launch.Steps {
			if launch.Cut == "" && !wasDisturbed[launch.Number] && counted[step.Arm] <= i {
				s.turns[step.Arm]++
				counted[step.Arm] = i + 1
			}
		}
	}
	switch run.Measure.Mode {
	case "cold":
		s.cold = true
	case "warm":
	default:
		first := firstMS(run)
		checksFirst := slices.ContainsFunc(standings, func(st verdict.Standing) bool { return st.ChecksDue > 0 })
		s.probing = first == 0 && run.Measure.BudgetMS > probeBudget && !checksFirst
		s.cold = s.probing || first >= longJob
	}
	return s
}

// firstMS is how long the job took when it first ran, or 0 if it has not.
func firstMS(run *results.Run) float64 {
	ran := func(t results.Trial) bool { return t.Status == results.OK || t.Status == results.Warmup }
	trial := slices.IndexFunc(run.Trials, ran)
	for _, launch := range run.Launches {
		if trial >= 0 && run.Trials[trial].Launch < launch.Number {
			break
		}
		if len(launch.Checks) > 0 && launch.Checks[0].MS > 0 && launch.Steps[0].Kind == results.CheckStep {
			return float64(launch.Checks[0].MS) / checkCost
		}
	}
	if trial < 0 {
		return 0
	}
	return run.Trials[trial].Metrics[metric.RuntimeMS]
}

// queue is what is left of the round that the last launch belongs to.
func (s *state) queue() []results.Launch {
	if len(s.run.Launches) == 0 || s.blockIsLost() {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(s.run.Launches[len(s.run.Launches)-1].Queue), func(l results.Launch) bool {
		invalid := func(step results.Step) bool {
			return step.Arm < 0 || step.Arm >= len(s.arms) || !s.arms[step.Arm].Valid
		}
		return len(l.Steps) == 0 || slices.ContainsFunc(l.Steps, invalid) ||
			s.cold != (l.Steps[0].Kind == results.MeasureStep)
	})
}

// blockIsLost reports that the last launch was wholly disturbed, and that its round had better start
// anew: the other launches would lack their baseline, or nothing of the block has been kept so far.
func (s *state) blockIsLost() bool {
	if len(s.disturbed) == 0 || s.lastCounted() {
		return false
	}
	lost := s.disturbed[0]
	kept := func(t results.Trial) bool { return t.Block == lost.Block && t.Status == results.OK }
	return lost.Arm == results.Baseline || !slices.ContainsFunc(s.run.Trials, kept)
}

// lostBlocks is the number of the last launch's blocks that were disturbed.
func (s *state) lostBlocks() int {
	return len(slices.CompactFunc(slices.Clone(s.disturbed), func(a, b results.Trial) bool { return a.Block == b.Block }))
}

// lastCounted reports whether any trial of the last launch counts.
func (s *state) lastCounted() bool {
	return slices.ContainsFunc(s.run.Trials, func(t results.Trial) bool {
		return t.Launch == len(s.run.Launches) && t.Status == results.OK
	})
}

// enqueue makes the first of some launches the next one, with the others in its queue.
func (s *state) enqueue(launches []results.Launch) *results.Launch {
	next := launches[0]
	next.Number = len(s.run.Launches) + 1
	if len(launches) > 1 {
		next.Queue = launches[1:]
	}
	return &next
}

// affordable keeps as many groups as the budget can bring to their first look.
func (s *state) affordable(groups []group) []group {
	var kept []group
	left := s.left
	for _, g := range groups {
		least := s.leastCost(g)
		if least <= left {
			kept, left = append(kept, g), left-least
		}
	}
	return kept
}

// smaller takes a block from a group or, with one left, the arm that is furthest from a verdict.
func (s *state) smaller(g group) group {
	if g.blocks > g.fewestBlocks() {
		g.blocks--
		return g
	}
	least := slices.MinFunc(g.arms, func(a, b int) int { return cmp.Compare(s.lead(a), s.lead(b)) })
	g.arms = slices.DeleteFunc(slices.Clone(g.arms), func(arm int) bool { return arm == least })
	return g
}

// fewestBlocks is what a launch needs for its look.
func (sh shape) fewestBlocks() int {
	if sh.byBlocks {
		return quick.blocks
	}
	return 1
}

// lead is how near an arm is to a verdict. One that has its verdict comes last.
func (s *state) lead(arm int) float64 {
	if s.arms[arm].Settled {
		return math.Inf(-1)
	}
	return s.arms[arm].Lead
}

// leastCost is the time to a group's next possible look, with the fewest blocks. Once all its
// arms have had a look, one with a clear lead may go on alone.
func (s *state) leastCost(g group) float64 {
	due := g.fewest() - s.launches(g)
	g.blocks = g.fewestBlocks()
	for due <= 0 && len(g.arms) > 1 && s.clearLeads(g) > 0 {
		g = s.smaller(g)
	}
	return s.cost(g) * float64(max(due, 1))
}

func (s *state) clearLeads(g group) int {
	n := 0
	for _, arm := range g.arms {
		if s.lead(arm) > verdict.ClearLead {
			n++
		}
	}
	return n
}

// roundsIn is how many rounds of every group fit in some time. The last has the fewest blocks, and half of
// the arms with a clear lead are expected to be settled by then.
func (s *state) roundsIn(ms float64, groups []group) int {
	whole, last := 0.0, 0.0
	for _, g := range groups {
		whole += s.cost(g)
		g.blocks = g.fewestBlocks()
		for range s.clearLeads(g) / 2 {
			g = s.smaller(g)
		}
		last += slack * s.cost(g)
	}
	return max(0, 1+int(math.Floor((ms-last)/whole)))
}

// finished says why no arm is worth another launch.
func (s *state) finished() string {
	valid, open, stalled, aside := 0, 0, 0, 0
	for arm, st := range s.arms {
		if st.Valid && st.Baseline != arm {
			valid++
			switch {
			case st.SetAside:
				aside++
			case s.stalled(arm):
				stalled++
			case !st.Settled:
				open++
			}
		}
	}
	switch {
	case valid == 0:
		return "no valid arm is left to compare"
	case stalled > 0:
		return "launches keep ending without the trials or checksums that a verdict needs"
	case open > 0 && s.run.Measure.Race:
		return "it is a race, and each arm has had its turn"
	case open > 0:
		return "the differences still open are small enough to be warm-up, " +
			"and the budget left is too short for longer launches"
	case aside > 0:
		return "every arm is settled or set aside"
	}
	return "every arm is settled"
}

func (s *state) outOfBudget(groups []group) string {
	needed, looked := float64(s.run.Measure.BudgetMS)-s.left, false
	for _, g := range groups {
		needed += slack * s.cost(g) * float64(max(g.fewest()-s.launches(g), 1))
	}
	for _, st := range s.arms {
		looked = looked || st.Settled || st.Launches >= verdict.MinLaunches || st.Launches > 0 && st.Unspent < 1
	}
	if looked {
		return "the budget is spent"
	}
	tooSmall := fmt.Sprintf("the budget of %s is too small for any verdict", duration(float64(s.run.Measure.BudgetMS)))
	if slices.Max(s.clock.trial) == 0 {
		return tooSmall + "; it ended before a trial could be timed"
	}
	roundedUp := (duration(needed) + 10*time.Second).Truncate(10 * time.Second)
	return fmt.Sprintf("%s; the first would take a budget of about %s", tooSmall, roundedUp)
}

func duration(ms float64) time.Duration { return time.Duration(ms * float64(time.Millisecond)) }
