// Package historyreport words what package history found, and lays it out.
package historyreport

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strconv"

	"github.com/dustin/go-humanize/english"

	"skewlab/internal/format"
	"skewlab/results/document"
	"skewlab/results/history"
	"skewlab/results/report"
	"skewlab/results/verdict"
)

const (
	timeLayout = "2006-01-02 15:04"
	mostNotes  = 8 // under one run; the JSON has all
)

// Explain gives a reason to each baseline that has no figure. Every format needs that.
func Explain(h *history.History) {
	for _, run := range h.Runs {
		for _, b := range run.Baselines {
			if b.RuntimeMS == nil && len(b.Problems) == 0 {
				b.Problems = verdict.Recorded("no trial was counted")
			}
		}
	}
}

// Document lists the runs, or shows one experiment's baseline over time.
func Document(h *history.History) *document.Document {
	d := &document.Document{}
	switch {
	case len(h.Runs) == 0:
		d.Answer = "No run was found that can be read."
	case h.Name == "":
		d.Sections = []document.Section{list(h), {
			Lines: document.Lines("", "Follow one experiment's baseline with `skewlab history NAME`."),
		}}
	default:
		d.Name, d.Facts = h.Name, "the baseline's runtime in "+english.Plural(len(h.Runs), "run", "")
		d.Sections = append(series(h), document.Section{Lines: document.Lines("",
			"A shift is a change from the run before that exceeds the threshold, between usual ranges "+
				"(10th to 90th percentile) that do not overlap. It is no verdict: the machine and its load differ "+
				"between days too. To test a cause, vary it within one run.")})
	}
	damaged := document.Section{Title: english.Plural(len(h.Damaged), "folder", "") + " could not be read:"}
	for _, folder := range h.Damaged {
		damaged.Lines = append(damaged.Lines, document.Line{Text: folder.Problem})
	}
	d.Sections = append(d.Sections, damaged)
	return d
}

func list(h *history.History) document.Section {
	t := document.Table{Columns: []document.Column{
		{Title: "started", Kind: document.Name}, {Title: "experiment", Kind: document.Word},
		{Title: "arms", Kind: document.Number}, {Title: "baseline", Kind: document.Number},
		{Title: "Spark", Kind: document.Word}, {Title: "folder", Kind: document.Word},
	}}
	for _, run := range h.Runs {
		baseline := figure(run.Baselines[0])
		if n := len(run.Baselines); n > 1 {
			baseline = fmt.Sprintf("%d cells", n)
		}
		t.Rows = append(t.Rows, document.Cells(
			run.Started.Local().Format(timeLayout), run.Name, strconv.Itoa(run.Arms), baseline, run.Spark.Version, run.Dir))
	}
	return document.Section{Tables: []document.Table{t}}
}

// series gives a table for each cell.
func series(h *history.History) (sections []document.Section) {
	columns := append(document.Columns("started", "baseline", "usual range", "change"),
		document.Column{Kind: document.Word}, document.Column{Title: "folder", Kind: document.Word})
	var cells []string
	rows := map[string][][]document.Cell{}
	for _, run := range h.Runs {
		for _, b := range run.Baselines {
			cell := b.Cell.String()
			if rows[cell] == nil {
				cells = append(cells, cell)
			}
			rows[cell] = append(rows[cell], row(run, b))
		}
	}
	for _, cell := range cells {
		sections = append(sections, document.Section{
			Lines: document.Lines(document.Strong, cell), Tables: []document.Table{{Columns: columns, Rows: rows[cell]}},
		})
	}
	return sections
}

func figure(b *history.Baseline) string {
	if b.RuntimeMS == nil {
		return "none"
	}
	return format.Millis(*b.RuntimeMS)
}

func row(run *history.Run, b *history.Baseline) []document.Cell {
	var spread, change, mark string
	if b.RangeMS != nil && b.Trials > 1 {
		spread = format.Millis(b.RangeMS[0]) + " to " + format.Millis(b.RangeMS[1])
	} else if b.RangeMS != nil {
		spread = "1 trial"
	}
	if b.Ratio != nil {
		change = format.Change(*b.Ratio)
	}
	if b.Shift {
		mark = "shift"
	}
	cells := document.Cells(run.Started.Local().Format(timeLayout), figure(b), spread, change, mark, filepath.Base(run.Dir))
	for _, note := range notes(b) {
		cells[0].Small += format.Truncate(format.Plain(note), 3*format.Width) + "\n"
	}
	return cells
}

func notes(b *history.Baseline) []string {
	texts := report.NoteTexts(b.Problems)
	for _, d := range b.Differences {
		if d.From == "" && d.To == "" {
			texts = append(texts, d.What+" changed")
		} else {
			texts = append(texts, fmt.Sprintf("%s: %s -> %s", d.What, cmp.Or(d.From, "''"), cmp.Or(d.To, "''")))
		}
	}
	switch {
	case b.Shift && len(texts) == 0:
		return []string{"nothing that the runs record differed"}
	case len(texts) > mostNotes:
		return append(texts[:mostNotes-1], fmt.Sprintf("and %d more, which --format json lists", len(texts)-mostNotes+1))
	}
	return texts
}
