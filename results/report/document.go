package report

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"skewlab/internal/format"
	"skewlab/results"
	"skewlab/results/document"
	"skewlab/results/verdict"
)

// manyArms is the number past which what is said of each arm is folded.
const manyArms = 8

// record is a report with what it was made from.
type record struct {
	*verdict.Report
	run      *results.Run
	index    results.ArmIndex
	checks   []verdict.Checks // these two by the run's arms
	closeups []Closeup
	trials   map[string][]results.Trial // by cell
}

// Document lays out a run's report for HTML and Markdown. Trials that were made elsewhere have no closeups.
func Document(run *results.Run, r *verdict.Report, closeups []Closeup) *document.Document {
	rec := &record{r, run, results.IndexArms(run.Arms), verdict.Checked(run), closeups, map[string][]results.Trial{}}
	for _, t := range run.Trials {
		rec.trials[t.Cell.String()] = append(rec.trials[t.Cell.String()], t)
	}
	d := &document.Document{Name: r.Name, Facts: facts(r), Footer: Footer(r)}
	if !run.Started.IsZero() {
		d.Facts += ", " + run.Started.UTC().Format("2 January 2006 15:04 UTC")
	}
	var a answer
	if cells := byCell(r); len(cells) == 1 {
		a = cells[0].answer(r)
		d.Opening, d.Sections = cells[0].opening(run, a.rest), cells[0].evidence(rec)
	} else {
		a = overall(r, cells)
		d.Opening.Lines = append(document.Lines("", a.rest),
			invalidArms("Invalid in at least one cell", r.Comparisons)...)
		d.Sections = []document.Section{grid(r, cells), {Title: "Each cell"}}
		for _, s := range cells {
			own := s.answer(r)
			part := s.opening(run, own.rest)
			part.Title, part.Fold, part.Sections = s.title()+". "+own.lead, document.Closed, s.evidence(rec)
			d.Sections[1].Sections = append(d.Sections[1].Sections, part)
		}
	}
	d.Answer, d.Tone = a.lead, a.tone
	d.Opening.Lines = append(d.Opening.Lines, document.Lines(document.Faint, notes(r, anyRun)...)...)
	d.Sections = append(d.Sections, repeat(run))
	return d
}

// Measurements gives the tables of a report that has one cell, for a document that has its own answer.
func Measurements(r *verdict.Report) []document.Section {
	s := byCell(r)[0]
	return []document.Section{s.intervals(r), s.otherMetrics(r.Objective)}
}

// Projection gives the table of a projection of such a report, which may be nil.
func Projection(r *verdict.Report, p *verdict.Projection) document.Section {
	projected := *r
	projected.Projection = p
	return byCell(&projected)[0].projection(p)
}

// Footer says how to read those tables, and why the run stopped.
func Footer(r *verdict.Report) []string { return footer(r, true) }

// opening stands under a cell's answer.
func (s *section) opening(run *results.Run, rest string) document.Section {
	part := document.Section{Lines: document.Lines("", rest)}
	if !s.valid() {
		part.Lines = document.Lines(document.Invalid, "The baseline is invalid, because "+NoteText(s.baseline.Problems[0]))
		return part
	}
	part.Lines = append(part.Lines, invalidArms("Invalid, and so without figures", s.arms)...)
	if c := s.chosen(); c != nil {
		settings, bench, others := partChanges(run, c)
		settings = append(bench, settings...)
		part.Code = []document.Code{{Title: "The settings to change", Language: "properties", Text: lines(settings)}}
		if len(settings) > 0 && len(others) > 0 {
			part.Lines = append(part.Lines, document.Line{Text: needs(others)})
		}
	}
	return part
}

func invalidArms(lead string, arms []verdict.Comparison) []document.Line {
	var names []string
	for _, c := range arms {
		if !c.Valid && !slices.Contains(names, c.Arm) {
			names = append(names, c.Arm)
		}
	}
	if len(names) == 0 {
		return nil
	}
	return document.Lines(document.Invalid, lead+": "+list(names)+". The checks say why.")
}

// evidence is what a cell's answer rests on.
func (s *section) evidence(rec *record) []document.Section {
	return []document.Section{
		s.intervals(rec.Report), s.otherMetrics(rec.Objective), s.projection(rec.Projection),
		s.curves(rec), s.trials(rec), s.tasks(rec), s.keys(rec), s.changes(rec), s.checks(rec),
	}
}

// place returns the index of one of the cell's arms in the run.
func (s *section) place(rec *record, arm string) int { return rec.index.Find(arm, s.baseline.Cell) }

// repeat gives the command that makes the run again. Trials that were made elsewhere have none.
func repeat(run *results.Run) document.Section {
	if len(run.Experiment) == 0 || string(run.Experiment) == "null" {
		return document.Section{}
	}
	code := document.Code{Language: "sh", Text: format.Shell(command(run)...)}
	return document.Section{Title: "Repeat this run", Code: []document.Code{code}}
}

// zeroParts matches what a duration's text has to spare: the 0m0s of 1h0m0s.
var zeroParts = regexp.MustCompile(`([hm])(0m)?0s$`)

func command(run *results.Run) []string {
	words := []string{"skewlab", "run", run.Source}
	if run.Source == "" { // only the demo has no file
		words = []string{"skewlab", "demo"}
	}
	flag := func(name, value string, wanted bool) {
		if wanted {
			words = append(words, "--"+name, value)
		}
	}
	m := run.Measure
	flag("cluster", run.ClusterFile, run.ClusterFile != "")
	flag("scale", strconv.FormatFloat(run.Scale, 'f', -1, 64), run.Scale > 0 && run.Scale != 1)
	flag("arms", strings.Join(run.Only, ","), len(run.Only) > 0)
	seconds := time.Duration((m.BudgetMS+999)/1000) * time.Second
	flag("budget", zeroParts.ReplaceAllString(seconds.String(), "$1"), m.BudgetMS > 0)
	inFile := gjson.GetBytes(run.Experiment, "measure.threshold").Exists()
	flag("threshold", fmt.Sprintf("%.6g%%", 100*m.Threshold), m.Threshold != results.DefaultThreshold || inFile)
	flag("spark-home", run.SparkHome, run.SparkHome != "")
	return words
}
