// Package cli holds the commands: their flags, progress and exit codes.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"strings"

	ucli "github.com/urfave/cli/v3"

	"skewlab/internal/input"
	"skewlab/internal/spelling"
)

// Exit codes.
const (
	exitDone        = 0
	exitFailed      = 1
	exitRefused     = 2
	exitFlagged     = 3
	exitInterrupted = 130
)

// errFlagged ends a command whose report says what is wrong.
var errFlagged = errors.New("the report flags an arm")

// app is where a command writes: results to out, and all else to progress.
type app struct {
	out      io.Writer
	progress *progress
}

// Run executes a command line and returns its exit code.
func Run(args []string, stdout, stderr io.Writer) int {
	a := &app{out: stdout, progress: newProgress(stderr)}
	ctx, stop := watchSignals(a.progress)
	defer stop()
	err := a.root().Run(ctx, args)
	a.progress.clear()

	code := exitFailed
	_, refused := errors.AsType[*input.Error](err)
	_, noSuchHelp := errors.AsType[ucli.ExitCoder](err)
	switch {
	case err == nil:
		return exitDone
	case ctx.Err() != nil:
		fmt.Fprintln(a.progress, "skewlab: interrupted")
		return exitInterrupted
	case errors.Is(err, errFlagged):
		return exitFlagged
	case refused, noSuchHelp && strings.HasPrefix(err.Error(), "No help topic"):
		code = exitRefused
	}
	fmt.Fprintln(a.progress, "skewlab:", err)
	return code
}

func (a *app) root() *ucli.Command {
	root := &ucli.Command{
		Name:           "skewlab",
		Usage:          "did this one change make my Spark job better?",
		Version:        version(),
		Writer:         a.out,
		ErrWriter:      a.progress,
		ExitErrHandler: func(context.Context, *ucli.Command, error) {}, // Run decides
		Commands: []*ucli.Command{
			a.tuneCommand(), a.demoCommand(), a.initCommand(), a.generateCommand(), a.profileCommand(), a.planCommand(), a.runCommand(),
			a.resumeCommand(), a.reportCommand(), a.inspectCommand(), a.compareCommand(), a.doctorCommand(),
			a.cleanCommand(), a.historyCommand(), a.sizeCommand(), a.schemaCommand(), a.completionCommand(),
		},
	}
	root.Action = func(_ context.Context, cmd *ucli.Command) error {
		if !cmd.Args().Present() {
			return ucli.ShowRootCommandHelp(cmd)
		}
		var names []string
		for _, c := range root.VisibleCommands() {
			names = append(names, c.Name)
		}
		return input.Errorf("unknown command %q; %s", cmd.Args().First(), spelling.Suggest(cmd.Args().First(), names))
	}
	for _, cmd := range append(root.Commands, root) {
		cmd.OnUsageError = usageError
		cmd.DisableSliceFlagSeparator = true // paths hold commas
		cmd.HideHelpCommand = cmd != root    // an argument may be "h" or "help"
	}
	return root
}

func usageError(_ context.Context, cmd *ucli.Command, err error, _ bool) error {
	if flag, unknown := strings.CutPrefix(err.Error(), "flag provided but not defined: -"); unknown {
		var names []string
		for _, f := range cmd.Flags {
			names = append(names, "--"+f.Names()[0])
		}
		return input.Errorf("%s has no flag --%s; %s", cmd.Name, flag, spelling.Suggest("--"+flag, names))
	}
	return input.Errorf("%v; see `%s --help`", err, cmd.FullName())
}

// arguments refuses fewer than least or more than most.
func arguments(cmd *ucli.Command, least, most int) error {
	if n := cmd.NArg(); n < least || n > most {
		usage := strings.TrimSpace(cmd.FullName() + " " + cmd.ArgsUsage)
		return input.Errorf("usage: %s [flags]; see `%s --help`", usage, cmd.FullName())
	}
	return nil
}

// collectLess makes garbage collection rarer, for a command that keeps most of what it allocates.
// It returns a function that undoes that.
func collectLess() func() {
	usual := debug.SetGCPercent(800)
	return func() { debug.SetGCPercent(usual) }
}
