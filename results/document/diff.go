package document

import (
	"regexp"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

var indent = regexp.MustCompile(`(?m)^[ \t]+`)

// Diff marks the lines that after lacks with - and those that it adds with +. Indentation counts only
// where nothing else differs, since one new operator or subquery moves all that lies under it.
func Diff(title, before, after string) Code {
	const context = 12
	before, after = strings.TrimSuffix(before, "\n")+"\n", strings.TrimSuffix(after, "\n")+"\n"
	from, to := indent.ReplaceAllString(before, ""), indent.ReplaceAllString(after, "")
	if from == to {
		from, to = before, after
	}
	old, next := strings.SplitAfter(before, "\n"), strings.SplitAfter(after, "\n")
	// It fails only on edits of another text.
	diff, _ := udiff.ToUnifiedDiff("", "", from, udiff.Lines(from, to), context)
	var text strings.Builder
	i, j := 0, 0 // the lines of each that have been passed
	for _, hunk := range diff.Hunks {
		skipped := hunk.FromLine - 1 - i
		if skipped > 0 {
			text.WriteString("  …\n")
			i, j = i+skipped, j+skipped
		}
		for _, line := range hunk.Lines {
			switch line.Kind {
			case udiff.Delete:
				text.WriteString("- " + old[i])
				i++
			case udiff.Insert:
				text.WriteString("+ " + next[j])
				j++
			default:
				text.WriteString("  " + next[j])
				i, j = i+1, j+1
			}
		}
	}
	if i > 0 && i < len(old)-1 {
		text.WriteString("  …\n")
	}
	return Code{title, "diff", text.String()}
}
