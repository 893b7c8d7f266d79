package dataset

import (
	"math"

	"github.com/dustin/go-humanize"

	"skewlab/generator/pattern"
	"skewlab/internal/input"
)

// scaler applies --scale to a dataset file's counts. It knows each count by its node in the file.
type scaler struct {
	factor   float64
	shrunk   map[*input.Node]input.Count // the counts that scaling made smaller
	floors   map[*input.Node]input.Count // the least that a count may be scaled to
	patterns map[string]*pattern.Pattern // compiled once, for all parts and attempts
	raised   bool                        // a floor rose, so the file must be parsed again
}

func newScaler(factor float64) *scaler {
	return &scaler{
		factor: factor, shrunk: map[*input.Node]input.Count{}, floors: map[*input.Node]input.Count{},
		patterns: map[string]*pattern.Pattern{},
	}
}

// scale multiplies a count. One above 0 stays above 0.
func (s *scaler) scale(count *input.Count, limit float64, node *input.Node) error {
	written, scaled := *count, math.Round(float64(*count)*s.factor)
	if scaled > limit {
		return node.Errorf("%s comes to %.4g, over the limit of %s; lower it",
			node.Key, scaled, humanize.Comma(int64(limit)))
	}
	*count = max(input.Count(scaled), min(written, max(s.floors[node], 1)))
	delete(s.shrunk, node)
	if *count < written {
		s.shrunk[node] = *count
	}
	return nil
}

// raise doubles a count for the next attempt, if scaling had shrunk it.
func (s *scaler) raise(node *input.Node) {
	if count, ok := s.shrunk[node]; ok {
		s.floors[node], s.raised = 2*count, true
	}
}
