package verdict

import (
	"slices"
	"sort"

	"skewlab/results/stats"
)

// MinLaunches is the number of launches that the first look needs, unless it goes by blocks.
const MinLaunches = 3

// look is a judgement of the launches up to and including one.
type look struct {
	launch int
	share  float64 // of the arm's alpha
	among  int     // the arms between which alpha is divided
}

// eachLook calls visit for every look of an arm that had something new to see.
func (s *study) eachLook(arm int, units []unit, visit func(look, []unit)) {
	seen := 0
	for _, l := range s.arms[arm].looks {
		n := sort.Search(len(units), func(i int) bool { return units[i].launch() > l.launch })
		start := seriesStart(units[:n])
		if n > seen && enough(units[start:n]) {
			visit(l, units[start:n])
			seen = n
		}
	}
}

// enough says that a series can be judged.
func enough(series []unit) bool {
	if !byBlocks(series) {
		return len(series) >= MinLaunches
	}
	df := 0
	for _, u := range series {
		df += len(u.pairs) - 1
	}
	return df >= stats.FewestDF
}

// alphaAt is a look's error rate, with alpha divided among some arms.
func (s *study) alphaAt(l look, among int) float64 { return s.alpha * l.share / float64(max(among, 1)) }

// update takes a later look's judgement, unless that would take back a verdict.
func (f *judgement) update(next judgement) {
	if !f.settled() || next.verdict == f.verdict {
		*f = next
	}
}

// replayObjective judges the objective of all arms, look by look. An arm that a look settles
// leaves its part of alpha to the others at that same look, as in Holm's method.
func (s *study) replayObjective() {
	type due struct {
		look
		arm int
		x   sample
	}
	byLaunch := map[int][]due{}
	for arm := range s.arms {
		r := &s.arms[arm]
		r.objective.verdict = Inconclusive
		if r.baseline < 0 || s.isBaseline(arm) {
			continue
		}
		// An arm that became invalid later still takes part, so that the others' verdicts stand.
		r.units = s.units(arm, r.baseline)
		s.eachLook(arm, r.units, func(l look, seen []unit) {
			byLaunch[l.launch] = append(byLaunch[l.launch], due{l, arm, s.paired(seen, s.objective)})
		})
	}
	for _, launch := range s.run.Launches {
		open := byLaunch[launch.Number]
		delete(byLaunch, launch.Number)
		for freed, before := 0, -1; freed > before; {
			before = freed
			open = slices.DeleteFunc(open, func(d due) bool {
				f := &s.arms[d.arm].objective
				earlier := f.settled()
				f.update(s.judge(d.x, s.alphaAt(d.look, d.among-before)))
				if f.settled() && !earlier {
					freed++
				}
				return f.settled()
			})
		}
	}
}

// unspent is the share of an arm's alpha that its looks have left.
func (s *study) unspent(arm int) float64 {
	left := 1.0
	s.eachLook(arm, s.arms[arm].units, func(l look, _ []unit) { left -= l.share })
	return max(left, 0)
}
