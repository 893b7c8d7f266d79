package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"skewlab/internal/format"
	"skewlab/results"
	"skewlab/results/document"
	"skewlab/results/verdict"
)

// section is the part of a report that belongs to one cell.
type section struct {
	baseline  verdict.Baseline
	arms      []verdict.Comparison
	advice    verdict.Recommendation
	curve     []verdict.SaltPoint
	projected []verdict.Projected
}

func byCell(r *verdict.Report) []*section {
	var sections []*section
	index := map[string]*section{}
	of := func(c results.Cell) *section {
		name := c.String()
		if index[name] == nil {
			index[name] = &section{baseline: verdict.Baseline{Cell: c}}
			sections = append(sections, index[name])
		}
		return index[name]
	}
	for _, b := range r.Baselines {
		of(b.Cell).baseline = b
	}
	for _, c := range r.Comparisons {
		s := of(c.Cell)
		s.arms = append(s.arms, c)
	}
	for _, advice := range r.Recommendations {
		of(advice.Cell).advice = advice
	}
	for _, curve := range r.SaltCurves {
		of(curve.Cell).orderByFactor(curve.Points)
	}
	if r.Projection != nil {
		for _, a := range r.Projection.Arms {
			s := of(a.Cell)
			s.projected = append(s.projected, a)
		}
	}
	return sections
}

// orderByFactor puts the salt arms first, by factor, so that the tables read as the curve.
func (s *section) orderByFactor(curve []verdict.SaltPoint) {
	place := map[string]int{}
	for i, point := range curve {
		place[point.Arm] = i - len(curve)
	}
	s.curve = curve
	slices.SortStableFunc(s.arms, func(a, b verdict.Comparison) int { return place[a.Arm] - place[b.Arm] })
}

func (s *section) title() string { return "With " + s.baseline.Cell.String() }

func (s *section) baselineName() string {
	for _, point := range s.curve {
		if point.Arm == results.Baseline {
			return fmt.Sprintf("%s, salt=%g", results.Baseline, point.Factor)
		}
	}
	return results.Baseline
}

// arm returns the comparison of that name, or nil.
func (s *section) arm(name string) *verdict.Comparison {
	if i := slices.IndexFunc(s.arms, func(c verdict.Comparison) bool { return c.Arm == name }); i >= 0 {
		return &s.arms[i]
	}
	return nil
}

// chosen returns the recommended arm, or nil where that is the baseline.
func (s *section) chosen() *verdict.Comparison { return s.arm(s.advice.Arm) }

func (s *section) valid() bool { return len(s.baseline.Problems) == 0 }

// open says that some arm is inconclusive in a metric.
func (s *section) open(name string) bool {
	return slices.ContainsFunc(s.arms, func(c verdict.Comparison) bool {
		return c.Metrics[name].Verdict == verdict.Inconclusive
	})
}

func (s *section) validArms() []verdict.Comparison {
	return slices.DeleteFunc(slices.Clone(s.arms), func(c verdict.Comparison) bool { return !c.Valid })
}

// names gives the baseline's name, and then the arms'.
func (s *section) names() []string {
	names := []string{results.Baseline}
	for _, c := range s.arms {
		names = append(names, c.Arm)
	}
	return names
}

// byInterest gives the valid arms, the recommended one first.
func (s *section) byInterest() []verdict.Comparison {
	arms := slices.DeleteFunc(s.validArms(), func(c verdict.Comparison) bool { return c.Arm == s.advice.Arm })
	if c := s.chosen(); c != nil {
		return slices.Insert(arms, 0, *c)
	}
	return arms
}

// remarks says what the table cannot. Arms of which the same is to be said share a line.
func (s *section) remarks(report *verdict.Report, dir string) []document.Line {
	var order []document.Line
	arms := map[document.Line][]string{}
	add := func(arm string, tone document.Tone, prefix string, texts ...string) {
		for _, text := range texts {
			r := document.Line{Text: prefix + text, Tone: tone}
			if arms[r] == nil {
				order = append(order, r)
			}
			arms[r] = append(arms[r], arm)
		}
	}
	add(results.Baseline, document.Invalid, "invalid, because ", NoteTexts(s.baseline.Problems)...)
	for _, c := range s.arms {
		add(c.Arm, document.Invalid, "invalid, because ", NoteTexts(c.Problems)...)
	}
	add(results.Baseline, "", "", NoteTexts(s.baseline.Notes)...)
	for _, c := range s.arms {
		add(c.Arm, "", "", NoteTexts(c.Notes)...)
		if c.HiddenGain && report.Projection == nil {
			add(c.Arm, "", "", "the longest task shrank though the runtime was not shown better, "+
				"so more cores may show a gain: try "+format.Shell("skewlab", "report", dir, "--project-cores", "N"))
		}
		if m := c.Metrics[report.Objective]; m.Verdict == verdict.Inconclusive && !c.SetAside {
			add(c.Arm, "", "", whatWouldSettle(m))
		}
		if len(c.Changes) > 1 {
			add(c.Arm, document.Faint, "sets ", strings.Join(Assignments(c.Changes), ", "))
		}
	}
	for i, r := range order {
		who := strings.Join(arms[r], ", ")
		if len(arms[r]) > 4 {
			who = fmt.Sprintf("%s and %d more", strings.Join(arms[r][:3], ", "), len(arms[r])-3)
		}
		order[i].Text = who + ": " + r.Text
	}
	return order
}

func whatWouldSettle(m verdict.Metric) string {
	bounded, more := m.CI != nil || m.DiffCI != nil, english.Plural(m.MoreLaunches, "more launch", "more launches")
	switch {
	case m.MoreAtLeast && bounded:
		return "there are too few launches to tell how many more would settle it"
	case m.MoreLaunches == 0:
		return "more launches are unlikely to settle it at this noise and threshold"
	case !bounded:
		return "a verdict takes at least " + more
	}
	return "about " + more + " would settle it"
}

// Assignments writes each variable as NAME=VALUE, in the order of their names.
func Assignments(variables map[string]string) []string {
	var all []string
	for _, key := range slices.Sorted(maps.Keys(variables)) {
		all = append(all, key+"="+variables[key])
	}
	return all
}
