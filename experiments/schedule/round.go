package schedule

import (
	"math/rand/v2"
	"slices"

	"skewlab/results"
	"skewlab/results/verdict"
)

// cells gives a group's arms by cell, each list with its baseline first.
func (s *state) cells(g group) [][]int {
	var cells [][]int
	for _, arm := range g.arms {
		baseline := s.arms[arm].Baseline
		i := slices.IndexFunc(cells, func(cell []int) bool { return cell[0] == baseline })
		if i < 0 {
			i, cells = len(cells), append(cells, []int{baseline})
		}
		cells[i] = append(cells[i], arm)
	}
	return cells
}

// round gives the launches that add one observation to each arm of a group. Where results have yet to be checked
// and its launches cannot do that first, it gives the launch that does.
func (s *state) round(g group) []results.Launch {
	arms := slices.Concat(s.cells(g)...)
	steered := s.run.Style == results.Steered
	if due := s.checks(arms); len(due) > 0 && s.run.Style != results.OneShot && (g.apart || !steered) {
		return []results.Launch{s.checkLaunch(due)}
	}
	first := s.lastBlock() + 1
	launch := func(arms []int) results.Launch {
		course := &results.Course{Arms: arms, Warmups: g.warmups, Blocks: g.blocks, UntilAnswered: g.byBlocks}
		var l results.Launch
		if g.byBlocks {
			l.Luck = verdict.Luck
		}
		if steered && !s.cold {
			l.Course = course
			l.Steps = s.turn(&l, nil, first)
			return l
		}
		for i := range g.warmups + g.blocks {
			kind := results.MeasureStep
			if i < g.warmups {
				kind = results.WarmupStep
			}
			l.Steps = append(l.Steps, s.block(arms, kind, first+i*len(s.baselines))...)
		}
		l.Steps = append(l.Steps, s.checks(arms)...) // of an application's output
		return l
	}
	if !g.apart {
		return []results.Launch{launch(arms)}
	}
	if !s.probing {
		arms = s.shuffled(arms, first)
	}
	var launches []results.Launch
	for _, arm := range arms {
		launches = append(launches, launch([]int{arm}))
	}
	return launches
}

// checks gives the checks that some arms are due.
func (s *state) checks(arms []int) (steps []results.Step) {
	for _, arm := range arms {
		if s.arms[arm].Valid {
			steps = append(steps, slices.Repeat([]results.Step{{Kind: results.CheckStep, Arm: arm}}, s.arms[arm].ChecksDue)...)
		}
	}
	return steps
}

// checkLaunch takes the first of some checks, and all others that can share its launch.
func (s *state) checkLaunch(due []results.Step) results.Launch {
	var arms []int
	for arm, a := range s.run.Arms {
		if a.Startup == s.run.Arms[due[0].Arm].Startup {
			arms = append(arms, arm)
		}
	}
	if s.run.Style != results.Steered {
		return results.Launch{Steps: s.checks(arms)}
	}
	l := results.Launch{Course: &results.Course{Arms: arms}}
	l.Steps = s.turn(&l, nil, 0)
	return l
}

// block has each arm run once, cell by cell and in random order. Each cell gets a number of its own, from first on.
func (s *state) block(arms []int, kind results.StepKind, first int) (steps []results.Step) {
	order := s.shuffled(arms, first)
	slices.SortStableFunc(order, func(a, b int) int { return s.arms[a].Baseline - s.arms[b].Baseline })
	for _, arm := range order {
		steps = append(steps, results.Step{Kind: kind, Arm: arm, Block: first + s.cell(arm)})
	}
	return steps
}

// cell numbers the cells from 0.
func (s *state) cell(arm int) int { return slices.Index(s.baselines, s.arms[arm].Baseline) }

func (s *state) shuffled(arms []int, block int) []int {
	arms = slices.Clone(arms)
	random := rand.New(rand.NewPCG(uint64(s.run.Measure.Seed), uint64(block)))
	random.Shuffle(len(arms), func(i, j int) { arms[i], arms[j] = arms[j], arms[i] })
	return arms
}

func (s *state) lastBlock() int {
	last := 0
	for _, launch := range s.run.Launches {
		for _, step := range launch.Steps {
			last = max(last, step.Block)
		}
	}
	return last
}

// withLooks has the round's last launch look at the arms that are due. The budget is expected to
// allow `later` rounds after this one.
func (s *state) withLooks(round []results.Launch, g group, later int) []results.Launch {
	last := &round[len(round)-1]
	if !measures(last) {
		return round
	}
	// An arm that is settled or invalid leaves its part of alpha to the others, as in Holm's method.
	among := 0
	for arm, st := range s.arms {
		if st.Valid && st.Baseline != arm && (!st.Settled || slices.Contains(g.arms, arm)) {
			among++
		}
	}
	for _, arm := range g.arms {
		n := s.series(arm, g.shape) + 1
		part := spend(n, n+later)
		switch {
		case g.byBlocks && later == 0, s.run.Measure.Race && n >= g.fewest():
			part = 1 - reserve
		case g.byBlocks:
			part = byBlocksPart
		case part > 0 && g.shape == quickApart && later > 1 && s.arms[arm].Lead > verdict.ClearLead:
			part = max(part, clearLeadPart)
		}
		share := part * s.arms[arm].Unspent
		if share > 0 {
			last.Looks = append(last.Looks, results.Look{Arm: arm, Share: share, Among: among})
		}
	}
	return round
}

// measures reports whether a launch is to give trials.
func measures(l *results.Launch) bool {
	if l.Course != nil {
		return l.Course.Blocks > 0
	}
	return l.Steps[0].Kind != results.CheckStep
}

// lookAt lists the lengths of a series at which it is judged. So are the last two that the budget allows.
var lookAt = []int{verdict.MinLaunches, 4, 5, 6, 9, 14, 20, 30, 45, 70, 100, 150, 250, 400, 700, 1000}

// reserve is the part of an arm's remaining alpha that is kept for a resumed run.
const reserve = 0.1

// clearLeadPart is the least part of its remaining alpha for an arm with a clear lead, which needs no long series.
const clearLeadPart = 0.4

// byBlocksPart is the part of its remaining alpha for each launch that could settle an arm by itself.
const byBlocksPart = 0.5

// spend is the part of an arm's remaining alpha for the look after launch n, of an expected `last`.
func spend(n, last int) float64 {
	weight := func(n int) float64 {
		switch {
		case n < verdict.MinLaunches:
			return 0
		case n == last:
			return 3
		case n == last-1 || slices.Contains(lookAt, n):
			return min(1, 20/float64(n)) // few runs get far
		}
		return 0
	}
	if weight(n) == 0 {
		return 0
	}
	total := weight(last)
	if n < last {
		total += weight(last - 1)
	}
	for _, m := range lookAt {
		if m >= n && m < last-1 {
			total += weight(m)
		}
	}
	return (1 - reserve) * weight(n) / total
}
