// Package fleetreport words what package fleet found, and lays it out.
package fleetreport

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"skewlab/internal/format"
	"skewlab/results/diagnose"
	"skewlab/results/document"
	"skewlab/results/fleet"
	"skewlab/results/report/inspect"
)

const (
	dayLayout  = "2006-01-02"
	timeLayout = "2006-01-02 15:04 UTC"
)

var say = fmt.Sprintf

// Advise gives a diagnosis in the words of `inspect`.
func Advise(d *diagnose.Diagnosis) (advice fleet.Advice) {
	r := inspect.New(d)
	for _, f := range r.Findings {
		advice.Findings = append(advice.Findings, fleet.Words{Message: f.Message, Try: append([]string{}, f.Try...)})
	}
	for _, h := range r.Hints {
		if h.Kind == diagnose.IdleCores {
			advice.Idle = &fleet.Words{Message: h.Message, Try: []string{}}
		}
	}
	return advice
}

// limits say how much of a large fleet a format shows. The JSON has all.
type limits struct{ rows, sections, unread int }

// Document lays a fleet out. A page shows far more jobs than a terminal or Markdown, and draws their charts.
func Document(f *fleet.Fleet, page bool) *document.Document {
	most := limits{rows: 20, sections: 5, unread: 10}
	if page {
		most = limits{rows: 500, sections: 500, unread: 200}
	}
	d := &document.Document{Name: f.Folder, Facts: facts(f)}
	d.Answer, d.Tone = answer(f)
	d.Opening = opening(f)
	d.Sections = []document.Section{ranking(f, most.rows)}
	shifted := 0 // a job with a shift is shown wherever it ranks
	for i, j := range f.Jobs {
		if i >= most.sections && j.Shift != nil {
			shifted++
		}
		if i < most.sections || j.Shift != nil && shifted <= most.rows {
			d.Sections = append(d.Sections, jobSection(f, i, page))
		}
	}
	d.Sections = append(d.Sections, unread(f, most.unread))
	if len(f.Jobs) > 0 {
		d.Footer = []string{"Core-hours are those that executors held, busy or not. What could be won back is an estimate. " +
			"A shift is no verdict: the cluster and its load differ between days too."}
	}
	return d
}

// amount writes core-hours or money with about three digits.
func amount(v float64) string {
	switch {
	case v == 0:
		return "0"
	case v < 0.001:
		return "<0.001"
	case v < 0.1:
		return say("%.3f", v)
	case v < 10:
		return say("%.2f", v)
	}
	return format.Count(v)
}

func coreHours(hours, price float64) string {
	if price > 0 {
		return say("%s core-hours (costing %s)", amount(hours), amount(hours*price))
	}
	return amount(hours) + " core-hours"
}

func facts(f *fleet.Fleet) string {
	if len(f.Jobs) == 0 {
		return ""
	}
	first, last := f.Jobs[0].History[0].Started, f.Jobs[0].History[0].Started
	for _, j := range f.Jobs {
		if at := j.History[0].Started; at.Before(first) {
			first = at
		}
		if at := j.History[j.Runs-1].Started; at.After(last) {
			last = at
		}
	}
	return say("%s of %s, %s to %s; %s", format.Plural(f.Runs, "run"), format.Plural(len(f.Jobs), "job"),
		first.Format(dayLayout), last.Format(dayLayout), coreHours(f.CoreHours, f.Price))
}

func answer(f *fleet.Fleet) (string, document.Tone) {
	switch {
	case len(f.Jobs) == 0:
		return "No run ended since " + f.Since.UTC().Format(timeLayout) + ".", document.Inconclusive
	case f.Recoverable == 0:
		return "No job has a finding that costs core-hours.", document.Same
	}
	return say("About %s could be won back, %s of all.", coreHours(f.Recoverable, f.Price),
		format.Percent(f.Recoverable/f.CoreHours)), document.Warning
}

func opening(f *fleet.Fleet) document.Section {
	var lines, shifted []string
	if f.Recoverable > 0 {
		top := f.Jobs[0]
		lines = append(lines, say("Start with %s: %s core-hours. Its main cause: %s.",
			top.Name, amount(top.Recoverable), cause(top.Findings[0])))
	}
	for _, j := range f.Jobs {
		if j.Shift != nil {
			shifted = append(shifted, say("%s (%s)", j.Name, shiftInBrief(j)))
		}
	}
	if len(shifted) > 0 {
		lines = append(lines, say("%s shifted: %s.", format.Plural(len(shifted), "job"), format.List(shifted, 4)))
	}
	if f.Older > 0 {
		lines = append(lines, say("Left out: %s from before %s.", format.Plural(f.Older, "log"), f.Since.UTC().Format(timeLayout)))
	}
	if len(f.Unread) > 0 {
		lines = append(lines, say("Not counted: %s, listed below.", format.Plural(len(f.Unread), "file")))
	}
	return document.Section{Lines: document.Lines("", lines...)}
}

// cause spells out a kind of finding.
func cause(f *fleet.Finding) string {
	words := strings.Split(f.Kind, "_")
	for i, word := range words {
		if slices.Contains([]string{"gc", "oom", "gpu", "aqe"}, word) {
			words[i] = strings.ToUpper(word)
		}
	}
	return strings.Join(words, " ")
}

func anchor(rank int) string { return say("job-%d", rank+1) }

func ranking(f *fleet.Fleet, most int) document.Section {
	t := document.Table{Layout: document.Sorted, Columns: append(document.Columns("job", "to win back", "core-hours", "runs"),
		document.Column{Title: "cause", Kind: document.Word}, document.Column{Title: "shift", Kind: document.Word})}
	for i, j := range f.Jobs[:min(len(f.Jobs), most)] {
		row := []document.Cell{
			{Text: j.Name, Link: anchor(i)},
			{Text: amount(j.Recoverable), Value: j.Recoverable},
			{Text: amount(j.CoreHours), Value: j.CoreHours},
			{Text: humanize.Comma(int64(j.Runs)), Value: float64(j.Runs)},
			{}, {Text: shiftInBrief(j)},
		}
		if j.Recoverable > 0 {
			row[4].Text = cause(j.Findings[0])
		}
		if j.Shift != nil {
			row[5].Value = ratio(j.Shift.Move)
		}
		t.Rows = append(t.Rows, row)
	}
	return document.Section{
		Title: "Jobs", Tables: []document.Table{t}, Items: rest(len(f.Jobs) - most),
		Note: "Choose a heading to sort by it, or a job to go to it.",
	}
}

func rest(n int) []document.Line {
	if n <= 0 {
		return nil
	}
	return document.Lines("", say("and %s more, which --format json lists", humanize.Comma(int64(n))))
}

func unread(f *fleet.Fleet, most int) document.Section {
	s := document.Section{Title: "Not counted", Fold: document.Minor}
	for _, u := range f.Unread[:min(len(f.Unread), most)] {
		reason, _, _ := strings.Cut(u.Reason, ". ") // the advice would be the same in every line
		s.Items = append(s.Items, document.Line{Text: u.Log + " " + reason})
	}
	s.Items = append(s.Items, rest(len(f.Unread)-most)...)
	return s
}
