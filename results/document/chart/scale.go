package chart

import (
	"math"
	"slices"
)

// Scale places values from Lo to Hi along 0 to 100.
type Scale struct {
	Lo, Hi float64
	Log    bool
}

// At places a value, or gives the nearer end if it lies beyond one.
func (s Scale) At(v float64) float64 {
	switch {
	case !(s.Hi > s.Lo):
		return 50
	case !(v > s.Lo):
		return 0
	case v >= s.Hi:
		return 100
	case s.Log:
		return 100 * math.Log(v/s.Lo) / math.Log(s.Hi/s.Lo)
	}
	return 100 * (v - s.Lo) / (s.Hi - s.Lo)
}

// Padded widens the scale by a share of its length at each end.
func (s Scale) Padded(share float64) Scale {
	if s.Log {
		by := math.Pow(s.Hi/s.Lo, share)
		return Scale{s.Lo / by, s.Hi * by, true}
	}
	by := (s.Hi - s.Lo) * share
	return Scale{Lo: s.Lo - by, Hi: s.Hi + by}
}

// Spaced takes, in their order, the values that are on the scale and lie that far from those taken before.
func (s Scale) Spaced(values []float64, gap float64) []float64 {
	var taken []float64
	for _, v := range values {
		near := func(other float64) bool { return math.Abs(s.At(v)-s.At(other)) < gap }
		if v >= s.Lo && v <= s.Hi && !slices.ContainsFunc(taken, near) {
			taken = append(taken, v)
		}
	}
	return taken
}

// Ticks gives a few values that are round in a unit, such as a minute or a MiB.
func (s Scale) Ticks(unit float64) []float64 {
	const most = 5
	if !(s.Hi > s.Lo) || math.IsInf(s.Hi-s.Lo, 0) {
		return nil
	}
	var ticks []float64
	if s.Log {
		for _, lead := range []float64{1, 5, 2} {
			for power := math.Floor(math.Log10(s.Lo / unit)); math.Pow(10, power)*unit <= s.Hi; power++ {
				ticks = append(ticks, lead*math.Pow(10, power)*unit)
			}
		}
		return s.Spaced(ticks, 12)
	}
	least := (s.Hi - s.Lo) / most / unit
	power := math.Pow(10, math.Floor(math.Log10(least)))
	leads := []float64{1, 2, 5, 10, 20}
	lead := leads[slices.IndexFunc(leads, func(lead float64) bool { return lead*power >= least })]
	step := lead * power * unit
	for i := range most + 1 {
		v := (math.Ceil(s.Lo/step) + float64(i)) * step
		if v <= s.Hi {
			ticks = append(ticks, v)
		}
	}
	return ticks
}
