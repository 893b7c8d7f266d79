package verdict

import "math"

// judgement is a sample, judged.
type judgement struct {
	sample
	alpha   float64 // of its look; 0 before the first
	lo, hi  float64 // the interval, if there was a look
	verdict Verdict
}

func (f judgement) settled() bool { return f.verdict != Inconclusive }

// noBetter says that a gain was ruled out.
func (f judgement) noBetter() bool { return f.verdict == Worse || f.verdict == Same }

// band is the range of effects that do not matter.
func (x sample) band(threshold float64) (lo, hi float64) {
	if x.logs {
		return math.Log1p(-min(threshold, 1)), math.Log1p(threshold)
	}
	margin := max(threshold*x.base, x.negligible)
	return -margin, margin
}

// judge gives a sample its interval and verdict. With alpha 0 only an exact counter gets them.
func (s *study) judge(x sample, alpha float64) judgement {
	f := judgement{sample: x, lo: x.Mean, hi: x.Mean, verdict: Inconclusive}
	if !x.exact {
		if alpha == 0 || !x.Known() {
			return f
		}
		f.alpha = alpha
		f.lo, f.hi = x.Mean-x.reach(x.bias.below, alpha), x.Mean+x.reach(x.bias.above, alpha)
	}
	lower, higher := Better, Worse
	if x.moreIsBetter {
		lower, higher = Worse, Better
	}
	switch lo, hi := x.band(s.run.Measure.Threshold); {
	case f.lo >= lo && f.hi <= hi:
		f.verdict = Same
	case f.hi < 0 && x.Mean < lo:
		f.verdict = lower
	case f.lo > 0 && x.Mean > hi:
		f.verdict = higher
	}
	return f
}

// find judges one metric of an arm. It replays the recorded looks, so launches after the last one
// change nothing, and a verdict once given stands.
func (s *study) find(arm int, name string) judgement {
	units := s.arms[arm].units
	if s.imported() {
		x := s.paired(units, name)
		if len(units) == 0 {
			x = s.unpaired(arm, s.arms[arm].baseline, name)
		}
		return s.judge(x, s.alpha/float64(s.comparisons()))
	}
	f := s.arms[arm].objective
	if name != s.objective {
		// An arm that is settled on the objective frees no alpha for another metric.
		f = judgement{verdict: Inconclusive}
		s.eachLook(arm, units, func(l look, seen []unit) {
			f.update(s.judge(s.paired(seen, name), s.alphaAt(l, max(l.among, s.comparisons()))))
		})
	}
	if f.alpha == 0 && !f.exact {
		f = s.judge(s.paired(units[seriesStart(units):], name), 0)
	}
	if s.arms[arm].unchecked {
		f = judgement{sample: f.sample, verdict: Inconclusive}
		f.exact = false
	}
	return f
}

// comparisons counts the valid arms that are not baselines.
func (s *study) comparisons() int {
	n := 0
	for arm := range s.arms {
		if s.valid(arm) && !s.isBaseline(arm) {
			n++
		}
	}
	return max(n, 1)
}

// reported puts a judgement in the report's terms. Its p-value is scaled to be read against the run's alpha.
func (s *study) reported(f judgement) Metric {
	m := Metric{Verdict: f.verdict, Exact: f.exact, Launches: f.n}
	if f.n == 0 {
		return m
	}
	m.Baseline, m.Candidate, m.Diff = &f.base, &f.arm, new(f.arm-f.base)
	ratio := f.asRatio
	bounded := f.exact || f.alpha > 0
	if f.base > 0 {
		m.Ratio = new(ratio(f.Mean))
		if bounded {
			m.CI = &[2]float64{ratio(f.lo), ratio(f.hi)}
		}
	}
	if bounded && !f.logs {
		m.DiffCI = &[2]float64{f.lo, f.hi}
	}
	if f.alpha > 0 {
		m.P = new(min(1, f.p()*s.alpha/f.alpha))
		if f.bias.below > 0 || f.bias.above > 0 {
			m.WarmupBias = &[2]float64{ratio(-f.bias.below), ratio(f.bias.above)}
		}
	}
	return m
}

// gain orders estimates: it is larger for the better one.
func (f judgement) gain() float64 {
	if f.moreIsBetter {
		return f.asRatio(f.Mean)
	}
	return -f.asRatio(f.Mean)
}

func (x sample) asRatio(effect float64) float64 {
	if x.logs {
		return min(math.Exp(effect), largest)
	}
	return max(0, 1+effect/x.base)
}
