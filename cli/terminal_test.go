package cli

import (
	"io"
	"os"
	"strings"
	"testing"

	"github.com/creack/pty"
)

// onTerminal returns what a function writes to a terminal of that width.
func onTerminal(t *testing.T, columns uint16, write func(*os.File)) string {
	t.Helper()
	screen, tty, err := pty.Open()
	if err != nil {
		t.Skip("there is no terminal to open:", err)
	}
	defer screen.Close()
	if err := pty.Setsize(tty, &pty.Winsize{Cols: columns, Rows: 40}); err != nil {
		t.Fatal(err)
	}
	shown := make(chan []byte)
	go func() {
		text, _ := io.ReadAll(screen) // on Linux its end is an error
		shown <- text
	}()
	write(tty)
	tty.Close()
	return string(<-shown)
}

func TestColourIsOnlyForATerminalThatWantsIt(t *testing.T) {
	for _, args := range [][]string{{"report", madeUpRun(t, twoArms)}, {"inspect", knownCause("case-01")}} {
		for _, c := range []struct {
			term, noColor, format string
			want                  bool
		}{
			{"xterm", "", "text", true}, {"xterm", "1", "text", false}, {"dumb", "", "text", false},
			{"xterm", "", "markdown", false},
		} {
			t.Setenv("TERM", c.term)
			t.Setenv("NO_COLOR", c.noColor)
			got := onTerminal(t, 100, func(tty *os.File) {
				Run(append([]string{"skewlab"}, append(args, "--format", c.format)...), tty, io.Discard)
			})
			if got == "" || strings.Contains(got, "\x1b") != c.want {
				t.Errorf("%s with %+v gave:\n%s", args[0], c, got)
			}
		}
		if got := skewlab(t, exitDone, args...).stdout; strings.Contains(got, "\x1b") {
			t.Errorf("colour in a pipe:\n%s", got)
		}
	}
}

func TestProgressIsPlainLinesInALog(t *testing.T) {
	show := func(w io.Writer) {
		p := newProgress(w)
		for _, line := range []string{"launch 1: 加盐加盐加盐加盐", "launch 1: second", "launch 2: \x1b[2Jthird"} {
			p.status(line)
		}
		p.clear()
	}
	const plain = "launch 1: 加盐加盐加盐加盐\nlaunch 2: [2Jthird\n"
	var log strings.Builder
	show(&log)
	if log.String() != plain {
		t.Errorf("in a pipe: %q", &log)
	}
	t.Setenv("TERM", "xterm")
	t.Setenv("CI", "true")
	if got := onTerminal(t, 20, func(tty *os.File) { show(tty) }); strings.ReplaceAll(got, "\r\n", "\n") != plain {
		t.Errorf("on a CI service's terminal: %q", got)
	}
	t.Setenv("CI", "")
	got := onTerminal(t, 20, func(tty *os.File) { show(tty) })
	if strings.Contains(got, "\n") || !strings.HasPrefix(got, "\r\x1b[Klaunch 1: 加盐加盐…\r") {
		t.Errorf("on a terminal: %q", got)
	}
}
