package experiments

import (
	"math"
	"slices"
	"strings"

	"skewlab/generator"
)

// skew is what is known of a table's heavy keys, over the columns of one key.
type skew struct {
	hot      [][]string // for each key column, its values in the hot keys
	rows     int64      // of the heaviest key that is not null
	nullRows int64      // if null is a heavy key
}

func (t Table) skew(key []Column) skew { return skewOf(t.heavyKeys(key), len(key)) }

func skewOf(keys []generator.KeyCount, columns int) skew {
	s := skew{hot: make([][]string, columns)}
	for _, heavy := range keys {
		if heavy.Null {
			s.nullRows += heavy.Rows
			continue
		}
		s.rows = max(s.rows, heavy.Rows)
		for i, value := range heavy.Values {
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
	return commas(each(s.hot[nth], func(v string) string { return Literal(v, c.Type) }))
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

// hashable writes a column so that it can be hashed and sorted.
func hashable(qualifier string, c Column) string {
	name := qualifier + c.quoted()
	if strings.Contains(c.Type, "map<") || strings.Contains(c.Type, "variant") {
		return "CAST(" + name + " AS string)"
	}
	return name
}

// variety is about how many ways a hash of the row can spread the heaviest key.
func (t Table) variety(key []Column) float64 {
	if t.spec == nil {
		return float64(t.fact.Keys[strings.ToLower(commas(columnNames(key)))].Variety)
	}
	variety := 1.0
	for _, c := range t.Columns {
		if variety < maxSalt && !slices.Contains(key, c) {
			variety *= t.valuesIn(c)
		}
	}
	return variety
}

// valuesIn is a generated column's number of values, if all were as common as its commonest.
func (t Table) valuesIn(c Column) float64 {
	if _, known := t.topShare[c.Name]; !known {
		t.topShare[c.Name] = t.spec.TopShare(c.Name)
	}
	return math.Round(1 / t.topShare[c.Name])
}
