package experiments

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"skewlab/generator"
	"skewlab/input"
)

// nullSalts is enough to reach every partition of most shuffles.
const nullSalts = 4096

// sql writes the join with a cure.
func (j *join) sql(c *cure) (string, error) {
	hint := ""
	if c.strategy == shuffle {
		hint = "/*+ MERGE(" + j.left.alias + ") */ "
	}
	switch {
	case (c.salt > 1 || c.strategy == isolate) && j.filters() && j.left.weight() == 0 && j.right.weight() > 0:
		return "", cmp.Or(c.strategyAt, c.saltAt).Errorf("the hot key is on the right of a %s join, whose rows only filter the left, so no cure can spread them; "+
			"try a `query` that joins to (%s)", j.kind, j.right.distinctKeys())
	case c.salt > 1:
		return j.salted(c, hint)
	case c.strategy == isolate:
		return j.isolated(c)
	case c.strategy == spreadNulls:
		return j.nullsSpread(c)
	case c.strategy == broadcast && j.kind == "full":
		return "", c.strategyAt.Errorf("broadcast: a full join keeps both sides' unmatched rows, so Spark can broadcast neither; try isolate or salt")
	case c.strategy == broadcast:
		small := j.right
		if j.kind == "right" || (j.kind == "inner" && j.left.rows() < j.right.rows()) {
			small = j.left
		}
		hint = broadcastHint(small)
	}
	return j.union(branch{hint: hint, from: j.from(j.kind, j.left.source(""), j.right.source(""))}), nil
}

func broadcastHint(s *side) string { return "/*+ BROADCAST(" + s.alias + ") */ " }

// fails is the opposite of a test. NOT alone would lose the rows with a null key.
func fails(test string) string { return "(" + test + ") IS NOT TRUE" }

// secondHot finds the keys that are hot on the lighter side alone, and would be the longest task once the
// heavier side is cured. It returns a function that writes the test for them on either side, or nil.
func (j *join) secondHot(heavy *side) func(*side) string {
	const minor = 10 // a key this many times lighter than the heaviest is not worth a second scan
	light := j.other(heavy)
	values := func(s *side) []generator.KeyCount {
		unmasked := s.Table
		unmasked.masked = false
		return unmasked.heavyKeys(s.key)
	}
	var own []generator.KeyCount
	written, cured := light.heavyKeys(light.key), values(heavy)
	for i, k := range values(light) {
		same := func(other generator.KeyCount) bool { return !other.Null && slices.Equal(other.Values, k.Values) }
		if !k.Null && k.Rows >= heavy.weight()/minor && !slices.ContainsFunc(cured, same) {
			own = append(own, written[i])
		}
	}
	if own == nil || j.filters() {
		return nil
	}
	hot := skewOf(own, len(light.key))
	return func(s *side) string { return hot.isHot(s.key) + " AND " + fails(heavy.skew.isHot(s.key)) }
}

// salted spreads the heavier side over the salts and copies the other side's matching rows
// to each. A copy that met no row would count as unmatched, so the copied side's unmatched rows
// come from a branch of their own. For the other side's own hot keys, the two change places.
func (j *join) salted(c *cure, hint string) (string, error) {
	spread := j.heavier()
	copied := j.other(spread)
	salt, err := c.saltFor(spread.Table, spread.key, hashOf(spread.Columns, c.salt), spread.preserved)
	if err != nil {
		return "", err
	}
	every := fmt.Sprintf("sequence(0, %d)", c.salt-1)
	copies, rows := every, (*side).View
	var second func(*side) string
	if !c.allKeys {
		if err := j.needOneKeyType(c.saltAt, "salt", "set `salt_keys: all`"); err != nil {
			return "", err
		}
		// Nulls match nothing, so they need no copies.
		copies, second = fmt.Sprintf("IF(%s, %s, array(0))", spread.skew.isHot(copied.key), every), j.secondHot(spread)
	}
	rest := ""
	if second != nil {
		rows, rest = func(s *side) string { return s.View() + " WHERE " + fails(second(s)) }, copied.where(fails(second(copied)))
	}
	column := unusedName("salt", spread.Table, copied.Table)
	pair := func(s *side, salt, from, copies, copiedFrom string) branch {
		left, right := j.sides(s, fmt.Sprintf("SELECT *, %s AS %s FROM %s", salt, column, from), fmt.Sprintf("SELECT *, explode(%s) AS %s FROM %s", copies, column, copiedFrom))
		return branch{hint: hint, from: j.from(j.keeping(s), left, right, column)}
	}
	copiedFrom := rows(copied)
	if j.filters() && copied.skew.rows > 0 { // one copy of a key filters as well as many
		copiedFrom = "(" + copied.distinctKeys() + ")"
	}
	branches := []branch{pair(spread, salt, rows(spread), copies, copiedFrom)}
	if copied.preserved {
		branches = append(branches, j.unmatched(copied, rest))
	}
	if second != nil {
		c.noteAlike(copied.Table, copied.key)
		branches = append(branches, pair(copied, hashOf(copied.Columns, c.salt), copied.View()+" WHERE "+second(copied), every, spread.View()+" WHERE "+second(spread)))
		if spread.preserved {
			branches = append(branches, j.unmatched(spread, spread.where(second(spread))))
		}
	}
	return j.union(branches...), nil
}

// isolated joins the heavy rows where they lie, against a broadcast of their matches, and the rest as before.
func (j *join) isolated(c *cure) (string, error) {
	heavy := j.heavier()
	light := j.other(heavy)
	isHeavy, isMatch := heavy.skew.isHeavy(heavy.key, heavy.preserved), heavy.skew.isHot(light.key)
	if isHeavy == "false" {
		return "", c.strategyAt.Errorf("isolate: table %s has no hot key in %s to set apart", heavy.Name, commas(columnNames(heavy.key)))
	}
	if err := j.needOneKeyType(c.strategyAt, isolate, "try salt with `salt_keys: all`"); err != nil {
		return "", err
	}
	c.noteGenerated(heavy.Table)
	branches := j.apart(heavy, isHeavy, isMatch)
	ofHeavy, ofLight := fails(isHeavy), fails(isMatch)
	if second := j.secondHot(heavy); second != nil {
		branches = append(branches, j.apart(light, second(light), second(heavy))...)
		ofHeavy, ofLight = ofHeavy+" AND "+fails(second(heavy)), ofLight+" AND "+fails(second(light))
	}
	left, right := j.sides(heavy, heavy.where(ofHeavy), light.where(ofLight))
	return j.union(append(branches, branch{from: j.from(j.kind, left, right)})...), nil
}

// apart joins some rows of s to a broadcast of the other side's rows that can match them.
func (j *join) apart(s *side, test, matches string) []branch {
	other := j.other(s)
	left, right := j.sides(s, s.where(test), other.where(matches))
	branches := []branch{{hint: broadcastHint(other), from: j.from(j.keeping(s), left, right)}}
	if other.preserved {
		branches = append(branches, j.unmatched(other, other.where(matches)))
	}
	return branches
}

// nullsSpread adds to the key a column that scatters the rows with a null key, which match nothing anyway.
func (j *join) nullsSpread(c *cure) (string, error) {
	if !j.left.preserved && !j.right.preserved {
		return "", c.strategyAt.Errorf("spread_nulls: Spark drops null keys before the shuffle of a %s join, so there are none to spread", j.kind)
	}
	if !slices.ContainsFunc([]*side{j.left, j.right}, func(s *side) bool { return s.preserved && s.skew.nullRows > 0 }) {
		return "", c.strategyAt.Errorf("spread_nulls: null is no heavy key on a side whose unmatched rows this join keeps")
	}
	column := unusedName("spread", j.left.Table, j.right.Table)
	spread := func(s *side) string {
		return s.source(fmt.Sprintf("SELECT *, IF(%s, %s, 0) AS %s FROM %s", hasNull(s.key), hashOf(s.Columns, nullSalts), column, s.View()))
	}
	return j.union(branch{from: j.from(j.kind, spread(j.left), spread(j.right), column)}), nil
}

// needOneKeyType refuses a cure for hot keys where the sides could disagree on which rows have one.
func (j *join) needOneKeyType(at *input.Node, cure, mend string) error {
	family := func(c Column) string {
		if slices.Contains([]string{"tinyint", "smallint", "int"}, c.Type) {
			return "bigint"
		}
		if strings.HasPrefix(c.Type, "varchar") {
			return "string"
		}
		return c.Type
	}
	for i, l := range j.left.key {
		if r := j.right.key[i]; family(l) != family(r) {
			return at.Errorf("%s: %s is %s and %s is %s, so a hot key may be spelt otherwise on each side; give them one type, or %s",
				cure, j.left.qualified(l), l.Type, j.right.qualified(r), r.Type, mend)
		}
	}
	return nil
}
