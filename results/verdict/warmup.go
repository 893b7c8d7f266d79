package verdict

import (
	"math"
	"slices"

	"skewlab/results/stats"
)

// FullWarmup is the number of warm-ups after which the plans that were measured ran at full speed.
const FullWarmup = 5

// ClearLead is the Lead from which launches with fewer warm-ups are likely to settle an arm.
const ClearLead = 0.08

// coldness is how far the log ratio of two equally fast plans can be off after some executions in a JVM.
// To be safe, it fades about four times more slowly than was measured for a plain and a salted join.
func coldness(executions int) float64 { return 0.3 * math.Exp(-float64(executions)/5) }

const (
	driftDoubt   = 2.25 // standard errors by which noise may hide a drift
	driftHint    = 0.1  // the p-value below which drift widens an interval past coldness
	driftShown   = 0.01 // and below which it is taken as a fact
	straighter   = 1.5  // room for a warm-up that flattens less than coldness does
	driftToCome  = 1.5  // drift still to come, as a multiple of that last seen
	driftTrivial = 0.02 // an allowance that is not worth more warm-ups
)

// bias is how far unfinished warm-up may have moved a log ratio. More launches do not average it away.
type bias struct {
	below, above float64 // the truth may lie this far below or above the estimate
	drifting     bool    // more warm-ups would change the ratio
}

// reach is how far an interval extends from its estimate, on a side that has this much bias. It allows for
// unusual luck, or for the bias on top of the usual. A bias has one sign, so its side can take the whole of alpha.
func (x sample) reach(bias, alpha float64) float64 {
	if bias == 0 {
		return x.Margin(alpha)
	}
	return max(x.Margin(alpha), bias+x.usual().Margin(min(2*alpha, 1)))
}

// doubt is the bias on the side that faces a ratio of 1.
func (x sample) doubt() float64 {
	if x.Mean < 0 {
		return x.bias.above
	}
	return x.bias.below
}

// lead is how far the estimate lies from no change, less what warm-up could explain.
func (x sample) lead() float64 { return math.Abs(x.Mean) - x.doubt() }

// p is the least alpha at which the interval leaves out a ratio of 1.
func (x sample) p() float64 {
	if x.lead() <= 0 {
		return 1
	}
	return max(x.P(0), x.usual().P(math.Copysign(x.doubt(), x.Mean))/2)
}

// warmupBias allows for coldness on each side until the trials rule it out, since noise that hides
// a drift must not earn a verdict. So an arm that is still gaining on its baseline keeps its gain.
func (s *study) warmupBias(units []unit, name string) bias {
	var whole, recent drift
	for _, u := range units {
		early, blocks := u.course(name)
		whole.add(early, blocks)
		recent.add(early[len(early)/2:], blocks)
	}
	var b bias
	hint := driftShown
	u := units[0]
	if u.warmups() > 1 && !s.imported() { // with no warm-up, the cold start is part of the job
		hint = driftHint
		w := u.warmups()
		left := meanColdness(w, len(u.pairs))
		b.below, b.above = left, left
		ruleOut := func(e stats.Estimate, from int) {
			if e.Known() && len(units) > 1 && !byBlocks(units) { // one warm-up shows too little of a drift
				// What is left of a warm-up is in proportion to the part that was seen.
				scale := straighter * left / (meanColdness(from, w-from) - left)
				b.below = min(b.below, scale*max(0, driftDoubt*e.SE-e.Mean))
				b.above = min(b.above, scale*max(0, driftDoubt*e.SE+e.Mean))
			}
		}
		ruleOut(whole.estimate(), 1)
		if w >= FullWarmup { // with fewer, the later half is one execution
			ruleOut(recent.estimate(), (w+1)/2)
		}
		b.drifting = w <= FullWarmup && max(b.below, b.above) > driftTrivial && whole.estimate().P(0) <= driftShown
	}
	e := recent.estimate()
	if e.P(0) <= hint {
		toCome := driftToCome * e.Mean
		b.below, b.above = max(b.below, -toCome), max(b.above, toCome)
		b.drifting = b.drifting || math.Abs(toCome) > driftTrivial && e.P(0) <= driftShown
	}
	return b
}

func meanColdness(from, executions int) float64 {
	values := make([]float64, executions)
	for i := range values {
		values[i] = coldness(from + i)
	}
	return stats.Mean(values)
}

// course gives a unit's log ratios before and during its blocks. A first execution is left out, since
// one arm pays there for the whole JVM. With no other, the first block stands in.
func (u unit) course(name string) (early, blocks []float64) {
	ratios := make([]float64, 0, u.warmups()+len(u.pairs))
	put := func(p pair) {
		a, hasA := value(p.arm, name)
		if b, hasB := value(p.base, name); hasA && hasB && a > 0 && b > 0 {
			ratios = append(ratios, math.Log(a/b))
		}
	}
	for back := u.warmups() - 1; back > 0; back-- {
		put(pair{u.arm.warmups[len(u.arm.warmups)-back], u.base.warmups[len(u.base.warmups)-back]})
	}
	split := max(len(ratios), 1)
	for _, p := range u.pairs {
		put(p)
	}
	split = min(split, len(ratios))
	return ratios[:split], ratios[split:]
}

// drift is how log ratios move inside launches, from earlier executions to later ones.
type drift struct {
	early, late []float64 // less their launch's mean, which is no drift
	launches    int
}

func (d *drift) add(early, late []float64) {
	if len(early) == 0 || len(late) == 0 {
		return
	}
	centre := stats.Mean(slices.Concat(early, late))
	for _, v := range early {
		d.early = append(d.early, v-centre)
	}
	for _, v := range late {
		d.late = append(d.late, v-centre)
	}
	d.launches++
}

func (d *drift) estimate() stats.Estimate {
	const minSD = 0.001
	e := stats.Welch(d.late, d.early, minSD)
	if e.Known() {
		// Each launch's mean took a degree of freedom.
		n := float64(len(d.early) + len(d.late))
		kept := (n - 1 - float64(d.launches)) / (n - 2)
		e.SE, e.DF = e.SE/math.Sqrt(kept), e.DF*kept
	}
	return e
}
