package cli

import (
	"fmt"
	"slices"
	"strings"

	ucli "github.com/urfave/cli/v3"

	"skewlab/input"
	"skewlab/results/verdict"
)

func failOnFlag() ucli.Flag {
	return &ucli.StringSliceFlag{Name: "fail-on", Usage: "exit 3 when an arm is shown worse: `RULE` is worse, for the objective, or METRIC=worse"}
}

// parseGate reads --fail-on. It knows skewlab's own metrics, and any others that are given.
func parseGate(cmd *ucli.Command, others ...string) (verdict.Gate, error) {
	const worse = string(verdict.Worse)
	var g verdict.Gate
	for _, rule := range cmd.StringSlice("fail-on") {
		metric, named := strings.CutSuffix(rule, "="+worse)
		if !named {
			metric, named = strings.CutPrefix(rule, worse+":")
		}
		switch {
		case rule == worse:
			metric = ""
		case !named:
			return nil, input.Errorf("--fail-on %q: write worse for the objective, or METRIC=worse, such as gc_ms=worse", rule)
		default:
			if err := knownMetric("--fail-on", metric, others); err != nil {
				return nil, err
			}
		}
		g = append(g, metric)
	}
	return g, nil
}

func knownMetric(flag, metric string, others []string) error {
	known := slices.Concat(verdict.Metrics(), others)
	if slices.Contains(known, metric) {
		return nil
	}
	slices.Sort(known)
	return input.Errorf("%s: unknown metric %q; %s", flag, metric, input.Suggest(metric, slices.Compact(known)))
}

// passGate returns errFlagged if the gate matches or an arm is invalid.
func (a *app) passGate(g verdict.Gate, r *verdict.Report) error {
	matched, lines := g.Check(r)
	for _, line := range lines {
		fmt.Fprintln(a.progress, "skewlab:", strings.ReplaceAll(line, "\n", " "))
	}
	if matched || r.Invalid() {
		return errFlagged
	}
	return nil
}
