package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"

	ucli "github.com/urfave/cli/v3"

	"skewlab/internal/input"
	"skewlab/results"
	"skewlab/results/document"
	"skewlab/results/replay"
	"skewlab/results/report"
	"skewlab/results/verdict"
	"skewlab/runner/tune"
)

func (a *app) reportCommand() *ucli.Command {
	return &ucli.Command{
		Name: "report", Usage: "report on a run again, without Spark", ArgsUsage: "[RUN]",
		Description: "Takes the latest run when none is named.\n\nExample: skewlab report --threshold 10% --format html > report.html",
		Flags:       append([]ucli.Flag{thresholdFlag()}, reportFlags()...),
		Action: func(_ context.Context, cmd *ucli.Command) error {
			dir, err := runFolder(cmd)
			if err != nil {
				return err
			}
			if tune.Is(dir) {
				_, err := a.reportTuning(cmd, dir)
				return err
			}
			defer collectLess()()
			run, err := results.Open(dir)
			if err != nil {
				return err
			}
			if err := overrideThreshold(cmd, &run.Measure.Threshold); err != nil {
				return err
			}
			return a.report(cmd, run, dir, false)
		},
	}
}

// reportFlags are those of every command that reports on a run.
func reportFlags() []ucli.Flag {
	const mostCores = 1_000_000
	return []ucli.Flag{
		&ucli.BoolFlag{Name: "sql", Usage: "print every arm's SQL"},
		&ucli.IntFlag{
			Name: "project-cores", Usage: "replay the measured tasks on `N` cores, as a projection", HideDefault: true,
			Config: ucli.IntegerConfig{Base: 10},
			Validator: func(cores int) error {
				if cores < 1 || cores > mostCores {
					return input.Errorf("it must be from 1 to %d", mostCores)
				}
				return nil
			},
		},
		failOnFlag(), formatFlag("html", "markdown", "csv", "conf"),
	}
}

// runFolder returns the run that the argument names, or the latest.
func runFolder(cmd *ucli.Command) (string, error) {
	if err := arguments(cmd, 0, 1); err != nil || cmd.Args().Present() {
		return cmd.Args().First(), cmp.Or(err, checkTuningFlags(cmd, cmd.Args().First()))
	}
	return results.Latest(results.DefaultRoot)
}

// report prints the report of the run in dir, and may keep it there.
func (a *app) report(cmd *ucli.Command, run *results.Run, dir string, keep bool) error {
	gate, err := parseGate(cmd)
	if err != nil {
		return err
	}
	r := verdict.Analyze(run)
	if cmd.IsSet("project-cores") {
		r.Projection = replay.Project(dir, run, r, cmd.Int("project-cores"))
	}
	opts := a.style()
	opts.AllSQL, opts.Dir = cmd.Bool("sql"), dir
	page := sync.OnceValue(func() *document.Document {
		return report.Document(run, r, report.ReadCloseups(dir, run, r))
	})
	err = a.publish(cmd, r, page, writers{
		"text": func(w io.Writer) error { return report.Text(w, r, opts) },
		"csv":  func(w io.Writer) error { return report.CSV(w, r) },
		"conf": func(w io.Writer) error { return report.Conf(w, run, r) },
	})
	if keep {
		if err := report.Save(dir, r, page()); err != nil {
			return err
		}
		fmt.Fprintln(a.progress, "The report to pass on is", filepath.Join(dir, report.PageFile))
	}
	if err != nil {
		return err
	}
	return a.passGate(gate, r)
}

// writers holds what writes each format that is neither JSON nor a document.
type writers map[string]func(io.Writer) error

// publish is print for a result that is passed on. The document, which may take event logs to make, is made only if asked for.
func (a *app) publish(cmd *ucli.Command, result any, page func() *document.Document, formats writers) error {
	formats["html"] = func(w io.Writer) error { return page().HTML(w) }
	formats["markdown"] = func(w io.Writer) error { return page().Markdown(w) }
	return a.print(cmd, result, formats[cmd.String("format")])
}

// print writes a result as --format asks.
func (a *app) print(cmd *ucli.Command, result any, text func(io.Writer) error) error {
	a.progress.clear()
	if cmd.String("format") == "json" {
		return report.JSON(a.out, result)
	}
	return text(a.out)
}

func (a *app) style() report.Options {
	return report.Options{Color: terminalWidth(a.out) > 0 && os.Getenv("NO_COLOR") == ""}
}
