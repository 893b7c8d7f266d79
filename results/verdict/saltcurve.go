package verdict

import (
	"cmp"
	"slices"

	"skewlab/results"
	"skewlab/results/metric"
)

// SaltCurve is one cell's time against the salt factor, with what each factor costs.
type SaltCurve struct {
	Cell   results.Cell `json:"cell"`
	Points []SaltPoint  `json:"points"` // smallest factor first; the baseline is one of them
}

// SaltPoint is one factor. An invalid arm has no metrics, and the baseline no verdict.
type SaltPoint struct {
	Factor  float64          `json:"factor"`
	Arm     string           `json:"arm"`
	Verdict Verdict          `json:"verdict,omitempty"` // on the objective
	Metrics map[string]Level `json:"metrics"`
}

// Level is a metric's value, and its ratio to the baseline's.
type Level struct {
	Value float64     `json:"value"`
	Ratio *float64    `json:"ratio"`
	CI    *[2]float64 `json:"ci"`
}

// saltCurve has no points unless the cell varies salt alone in some arm.
func (s *study) saltCurve(baseline int, b Baseline, compared []Comparison) SaltCurve {
	curve := SaltCurve{Cell: b.Cell}
	metrics := []string{s.objective, metric.RuntimeMS, metric.LongestTaskMS, metric.CPUMS, metric.ShuffleWriteBytes}
	for arm, c := range compared {
		factor, ok := s.saltFactor(arm)
		if !ok || s.arms[arm].baseline != baseline {
			continue
		}
		point := SaltPoint{factor, c.Arm, c.Metrics[s.objective].Verdict, map[string]Level{}}
		for _, name := range metrics {
			if m := c.Metrics[name]; m.Candidate != nil {
				point.Metrics[name] = Level{*m.Candidate, m.Ratio, m.CI}
			}
		}
		curve.Points = append(curve.Points, point)
	}
	if len(curve.Points) == 0 {
		return curve
	}
	point := SaltPoint{Factor: s.salt(baseline), Arm: results.Baseline, Metrics: map[string]Level{}}
	for _, name := range metrics {
		if v, ok := b.Metrics[name]; ok {
			point.Metrics[name] = Level{Value: v, Ratio: new(1.0)}
		}
	}
	curve.Points = append(curve.Points, point)
	slices.SortStableFunc(curve.Points, func(a, b SaltPoint) int { return cmp.Compare(a.Factor, b.Factor) })
	return curve
}
