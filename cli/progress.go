package cli

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"
	"unicode"

	"golang.org/x/term"

	"skewlab/internal/format"
)

// plainInterval keeps a CI log readable.
const plainInterval = 5 * time.Second

// progress writes to stderr. A terminal gets one status line that rewrites itself; anything else, plain lines.
type progress struct {
	mu      sync.Mutex
	w       io.Writer
	showing bool
	topic   string
	shown   time.Time
}

func newProgress(w io.Writer) *progress { return &progress{w: w} }

// terminalWidth returns 0 unless w is a terminal that takes escape codes.
func terminalWidth(w io.Writer) int {
	if file, ok := w.(*os.File); ok && os.Getenv("TERM") != "dumb" {
		width, _, _ := term.GetSize(int(file.Fd()))
		return width
	}
	return 0
}

// Write writes lines that stay.
func (p *progress) Write(text []byte) (int, error) {
	p.clear()
	_, err := io.WriteString(p.w, printable(string(text)))
	return len(text), err
}

func (p *progress) status(line string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	line = strings.ReplaceAll(printable(line), "\n", " ")
	// Some CI services give a job a terminal, and still keep every rewritten line in its log.
	if width := terminalWidth(p.w); width > 0 && os.Getenv("CI") == "" {
		fmt.Fprint(p.w, "\r\x1b[K", format.Truncate(line, width-1))
		p.showing = true
		return
	}
	if topic, _, _ := strings.Cut(line, ":"); topic != p.topic || time.Since(p.shown) >= plainInterval {
		fmt.Fprintln(p.w, line)
		p.topic, p.shown = topic, time.Now()
	}
}

func (p *progress) clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.showing {
		fmt.Fprint(p.w, "\r\x1b[K")
		p.showing = false
	}
}

// printable keeps users' and Spark's text from steering the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)
}
