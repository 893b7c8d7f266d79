package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"skewlab/results"
	"skewlab/results/report/document"
	"skewlab/results/report/terminal"
	"skewlab/results/verdict"
)

func heading(r *verdict.Report) string { return strings.TrimPrefix(r.Name+": "+facts(r), ": ") }

// facts says what the report rests on.
func facts(r *verdict.Report) string {
	text := english.Plural(r.Trials, "trial", "") + " in " + english.Plural(r.Launches, "launch", "launches")
	if r.WallMS > 0 {
		text += ", " + wallTime(r.WallMS)
	}
	if r.Spark.Version != "" {
		text += ", on Spark " + r.Spark.Version
	}
	if r.Spark.Master != "" {
		text += " (" + r.Spark.Master + ")"
	}
	return text
}

func footer(r *verdict.Report, abridged bool) []string {
	legend := fmt.Sprintf("Intervals are %s, widened for the number of arms and looks", verdict.Percent(1-r.Alpha))
	if slices.ContainsFunc(r.Comparisons, func(c verdict.Comparison) bool { return c.Metrics[r.Objective].WarmupBias != nil }) {
		legend += " and for warm-up"
	}
	lines := []string{fmt.Sprintf("%s. Threshold: %s.", legend, verdict.Percent(r.Threshold))}
	var last []string
	if abridged {
		last = append(last, "? is inconclusive.")
	}
	if r.Stopped != "" {
		last = append(last, "Stopped: "+strings.TrimSuffix(r.Stopped, ".")+".")
	}
	return append(lines, strings.Join(last, " "))
}

// anyRun stands for the run folder in a report that is passed on.
const anyRun = "RUN"

// notes gives what holds for the whole run. Its commands name the run's folder, or they would take the latest.
func notes(r *verdict.Report, dir string) []string {
	var texts []string
	if r.MoreBudgetMS > 0 {
		texts = append(texts, "To add the launches that are missing: "+terminal.Shell("skewlab", "resume", dir, "--budget", budget(r.MoreBudgetMS)))
	}
	for _, note := range slices.Concat(r.Notes, projectionNotes(r.Projection)) {
		texts = append(texts, "Note: "+note)
	}
	return texts
}

// figures writes a metric's change and its interval, as far as they are known.
func figures(metric string, m verdict.Metric) (shift, interval string) {
	if m.Diff != nil {
		shift = terminal.Difference(metric, *m.Diff)
	}
	byRatio := m.Ratio != nil && !verdict.ByDifference(metric)
	if byRatio {
		shift = terminal.Change(*m.Ratio)
	}
	switch {
	case m.Exact:
		interval = "exact"
	case byRatio && m.CI != nil:
		interval = terminal.Change(m.CI[0]) + " to " + terminal.Change(m.CI[1])
	case m.DiffCI != nil:
		interval = terminal.Difference(metric, m.DiffCI[0]) + " to " + terminal.Difference(metric, m.DiffCI[1])
	}
	return shift, interval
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
	add(results.Baseline, document.Invalid, "invalid, because ", s.baseline.Problems...)
	for _, c := range s.arms {
		add(c.Arm, document.Invalid, "invalid, because ", c.Problems...)
	}
	add(results.Baseline, "", "", s.baseline.Notes...)
	for _, c := range s.arms {
		add(c.Arm, "", "", c.Notes...)
		if c.HiddenGain && report.Projection == nil {
			add(c.Arm, "", "", "the longest task shrank though the runtime was not shown better, so more cores may show a gain: try "+
				terminal.Shell("skewlab", "report", dir, "--project-cores", "N"))
		}
		switch m := c.Metrics[report.Objective]; {
		case m.Verdict != verdict.Inconclusive:
		case m.MoreAtLeast && (m.CI != nil || m.DiffCI != nil):
			add(c.Arm, "", "", "there are too few launches to tell how many more would settle it")
		case m.CI == nil && m.DiffCI == nil && m.MoreLaunches > 0:
			add(c.Arm, "", "", "a verdict takes at least "+english.Plural(m.MoreLaunches, "more launch", "more launches"))
		case m.MoreLaunches > 0:
			add(c.Arm, "", "", "about "+english.Plural(m.MoreLaunches, "more launch", "more launches")+" would settle it")
		default:
			add(c.Arm, "", "", "more launches are unlikely to settle it at this noise and threshold")
		}
		if len(c.Changes) > 1 {
			add(c.Arm, document.Faint, "sets ", strings.Join(assignments(c.Changes), ", "))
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

func assignments(variables map[string]string) []string {
	var all []string
	for _, key := range slices.Sorted(maps.Keys(variables)) {
		all = append(all, key+"="+variables[key])
	}
	return all
}
