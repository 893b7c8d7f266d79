package sqltext

import (
	"regexp"
	"slices"
	"strings"
)

// reserved is in order, for a binary search.
var reserved = slices.Sorted(strings.FieldsSeq(`
	all and anti any array as authorization between both call case cast check collate collation column constraint
	create cross current_date current_time current_timestamp current_user distinct div else end escape except
	execute exists false fetch filter for foreign from full grant group having in inner intersect interval into is
	join lateral leading left like limit minus natural not null offset on only or order outer overlaps pivot primary
	qualify recursive references right select semi session_user some sql table then time to trailing true union
	unique unknown unpivot user using values when where window with within`))

// IsPlainName reports whether a name holds only ASCII letters, digits and underscores, and starts with no digit.
func IsPlainName(name string) bool {
	odd := func(r rune) bool { return r != '_' && (r < '0' || r > '9') && (r|0x20 < 'a' || r|0x20 > 'z') }
	return name != "" && name[0] > '9' && !strings.ContainsFunc(name, odd)
}

// QuoteName writes a name so that it stays one name, whatever it holds.
func QuoteName(name string) string {
	if _, isReserved := slices.BinarySearch(reserved, strings.ToLower(name)); !isReserved && IsPlainName(name) {
		return name
	}
	return "`" + strings.ReplaceAll(name, "`", "``") + "`"
}

// The brace is escaped so that Spark's own variable substitution passes over it.
var stringEscapes = strings.NewReplacer(`\`, `\\`, `'`, `\'`, "\n", `\n`, "\r", `\r`, "${", `$\{`)

// QuoteString writes text as a string literal.
func QuoteString(text string) string {
	return "'" + stringEscapes.Replace(text) + "'"
}

var plainInteger = regexp.MustCompile(`^-?\d+$`)

// Literal writes a key as a value of a column's type.
func Literal(text, sparkType string) string {
	switch {
	case sparkType == "string" || strings.HasPrefix(sparkType, "varchar"):
		return QuoteString(text)
	case sparkType == "binary": // given in hexadecimal
		return "X" + QuoteString(text)
	case strings.HasSuffix(sparkType, "int") && (plainInteger.MatchString(text) || strings.HasPrefix(text, "<")):
		return text
	}
	return "CAST(" + QuoteString(text) + " AS " + sparkType + ")"
}

var bareName = regexp.MustCompile(`^[\pL_][\pL\pN_]*$`)

// UnquoteName returns the name that text is, if it is one, and else text.
func UnquoteName(text string) (name string, isName bool) {
	if inner, ok := strings.CutPrefix(text, "`"); ok && strings.HasSuffix(inner, "`") {
		inner = inner[:len(inner)-1]
		if !strings.Contains(strings.ReplaceAll(inner, "``", ""), "`") {
			return strings.ReplaceAll(inner, "``", "`"), true
		}
	}
	return text, bareName.MatchString(text)
}
