// Package tunereport words what `tune` found, and lays it out.
package tunereport

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"

	"skewlab/internal/format"
	"skewlab/internal/sparkconf"
	"skewlab/results/document"
	"skewlab/results/report"
	"skewlab/results/tuning"
	"skewlab/results/verdict"
)

// Document opens with the fix, or with why there is none.
func Document(t *tuning.Tuning) *document.Document {
	d := &document.Document{
		Name:  t.Name,
		Facts: fmt.Sprintf("tuned in %s, with %s", format.Millis(float64(t.WallMS)), english.Plural(t.Executions, "execution", "")),
	}
	d.Answer, d.Tone = answer(t)
	if t.Fix != nil {
		d.Opening = fix(t)
	}
	d.Sections = []document.Section{whereTimeGoes(t.Evidence)}
	for n, s := range t.Steps {
		d.Sections = append(d.Sections, step(n, s), report.Projection(s.Report, s.Projection))
		if s.Confirms && s.Report.Trials > 0 {
			d.Sections = append(d.Sections, report.Measurements(s.Report)[1])
		}
	}
	if len(t.Steps) > 0 {
		d.Footer = append(report.NoteTexts(t.Steps[0].Report.Notes),
			"A step only chooses, so its intervals are at 80% confidence, and its best looks better than it is. "+
				"A fix rests on the confirmation alone.")
	}
	return d
}

func answer(t *tuning.Tuning) (string, document.Tone) {
	var last tuning.Step
	if n := len(t.Steps); n > 0 {
		last = t.Steps[n-1]
	}
	hidden := ""
	if i := slices.IndexFunc(t.Steps, func(s tuning.Step) bool { return s.Projection != nil }); i >= 0 {
		hidden = fmt.Sprintf(" A cure did shorten the longest task, so more cores may show a gain: see the projection to %d.",
			t.Steps[i].Projection.Cores)
	}
	switch {
	case t.Fix != nil:
		return "Use the fix: " + report.Gain(last.Report, t.Overall) + ".", document.Better
	case last.Report != nil && len(last.Report.Baselines[0].Problems) > 0:
		return "There is no answer: the job itself is invalid, because " + report.NoteText(last.Report.Baselines[0].Problems[0]),
			document.Invalid
	case last.Confirms && t.Overall.Metrics[last.Report.Objective].Verdict == verdict.Inconclusive:
		return "No answer yet: a fix led in the search, but fresh trials have not shown it to be better." + hidden, document.Inconclusive
	case !t.Finished:
		return "No answer yet: the search ended before its trials were done." + hidden, document.Inconclusive
	case last.Confirms:
		return "Nothing helped: a fix led in the search, but failed its confirmation." + hidden, document.Same
	case len(t.Steps) == 0:
		return "Nothing to try: no skew, spill, GC or partitioning that skewlab can cure costs this job much time.", document.Same
	case last.Report.Recommendations[0].Reason.Kept == verdict.SomeUntrusted:
		return "There is no answer: the job's result could not be compared, so no change to it can be trusted.", document.Invalid
	}
	return fmt.Sprintf("Nothing helped: of %s tried, none showed a clear gain.%s",
		english.Plural(len(last.Changes), "change", ""), hidden), document.Same
}

func fix(t *tuning.Tuning) document.Section {
	f := t.Fix
	part := document.Section{Code: []document.Code{{Language: "diff", Text: f.Diff}}}
	if f.SavedMS > 0 {
		part.Lines = document.Lines("", fmt.Sprintf("That saves %s an execution, or %.2g core-hours in a thousand.",
			format.Millis(f.SavedMS), 1000*f.SavedCoreHours))
	}
	if len(t.Overall.LeftOut) == 0 && t.Overall.Checked {
		part.Lines = append(part.Lines, document.Line{Text: "It gives the same rows as the original."})
	}
	sized := false
	for _, c := range f.Changes {
		part.Items = append(part.Items, document.Line{Text: changeText(c)})
		sized = sized || c.Kind == tuning.Broadcast
		for key, value := range c.Settings {
			sized = sized || sparkconf.IsSizeThreshold(key, value) || sparkconf.IsCapacity(key)
		}
	}
	if sized {
		part.Lines = append(part.Lines, document.Line{
			Text: "It suits the size of the data that it was measured on. If that was a sample, tune the job at full size.",
			Tone: document.Warning,
		})
	}
	return part
}

func changeText(c tuning.Change) string {
	if c.Kind == tuning.Setting {
		return "set " + strings.Join(report.Assignments(c.Settings), ", ")
	}
	return fmt.Sprintf("line %d: ", c.Line) + map[tuning.Kind]string{
		tuning.Broadcast:   "broadcast the smaller side of the join",
		tuning.Rebalance:   "share the rows out evenly before the write",
		tuning.SpreadNulls: "scatter the rows whose key is null",
		tuning.Salt:        fmt.Sprintf("spread the hot keys over %d salts", c.Salt),
		tuning.Isolate:     "join the hot keys apart",
	}[c.Kind]
}

// Skews gives a sentence for each hot key.
func Skews(e tuning.Evidence) (texts []string) {
	for _, s := range e.Skews {
		place, what := s.CallSite, "one key has"
		if s.Line > 0 {
			place = fmt.Sprintf("line %d", s.Line)
		}
		switch {
		case s.Rows == 0:
			what = "one task gets"
		case s.Null:
			what = "the null key has"
		}
		text := fmt.Sprintf("%s, %s: %s %s of the rows", place, s.Keys, what, format.Percent(s.Share))
		if len(s.Tables) > 0 {
			text += fmt.Sprintf(" (%s from %s", format.Count(float64(s.Rows)), format.List(s.Tables, 3))
			if len(s.Others) > 0 {
				text += ", joined to " + format.List(s.Others, 3)
			}
			text += ")"
		}
		texts = append(texts, strings.TrimPrefix(text, ", "))
	}
	return texts
}

func whereTimeGoes(e tuning.Evidence) document.Section {
	table := document.Table{Layout: document.Stacked, Columns: slices.Insert(
		document.Columns("stage", "time", "share", "tasks", "median", "longest"), 1, document.Column{Title: "at", Kind: document.Word})}
	for _, s := range e.Stages {
		var lines []string
		for _, line := range slices.Compact(s.Lines) {
			lines = append(lines, "line "+strconv.Itoa(line))
		}
		table.Rows = append(table.Rows, document.Cells(s.Operators, cmp.Or(strings.Join(lines, ", "), s.CallSite),
			format.Millis(float64(s.WallMS)), format.Percent(s.Share), strconv.Itoa(s.Tasks),
			format.Millis(float64(s.MedianMS)), format.Millis(float64(s.LongestMS))))
	}
	part := document.Section{Title: "Where the time goes", Tables: []document.Table{table}, Items: document.Lines("", Skews(e)...)}
	for _, r := range e.Refused {
		part.Items = append(part.Items, document.Line{Text: fmt.Sprintf("line %d, not tried: %s", r.Line, r.Why), Tone: document.Faint})
	}
	return part
}

func step(n int, s tuning.Step) document.Section {
	part := report.Measurements(s.Report)[0]
	part.Title, part.Items = fmt.Sprintf("Step %d", n+1), nil
	if s.Confirms {
		part.Title = "Confirmation"
	}
	for i, c := range s.Comparisons {
		row := part.Tables[0].Rows[i+1]
		row[0] = document.Cell{Text: strings.TrimPrefix(c.Arm, tuning.Variable+"=")}
		if row[0].Text == s.Kept && !s.Confirms {
			row[0].Tone, row[0].Text = document.Strong, s.Kept+" (kept)"
		}
		if c.SetAside {
			row[4] = document.Cell{Text: "fell behind", Tone: document.Faint}
		} else if c.Ahead {
			row[4] = document.Cell{Text: "stayed ahead"}
		}
		for _, problem := range report.NoteTexts(c.Problems) {
			part.Items = append(part.Items, document.Line{Text: row[0].Text + " is invalid, because " + problem, Tone: document.Invalid})
		}
	}
	for _, c := range s.Changes {
		if c.Kind == tuning.Setting && !s.Confirms {
			part.Items = append(part.Items, document.Line{Text: c.Name + ": " + changeText(c), Tone: document.Faint})
		}
	}
	part.Items = append(part.Items, document.Lines(document.Warning, report.NoteTexts(s.Report.Baselines[0].Notes)...)...)
	return part
}
