package cli

import (
	"context"
	"io"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	ucli "github.com/urfave/cli/v3"
)

func silentRoot() *ucli.Command {
	return (&app{out: io.Discard, progress: newProgress(io.Discard)}).root()
}

func TestEveryCommandIsDocumentedWithAnExampleThatParses(t *testing.T) {
	reference := read(t, "../docs/commands.md")
	for _, cmd := range silentRoot().Commands {
		if !strings.Contains(reference, "| `"+cmd.Name) {
			t.Errorf("docs/commands.md has no row for %s", cmd.Name)
		}
		pattern := regexp.MustCompile(`Example: (skewlab ` + cmd.Name + `\b[^>|\n]*)`)
		example := pattern.FindStringSubmatch(skewlab(t, 0, cmd.Name, "--help").stdout)
		if example == nil {
			t.Errorf("the help of %s has no example", cmd.Name)
			continue
		}
		root := silentRoot()
		root.Command(cmd.Name).Action = func(context.Context, *ucli.Command) error { return nil }
		if err := root.Run(t.Context(), strings.Fields(example[1])); err != nil {
			t.Errorf("%s: %v", example[1], err)
		}
	}
}

func TestVersion(t *testing.T) {
	if got := skewlab(t, 0, "--version").stdout; !regexp.MustCompile(`^skewlab version \S+ \w+/\w+\n$`).MatchString(got) {
		t.Errorf("got %q", got)
	}
}

func TestCompletion(t *testing.T) {
	for line, want := range map[string]string{
		"hist": "history", "size --no": "--nodes", "init salt-f": "salt-factor", "schema cl": "cluster",
		"init --out s": "",
	} {
		script := skewlab(t, 0, "completion", "bash").stdout +
			"COMP_WORDS=(skewlab " + line + `); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _skewlab; echo "${COMPREPLY[@]}"`
		got, err := exec.CommandContext(t.Context(), "bash", "-c", script).CombinedOutput()
		if err != nil || strings.TrimSpace(string(got)) != want {
			t.Errorf("%s: got %q, %v", line, got, err)
		}
	}
	contains(t, skewlab(t, 0, "completion", "zsh").stdout, "compdef _skewlab skewlab", "--nodes")
	contains(t, skewlab(t, 0, "completion", "fish").stdout, `from size' -l memory -d 'one node\'s memory`)
	contains(t, skewlab(t, 2, "completion", "bsh").stderr, `did you mean "bash"?`)
}
