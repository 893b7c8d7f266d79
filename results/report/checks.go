package report

import (
	"slices"

	"skewlab/results"
	"skewlab/results/document"
	"skewlab/results/verdict"
)

var outcomeTones = map[verdict.Outcome]document.Tone{
	verdict.Passed: document.Passed, verdict.Failed: document.Invalid,
	verdict.Partial: document.Warning, verdict.NotMade: document.Faint,
}

// checks lists each check with its outcomes, failures first. Arms with the same outcome share a row.
func (s *section) checks(rec *record) document.Section {
	finished := "Every trial finished"
	disturbed := func(t results.Trial) bool { return t.Status == results.Disturbed }
	if slices.ContainsFunc(rec.trials[s.baseline.Cell.String()], disturbed) {
		finished = "Every trial that was not disturbed finished"
	}
	t := document.Table{Layout: document.Stacked, Columns: []document.Column{
		{Title: "check", Kind: document.Name}, {Title: "outcome", Kind: document.Word}, {Title: "arms", Kind: document.Prose},
	}}
	t.Rows = slices.Concat(
		s.checkRows(rec, finished, func(c verdict.Checks) verdict.Check { return c.Finished }),
		s.checkRows(rec, "The result is the baseline's", func(c verdict.Checks) verdict.Check { return c.SameResult }),
		s.checkRows(rec, "The variable took effect, and nothing else changed",
			func(c verdict.Checks) verdict.Check { return c.OneChange }),
	)
	return document.Section{Title: "Checks", Fold: document.Minor, Tables: []document.Table{t}}
}

func (s *section) checkRows(rec *record, title string, of func(verdict.Checks) verdict.Check) [][]document.Cell {
	type ending struct {
		outcome verdict.Outcome
		why     string
	}
	var order []ending
	arms := map[ending][]string{}
	for _, name := range s.names() {
		i := s.place(rec, name)
		if i < 0 || of(rec.checks[i]).Outcome == "" {
			continue
		}
		e := ending{of(rec.checks[i]).Outcome, whyNotPassed(of(rec.checks[i]).Why)}
		if arms[e] == nil {
			order = append(order, e)
		}
		arms[e] = append(arms[e], name)
	}
	rank := map[verdict.Outcome]int{verdict.Failed: 0, verdict.Partial: 1, verdict.NotMade: 2, verdict.Passed: 3}
	slices.SortStableFunc(order, func(a, b ending) int { return rank[a.outcome] - rank[b.outcome] })
	var rows [][]document.Cell
	for _, e := range order {
		who := list(arms[e])
		if len(order) == 1 && len(arms[e]) > 1 {
			who = "every arm"
		} else if e.outcome == verdict.Passed && len(arms[e]) > 2 {
			who = "every other arm"
		}
		if e.why != "" {
			who += ": " + e.why
		}
		outcome := document.Cell{Text: string(e.outcome), Tone: outcomeTones[e.outcome]}
		rows, title = append(rows, []document.Cell{{Text: title}, outcome, {Text: who}}), ""
	}
	return rows
}
