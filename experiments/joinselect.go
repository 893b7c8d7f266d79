package experiments

import (
	"slices"
	"strings"
)

// output writes the select list.
func (j *join) output() string {
	if len(j.selected) > 0 {
		return commas(each(j.selected, j.spelt))
	}
	var columns []string
	for _, s := range j.visible() {
		columns = append(columns, each(s.Columns, func(c Column) string { return hashable(s.alias+".", c) })...)
	}
	return "xxhash64(" + commas(columns) + ") AS row_hash"
}

// spelt writes an expression so that it means the same under every cure. Stars are spelt out, so
// that they take in no column of a cure, and a column that has a table's name is qualified.
func (j *join) spelt(expression string) string {
	if name, _ := unquoteName(expression); j.isAlias(name) && j.owner(name) != nil {
		return j.owner(name).qualified(Column{Name: name})
	}
	var out []string
	back := func(n int) string { // the nth token from the end, without spaces
		for _, text := range slices.Backward(out) {
			if strings.TrimSpace(text) != "" {
				if n--; n == 0 {
					return text
				}
			}
		}
		return ""
	}
	for rest := expression; rest != ""; {
		length, _ := token(rest)
		text, sides := rest[:length], j.visible()
		rest = rest[length:]
		next := strings.TrimSpace(rest) + ","
		star := text == "*" && (next[0] == ',' || next[0] == ')') && (back(1) != "(" || !strings.EqualFold(back(2), "count"))
		if n := len(out); star && n > 1 && out[n-1] == "." {
			table, _ := unquoteName(out[n-2])
			sides = slices.DeleteFunc(sides, func(s *side) bool { return !strings.EqualFold(s.alias, QuoteName(table)) })
			if star = len(sides) > 0; star { // else it is a struct's
				out = out[:n-2]
			}
		}
		if star {
			text = commas(each(sides, func(s *side) string { return commas(each(s.Columns, s.qualified)) }))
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
	return slices.ContainsFunc(j.visible(), func(s *side) bool { return strings.EqualFold(s.alias, QuoteName(name)) })
}
