package twin

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"skewlab/generator/dataset"
	"skewlab/generator/profile"
	"skewlab/internal/input"
)

// option is one way to fill a column. It is made from stand-ins and the SQL's literals, never from the data.
type option struct {
	source   []string // nil for the column's own
	examples []*string
	point    string // its only value, as YAML, if it is one
	span     *span  // where it lies among the column's ordered options
	form     []string
}

// span is a stretch of whole steps along a ruler, with both its ends.
type span struct{ low, high float64 }

func listed(values ...string) string { return "values: [" + strings.Join(values, ", ") + "]" }

func setting(source []string, key string) string {
	for _, s := range source {
		if value, ok := strings.CutPrefix(s, key+": "); ok {
			return value
		}
	}
	return ""
}

func without(source []string, keys ...string) []string {
	return slices.DeleteFunc(slices.Clone(source), func(s string) bool {
		key, _, _ := strings.Cut(s, ":")
		return slices.Contains(keys, key)
	})
}

// fewKeys is how many values a column can have, and still keep them at any scale.
const fewKeys = 1000

// settle leaves an empty table only its types. In another, it makes a range of the keys that are few, or that a larger
// scale could push out of their type.
func settle(e *profile.Entry, rows int64) {
	keys, err := strconv.ParseFloat(strings.ReplaceAll(setting(e.Source, "keys"), "_", ""), 64)
	kind := setting(e.Type, "type")
	isNarrow := kind == "tinyint" || kind == "smallint" || kind == "date"
	switch {
	case rows == 0 && len(e.Inner) == 0:
		e.Source = nil
	case err != nil:
	case kind == "decimal":
		e.Source = slices.Concat(rulerOf(e).source(span{1, max(keys-1, 1)}), without(e.Source, "keys"))
	case isNarrow || keys <= fewKeys && (kind == "int32" || kind == "int64" || kind == "string"):
		e.Source = slices.Concat(rulerOf(e).source(span{0, keys - 1}), without(e.Source, "keys"))
	}
	for _, inner := range e.Inner {
		settle(inner, rows)
	}
}

// made gives the option of a source, with the examples that the generator gives for it. It is false if it refuses.
func (c *column) made(source ...string) (option, bool) {
	text := fmt.Sprintf("tables: {t: {rows: %d, columns: {c: {%s}}}}",
		max(c.table.summary.Rows, 1), strings.Join(slices.Concat(c.entry.Type, source), ", "))
	node, err := input.Parse("", text)
	if err != nil {
		return option{}, false
	}
	d, err := dataset.Parse(node, 1)
	if err != nil {
		return option{}, false
	}
	o := option{source: source}
	for _, example := range d.Tables[0].Examples("c") {
		o.examples = append(o.examples, &example)
	}
	return o, true
}

func (c *column) offer(source ...string) *option {
	o, ok := c.made(source...)
	if !ok || slices.ContainsFunc(c.options, func(other option) bool { return slices.Equal(other.source, source) }) {
		return &option{}
	}
	c.options = append(c.options, o)
	return &c.options[len(c.options)-1]
}

func (c *column) offerPoint(text string) *option {
	o := c.offer(listed(profile.Scalar(text)))
	o.point = profile.Scalar(text)
	return o
}

// offerOwn starts with what the column has without any filter: with its nulls, and without them.
func (c *column) offerOwn() {
	source := without(c.entry.Source, "nulls")
	if c.key != nil {
		source = slices.Concat(c.ruler().source(span{1, float64(max(c.stats.Distinct, 1))}), c.keyForm())
	}
	plain, ok := c.made(source...)
	if !ok {
		plain, _ = c.made(without(c.entry.Source, "nulls")...)
	}
	own := plain
	own.source = nil
	if c.options = []option{own}; c.key == nil && c.stats.Nulls > 0 {
		c.options[0].examples = append(slices.Clone(own.examples), nil)
		c.options = append(c.options, plain)
	}
}

// ruler numbers the values of an ordered type.
type ruler struct {
	read  func(text string) (float64, bool)
	spell func(n float64) string
}

func readTime(text string) (time.Time, bool) {
	for _, layout := range []string{time.DateOnly, "2006-01-02 15:04:05.999999"} {
		if t, err := time.Parse(layout, text); err == nil {
			return t, true
		}
	}
	return time.Time{}, false
}

func timeRuler(seconds float64, layout string) ruler {
	return ruler{
		func(text string) (float64, bool) {
			t, ok := readTime(text)
			return math.Floor(float64(t.Unix()) / seconds), ok
		},
		func(n float64) string { return time.Unix(int64(n*seconds), 0).UTC().Format(layout) },
	}
}

func (c *column) ruler() ruler { return rulerOf(c.entry) }

func rulerOf(e *profile.Entry) ruler {
	places := 0
	switch kind := setting(e.Type, "type"); kind {
	case "date":
		return timeRuler(86400, time.DateOnly)
	case "timestamp", "timestamp_ntz":
		return timeRuler(1, time.DateTime)
	case "double", "float":
		places = 3
	case "decimal":
		places, _ = strconv.Atoi(setting(e.Type, "scale"))
		places = min(places, 6) // as many as the generator gives a wide one
	}
	return ruler{
		func(text string) (float64, bool) {
			f, err := strconv.ParseFloat(text, 64)
			return math.Floor(f*math.Pow10(places) + 1e-6), err == nil && math.Abs(f) < 1e15
		},
		func(n float64) string { return strconv.FormatFloat(n/math.Pow10(places), 'f', places, 64) },
	}
}

func (c *column) isText() bool { return c.Type == "string" || c.Type == "binary" }

func (r ruler) source(s span) []string {
	return []string{"min: " + profile.Scalar(r.spell(s.low)), "max: " + profile.Scalar(r.spell(s.high))}
}

// offerFor adds the options that may pass or fail some expressions.
func (c *column) offerFor(expressions []Expression) {
	var literals, patterns []string
	owns := len(c.options)
	for _, e := range expressions {
		for _, literal := range e.Literals {
			if literal != nil {
				literals = append(literals, *literal)
			}
		}
		if len(e.Columns) > 1 { // so that two columns can be equal, or in either order
			literals = append(literals, "10", "100", "2000-01-01", "2000-06-01")
		}
		patterns = append(patterns, e.Patterns...)
		for _, like := range e.Likes {
			patterns = append(patterns, likePattern(like))
		}
	}
	switch {
	case c.Type == "boolean":
		literals = []string{"true", "false"}
	case c.isText():
		literals = nearTexts(literals)
	default:
		c.offerSpans(literals)
	}
	for _, literal := range literals {
		c.offerPoint(literal)
	}
	c.sharpenOwn(owns)
	c.offerPatterns(patterns)
	nulls := append(without(c.entry.Source, "nulls"), "nulls: 100%")
	c.options = append(c.options, option{source: nulls, examples: []*string{nil}})
}

// sharpenOwn adds to the examples of the first options, which are the column's own, those of the others that lie among them.
// A test of a narrow stretch would else be taken never to pass.
func (c *column) sharpenOwn(owns int) {
	examples, r := c.options[owns-1].examples, c.ruler()
	if len(examples) == 0 {
		return
	}
	low, hasLow := r.read(*examples[0])
	high, hasHigh := r.read(*examples[len(examples)-1])
	for _, other := range c.options[owns:] {
		if len(other.examples) == 0 {
			continue
		}
		if n, ok := r.read(*other.examples[0]); ok && hasLow && hasHigh && low <= n && n <= high {
			for i := range owns {
				c.options[i].examples = append(slices.Clip(c.options[i].examples), other.examples[0])
			}
		}
	}
}

// offerSpans cuts the ruler at each literal.
func (c *column) offerSpans(literals []string) {
	r := c.ruler()
	var marks []float64
	for _, literal := range literals {
		texts := []string{literal}
		if n, err := strconv.Atoi(literal); err == nil { // the job may take a part of a date
			texts = append(texts, fmt.Sprintf("%04d-01-01", n), fmt.Sprintf("%04d-12-31", n), fmt.Sprintf("2000-%02d-01", n),
				fmt.Sprintf("2000-01-%02d", n), fmt.Sprintf("2000-01-01 %02d:00:00", n))
		}
		for i, text := range texts {
			if mark, ok := r.read(text); ok && (i == 0 || text >= "1900") {
				marks = append(marks, mark)
			}
		}
	}
	if len(marks) == 0 {
		return
	}
	slices.Sort(marks)
	marks = slices.Compact(marks)
	reach := float64(min(max(c.stats.Distinct/2, 1), 10_000))
	spans := []span{{marks[0] - reach, marks[0] - 1}}
	if marks[0] > 1 {
		spans[0].low = max(spans[0].low, 1) // what is below 1 may be no use as a divisor
	}
	for i, mark := range marks {
		next := mark + reach + 1
		if i+1 < len(marks) {
			next = marks[i+1]
		}
		spans = append(spans, span{mark, mark}, span{mark + 1, next - 1})
	}
	for _, s := range spans {
		if s.low == s.high {
			c.offerPoint(r.spell(s.low)).span = &s
		} else if s.low < s.high && !c.pinned {
			c.offer(r.source(s)...).span = &s
		}
	}
}

// nearTexts adds to literals a text on either side of each, and for a number, texts of about that length.
func nearTexts(literals []string) []string {
	const few = 20
	near := slices.Clone(literals)
	for _, text := range literals[:min(len(literals), few)] {
		if day, err := time.Parse(time.DateOnly, text); err == nil {
			near = append(near, day.AddDate(0, 0, -1).Format(time.DateOnly), day.AddDate(0, 0, 1).Format(time.DateOnly))
		} else if n, err := strconv.Atoi(text); err == nil {
			near = append(near, strconv.Itoa(n-1), strconv.Itoa(n+1))
			if n >= 0 && n < 1000 {
				near = append(near, strings.Repeat("x", n), strings.Repeat("x", n+1))
			}
		}
	}
	return append(near, "0", "zz")
}

var likeParts = regexp.MustCompile(`(?s)\\?.`)

func likePattern(like string) string {
	return likeParts.ReplaceAllStringFunc(like, func(part string) string {
		switch part {
		case "%":
			return "[a-z]{3}"
		case "_":
			return "[a-z]"
		}
		return regexp.QuoteMeta(strings.TrimPrefix(part, `\`))
	})
}

// offerPatterns tries each pattern at the column's width first, and with as many values as the column has.
func (c *column) offerPatterns(patterns []string) {
	if !c.isText() {
		return
	}
	for _, pattern := range patterns {
		examples, _, err := dataset.PatternExamples(pattern, 1)
		if err != nil || len(examples) == 0 {
			continue
		}
		tries := []string{pattern}
		if pad := min(int(c.stats.Width)-len(examples[0])-1, 1000); pad > 0 {
			tries = []string{fmt.Sprintf("(?:%s) [a-f]{%d}", pattern, pad), pattern}
		}
		for _, try := range tries {
			_, room, _ := dataset.PatternExamples(try, 1)
			form := "pattern: " + profile.Scalar(try)
			c.offer("min: 0", fmt.Sprintf("max: %.0f", min(room, float64(max(c.stats.Distinct, 1)))-1), form).form = []string{form}
		}
	}
}

// timeLetters turns Spark's format of a time into a pattern of valid times.
var timeLetters = strings.NewReplacer("yyyy", `20[12]\d`, "yy", `2\d`, "MMM", "Jan", "MM", "0[1-9]", "dd", "[12][0-8]",
	"HH", `1\d`, "hh", "0[1-9]", "mm", `[0-5]\d`, "ss", `[0-5]\d`, "SSS", `\d{3}`, "XXX", "Z", "'", "", ".", `\.`)

// offerForGoals adds the options in which a column may be parsed, or divide.
func (c *column) offerForGoals(expressions []Expression) {
	distinct := float64(max(c.stats.Distinct, 1))
	if !c.isText() {
		c.offer(c.ruler().source(span{1, distinct})...)
		c.offer(c.ruler().source(span{1, 99})...)
		return
	}
	var patterns []string
	formats := []string{"yyyy-MM-dd", "yyyy-MM-dd HH:mm:ss", "yyyyMMdd"}
	for _, e := range expressions {
		patterns = append(patterns, e.Patterns...)
		for _, literal := range e.Literals {
			if literal != nil && strings.Contains(*literal, "yy") {
				formats = slices.Insert(formats, 0, *literal)
			}
		}
	}
	c.offerPatterns(patterns)
	c.offer("min: 1", fmt.Sprintf("max: %.0f", distinct)).form = []string{}
	patterns = []string{"true|false"}
	for _, format := range formats {
		patterns = append(patterns, timeLetters.Replace(format))
	}
	c.offerPatterns(patterns)
}
