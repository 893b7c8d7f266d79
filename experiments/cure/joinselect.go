package cure

import (
	"slices"
	"strings"

	"skewlab/internal/sqltext"
)

// output writes the select list.
func (j *join) output() string {
	if len(j.selected) > 0 {
		return commas(each(j.selected, j.spelt))
	}
	var columns []string
	for _, s := range j.visible() {
		columns = append(columns, each(s.Columns, func(c Column) string { return c.hashableAs(s.qualified(c)) })...)
	}
	return "xxhash64(" + commas(columns) + ") AS row_hash"
}

// spelt writes an expression so that it means the same under every cure. Stars are spelt out, so
// that they take in no column of a cure, and a column that has a table's name is qualified.
func (j *join) spelt(expression string) string {
	name, _ := sqltext.UnquoteName(expression)
	if j.isAlias(name) && j.owner(name) != nil {
		return j.owner(name).qualified(Column{Name: name})
	}
	var out []string
	var previous, beforeThat string // the last two tokens that are no spaces
	for t := range sqltext.Tokens(expression) {
		text, sides := t.Text, j.visible()
		next := strings.TrimSpace(expression[t.End():]) + ","
		counted := previous == "(" && strings.EqualFold(beforeThat, "count")
		star := text == "*" && (next[0] == ',' || next[0] == ')') && !counted
		n := len(out)
		if star && n > 1 && out[n-1] == "." {
			table, _ := sqltext.UnquoteName(out[n-2])
			sides = slices.DeleteFunc(sides, func(s *side) bool { return !s.isCalled(table) })
			star = len(sides) > 0 // else it is a struct's
			if star {
				out = out[:n-2]
			}
		}
		if star {
			text = commas(each(sides, func(s *side) string { return commas(each(s.Columns, s.qualified)) }))
		}
		if strings.TrimSpace(text) != "" {
			previous, beforeThat = text, previous
		}
		out = append(out, text)
	}
	return strings.Join(out, "")
}

// owner returns the one visible side that has a column of that name, or nil.
func (j *join) owner(name string) *side {
	having := slices.DeleteFunc(j.visible(), func(s *side) bool { return s.index(name) < 0 })
	if len(having) != 1 {
		return nil
	}
	return having[0]
}

func (j *join) isAlias(name string) bool {
	return slices.ContainsFunc(j.visible(), func(s *side) bool { return s.isCalled(name) })
}

func (s *side) isCalled(name string) bool { return strings.EqualFold(s.alias, sqltext.QuoteName(name)) }
