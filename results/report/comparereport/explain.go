// Package comparereport words what package compare found, and lays it out.
package comparereport

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"skewlab/internal/format"
	"skewlab/results/compare"
	"skewlab/results/verdict"
)

// Explain fills the fields of a result that hold sentences. Every format needs them.
func Explain(r *compare.Result) {
	for _, side := range r.Sides() {
		side.Varies = []string{}
		for _, v := range side.Variations {
			side.Varies = append(side.Varies, variationText(v))
		}
		for _, l := range side.Logs {
			if l.Fault != nil {
				l.Problem = faultText(l)
			}
		}
	}
	r.Time, r.Queries = describeParts(r.Time), describeParts(r.Queries)

	// The verdicts' own notes and problems speak of trials, so these take their place.
	c := &r.Comparisons[0]
	c.Notes = verdict.Recorded()
	if !c.Valid {
		r.Notes, c.Problems = c.Notes, problems(r.Candidate)
	}
	if !c.Valid && !r.LeavesOutFaults() {
		r.Baselines[0].Problems = problems(r.Baseline)
		c.Problems = append(c.Problems, r.Baselines[0].Problems...)
	}
	if r.OtherInput != nil {
		c.Notes = verdict.Recorded(inputText(r.OtherInput))
		if reason := &r.Recommendations[0].Reason; reason.Kept == verdict.NotJudged {
			reason.Why = c.Notes[0]
		}
	}
	r.Notes = append(verdict.Recorded(slices.Concat(passedOver(r), caveats(r))...), r.Notes...)
	r.Answer = answer(r)
}

func variationText(v compare.Variation) string {
	text := fmt.Sprintf("in %s, %s", v.Example.Label(), v.Against("the typical log"))
	if v.Count > 1 {
		text += fmt.Sprintf("; %d of the %d logs depart from it", v.Count, v.Of)
	}
	return text
}

func faultText(l *compare.Log) string {
	switch f := l.Fault; f.Kind {
	case compare.Failed:
		return "failed: " + failureText(f.Failure)
	case compare.Empty:
		return "is incomplete: it is empty"
	case compare.NoJob:
		return "ran no job"
	case compare.OtherJob:
		return fmt.Sprintf("(%q) is of another job than %s (%q): they share no table or stage",
			l.Name, f.Model.Label(), f.Model.Name)
	case compare.StoppedEarly:
		ran, _ := l.Steps()
		all, unit := f.Model.Steps()
		return fmt.Sprintf("ends after %d of the %d %s that %s ran, so it did less work; "+
			"a driver that crashes between them leaves such a log", ran, all, unit, f.Model.Label())
	case compare.ReadNothing:
		return "read nothing, though the baseline's job reads data, so its input was empty or missing"
	case compare.MoreFailures:
		return fmt.Sprintf("went on after %s where the baseline has %d, so it may not have done the same work; "+
			"the first is %s", english.Plural(len(l.Failures), "failure", ""), f.Allowed, failureText(f.Failure))
	default:
		return "is incomplete: " + cmp.Or(f.Detail, "the log lacks the application's start or end")
	}
}

func failureText(f compare.Failure) string {
	if f.Unfinished {
		return fmt.Sprintf("%s %d was still running at the application's end", f.Kind, f.ID)
	}
	return fmt.Sprintf("%s %d: %s", f.Kind, f.ID, cmp.Or(f.Error, "no reason is logged"))
}

func inputText(in *compare.Input) string {
	b, c := humanize.Comma(int64(in.Baseline)), humanize.Comma(int64(in.Candidate))+" rows"
	if in.OfFiles {
		b, c = format.Bytes(in.Baseline), format.Bytes(in.Candidate)+" of files"
	}
	return fmt.Sprintf("it read %s where the baseline read %s, by a like plan, so its data or a filter differed", c, b)
}

func problems(s *compare.Side) []verdict.Note {
	var texts []string
	for _, l := range s.Logs {
		if l.Fault != nil {
			texts = append(texts, fmt.Sprintf("the %s's log %s %s", s.Name, l.Label(), l.Problem))
		}
	}
	return verdict.Recorded(texts...)
}

type sentences []string

func (s *sentences) addf(pattern string, args ...any) { *s = append(*s, fmt.Sprintf(pattern, args...)) }

// passedOver says which of the files that were named do not count.
func passedOver(r *compare.Result) (notes sentences) {
	for _, s := range r.Sides() {
		for _, label := range s.EarlierAttempts {
			notes.addf("%s is an earlier attempt of an application in the %s. Only the last attempt counts.", label, s.Name)
		}
		if len(s.Unreadable) > 0 {
			notes.addf("Left out of the %s, as not readable as an event log: %s.", s.Name, format.List(s.Unreadable, 4))
		}
		if len(s.Copies) > 0 {
			notes.addf("The %s was given the same log again (%s). Each counts once.", s.Name, format.List(s.Copies, 4))
		}
	}
	for _, s := range r.Sides() {
		if s.Shared > 0 {
			notes.addf("Both sides name %s, counted only for the %s.", english.Plural(s.Shared, "log", ""), s.Name)
		}
	}
	if r.SameLog {
		notes.addf("Both sides are the same log.")
	}
	for _, l := range r.Baseline.Logs {
		if l.Fault != nil && r.LeavesOutFaults() {
			notes.addf("Left out of the baseline: %s %s.", l.Label(), l.Problem)
		}
	}
	return notes
}

// caveats says what weakens the comparison of the logs that do count.
func caveats(r *compare.Result) (notes sentences) {
	if !r.OneJob {
		return nil
	}
	for _, s := range r.Sides() {
		damaged := slices.DeleteFunc(s.Sound(), func(l *compare.Log) bool { return l.Damage == "" })
		if len(damaged) > 0 {
			notes.addf("Only the times count in %s of the %s, since sums would be too low. In %s, %s.",
				english.Plural(len(damaged), "log", ""), s.Name, damaged[0].Label(), damaged[0].Damage)
		}
		failing := slices.DeleteFunc(s.Sound(), func(l *compare.Log) bool { return len(l.Failures) == 0 })
		if len(failing) > 0 {
			notes.addf("In %s of the %s the application went on after a failure, whose time counts. In %s it is %s",
				english.Plural(len(failing), "log", ""), s.Name, failing[0].Label(), failureText(failing[0].Failures[0]))
		}
	}
	b, c := r.Baseline.Usual(), r.Candidate.Usual()
	if !compare.SameName(b.Name, c.Name) {
		notes.addf("The applications have different names, %q and %q. Check that they are the same job.", b.Name, c.Name)
	} else if b.Fault == nil && c.Fault == nil && !b.Overlaps(c) {
		notes.addf("The applications share a name, but no table or stage. Check that they are the same job.")
	}
	if r.Tested() {
		notes.addf("These runs were not made in pairs, so the change cannot be separated from the day: " +
			"other load, data or machines would look the same. A run of skewlab interleaves the two.")
	}
	return notes
}

// TrialNotes says what a report on a file of trials must add.
func TrialNotes(t *compare.Trials) []string {
	var notes sentences
	if !t.NamesLaunches {
		notes.addf("No line names its launch, so each trial is taken to have had a JVM of its own. " +
			"If some shared one, the intervals are too narrow: give those the same `launch`.")
	}
	if t.WithoutObjective > 0 {
		notes.addf("%s is missing from %s with status ok.",
			t.Run.Measure.Objective, english.Plural(t.WithoutObjective, "trial", ""))
	}
	return notes
}
