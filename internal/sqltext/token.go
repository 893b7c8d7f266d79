// Package sqltext cuts Spark SQL into tokens and statements, and quotes what goes into it. Only Spark parses it.
package sqltext

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Kind is what a token is.
type Kind int

// The kinds of token.
const (
	Symbol     Kind = iota // any single character that starts none of the others, such as a quote that is never closed
	Space                  // ASCII blanks
	Comment                // hints too
	Word                   // a keyword, a bare name or digits
	String                 // in single or double quotes, with the r of a raw one
	Backticked             // a name in backticks
	Unclosed               // a comment without an end, which Spark's parser must see
)

// Token is a piece of SQL as it was written.
type Token struct {
	Kind  Kind
	Text  string
	Start int // in bytes
}

// End is the offset after the token.
func (t Token) End() int { return t.Start + len(t.Text) }

// Is reports whether the token is a keyword or a symbol, in any case.
func (t Token) Is(text string) bool { return strings.EqualFold(t.Text, text) }

// Tokens cuts any text into tokens, which together are that text.
func Tokens(sql string) iter.Seq[Token] {
	return func(yield func(Token) bool) {
		for start := 0; start < len(sql); {
			kind, length := next(sql[start:])
			if !yield(Token{kind, sql[start : start+length], start}) {
				return
			}
			start += length
		}
	}
}

// Code returns the tokens that are neither spaces nor comments.
func Code(sql string) []Token {
	var code []Token
	for t := range Tokens(sql) {
		if t.Kind != Space && t.Kind != Comment {
			code = append(code, t)
		}
	}
	return code
}

func next(sql string) (Kind, int) {
	first, size := utf8.DecodeRuneInString(sql)
	switch {
	case first <= ' ':
		return Space, prefixLength(sql, func(r rune) bool { return r <= ' ' })
	case strings.HasPrefix(sql, "--"):
		return Comment, prefixLength(sql, func(r rune) bool { return r != '\r' && r != '\n' })
	case strings.HasPrefix(sql, "/*"):
		return blockComment(sql)
	}
	switch length := quoted(sql); {
	case length > 0 && first == '`':
		return Backticked, length
	case length > 0:
		return String, length
	case inWord(first):
		return Word, prefixLength(sql, inWord)
	}
	return Symbol, size
}

func inWord(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

// prefixLength is the length of the longest prefix whose characters all belong.
func prefixLength(text string, belongs func(rune) bool) int {
	return len(text) - len(strings.TrimLeftFunc(text, belongs))
}

func blockComment(sql string) (Kind, int) {
	for i, depth := 0, 0; i+1 < len(sql); i++ {
		switch sql[i : i+2] {
		case "/*": // comments nest
			i, depth = i+1, depth+1
		case "*/":
			i, depth = i+1, depth-1
		}
		if depth == 0 {
			return Comment, i + 1
		}
	}
	return Unclosed, len(sql)
}

// quoted is the length of the string or backticked name that starts sql, or 0.
func quoted(sql string) int {
	open := 0
	if len(sql) > 1 && (sql[0] == 'r' || sql[0] == 'R') && sql[1] != '`' {
		open = 1
	}
	quote := sql[open]
	if quote != '\'' && quote != '"' && quote != '`' {
		return 0
	}
	for i := open + 1; i < len(sql); i++ {
		switch {
		case sql[i] == '\\' && open == 0 && quote != '`', quote == '`' && strings.HasPrefix(sql[i:], "``"):
			i++
		case sql[i] == quote:
			return i + 1
		}
	}
	return 0
}
