package verdict

import (
	"slices"

	"skewlab/results"
)

// Check is the outcome of one of the checks that a verdict rests on.
type Check struct {
	Outcome Outcome
	Why     Note // unless it passed
}

// Outcome says how a check ended.
type Outcome string

// The outcomes.
const (
	Passed  Outcome = "passed"
	Failed  Outcome = "failed"
	Partial Outcome = "made in part"
	NotMade Outcome = "not made"
)

// Checks is what was checked of one arm. A baseline has only the first.
type Checks struct {
	Finished, SameResult, OneChange Check
}

// Checked gives the checks of each of the run's arms.
func Checked(run *results.Run) []Checks {
	s := newStudy(run)
	remarked := make([]string, len(s.arms)) // the first remark that makes an arm invalid
	for _, launch := range slices.Backward(run.Launches) {
		for _, remark := range launch.Remarks {
			if remark.Invalid {
				remarked[remark.Arm] = remark.Text
			}
		}
	}
	faults, index := make([]record, len(s.arms)), results.IndexArms(run.Arms)
	for i, t := range run.Trials {
		if arm := index.Find(t.Arm, t.Cell); arm >= 0 {
			faults[arm].addFault(&run.Trials[i])
		}
	}
	all := make([]Checks, len(s.arms))
	for arm, r := range s.arms {
		c := &all[arm]
		switch {
		case len(faults[arm].problems) > 0:
			c.Finished = Check{Failed, faults[arm].problems[0]}
		case len(r.launches) == 0:
			c.Finished = Check{NotMade, Note{Kind: NoCountedTrial}}
		default:
			c.Finished.Outcome = Passed
		}
		switch {
		case remarked[arm] != "":
			c.OneChange = Check{Failed, Note{Text: remarked[arm]}}
		case s.isBaseline(arm):
		case s.imported():
			c.OneChange = Check{NotMade, Note{Kind: Imported}}
		case r.baseline < 0 || len(s.units(arm, r.baseline)) == 0:
			c.OneChange = Check{NotMade, Note{Kind: NoTrialBesideBaseline}}
		default:
			c.OneChange.Outcome = Passed
		}
		if !s.isBaseline(arm) {
			c.SameResult = s.resultCheck(arm)
		}
	}
	return all
}

func (s *study) resultCheck(arm int) Check {
	switch r := &s.arms[arm]; {
	case s.imported() || !s.run.Measure.Check:
		return Check{NotMade, Note{Kind: ResultsNotCompared}}
	case r.baseline < 0 || !s.valid(r.baseline):
		return Check{NotMade, Note{Kind: BaselineInvalid}}
	case r.result == nil:
		return Check{NotMade, Note{Kind: OwnResult}}
	case r.result.Pending:
		return Check{NotMade, Note{Kind: ResultPending}}
	case r.result.Difference != nil:
		return Check{Failed, Note{Kind: ResultDiffers, Result: *r.result}}
	case r.result.Gap != "":
		return Check{NotMade, Note{Kind: ResultGap, Result: *r.result}}
	case len(r.result.LeftOut) > 0:
		return Check{Partial, Note{Kind: ColumnsLeftOut, Result: *r.result}}
	}
	return Check{Outcome: Passed}
}
