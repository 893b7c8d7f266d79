package verdict

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize/english"

	"skewlab/results"
)

// candidates lists the arms of a cell that could be a cure.
func (s *study) candidates(baseline int) []int {
	var arms []int
	for arm, a := range s.run.Arms {
		if s.arms[arm].baseline == baseline && arm != baseline && s.valid(arm) && !a.OwnResult && a.Name != results.Control {
			arms = append(arms, arm)
		}
	}
	return arms
}

// best is the arm with the best estimate among those shown better, or -1.
func best(arms []int, found []finding) int {
	top := -1
	for _, arm := range arms {
		if found[arm].verdict == Better && (top < 0 || found[arm].ratio() < found[top].ratio()) {
			top = arm
		}
	}
	return top
}

// saltChoice is the answer to "how much salt is enough?".
type saltChoice struct {
	factors []int // the salt arms, smallest first
	arm     int   // -1 when none was shown better
	shown   bool  // it was shown to be within the threshold of every other
	open    []int // otherwise, the factors that are still in question
}

func (s *study) saltFactor(arm int) (float64, bool) {
	if s.run.Arms[arm].Variable != "salt" {
		return 0, false
	}
	factor, err := strconv.ParseFloat(s.run.Arms[arm].Value, 64)
	return factor, err == nil
}

// chooseSalt takes the smallest factor shown to be within the threshold of every other. The smallest
// that merely cannot be told from the best would be too small whenever the run is short.
func (s *study) chooseSalt(baseline int, found []finding) saltChoice {
	factors := slices.DeleteFunc(s.candidates(baseline), func(arm int) bool { _, ok := s.saltFactor(arm); return !ok })
	slices.SortStableFunc(factors, func(a, b int) int {
		x, _ := s.saltFactor(a)
		y, _ := s.saltFactor(b)
		return cmp.Compare(x, y)
	})
	choice := saltChoice{factors: factors, arm: best(factors, found)}
	if choice.arm < 0 {
		return choice
	}
	// A factor that is no better than the baseline has lost to one that is.
	rivals := slices.DeleteFunc(slices.Clone(factors), func(arm int) bool { return found[arm].noBetter() })
	for _, arm := range rivals {
		beaten := func(other int) bool { return other != arm && !s.within(arm, other) }
		if found[arm].verdict == Better && !slices.ContainsFunc(rivals, beaten) {
			choice.arm, choice.shown = arm, true
			return choice
		}
	}
	choice.open = rivals
	return choice
}

// within says whether an arm was shown to be at most the threshold worse than another.
func (s *study) within(arm, other int) bool {
	return s.shown(arm, other, func(f finding) bool {
		_, limit := f.band(s.run.Measure.Threshold)
		return f.hi <= limit
	})
}

// beats says whether an arm was shown better than another.
func (s *study) beats(arm, other int) bool {
	return s.shown(arm, other, func(f finding) bool { return f.verdict == Better })
}

// shown says whether a claim about an arm against another held at any of the arm's looks.
func (s *study) shown(arm, other int, claim func(finding) bool) bool {
	shown := false
	test := func(x sample, alpha float64) {
		f := s.judge(x, alpha)
		shown = shown || (f.exact || f.alpha > 0) && claim(f)
	}
	units := s.units(arm, other)
	switch {
	case s.foreign() && len(units) == 0:
		test(s.unpaired(arm, other, s.objective), s.alpha/float64(s.comparisons()))
	case s.foreign():
		test(s.paired(units, s.objective), s.alpha/float64(s.comparisons()))
	default:
		test(s.paired(units, s.objective), 0) // an exact counter needs no look
		s.eachLook(arm, units, func(l look, seen []unit) { test(s.paired(seen, s.objective), s.alphaAt(l, l.among)) })
	}
	return shown
}

// contest is about how many fully warmed launches would show the leading factor to be within the
// threshold of the others, or 0 if too many.
func (s *study) contest(choice saltChoice) int {
	const limit = 20
	alpha := s.alpha * s.unspent(choice.arm) / float64(4*len(choice.open))
	launches := MinLaunches
	for _, other := range choice.open {
		if other == choice.arm || s.within(choice.arm, other) {
			continue
		}
		units := s.units(choice.arm, other)
		x := s.paired(units[seriesStart(units):], s.objective)
		if x.n < MinLaunches {
			continue
		}
		_, hi := x.band(s.run.Measure.Threshold)
		n := x.Needed(x.n, hi-min(x.Mean, 0), alpha, limit)
		if n == 0 || x.n >= limit {
			return 0
		}
		launches = max(launches, n)
	}
	return launches
}

// recommend picks a cell's arm. Its reason completes "Use ARM: ".
func (s *study) recommend(baseline int, found []finding, compared []Comparison) Recommendation {
	arms := s.candidates(baseline)
	chosen, reasons := s.choose(baseline, arms, found, compared)
	reasons = append(reasons, s.whetherToSalt(baseline, chosen, arms, found)...)
	return Recommendation{Cell: s.cell(baseline), Arm: s.run.Arms[chosen].Name, Reason: strings.Join(reasons, " ")}
}

func (s *study) choose(baseline int, arms []int, found []finding, compared []Comparison) (top int, reasons []string) {
	if top = best(arms, found); top < 0 {
		return baseline, []string{s.whyBaseline(baseline, arms, found, compared)}
	}
	salt := s.chooseSalt(baseline, found)
	if top == salt.arm || slices.Contains(salt.factors, top) {
		top = salt.arm
	}
	reasons = []string{compared[top].Summary + "."}
	var near []string
	for _, arm := range arms {
		amongSalts := top == salt.arm && slices.Contains(salt.factors, arm)
		if arm != top && !amongSalts && found[arm].verdict == Better && !s.within(top, arm) {
			near = append(near, s.run.Arms[arm].Name)
		}
	}
	if len(near) > 0 {
		reasons = append(reasons, fmt.Sprintf("Its lead over %s is only an estimate.", list(near)))
	}
	if salt.arm >= 0 && len(salt.factors) > 1 {
		reasons = append(reasons, s.explainSalt(salt))
	}
	return top, reasons
}

func (s *study) explainSalt(salt saltChoice) string {
	name := func(arm int) string { return s.run.Arms[arm].Value }
	if salt.shown {
		return fmt.Sprintf("The smallest salt factor shown to be within %s of every other is %s.", Percent(s.run.Measure.Threshold), name(salt.arm))
	}
	return fmt.Sprintf("Of the salt factors, %s looks best; the choice from %s to %s is still open.",
		name(salt.arm), name(salt.open[0]), name(salt.open[len(salt.open)-1]))
}

func (s *study) whyBaseline(baseline int, arms []int, found []finding, compared []Comparison) string {
	named := map[Verdict][]string{}
	for _, arm := range arms {
		named[found[arm].verdict] = append(named[found[arm].verdict], s.run.Arms[arm].Name)
	}
	open := named[Inconclusive]
	switch {
	case !s.valid(baseline):
		return "it is invalid itself, so nothing could be compared with it."
	case len(arms) == 0:
		return "no valid arm could take its place."
	case len(open) == 1:
		return fmt.Sprintf("no arm has been shown better, though %s is still open.", open[0])
	case len(open) > 1:
		return fmt.Sprintf("no arm has been shown better, though %s are still open.", list(open))
	}
	// For an upgrade, being no worse is the answer.
	text := "no valid arm is better"
	if same := named[Same]; same != nil {
		text += fmt.Sprintf(", though %s would do as well, within %s", list(same), Percent(s.run.Measure.Threshold))
	} else if len(arms) == 1 {
		text += fmt.Sprintf(", and %s is worse: %s", s.run.Arms[arms[0]].Name, compared[arms[0]].Summary)
	}
	return text + "."
}

func list(names []string) string { return List(names, 4) }

// List joins at most that many items for a sentence, the last of which may be a count of the rest.
func List(items []string, most int) string {
	if len(items) > most {
		items = append(slices.Clone(items[:most-1]), fmt.Sprintf("%d more", len(items)-most+1))
	}
	return english.WordSeries(items, "and")
}
