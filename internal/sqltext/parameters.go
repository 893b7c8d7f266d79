package sqltext

import (
	"regexp"
	"strings"
)

var plainNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?$`)

// Bind puts a literal in the place of each marker such as :since that has a value. A colon that follows a name
// or a bracket is no marker, as in struct<a:int>, payload:field and x::int.
func Bind(sql string, value func(name string) (string, bool)) string {
	var edits []Edit
	code := Code(sql)
	for i := 1; i+1 < len(code); i++ {
		before, colon, name := code[i-1], code[i], code[i+1]
		if !colon.Is(":") || name.Kind != Word || name.Start != colon.End() {
			continue
		}
		isKeyword := before.Kind == Word && before.End() < colon.Start && precedesValue(before)
		if !isKeyword && (before.Kind != Symbol || strings.ContainsAny(before.Text, ":)]")) {
			continue
		}
		if text, given := value(name.Text); given {
			if !plainNumber.MatchString(text) {
				text = QuoteString(text)
			} else if text[0] == '-' { // after another minus it would start a comment
				text = "(" + text + ")"
			}
			edits = append(edits, Edit{Span{colon.Start, name.End()}, text})
		}
	}
	return Apply(sql, edits...)
}

var valueKeyword = regexp.MustCompile(`(?i)^(by|date|timestamp\w*|ilike|rlike|regexp|of|directory|location)$`)

func precedesValue(word Token) bool {
	return QuoteName(word.Text) != word.Text || valueKeyword.MatchString(word.Text)
}
