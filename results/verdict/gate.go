package verdict

import (
	"cmp"
	"fmt"
	"slices"

	"skewlab/results"
)

// Gate holds the metrics in which no arm may be worse. "" stands for the objective.
type Gate []string

// Check gives a line for each match, and for each case in which it had nothing to judge by,
// since a gate that cannot close looks like one that passed.
func (g Gate) Check(r *Report) (matched bool, lines []string) {
	var metrics []string
	for _, metric := range g {
		if metric = cmp.Or(metric, r.Objective); !slices.Contains(metrics, metric) {
			metrics = append(metrics, metric)
		}
	}
	for _, c := range r.Comparisons {
		arm := c.Arm
		if len(c.Cell) > 0 {
			arm += " (" + c.Cell.String() + ")"
		}
		for _, metric := range metrics {
			var text string
			switch m := c.Metrics[metric]; {
			case c.Arm == results.Control: // the baseline again, so no change is to blame
				continue
			case !c.Valid:
				text = fmt.Sprintf("--fail-on cannot judge %s of %s, which is invalid", metric, arm)
			case m.Verdict == Worse:
				matched, text = true, fmt.Sprintf("--fail-on matched: %s is worse in %s", arm, metric)
				if m.Ratio != nil {
					text += ", by " + Percent(*m.Ratio-1)
				}
			case m.Candidate == nil:
				text = fmt.Sprintf("--fail-on cannot judge %s of %s, which was not measured", metric, arm)
			case m.Verdict == Inconclusive:
				text = fmt.Sprintf("--fail-on did not match, but %s of %s is inconclusive", metric, arm)
			default:
				continue
			}
			lines = append(lines, text)
		}
	}
	return matched, lines
}
