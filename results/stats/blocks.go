package stats

import (
	"math"
	"slices"

	"github.com/montanaflynn/stats"
)

// Blocks holds values by launch. Those of one launch share its luck, and differ by noise.
type Blocks struct {
	means  []float64
	counts []float64
	Noise  float64 // the standard deviation within a launch
	df     float64 // of Noise
}

// NewBlocks takes the noise to be at least minSD. With trim, the lowest and the highest of every eight values
// of a launch are left out, as in Yuen's test, so that one wild trial does not hide what the others show.
func NewBlocks(launches [][]float64, minSD float64, trim bool) Blocks {
	var b Blocks
	squares := 0.0
	for _, values := range launches {
		sorted, cut := slices.Sorted(slices.Values(values)), 0
		if trim {
			cut = len(sorted) / 8
		}
		kept := sorted[cut : len(sorted)-cut]
		b.means, b.counts = append(b.means, Mean(kept)), append(b.counts, float64(len(kept)))
		for i, v := range sorted {
			sorted[i] = min(max(v, kept[0]), kept[len(kept)-1])
		}
		squares += orZero(stats.PopulationVariance(sorted)) * float64(len(sorted))
		b.df += float64(len(kept) - 1)
	}
	if b.df > 0 {
		b.Noise = max(math.Sqrt(squares/b.df), minSD)
	}
	return b
}

// Grown is b with more values in its last launch, should they be like those so far.
func (b Blocks) Grown(more int) Blocks {
	b.counts, b.df = slices.Clone(b.counts), b.df+float64(more)
	b.counts[len(b.counts)-1] += float64(more)
	return b
}

// FewestDF is the number of degrees of freedom from which Blocks give an error.
const FewestDF = 3

// Estimate gives the mean over launches. Their luck is taken to have this standard deviation, or as much as they show.
func (b Blocks) Estimate(luck float64) Estimate {
	if b.df < FewestDF {
		return Estimate{Mean: Mean(b.means)}
	}
	// A launch can stop after any block, and so just when its few values agree by chance.
	noise := b.Noise * b.Noise * (1 + stopping/b.df)
	weights := make([]float64, len(b.means))
	var total, mean, fromNoise, scatter float64
	for i, n := range b.counts {
		weights[i] = 1 / (luck*luck + noise/n)
		total, mean, fromNoise = total+weights[i], mean+weights[i]*b.means[i], fromNoise+weights[i]*weights[i]*noise/n
	}
	mean /= total
	for i, m := range b.means {
		scatter += weights[i] * (m - mean) * (m - mean) / float64(max(len(b.means)-1, 1))
	}
	// Satterthwaite's degrees of freedom, since only the noise is estimated. Whole ones let Margin keep its quantiles.
	df := math.Floor(min(b.df*total*total/(fromNoise*fromNoise), 200))
	return Estimate{Mean: mean, SE: math.Sqrt(max(scatter, 1) / total), DF: df}
}

// stopping was set by simulation.
const stopping = 3
