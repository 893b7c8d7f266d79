package comparereport

import (
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/dustin/go-humanize/english"

	"skewlab/internal/format"
	"skewlab/results/compare"
	"skewlab/results/conditions"
	"skewlab/results/document"
	"skewlab/results/document/chart"
	"skewlab/results/metric"
	"skewlab/results/report"
)

// Document lays out an explained result for HTML and Markdown.
func Document(r *compare.Result) *document.Document {
	c := r.Comparisons[0]
	d := &document.Document{
		Name: r.Baseline.Usual().Name, Answer: r.Answer[0], Tone: document.Tone(c.Metrics[metric.RuntimeMS].Verdict),
		Facts: fmt.Sprintf("%s of the baseline and %d of the candidate",
			english.Plural(len(r.Baseline.Logs), "log", ""), len(r.Candidate.Logs)),
		Opening:  document.Section{Lines: append(document.Lines("", r.Answer[1:]...), noteLines(r)...)},
		Sections: evidence(r, math.MaxInt),
	}
	if c.Valid && r.Tested() {
		d.Sections, d.Footer = append(d.Sections, report.Measurements(r.Report)...), report.Footer(r.Report)
	}
	if slices.ContainsFunc(r.Differences, func(d conditions.Difference) bool { return d.Kind == conditions.KindPlan }) {
		change := conditions.ComparePlans(r.Baseline.Typical().Plans, r.Candidate.Typical().Plans)
		d.Sections = append(d.Sections, document.Section{
			Title: "What changed in the plan", Fold: document.Minor, Code: []document.Code{report.PlanDiff(change)},
		})
	}
	d.Sections = append(d.Sections, eachLog(r))
	return d
}

// Text writes an explained result for a terminal. With several logs a side, a run's report follows.
func Text(w io.Writer, r *compare.Result, opts report.Options) error {
	const mostItems = 25
	d := &document.Document{
		Opening: document.Section{Lines: document.Lines("", r.Answer...)}, Sections: evidence(r, mostItems),
	}
	if !r.Comparisons[0].Valid || !r.Tested() {
		d.Sections = append(d.Sections, document.Section{Lines: noteLines(r)})
		return d.Text(w, opts.Color)
	}
	if err := d.Text(w, opts.Color); err != nil {
		return err
	}
	if _, err := fmt.Fprintln(w); err != nil {
		return err
	}
	return report.Text(w, r.Report, opts)
}

func noteLines(r *compare.Result) (lines []document.Line) {
	for _, note := range report.NoteTexts(r.Notes) {
		lines = append(lines, document.Line{Text: "Note: " + note, Tone: document.Faint})
	}
	return lines
}

// eachLog gives the runtime of each side's latest logs. An invalid candidate's are left out: they may look like a gain.
func eachLog(r *compare.Result) document.Section {
	const most = 50
	latest := func(s *compare.Side) []*compare.Log { return s.Logs[max(0, len(s.Logs)-most):] }
	longest := 1.0
	for _, l := range slices.Concat(latest(r.Baseline), latest(r.Candidate)) {
		longest = max(longest, l.Metrics[metric.RuntimeMS])
	}
	part := document.Section{Title: "Each log", Fold: document.Minor}
	t := document.Table{Layout: document.Stacked, Columns: []document.Column{
		{Title: "log", Kind: document.Name}, {Title: "started, UTC", Kind: document.Range},
		{Title: "runtime", Kind: document.Number}, {Kind: document.Drawn},
	}}
	for _, side := range r.Sides() {
		if len(side.Logs) > most {
			text := fmt.Sprintf("These are the latest %d of the %s's %d logs.", most, side.Name, len(side.Logs))
			part.Lines = append(part.Lines, document.Line{Text: text})
		}
		for _, l := range latest(side) {
			row := document.Cells(side.Name+": "+l.Label(), "", "", "")
			if !l.Started.IsZero() {
				row[1].Text = l.Started.UTC().Format("2006-01-02 15:04")
			}
			switch ms := l.Metrics[metric.RuntimeMS]; {
			case l.Fault != nil:
				row[0].Small, row[2] = l.Problem, document.Cell{Text: "invalid", Tone: document.Invalid}
			case side == r.Baseline:
				row[2].Text, row[3].Drawing = format.Millis(ms), chart.Bar("base", ms/longest)
			case r.Comparisons[0].Valid:
				row[2].Text, row[3].Drawing = format.Millis(ms), chart.Bar("", ms/longest)
			}
			t.Rows = append(t.Rows, row)
		}
	}
	part.Tables = []document.Table{t}
	return part
}
