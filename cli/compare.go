package cli

import (
	"context"
	"errors"
	"io"
	"os"

	ucli "github.com/urfave/cli/v3"

	"skewlab/internal/input"
	"skewlab/results"
	"skewlab/results/compare"
	"skewlab/results/document"
	"skewlab/results/metric"
	"skewlab/results/report"
	"skewlab/results/report/comparereport"
	"skewlab/results/verdict"
)

func (a *app) compareCommand() *ucli.Command {
	return &ucli.Command{
		Name: "compare", Usage: "compare event logs or trials that were made elsewhere",
		Description: "Says what differed, where the time went and, with several logs a side, what is real.\n\n" +
			"Example: skewlab compare --baseline 'logs/monday-*' --candidate logs/tonight",
		Flags: []ucli.Flag{
			&ucli.StringSliceFlag{
				Name: "baseline", Usage: "an event `LOG`, a folder of them or a quoted pattern", TakesFile: true,
			},
			&ucli.StringSliceFlag{Name: "candidate", Usage: "the `LOG`s to hold against those", TakesFile: true},
			&ucli.StringFlag{
				Name: "trials", Usage: "compare the trial lines in `FILE` instead; - is stdin", TakesFile: true, OnlyOnce: true,
			},
			&ucli.StringFlag{Name: "objective", Value: metric.RuntimeMS, Usage: "the `METRIC` that decides"},
			thresholdFlag(), failOnFlag(), formatFlag("html", "markdown", "csv"),
		},
		Action: func(ctx context.Context, cmd *ucli.Command) error {
			measure := results.Measure{Threshold: results.DefaultThreshold, Objective: cmd.String("objective")}
			if err := overrideThreshold(cmd, &measure.Threshold); err != nil {
				return err
			}
			baseline, candidate := cmd.IsSet("baseline"), cmd.IsSet("candidate")
			switch {
			case cmd.Args().Present():
				return input.Errorf("%q belongs to no flag; put --baseline or --candidate before each log, "+
					"and quote a pattern so that the shell leaves it alone", cmd.Args().First())
			case cmd.IsSet("trials") && !baseline && !candidate:
				return a.compareTrials(ctx, cmd, measure)
			case cmd.IsSet("trials") || !baseline || !candidate:
				return input.Errorf("give either --baseline LOG and --candidate LOG, or --trials FILE; see `%s --help`",
					cmd.FullName())
			}
			return a.compareLogs(ctx, cmd, measure)
		},
	}
}

func (a *app) compareLogs(ctx context.Context, cmd *ucli.Command, measure results.Measure) error {
	g, err := parseGate(cmd, compare.ElapsedMS)
	if err != nil {
		return err
	}
	if err := knownMetric("--objective", measure.Objective, []string{compare.ElapsedMS}); err != nil {
		return err
	}
	r, err := compare.Logs(ctx, cmd.StringSlice("baseline"), cmd.StringSlice("candidate"), measure)
	if err != nil {
		return err
	}
	comparereport.Explain(r)
	if err := a.publish(cmd, r, func() *document.Document { return comparereport.Document(r) }, writers{
		"text": func(w io.Writer) error { return comparereport.Text(w, r, a.style()) },
		"csv":  func(w io.Writer) error { return report.CSV(w, r.Report) },
	}); err != nil {
		return err
	}
	return a.passGate(g, r.Report)
}

func (a *app) compareTrials(ctx context.Context, cmd *ucli.Command, measure results.Measure) error {
	name, file := "stdin", os.Stdin
	if cmd.String("trials") != "-" {
		var err error
		name = cmd.String("trials")
		if file, err = os.Open(name); err != nil {
			return &input.Error{File: name, Message: "cannot be read: " + errors.Unwrap(err).Error()}
		}
		defer file.Close()
	}
	// A read from a terminal does not end on Ctrl-C, so it goes through a pipe that does.
	in, out := io.Pipe()
	defer in.Close()
	defer context.AfterFunc(ctx, func() { out.CloseWithError(ctx.Err()) })()
	go func() {
		_, err := io.Copy(out, file)
		out.CloseWithError(err)
	}()
	trials, err := compare.ReadTrials(name, in, measure)
	if err != nil {
		return err
	}
	g, err := parseGate(cmd, trials.Metrics...)
	if err != nil {
		return err
	}
	run := trials.Run
	run.Notes = comparereport.TrialNotes(trials)
	r := verdict.Analyze(run)
	if err := a.publish(cmd, r, func() *document.Document { return report.Document(run, r, nil) }, writers{
		"text": func(w io.Writer) error { return report.Text(w, r, a.style()) },
		"csv":  func(w io.Writer) error { return report.CSV(w, r) },
	}); err != nil {
		return err
	}
	return a.passGate(g, r)
}
