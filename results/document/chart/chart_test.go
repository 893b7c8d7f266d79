package chart

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"skewlab/results/metric"
)

func TestEveryValueHasAPlace(t *testing.T) {
	for _, s := range []Scale{{}, {Lo: 1, Hi: 1, Log: true}, {Lo: 0.5, Hi: 2, Log: true}, {Lo: -3, Hi: 1e30}} {
		for _, v := range []float64{math.NaN(), math.Inf(-1), -1, 0, 1, 1e300} {
			if at := s.Padded(0.1).At(v); !(at >= 0 && at <= 100) {
				t.Errorf("%+v puts %g at %g", s, v, at)
			}
		}
	}
}

func TestTicksAreRoundInTheUnitShown(t *testing.T) {
	for want, got := range map[string][]float64{
		"[0 500 1000 1500]":    FromZero(1600).Ticks(Unit(metric.RuntimeMS, 1600)),
		"[0 120000 240000]":    FromZero(330_000).Ticks(Unit(metric.RuntimeMS, 330_000)),
		"[0 1024 2048 3072]":   FromZero(3100).Ticks(Unit(metric.InputBytes, 3100)),
		"[1000 500 5000 2000]": Scale{Lo: 400, Hi: 6000, Log: true}.Ticks(1),
	} {
		if fmt.Sprint(got) != want {
			t.Errorf("got %v, want %s", got, want)
		}
	}
}

func TestOneStragglerAmongManyTasksIsDrawnAtItsHeight(t *testing.T) {
	times := slices.Repeat([]int64{10}, 50_000)
	times[31_234] = 1000
	bars := slices.DeleteFunc(Tasks("", times, 1000).Shapes, func(s Shape) bool { return s.Kind != "box" })
	if len(bars) != MostBars || bars[0].Height() < 90 || bars[1].Height() > 2 {
		t.Errorf("%d bars, beginning with %+v", len(bars), bars[:2])
	}
}
