package twin

import (
	"cmp"
	"slices"

	"skewlab/generator/census"
	"skewlab/generator/profile"
)

// key is what one table is joined or grouped by.
type key struct {
	table       *table
	expressions []int
	columns     []*column // one for each expression
	carrier     int       // the place of the column that stands for them all in the twin
	joins       bool
	class       *class
}

// class is the keys that the job sets equal, directly or through others.
type class struct {
	keys   []*key
	counts census.KeyCounts
}

// pair is two expressions that a join sets equal, each of one column.
type pair struct{ left, right int }

func (m *maker) columnOf(expression int) *column {
	if e := m.job.Expressions[expression]; len(e.Columns) == 1 && m.fillable(expression) {
		return m.columns[e.Columns[0]]
	}
	return nil
}

// findKeys gives each column at most one key to carry. Joins on one column come first, and groups last.
func (m *maker) findKeys() {
	type edge struct {
		Place
		pairs []pair
	}
	var edges []edge
	for _, join := range m.job.Joins {
		between := map[[2]*table]int{}
		for i := range join.Left {
			left, right := m.columnOf(join.Left[i]), m.columnOf(join.Right[i])
			if left == nil || right == nil {
				m.notef(join.Place, "%s", gapTexts["key"])
				continue
			}
			tables := [2]*table{left.table, right.table}
			if _, known := between[tables]; !known {
				between[tables], edges = len(edges), append(edges, edge{Place: join.Place})
			}
			edges[between[tables]].pairs = append(edges[between[tables]].pairs, pair{join.Left[i], join.Right[i]})
		}
	}
	slices.SortStableFunc(edges, func(a, b edge) int { return len(a.pairs) - len(b.pairs) })
	for _, e := range edges {
		m.addJoin(e.Place, e.pairs)
	}
	for _, group := range m.job.Groups {
		m.addGroup(group)
	}
}

func (m *maker) newKey(expressions []int, carrier int) *key {
	k := &key{expressions: expressions, carrier: carrier}
	for _, e := range expressions {
		k.columns = append(k.columns, m.columnOf(e))
	}
	k.table, k.class = k.columns[0].table, &class{keys: []*key{k}}
	m.classes = append(m.classes, k.class)
	return k
}

// carry gives the key of some expressions, and has one column carry it.
func (m *maker) carry(expressions []int, carrier int) *key {
	c := m.columnOf(expressions[carrier])
	if c.key != nil {
		return c.key
	}
	c.key = m.newKey(expressions, carrier)
	for _, other := range c.key.columns {
		if other != c {
			other.pin()
		}
	}
	return c.key
}

func (c *column) pin() {
	value := c.ruler().spell(1)
	if c.Type == "boolean" {
		value = "true"
	}
	c.pinned, c.entry.Source = true, []string{listed(profile.Scalar(value))}
}

func (m *maker) unite(a, b *key) {
	a.joins, b.joins = true, true
	if gone := b.class; gone != a.class {
		for _, k := range gone.keys {
			k.class = a.class
		}
		a.class.keys = append(a.class.keys, gone.keys...)
		m.classes = slices.DeleteFunc(m.classes, func(c *class) bool { return c == gone })
	}
}

func sides(pairs []pair) (left, right []int) {
	for _, p := range pairs {
		left, right = append(left, p.left), append(right, p.right)
	}
	return left, right
}

// addJoin has the most varied pair of a composite key carry it, and pins the others. That would spoil a column
// which another join needs, so such a key is a cross.
func (m *maker) addJoin(at Place, pairs []pair) {
	left, right := sides(pairs)
	taken := func(expression int, side []int) bool {
		c := m.columnOf(expression)
		return c.key != nil && !slices.Equal(c.key.expressions, side) || c.pinned && m.carrierOf(side) == nil
	}
	free := slices.DeleteFunc(slices.Clone(pairs), func(p pair) bool { return taken(p.left, left) || taken(p.right, right) })
	variety := func(a, b pair) int {
		return cmp.Compare(m.columnOf(a.left).stats.Distinct, m.columnOf(b.left).stats.Distinct)
	}
	if len(pairs) == 1 || len(free) == len(pairs) {
		carrier := slices.Index(pairs, slices.MaxFunc(pairs, variety))
		if known := cmp.Or(m.carrierOf(left), m.carrierOf(right)); known != nil && len(pairs) > 1 {
			carrier = known.carrier
		}
		m.unite(m.carry(left, carrier), m.carry(right, carrier))
		return
	}
	m.notef(at, "a join's composite key shares columns with other keys, so only its number of matches is aimed at")
	x := cross{}
	for _, p := range pairs {
		if len(free) > 0 && p == slices.MaxFunc(free, variety) {
			x.spare = [2]*column{m.columnOf(p.left), m.columnOf(p.right)}
		} else if a, b := m.carry([]int{p.left}, 0), m.carry([]int{p.right}, 0); len(a.columns)+len(b.columns) == 2 {
			m.unite(a, b)
			x.others = append(x.others, [2]*key{a, b})
		}
	}
	if len(free) > 0 {
		x.whole = [2]*key{m.newKey(left, -1), m.newKey(right, -1)}
		m.unite(x.whole[0], x.whole[1])
		m.crosses = append(m.crosses, x)
	}
}

func (m *maker) carrierOf(expressions []int) *key {
	for _, e := range expressions {
		if k := m.columnOf(e).key; k != nil && slices.Equal(k.expressions, expressions) {
			return k
		}
	}
	return nil
}

// addGroup takes plain columns of one table that nothing else has claimed.
func (m *maker) addGroup(expressions []int) {
	carrier := 0
	for i, e := range expressions {
		c := m.columnOf(e)
		isSpare := func(x cross) bool { return slices.Contains(x.spare[:], c) }
		if c == nil || c.key != nil || c.pinned || slices.ContainsFunc(m.crosses, isSpare) ||
			c.table != m.columnOf(expressions[0]).table {
			return
		}
		if c.stats.Distinct > m.columnOf(expressions[carrier]).stats.Distinct {
			carrier = i
		}
	}
	if c := m.columnOf(expressions[carrier]); c.isText() || c.isWhole() || c.Type == "date" {
		m.carry(expressions, carrier)
	}
}

func (c *column) isWhole() bool {
	return slices.Contains([]string{"tinyint", "smallint", "int", "bigint"}, c.Type)
}

// cross is a join on several columns that are drawn apart. Its spare pair gets as many values as make the rows match
// as often as they really do.
type cross struct {
	whole  [2]*key
	spare  [2]*column
	others [][2]*key
}

// meeting is the chance that a row of one key and a row of another are equal.
func meeting(keys [2]*key) float64 {
	var matches float64
	for _, g := range keys[0].class.counts.Groups {
		matches += keys[0].rowsIn(g.Rows) * keys[1].rowsIn(g.Rows) / float64(g.Keys)
	}
	return matches / float64(max(keys[0].table.summary.Rows, 1)) / float64(max(keys[1].table.summary.Rows, 1))
}

func (x cross) fill() {
	values := 1 / max(meeting(x.whole), 1e-18)
	for _, keys := range x.others {
		values *= meeting(keys)
	}
	for _, c := range x.spare {
		if o, ok := c.made(c.ruler().source(span{1, max(min(values+0.5, 1e9), 1)})...); ok {
			c.entry.Source = o.source
		}
	}
}

// firstMember is the number of a key's first part among its class's members.
func (k *key) firstMember() (n int) {
	for _, other := range k.class.keys[:slices.Index(k.class.keys, k)] {
		n += len(other.table.parts)
	}
	return n
}

// rowsIn adds up a key's parts, in a list with a number for each member.
func (k *key) rowsIn(rows []int64) (sum float64) {
	for _, n := range rows[k.firstMember():][:len(k.table.parts)] {
		sum += float64(n)
	}
	return sum
}
