package verdict

import (
	"math"

	"skewlab/results"
	"skewlab/results/metric"
	"skewlab/results/stats"
)

// roundingSD is the error of a difference between two values that were rounded to whole numbers.
const roundingSD = 0.41

// pauseShare is the part of task time below which a change in GC does not matter.
const pauseShare = 0.01

// largest is far above any real metric, and keeps sums of squares finite.
const largest = 1e30

// value is a trial's metric, if it has a usable one.
func value(t *results.Trial, name string) (float64, bool) {
	v, ok := t.Metrics[name]
	return v, ok && (v == 0 || v >= 1/largest && v <= largest)
}

// sample is one metric of two arms. Its estimate is of the log of their ratio or, where there are
// zeros, of their difference.
type sample struct {
	stats.Estimate
	n            int // launches
	logs         bool
	exact        bool
	moreIsBetter bool
	arm, base    float64 // typical values
	negligible   float64 // a difference too small to matter, whatever the threshold
	bias         bias
	noise        float64 // the standard deviation of its blocks within a launch

	// Set where the error comes from the blocks. The estimate then allows for that much luck.
	blocks *stats.Blocks
	luck   float64
}

// usualLuck is the standard deviation between launches that was measured for the log of a ratio of times.
const usualLuck = 0.045

// Luck is what a verdict allows for, where its launches are too few to show their own.
const Luck = 0.08

// memoryLuck is how much more the work of the garbage collector differs between launches than times do.
const memoryLuck = 4

// luckIn scales a launch's luck to a metric.
func (x sample) luckIn(m metric.Metric, luck float64) float64 {
	switch {
	case m.Is(metric.Counter) && !m.Is(metric.Sparse): // the data decides it, and the JVM does not
		return 0
	case !m.Is(metric.Timed):
		luck *= memoryLuck
	}
	if !x.logs {
		luck *= max(x.arm, x.base)
	}
	return luck
}

// usual is the estimate without the room for unusual luck.
func (x sample) usual() stats.Estimate {
	if x.blocks == nil {
		return x.Estimate
	}
	e := x.blocks.Estimate(x.luck * usualLuck / Luck)
	e.Mean = x.Mean
	return e
}

// side holds one arm's values of a metric, by launch.
type side [][]float64

func (v side) all(holds func(float64) bool) bool {
	for _, launch := range v {
		for _, x := range launch {
			if !holds(x) {
				return false
			}
		}
	}
	return true
}

func (v side) positive() bool { return v.all(func(x float64) bool { return x > 0 }) }

func (v side) constant() bool {
	return (len(v) > 1 || len(v[0]) > 1) && v.all(func(x float64) bool { return x == v[0][0] })
}

// summaries gives one value a launch: the log of its median, or its mean.
func (v side) summaries(logs bool) []float64 {
	out := make([]float64, len(v))
	for i, launch := range v {
		if logs {
			out[i] = math.Log(stats.Median(launch))
		} else {
			out[i] = stats.Mean(launch)
		}
	}
	return out
}

func (v side) typical(logs bool) float64 {
	switch {
	case v.constant():
		return v[0][0]
	case logs:
		return math.Exp(stats.Mean(v.summaries(true)))
	}
	return stats.Mean(v.summaries(false))
}

// valuesOf collects a metric from the counted trials of some launches.
func valuesOf(launches []*launchTrials, name string) side {
	var values side
	for _, in := range launches {
		var launch []float64
		for _, t := range in.ok {
			if v, ok := value(t, name); ok {
				launch = append(launch, v)
			}
		}
		if len(launch) > 0 {
			values = append(values, launch)
		}
	}
	return values
}

// describe starts a sample, and gives the least spread that its values can be taken to have.
func describe(arm, base side, m metric.Metric) (x sample, minSD float64) {
	x = sample{
		n:            min(len(arm), len(base)),
		logs:         !m.Is(metric.Sparse) && arm.positive() && base.positive(),
		exact:        m.Is(metric.Counter) && arm.constant() && base.constant(),
		moreIsBetter: m.Better == metric.More,
	}
	x.arm, x.base = arm.typical(x.logs), base.typical(x.logs)
	// Equal values are rounded alike, so more launches do not shrink this error.
	minSD = roundingSD * math.Sqrt(float64(x.n))
	if x.logs {
		minSD /= max(x.base, 1)
	}
	return x, minSD
}

// paired takes each difference inside a block. Unless it goes by blocks, each unit is one observation.
func (s *study) paired(units []unit, name string) sample {
	arm, base := make(side, 0, len(units)), make(side, 0, len(units))
	for _, u := range units {
		n := len(u.pairs)
		both := make([]float64, 2*n)
		as, bs := both[:0:n], both[n:n]
		for _, p := range u.pairs {
			a, hasA := value(p.arm, name)
			if b, hasB := value(p.base, name); hasA && hasB {
				as, bs = append(as, a), append(bs, b)
			}
		}
		if len(as) > 0 {
			arm, base = append(arm, as), append(base, bs)
		}
	}
	if len(arm) == 0 {
		return sample{}
	}
	m := metric.Of(name)
	x, minSD := describe(arm, base, m)
	effects, byLaunch := make([]float64, len(arm)), make([][]float64, len(arm))
	for i := range arm {
		byLaunch[i] = make([]float64, len(arm[i]))
		for j, a := range arm[i] {
			byLaunch[i][j] = a - base[i][j]
			if x.logs {
				byLaunch[i][j] = math.Log(a / base[i][j])
			}
		}
		effects[i] = stats.Mean(byLaunch[i])
		if x.logs {
			effects[i] = stats.Median(byLaunch[i])
		}
	}
	rounding := minSD / math.Sqrt(float64(x.n))
	blocks := stats.NewBlocks(byLaunch, rounding, x.logs)
	x.Estimate, x.noise = stats.OneSample(effects, minSD), blocks.Noise
	if byBlocks(units) {
		x.blocks, x.luck = &blocks, max(x.luckIn(m, units[len(units)-1].arm.luck), rounding)
		x.Estimate = blocks.Estimate(x.luck)
	}
	if m.Is(metric.Timed) && x.logs {
		x.bias = s.warmupBias(units, name)
	}
	if m.Is(metric.Pause) {
		launches := make([]*launchTrials, len(units))
		for i, u := range units {
			launches[i] = u.base
		}
		x.negligible = negligiblePause(launches, name)
	}
	return x
}

// unpaired compares arms that share no block.
func (s *study) unpaired(arm, base int, name string) sample {
	as, bs := valuesOf(s.arms[arm].launches, name), valuesOf(s.arms[base].launches, name)
	if len(as) == 0 || len(bs) == 0 {
		return sample{}
	}
	m := metric.Of(name)
	x, minSD := describe(as, bs, m)
	x.Estimate = stats.Welch(as.summaries(x.logs), bs.summaries(x.logs), minSD/math.Sqrt2)
	if m.Is(metric.Pause) {
		x.negligible = negligiblePause(s.arms[base].launches, name)
	}
	return x
}

// negligiblePause holds GC summed over tasks against task time, and the JVM's own against runtime.
func negligiblePause(baseline []*launchTrials, name string) float64 {
	whole := valuesOf(baseline, metric.TaskMS)
	if len(whole) == 0 || name != metric.GCMS {
		whole = valuesOf(baseline, metric.RuntimeMS)
	}
	return pauseShare * stats.Mean(whole.summaries(false))
}
