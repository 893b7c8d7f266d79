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

// round gives the launches that add one observation to each arm of a group.
func (s *state) round(g group) []results.Launch {
	random := rand.New(rand.NewPCG(uint64(s.run.Measure.Seed), uint64(len(s.run.Launches))))
	shuffled := func(arms []int) []int {
		arms = slices.Clone(arms)
		random.Shuffle(len(arms), func(i, j int) { arms[i], arms[j] = arms[j], arms[i] })
		return arms
	}
	firstBlock := s.lastBlock() + 1
	launch := func(cells [][]int) results.Launch {
		var steps []results.Step
		block := firstBlock
		for i := range g.warmups + g.blocks {
			kind := results.MeasureStep
			if i < g.warmups {
				kind = results.WarmupStep
			}
			for _, cell := range cells {
				for _, arm := range shuffled(cell) {
					steps = append(steps, results.Step{Kind: kind, Arm: arm, Block: block})
				}
				block++
			}
		}
		// Checks come last, where they warm nothing and run fastest.
		for _, arm := range slices.Concat(cells...) {
			for range s.arms[arm].ChecksDue {
				steps = append(steps, results.Step{Kind: results.CheckStep, Arm: arm})
			}
		}
		return results.Launch{Steps: steps}
	}
	cells := s.cells(g)
	if !g.apart {
		return []results.Launch{launch(cells)}
	}
	order := cells[0]
	if !s.probing {
		order = shuffled(order)
	}
	var launches []results.Launch
	for _, arm := range order {
		launches = append(launches, launch([][]int{{arm}}))
	}
	return launches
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
	// An arm that is settled or invalid leaves its part of alpha to the others, as in Holm's method.
	among := 0
	for arm, st := range s.arms {
		if st.Valid && st.Baseline != arm && (!st.Settled || slices.Contains(g.arms, arm)) {
			among++
		}
	}
	last := &round[len(round)-1]
	for _, arm := range g.arms {
		n := s.series(arm, g.shape) + 1
		part := spend(n, n+later)
		if part > 0 && g.shape == quick && later > 1 && s.arms[arm].Lead > verdict.ClearLead {
			part = max(part, clearLeadPart)
		}
		share := part * s.arms[arm].Unspent
		if share > 0 {
			last.Looks = append(last.Looks, results.Look{Arm: arm, Share: share, Among: among})
		}
	}
	return round
}

// lookAt lists the lengths of a series at which it is judged. So are the last two that the budget allows.
var lookAt = []int{verdict.MinLaunches, 4, 5, 6, 9, 14, 20, 30, 45, 70, 100, 150, 250, 400, 700, 1000}

// reserve is the part of an arm's remaining alpha that is kept for a resumed run.
const reserve = 0.1

// clearLeadPart is the least part of its remaining alpha for an arm with a clear lead, which needs no long series.
const clearLeadPart = 0.4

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
