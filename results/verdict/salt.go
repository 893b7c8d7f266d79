package verdict

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"skewlab/internal/sparkconf"
	"skewlab/results"
)

// SaltAdvice says how much to salt, and whether to salt at all.
type SaltAdvice struct {
	// Factor is the smallest shown to be within the threshold of every other or, while some are Open, the best.
	// It is "" where there was no choice to make.
	Factor  string
	Open    []string // smallest first
	Against AgainstSalt
	// AQE names an arm that only tunes AQE, and that no factor was shown to beat.
	AQE      string
	AQEShown bool // it was shown to be within the threshold of every factor
}

// AgainstSalt is a reason not to salt, or 0 for none.
type AgainstSalt int

// The reasons.
const (
	BaselineSaltCosts AgainstSalt = iota + 1 // an arm without the baseline's salt is recommended
	SaltUnproven                             // no factor was shown better, and some are open
	SaltNoBetter
)

// saltChoice is the answer to "how much salt is enough?".
type saltChoice struct {
	factors []int // the salt arms, smallest first
	arm     int   // -1 when none was shown better
	open    []int // the factors in question, until one is shown to be within the threshold of every other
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
func (s *study) chooseSalt(baseline int, judged []judgement) saltChoice {
	factors := slices.DeleteFunc(s.candidates(baseline), func(arm int) bool {
		_, salts := s.saltFactor(arm)
		return !salts
	})
	slices.SortStableFunc(factors, func(a, b int) int {
		x, _ := s.saltFactor(a)
		y, _ := s.saltFactor(b)
		return cmp.Compare(x, y)
	})
	choice := saltChoice{factors: factors, arm: best(factors, judged)}
	if choice.arm < 0 {
		return choice
	}
	// A factor that is no better than the baseline has lost to one that is.
	rivals := slices.DeleteFunc(slices.Clone(factors), func(arm int) bool { return judged[arm].noBetter() })
	for _, arm := range rivals {
		beaten := func(other int) bool { return other != arm && !s.within(arm, other) }
		if judged[arm].verdict == Better && !slices.ContainsFunc(rivals, beaten) {
			choice.arm = arm
			return choice
		}
	}
	choice.open = rivals
	return choice
}

// launchesToChoose is about how many fully warmed launches would show the leading factor to be within the
// threshold of the others, or 0 if too many.
func (s *study) launchesToChoose(choice saltChoice) int {
	const limit = 20
	alpha := s.alpha * s.unspent(choice.arm) / float64(4*len(choice.open))
	launches := MinLaunches
	for _, other := range choice.open {
		if other == choice.arm || s.within(choice.arm, other) {
			continue
		}
		units := s.units(choice.arm, other)
		x := s.paired(units[seriesStart(units):], s.objective)
		e, seen := x.Estimate, x.n
		if x.blocks != nil && x.Known() {
			e, seen = x.warmed(), 1
		} else if x.n < MinLaunches {
			continue
		}
		lo, hi := x.band(s.run.Measure.Threshold)
		room := hi - min(x.Mean, 0)
		if x.moreIsBetter {
			room = max(x.Mean, 0) - lo
		}
		n := e.Needed(seen, room, alpha, limit)
		if n == 0 || x.n >= limit {
			return 0
		}
		launches = max(launches, n)
	}
	return launches
}

// salt is an arm's factor, whether it varies salt, sets it in a group or has the baseline's.
func (s *study) salt(arm int) float64 {
	if factor, ok := s.saltFactor(arm); ok {
		return factor
	}
	return float64(max(s.run.Arms[arm].Salt, 1))
}

// onlyAdaptive says that an arm differs from its baseline only by turning on or tuning AQE.
func onlyAdaptive(a results.Arm) bool {
	off := func(value string) bool { return strings.EqualFold(value, "false") }
	on := false
	for key, value := range a.Changes {
		if !strings.HasPrefix(key, "spark.sql.adaptive.") {
			return false
		}
		on = on || !off(value)
	}
	return on && !off(a.Settings[sparkconf.Adaptive]) && !off(a.Changes[sparkconf.Adaptive])
}

// whetherToSalt gives the answers that no factor is: none, and AQE in its place.
func (s *study) whetherToSalt(baseline, chosen int, arms []int, judged []judgement) SaltAdvice {
	var advice SaltAdvice
	if s.salt(baseline) > 1 {
		if s.salt(chosen) == 1 {
			advice.Against = BaselineSaltCosts
		}
		return advice
	}
	var salted, adaptive []int
	for _, arm := range arms {
		if s.salt(arm) > 1 {
			salted = append(salted, arm)
		} else if onlyAdaptive(s.run.Arms[arm]) {
			adaptive = append(adaptive, arm)
		}
	}
	someSalt := func(holds func(arm int) bool) bool { return slices.ContainsFunc(salted, holds) }
	// Before the first look nothing is known of salt, for it or against.
	if !someSalt(func(arm int) bool { return judged[arm].alpha > 0 || judged[arm].exact }) {
		return advice
	}
	switch {
	case best(salted, judged) >= 0:
	case someSalt(func(arm int) bool { return !judged[arm].settled() }):
		advice.Against = SaltUnproven
	default:
		advice.Against = SaltNoBetter
	}
	aqe := best(adaptive, judged)
	if aqe >= 0 && !someSalt(func(arm int) bool { return s.beats(arm, aqe) }) {
		advice.AQE = s.run.Arms[aqe].Name
		advice.AQEShown = !someSalt(func(arm int) bool { return !judged[arm].noBetter() && !s.within(aqe, arm) })
	}
	return advice
}
