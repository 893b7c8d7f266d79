package diagnose

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"skewlab/results/eventlog"
	"skewlab/results/report/terminal"
	"skewlab/results/secret"
)

var say = fmt.Sprintf

// Amounts that print with their units.
type (
	size    int64
	millis  int64
	count   int64
	percent float64
)

func (n size) String() string   { return humanize.IBytes(uint64(max(n, 0))) }
func (n millis) String() string { return terminal.Millis(float64(max(n, 0))) }

func (n count) String() string {
	if n < 1e6 {
		return humanize.Comma(int64(n))
	}
	return strings.NewReplacer(" G", "B", " ", "").Replace(humanize.SIWithDigits(float64(n), 1, ""))
}

func (p percent) String() string {
	if p > 0 && p < 0.005 {
		return "<1%"
	}
	return say("%.0f%%", 100*float64(p))
}

func plural[N int | int64](n N, noun string) string { return english.Plural(int(n), noun, "") }

// SparkSize writes a size as a setting takes it, rounded down to a whole unit.
func SparkSize(bytes int64) string {
	switch {
	case bytes >= gib && bytes%gib == 0:
		return say("%dg", bytes/gib)
	case bytes >= 4*mib || bytes >= mib && bytes%mib == 0:
		return say("%dm", bytes/mib)
	}
	return say("%dk", max(bytes/kib, 1))
}

// scrubber makes the log's own text fit to show.
type scrubber struct{ secrets *strings.Replacer }

// secretPart finds the values within a setting such as -Dpassword=x or user:x@host.
var secretPart = regexp.MustCompile(`[=:\s]["']?([^\s=:;&@,"'/][^\s=:;&@,"']{3,})`)

func newScrubber(app *eventlog.App) *scrubber {
	seen, secrets := map[[2]string]bool{}, map[string]bool{}
	collect := func(settings map[string]string) {
		for key, value := range settings {
			if seen[[2]string{key, value}] || value == secret.Mask || len(value) < 4 {
				continue
			}
			if seen[[2]string{key, value}] = true; !secret.Is(key, value) {
				continue
			}
			secrets[value] = true
			for _, part := range secretPart.FindAllStringSubmatch(value, -1) {
				secrets[part[1]] = true
			}
		}
	}
	collect(app.Settings)
	for _, query := range app.Queries {
		collect(query.Settings)
	}
	var pairs []string
	for _, value := range slices.SortedFunc(maps.Keys(secrets), func(x, y string) int { return cmp.Compare(len(y), len(x)) }) {
		pairs = append(pairs, value, secret.Mask)
	}
	return &scrubber{strings.NewReplacer(pairs...)}
}

func (s *scrubber) text(raw string) string { return s.upTo(raw, 200) }

// upTo shortens only after masking, so that no beginning of a secret is left.
func (s *scrubber) upTo(raw string, most int) string {
	masked := s.secrets.Replace(raw)
	words := strings.Fields(terminal.Plain(masked[:min(len(masked), 16*most)]))
	for i, word := range words {
		// Errors quote URLs and options that no setting holds.
		if (strings.Contains(word, "=") || strings.Contains(word, "://")) && secret.Is("", word) {
			words[i] = secret.Mask
		}
	}
	return terminal.Truncate(strings.Join(words, " "), most)
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}
