// Package format writes figures, lists and commands, and fits prose to a terminal of 100 columns.
package format

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize/english"
	"github.com/mattn/go-runewidth"
)

// Width is the number of columns that no line of prose exceeds.
const Width = 100

// Columns measures text alike in every locale.
var Columns = &runewidth.Condition{StrictEmojiNeutral: true}

// steers says that a character can move the cursor, or hide or reorder text.
func steers(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Cf) }

// Plain makes text one line that cannot steer a terminal.
func Plain(text string) string {
	separates := func(r rune) bool { return unicode.IsSpace(r) || steers(r) }
	return strings.Join(strings.FieldsFunc(strings.ToValidUTF8(text, "?"), separates), " ")
}

// Verbatim keeps code whole, with its lines and tabs. What could steer a terminal becomes the
// escape that means the same in a string of Spark's SQL.
func Verbatim(code string) string {
	var out strings.Builder
	for _, r := range strings.ReplaceAll(code, "\r\n", "\n") {
		switch {
		case r == '\n' || r == '\t' || !steers(r):
			out.WriteRune(r)
		case r > 0xffff:
			fmt.Fprintf(&out, `\U%08X`, r)
		default:
			fmt.Fprintf(&out, `\u%04X`, r)
		}
	}
	return out.String()
}

// Truncate cuts text to a number of columns, and marks the cut.
func Truncate(text string, most int) string { return Columns.Truncate(text, most, "…") }

// Wrap breaks plain text between words. The first line starts with first, and the others with rest.
func Wrap(first, rest, text string) string {
	var out strings.Builder
	for margin := first; text != ""; margin = rest {
		head := Columns.Truncate(text, max(Width-Columns.StringWidth(margin), Width/4), "")
		if cut := strings.LastIndexByte(head, ' '); cut > 0 && head != text && text[len(head)] != ' ' {
			head = head[:cut]
		}
		out.WriteString(margin + head + "\n")
		text = strings.TrimLeft(text[len(head):], " ")
	}
	return out.String()
}

// List joins at most that many items for a sentence, the last of which may be a count of the rest.
func List(items []string, most int) string {
	if len(items) > most {
		items = append(slices.Clone(items[:most-1]), fmt.Sprintf("%d more", len(items)-most+1))
	}
	return english.WordSeries(items, "and")
}
