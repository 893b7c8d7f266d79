package report

import (
	"fmt"
	"math"
	"strings"

	"github.com/dustin/go-humanize/english"

	"skewlab/internal/format"
	"skewlab/results/metric"
	"skewlab/results/verdict"
)

// NotCompared stands in every sentence that recommends an arm whose result was not checked.
const NotCompared = "results not compared"

// caveat is what a sentence that recommends the arm must add about its result.
func caveat(c *verdict.Comparison) string {
	switch {
	case !c.Checked:
		return " (" + NotCompared + ")"
	case len(c.LeftOut) > 0:
		return " (results compared without " + format.List(c.LeftOut, mostColumns) + ")"
	}
	return ""
}

// list names a few arms or metrics in a sentence.
func list(names []string) string { return format.List(names, 4) }

// distance is how far a ratio lies from 1, as a percentage.
func distance(ratio float64) string { return format.Percent(math.Abs(ratio - 1)) }

// summaryText reads "31% faster, for 26% more CPU".
func summaryText(s *verdict.Summary) string { return objectiveText(s) + tradeText(s) }

func objectiveText(s *verdict.Summary) string {
	switch c := s.Objective; {
	case c.Verdict == verdict.Same:
		return fmt.Sprintf("the same %s, within %s", metric.Noun(c.Metric), format.Percent(s.Threshold))
	case c.Metric != metric.RuntimeMS || c.Ratio == nil:
		return changeText(c)
	case c.Verdict == verdict.Better:
		return distance(*c.Ratio) + " faster"
	default:
		return distance(*c.Ratio) + " slower"
	}
}

// tradeText goes on from objectiveText with the gains and costs in other resources.
func tradeText(s *verdict.Summary) string {
	clause := func(joint string, changes []verdict.Change) string {
		if len(changes) == 0 {
			return ""
		}
		var texts []string
		for _, c := range changes {
			texts = append(texts, changeText(c))
		}
		return joint + list(texts)
	}
	if s.Objective.Verdict == verdict.Better {
		return clause(", with ", s.Gains) + clause(", for ", s.Costs)
	}
	return clause(", with ", s.Gains) + clause(", and ", s.Costs)
}

func changeText(c verdict.Change) string {
	noun := metric.Noun(c.Metric)
	switch {
	case c.Ratio == nil:
		return noun + " where the baseline has none"
	case *c.Ratio == 0:
		return "no " + noun
	case *c.Ratio < 1:
		return distance(*c.Ratio) + " less " + noun
	}
	return distance(*c.Ratio) + " more " + noun
}

// reasonText completes "Use ARM: ", "Keep the baseline: " or "No answer yet: ".
func reasonText(r verdict.Reason) string {
	if r.Kept != verdict.NotKept {
		return strings.TrimSpace(whyKept(r) + ". " + furtherAdvice(r))
	}
	return strings.TrimSpace(summaryText(r.Arm.Summary) + caveat(r.Arm) + ". " + furtherAdvice(r))
}

func whyKept(r verdict.Reason) string {
	switch r.Kept {
	case verdict.ItselfInvalid:
		return "it is invalid itself, so nothing could be compared with it"
	case verdict.SomeUntrusted:
		return fmt.Sprintf("the result of %s could not be checked, since %s", list(r.Arms), whyNotPassed(r.Why))
	case verdict.NotJudged:
		return "the candidate cannot be judged, since " + NoteText(r.Why)
	case verdict.NoCandidate:
		return "no valid arm could take its place"
	case verdict.SomeOpen:
		if len(r.Leaders) > 0 {
			return fmt.Sprintf("%s %s, but that may still be noise", list(leaderTexts(r.Leaders)),
				english.PluralWord(len(r.Leaders), "leads", "lead"))
		}
		return fmt.Sprintf("no arm leads, and %s %s still open", list(r.Arms), english.PluralWord(len(r.Arms), "is", "are"))
	}
	text := "no valid arm is better"
	if r.Kept == verdict.SomeSame { // for an upgrade, being no worse is the answer
		text += fmt.Sprintf(", though %s would do as well, within %s", list(r.Arms), format.Percent(r.Threshold))
	}
	if r.Unchecked {
		text += " (" + NotCompared + ")"
	}
	if r.Arm != nil {
		text += fmt.Sprintf(", and %s is worse: %s", r.Arm.Arm, summaryText(r.Arm.Summary))
	}
	return text
}

func leaderTexts(leaders []verdict.Leader) (texts []string) {
	for _, l := range leaders {
		texts = append(texts, fmt.Sprintf("%s (%s)", l.Arm, format.Change(l.Ratio)))
	}
	return texts
}

var againstSalt = map[verdict.AgainstSalt]string{
	verdict.BaselineSaltCosts: "Do not salt: the baseline's salt costs more than it saves.",
	verdict.SaltUnproven:      "Do not salt on this evidence: salt was not shown to help, though a gain is not ruled out.",
	verdict.SaltNoBetter:      "Do not salt: each factor that could be compared is the same or worse here.",
}

// furtherAdvice gives the sentences that follow the first of an answer.
func furtherAdvice(r verdict.Reason) string {
	var sentences []string
	say := func(text string, args ...any) { sentences = append(sentences, fmt.Sprintf(text, args...)) }
	salt, threshold := r.Salt, format.Percent(r.Threshold)
	if len(r.Also) > 0 {
		var texts []string
		for _, c := range r.Also {
			texts = append(texts, c.Arm+", "+objectiveText(c.Summary)+caveat(c))
		}
		say("Also better: %s. Each was tested alone, so the gains may not add up.", strings.Join(texts, "; "))
	}
	if len(r.Near) > 0 {
		say("Its lead over %s is only an estimate.", list(r.Near))
	}
	if len(salt.Open) > 0 {
		say("Of the salt factors, %s looks best; the choice from %s to %s is still open.",
			salt.Factor, salt.Open[0], salt.Open[len(salt.Open)-1])
	} else if salt.Factor != "" {
		say("The smallest salt factor shown to be within %s of every other is %s.", threshold, salt.Factor)
	}
	if text, ok := againstSalt[salt.Against]; ok {
		sentences = append(sentences, text)
	}
	if salt.AQEShown {
		say("AQE does as well: no salt factor beats %s by more than %s.", salt.AQE, threshold)
	} else if salt.AQE != "" {
		say("AQE does as well, as far as is known: no salt factor was shown to beat %s.", salt.AQE)
	}
	return strings.Join(sentences, " ")
}
