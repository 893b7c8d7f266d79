package sqltext

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

var setStatement = regexp.MustCompile(`(?is)^SET\s+(\S+?)\s*=\s*(.*)$`)

// WithSettings has a script give its session some settings. Its own SET of one gets the new value.
// The others follow the SETs that it starts with, under a comment.
func WithSettings(script string, settings map[string]string, comment string) string {
	var edits []Edit
	missing, at, leading := maps.Clone(settings), -1, true
	for _, piece := range Split(strings.Replace(script, "\ufeff", "   ", 1)) { // as many bytes
		code := Code(piece.SQL)
		start, end := piece.Start+code[0].Start, piece.Start+code[len(code)-1].End()
		m := setStatement.FindStringSubmatchIndex(script[start:end])
		if at < 0 {
			at = start
		}
		if leading = leading && m != nil; leading {
			at = nextLine(script, end)
		}
		if m == nil {
			continue
		}
		if key := strings.Trim(script[start+m[2]:start+m[3]], "`"); settings[key] != "" {
			edits = append(edits, Edit{Span{start + m[4], end}, settings[key]}, Note(script, start, comment))
			delete(missing, key)
		}
	}
	if len(missing) > 0 {
		lines := noteText(comment, "")
		for _, key := range slices.Sorted(maps.Keys(missing)) {
			lines += "SET " + key + " = " + missing[key] + ";\n"
		}
		edits = append(edits, Insert(at, lines))
	}
	return Apply(script, edits...)
}

// nextLine finds the start of the line after a statement's semicolon, or the next statement if that comes first.
func nextLine(script string, end int) int {
	ended := false
	for t := range Tokens(script[end:]) {
		switch lineEnd := strings.Index(t.Text, LineEnd(script)); {
		case t.Is(";"):
			ended = true
		case ended && t.Kind == Space && lineEnd >= 0:
			return end + t.Start + lineEnd + len(LineEnd(script))
		case ended && t.Kind != Space && t.Kind != Comment:
			return end + t.Start
		}
	}
	return len(script)
}
