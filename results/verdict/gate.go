package verdict

import (
	"cmp"
	"slices"

	"skewlab/results"
)

// Gate holds the metrics in which no arm may be worse. "" stands for the objective.
type Gate []string

// Flag is a metric in which an arm was not shown to be the same or better.
type Flag struct {
	Comparison
	Metric string
}

// Check says whether an arm is worse. It also flags each case in which it had nothing to judge by,
// since a gate that cannot close looks like one that passed.
func (g Gate) Check(r *Report) (matched bool, flags []Flag) {
	var names []string
	for _, name := range g {
		name = cmp.Or(name, r.Objective)
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	for _, c := range r.Comparisons {
		if c.Arm == results.Control { // the baseline again, so no change is to blame
			continue
		}
		for _, name := range names {
			if v := c.Metrics[name].Verdict; v != Same && v != Better {
				matched, flags = matched || v == Worse, append(flags, Flag{c, name})
			}
		}
	}
	return matched, flags
}
