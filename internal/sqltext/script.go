package sqltext

import (
	"strings"
	"unicode"

	"skewlab/internal/input"
)

// Piece is one statement of a script, with the comments before it.
type Piece struct {
	SQL   string
	Line  int // how many stand before its first word
	Start int
}

// Split cuts at semicolons outside quotes and comments. A wrong cut hides no write:
// Spark's parser takes one statement, and refuses a piece that holds two.
func Split(script string) []Piece {
	var pieces []Piece
	start, line := 0, 0
	first := -1 // the line of the piece's first text that is no comment
	cut := func(end int) {
		if first >= 0 {
			text := strings.TrimLeftFunc(script[start:end], unicode.IsSpace)
			pieces = append(pieces, Piece{strings.TrimSpace(text), first, end - len(text)})
		}
		start, first = end+1, -1
	}
	for t := range Tokens(script) {
		switch {
		case t.Text == ";":
			cut(t.Start)
		case first < 0 && t.Kind != Comment && t.Kind != Space:
			first = line
		}
		line += strings.Count(t.Text, "\n")
	}
	cut(len(script))
	return pieces
}

// Terminated ends a statement with a semicolon, on a line of its own if a comment would swallow it.
func Terminated(sql string) string {
	sql = strings.TrimSpace(sql)
	var last Token
	for t := range Tokens(sql) {
		last = t
	}
	if strings.HasPrefix(last.Text, "--") {
		return sql + "\n;"
	}
	return sql + ";"
}

// WithPlainSpaces replaces the odd spaces between words, which not every Spark reads. Quoted text keeps its own.
func WithPlainSpaces(sql string) string {
	if !strings.ContainsFunc(sql, input.IsOddSpace) {
		return sql
	}
	plain := func(r rune) rune {
		if input.IsOddSpace(r) {
			return ' '
		}
		return r
	}
	var out strings.Builder
	for t := range Tokens(sql) {
		if t.Kind == Comment || t.Kind == Symbol { // a comment may be a hint
			t.Text = strings.Map(plain, t.Text)
		}
		out.WriteString(t.Text)
	}
	return out.String()
}

// Excerpt returns the start of a statement on one line.
func Excerpt(sql string) string {
	text := []rune(strings.Join(strings.Fields(sql), " "))
	if len(text) > 120 {
		return string(text[:120]) + "..."
	}
	return string(text)
}

// Balanced reports whether sql closes each bracket that it opens, and no other.
func Balanced(sql string) bool {
	depth := 0
	for t := range Tokens(sql) {
		switch t.Text {
		case "(":
			depth++
		case ")":
			depth--
		}
		if depth < 0 {
			return false
		}
	}
	return depth == 0
}

// WithoutComments gives the rest of a text.
func WithoutComments(sql string) string {
	var out strings.Builder
	for t := range Tokens(sql) {
		if t.Kind != Comment {
			out.WriteString(t.Text)
		}
	}
	return out.String()
}
