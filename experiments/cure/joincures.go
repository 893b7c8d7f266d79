package cure

import (
	"fmt"
	"slices"
	"strings"
)

// nullSalts is enough to reach every partition of most shuffles.
const nullSalts = 4096

// Join writes a join on the relations' keys, whose columns pair up. Its kind is inner, left, right, full, semi or anti.
// With nothing selected, it gives a hash of each row.
func (c Cure) Join(kind string, left, right Relation, selected []string) (Query, error) {
	j, hint := newJoin(kind, left, right, selected), ""
	if err := c.checkJoin(j); err != nil {
		return Query{}, err
	}
	if c.Strategy == shuffle {
		hint = "/*+ MERGE(" + j.left.alias + ") */ "
	}
	switch {
	case c.Salt > 1:
		return j.salted(c, hint)
	case c.Strategy == isolate:
		return j.isolated()
	case c.Strategy == spreadNulls:
		return j.nullsSpread(), nil
	case c.Strategy == broadcast:
		hint = broadcastHint(j.smaller())
	}
	return Query{SQL: j.union(branch{hint: hint, from: j.from(j.kind, j.left.source(""), j.right.source(""))})}, nil
}

// checkJoin refuses a cure that does not suit a join's type, or the place of its heavy keys.
func (c Cure) checkJoin(j *join) error {
	keepsNulls := func(s *side) bool { return s.preserved && s.skew.nullRows > 0 }
	switch {
	case (c.Salt > 1 || c.Strategy == isolate) && j.filters() && j.left.weight() == 0 && j.right.weight() > 0:
		about := "strategy"
		if c.Strategy == "" {
			about = "salt"
		}
		return refuse(about, "the hot key is on the right of a %s join, whose rows only filter the left, "+
			"so no cure can spread them; try a `query` that joins to (%s)", j.kind, j.right.distinctKeys())
	case c.Strategy == broadcast && j.kind == "full":
		return refuse("strategy", "broadcast: a full join keeps both sides' unmatched rows, "+
			"so Spark can broadcast neither; try isolate or salt")
	case c.Strategy == spreadNulls && !j.left.preserved && !j.right.preserved:
		return refuse("strategy",
			"spread_nulls: Spark drops null keys before the shuffle of a %s join, so there are none to spread", j.kind)
	case c.Strategy == spreadNulls && !keepsNulls(j.left) && !keepsNulls(j.right):
		return refuse("strategy", "spread_nulls: null is no heavy key on a side whose unmatched rows this join keeps")
	}
	return nil
}

// smaller is the side to broadcast: the one with fewer rows, or the only one that the join's type allows.
func (j *join) smaller() *side {
	if j.kind == "right" || (j.kind == "inner" && j.left.Rows < j.right.Rows) {
		return j.left
	}
	return j.right
}

func broadcastHint(s *side) string { return "/*+ BROADCAST(" + s.alias + ") */ " }

// fails is the opposite of a test. NOT alone would lose the rows with a null key.
func fails(test string) string { return "(" + test + ") IS NOT TRUE" }

// secondHot finds the keys that are hot on the lighter side alone, and would be the longest task once the
// heavier side is cured. It returns a function that writes the test for them on either side, or nil.
func (j *join) secondHot(heavy *side) func(*side) string {
	const minor = 10 // a key this many times lighter than the heaviest is not worth a second scan
	light := j.other(heavy)
	var own []HotKey
	for _, k := range light.Hot {
		same := func(other HotKey) bool { return !other.Null && slices.Equal(other.Values, k.Values) }
		if !k.Null && k.Rows >= heavy.weight()/minor && !slices.ContainsFunc(heavy.Hot, same) {
			own = append(own, k)
		}
	}
	if own == nil || j.filters() {
		return nil
	}
	hot := skewOf(own, len(light.Key))
	return func(s *side) string { return hot.isHot(s.Key) + " AND " + fails(heavy.skew.isHot(s.Key)) }
}

func everySalt(factor int) string { return fmt.Sprintf("sequence(0, %d)", factor-1) }

// salts writes the salt of a row of one side, and the array of salts that a row of the other is copied to.
func (j *join) salts(c Cure, spread *side) (salt, copies string, notes []string, err error) {
	salt, notes, err = c.saltFor(spread.Relation, hashOf(spread.Columns, c.Salt), spread.preserved)
	if err != nil || c.AllKeys {
		return salt, everySalt(c.Salt), notes, err
	}
	copies = fmt.Sprintf("IF(%s, %s, array(0))", spread.skew.isHot(j.other(spread).Key), everySalt(c.Salt)) // nulls match nothing
	return salt, copies, notes, j.needOneKeyType("salt", "salt", "set `salt_keys: all`")
}

// salted spreads the heavier side over the salts and copies the other side's matching rows
// to each. A copy that met no row would count as unmatched, so the copied side's unmatched rows
// come from a branch of their own. For the other side's own hot keys, the two change places.
func (j *join) salted(c Cure, hint string) (Query, error) {
	spread := j.heavier()
	copied := j.other(spread)
	salt, copies, notes, err := j.salts(c, spread)
	if err != nil {
		return Query{}, err
	}
	var second func(*side) string
	if !c.AllKeys {
		second = j.secondHot(spread)
	}
	spreadFrom, copiedFrom, rest := spread.View(), copied.View(), ""
	if second != nil {
		spreadFrom += " WHERE " + fails(second(spread))
		copiedFrom += " WHERE " + fails(second(copied))
		rest = "SELECT * FROM " + copiedFrom
	}
	if j.filters() && copied.skew.rows > 0 { // one copy of a key filters as well as many
		copiedFrom = "(" + copied.distinctKeys() + ")"
	}
	column := unusedName("salt", spread.Relation, copied.Relation)
	pair := func(s *side, salt, from, copies, copiedFrom string) branch {
		left, right := j.sides(s,
			fmt.Sprintf("SELECT *, %s AS %s FROM %s", salt, column, from),
			fmt.Sprintf("SELECT *, explode(%s) AS %s FROM %s", copies, column, copiedFrom))
		return branch{hint: hint, from: j.from(j.keeping(s), left, right, column)}
	}
	branches := []branch{pair(spread, salt, spreadFrom, copies, copiedFrom)}
	if copied.preserved {
		branches = append(branches, j.unmatched(copied, rest))
	}
	if second != nil {
		notes = append(notes, c.noteAlike(copied.Relation)...)
		from := func(s *side) string { return s.View() + " WHERE " + second(s) }
		branches = append(branches, pair(copied, hashOf(copied.Columns, c.Salt), from(copied), everySalt(c.Salt), from(spread)))
		if spread.preserved {
			branches = append(branches, j.unmatched(spread, spread.where(second(spread))))
		}
	}
	return Query{j.union(branches...), notes}, nil
}

// isolating writes the tests for the heavy side's rows that are set apart, and for their matches.
func (j *join) isolating(heavy *side) (isHeavy, isMatch string, err error) {
	isHeavy, isMatch = heavy.skew.isHeavy(heavy.Key, heavy.preserved), heavy.skew.isHot(j.other(heavy).Key)
	if isHeavy == "false" {
		return "", "", refuse("strategy", "isolate: table %s has no hot key in %s to set apart",
			heavy.Name, commas(Names(heavy.Key)))
	}
	return isHeavy, isMatch, j.needOneKeyType("strategy", isolate, "try salt with `salt_keys: all`")
}

// isolated joins the heavy rows where they lie, against a broadcast of their matches, and the rest as before.
func (j *join) isolated() (Query, error) {
	heavy := j.heavier()
	light := j.other(heavy)
	isHeavy, isMatch, err := j.isolating(heavy)
	if err != nil {
		return Query{}, err
	}
	branches := j.apart(heavy, isHeavy, isMatch)
	ofHeavy, ofLight := fails(isHeavy), fails(isMatch)
	if second := j.secondHot(heavy); second != nil {
		branches = append(branches, j.apart(light, second(light), second(heavy))...)
		ofHeavy, ofLight = ofHeavy+" AND "+fails(second(heavy)), ofLight+" AND "+fails(second(light))
	}
	left, right := j.sides(heavy, heavy.where(ofHeavy), light.where(ofLight))
	branches = append(branches, branch{from: j.from(j.kind, left, right)})
	return Query{j.union(branches...), noteGenerated(heavy.Relation)}, nil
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

// nullSalt scatters a side's rows that have a null key, which match nothing anyway.
func (s *side) nullSalt() string {
	return fmt.Sprintf("IF(%s, %s, 0)", hasNull(s.Key), hashOf(s.Columns, nullSalts))
}

// nullsSpread adds that to the key.
func (j *join) nullsSpread() Query {
	column := unusedName("spread", j.left.Relation, j.right.Relation)
	spread := func(s *side) string {
		return s.source(fmt.Sprintf("SELECT *, %s AS %s FROM %s", s.nullSalt(), column, s.View()))
	}
	return Query{SQL: j.union(branch{from: j.from(j.kind, spread(j.left), spread(j.right), column)})}
}

// needOneKeyType refuses a cure for hot keys where the sides could disagree on which rows have one.
func (j *join) needOneKeyType(about, cure, mend string) error {
	family := func(c Column) string {
		if slices.Contains([]string{"tinyint", "smallint", "int"}, c.Type) {
			return "bigint"
		}
		if strings.HasPrefix(c.Type, "varchar") {
			return "string"
		}
		return c.Type
	}
	for i, l := range j.left.Key {
		if r := j.right.Key[i]; family(l) != family(r) {
			return refuse(about, "%s: %s is %s and %s is %s, so a hot key may be spelt otherwise on each side; "+
				"give them one type, or %s", cure, j.left.qualified(l), l.Type, j.right.qualified(r), r.Type, mend)
		}
	}
	return nil
}
