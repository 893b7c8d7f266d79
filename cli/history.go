package cli

import (
	"context"
	"io"

	ucli "github.com/urfave/cli/v3"

	"skewlab/results"
	"skewlab/results/history"
	"skewlab/results/report/historyreport"
)

func (a *app) historyCommand() *ucli.Command {
	return &ucli.Command{
		Name: "history", Usage: "list the runs, or show one experiment's baseline over time", ArgsUsage: "[NAME]",
		Description: "Marks a shift and says what differed between runs. It gives no verdict across days.\n\n" +
			"Example: skewlab history salt-factor",
		Flags: []ucli.Flag{
			&ucli.StringFlag{Name: "runs", Value: results.DefaultRoot, Usage: "read the run folders in `DIR`", TakesFile: true},
			formatFlag(),
		},
		Action: func(_ context.Context, cmd *ucli.Command) error {
			if err := arguments(cmd, 0, 1); err != nil {
				return err
			}
			h, err := history.Read(cmd.String("runs"), cmd.Args().First())
			if err != nil {
				return err
			}
			historyreport.Explain(h)
			return a.print(cmd, h, func(w io.Writer) error { return historyreport.Document(h).Text(w, a.style().Color) })
		},
	}
}
