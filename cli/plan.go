package cli

import (
	"context"

	ucli "github.com/urfave/cli/v3"

	"skewlab/experiments"
	"skewlab/runner"
)

func (a *app) planCommand() *ucli.Command {
	return &ucli.Command{
		Name: "plan", Usage: "show an experiment's arms, SQL, spark-submit lines and cost, without Spark", ArgsUsage: "EXPERIMENT.yaml",
		Description: "Example: skewlab plan salt-factor.yaml",
		Flags:       append(planFlags(), formatFlag()),
		Action: func(_ context.Context, cmd *ucli.Command) error {
			if err := arguments(cmd, 1, 1); err != nil {
				return err
			}
			defer collectLess()()
			e, err := experiments.Load(cmd.Args().First())
			if err != nil {
				return err
			}
			if err := applyPlanFlags(cmd, e); err != nil {
				return err
			}
			preview, err := runner.NewPreview(e)
			if err != nil {
				return err
			}
			return a.print(cmd, preview, preview.Text)
		},
	}
}
