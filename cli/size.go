package cli

import (
	"context"

	ucli "github.com/urfave/cli/v3"

	"skewlab/experiments/sizing"
	"skewlab/internal/input"
)

func (a *app) sizeCommand() *ucli.Command {
	decimal := ucli.IntegerConfig{Base: 10}
	return &ucli.Command{
		Name: "size", Usage: "print a cluster file with a starting point for executors and partitions",
		Description: "Example: skewlab size --nodes 6 --cores 16 --memory 64g > cluster.yaml",
		Flags: []ucli.Flag{
			&ucli.IntFlag{Name: "nodes", Usage: "the `N` nodes that run containers", Required: true, Config: decimal},
			&ucli.IntFlag{Name: "cores", Usage: "the `N` cores of one node", Required: true, Config: decimal},
			&ucli.StringFlag{Name: "memory", Usage: "one node's memory, as a `SIZE` such as 64g", Required: true},
			formatFlag(),
		},
		Action: func(_ context.Context, cmd *ucli.Command) error {
			if err := arguments(cmd, 0, 0); err != nil {
				return err
			}
			var memory input.Size
			if err := override(cmd, "memory", &memory); err != nil {
				return err
			}
			layout, err := sizing.Fit(cmd.Int("nodes"), cmd.Int("cores"), memory)
			if err != nil {
				return err
			}
			return a.print(cmd, layout, layout.WriteFile)
		},
	}
}
