package gcreport

import (
	"cmp"
	"slices"

	"skewlab/internal/format"
	"skewlab/results/document"
	"skewlab/results/gclog"
)

// mostShown is the number of JVMs that a table has room for.
const mostShown = 20

// Document lays out the report by itself. It opens with the main cause.
func (r Report) Document() *document.Document {
	doc := &document.Document{Name: "GC logs", Facts: format.Plural(len(r), "JVM")}
	if len(r) == 1 {
		doc.Name, doc.Facts = r[0].Name, r[0].facts()
	}
	findings := r.findings()
	if len(findings) == 0 {
		doc.Answer, doc.Tone = r.noFinding()
	} else {
		doc.Answer, doc.Tone, doc.Opening = findings[0].Title+".", document.Warning, findings[0]
		doc.Opening.Title = ""
		doc.Sections = []document.Section{{Title: "Other findings", Sections: findings[1:]}}
	}
	doc.Sections = append(doc.Sections, r.figures()...)
	return doc
}

// AddTo puts the report into an event log's document. If that has found nothing, a finding here becomes its answer.
func (r Report) AddTo(doc *document.Document) {
	section := document.Section{Title: "GC logs", Sections: r.findings()}
	if len(section.Sections) == 0 {
		answer, _ := r.noFinding()
		section.Lines = document.Lines("", answer)
	} else if doc.Tone != document.Warning {
		doc.Answer, doc.Tone = section.Sections[0].Title+", by the GC logs below. The event log shows no other cause.", document.Warning
	}
	section.Sections = append(section.Sections, r.figures()...)
	doc.Sections = append(doc.Sections, section)
}

func (j *JVM) facts() string {
	text := cmp.Or(string(j.Collector), "unknown collector")
	if j.MaxHeapBytes != nil {
		text += ", a heap of " + size(j.MaxHeapBytes)
	}
	if j.CoveredMS != nil {
		text += ", " + millis(j.CoveredMS)
	}
	return text
}

// noFinding calls no JVM healthy whose log cannot show that.
func (r Report) noFinding() (string, document.Tone) {
	most := 0.0
	for _, j := range r {
		if j.PauseShare == nil {
			return "No finding, but the share of time in pauses is not known for " + j.Name + ".", document.Inconclusive
		}
		most = max(most, *j.PauseShare)
	}
	if len(r) == 1 {
		return say("No finding: pauses took %s of the time.", percent(most)), document.Same
	}
	return say("No finding: in the worst JVM, pauses took %s of the time.", percent(most)), document.Same
}

// findings gives each kind once, for the JVM that it cost most, and the costliest kind first.
func (r Report) findings() []document.Section {
	type inJVM struct {
		Finding
		name string
	}
	var all []inJVM
	jvms := map[gclog.Kind]int{}
	for _, j := range r {
		for _, f := range j.Findings {
			all = append(all, inJVM{f, j.Name})
			jvms[f.Kind]++
		}
	}
	slices.SortStableFunc(all, func(a, b inJVM) int { return cmp.Compare(b.LostMS, a.LostMS) })
	var sections []document.Section
	for _, f := range all {
		if jvms[f.Kind] == 0 {
			continue
		}
		if len(r) > 1 {
			f.title += say(" in %d of %d JVMs", jvms[f.Kind], len(r))
			f.Message = say("In %s, %s", f.name, f.Message)
		}
		delete(jvms, f.Kind)
		sections = append(sections, document.Section{
			Title: f.title, Lines: document.Lines("", f.Message), Items: document.Lines("", f.Evidence...),
			Sections: []document.Section{{Title: "What to try", Bullet: "Try:", Items: document.Lines("", f.Try...)}},
		})
	}
	if len(sections) > 0 {
		note := "A GC log does not say whose it is. For a driver, or in local mode, set spark.driver.* in place of spark.executor.*."
		sections[0].Sections = append(sections[0].Sections, document.Section{Lines: document.Lines(document.Faint, note)})
	}
	return sections
}

func (r Report) figures() []document.Section {
	shown := slices.Clone(r)
	paused := func(j *JVM) float64 { return *cmp.Or(j.TotalPauseMS, new(float64)) }
	slices.SortStableFunc(shown, func(a, b *JVM) int { return cmp.Compare(paused(b), paused(a)) })
	shown = shown[:min(len(shown), mostShown)]
	pauses := table("Pauses", "collector", "count", "p99", "longest", "total", "of the time", "full")
	causes := table("Full collections", "cause", "count", "longest", "total")
	stalls := table("Allocation stalls", "count", "longest", "total")
	heap := table("Memory", "allocated", "promoted", "heap", "left at most", "left by a full", "left at last")
	humongous := table("Humongous objects", "pauses caused", "at most", "region")
	pauses.Columns[1].Kind, causes.Columns[1].Kind = document.Word, document.Word
	for _, j := range shown {
		row := func(t *document.Table, cells ...string) {
			t.Rows = append(t.Rows, document.Cells(append([]string{j.Name}, cells...)...))
		}
		row(&pauses, cmp.Or(string(j.Collector), absent), figure(j.Pauses, count), millis(j.P99PauseMS), millis(j.LongestPauseMS),
			millis(j.TotalPauseMS), figure(j.PauseShare, percent), count(j.FullCollections))
		for _, c := range j.FullCauses {
			row(&causes, cmp.Or(c.Cause, absent), count(c.Count), millis(&c.LongestMS), millis(&c.TotalMS))
		}
		if s := j.Stalls; s != nil && s.Count > 0 {
			row(&stalls, count(s.Count), millis(&s.LongestMS), millis(&s.TotalMS))
		}
		if j.HeapAfterBytes != nil {
			row(&heap, rate(j.AllocationRate), rate(j.PromotionRate), size(j.MaxHeapBytes),
				size(j.PeakHeapAfterBytes), size(j.LiveBytes), size(j.HeapAfterBytes))
		}
		if n := j.HumongousPauses; n != nil && (*n > 0 || j.HumongousBytes != nil && *j.HumongousBytes > 0) {
			row(&humongous, count(*n), size(j.HumongousBytes), size(j.RegionBytes))
		}
	}
	notes := r.notes()
	if len(r) > len(shown) {
		notes = append(notes, say("The tables show the %d JVMs that paused most; --format json has all %d.", len(shown), len(r)))
	}
	return []document.Section{
		{Tables: []document.Table{pauses, causes, stalls, heap, humongous}},
		{Title: "Notes", Items: document.Lines("", notes...)},
	}
}

func table(title string, columns ...string) document.Table {
	return document.Table{Title: title, Layout: document.Wide, Columns: document.Columns("", columns...)}
}

// notes gives each note once, with the JVMs that it is about.
func (r Report) notes() []string {
	const mostNamed = 3
	var notes []string
	about := map[string][]string{}
	for _, j := range r {
		for _, note := range j.Notes {
			if about[note] == nil {
				notes = append(notes, note)
			}
			about[note] = append(about[note], j.Name)
		}
	}
	for i, note := range notes {
		if len(r) > 1 {
			notes[i] = format.List(about[note], mostNamed) + ": " + note
		}
	}
	return notes
}
