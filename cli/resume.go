package cli

import (
	"context"
	"errors"
	"time"

	ucli "github.com/urfave/cli/v3"

	"skewlab/internal/input"
	"skewlab/runner"
	"skewlab/runner/tune"
)

func (a *app) resumeCommand() *ucli.Command {
	return &ucli.Command{
		Name: "resume", Usage: "go on with a run that was stopped, or give it more time", ArgsUsage: "[RUN]",
		Description: "Takes the latest run when none is named.\n\nExample: skewlab resume --budget 10m",
		Flags: append([]ucli.Flag{
			&ucli.StringFlag{Name: "budget", Usage: "add this much `TIME` to the budget, such as 8h"},
			sparkHomeFlag(), launchesFlag(),
		}, reportFlags()...),
		Action: func(ctx context.Context, cmd *ucli.Command) error {
			dir, err := runFolder(cmd)
			if err != nil {
				return err
			}
			var more input.Duration
			_, badGate := parseGate(cmd)
			if err := errors.Join(badGate, override(cmd, "budget", &more)); err != nil {
				return err
			}
			if tune.Is(dir) {
				return a.finishTuning(cmd, dir, tune.Resume(ctx, dir, time.Duration(more), a.tuneOptions(cmd)))
			}
			folder, err := runner.Resume(ctx, a.engine(cmd), dir, time.Duration(more), a.runnerOptions(cmd))
			return a.finish(cmd, folder, err)
		},
	}
}
