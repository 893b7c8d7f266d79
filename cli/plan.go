package cli

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	ucli "github.com/urfave/cli/v3"

	"skewlab/experiments/spec"
	"skewlab/internal/format"
	"skewlab/results"
	"skewlab/runner/spark"
)

func (a *app) planCommand() *ucli.Command {
	return &ucli.Command{
		Name: "plan", ArgsUsage: "EXPERIMENT.yaml",
		Usage:       "show an experiment's arms, SQL, spark-submit lines and cost, without Spark",
		Description: "Example: skewlab plan salt-factor.yaml",
		Flags:       append(planFlags(), formatFlag()),
		Action: func(_ context.Context, cmd *ucli.Command) error {
			if err := arguments(cmd, 1, 1); err != nil {
				return err
			}
			defer collectLess()()
			e, err := spec.Load(cmd.Args().First())
			if err != nil {
				return err
			}
			if err := applyPlanFlags(cmd, e); err != nil {
				return err
			}
			preview, err := spark.NewPreview(e)
			if err != nil {
				return err
			}
			return a.print(cmd, preview, func(w io.Writer) error { return writePreview(w, preview) })
		},
	}
}

func writePreview(w io.Writer, p *spark.Preview) error {
	var b strings.Builder
	fmt.Fprintf(&b, "%s: %d arms\n", p.Name, len(p.Arms))
	var base results.Arm
	for _, arm := range p.Arms {
		shown := arm.Changes
		if arm.Name == results.Baseline {
			base, shown = arm, arm.Settings
			if len(arm.Cell) > 0 {
				fmt.Fprintf(&b, "\n== %s\n", arm.Cell)
			}
		}
		fmt.Fprintf(&b, "\n%s\n", arm.Name)
		for _, key := range slices.Sorted(maps.Keys(shown)) {
			fmt.Fprintf(&b, "  %s: %s\n", key, shown[key])
		}
		if arm.Startup != base.Startup {
			fmt.Fprintf(&b, "  runs in launches of its own, by command %d\n", arm.Startup+1)
		}
		if arm.OutputRows > 0 && (arm.Name == results.Baseline || arm.OutputRows != base.OutputRows) {
			fmt.Fprintf(&b, "  expected output: %s rows\n", humanize.Comma(arm.OutputRows))
		}
		sql := slices.Concat(arm.Setup, arm.SQL)
		switch {
		case len(arm.Args) > 0:
			fmt.Fprintf(&b, "    %s\n", format.Shell(arm.Args...))
		case len(sql) == 0:
		case arm.Name != results.Baseline && slices.Equal(sql, slices.Concat(base.Setup, base.SQL)):
			b.WriteString("  the baseline's SQL\n")
		default:
			fmt.Fprintf(&b, "    %s\n", strings.ReplaceAll(strings.Join(sql, ";\n"), "\n", "\n    "))
		}
	}
	for i, line := range p.Submits {
		fmt.Fprintf(&b, "\nCommand %d\n  %s\n", i+1, strings.ReplaceAll(line, " --conf", " \\\n    --conf"))
	}
	fmt.Fprintf(&b, "\nCost: at least %d launches and %d executions; at most %s.\n",
		p.Launches, p.Executions, time.Duration(p.Measure.BudgetMS)*time.Millisecond)
	if p.LeastMS > 0 {
		fmt.Fprintf(&b, "Going by %s, a large change takes about %s to show. A small one takes longer.\n",
			p.TimedBy, (time.Duration(p.LeastMS) * time.Millisecond).Round(time.Second))
	}
	for _, note := range p.Notes {
		fmt.Fprintf(&b, "Note: %s\n", note)
	}
	for _, unknown := range p.Unknown {
		fmt.Fprintf(&b, "Unknown until `run` asks Spark: %s.\n", unknown)
	}
	_, err := io.WriteString(w, b.String())
	return err
}
