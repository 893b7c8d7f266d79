package cli

import (
	"context"
	"fmt"
	"io"
	"strings"

	ucli "github.com/urfave/cli/v3"

	"skewlab/experiments/bundled"
	"skewlab/internal/input"
	"skewlab/internal/spelling"
	"skewlab/schemas"
)

// The library's own scripts are not used: for bash they eval the half-typed line, with its
// redirections, and for fish they complete no file names.
var (
	shells       = []string{"bash", "zsh", "fish"}
	shellScripts = map[string]func([]*ucli.Command) string{"bash": bashScript, "zsh": zshScript, "fish": fishScript}
)

func (a *app) completionCommand() *ucli.Command {
	return &ucli.Command{
		Name: "completion", Usage: "print a completion script for a shell", ArgsUsage: strings.Join(shells, "|"),
		Description: "Load it from your shell's start-up file: `source <(skewlab completion bash)`, the same for zsh\n" +
			"after compinit, or `skewlab completion fish | source`.\n\nExample: skewlab completion bash",
		Action: func(_ context.Context, cmd *ucli.Command) error {
			if err := arguments(cmd, 1, 1); err != nil {
				return err
			}
			shell := cmd.Args().First()
			script := shellScripts[shell]
			if script == nil {
				return input.Errorf("unknown shell %q; %s", shell, spelling.Suggest(shell, shells))
			}
			_, err := io.WriteString(a.out, script(cmd.Root().VisibleCommands()))
			return err
		},
	}
}

// argumentChoices returns what a command takes as its argument, or "" for files.
func argumentChoices(cmd *ucli.Command) string {
	var all []string
	switch cmd.Name {
	case "init":
		for _, bundle := range bundled.All() {
			all = append(all, bundle.Name)
		}
	case "schema":
		all = schemas.Names
	case "completion":
		all = shells
	}
	return strings.Join(all, " ")
}

// caseBranches writes the branches of a shell's `case`, which set choices and flags from the command.
func caseBranches(commands []*ucli.Command) string {
	var out strings.Builder
	var names []string
	for _, cmd := range commands {
		var flags []string
		for _, flag := range cmd.VisibleFlags() {
			flags = append(flags, "--"+flag.Names()[0])
		}
		names = append(names, cmd.Name)
		fmt.Fprintf(&out, "    %s) choices='%s' flags='%s' ;;\n", cmd.Name, argumentChoices(cmd), strings.Join(flags, " "))
	}
	return out.String() + fmt.Sprintf("    '') choices='%s' flags='--help --version' ;;\n", strings.Join(names, " "))
}

func bashScript(commands []*ucli.Command) string {
	return `_skewlab() {
  local word=${COMP_WORDS[COMP_CWORD]} name= choices= flags=
  ((COMP_CWORD > 1)) && name=${COMP_WORDS[1]}
  case $name in
` + caseBranches(commands) + `  esac
  [[ ${COMP_WORDS[COMP_CWORD-1]} == -* ]] && choices=
  [[ $word == -* ]] && choices=$flags
  COMPREPLY=($(compgen -W "$choices" -- "$word"))
}
complete -o default -F _skewlab skewlab
`
}

func zshScript(commands []*ucli.Command) string {
	return `_skewlab() {
  local name= choices= flags=
  ((CURRENT > 2)) && name=$words[2]
  case $name in
` + caseBranches(commands) + `  esac
  [[ $words[CURRENT-1] == -* ]] && choices=
  [[ $PREFIX == -* ]] && choices=$flags
  compadd -- ${=choices} || _files
}
compdef _skewlab skewlab
`
}

func fishScript(commands []*ucli.Command) string {
	quote := strings.NewReplacer(`\`, `\\`, `'`, `\'`, "`", "").Replace
	var out strings.Builder
	for _, cmd := range commands {
		fmt.Fprintf(&out, "complete -c skewlab -n __fish_use_subcommand -f -a %s -d '%s'\n", cmd.Name, quote(cmd.Usage))
		within := fmt.Sprintf("complete -c skewlab -n '__fish_seen_subcommand_from %s'", cmd.Name)
		if choices := argumentChoices(cmd); choices != "" {
			fmt.Fprintf(&out, "%s -f -a '%s'\n", within, choices)
		}
		for _, flag := range cmd.VisibleFlags() {
			fmt.Fprintf(&out, "%s -l %s", within, flag.Names()[0])
			if described, ok := flag.(ucli.DocGenerationFlag); ok {
				fmt.Fprintf(&out, " -d '%s'", quote(described.GetUsage()))
				if described.TakesValue() {
					out.WriteString(" -r -F")
				}
			}
			out.WriteString("\n")
		}
	}
	return out.String()
}
