package profile

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
)

// Entry is a column of a dataset file, or a value inside one.
type Entry struct {
	Name    string   // not quoted
	Comment string   // without "#"; it may have several lines
	Type    []string // as YAML "key: value" texts, such as "type: decimal", "precision: 9", "scale: 2"
	Source  []string // such as "keys: 25", "prefix: kk", "nulls: 1%", "length: {min: 1, max: 3}"
	Hot     []string // such as "{key: -1, share: 40%}"
	// Inner is as Column.Fields. It is written as `element`, or `key` and `value`, if Source has a length, and
	// otherwise under `fields`.
	Inner []*Entry
}

// Write writes the entry after indent spaces: on one line, if that is short and there is no comment.
func (e *Entry) Write(w io.Writer, indent int) {
	const shortLine = 120
	margin := strings.Repeat(" ", indent)
	if line := margin + e.flow(); !e.commented() && len(line) <= shortLine {
		fmt.Fprintln(w, line)
		return
	}
	for line := range strings.Lines(e.Comment) {
		fmt.Fprintf(w, "%s# %s\n", margin, strings.TrimSuffix(line, "\n"))
	}
	settings := slices.Concat(e.Type, e.Source)
	if len(settings)+len(e.Hot)+len(e.Inner) == 0 {
		fmt.Fprintln(w, margin+e.flow())
		return
	}
	fmt.Fprintf(w, "%s%s:\n", margin, Scalar(e.Name))
	for _, setting := range settings {
		fmt.Fprintf(w, "%s  %s\n", margin, setting)
	}
	if len(e.Hot) > 0 {
		fmt.Fprintf(w, "%s  hot:\n", margin)
	}
	for _, hot := range e.Hot {
		fmt.Fprintf(w, "%s    - %s\n", margin, hot)
	}
	if e.hasFields() {
		fmt.Fprintf(w, "%s  fields:\n", margin)
		indent += 2
	}
	for _, inner := range e.Inner {
		inner.Write(w, indent+2)
	}
}

// flow writes the entry on one line, without comments.
func (e *Entry) flow() string {
	parts := slices.Concat(e.Type, e.Source)
	if len(e.Hot) > 0 {
		parts = append(parts, "hot: ["+strings.Join(e.Hot, ", ")+"]")
	}
	var inner []string
	for _, field := range e.Inner {
		inner = append(inner, field.flow())
	}
	if e.hasFields() {
		inner = []string{"fields: " + braced(inner)}
	}
	return Scalar(e.Name) + ": " + braced(append(parts, inner...))
}

func braced(parts []string) string { return "{" + strings.Join(parts, ", ") + "}" }

func (e *Entry) commented() bool {
	return e.Comment != "" || slices.ContainsFunc(e.Inner, (*Entry).commented)
}

func (e *Entry) hasFields() bool {
	return len(e.Inner) > 0 && !slices.ContainsFunc(e.Source, func(s string) bool { return strings.HasPrefix(s, "length:") })
}

// Count writes a whole number, with underscores if it is long.
func Count(n float64) string {
	if n < 10_000 {
		return strconv.Itoa(int(n))
	}
	return strings.ReplaceAll(humanize.Comma(int64(n)), ",", "_")
}

// Shares writes parts of Rows as percentages. It rounds their running total, so they never pass 100%, and reach it
// if the parts do.
type Shares struct {
	Rows           int64
	whole          int64 // the units in 100%, if not usualWhole
	total, written int64
}

const usualWhole = 1_000_000

// Next writes the share of some more rows.
func (s *Shares) Next(rows int64) string { return s.percent(s.next(rows)) }

func (s *Shares) next(rows int64) (units int64) {
	s.total = min(s.total+rows, s.Rows)
	upTo := s.units(s.total)
	if rows > 0 {
		upTo = min(max(upTo, s.written+1), cmp.Or(s.whole, usualWhole))
	}
	units = max(upTo-s.written, 0)
	s.written += units
	return units
}

func (s *Shares) units(rows int64) int64 {
	return int64(math.Round(float64(rows) / float64(max(s.Rows, 1)) * float64(cmp.Or(s.whole, usualWhole))))
}

func (s *Shares) percent(units int64) string {
	return strconv.FormatFloat(float64(units)/float64(cmp.Or(s.whole, usualWhole)/100), 'f', -1, 64) + "%"
}

var plainScalar = regexp.MustCompile(`^(-?[0-9][0-9.-]*|[A-Za-z_][A-Za-z0-9_]*)$`)

// Scalar writes text so that YAML reads it back, and a terminal takes nothing in it for a command.
func Scalar(text string) string {
	if plainScalar.MatchString(text) && !strings.EqualFold(text, "null") {
		return text
	}
	return strconv.Quote(text)
}
