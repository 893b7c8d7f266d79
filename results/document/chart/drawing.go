// Package chart lays out charts. Places are percentages of a chart's width and height, so that a
// chart stretches from a phone to a desk while its text and marks keep their size.
package chart

import (
	"math"

	"skewlab/results/metric"
)

// Drawing is shapes, the first at the back.
type Drawing struct {
	Label  string // what it shows, for those who cannot see it
	Shapes []Shape
}

// Shape is one part of a drawing. Y runs down from the top.
type Shape struct {
	Kind       string // line, box, mark, or the place of a text: left or below
	Class      string // its style, or several with spaces between
	X, Y       float64
	X2, Y2     float64 // of a line or a box
	Symbol     Symbol  // of a mark
	Text, Hint string
}

// Symbol is the outline of a mark, which tells marks apart without colour.
type Symbol string

// The symbols.
const (
	Circle  Symbol = "circle"
	Square  Symbol = "square"
	Diamond Symbol = "diamond"
	Up      Symbol = "up"
	Down    Symbol = "down"
	Plus    Symbol = "plus"
	Cross   Symbol = "cross"
	Dot     Symbol = "dot"
	Before  Symbol = "before" // an arrow at the left end
	Beyond  Symbol = "beyond"
	Above   Symbol = "above"
)

// Mark is how one series, or one verdict, is drawn.
type Mark struct {
	Symbol Symbol
	Class  string
}

// Line draws a line.
func (d *Drawing) Line(class string, x, y, x2, y2 float64) {
	d.Shapes = append(d.Shapes, Shape{Kind: "line", Class: class, X: x, Y: y, X2: x2, Y2: y2})
}

// Box draws a rectangle between two opposite corners.
func (d *Drawing) Box(class string, x, y, x2, y2 float64) {
	d.Shapes = append(d.Shapes, Shape{Kind: "box", Class: class, X: min(x, x2), Y: min(y, y2), X2: max(x, x2), Y2: max(y, y2)})
}

// Mark draws a mark, with a hint for a pointer that rests on it.
func (d *Drawing) Mark(m Mark, x, y float64, hint string) {
	d.Shapes = append(d.Shapes, Shape{Kind: "mark", Class: m.Class, Symbol: m.Symbol, X: x, Y: y, Hint: hint})
}

// Left writes a text in the left margin.
func (d *Drawing) Left(y float64, text string) {
	d.Shapes = append(d.Shapes, Shape{Kind: "left", Y: y, Text: text})
}

// Below writes a text under the drawing. At either end it stays within the drawing's width.
func (d *Drawing) Below(x float64, text string) {
	class := "middle"
	if x < 2 {
		class = "start"
	} else if x > 98 {
		class = "end"
	}
	d.Shapes = append(d.Shapes, Shape{Kind: "below", Class: class, X: x, Y: 100, Text: text})
}

// Width is a box's width.
func (s Shape) Width() float64 { return s.X2 - s.X }

// Height is a box's height.
func (s Shape) Height() float64 { return s.Y2 - s.Y }

// Plot is a drawing with a metric up its side.
type Plot struct {
	Drawing
	scale Scale
}

// NewPlot draws the grid of a metric's values.
func NewPlot(label, name string, s Scale) *Plot {
	p := &Plot{Drawing{Label: label}, s}
	last := ""
	for _, v := range s.Ticks(Unit(name, s.Hi)) {
		text := metric.Amount(name, v)
		if text != last { // fractions of a count or a millisecond read alike
			p.Line("grid", 0, p.Y(v), 100, p.Y(v))
			p.Left(p.Y(v), text)
			last = text
		}
	}
	p.Line("axis", 0, 100, 100, 100)
	return p
}

// Y places a value.
func (p *Plot) Y(v float64) float64 { return 100 - p.scale.At(v) }

// Unit is the unit in which a metric's values up to most are written.
func Unit(name string, most float64) float64 {
	const minute, hour = 60_000, 3_600_000
	switch unit := metric.Of(name).Unit; {
	case unit == metric.Millis && most >= 4*hour:
		return hour
	case unit == metric.Millis && most >= 4*minute:
		return minute
	case unit == metric.Bytes && most >= 1:
		return math.Pow(1024, math.Floor(math.Log2(most)/10))
	}
	return 1
}

// FromZero is a scale with room above its largest value.
func FromZero(most float64) Scale { return Scale{Hi: max(most*1.06, 1)} }
