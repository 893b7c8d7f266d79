package verdict

import "skewlab/results"

// addFault records a trial that is not counted. One failure is reason enough, so only the first is kept.
func (r *record) addFault(t *results.Trial) {
	switch {
	case t.Status == results.Disturbed:
		r.notes = appendOnce(r.notes, Note{Kind: TrialsDisturbed, Text: t.Reason})
	case len(r.problems) > 0:
	case t.Status == results.Timeout:
		r.problems = []Note{{Kind: TrialTimedOut, Text: t.Reason}}
	case t.Status == results.Failed:
		r.problems = []Note{{Kind: TrialFailed, Text: t.Reason}}
	}
}

// validate gives each arm its problems and notes.
func (s *study) validate() {
	for _, launch := range s.run.Launches {
		for _, check := range launch.Checks {
			s.arms[check.Arm].checksums = append(s.arms[check.Arm].checksums, check.Checksum)
		}
		for _, remark := range launch.Remarks {
			r := &s.arms[remark.Arm]
			if remark.Invalid {
				r.problems = appendOnce(r.problems, Note{Text: remark.Text})
			} else {
				r.notes = appendOnce(r.notes, Note{Text: remark.Text})
			}
		}
	}
	for arm := range s.arms {
		switch r := &s.arms[arm]; {
		case s.isBaseline(arm):
		case r.baseline < 0:
			r.problems = append(r.problems, Note{Kind: NoBaseline})
		case !s.valid(r.baseline):
			r.problems = append(r.problems, Note{Kind: BaselineInvalid})
		case s.comparesResult(arm):
			s.compareResult(arm)
		}
	}
}
