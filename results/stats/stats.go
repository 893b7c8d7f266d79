// Package stats estimates means and their uncertainty. It knows only numbers.
package stats

import (
	"math"
	"sort"
	"sync"

	"github.com/montanaflynn/stats"
	"gonum.org/v1/gonum/stat/distuv"
)

// Mean is the arithmetic mean, or 0 for no values.
func Mean(values []float64) float64 { return orZero(stats.Mean(values)) }

// Median is the middle value, or 0 for no values. It leaves their order alone.
func Median(values []float64) float64 { return orZero(stats.Median(values)) }

// Percentile is the least value that percent of the values do not exceed, or 0 for no values.
// Of two middle values, the 50th is the lower.
func Percentile[N int | int64 | float64](values []N, percent float64) N {
	floats := make([]float64, len(values))
	for i, value := range values {
		floats[i] = float64(value)
	}
	return N(orZero(stats.PercentileNearestRank(floats, percent)))
}

func orZero(summary float64, err error) float64 {
	if err != nil {
		return 0
	}
	return summary
}

// Estimate is a mean whose error follows Student's t.
type Estimate struct {
	Mean float64
	SE   float64 // standard error
	DF   float64 // degrees of freedom; 0 when the values say nothing about the error
}

// OneSample estimates the mean of independent values. Their standard deviation is taken to be at
// least minSD, since values that were rounded can be equal by chance.
func OneSample(values []float64, minSD float64) Estimate {
	n := float64(len(values))
	if n < 2 {
		return Estimate{Mean: Mean(values)}
	}
	mean, sd := Mean(values), orZero(stats.StandardDeviationSample(values))
	return Estimate{Mean: mean, SE: max(sd, minSD) / math.Sqrt(n), DF: n - 1}
}

// Welch estimates the mean of a less the mean of b, each with its own variance.
func Welch(a, b []float64, minSD float64) Estimate {
	x, y := OneSample(a, minSD), OneSample(b, minSD)
	e := Estimate{Mean: x.Mean - y.Mean, SE: math.Hypot(x.SE, y.SE)}
	if x.DF > 0 && y.DF > 0 && e.SE > 0 {
		e.DF = 1 / (math.Pow(x.SE/e.SE, 4)/x.DF + math.Pow(y.SE/e.SE, 4)/y.DF)
	}
	return e
}

// Known says whether there is an error to make an interval from.
func (e Estimate) Known() bool { return e.DF > 0 && e.SE > 0 }

func (e Estimate) dist() distuv.StudentsT { return distuv.StudentsT{Sigma: 1, Nu: e.DF} }

// Margin is half the width of the interval that misses the true mean with probability alpha.
// The estimate must be Known.
func (e Estimate) Margin(alpha float64) float64 {
	key := [2]float64{e.DF, alpha}
	t, ok := quantiles.Load(key)
	if !ok {
		t = -e.dist().Quantile(alpha / 2)
		if e.DF == math.Trunc(e.DF) {
			quantiles.Store(key, t)
		}
	}
	return t.(float64) * e.SE
}

// quantiles keeps those for whole degrees of freedom, which recur for every arm and metric and are slow to find.
var quantiles sync.Map

// P is the two-sided p-value against a true mean of null, or 1 when the error is not Known.
func (e Estimate) P(null float64) float64 {
	if !e.Known() {
		return 1
	}
	return min(1, 2*e.dist().CDF(-math.Abs(e.Mean-null)/e.SE))
}

// Needed is the sample size at which the Margin would shrink to gap, if the spread stays as it is
// in these n values. It is 0 when limit values are too few.
func (e Estimate) Needed(n int, gap, alpha float64, limit int) int {
	if !e.Known() || gap <= 0 {
		return 0
	}
	size := sort.Search(limit+1, func(size int) bool {
		grown := Estimate{Mean: gap, SE: e.SE * math.Sqrt(float64(n)/float64(size)), DF: float64(size - 1)}
		return grown.P(0) <= alpha
	})
	if size > limit {
		return 0
	}
	return size
}
