package verdict

import (
	"math"
	"slices"

	"skewlab/results"
	"skewlab/results/metric"
	"skewlab/results/stats"
)

const (
	// fewArms is the number of candidates in a cell up to which each gets its verdict.
	fewArms = 8
	// leastLag is how far an arm must be behind another, in the log of their ratio, to be set aside.
	leastLag = 0.1
)

// execution is an arm's objective in one round of a launch, whether it was counted or not.
type execution struct {
	block int // 0 for the check
	nth   int // in its JVM, from 0
	log   float64
}

// screen sets aside each open arm that has stayed behind one that may be a gain. That is no verdict,
// and it is taken back if the other arm turns out invalid or no better than the baseline.
func (s *study) screen() {
	race := s.run.Measure.Race
	if !s.run.Measure.Screen && !race || s.imported() || !metric.Of(s.objective).Is(metric.Timed) {
		return
	}
	for baseline := range s.arms {
		if !s.isBaseline(baseline) || len(s.candidates(baseline)) <= fewArms && !race {
			continue
		}
		arms, seen := s.candidates(baseline), map[int][]execution{baseline: s.executions(baseline)}
		for _, arm := range arms {
			seen[arm] = s.executions(arm)
		}
		rivals := slices.DeleteFunc(slices.Clone(arms), func(arm int) bool {
			f := s.arms[arm].objective
			lags, _ := lagsOf(seen[baseline], seen[arm])
			return f.noBetter() || f.verdict != Better && stats.Mean(lags) < leastLag
		})
		if race {
			rivals = append(rivals, baseline)
		}
		for _, arm := range arms {
			own := s.arms[arm].objective
			s.arms[arm].setAside = !own.settled() && slices.ContainsFunc(rivals, func(rival int) bool {
				// A rival with its verdict has stopped, so its rounds show nothing of how this arm went on.
				if f := s.arms[rival].objective; f.verdict == Better && own.logs {
					return own.Mean-f.Mean > leastLag
				}
				return len(seen[rival]) >= len(seen[arm]) && isBehind(seen[arm], seen[rival])
			})
			s.arms[arm].ahead = s.run.Measure.Shortlist && !own.settled() && !s.arms[arm].setAside && isAhead(seen[arm], seen[baseline])
		}
	}
}

// executions lists an arm's, but for those that were disturbed.
func (s *study) executions(arm int) []execution {
	var all []execution
	for _, launch := range s.run.Launches {
		i := slices.IndexFunc(launch.Checks, func(c results.Check) bool { return c.Arm == arm && c.MS > 0 })
		if i >= 0 && all == nil && s.objective == metric.RuntimeMS {
			all = append(all, execution{log: math.Log(float64(launch.Checks[i].MS))})
		}
	}
	for _, in := range s.arms[arm].launches {
		for i, t := range slices.Concat(in.warmups, in.ok) {
			if v, ok := value(t, s.objective); ok && v > 0 && t.Reason == "" {
				all = append(all, execution{t.Block, in.warmth() - len(in.warmups) + i, math.Log(v)})
			}
		}
	}
	return all
}

// lagsOf gives how far one arm was behind another in the later half of their rounds, and how much of that
// warm-up could explain. It gives nothing for fewer than two rounds.
func lagsOf(arm, other []execution) (lags []float64, cold float64) {
	var colds []float64
	for _, e := range arm {
		if i := slices.IndexFunc(other, func(o execution) bool { return o.block == e.block }); i >= 0 {
			lags, colds = append(lags, e.log-other[i].log), append(colds, coldness(e.nth))
		}
	}
	if len(lags) < 2 {
		return nil, 0
	}
	from := min(len(lags)/2, len(lags)-2)
	return lags[from:], stats.Mean(colds[from:])
}

func isBehind(arm, other []execution) bool {
	lags, cold := lagsOf(arm, other)
	return len(lags) > 0 && stats.Median(lags) > leastLag && stats.Mean(lags) > cold
}

// isAhead asks more than isBehind does: a lead in every one of the later rounds, of four or more.
func isAhead(arm, baseline []execution) bool {
	const fewestRounds = 4
	lags, _ := lagsOf(baseline, arm)
	return len(arm) >= fewestRounds && isBehind(baseline, arm) && slices.Min(lags) > leastLag
}
