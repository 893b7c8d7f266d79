package chart

import (
	"math"
	"slices"
	"strings"
)

// HasInterval says whether Text would draw more than an axis and a point.
func (d *Drawing) HasInterval() bool {
	return d != nil && slices.ContainsFunc(d.Shapes, Shape.isInterval)
}

func (s Shape) isInterval() bool { return s.Kind == "line" && strings.HasPrefix(s.Class, "interval") }

// Text draws an interval, its marks and the axis that it is read against, in one line of characters.
// It also returns the class of the interval.
func (d *Drawing) Text(width int) (text, class string) {
	line := slices.Repeat([]rune{' '}, width)
	column := func(x float64) int { return int(math.Round(x / 100 * float64(width-1))) }
	var axis float64
	for _, s := range d.Shapes {
		switch {
		case s.Class == "axis":
			axis, line[column(s.X)] = s.X, '│'
		case s.isInterval():
			class = strings.TrimPrefix(s.Class, "interval ")
			for i := column(s.X); i <= column(s.X2); i++ {
				line[i] = '─'
			}
			// An interval that only rounds to the axis must not seem to cross it.
			line[column(axis)] = '│'
			if s.X <= axis && axis <= s.X2 {
				line[column(axis)] = '┼'
			}
		case s.Symbol == Before:
			line[0] = '<'
		case s.Symbol == Beyond:
			line[width-1] = '>'
		case s.Kind == "mark":
			line[column(s.X)] = '●'
		}
	}
	return string(line), class
}
