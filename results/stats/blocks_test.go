package stats

import (
	"math"
	"testing"
)

func TestBlocksNeverAverageOutALaunchsLuck(t *testing.T) {
	launch := []float64{-0.31, -0.29, -0.3, -0.3, -0.32, -0.28}
	one := NewBlocks([][]float64{launch}, 0, true)
	if e := one.Grown(10_000).Estimate(0.08); math.Abs(e.Mean+0.3) > 1e-9 || math.Abs(e.SE-0.08) > 1e-4 {
		t.Errorf("one long launch gives %+v", e)
	}
	four := NewBlocks([][]float64{launch, launch, launch, launch}, 0, true).Estimate(0.08)
	if math.Abs(four.SE-0.04) > 0.001 {
		t.Errorf("four launches give %+v", four)
	}
	if e := NewBlocks([][]float64{launch[:FewestDF]}, 0, true).Estimate(0.08); e.Known() {
		t.Errorf("too few blocks give %+v", e)
	}
}

func TestBlocksShowMoreLuckThanWasAllowed(t *testing.T) {
	e := NewBlocks([][]float64{{0.5, 0.5, 0.5}, {-0.5, -0.5, -0.5}}, 0.001, true).Estimate(0.08)
	if math.Abs(e.SE-0.5) > 1e-9 {
		t.Errorf("got %+v", e)
	}
}

func TestOneWildBlockInEightIsLeftOut(t *testing.T) {
	launch := [][]float64{{-0.3, -0.3, -0.3, 2, -0.3, -0.3, -0.3, -0.3}}
	trimmed, whole := NewBlocks(launch, 0.001, true).Estimate(0), NewBlocks(launch, 0.001, false).Estimate(0)
	if math.Abs(trimmed.Mean+0.3) > 1e-9 || trimmed.SE > 0.01 || whole.SE < 0.2 {
		t.Errorf("trimmed %+v, and whole %+v", trimmed, whole)
	}
}
