// Package gcreport puts the figures and findings of GC logs into words.
package gcreport

import (
	"fmt"
	"path/filepath"
	"strings"

	"skewlab/internal/format"
	"skewlab/results/gclog"
)

// Report is the JVMs in the order of their logs. It is also `gc` in the JSON of `inspect`.
type Report []*JVM

// JVM is a JVM's figures with their sentences.
type JVM struct {
	Name string `json:"name"`
	*gclog.JVM
	Findings []Finding `json:"findings"`
	Notes    []string  `json:"notes"` // what the log lacks
}

// Finding is one cause in words.
type Finding struct {
	Kind     gclog.Kind `json:"kind"`
	Message  string     `json:"message"`
	Evidence []string   `json:"evidence"`
	Try      []string   `json:"try"`
	LostMS   int64      `json:"lost_ms"`

	title string
}

var say = fmt.Sprintf

// New puts the JVMs into words.
func New(jvms []*gclog.JVM) Report {
	var r Report
	for i, name := range names(jvms) {
		j := &JVM{Name: name, JVM: jvms[i], Findings: []Finding{}, Notes: notes(jvms[i])}
		for _, f := range jvms[i].Findings {
			j.Findings = append(j.Findings, word(jvms[i], f))
		}
		r = append(r, j)
	}
	return r
}

// names calls each JVM after its newest file, less the folders that all share. Those of one file get numbers.
func names(jvms []*gclog.JVM) []string {
	newest := func(j *gclog.JVM) string { return j.Files[len(j.Files)-1] }
	shared, inFile := "", map[string]int{}
	for i, j := range jvms {
		if i == 0 {
			shared, _ = filepath.Split(newest(j))
		}
		for !strings.HasPrefix(newest(j), shared) {
			shared, _ = filepath.Split(shared[:len(shared)-1])
		}
		inFile[newest(j)]++
	}
	var names []string
	seen := map[string]int{}
	for _, j := range jvms {
		file := newest(j)
		name := strings.TrimPrefix(file, shared)
		if seen[file]++; inFile[file] > 1 {
			name += say(" #%d", seen[file])
		}
		names = append(names, format.Plain(name))
	}
	return names
}

func notes(j *gclog.JVM) []string {
	notes := []string{}
	add := func(applies bool, note string) {
		if applies {
			notes = append(notes, note)
		}
	}
	add(j.Pauses == nil, "The log does not show ZGC's pauses or rates; they need -Xlog:gc*.")
	add(j.CoveredMS == nil && j.LongestPauseMS != nil, "The log has no times, so rates and the share of time are unknown.")
	add(j.CoveredMS != nil && j.Pauses != nil && j.PauseShare == nil, "The log has too few pauses to give their share of the time.")
	add(j.Gaps > 0, say("Collections are missing in %s, which the figures leave out. Name all the rolled files.", format.Plural(j.Gaps,
		"place")))
	add(j.CutShort, "The log is cut short. A pause that had not ended is not counted.")
	add(j.Collector == gclog.Shenandoah, "Only Shenandoah's pauses are read, not its rates or its pacing.")
	return notes
}

// NoteOutside marks the JVMs that logged nothing during an application, whose times are in epoch milliseconds.
func (r Report) NoteOutside(startMS, endMS int64) {
	const slackMS = 60_000 // machines' clocks differ
	for _, j := range r {
		if startMS > 0 && j.StartMS != nil && j.EndMS != nil && (*j.EndMS < startMS-slackMS || *j.StartMS > endMS+slackMS) {
			j.Notes = append(j.Notes, "The GC log is from another time than the application.")
		}
	}
}
