package dataset

import (
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"slices"

	"skewlab/internal/input"
)

// KeyCount is a key over one or more columns, with its rows.
type KeyCount struct {
	Values []string `json:"values"`          // one a column, as text that Spark can CAST to its type; binary in hex; "" for a null
	Null   bool     `json:"null"`            // some column is null, so the key joins with nothing
	Nulls  []bool   `json:"nulls,omitempty"` // which columns are, if Null
	Rows   int64    `json:"rows"`
	Exact  bool     `json:"exact"` // else Rows is what chance gives on average
}

// HeavyKeys returns up to most keys that are clearly heavier than the typical one, heaviest first.
// It returns none if a column is unknown.
func (t *Table) HeavyKeys(columns []string, most int) []KeyCount {
	models := t.keyModels(columns)
	if models == nil || most <= 0 {
		return nil
	}
	typical := models.typicalRows()
	var heavy []KeyCount
	for _, k := range models.likeliest(min(most, maxListedKeys)) {
		// Three standard deviations more, so that a key which is merely lucky is not listed.
		if k.rows > 2*typical+3*math.Sqrt(typical) && len(heavy) < most {
			heavy = append(heavy, k.count())
		}
	}
	return heavy
}

// TypicalRows returns about how many rows the median key has, or 0 if a column is unknown.
func (t *Table) TypicalRows(columns []string) int64 {
	if models := t.keyModels(columns); models != nil {
		return int64(math.Round(min(models.typicalRows(), math.MaxInt64/2)))
	}
	return 0
}

// TopShare returns the share of the rows that a column's commonest value has, null included.
// It is 0 where values never repeat, and for a nested column.
func (t *Table) TopShare(column string) float64 {
	if top := t.keyModels([]string{column}).likeliest(1); len(top) > 0 {
		return top[0].rows / float64(t.Rows)
	}
	return 0
}

const maxListedKeys = 500_000

// keyModels has a model for each of a table's pieces. Each has codes of its own, so a key is translated between them.
type keyModels []*keyModel

// tableKey is a key in the codes of one piece, with its rows in the whole table.
type tableKey struct {
	weightedKey
	model *keyModel
	exact bool
}

// keyModels is nil if a column is unknown or nested.
func (t *Table) keyModels(columns []string) (models keyModels) {
	unknown := func(name string) bool { return t.Column(name) == nil || t.Column(name).Nested() }
	if len(columns) == 0 || slices.ContainsFunc(columns, unknown) {
		return nil
	}
	for _, piece := range t.FilledPieces() {
		m := piece.keyModel(columns)
		m.weight = float64(max(piece.Rows, 1)) / float64(max(t.Rows, 1))
		models = append(models, m)
	}
	return models
}

// total adds the rows that the other pieces have of m's key.
func (models keyModels) total(m *keyModel, k weightedKey) tableKey {
	sum := tableKey{k, m, m.exact(k.codes)}
	for _, other := range models {
		if other == m {
			continue
		}
		if codes, ok := m.translate(k.codes, other); ok {
			rows := other.rows(codes)
			sum.rows, sum.exact = sum.rows+rows, sum.exact && (rows == 0 || other.exact(codes))
		}
	}
	return sum
}

// likeliest returns up to most keys, heaviest first.
func (models keyModels) likeliest(most int) []tableKey {
	var keys []tableKey
	seen := map[string]bool{}
	listed := most
	if len(models) > 1 {
		listed += 20 // the table's heaviest key may lead in no piece
	}
	for _, m := range models {
		for _, k := range m.likeliest(listed, true) {
			count := tableKey{weightedKey: k, model: m}.count()
			if id := fmt.Sprintf("%q %v", count.Values, count.Nulls); len(models) == 1 || !seen[id] {
				seen[id], keys = true, append(keys, models.total(m, k))
			}
		}
	}
	slices.SortStableFunc(keys, func(a, b tableKey) int { return cmp.Compare(b.rows, a.rows) })
	return keys[:min(len(keys), most)]
}

// typicalRows is the rows of the median key of the piece that has the most keys.
func (models keyModels) typicalRows() float64 {
	var typical, most float64
	for _, m := range models {
		k := m.median()
		if keys := float64(m.table.Rows) / max(k.rows, 1); keys >= most {
			most, typical = keys, k.rows
			if k.rows > 0 {
				typical = models.total(m, k).rows
			}
		}
	}
	return max(typical, 1)
}

// keyModel knows how many rows of a piece hold any key of some columns, without making the rows.
// Inside a class, and in the rows outside all classes, columns are independent.
type keyModel struct {
	table   *Table
	weight  float64 // its share of the whole table's rows
	columns []*Source
	parts   []keyPart
	drawn   []float64           // for each column, the rows to which no class gives a value
	hot     []map[string]uint64 // for each column, the codes of its hot keys by their text
}

// keyPart is a class, or the rows outside all of them.
type keyPart struct {
	rows  float64
	given map[int]uint64 // codes, by place in columns
}

// weightedKey has a code for each column.
type weightedKey struct {
	codes []uint64
	rows  float64
}

func (t *Table) keyModel(columns []string) *keyModel {
	m := &keyModel{table: t}
	m.columns, _ = t.Sources(columns)
	for _, s := range m.columns {
		hot := map[string]uint64{}
		for i, h := range s.Hot {
			hot[h.Text] = s.Draws.Free + uint64(i)
		}
		m.drawn, m.hot = append(m.drawn, float64(t.Rows)), append(m.hot, hot)
	}
	m.parts = []keyPart{{rows: float64(t.Rows)}}
	for i, class := range t.classes {
		part := keyPart{float64(class.rows), map[int]uint64{}}
		for c, s := range m.columns {
			if code, ok := s.Draws.Given[i]; ok {
				part.given[c] = code
				m.drawn[c] -= part.rows
			}
		}
		if len(part.given) > 0 {
			m.parts[0].rows -= part.rows
			m.parts = append(m.parts, part)
		}
	}
	return m
}

// drawnRows is how many rows draw a code, on average.
func (s *Source) drawnRows(code uint64) float64 {
	d := &s.Draws
	switch {
	case code >= d.Free:
		return float64(d.Exact[code-d.Free])
	case code >= d.Free-d.Spare:
		return float64(d.Unmatched) / float64(d.Spare)
	case s.CurrentOf != nil:
		return float64([]int64{s.Count - s.current, s.current}[code])
	case d.Ranges != nil:
		var rows float64
		for _, r := range d.Ranges {
			if code >= r.First && code < r.End {
				rows += float64(r.Rows) / float64(r.End-r.First)
			}
		}
		return rows
	case d.Zipf != nil:
		return float64(s.TailCount) * d.Zipf.Share(code)
	}
	return float64(s.TailCount) / float64(d.Free-d.Spare)
}

func (m *keyModel) share(column int, code uint64) float64 {
	return m.columns[column].drawnRows(code) / max(m.drawn[column], 1)
}

// rows is how many rows hold a key, on average.
func (m *keyModel) rows(codes []uint64) (sum float64) {
	for _, part := range m.parts {
		rows := part.rows
		for c, code := range codes {
			if given, ok := part.given[c]; !ok {
				rows *= m.share(c, code)
			} else if given != code {
				rows = 0
				break
			}
		}
		sum += rows
	}
	return sum
}

// exact says whether the key is a hot key, a null or a hot combination.
func (m *keyModel) exact(codes []uint64) bool {
	if len(codes) == 1 {
		return codes[0] >= m.columns[0].Draws.Free
	}
	return len(codes) == len(m.table.combinedColumns()) && slices.ContainsFunc(m.parts, func(part keyPart) bool {
		for c, code := range codes {
			if given, ok := part.given[c]; !ok || given != code {
				return false
			}
		}
		return true
	})
}

// median is the key made of each column's median value.
func (m *keyModel) median() weightedKey {
	k := weightedKey{rows: float64(m.table.Rows)}
	for c, s := range m.columns {
		code := (s.Draws.Free - s.Draws.Spare) / 2
		if s.Draws.Free <= uint64(len(s.Hot))+1 {
			if all := m.values(c, 2*len(s.Hot)+2, true); len(all) > 0 {
				code = all[len(all)/2].codes[0]
			}
		}
		k.codes, k.rows = append(k.codes, code), k.rows*m.share(c, code)
	}
	return k
}

func heaviest(keys []weightedKey, most int) []weightedKey {
	slices.SortStableFunc(keys, func(a, b weightedKey) int { return cmp.Compare(b.rows, a.rows) })
	return keys[:min(len(keys), most)]
}

// values returns a column's likeliest codes, each with its share in place of rows. Of a tail that is longer than most,
// it lists only the head of a Zipf, or else nothing, unless fill asks for a full list.
func (m *keyModel) values(column, most int, fill bool) []weightedKey {
	s := m.columns[column]
	var values []weightedKey
	add := func(first, n uint64) {
		for code := first; code < first+n; code++ {
			if share := m.share(column, code); share > 0 {
				values = append(values, weightedKey{[]uint64{code}, share})
			}
		}
	}
	d, limit := &s.Draws, uint64(most)
	add(d.Free, uint64(len(d.Exact)))
	switch {
	case s.domain.kind != numbered:
	case d.Ranges != nil && d.Free > limit:
		var next uint64 // ranges ascend, and may overlap
		for _, r := range d.Ranges {
			if first := max(r.First, next); first < r.End && (fill || r.End-r.First <= limit) {
				next = min(r.End, first+limit)
				add(first, next-first)
			}
		}
		if fill {
			add(d.Free-d.Spare, min(d.Spare, limit))
		}
	case fill || d.Free <= limit:
		add(0, min(d.Free-d.Spare, limit))
		add(d.Free-d.Spare, min(d.Spare, limit))
	case d.Zipf != nil:
		add(0, min(d.Free-d.Spare, limit/25))
	}
	return heaviest(values, most)
}

// likeliest returns up to most keys, heaviest first.
func (m *keyModel) likeliest(most int, fill bool) []weightedKey {
	var values [][]weightedKey
	for c := range m.columns {
		values = append(values, m.values(c, most, fill))
	}
	var all []weightedKey
	seen := map[string]bool{}
	for _, part := range m.parts {
		// A class gets keys by its share of the rows, and at least 1000, since any class may hold the heaviest.
		limit := max(min(most, 1000), int(float64(most)*part.rows/float64(max(m.table.Rows, 1))))
		keys := []weightedKey{{rows: part.rows}}
		for c, next := range values {
			if code, ok := part.given[c]; ok {
				next = []weightedKey{{[]uint64{code}, 1}}
			}
			var longer []weightedKey
			for i, k := range keys {
				// Both lists are sorted, so key i with value j ranks below i*j others, and may be past the limit.
				for _, v := range next[:min(len(next), limit/(i+1))] {
					longer = append(longer, weightedKey{append(slices.Clip(k.codes), v.codes[0]), k.rows * v.rows})
				}
			}
			keys = heaviest(longer, limit)
		}
		if len(m.parts) == 1 {
			return keys
		}
		for _, k := range keys {
			if id := keyID(k.codes); !seen[id] {
				seen[id] = true
				all = append(all, weightedKey{k.codes, m.rows(k.codes)})
			}
		}
	}
	return heaviest(all, most)
}

func keyID(codes []uint64) string {
	id := make([]byte, 0, 32)
	for _, code := range codes {
		id = binary.AppendUvarint(id, code)
	}
	return string(id)
}

func (k tableKey) count() KeyCount {
	m := k.model
	count := KeyCount{Values: make([]string, len(k.codes)), Rows: math.MaxInt64, Exact: k.exact}
	if k.rows < math.MaxInt64 {
		count.Rows = int64(math.Round(k.rows))
	}
	for c, code := range k.codes {
		if code != m.columns[c].NullCode() {
			if count.Values[c] = m.columns[c].text(code); m.columns[c].Type == Binary {
				count.Values[c] = hex.EncodeToString([]byte(count.Values[c]))
			}
			continue
		}
		if !count.Null {
			count.Null, count.Nulls = true, make([]bool, len(k.codes))
		}
		count.Nulls[c] = true
	}
	return count
}

// text spells any code but null's.
func (s *Source) text(code uint64) string {
	m := &s.domain
	switch {
	case code >= s.Draws.Free:
		return s.Hot[code-s.Draws.Free].Text
	case m.kind == payload:
		return string(m.appendPayloads(nil, []uint64{code}, min(m.bytes, 64))[4:]) // enough to tell it from any other
	case s.IsText():
		return string(m.appendKey(nil, code))
	}
	var word [1]uint64
	s.FillWords(word[:], []uint64{code})
	return s.wordText(word[0])
}

// code undoes text, for a hot key or a numbered value.
func (m *keyModel) code(column int, text string) (uint64, bool) {
	s := m.columns[column]
	var word uint64
	if !s.IsText() {
		var err error
		if word, err = s.parseWord(&input.Node{Text: text}); err != nil {
			return 0, false
		}
		text = s.wordText(word)
	}
	if code, ok := m.hot[column][text]; ok || s.domain.kind != numbered {
		return code, ok
	}
	ordinal, ok := s.ordinalOf(text, word)
	code, free := s.domain.code(ordinal)
	return code, ok && free
}
