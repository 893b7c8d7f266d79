package chart

import (
	"slices"

	"github.com/dustin/go-humanize/english"

	"skewlab/results/metric"
)

// Bar draws a share of a whole, for a row of a table. What is not nothing stays visible.
func Bar(class string, share float64) *Drawing {
	d := &Drawing{}
	d.Box("track", 0, 30, 100, 70)
	if share > 0 {
		d.Box("bar "+class, 0, 30, max(0.4, 100*min(share, 1)), 70)
	}
	return d
}

// Swing draws a loss to the right of the middle and a gain to its left, as a share of the largest.
func Swing(share float64) *Drawing {
	d := &Drawing{}
	d.Box("bar", 50, 30, Scale{Lo: -1, Hi: 1}.At(share), 70)
	d.Line("axis", 50, 0, 50, 100)
	return d
}

// MostBars is the number of tasks up to which each has a bar of its own.
const MostBars = 100

// SharedBars explains a chart of more tasks than that.
const SharedBars = "Where tasks share a bar, it shows the longest of them."

// Tasks draws a stage's task times, the longest first, on a scale that reaches longestMS.
// Where tasks share a bar it shows their longest, so that no straggler is averaged away.
func Tasks(class string, times []int64, longestMS int64) *Drawing {
	times = slices.Sorted(slices.Values(times))
	slices.Reverse(times)
	tasks := english.Plural(len(times), "task", "")
	p := NewPlot("The times of "+tasks+", the longest first", metric.TaskMS, FromZero(float64(longestMS)))
	bars := min(len(times), MostBars)
	width := 100 / float64(max(bars, 8))
	for i := range bars {
		x := float64(i) * width
		p.Box("bar "+class, x+width*0.1, min(p.Y(float64(times[i*len(times)/bars])), 99.2), x+width*0.9, 100)
	}
	p.Below(0, tasks+", the longest first")
	return &p.Drawing
}
