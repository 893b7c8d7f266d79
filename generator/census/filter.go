package census

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"

	"skewlab/generator/parquet/read"
	"skewlab/generator/parquet/table"
)

// filter is a Condition whose negations have been moved down to its tests. Then only "true" need be told from
// the other two truth values.
type filter struct {
	args []filter // none for a test
	all  bool     // all of args must be true, and not just one

	column  int                          // among those that are read
	holds   func(*read.Values, int) bool // nil in a test for null
	negated bool
}

func (s *source) compile(c Condition, negated bool) (f filter, err error) {
	switch {
	case c.Op == "not" && len(c.Args) == 1:
		return s.compile(c.Args[0], !negated)
	case (c.Op == "and" || c.Op == "or") && len(c.Args) > 0:
		f = filter{args: make([]filter, len(c.Args)), all: (c.Op == "and") != negated}
		for i := 0; i < len(c.Args) && err == nil; i++ {
			f.args[i], err = s.compile(c.Args[i], negated)
		}
		return f, err
	case c.Op == "null":
		f.column, err = s.use(c.Column)
	case c.Op == "in" && len(c.Values) > 0, (c.Op == "like" || orders[c.Op] != nil) && len(c.Values) == 1:
		if f.column, err = s.useValues(c.Column); err == nil {
			f.holds, err = test(c, s.columns[f.column])
		}
	default:
		err = needsSpark("a filter of %q has the operator %q, with %d arguments and %d values", s.path, c.Op, len(c.Args), len(c.Values))
	}
	f.negated = negated
	return f, err
}

// orders says whether a comparison holds for a value that is below, equal to and above its literal.
var orders = map[string]*[3]bool{
	"=": {false, true, false}, "<": {true, false, false}, "<=": {true, true, false}, ">": {false, false, true}, ">=": {false, true, true},
}

func test(c Condition, column *table.Column) (func(*read.Values, int) bool, error) {
	field := column.Field
	if c.Op == "like" {
		if field.Kind != read.Bytes {
			return nil, needsSpark("LIKE is applied to %q, whose type is %s", c.Column, field.Type)
		}
		return like(c.Values[0])
	}
	var ranks []int64
	var texts [][]byte
	for _, text := range c.Values {
		literal, err := field.Parse(text)
		// A catalog may call folders such as month=01 strings, and then its literals are spelled as no number is.
		if err != nil || column.IsPartition() && field.Text(literal.Append(nil, 0)) != text {
			return nil, needsSpark("%q is compared with a value that is no %s", c.Column, field.Type)
		}
		if len(literal.Words) > 0 {
			ranks = append(ranks, field.Rank(literal.Words[0]))
		} else {
			texts = append(texts, literal.Bytes(0))
		}
	}
	if ranks != nil {
		holds := comparison(c.Op, ranks, cmp.Compare)
		return func(v *read.Values, i int) bool { return holds(field.Rank(v.Words[i])) }, nil
	}
	compare := bytes.Compare
	if field.Kind == read.WideDecimal {
		compare = func(a, b []byte) int { return cmp.Or(cmp.Compare(int8(a[0]), int8(b[0])), bytes.Compare(a, b)) }
	}
	holds := comparison(c.Op, texts, compare)
	return func(v *read.Values, i int) bool { return holds(v.Bytes(i)) }, nil
}

func comparison[T any](op string, literals []T, compare func(a, b T) int) func(T) bool {
	if order := orders[op]; order != nil {
		return func(value T) bool { return order[compare(value, literals[0])+1] }
	}
	slices.SortFunc(literals, compare)
	return func(value T) bool {
		_, found := slices.BinarySearchFunc(literals, value, compare)
		return found
	}
}

func like(pattern string) (func(*read.Values, int) bool, error) {
	expression, pieces := "", []string{""} // the text between the percent signs
	escaped, anyOne := false, false
	for _, r := range pattern {
		switch special := strings.ContainsRune(`\%_`, r); {
		case escaped && !special:
			return nil, needsSpark("a LIKE pattern escapes a character that needs no escape")
		case escaped || !special:
			expression, escaped = expression+regexp.QuoteMeta(string(r)), false
			pieces[len(pieces)-1] += string(r)
		case r == '%':
			expression, pieces = expression+".*", append(pieces, "")
		case r == '_':
			expression, anyOne = expression+".", true
		default:
			escaped = true
		}
	}
	matcher, err := regexp.Compile("^(?s:" + expression + ")$")
	if escaped || err != nil {
		return nil, needsSpark("a LIKE pattern ends in its escape, or is too long")
	}
	if anyOne || len(pieces) == 1 {
		return func(v *read.Values, i int) bool { return matcher.Match(v.Bytes(i)) }, nil
	}
	// Searching for each piece in turn is many times as fast as the expression.
	var sought [][]byte
	for _, piece := range pieces {
		sought = append(sought, []byte(piece))
	}
	return func(v *read.Values, i int) bool {
		rest, found := bytes.CutPrefix(v.Bytes(i), sought[0])
		for n := 1; found && n < len(sought)-1; n++ {
			_, rest, found = bytes.Cut(rest, sought[n])
		}
		return found && bytes.HasSuffix(rest, sought[len(sought)-1])
	}, nil
}

// evaluator runs a filter on one goroutine.
type evaluator struct {
	*filter
	inner   []evaluator
	rows    []uint8
	truths  []uint8 // for null, and then for each value of the column's edition
	edition int
}

func newEvaluators(filters []filter) []evaluator {
	all := make([]evaluator, len(filters))
	for i := range filters {
		all[i] = evaluator{filter: &filters[i], inner: newEvaluators(filters[i].args), rows: make([]uint8, read.BatchSize)}
	}
	return all
}

// run returns 1 for each row in which the filter is true, and 0 for the others.
func (e *evaluator) run(n int, vectors []*table.Vector) []uint8 {
	rows := e.rows[:n]
	if len(e.inner) == 0 {
		v := vectors[e.column]
		truths := e.testValues(v)
		for i, place := range v.Places[:n] {
			rows[i] = truths[place+1]
		}
		return rows
	}
	copy(rows, e.inner[0].run(n, vectors))
	for i := range e.inner[1:] {
		other := e.inner[1+i].run(n, vectors)[:len(rows)]
		if e.all {
			for i := range rows {
				rows[i] &= other[i]
			}
		} else {
			for i := range rows {
				rows[i] |= other[i]
			}
		}
	}
	return rows
}

func (e *evaluator) testValues(v *table.Vector) []uint8 {
	if e.edition == v.Edition {
		return e.truths
	}
	e.edition, e.truths = v.Edition, append(e.truths[:0], bit(e.holds == nil && !e.negated))
	for i := range max(v.Values.Len(), 1) { // a struct has no values, but one place
		e.truths = append(e.truths, bit((e.holds != nil && i < v.Values.Len() && e.holds(v.Values, i)) != e.negated))
	}
	return e.truths
}

func bit(b bool) uint8 {
	if b {
		return 1
	}
	return 0
}
