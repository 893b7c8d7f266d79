package report

import (
	"fmt"
	"slices"
	"strings"

	"skewlab/internal/sparkconf"
	"skewlab/internal/sqltext"
	"skewlab/results"
	"skewlab/results/conditions"
	"skewlab/results/document"
	"skewlab/results/verdict"
)

// PlanDiff shows the operators that came and went.
func PlanDiff(p conditions.PlanChange) document.Code {
	if p.Before == "" || p.After == "" {
		return document.Code{}
	}
	return document.Diff("Physical plan", p.Before, p.After)
}

// changes shows how each arm's variables, SQL and plan differ from the baseline's. The first arm stands open.
func (s *section) changes(rec *record) document.Section {
	part := document.Section{Title: "What changed in SQL and plan", Fold: document.Minor}
	arms := s.byInterest()
	for _, c := range s.arms {
		if !c.Valid {
			arms = append(arms, c)
		}
	}
	for i, c := range arms {
		own := s.change(rec, c)
		if i > 0 {
			own.Fold = document.Closed
		}
		part.Sections = append(part.Sections, own)
	}
	if len(arms) > manyArms {
		rest := document.Section{
			Title: fmt.Sprintf("The other %d arms", len(arms)-1), Fold: document.Bulk, Sections: part.Sections[1:],
		}
		part.Sections = []document.Section{part.Sections[0], rest}
	}
	var settings []string
	if base := s.place(rec, results.Baseline); base >= 0 {
		settings = sparkconf.Properties(rec.run.Arms[base].Settings)
	}
	full := document.Section{Title: "The baseline in full", Fold: document.Closed, Code: []document.Code{
		{Title: "Settings", Language: "properties", Text: lines(settings)},
		{Title: scriptTitle(s.baseline.Script), Language: "sql", Text: scriptText(s.baseline.Script)},
		{Title: "Physical plan", Text: s.closeup(rec, results.Baseline).Plan.After},
	}}
	part.Sections = append(part.Sections, full)
	return part
}

func (s *section) change(rec *record, c verdict.Comparison) document.Section {
	part := document.Section{Title: c.Arm}
	if !c.Valid {
		part.Title += ", which is invalid"
	}
	var sentences []string
	set := Assignments(c.Changes)
	if len(set) > 1 || len(set) == 1 && set[0] != c.Arm {
		sentences = append(sentences, "It sets "+strings.Join(set, ", ")+".")
	}
	before, after := scriptText(s.baseline.Script), scriptText(c.Script)
	if before != after {
		part.Code = append(part.Code, document.Diff(scriptTitle(c.Script), before, after))
	} else if len(c.SQL) > 0 {
		sentences = append(sentences, "Its SQL is the baseline's.")
	}
	part.Code = append(part.Code, s.sourceDiff(c))
	if plan := s.closeup(rec, c.Arm).Plan; plan.Phrase != "" {
		sentences = append(sentences, strings.ToUpper(plan.Phrase[:1])+plan.Phrase[1:]+".")
		part.Code = append(part.Code, PlanDiff(plan))
	} else if plan.Before != "" && plan.After != "" {
		sentences = append(sentences, "Its plan is the baseline's.")
	}
	part.Lines = document.Lines("", strings.Join(sentences, " "))
	return part
}

// sourceDiff is empty unless the arm runs another script than the baseline.
func (s *section) sourceDiff(c verdict.Comparison) document.Code {
	if c.Source == "" || s.baseline.Source == "" {
		return document.Code{}
	}
	return document.Diff("The script of "+c.Arm+", against the baseline's", s.baseline.Source, c.Source)
}

func scriptTitle(script verdict.Script) string {
	switch {
	case len(script.Args) > 0:
		return "Arguments, one a line"
	case script.Masked:
		return "SQL, with the hot keys masked; the run folder has them in sql/"
	}
	return "SQL"
}

// scriptText gives an application's arguments, one a line, or else statements that can be pasted.
func scriptText(script verdict.Script) string {
	all := slices.Clone(script.Args)
	for i, sql := range slices.Concat(script.Setup, script.SQL) {
		sql = sqltext.Terminated(sql)
		if i < len(script.Setup) {
			sql += " -- not timed"
		}
		all = append(all, sql)
	}
	return lines(all)
}
