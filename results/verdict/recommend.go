package verdict

import (
	"cmp"
	"slices"

	"skewlab/results"
)

// Reason says why a cell's arm, or its baseline, is recommended.
type Reason struct {
	Kept      Kept          // why the baseline is, unless an arm is
	Arm       *Comparison   // the recommended arm, or with AllWorse the only arm
	Near      []string      // the arms over which its lead is only an estimate
	Also      []*Comparison // the arms that were shown better too, and change something else
	Arms      []string      // those that Kept is about
	Leaders   []Leader      // with SomeOpen: those whose estimate is a gain past the threshold, the best first
	Why       Note          // with SomeUntrusted, why the first was not checked; with NotJudged, the cause
	Unchecked bool          // with SomeSame: the result of one of them was not checked
	Threshold float64
	Salt      SaltAdvice
}

// Leader is an arm without a verdict, and its estimate.
type Leader struct {
	Arm   string
	Ratio float64
}

// Kept is a reason to keep the baseline.
type Kept int

// The reasons.
const (
	NotKept       Kept = iota
	ItselfInvalid      // so nothing was compared with it
	SomeUntrusted      // they run other code, and their results could not be checked
	NoCandidate
	SomeOpen
	SomeSame
	AllWorse
	NotJudged // a comparison of logs took its verdict back
)

// candidates lists the arms of a cell that could be a cure.
func (s *study) candidates(baseline int) []int {
	var arms []int
	for arm, a := range s.run.Arms {
		rival := s.arms[arm].baseline == baseline && arm != baseline && a.Name != results.Control
		if rival && s.valid(arm) && !a.OwnResult && !s.untrusted(arm) {
			arms = append(arms, arm)
		}
	}
	return arms
}

// best is the arm with the best estimate among those shown better, or -1.
func best(arms []int, judged []judgement) int {
	top := -1
	for _, arm := range arms {
		if judged[arm].verdict == Better && (top < 0 || judged[arm].gain() > judged[top].gain()) {
			top = arm
		}
	}
	return top
}

// within says whether an arm was shown to be at most the threshold worse than another.
func (s *study) within(arm, other int) bool {
	return s.shown(arm, other, func(f judgement) bool {
		lo, hi := f.band(s.run.Measure.Threshold)
		if f.moreIsBetter {
			return f.lo >= lo
		}
		return f.hi <= hi
	})
}

// beats says whether an arm was shown better than another.
func (s *study) beats(arm, other int) bool {
	return s.shown(arm, other, func(f judgement) bool { return f.verdict == Better })
}

// shown says whether a claim about an arm against another held at any of the arm's looks.
func (s *study) shown(arm, other int, claim func(judgement) bool) bool {
	shown := false
	test := func(x sample, alpha float64) {
		f := s.judge(x, alpha)
		shown = shown || (f.exact || f.alpha > 0) && claim(f)
	}
	units := s.units(arm, other)
	switch {
	case s.imported() && len(units) == 0:
		test(s.unpaired(arm, other, s.objective), s.alpha/float64(s.comparisons()))
	case s.imported():
		test(s.paired(units, s.objective), s.alpha/float64(s.comparisons()))
	default:
		test(s.paired(units, s.objective), 0) // an exact counter needs no look
		s.eachLook(arm, units, func(l look, seen []unit) {
			test(s.paired(seen, s.objective), s.alphaAt(l, l.among))
		})
	}
	return shown
}

// recommend picks a cell's arm.
func (s *study) recommend(baseline int, judged []judgement, compared []Comparison) Recommendation {
	arms := s.candidates(baseline)
	chosen, salt := best(arms, judged), s.chooseSalt(baseline, judged)
	var reason Reason
	if chosen < 0 {
		chosen, reason = baseline, s.whyBaseline(baseline, arms, judged, compared)
	} else {
		if slices.Contains(salt.factors, chosen) {
			chosen = salt.arm
		}
		reason = Reason{Arm: &compared[chosen], Near: s.near(chosen, arms, salt, judged)}
		reason.Also = s.alsoBetter(chosen, arms, salt, judged, compared)
	}
	reason.Threshold = s.run.Measure.Threshold
	reason.Salt = s.whetherToSalt(baseline, chosen, arms, judged)
	if salt.arm >= 0 && len(salt.factors) > 1 {
		reason.Salt.Factor = s.run.Arms[salt.arm].Value
		for _, arm := range salt.open {
			reason.Salt.Open = append(reason.Salt.Open, s.run.Arms[arm].Value)
		}
	}
	return Recommendation{Cell: s.cell(baseline), Arm: s.run.Arms[chosen].Name, Reason: reason}
}

// byGain sorts arms, the best estimate first.
func byGain(arms []int, judged []judgement) []int {
	return slices.SortedStableFunc(slices.Values(arms), func(a, b int) int {
		return cmp.Compare(judged[b].gain(), judged[a].gain())
	})
}

// alsoBetter gives the best arm of each other variable, among those shown better.
func (s *study) alsoBetter(chosen int, arms []int, salt saltChoice, judged []judgement, compared []Comparison) []*Comparison {
	var also []*Comparison
	named := map[string]bool{s.run.Arms[chosen].Variable: true}
	for _, arm := range byGain(arms, judged) {
		variable := s.run.Arms[arm].Variable
		if judged[arm].verdict != Better || arm == chosen || variable != "" && named[variable] {
			continue
		}
		if slices.Contains(salt.factors, arm) {
			arm = salt.arm
		}
		named[variable], also = true, append(also, &compared[arm])
	}
	return also
}

func (s *study) leaders(arms []int, judged []judgement) []Leader {
	var leaders []Leader
	for _, arm := range byGain(arms, judged) {
		f := judged[arm]
		lo, hi := f.band(s.run.Measure.Threshold)
		gains := f.Mean < lo && !f.moreIsBetter || f.Mean > hi && f.moreIsBetter
		if !f.settled() && f.n > 0 && f.base > 0 && gains {
			leaders = append(leaders, Leader{s.run.Arms[arm].Name, f.asRatio(f.Mean)})
		}
	}
	return leaders
}

// near names the other arms that were shown better, and may be ahead of the chosen one.
func (s *study) near(chosen int, arms []int, salt saltChoice, judged []judgement) []string {
	var names []string
	for _, arm := range arms {
		amongSalts := chosen == salt.arm && slices.Contains(salt.factors, arm)
		if arm != chosen && !amongSalts && judged[arm].verdict == Better && !s.within(chosen, arm) {
			names = append(names, s.run.Arms[arm].Name)
		}
	}
	return names
}

func (s *study) whyBaseline(baseline int, arms []int, judged []judgement, compared []Comparison) Reason {
	if !s.valid(baseline) {
		return Reason{Kept: ItselfInvalid}
	}
	untrusted := Reason{Kept: SomeUntrusted}
	for arm, r := range slices.Backward(s.arms) {
		if r.baseline == baseline && s.valid(arm) && s.untrusted(arm) {
			untrusted.Arms, untrusted.Why = slices.Insert(untrusted.Arms, 0, s.run.Arms[arm].Name), s.resultCheck(arm).Why
		}
	}
	named, unchecked := map[Verdict][]string{}, false
	for _, arm := range arms {
		v := judged[arm].verdict
		named[v], unchecked = append(named[v], s.run.Arms[arm].Name), unchecked || v == Same && !s.checked(arm)
	}
	switch {
	case len(untrusted.Arms) > 0:
		return untrusted
	case len(arms) == 0:
		return Reason{Kept: NoCandidate}
	case len(named[Inconclusive]) > 0:
		return Reason{Kept: SomeOpen, Arms: named[Inconclusive], Leaders: s.leaders(arms, judged)}
	case len(named[Same]) > 0:
		return Reason{Kept: SomeSame, Arms: named[Same], Unchecked: unchecked}
	case len(arms) == 1:
		return Reason{Kept: AllWorse, Arm: &compared[arms[0]]}
	}
	return Reason{Kept: AllWorse}
}
