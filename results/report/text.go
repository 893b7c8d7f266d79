package report

import (
	"cmp"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"skewlab/internal/format"
	"skewlab/results"
	"skewlab/results/document"
	"skewlab/results/metric"
	"skewlab/results/verdict"
)

// Options says how Text writes.
type Options struct {
	Color  bool
	AllSQL bool   // every arm's SQL, and not only the recommended one's
	Dir    string // the run folder, if there is one
}

// Text writes the short form of a report, for a terminal. It needs no event log,
// and puts each answer after its tables, where the eye rests when the output stops.
func Text(w io.Writer, r *verdict.Report, opts Options) error {
	opts.Dir = cmp.Or(opts.Dir, anyRun)
	d := &document.Document{Name: r.Name, Facts: facts(r)}
	cells := byCell(r)
	for _, s := range cells {
		d.Sections = append(d.Sections, s.brief(r, opts)...)
	}
	if len(cells) > 1 {
		d.Sections = append(d.Sections, paragraphs(document.Strong, overall(r, cells).String()))
	}
	end := paragraphs("", notes(r, opts.Dir)...)
	unsure := slices.ContainsFunc(cells, func(s *section) bool { return s.othersOpen(r.Objective) })
	end.Lines = append(end.Lines, document.Lines(document.Faint, footer(r, unsure)...)...)
	d.Sections = append(d.Sections, end)
	return d.Text(w, opts.Color)
}

func paragraphs(tone document.Tone, texts ...string) document.Section {
	return document.Section{Lines: document.Lines(tone, texts...)}
}

// brief is what a terminal shows of one cell.
func (s *section) brief(r *verdict.Report, opts Options) []document.Section {
	var parts []document.Section
	if len(s.baseline.Cell) > 0 {
		parts = append(parts, paragraphs(document.Strong, s.title()))
	}
	others, zero := s.otherMetricsTable(r.Objective)
	return slices.Concat(parts, []document.Section{
		{Title: title(r.Objective), Tables: []document.Table{s.intervalTable(r, "")}},
		{Title: "Other metrics", Tables: []document.Table{others}, Sections: []document.Section{
			paragraphs(document.Faint, zero),
		}},
		s.projection(r.Projection),
		{Lines: s.remarks(r, opts.Dir)},
		paragraphs(document.Strong, s.answer(r).String()),
	}, s.scripts(opts))
}

// othersOpen says that the table of other metrics has a question mark.
func (s *section) othersOpen(objective string) bool {
	return slices.ContainsFunc(metric.Shown(metric.InTable), func(name string) bool {
		return name != objective && s.open(name) && !s.zeroInEveryArm(name)
	})
}

// scripts gives the recommended arm's SQL where it is not the baseline's, or else every arm's.
func (s *section) scripts(opts Options) []document.Section {
	var parts []document.Section
	var alike []string
	if opts.AllSQL {
		parts = append(parts, script(results.Baseline, s.baseline.Script, opts.Dir))
	}
	for _, c := range s.arms {
		if opts.AllSQL || c.Arm == s.advice.Arm {
			parts = append(parts, document.Section{Code: []document.Code{s.sourceDiff(c)}})
		}
		switch {
		case scriptText(c.Script) == scriptText(s.baseline.Script):
			alike = append(alike, c.Arm)
		case !c.Valid && opts.AllSQL:
			parts = append(parts, script(c.Arm+", which is invalid", c.Script, opts.Dir))
		case opts.AllSQL || c.Arm == s.advice.Arm:
			parts = append(parts, script(c.Arm, c.Script, opts.Dir))
		}
	}
	if opts.AllSQL && len(alike) > 0 {
		parts = append(parts, paragraphs("", "As the baseline: "+strings.Join(alike, ", ")))
	}
	return parts
}

func script(arm string, s verdict.Script, dir string) document.Section {
	code := document.Code{Title: arm, Language: "sql", Text: scriptText(s)}
	switch {
	case code.Text == "":
		return paragraphs(document.Faint, arm+" has no SQL and no arguments.")
	case len(s.Args) > 0:
		code.Title, code.Language = "Arguments of "+arm+", one a line:", ""
	}
	if s.Masked {
		code.Text += "-- Your hot keys are masked here. The SQL to paste is in " + format.Plain(filepath.Join(dir, "sql"))
	}
	return document.Section{Code: []document.Code{code}}
}
