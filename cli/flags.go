package cli

import (
	"encoding"
	"math"
	"slices"
	"strings"

	ucli "github.com/urfave/cli/v3"

	"skewlab/internal/input"
	"skewlab/internal/spelling"
)

// formatFlag takes text, json and the command's further formats.
func formatFlag(further ...string) ucli.Flag {
	formats := append([]string{"text", "json"}, further...)
	return &ucli.StringFlag{
		Name: "format", Value: "text", Usage: "one of " + strings.Join(formats, ", "),
		Validator: func(format string) error {
			if !slices.Contains(formats, format) {
				return input.Errorf("%s", spelling.Suggest(format, formats))
			}
			return nil
		},
	}
}

func scaleFlag() ucli.Flag {
	return &ucli.FloatFlag{
		Name: "scale", Value: 1, Usage: "multiply the dataset's rows and keys by `F`",
		Validator: func(scale float64) error {
			if !(scale > 0) || math.IsInf(scale, 0) {
				return input.Errorf("it must be above 0")
			}
			return nil
		},
	}
}

func sparkHomeFlag() ucli.Flag {
	return &ucli.StringFlag{Name: "spark-home", Usage: "use the Spark in `DIR`", TakesFile: true}
}

func thresholdFlag() ucli.Flag {
	return &ucli.StringFlag{Name: "threshold", Usage: "the smallest change that matters, as a `SHARE` such as 5%"}
}

func budgetFlag() ucli.Flag {
	return &ucli.StringFlag{Name: "budget", Usage: "the most wall `TIME` to spend, such as 8h"}
}

// override reads a flag into target, if it was given.
func override(cmd *ucli.Command, name string, target encoding.TextUnmarshaler) error {
	if !cmd.IsSet(name) {
		return nil
	}
	if err := target.UnmarshalText([]byte(cmd.String(name))); err != nil {
		return input.Errorf("--%s: %v", name, err)
	}
	return nil
}

// overrideThreshold reads --threshold into target, if it was given.
func overrideThreshold(cmd *ucli.Command, target *float64) error {
	if err := override(cmd, "threshold", (*input.Share)(target)); err != nil {
		return err
	}
	if *target >= 1 {
		return input.Errorf("--threshold: 100%% hides every gain; write 1%% or 0.01 for one percent")
	}
	return nil
}
