package cure

import (
	"cmp"
	"slices"
	"strings"

	"skewlab/internal/sqltext"
)

// skew is what is known of a relation's heavy keys, over the columns of one key.
type skew struct {
	hot      [][]string // for each key column, its values in the hot keys
	rows     int64      // of the heaviest key that is not null
	nullRows int64      // if null is a heavy key
	mark     string     // stands before each list of values
}

func (r Relation) skew() skew {
	s := skewOf(r.Hot, len(r.Key))
	if r.Marked {
		s.mark = sqltext.HotKeysMark + " "
	}
	return s
}

// HotLiterals lists, for IN (...), the hot values of the key's first column.
func (r Relation) HotLiterals() string { return r.skew().literals(0, r.Key[0]) }

func skewOf(keys []HotKey, columns int) skew {
	s := skew{hot: make([][]string, columns)}
	for _, heavy := range keys {
		if heavy.Null {
			s.nullRows += heavy.Rows
			continue
		}
		s.rows = max(s.rows, heavy.Rows)
		for i, value := range heavy.Values {
			value = cmp.Or(heavy.Mask, value)
			if !slices.Contains(s.hot[i], value) {
				s.hot[i] = append(s.hot[i], value)
			}
		}
	}
	return s
}

// isHot writes the test for a row with a hot key. For a composite key it may take in more
// combinations than are hot, which costs a few copies and no rows.
func (s skew) isHot(key []Column) string {
	if s.rows == 0 {
		return "false"
	}
	var tests []string
	for i, c := range key {
		tests = append(tests, c.quoted()+" IN ("+s.literals(i, c)+")")
	}
	return strings.Join(tests, " AND ")
}

// literals lists the hot values of a key's nth column.
func (s skew) literals(nth int, c Column) string {
	return s.mark + commas(each(s.hot[nth], func(v string) string { return sqltext.Literal(v, c.Type) }))
}

// isHeavy is isHot, or a null key where that is heavy and reaches the operator.
func (s skew) isHeavy(key []Column, nullsCount bool) string {
	switch {
	case !nullsCount || s.nullRows == 0:
		return s.isHot(key)
	case s.rows == 0:
		return hasNull(key)
	}
	return s.isHot(key) + " OR " + hasNull(key)
}

func hasNull(key []Column) string {
	return strings.Join(each(key, func(c Column) string { return c.quoted() + " IS NULL" }), " OR ")
}
