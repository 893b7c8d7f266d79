package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	ucli "github.com/urfave/cli/v3"

	"skewlab/generator/twin"
	"skewlab/internal/input"
	"skewlab/results/likeness"
	"skewlab/results/report/twinreport"
	"skewlab/runner/mirror"
	"skewlab/runner/spark"
)

// twinFlags are those of `profile` that go with --sql.
func twinFlags() []ucli.Flag {
	return append(jobFlags(),
		&ucli.StringFlag{Name: "sql", Usage: "copy every table that the SQL in `FILE` reads and writes", TakesFile: true},
		&ucli.BoolFlag{Name: "no-compare", Usage: "with --sql, do not run the job on the twin and on the real tables"})
}

// profileJob prints the twin as soon as it is made, so that a comparison which is interrupted loses nothing.
func (a *app) profileJob(ctx context.Context, cmd *ucli.Command) error {
	if cmd.NArg() > 0 || cmd.IsSet("key") || cmd.IsSet("name") {
		return input.Errorf("--sql finds the tables and keys by itself; give a path with --table NAME=PATH, and no --key or --name")
	}
	job, err := jobRequest(cmd, cmd.String("sql"))
	if err != nil {
		return err
	}
	asText := cmd.String("format") == "text"
	made, likes, err := mirror.Run(ctx, job, mirror.Options{
		Progress: a.runnerProgress(), RealValues: cmd.Bool("real-values"), Compare: !cmd.Bool("no-compare"),
		NewEngine: func() *spark.Engine { return a.engineOn(cmd.String("spark-home")) },
		OnTwin: func(made *twin.Twin) (err error) {
			for _, note := range made.Notes {
				fmt.Fprintln(a.progress, "Not copied,", note)
			}
			if asText {
				_, err = io.WriteString(a.out, made.Dataset)
			}
			return err
		},
	})
	if made == nil {
		return err
	}
	var report strings.Builder
	if likes != nil {
		err = twinreport.Document(likes).Text(&report, false)
		fmt.Fprint(a.progress, report.String())
	}
	result := struct {
		Version int `json:"version"`
		*twin.Twin
		Comparison *likeness.Comparison `json:"comparison"`
	}{1, made, likes}
	err = errors.Join(err, a.print(cmd, result, func(w io.Writer) error {
		var comment strings.Builder
		for line := range strings.Lines(report.String()) {
			comment.WriteString(strings.TrimSpace("# "+line) + "\n")
		}
		_, err := io.WriteString(w, comment.String())
		return err
	}))
	if err == nil && likes != nil && !likes.Close {
		return errFlagged
	}
	return err
}
