package runner

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"skewlab/experiments"
	"skewlab/results/verdict"
)

// estimates ends a line of progress with each arm's change so far, the lowest first. One without a verdict gets a "?".
func estimates(plan *experiments.Plan, standings []verdict.Standing) string {
	const most = 6
	var arms []int
	for arm, st := range standings {
		if st.Ratio > 0 && !st.SetAside {
			arms = append(arms, arm)
		}
	}
	if len(arms) == 0 {
		return ""
	}
	slices.SortStableFunc(arms, func(a, b int) int { return cmp.Compare(standings[a].Ratio, standings[b].Ratio) })
	var texts []string
	for _, arm := range arms[:min(len(arms), most)] {
		text := fmt.Sprintf("%s %+.0f%%", plan.Arms[arm].Label(), 100*(standings[arm].Ratio-1))
		if !standings[arm].Settled {
			text += "?"
		}
		texts = append(texts, text)
	}
	return "; " + strings.Join(texts, ", ")
}
