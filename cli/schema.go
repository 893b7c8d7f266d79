package cli

import (
	"context"
	"strings"

	ucli "github.com/urfave/cli/v3"

	"skewlab/schemas"
)

func (a *app) schemaCommand() *ucli.Command {
	return &ucli.Command{
		Name: "schema", Usage: "print a file's JSON Schema, so that an editor can complete and check it",
		ArgsUsage:   strings.Join(schemas.Names, "|"),
		Description: "Example: skewlab schema experiment > experiment.schema.json",
		Action: func(_ context.Context, cmd *ucli.Command) error {
			if err := arguments(cmd, 1, 1); err != nil {
				return err
			}
			schema, err := schemas.JSON(cmd.Args().First())
			if err == nil {
				_, err = a.out.Write(schema)
			}
			return err
		},
	}
}
