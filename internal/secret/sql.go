package secret

import (
	"regexp"
	"slices"
	"strings"

	"skewlab/internal/sqltext"
)

// tokens is a stretch of SQL without its spaces and comments.
type tokens []sqltext.Token

// is reports whether there is an nth token, and it is one of texts.
func (ts tokens) is(nth int, texts ...string) bool {
	return nth >= 0 && nth < len(ts) && slices.ContainsFunc(texts, ts[nth].Is)
}

// inside is a token's place without its quotes.
func inside(t sqltext.Token) span {
	if t.Kind != sqltext.String && t.Kind != sqltext.Backticked {
		return span{t.Start, t.End()}
	}
	return span{t.Start + strings.IndexAny(t.Text, "'\"`") + 1, t.End() - 1}
}

// nameBefore reads the name that ends before the nth token: a.b-c, `a.b` or 'a.b'.
func (ts tokens) nameBefore(nth int) string {
	name := ""
	for i := nth - 1; i >= 0 && (ts[i].Kind != sqltext.Symbol || ts.is(i, ".", "-")); i-- {
		name = strings.Trim(ts[i].Text, "'\"`") + name
		if !ts.is(i, ".", "-") && !ts.is(i-1, ".", "-") {
			break
		}
	}
	return name
}

// items cuts a list at its commas outside brackets. It stops at the bracket that closes the list.
func (ts tokens) items() []tokens {
	var items []tokens
	start, depth := 0, 0
	for i := range ts {
		switch {
		case ts.is(i, "("):
			depth++
		case ts.is(i, ")") && depth == 0:
			return append(items, ts[start:i])
		case ts.is(i, ")"):
			depth--
		case ts.is(i, ",") && depth == 0:
			items, start = append(items, ts[start:i]), i+1
		}
	}
	return append(items, ts[start:])
}

var encodingName = regexp.MustCompile(`(?i)^.(utf-?(8|16)|hex|base64|us-ascii).$`)

// literals finds the strings and parameters of an expression.
func (ts tokens) literals() []span {
	var spans []span
	for i, t := range ts {
		switch {
		case t.Kind == sqltext.String && encodingName.MatchString(t.Text):
		case t.Kind == sqltext.String && i > 0 && ts[i-1].Kind == sqltext.String &&
			ts[i-1].End() == t.Start && len(spans) > 0:
			spans[len(spans)-1].to = inside(t).to // a doubled quote
		case t.Kind == sqltext.String:
			spans = append(spans, inside(t))
		case ts.is(i, "$") && ts.is(i+1, "{"):
			if end := slices.IndexFunc(ts[i:], func(t sqltext.Token) bool { return t.Is("}") }); end > 0 {
				spans = append(spans, span{t.Start, ts[i+end].End()})
			}
		}
	}
	return spans
}

// key gives the key among the arguments of a call of AES that starts at the nth token, if one does.
func (ts tokens) key(nth int) tokens {
	if !ts.is(nth, "aes_encrypt", "aes_decrypt", "try_aes_decrypt") || !ts.is(nth+1, "(") {
		return nil
	}
	arguments := ts[nth+2:].items()
	if i := slices.IndexFunc(arguments, func(a tokens) bool { return a.is(0, "key") && a.is(1, "=") }); i >= 0 {
		return arguments[i][2:]
	}
	if len(arguments) < 2 {
		return nil
	}
	return arguments[1]
}

// keyVariables lists the names that a script uses in keys.
func keyVariables(sql string) []string {
	var names []string
	code := tokens(sqltext.Code(sql))
	for i := range code {
		for _, t := range code.key(i) {
			if t.Kind == sqltext.Word || t.Kind == sqltext.Backticked {
				names = append(names, strings.ToLower(inside(t).of(sql)))
			}
		}
	}
	return names
}

// inSQL finds the secrets of a script. A comment may hold a mere fragment of a statement, so there it masks more.
func (s *Scrubber) inSQL(sql string, inComment bool) []span {
	var spans []span
	var statement tokens
	for t := range sqltext.Tokens(sql) {
		switch {
		case t.Kind == sqltext.Space:
		case t.Kind == sqltext.Comment || t.Kind == sqltext.Unclosed:
			if !inComment { // its marks are blanked, which leaves no comment within it to look into
				text := commentMarks.Replace(t.Text)
				spans = append(spans, shifted(append(s.inSQL(text, true), s.inProse(text)...), t.Start)...)
			}
		case t.Is(";"):
			spans, statement = append(spans, s.inStatement(sql[:t.Start], statement, inComment)...), nil
		default:
			statement = append(statement, t)
		}
	}
	return append(spans, s.inStatement(sql, statement, inComment)...)
}

// Both replace text with as many bytes, so that offsets stay right.
var (
	commentMarks = strings.NewReplacer("--", "  ", "/*", "  ", "*/", "  ")
	innerQuotes  = strings.NewReplacer(`\'`, ` '`, `''`, ` '`, `\"`, ` "`)
)

// inStatement finds the secrets of one statement. sql is the script up to the statement's end.
func (s *Scrubber) inStatement(sql string, ts tokens, inComment bool) []span {
	var spans []span
	switch {
	case ts.is(0, "DECLARE"), ts.is(0, "SET") && ts.is(1, "VAR", "VARIABLE"):
		spans = s.inVariables(sql, ts)
	case ts.is(0, "SET"):
		spans = s.inSet(sql, ts)
	}
	for i, t := range ts {
		spans = append(spans, ts.key(i).literals()...)
		switch {
		case ts.is(i, "(") && (ts.is(i-1, "OPTIONS", "WITH", "CREDENTIAL") ||
			propertyList.MatchString(ts.nameBefore(i))):
			for _, option := range ts[i+1:].items() {
				spans = append(spans, s.inOption(sql, option)...)
			}
		case ts.is(i, "(") && ts.is(i-1, "map"):
			for pair := range slices.Chunk(ts[i+1:].items(), 2) {
				if len(pair) == 2 && len(pair[0]) == 1 && pair[0][0].Kind == sqltext.String {
					spans = append(spans, s.inValuesOf(sql, pair[0].nameBefore(1), pair[1].literals())...)
				}
			}
		case t.Kind == sqltext.String:
			spans = append(spans, s.inString(sql, ts, i, inComment)...)
		}
	}
	return spans
}

var propertyList = regexp.MustCompile(`(?i)^(tbl|db|serde)?properties$`)

// inValuesOf finds the secrets among the values that are given to a name.
func (s *Scrubber) inValuesOf(sql, name string, values []span) []span {
	var spans []span
	for _, value := range values {
		if s.isSecretName(name, value.of(sql)) || s.variables[strings.ToLower(name)] {
			spans = append(spans, value)
		}
		spans = append(spans, shifted(s.inText(value.of(sql)), value.from)...)
	}
	return spans
}

// inSet reads SET KEY=VALUE, whose value is raw text to Spark: quotes and comment marks may be part of it.
func (s *Scrubber) inSet(sql string, ts tokens) []span {
	equals := slices.IndexFunc(ts, func(t sqltext.Token) bool { return t.Is("=") })
	if equals < 0 {
		return nil
	}
	rest := sql[ts[equals].End():]
	from := len(sql) - len(strings.TrimLeft(rest, " \t\r\n"))
	line, _, _ := strings.Cut(sql[from:], "\n")
	values := []span{{from, from + len(strings.TrimRight(line, " \t\r;"))}}
	if code := ts[equals+1:]; len(code) == 1 {
		values = append(values, inside(code[0]))
	} else if len(code) > 1 {
		values = append(values, span{code[0].Start, code[len(code)-1].End()})
	}
	return s.inValuesOf(sql, ts.nameBefore(equals), values)
}

// inVariables reads DECLARE and SET VAR. Where one value goes to several names, any of them makes it secret.
func (s *Scrubber) inVariables(sql string, ts tokens) []span {
	var spans []span
	var names tokens
	for _, item := range ts.items() {
		value := slices.IndexFunc(item, func(t sqltext.Token) bool { return t.Is("=") || t.Is("DEFAULT") })
		if value < 0 {
			names = append(names, item...)
			continue
		}
		for _, name := range append(names, item[:value]...) {
			spans = append(spans, s.inValuesOf(sql, inside(name).of(sql), item[value+1:].literals())...)
		}
		names = nil
	}
	return spans
}

// inOption reads NAME [=] VALUE.
func (s *Scrubber) inOption(sql string, option tokens) []span {
	end := 1
	for option.is(end, ".", "-") {
		end += 2
	}
	if end >= len(option) {
		return nil
	}
	values := option[end:].literals()
	if last := option[len(option)-1]; len(values) == 0 && last.Kind == sqltext.Word { // a number
		values = []span{inside(last)}
	}
	return s.inValuesOf(sql, option.nameBefore(end), values)
}

// inString judges the nth token, a string, by what stands before it. Outside comments, name = 'x' is a comparison,
// and so no secret.
func (s *Scrubber) inString(sql string, ts tokens, nth int, inComment bool) []span {
	value := inside(ts[nth])
	text := value.of(sql)
	switch {
	case ts.is(nth-1, "BY") && ts.is(nth-2, "IDENTIFIED"):
		return []span{value}
	case ts.is(nth-1, "IMMEDIATE"):
		for i := nth + 1; i < len(ts) && ts[i].Kind == sqltext.String; i++ {
			value.to = inside(ts[i]).to
		}
		spans := shifted(s.inSQL(innerQuotes.Replace(value.of(sql)), inComment), value.from)
		for i, p := range spans { // the escape of a closing quote is no part of the value
			spans[i].to = p.from + len(strings.TrimRight(p.of(sql), `\'`))
		}
		return spans
	case ts.is(nth-1, ">") && ts.is(nth-2, "="):
		return s.inValuesOf(sql, ts.nameBefore(nth-2), []span{value})
	case inComment && ts.is(nth-1, "="):
		return s.inValuesOf(sql, ts.nameBefore(nth-1), []span{value})
	case inComment, ts.is(nth-1, "PASSWORD"), strings.Contains(text, "://"), strings.HasPrefix(text, "jdbc:"):
		return s.inValuesOf(sql, ts.nameBefore(nth), []span{value})
	}
	return shifted(groups(secretShape, text), value.from)
}
