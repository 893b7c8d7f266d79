package stats

import (
	"math"
	"slices"
	"testing"
)

// The expected values are from SciPy 1.17.1's ttest_1samp and ttest_ind(equal_var=False).
func TestAgreesWithSciPy(t *testing.T) {
	x, y := []float64{0.3, -0.1, 0.25, 0.4}, []float64{0.1, 0.02, -0.3, 0.15, 0, -0.05}
	for name, c := range map[string]struct {
		Estimate
		alpha, p, lo, hi float64
	}{
		"one sample": {OneSample(x, 0), 0.001, 0.14565705577210603, -1.1927660224682703, 1.617766022468323},
		"Welch":      {Welch(x, y, 0), 0.05, 0.13284302911673565, -0.09715553653313602, 0.5488222031998027},
		"tiny t": {OneSample([]float64{-1, 1.0002, 0.00004}, 0), 0.05, 0.9999020302077969, -2.4843061270118385,
			2.4844661270118387},
	} {
		got := []float64{c.P(0), c.Mean - c.Margin(c.alpha), c.Mean + c.Margin(c.alpha)}
		want := []float64{c.p, c.lo, c.hi}
		if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) < 1e-8 }) {
			t.Errorf("%s: p and interval are %v, want %v", name, got, want)
		}
	}
}

func TestTooLittleToTell(t *testing.T) {
	for _, e := range []Estimate{
		OneSample(nil, 1), OneSample([]float64{3}, 1), OneSample([]float64{3, 3}, 0), Welch([]float64{1}, []float64{2, 3}, 1),
	} {
		if e.Known() || e.P(0) != 1 || math.IsNaN(e.Mean) || e.Needed(2, 1, 0.05, 100) != 0 {
			t.Errorf("%+v claims to know its error", e)
		}
	}
}

func TestPercentile(t *testing.T) {
	for percent, want := range map[float64]int{10: 1, 50: 2, 75: 4, 95: 9} {
		if got := Percentile([]int{9, 1, 4, 2}, percent); got != want || Percentile([]int{}, percent) != 0 {
			t.Errorf("percentile %g is %d, want %d", percent, got, want)
		}
	}
}

func TestMedian(t *testing.T) {
	values := []float64{9, 1, 4, 2}
	if Median(values) != 3 || Median(values[:3]) != 4 || Median(nil) != 0 || values[0] != 9 {
		t.Errorf("medians of %v are %g and %g", values, Median(values), Median(values[:3]))
	}
}

func TestNeeded(t *testing.T) {
	// With a deviation of 1, the margin is 1.05 at six values and 0.92 at seven.
	e := OneSample([]float64{-1, 0, 1}, 0)
	if enough, tooFew := e.Needed(3, 1, 0.05, 100), e.Needed(3, 1, 0.05, 6); enough != 7 || tooFew != 0 {
		t.Errorf("got %d and %d, want 7 and 0", enough, tooFew)
	}
}
