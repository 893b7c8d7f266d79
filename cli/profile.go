package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"

	ucli "github.com/urfave/cli/v3"

	"skewlab/generator/profile"
	"skewlab/internal/input"
	"skewlab/runner/spark"
)

func (a *app) profileCommand() *ucli.Command {
	return &ucli.Command{
		Name: "profile", ArgsUsage: "PARQUET... --key COLUMN | --sql JOB.sql",
		Usage: "print a dataset file that reproduces real data's skew",
		Description: "Example: skewlab profile /data/orders --key user_id > orders.yaml\n" +
			"         skewlab profile --sql job.sql --param day=2027-01-04 > twin.yaml",
		Flags: append([]ucli.Flag{
			&ucli.StringSliceFlag{Name: "key", Usage: "a `COLUMN` that jobs join or group by, or A+B for two; repeat it, or use commas"},
			&ucli.StringFlag{Name: "name", Value: "profiled", Usage: "call the table `TABLE`", Validator: profile.CheckName},
			&ucli.BoolFlag{Name: "real-values", Usage: "show real hot keys and ranges, in place of stand-ins"},
			sparkHomeFlag(), formatFlag(),
		}, twinFlags()...),
		Action: a.profile,
	}
}

func (a *app) profile(ctx context.Context, cmd *ucli.Command) error {
	if cmd.IsSet("sql") {
		return a.profileJob(ctx, cmd)
	}
	if cmd.IsSet("table") || cmd.IsSet("param") || cmd.IsSet("no-compare") {
		return input.Errorf("--table, --param and --no-compare go with --sql JOB.sql")
	}
	if err := arguments(cmd, 1, math.MaxInt); err != nil {
		return err
	}
	if len(cmd.StringSlice("key")) == 0 {
		return input.Errorf("profile needs --key, the column that your job joins or groups by")
	}
	summary, err := a.summarize(ctx, cmd)
	if err != nil {
		return err
	}
	result, err := profile.Describe(summary, profile.Options{Name: cmd.String("name"), RealValues: cmd.Bool("real-values")})
	if err != nil {
		return err
	}
	for _, note := range result.Notes {
		fmt.Fprintln(a.progress, note)
	}
	return a.print(cmd, result, func(w io.Writer) error {
		_, err := io.WriteString(w, result.Dataset)
		return err
	})
}

// summarize reads the data that the command names.
func (a *app) summarize(ctx context.Context, cmd *ucli.Command) (*profile.Summary, error) {
	summary, err := profile.Scan(ctx, cmd.Args().Slice(), cmd.StringSlice("key"), func(bytes, total int64) {
		a.progress.status(fmt.Sprintf("profiling: %d%%", 100*bytes/total))
	})
	other, ok := errors.AsType[*profile.NotLocalParquetError](err)
	if !ok || cmd.NArg() > 1 {
		return summary, err
	}
	return spark.Summarize(ctx, other.Source, cmd.StringSlice("key"), a.sparkOptions(cmd))
}
