package twin

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"skewlab/generator/profile"
)

// outcomes gives what a test can come to on some options, by SQL's three truth values.
func (m *maker) outcomes(t Test, chosen map[int]int) truth {
	switch t.Op {
	case "":
		return m.truthOf(t.Expression, chosen)
	case "not":
		return negated(m.outcomes(t.Args[0], chosen))
	}
	all := isTrue
	for _, arg := range t.Args {
		if t.Op == "or" {
			all = both(all, negated(m.outcomes(arg, chosen)))
		} else {
			all = both(all, m.outcomes(arg, chosen))
		}
	}
	if t.Op == "or" {
		return negated(all)
	}
	return all
}

func negated(t truth) truth { return t&(isNull|fails) | t&isTrue<<1 | t&isFalse>>1 }

func both(a, b truth) truth {
	all := a&b&isTrue | (a|b)&(isFalse|fails)
	if (a|b)&isNull != 0 && a&(isTrue|isNull) != 0 && b&(isTrue|isNull) != 0 {
		all |= isNull
	}
	return all
}

// search looks for an option of each column with which rows pass some of a table's filters, and fail others.
type search struct {
	*maker
	table      *table
	pass, fail uint64
	columns    []*column
	open       [][]int // for each column, the options worth trying
	chosen     map[int]int
	steps      int
}

func (m *maker) newSearch(t *table) *search {
	s := &search{maker: m, table: t}
	for _, e := range t.expressions() {
		for _, number := range m.job.Expressions[e].Columns {
			if !slices.Contains(s.columns, m.columns[number]) {
				s.columns = append(s.columns, m.columns[number])
			}
		}
	}
	// The first columns keep their own values longest.
	slices.SortStableFunc(s.columns, func(a, b *column) int { return cmp.Compare(b.weight(), a.weight()) })
	for _, c := range s.columns {
		seen := map[string]bool{}
		var open []int
		for choice := range c.options {
			if sign := s.signature(c, choice); !seen[sign] {
				seen[sign], open = true, append(open, choice)
			}
		}
		s.open = append(s.open, open)
	}
	return s
}

func (c *column) weight() int {
	switch {
	case c.key == nil:
		return 0
	case c.key.joins:
		return 2
	}
	return 1
}

func (t *table) expressions() []int {
	var all []int
	for _, tests := range t.filters {
		all = append(all, Test{Op: "and", Args: tests}.expressions()...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// signature is equal for options that no filter tells apart.
func (s *search) signature(c *column, choice int) string {
	var sign []byte
	for _, e := range s.table.expressions() {
		if columns := s.job.Expressions[e].Columns; len(columns) > 1 && slices.Contains(columns, c.number) {
			return fmt.Sprint("alone ", choice)
		}
		sign = append(sign, byte(s.truthOf(e, map[int]int{c.number: choice})))
	}
	return string(sign)
}

func (s *search) find(pass, fail uint64) bool {
	s.pass, s.fail, s.chosen, s.steps = pass, fail, map[int]int{}, 0
	return s.from(0)
}

func (s *search) from(depth int) bool {
	const mostSteps = 200_000
	done := depth == len(s.columns)
	for i, tests := range s.table.filters {
		got := s.outcomes(Test{Op: "and", Args: tests}, s.chosen)
		can, must := got&isTrue != 0, got == isTrue
		if got&fails != 0 || s.pass>>i&1 == 1 && (!can || done && !must) || s.fail>>i&1 == 1 && (must || done && can) {
			return false
		}
	}
	if done {
		return true
	}
	number := s.columns[depth].number
	for _, choice := range s.open[depth] {
		if s.chosen[number], s.steps = choice, s.steps+1; s.steps < mostSteps && s.from(depth+1) {
			return true
		}
	}
	delete(s.chosen, number)
	return false
}

// widened gives the source of an option, with the others that no filter tells from it.
func (s *search) widened(c *column, choice int) []string {
	o, sign := c.options[choice], s.signature(c, choice)
	alike := func(other int) bool { return other < len(c.options) && s.signature(c, other) == sign }
	if c.pinned {
		return o.source
	}
	if o.span != nil {
		last := choice
		for alike(last+1) && c.options[last+1].span != nil {
			last++
		}
		if whole := (span{o.span.low, c.options[last].span.high}); whole.low < whole.high {
			return c.ruler().source(whole)
		}
	}
	var points []string
	for other, candidate := range c.options {
		if o.point != "" && candidate.point != "" && alike(other) && (o.span == nil || candidate.span != nil) {
			points = append(points, candidate.point)
		}
	}
	if len(points) > 0 {
		return []string{listed(points...)}
	}
	return o.source
}

// fillParts names a table's parts, and gives each the values that pass just its filters.
func (m *maker) fillParts(t *table) {
	s := m.newSearch(t)
	for _, p := range t.parts {
		m.namePart(t, p)
		if !s.find(p.Passes, ^p.Passes) {
			m.notef(m.placeOf(t.filters[0]), "no values were found that pass the same filters as %s rows of %s",
				profile.Count(float64(p.Rows)), t.name)
			if !s.find(p.Passes, 0) {
				continue
			}
		}
		for _, c := range s.columns {
			choice := s.chosen[c.number]
			if c.options[choice].source == nil {
				continue
			}
			p.values[c] = &profile.Entry{Source: s.widened(c, choice)}
			if c.weight() == 2 && p.Passes != 0 && c.options[choice].examples[0] != nil {
				m.notef(m.placeOf(t.filters[0]), "a filter decides the values of the key %s, so its skew is not copied", c.name())
			}
		}
	}
}

// placeOf passes over the tests for null that Spark adds for a join.
func (m *maker) placeOf(tests []Test) Place {
	return tests[max(slices.IndexFunc(tests, func(t Test) bool { return !m.isNullTest(t) }), 0)].Place
}

func (m *maker) namePart(t *table, p *part) {
	var lines []int
	for i, tests := range t.filters {
		if p.Passes>>i&1 == 1 {
			lines = append(lines, m.LineOf(m.placeOf(tests)))
		}
	}
	slices.Sort(lines)
	name := "filtered_out"
	if len(lines) > 0 {
		name = "passes_line_" + strings.ReplaceAll(strings.Trim(fmt.Sprint(slices.Compact(lines)), "[]"), " ", "_")
	}
	p.name = name
	for n := 2; slices.ContainsFunc(t.parts, func(other *part) bool { return other != p && other.name == p.name }); n++ {
		p.name = fmt.Sprintf("%s_kind_%d", name, n)
	}
}
