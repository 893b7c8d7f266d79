package cli

import (
	"context"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	ucli "github.com/urfave/cli/v3"

	"skewlab/experiments/bundled"
)

func (a *app) initCommand() *ucli.Command {
	return &ucli.Command{
		Name: "init", Usage: "list the bundled experiments, or write one out to edit", ArgsUsage: "[NAME]",
		Description: "Example: skewlab init salt-factor",
		Flags: []ucli.Flag{
			&ucli.StringFlag{Name: "out", Value: ".", Usage: "write it into `DIR`", TakesFile: true}, formatFlag(),
		},
		Action: func(_ context.Context, cmd *ucli.Command) error {
			if err := arguments(cmd, 0, 1); err != nil {
				return err
			}
			if !cmd.Args().Present() {
				return a.print(cmd, bundled.All(), listBundles)
			}
			bundle, err := bundled.Find(cmd.Args().First())
			if err != nil {
				return err
			}
			files, err := bundle.Write(cmd.String("out"))
			if err != nil {
				return err
			}
			return a.print(cmd, map[string][]string{"files": files}, func(w io.Writer) error {
				_, err := fmt.Fprintf(w, "Wrote %s. Edit it, then:\n  skewlab plan %s\n  skewlab run %[2]s\n",
					strings.Join(files, " and "), files[0])
				return err
			})
		},
	}
}

func listBundles(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, bundle := range bundled.All() {
		fmt.Fprintf(table, "%s\t%s\n", bundle.Name, bundle.Question)
	}
	fmt.Fprintln(table, "\nWrite one out with `skewlab init NAME`.")
	return table.Flush()
}
