package cli

import (
	"fmt"
	"slices"
	"strings"

	ucli "github.com/urfave/cli/v3"

	"skewlab/internal/input"
	"skewlab/internal/spelling"
	"skewlab/results/metric"
	"skewlab/results/report"
	"skewlab/results/verdict"
)

func failOnFlag() ucli.Flag {
	return &ucli.StringSliceFlag{
		Name: "fail-on", Usage: "exit 3 when an arm is shown worse: `RULE` is worse, for the objective, or METRIC=worse",
	}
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
			return nil, input.Errorf("--fail-on %q: write worse for the objective, or METRIC=worse, such as gc_ms=worse",
				rule)
		default:
			if err := knownMetric("--fail-on", metric, others); err != nil {
				return nil, err
			}
		}
		g = append(g, metric)
	}
	return g, nil
}

func knownMetric(flag, name string, others []string) error {
	known := slices.Concat(metric.Names(), others)
	if slices.Contains(known, name) {
		return nil
	}
	slices.Sort(known)
	return input.Errorf("%s: unknown metric %q; %s", flag, name, spelling.Suggest(name, slices.Compact(known)))
}

// passGate returns errFlagged if the gate matches or an arm is invalid.
func (a *app) passGate(g verdict.Gate, r *verdict.Report) error {
	matched, flags := g.Check(r)
	for _, flag := range flags {
		fmt.Fprintln(a.progress, "skewlab:", strings.ReplaceAll(report.FlagText(flag), "\n", " "))
	}
	if matched || r.Invalid() {
		return errFlagged
	}
	return nil
}
