package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"skewlab/internal/format"
	"skewlab/results"
	"skewlab/results/document"
	"skewlab/results/metric"
	"skewlab/results/verdict"
)

// answer is what every format says of a cell, or of all cells.
type answer struct {
	lead string // one sentence: what to change, its gain, how sure that is, and its cost
	rest string
	tone document.Tone
}

func (a answer) String() string { return strings.TrimSpace(a.lead + " " + a.rest) }

func (s *section) answer(r *verdict.Report) answer {
	c, reason := s.chosen(), s.advice.Reason
	rest := func(first string) string {
		return strings.Join(strings.Fields(first+" "+furtherAdvice(reason)+" "+busyText(r.Machine)), " ")
	}
	switch {
	case !s.valid():
		const lead = "There is no answer: the baseline is invalid, so nothing could be compared with it."
		return answer{lead, "", document.Invalid}
	case reason.Kept == verdict.SomeOpen:
		return answer{noAnswerYet + ": " + whyKept(reason) + ".", rest(timeNeeded(r)), document.Inconclusive}
	case c == nil:
		return answer{"Keep the baseline: " + whyKept(reason) + ".", rest(""), document.Same}
	}
	return answer{fmt.Sprintf("Use %s: %s.", c.Arm, Gain(r, c)), rest(""), document.Better}
}

// Gain says of an arm that is better by how much, how sure that is, and what it costs.
func Gain(r *verdict.Report, c *verdict.Comparison) string {
	gain := fmt.Sprintf("%s (%s)", objectiveText(c.Summary), certainty(r, c.Metrics[r.Objective]))
	return gain + tradeText(c.Summary) + noCost(r, c) + caveat(c)
}

const noAnswerYet = "No answer yet"

func timeNeeded(r *verdict.Report) string {
	if r.MoreBudgetMS == 0 {
		return ""
	}
	return "A verdict should take about " + budget(r.MoreBudgetMS) + " more."
}

// busyText warns where other work kept a tenth of the cores or more.
func busyText(m *results.Machine) string {
	if m == nil || m.FreeCores > 0.9*float64(m.Cores) {
		return ""
	}
	return fmt.Sprintf("The machine was busy: on average only %.1f of its %d cores were free for Spark. "+
		"That hides some of what a cure for skew gains.", m.FreeCores, m.Cores)
}

// certainty bounds a gain in the terms in which the summary gives it.
func certainty(r *verdict.Report, m verdict.Metric) string {
	_, interval := figures(r.Objective, m)
	if m.Exact {
		return interval
	}
	if m.CI != nil && m.CI[1] <= 1 {
		interval = format.Percent(1-m.CI[1]) + " to " + format.Percent(1-m.CI[0])
	}
	return fmt.Sprintf("%s, at %s confidence", interval, format.Percent(1-r.Alpha))
}

// noCost names what was measured and not shown worse, unless the summary names a cost.
func noCost(r *verdict.Report, c *verdict.Comparison) string {
	var spared []string
	for _, name := range metric.Shown(metric.InAnswer) {
		switch m := c.Metrics[name]; {
		case m.Verdict == verdict.Worse:
			return ""
		case name != r.Objective && m.Verdict != verdict.Better && m.Candidate != nil:
			spared = append(spared, metric.Noun(name))
		}
	}
	if len(spared) == 0 {
		return ""
	}
	return ", and no cost was shown in " + english.WordSeries(spared, "or")
}

// overall answers for several cells. Intervals are left to the answer of each.
func overall(r *verdict.Report, cells []*section) answer {
	var order []string
	groups := map[string][]*section{}
	a := answer{tone: document.Invalid}
	for _, s := range cells {
		advice := "there is no answer"
		if c := s.chosen(); c != nil {
			advice, a.tone = "use "+c.Arm+caveat(c), document.Better
		} else if s.valid() {
			advice = "keep the " + results.Baseline
			if s.advice.Reason.Kept == verdict.SomeOpen {
				advice = "there is no answer yet"
			}
			if a.tone == document.Invalid {
				a.tone = document.Same
			}
		}
		if groups[advice] == nil {
			order = append(order, advice)
		}
		groups[advice] = append(groups[advice], s)
	}
	var clauses, effects []string
	for _, advice := range order {
		var places []string
		for _, s := range groups[advice] {
			places = append(places, cellValues(s.baseline.Cell))
		}
		clauses = append(clauses, "with "+format.List(places, 3)+", "+advice)
		if c := groups[advice][0].chosen(); c != nil {
			effects = append(effects, fmt.Sprintf("Where it is recommended, %s %s.", c.Arm, effect(r, groups[advice])))
		}
	}
	variables := english.WordSeries(cellVariables(cells), "and")
	switch {
	case len(order) == 1 && a.tone == document.Better:
		a.lead = fmt.Sprintf("With each %s that was tried, %s: it %s.", variables, order[0], effect(r, cells))
	case len(order) == 1 && cells[0].advice.Reason.Kept == verdict.SomeOpen:
		a.lead = fmt.Sprintf("%s: with each %s that was tried, some arms are still open.", noAnswerYet, variables)
		a.rest, a.tone = timeNeeded(r), document.Inconclusive
	case len(order) == 1:
		a.lead = fmt.Sprintf("With each %s that was tried, %s.", variables, order[0])
	case len(order) > 3:
		a.lead = fmt.Sprintf("The advice differs by %s: the %d cells have %d answers.", variables, len(cells), len(order))
	default:
		a.lead = fmt.Sprintf("The advice differs by %s: %s.", variables, strings.Join(clauses, "; "))
		a.rest = strings.Join(effects, " ")
	}
	a.rest = strings.TrimSpace(a.rest + " " + busyText(r.Machine))
	return a
}

// effect gives the range of the gains of an arm that all these cells recommend, and what it costs in any.
func effect(r *verdict.Report, cells []*section) string {
	var gains []float64
	for _, s := range cells {
		if m := s.chosen().Metrics[r.Objective]; m.Ratio != nil {
			gains = append(gains, math.Abs(1-*m.Ratio))
		}
	}
	text := "is shown better"
	if len(gains) == len(cells) {
		span := slices.Compact([]string{format.Percent(slices.Min(gains)), format.Percent(slices.Max(gains))})
		text += fmt.Sprintf(", with an estimated %s %s %s",
			strings.Join(span, " to "), metric.Of(r.Objective).Better, metric.Noun(r.Objective))
	}
	var costs []string
	for _, name := range metric.Shown(metric.InAnswer) {
		var ratios []float64
		worse := false
		for _, s := range cells {
			m := s.chosen().Metrics[name]
			worse = worse || m.Verdict == verdict.Worse
			if m.Verdict == verdict.Worse && m.Ratio != nil {
				ratios = append(ratios, *m.Ratio)
			}
		}
		if len(ratios) > 0 {
			worst := slices.MaxFunc(ratios, func(a, b float64) int { return cmp.Compare(math.Abs(a-1), math.Abs(b-1)) })
			costs = append(costs, "up to "+changeText(verdict.Change{Metric: name, Ratio: &worst}))
		} else if worse {
			costs = append(costs, "some "+metric.Noun(name))
		}
	}
	if len(costs) > 0 {
		text += ", for " + english.WordSeries(costs, "and")
	}
	return text
}
