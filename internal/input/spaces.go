package input

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// IsOddSpace reports a character that looks like a space, or like nothing, and is no ASCII blank.
// Web pages, chats and Chinese input methods leave them in text.
func IsOddSpace(r rune) bool {
	return r >= utf8.RuneSelf && (unicode.IsSpace(r) || r == '\u200b' || r == '\ufeff')
}

// OddSpace names the first odd space in text, or is "".
func OddSpace(text string) string {
	i := strings.IndexFunc(text, IsOddSpace)
	if i < 0 {
		return ""
	}
	r, _ := utf8.DecodeRuneInString(text[i:])
	name := "an unusual"
	switch r {
	case '\u00a0', '\u2007', '\u202f':
		name = "a no-break"
	case '\u200b', '\ufeff':
		name = "a zero-width"
	case '\u3000':
		name = "a full-width"
	}
	return fmt.Sprintf("%s space (%U)", name, r)
}
