package cure

import (
	"cmp"
	"fmt"
	"strings"
)

// side is one input of a join.
type side struct {
	Relation
	alias     string // quoted
	skew      skew
	preserved bool // its rows without a match are in the result
}

type join struct {
	kind        string
	left, right *side
	selected    []string
}

var joinWords = map[string]string{
	"inner": "JOIN", "left": "LEFT JOIN", "right": "RIGHT JOIN", "full": "FULL JOIN",
	"semi": "LEFT SEMI JOIN", "anti": "LEFT ANTI JOIN",
}

func newJoin(kind string, left, right Relation, selected []string) *join {
	newSide := func(r Relation, preserved bool) *side { return &side{r, r.View(), r.skew(), preserved} }
	j := &join{
		kind: kind, selected: selected,
		left:  newSide(left, kind == "left" || kind == "full" || kind == "anti"),
		right: newSide(right, kind == "right" || kind == "full"),
	}
	if left.Name == right.Name {
		j.left.alias, j.right.alias = "l", "r"
	}
	return j
}

// filters reports whether the join only keeps or drops left rows.
func (j *join) filters() bool { return j.kind == "semi" || j.kind == "anti" }

func (j *join) visible() []*side {
	if j.filters() {
		return []*side{j.left}
	}
	return []*side{j.left, j.right}
}

func (j *join) other(s *side) *side {
	if s == j.left {
		return j.right
	}
	return j.left
}

func (s *side) qualified(c Column) string { return cmp.Or(c.SQL, s.alias+"."+c.quoted()) }

func (s *side) distinctKeys() string {
	return "SELECT DISTINCT " + list(s.Key) + " FROM " + s.View()
}

// where writes a subquery of a side's rows that pass a test.
func (s *side) where(test string) string { return "SELECT * FROM " + s.View() + " WHERE " + test }

// source writes a side for FROM: its table, or a subquery of it.
func (s *side) source(subquery string) string {
	switch {
	case subquery != "":
		return "(" + subquery + ") AS " + s.alias
	case s.alias != s.View():
		return s.View() + " AS " + s.alias
	}
	return s.alias
}

// from writes FROM, JOIN and ON, with more columns that must be equal.
func (j *join) from(kind, left, right string, alsoEqual ...string) string {
	return "FROM " + left + "\n" + joinWords[kind] + " " + right + "\n  ON " + j.on(alsoEqual...)
}

func (j *join) on(alsoEqual ...string) string {
	var equal []string
	for i := range j.left.Key {
		equal = append(equal, j.left.qualified(j.left.Key[i])+" = "+j.right.qualified(j.right.Key[i]))
	}
	for _, column := range alsoEqual {
		equal = append(equal, fmt.Sprintf("%s.%s = %s.%s", j.left.alias, column, j.right.alias, column))
	}
	return strings.Join(equal, " AND ")
}

// weight is the rows of a side's heaviest key.
func (s *side) weight() int64 {
	if s.preserved { // only there do null keys reach the join
		return max(s.skew.rows, s.skew.nullRows)
	}
	return s.skew.rows
}

// heavier returns the side whose heavy rows a cure must spread.
func (j *join) heavier() *side {
	left, right := j.left.weight(), j.right.weight()
	if !j.filters() && (right > left || (right == left && j.kind == "right")) {
		return j.right
	}
	return j.left
}

// keeping returns the kind of join that keeps only s's unmatched rows, if the query keeps them.
func (j *join) keeping(s *side) string {
	switch {
	case j.filters():
		return j.kind
	case !s.preserved:
		return "inner"
	case s == j.left:
		return "left"
	}
	return "right"
}

// branch is a FROM clause that gives a part of the result. The columns of absent are null in it.
type branch struct {
	from   string
	absent *side
	hint   string
}

// unmatched gives the rows of s that have no match, given a subquery of them or "" for all.
func (j *join) unmatched(s *side, subquery string) branch {
	other := j.other(s)
	from := "FROM " + s.source(subquery) + "\nLEFT ANTI JOIN " + other.source(other.distinctKeys()) + "\n  ON " + j.on()
	return branch{from: from, absent: other}
}

// union selects from all branches at once, so that `select` may hold aggregates.
func (j *join) union(branches ...branch) string {
	if len(branches) == 1 {
		return "SELECT " + branches[0].hint + j.output() + "\n" + branches[0].from
	}
	parts := each(branches, func(b branch) string {
		var columns []string
		for _, s := range j.visible() {
			value := s.qualified
			if s == b.absent {
				value = func(c Column) string { return "CAST(NULL AS " + c.Type + ")" }
			}
			named := func(c Column) string { return value(c) + " AS " + c.quoted() }
			columns = append(columns, "struct("+commas(each(s.Columns, named))+") AS "+s.alias)
			for _, c := range s.Columns { // for names that `select` leaves unqualified
				if len(j.selected) > 0 && j.owner(c.Name) == s && !j.isAlias(c.Name) {
					columns = append(columns, named(c))
				}
			}
		}
		return "SELECT " + b.hint + commas(columns) + "\n" + b.from
	})
	return "SELECT " + j.output() + "\nFROM (\n" + indent(strings.Join(parts, "\nUNION ALL\n")) + "\n)"
}

// sides orders a text for s and one for the other side as left and right.
func (j *join) sides(s *side, ofSide, ofOther string) (left, right string) {
	if s == j.left {
		return s.source(ofSide), j.right.source(ofOther)
	}
	return j.left.source(ofOther), s.source(ofSide)
}
