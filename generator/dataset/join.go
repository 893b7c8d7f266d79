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
	l, r := left.keyModels(leftKey), right.keyModels(rightKey)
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
func (models keyModels) probe(others keyModels, self bool) (p joinSide) {
	var theirs []tableKey
	for _, other := range others {
		for _, k := range other.likeliest(other.listed(), false) {
			theirs = append(theirs, tableKey{weightedKey: k, model: other})
		}
	}
	var most float64
	for i, m := range models {
		var itself *keyModel
		if self {
			itself = others[i]
		}
		keys := m.likeliest(m.listed(), false)
		for _, k := range theirs {
			if codes, ok := k.model.translate(k.codes, m); ok && !m.hasNull(codes) {
				keys = append(keys, weightedKey{codes, m.rows(codes)})
			}
		}
		if top := m.probe(&p, keys, others, itself); top.codes != nil {
			rows, _, exact := m.matches(top.codes, others, itself)
			if k := models.total(m, top); k.rows*rows > most {
				most = k.rows * rows
				k.rows, k.exact = max(most, 1), k.exact && exact
				p.top = k.count()
			}
		}
	}
	return p
}

// listed is how many of the piece's keys a join counts one by one.
func (m *keyModel) listed() int { return max(200, int(5000*m.weight)) }

// probe adds one piece's rows to p: those of keys, and the rest by a sample. It returns the key with the most output.
func (m *keyModel) probe(p *joinSide, keys []weightedKey, others keyModels, itself *keyModel) (top weightedKey) {
	counted := map[string]bool{}
	rest, most := float64(m.table.Rows), 0.0
	add := func(k weightedKey, weight float64) (hit bool) {
		rows, none, _ := m.matches(k.codes, others, itself)
		p.matched += weight * rows
		p.unmatched += weight * none
		if output := k.rows * rows; output > most {
			most, top = output, k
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
			p.hits += m.weight / float64(len(sample))
		}
	}
	return top
}

// matches returns the other side's rows for a row with this key, and the odds that it has none.
// In a join of a table with itself, itself is this piece among the others.
func (m *keyModel) matches(codes []uint64, others keyModels, itself *keyModel) (sum, none float64, exact bool) {
	none, exact = 1, true
	if m.hasNull(codes) {
		return 0, none, exact
	}
	for _, other := range others {
		if other == itself {
			rows := m.rows(codes)
			if !m.exact(codes) && !m.inOrder(codes) {
				rows++ // the row itself
			}
			sum, none, exact = sum+max(rows, 1), 0, exact && m.exact(codes)
			continue
		}
		theirs, ok := m.translate(codes, other)
		if !ok {
			continue
		}
		rows := other.rows(theirs)
		sum += rows
		if known := other.exact(theirs); known || other.inOrder(theirs) {
			none *= max(0, 1-rows)
			exact = exact && (known || len(codes) == 1 && other.columns[0].Draws.Tail == 0)
		} else {
			none, exact = none*math.Exp(-rows), false
		}
	}
	return sum, none, exact
}

func (m *keyModel) hasNull(codes []uint64) bool {
	for c, code := range codes {
		if code == m.columns[c].NullCode() {
			return true
		}
	}
	return false
}

// inOrder says whether part of the key comes from a sequence, so that its rows are not left to chance.
func (m *keyModel) inOrder(codes []uint64) bool {
	for c, code := range codes {
		if d := &m.columns[c].Draws; d.InOrder && code < d.Free {
			return true
		}
	}
	return false
}

// translate returns the other piece's codes for a key, if it can occur there.
func (m *keyModel) translate(codes []uint64, other *keyModel) ([]uint64, bool) {
	theirs, ok := make([]uint64, len(codes)), true
	for c := 0; ok && c < len(codes); c++ {
		if codes[c] == m.columns[c].NullCode() {
			theirs[c] = other.columns[c].NullCode()
			continue
		}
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
		a.first == b.first && a.spellsLike(b)
	if !alike || code >= s.Draws.Free {
		return 0, false
	}
	ordinal, inside := b.ordinalAt(a.offset(a.ordinal(code)))
	code, free := b.code(ordinal)
	return code, inside && free
}

// sample returns the keys of short stretches of rows, spread evenly through the table.
func (m *keyModel) sample() [][]uint64 {
	const stretchRows = 128
	stretches, width := max(16, int(128*m.weight)), len(m.columns)
	keys, room := make([][]uint64, 0, stretches*stretchRows), make([]uint64, stretches*stretchRows*width)
	cursors := make([]draw.Cursor, len(m.columns))
	var codes [stretchRows]uint64
	for i := range int64(stretches) {
		part := Span{0, int64(m.table.Rows)}.Part(i, int64(stretches))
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
