package verdict

import (
	"slices"

	"skewlab/results"
	"skewlab/results/checksum"
)

// comparesResult reports whether an arm's result is to be compared with another's.
func (s *study) comparesResult(arm int) bool {
	baseline := s.arms[arm].baseline
	return s.run.Measure.Check && !s.imported() && baseline >= 0 &&
		!s.run.Arms[arm].OwnResult && !s.run.Arms[baseline].OwnResult
}

func (s *study) reference(baseline int) *checksum.Reference {
	r := &s.arms[baseline]
	if r.reference == nil {
		r.reference = checksum.NewReference(r.checksums, s.run.Arms[baseline].Repeatable || s.oneChecksumServes(baseline))
	}
	return r.reference
}

// oneChecksumServes holds until an arm differs from the baseline, since a second could only excuse a difference.
// It is for a race, and for an application, whose checksums take a launch each. Elsewhere a baseline
// that varies would cost every arm another.
func (s *study) oneChecksumServes(baseline int) bool {
	sums := s.arms[baseline].checksums
	if s.run.Arms[baseline].File == "" && !s.run.Measure.Race || len(sums) > 1 {
		return false
	}
	alone := checksum.NewReference(sums, true)
	return !slices.ContainsFunc(s.arms, func(r record) bool {
		return r.baseline == baseline && alone.Compare(r.checksums).Difference != nil
	})
}

func (s *study) compareResult(arm int) {
	r := &s.arms[arm]
	outcome := s.reference(r.baseline).Compare(r.checksums)
	if outcome.Checked() && (s.run.Arms[arm].UnseenWrites || s.run.Arms[r.baseline].UnseenWrites) {
		outcome = checksum.Outcome{Gap: checksum.WritesUnseen}
	}
	r.result, r.unchecked = &outcome, outcome.Pending
	base := &s.arms[r.baseline]
	switch {
	case outcome.Difference != nil:
		r.problems = append(r.problems, Note{Kind: ResultDiffers, Result: outcome})
	case outcome.Gap == checksum.OrderUnknown || outcome.Gap == checksum.WritesUnseen:
		r.notes = append(r.notes, Note{Kind: ResultGap, Result: outcome})
	case outcome.Gap != "":
		gap := checksum.Outcome{Gap: outcome.Gap, EmptiedBy: outcome.EmptiedBy}
		base.notes = appendOnce(base.notes, Note{Kind: ResultGap, Result: gap})
	case len(outcome.LeftOut) > 0:
		base.notes = appendOnce(base.notes, Note{Kind: ColumnsLeftOut, Result: outcome})
	}
}

func (s *study) checked(arm int) bool {
	return s.arms[arm].result != nil && s.arms[arm].result.Checked()
}

// untrusted reports that an arm runs other SQL or code, and that its result could not be checked.
// Such an arm is never recommended.
func (s *study) untrusted(arm int) bool {
	a, base := s.run.Arms[arm], s.run.Arms[s.arms[arm].baseline]
	return a.RunsOtherCode(base) && !a.OwnResult && !s.arms[arm].unchecked && !s.checked(arm)
}

// checksDue is the number of checksums that an arm still needs.
func (s *study) checksDue(arm int) int {
	r := &s.arms[arm]
	waits := func(other record) bool { return other.baseline == arm && other.unchecked }
	switch {
	case !s.comparesResult(arm):
		return 0
	case !s.isBaseline(arm) && s.reference(r.baseline).Lacks(r.checksums):
		return 1
	case s.isBaseline(arm) && slices.ContainsFunc(s.arms, waits):
		return s.reference(arm).Due
	}
	return 0
}

// ResultChecks is where a run's comparison of results stands, by arm.
type ResultChecks struct {
	Reference  *checksum.Reference  // of its baseline
	Difference *checksum.Difference // nil if none was found
	Pending    bool
}

// Results gives each arm's ResultChecks.
func Results(run *results.Run) []ResultChecks {
	s := newStudy(run)
	all := make([]ResultChecks, len(s.arms))
	for arm, r := range s.arms {
		all[arm] = ResultChecks{Reference: s.reference(r.baseline), Pending: r.unchecked}
		if r.result != nil {
			all[arm].Difference = r.result.Difference
		}
	}
	return all
}
