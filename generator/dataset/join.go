package dataset

import (
	"math"
	"slices"
	"sync"

	"skewlab/generator/draw"
)

// JoinEstimate is the size of an equi-join. Heavy keys are counted one by one, and the others
// judged by a sample of the rows.
type JoinEstimate struct {
	Matched        float64  // rows of the inner join
	LeftUnmatched  float64  // left rows with no match, nulls included
	RightUnmatched float64  // and right ones
	Top            KeyCount // the key that gives the most output; Rows is that number, saturating
}

// JoinRows estimates a join without making the data. It is zero if a column is unknown.
func JoinRows(left *Table, leftKey []string, right *Table, rightKey []string) JoinEstimate {
	l, r := left.keyModel(leftKey), right.keyModel(rightKey)
	if l == nil || r == nil || len(leftKey) != len(rightKey) {
		return JoinEstimate{}
	}
	self := left == right && slices.Equal(leftKey, rightKey)
	var fromRight joinSide
	var other sync.WaitGroup
	other.Go(func() { fromRight = r.probe(l, self) })
	fromLeft := l.probe(r, self)
	other.Wait()
	e := JoinEstimate{
		Matched: fromLeft.matched, Top: fromLeft.top,
		LeftUnmatched: fromLeft.unmatched, RightUnmatched: fromRight.unmatched,
	}
	// A sample of a large table may miss every key of a small one, so trust the side whose sample matched more.
	if fromRight.hits > fromLeft.hits {
		e.Matched = fromRight.matched
	}
	return e
}

// joinSide is a join as seen from one side.
type joinSide struct {
	matched, unmatched float64
	hits               float64 // the share of the sample that the other side could hold
	top                KeyCount
}

// probe estimates how this table's rows match the other's. self says that both are one table, joined on one key.
func (m *keyModel) probe(other *keyModel, self bool) (p joinSide) {
	const listed = 5000
	// matches returns the other side's rows for a row with this key, and the odds that it has none.
	matches := func(codes []uint64) (rows, none float64, exact bool) {
		theirs, ok := m.translate(codes, other)
		switch {
		case self && !m.hasNull(codes):
			rows = m.rows(codes)
			if !m.exact(codes) && !m.unique(codes) {
				rows++ // the row itself
			}
			return max(rows, 1), 0, m.exact(codes)
		case !ok:
			return 0, 1, true
		}
		rows = other.rows(theirs)
		exact = other.exact(theirs)
		if exact || other.unique(theirs) {
			return rows, max(0, 1-rows), exact || len(codes) == 1
		}
		return rows, math.Exp(-rows), false
	}

	keys := m.likeliest(listed, false)
	for _, k := range other.likeliest(listed, false) {
		if codes, ok := other.translate(k.codes, m); ok {
			keys = append(keys, weightedKey{codes, m.rows(codes)})
		}
	}
	counted := map[string]bool{}
	rest, most := float64(m.table.Rows), 0.0
	add := func(k weightedKey, weight float64) (hit bool) {
		rows, none, exact := matches(k.codes)
		p.matched += weight * rows
		p.unmatched += weight * none
		if output := k.rows * rows; output > most {
			most, p.top = output, m.count(weightedKey{k.codes, max(output, 1)})
			p.top.Exact = p.top.Exact && exact
		}
		return rows > 0
	}
	for _, k := range keys {
		if id := keyID(k.codes); !counted[id] {
			counted[id] = true
			rest -= k.rows
			add(k, k.rows)
		}
	}
	sample := slices.DeleteFunc(m.sample(), func(codes []uint64) bool { return counted[keyID(codes)] })
	for _, codes := range sample {
		hit := add(weightedKey{codes, m.rows(codes)}, max(rest, 0)/float64(len(sample)))
		if hit {
			p.hits += 1 / float64(len(sample))
		}
	}
	return p
}

func (m *keyModel) hasNull(codes []uint64) bool {
	for c, code := range codes {
		if code == m.columns[c].NullCode() {
			return true
		}
	}
	return false
}

// unique says whether part of the key comes from a sequence, so that one row at most holds it.
func (m *keyModel) unique(codes []uint64) bool {
	for c, code := range codes {
		if d := &m.columns[c].Draws; d.InOrder && code < d.Free {
			return true
		}
	}
	return false
}

// translate returns the other table's codes for a key, if it can match there.
func (m *keyModel) translate(codes []uint64, other *keyModel) ([]uint64, bool) {
	theirs, ok := make([]uint64, len(codes)), !m.hasNull(codes)
	for c := 0; ok && c < len(codes); c++ {
		theirs[c], ok = m.columns[c].sameCode(codes[c], other.columns[c])
		if !ok {
			theirs[c], ok = other.code(c, m.columns[c].text(codes[c]))
		}
	}
	return theirs, ok
}

// sameCode is translate's quick way, for a key that is hot in neither of two columns that number their values alike.
func (s *Source) sameCode(code uint64, other *Source) (uint64, bool) {
	a, b := &s.domain, &other.domain
	alike := a.kind == numbered && b.kind == numbered && s.Type == other.Type && s.Scale == other.Scale &&
		a.first == b.first && a.step == b.step && a.prefix == b.prefix
	if !alike || code >= s.Draws.Free {
		return 0, false
	}
	return b.code(a.ordinal(code))
}

// sample returns the keys of short stretches of rows, spread evenly through the table.
func (m *keyModel) sample() [][]uint64 {
	const stretches, stretchRows = 128, 128
	width := len(m.columns)
	keys, room := make([][]uint64, 0, stretches*stretchRows), make([]uint64, stretches*stretchRows*width)
	cursors := make([]draw.Cursor, len(m.columns))
	var codes [stretchRows]uint64
	for i := range int64(stretches) {
		part := Span{0, int64(m.table.Rows)}.Part(i, stretches)
		n := min(part.Rows(), stretchRows)
		for range n {
			keys, room = append(keys, room[:width:width]), room[width:]
		}
		rows := keys[len(keys)-int(n):]
		for c, s := range m.columns {
			cursors[c].Fill(codes[:n], &s.Draws, part.First+(part.Rows()-n)/2)
			for row := range rows {
				rows[row][c] = codes[row]
			}
		}
	}
	return keys
}
