package experiments

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"skewlab/input"
)

var (
	// reserved is in order, for a binary search.
	reserved = slices.Sorted(strings.FieldsSeq(`all and anti any array as authorization between both call case cast check collate collation column
		constraint create cross current_date current_time current_timestamp current_user distinct div else end escape except execute
		exists false fetch filter for foreign from full grant group having in inner intersect interval into is join lateral leading
		left like limit minus natural not null offset on only or order outer overlaps pivot primary qualify recursive references
		right select semi session_user some sql table then time to trailing true union unique unknown unpivot user using values
		when where window with within`))
)

func isPlainName(name string) bool {
	odd := func(r rune) bool { return r != '_' && (r < '0' || r > '9') && (r|0x20 < 'a' || r|0x20 > 'z') }
	return name != "" && name[0] > '9' && !strings.ContainsFunc(name, odd)
}

// QuoteName writes a name so that it stays one name, whatever it holds.
func QuoteName(name string) string {
	if _, isReserved := slices.BinarySearch(reserved, strings.ToLower(name)); !isReserved && isPlainName(name) {
		return name
	}
	return "`" + strings.ReplaceAll(name, "`", "``") + "`"
}

// The brace is escaped so that Spark's own variable substitution passes over it.
var stringEscapes = strings.NewReplacer(`\`, `\\`, `'`, `\'`, "\n", `\n`, "\r", `\r`, "${", `$\{`)

func quoteString(text string) string {
	return "'" + stringEscapes.Replace(text) + "'"
}

var plainInteger = regexp.MustCompile(`^-?\d+$`)

// Literal writes a key as a value of a column's type.
func Literal(text, sparkType string) string {
	switch {
	case sparkType == "string" || strings.HasPrefix(sparkType, "varchar"):
		return quoteString(text)
	case sparkType == "binary": // given in hexadecimal
		return "X" + quoteString(text)
	case strings.HasSuffix(sparkType, "int") && (plainInteger.MatchString(text) || strings.HasPrefix(text, "<")):
		return text
	}
	return "CAST(" + quoteString(text) + " AS " + sparkType + ")"
}

// piece is one statement of a script, and how many lines stand before it.
type piece struct {
	sql  string
	line int
}

// splitScript cuts at semicolons outside quotes and comments. A wrong cut hides no write:
// Spark's parser takes one statement, and refuses a piece that holds two.
func splitScript(script string) []piece {
	var pieces []piece
	start, code := 0, -1 // where the piece begins, and its first text that is no comment
	cut := func(end int) {
		if code >= 0 {
			pieces = append(pieces, piece{strings.TrimSpace(script[start:end]), strings.Count(script[:code], "\n")})
		}
		start, code = end+1, -1
	}
	for i := 0; i < len(script); {
		length, comment := token(script[i:])
		switch {
		case script[i] == ';':
			cut(i)
		case code < 0 && !comment && script[i] > ' ':
			code = i
		}
		i += length
	}
	cut(len(script))
	return pieces
}

var (
	quotedText = regexp.MustCompile(`(?s)^(?:[rR]'[^']*'|[rR]"[^"]*"|'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|` + "`[^`]*`" + `|\w+)`)
	commentEnd = regexp.MustCompile(`/\*|\*/`)
)

// token returns the length of the comment, quoted text, word or single byte that starts sql.
func token(sql string) (length int, comment bool) {
	switch {
	case strings.HasPrefix(sql, "--"):
		if end := strings.IndexAny(sql, "\r\n"); end >= 0 {
			return end, true
		}
		return len(sql), true
	case strings.HasPrefix(sql, "/*"):
		for depth := 0; ; { // comments nest
			mark := commentEnd.FindStringIndex(sql[length:])
			if mark == nil {
				return len(sql), false // unclosed, which Spark's parser must see
			}
			if depth++; sql[length+mark[0]] == '*' {
				depth -= 2
			}
			if length += mark[1]; depth == 0 {
				return length, true
			}
		}
	}
	return max(1, len(quotedText.FindString(sql))), false
}

// withPlainSpaces replaces the odd spaces between words, which not every Spark reads. Quoted text keeps its own.
func withPlainSpaces(sql string) string {
	if !strings.ContainsFunc(sql, input.IsOddSpace) {
		return sql
	}
	var out strings.Builder
	for sql != "" {
		length, comment := token(sql)
		_, first := utf8.DecodeRuneInString(sql)
		text := sql[:max(length, first)]
		if sql = sql[len(text):]; comment || len(text) == first { // a comment may be a hint
			text = strings.Map(func(r rune) rune {
				if input.IsOddSpace(r) {
					return ' '
				}
				return r
			}, text)
		}
		out.WriteString(text)
	}
	return out.String()
}

// excerpt returns the start of a statement on one line.
func excerpt(sql string) string {
	text := []rune(strings.Join(strings.Fields(sql), " "))
	if len(text) > 120 {
		return string(text[:120]) + "..."
	}
	return string(text)
}

var bareName = regexp.MustCompile(`^[\pL_][\pL\pN_]*$`)

// unquoteName returns the name that text is, if it is one, and else text.
func unquoteName(text string) (name string, isName bool) {
	if inner, ok := strings.CutPrefix(text, "`"); ok && strings.HasSuffix(inner, "`") {
		if inner = inner[:len(inner)-1]; !strings.Contains(strings.ReplaceAll(inner, "``", ""), "`") {
			return strings.ReplaceAll(inner, "``", "`"), true
		}
	}
	return text, bareName.MatchString(text)
}

// balanced reports whether sql closes each bracket that it opens, and no other.
func balanced(sql string) bool {
	depth := 0
	for sql != "" && depth >= 0 {
		length, _ := token(sql)
		switch sql[:length] {
		case "(":
			depth++
		case ")":
			depth--
		}
		sql = sql[length:]
	}
	return depth == 0
}
