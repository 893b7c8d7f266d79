package verdict

import (
	"maps"
	"math"
	"slices"
	"strings"

	"skewlab/results"
	"skewlab/results/stats"
)

// kind says how a metric behaves.
type kind struct {
	noun    string
	timed   bool // falls as the JVM warms
	sparse  bool // small and often zero, so compared by differences
	counter bool // can be the same in every trial
	pause   bool // matters only beside the time that tasks took
}

var kinds = map[string]kind{
	results.RuntimeMS:         {noun: "runtime", timed: true},
	results.CPUMS:             {noun: "CPU", timed: true},
	results.TaskMS:            {noun: "task time", timed: true},
	results.LongestTaskMS:     {noun: "time in the longest task", timed: true},
	results.VcoreSeconds:      {noun: "vcore-seconds", timed: true},
	results.MemoryMBSeconds:   {noun: "memory-seconds", timed: true},
	results.GCMS:              {noun: "GC", sparse: true, pause: true},
	results.JVMPauseMS:        {noun: "JVM pause time", sparse: true, pause: true},
	results.MinorGCs:          {noun: "minor collections", sparse: true},
	results.MajorGCs:          {noun: "major collections", sparse: true},
	results.PeakHeapBytes:     {noun: "peak heap"},
	results.ShuffleReadBytes:  {noun: "shuffle read", counter: true},
	results.ShuffleWriteBytes: {noun: "shuffle", counter: true},
	results.DiskSpillBytes:    {noun: "spill", sparse: true, counter: true},
	results.InputBytes:        {noun: "input", counter: true},
	results.InputRows:         {noun: "input rows", counter: true},
}

func kindOf(metric string) kind {
	if k, ok := kinds[metric]; ok {
		return k
	}
	return kind{noun: metric, counter: strings.HasSuffix(metric, "_bytes")}
}

// Metrics lists those that skewlab itself measures.
func Metrics() []string { return slices.Sorted(maps.Keys(kinds)) }

// Noun is a metric's name in a sentence.
func Noun(metric string) string { return kindOf(metric).noun }

// ByDifference says that a metric is small and often zero, so that its difference says more than its ratio.
func ByDifference(metric string) bool { return kindOf(metric).sparse }

// roundingSD is the error of a difference between two values that were rounded to whole numbers.
const roundingSD = 0.41

// pauseShare is the part of task time below which a change in GC does not matter.
const pauseShare = 0.01

// largest is far above any real metric, and keeps sums of squares finite.
const largest = 1e30

// value is a trial's metric, if it has a usable one.
func value(t *results.Trial, metric string) (float64, bool) {
	v, ok := t.Metrics[metric]
	return v, ok && (v == 0 || v >= 1/largest && v <= largest)
}

// sample is one metric of two arms. Its estimate is of the log of their ratio or, where there are
// zeros, of their difference.
type sample struct {
	stats.Estimate
	n          int // launches
	logs       bool
	exact      bool
	arm, base  float64 // typical values
	negligible float64 // a difference too small to matter, whatever the threshold
	bias       bias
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
func valuesOf(sittings []*sitting, metric string) side {
	var values side
	for _, in := range sittings {
		var launch []float64
		for _, t := range in.ok {
			if v, ok := value(t, metric); ok {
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
func describe(arm, base side, k kind) (x sample, minSD float64) {
	x = sample{
		n:     min(len(arm), len(base)),
		logs:  !k.sparse && arm.positive() && base.positive(),
		exact: k.counter && arm.constant() && base.constant(),
	}
	x.arm, x.base = arm.typical(x.logs), base.typical(x.logs)
	// Equal values are rounded alike, so more launches do not shrink this error.
	minSD = roundingSD * math.Sqrt(float64(x.n))
	if x.logs {
		minSD /= max(x.base, 1)
	}
	return x, minSD
}

// paired takes each difference inside a block, and each unit as one observation.
func (s *study) paired(units []unit, metric string) sample {
	arm, base := make(side, 0, len(units)), make(side, 0, len(units))
	for _, u := range units {
		n := len(u.pairs)
		both := make([]float64, 2*n)
		as, bs := both[:0:n], both[n:n]
		for _, p := range u.pairs {
			a, hasA := value(p.arm, metric)
			if b, hasB := value(p.base, metric); hasA && hasB {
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
	k := kindOf(metric)
	x, minSD := describe(arm, base, k)
	effects := make([]float64, len(arm))
	var ratios []float64
	for i := range arm {
		if !x.logs {
			effects[i] = stats.Mean(arm[i]) - stats.Mean(base[i])
			continue
		}
		ratios = ratios[:0]
		for j := range arm[i] {
			ratios = append(ratios, math.Log(arm[i][j]/base[i][j]))
		}
		effects[i] = stats.Median(ratios)
	}
	x.Estimate = stats.OneSample(effects, minSD)
	if k.timed && x.logs {
		x.bias = s.warmupBias(units, metric)
	}
	if k.pause {
		sittings := make([]*sitting, len(units))
		for i, u := range units {
			sittings[i] = u.base
		}
		x.negligible = negligiblePause(sittings, metric)
	}
	return x
}

// unpaired compares arms that share no block.
func (s *study) unpaired(arm, base int, metric string) sample {
	as, bs := valuesOf(s.arms[arm].sittings, metric), valuesOf(s.arms[base].sittings, metric)
	if len(as) == 0 || len(bs) == 0 {
		return sample{}
	}
	k := kindOf(metric)
	x, minSD := describe(as, bs, k)
	x.Estimate = stats.Welch(as.summaries(x.logs), bs.summaries(x.logs), minSD/math.Sqrt2)
	if k.pause {
		x.negligible = negligiblePause(s.arms[base].sittings, metric)
	}
	return x
}

// negligiblePause holds GC summed over tasks against task time, and the JVM's own against runtime.
func negligiblePause(baseline []*sitting, metric string) float64 {
	whole := valuesOf(baseline, results.TaskMS)
	if len(whole) == 0 || metric != results.GCMS {
		whole = valuesOf(baseline, results.RuntimeMS)
	}
	return pauseShare * stats.Mean(whole.summaries(false))
}
