package report

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"skewlab/results/report/document"
	"skewlab/results/report/terminal"
	"skewlab/results/verdict"
)

// Options says how Text writes.
type Options struct {
	Color  bool
	AllSQL bool   // every arm's SQL, and not only the recommended one's
	Dir    string // the run folder, if there is one
}

var styles = map[document.Tone]terminal.Style{
	document.Better: terminal.Green, document.Worse: terminal.Red, document.Invalid: terminal.Yellow,
	document.Inconclusive: terminal.Faint, document.Faint: terminal.Faint,
}

func styleOf(v verdict.Verdict) terminal.Style { return styles[document.Tone(v)] }

// Text writes a report for a terminal of 100 columns.
func Text(w io.Writer, r *verdict.Report, opts Options) error {
	p := &page{color: opts.Color}
	opts.Dir = cmp.Or(opts.Dir, anyRun)
	p.paragraph("", terminal.Bold, heading(r))
	cells := byCell(r)
	for _, c := range cells {
		p.line()
		if len(c.baseline.Cell) > 0 {
			p.paragraph("", terminal.Bold, c.title())
			p.line()
		}
		c.writeTable(p, r.Objective)
		c.writeOthers(p, r.Objective)
		c.writeProjection(p, r.Projection)
		c.writeRemarks(p, r, opts.Dir)
		p.line()
		p.paragraph("", terminal.Bold, c.answer(r).String())
		c.writeSQL(p, opts)
	}
	p.line()
	if len(cells) > 1 {
		p.paragraph("", terminal.Bold, overall(r, cells).String())
		p.line()
	}
	for _, note := range notes(r, opts.Dir) {
		p.paragraph("", "", note)
	}
	for _, text := range footer(r, p.abridged) {
		p.paragraph("", terminal.Faint, text)
	}
	_, err := io.WriteString(w, p.String())
	return err
}

// longestName is the widest that an arm's name makes a table's first column.
const longestName = 28

func (s *section) writeTable(p *page, objective string) {
	const widestPlot, narrowestPlot = 31, 11
	t := table{right: []bool{false, true, true, true, false, false}}
	t.rows = [][]cell{{{title(objective), terminal.Bold}, {}, {"change", terminal.Faint}, {"interval", terminal.Faint}, {"verdict", terminal.Faint}}, s.baselineRow(objective)}
	for _, c := range s.arms {
		t.rows = append(t.rows, armRow(c.Arm, objective, c.Metrics[objective]))
	}
	widths := t.widths(longestName)
	room := terminal.Width
	for _, w := range widths[:len(widths)-1] {
		room -= w + 2
	}
	var plotted []verdict.Metric
	for _, c := range s.arms {
		plotted = append(plotted, c.Metrics[objective])
	}
	if room >= narrowestPlot && slices.ContainsFunc(plotted, func(m verdict.Metric) bool { return m.CI != nil }) {
		a := newAxis(plotted, min(room, widestPlot))
		t.rows[1] = append(t.rows[1], cell{text: a.draw(verdict.Metric{})})
		for i, m := range plotted {
			t.rows[i+2] = append(t.rows[i+2], cell{strings.TrimRight(a.draw(m), " "), styleOf(m.Verdict)})
		}
	}
	t.write(p, widths)
}

func (s *section) baselineRow(metric string) []cell {
	row := []cell{{text: "  " + s.baselineName()}, {}, {}, {}, {}}
	if v, ok := s.baseline.Metrics[metric]; ok {
		row[1].text = terminal.Amount(metric, v)
	}
	if len(s.baseline.Problems) > 0 {
		row[4] = cell{string(verdict.Invalid), styleOf(verdict.Invalid)}
	}
	return row
}

func armRow(arm, metric string, m verdict.Metric) []cell {
	var value string
	if m.Candidate != nil {
		value = terminal.Amount(metric, *m.Candidate)
	}
	shift, interval := figures(metric, m)
	s := styleOf(m.Verdict)
	return []cell{{text: "  " + terminal.Plain(arm)}, {text: value}, {shift, s}, {text: interval}, {string(m.Verdict), s}}
}

func (s *section) writeRemarks(p *page, r *verdict.Report, dir string) {
	for i, remark := range s.remarks(r, dir) {
		if i == 0 {
			p.line()
		}
		p.paragraph("", styles[remark.Tone], remark.Text)
	}
}
