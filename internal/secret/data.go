package secret

import (
	"regexp"
	"slices"
	"strings"
)

// ValueMask stands in for a value from a user's table.
const ValueMask = "<value>"

// Data is what is known about the tables that an error of Spark's may quote.
type Data struct {
	HotKeys []string
	// SQL is what a report shows anyway, so that its own strings need no mask.
	SQL string
}

// quotesValue matches the messages that quote a row's value; each … is one. A message may be cut short in it.
var quotesValue = templates(
	`(?:The|(?:[^t]|[^c]t) the) value … `+ // but not the advice, "Correct the value ..."
		`(?:of the type|of the class|\([^()]*\) cannot be converted|cannot be interpreted)`,
	`(?:row|variant|parse the|and the|counter) value … (?:of the|cannot be cast|was provided)`,
	`Duplicate map key … was found`, `duplicate object key …\. `,
	`BINARY_ARITHMETIC_OVERFLOW\] … caused overflow`, `Casting … to \w+ causes overflow`,
	`(?:OUT_OF_RANGE[\w.]*\] +|Exception: )(?:The )?`+
		`([-\d]\S*|Decimal\(.*?\)) (?:rounded half up from (\S+) )?cannot be repr`,
	`The index (-?\d+) is out of bounds`, `Invalid index: (-?\d+)`, `Key … does not exist`,
	`Text … could not be parsed`, `Fail to (?:parse|format) … in the new`, `Unparseable date: ([^\n]*)`,
	`The input string … cannot be parsed`, `Unable to parse …\. Please`, `Invalid date '(.*?)'`,
	`(?:URL cannot be decoded|url is invalid|found in string|day of week|The timezone): …(?:\. | is invalid)`,
	`Invalid value for \w+(?: \(valid values [^)]*\))?: (-?\d+)`, `the provided value is (\S+)\.`,
	`in record parsing: …\.\s+Parse Mode`,
	`(?:Malformed CSV record|violated by row with values): ?([^\n]+(?:\n - [^\n]*)*)`,
	`(?:For input string|invalid input syntax for type \w+): ([^\n]*?)(?:\. To return|\n|$)`,
	`regexp_replace for source = …, pattern`, `comparison between …\. It should`,
	`\[USER_RAISED_EXCEPTION\] …(?: SQLSTATE|\n)`, `Parsed content=([^\n]*)`, `\[Source: \(\w+\)…; line`,
	`/[^/\s=]+=([^/\s]+)`, // a partition's folder
)

func templates(patterns ...string) []*regexp.Regexp {
	var compiled []*regexp.Regexp
	for _, pattern := range patterns {
		if before, after, hasValue := strings.Cut(pattern, "…"); hasValue {
			pattern = before + `((?s:.*?))(?:` + after + `|$)`
		}
		compiled = append(compiled, regexp.MustCompile(pattern))
	}
	return compiled
}

var (
	// Any other quoted text is taken for a value too, since UDFs and libraries word their own errors.
	quotedText = regexp.MustCompile(`(?:^|[^\pL\d'])b?'((?:[^'\\\n]|\\.|'[\pL\d'])+)'`)
	// These tell where it is code instead.
	aboutCode  = regexp.MustCompile(`SQLSTATE: 42|PARSE_SYNTAX_ERROR|UNRESOLVED_|_NOT_FOUND|(Analysis|Parse)Exception`)
	codeBefore = regexp.MustCompile(
		`(?i)\b(named|name|attribute|option|config|as|column|class|function|method|table|view|database|scheme|use) '$`)
	codeText = regexp.MustCompile(`^(spark\.[\w.]+|-X.*|NoneType)$`)
)

// Hide masks the values in an error of Spark's, and keeps its class, types and advice.
func (d Data) Hide(message string) string {
	var spans []span
	for _, template := range quotesValue {
		spans = append(spans, groups(template, message)...)
	}
	if !aboutCode.MatchString(message) {
		spans = append(spans, slices.DeleteFunc(groups(quotedText, message), func(p span) bool {
			return codeBefore.MatchString(message[max(0, p.from-16):p.from]) || codeText.MatchString(p.of(message))
		})...)
	}
	spans = slices.DeleteFunc(spans, func(p span) bool {
		return strings.Contains(d.SQL, "'"+strings.Trim(p.of(message), "'")+"'")
	})
	for _, key := range d.HotKeys {
		spans = append(spans, hotKey(message, key)...)
	}
	return maskSpans(message, spans, ValueMask)
}

// hotKey finds a key in a message. A short one counts only as an item of SQL, since "stage 1" is no key.
func hotKey(message, key string) []span {
	if key == "" {
		return nil
	}
	spans := occurrences(message, key)
	if len(key) >= shortest {
		return slices.Concat(spans, occurrences(message, strings.ReplaceAll(key, "'", `\'`)),
			occurrences(message, strings.ReplaceAll(key, "'", "''")))
	}
	return slices.DeleteFunc(spans, func(p span) bool {
		before, after := strings.TrimRight(message[:p.from], " "), strings.TrimPrefix(message[p.to:], "L")
		opens := before != "" && strings.ContainsAny(before[len(before)-1:], `(['",=`)
		closes := after != "" && strings.ContainsAny(after[:1], `)]'",`) || strings.HasPrefix(after, " AS ")
		return !opens || !closes
	})
}
