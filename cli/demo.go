package cli

import (
	"context"

	ucli "github.com/urfave/cli/v3"

	"skewlab/experiments/bundled"
)

func (a *app) demoCommand() *ucli.Command {
	return &ucli.Command{
		Name: "demo", Usage: "run the salt-factor experiment on local Spark, start to finish",
		Description: "Installs Spark into your cache folder if there is none.\n\nExample: skewlab demo",
		Flags:       runFlags(),
		Action: func(ctx context.Context, cmd *ucli.Command) error {
			if err := arguments(cmd, 0, 0); err != nil {
				return err
			}
			bundle, err := bundled.Find(bundled.Demo)
			if err != nil {
				return err
			}
			e, err := bundle.Load()
			if err != nil {
				return err
			}
			return a.run(ctx, cmd, e, "")
		},
	}
}
