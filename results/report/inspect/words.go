package inspect

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"skewlab/internal/format"
	"skewlab/results/diagnose"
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
func (n millis) String() string { return format.Millis(float64(max(n, 0))) }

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

func share(part, whole int64) percent { return percent(min(float64(part)/float64(max(whole, 1)), 1)) }

// stage gives the number and the operators of the finding's stage.
func (w *writer) stage() string {
	return say("stage %d (%s)", w.Stage.ID, format.Truncate(w.Stage.Operators, 90))
}

// pairs writes settings as KEY=VALUE.
func pairs(settings []diagnose.Setting) string {
	var all []string
	for _, s := range settings {
		all = append(all, s.Key+"="+s.Value)
	}
	return strings.Join(all, " ")
}

func (w *writer) settings() string { return pairs(w.Settings) }
