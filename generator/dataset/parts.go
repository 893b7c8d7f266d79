package dataset

import (
	"maps"
	"math"
	"slices"
	"strings"

	"skewlab/internal/input"
	"skewlab/internal/spelling"
)

const (
	maxParts       = 256
	maxPartColumns = 100_000 // over all of a table's parts
)

// Part is a group of a table's rows, in which some columns have other sources.
type Part struct {
	Name    string
	Share   *input.Share  `yaml:"share"`
	Rows    *input.Count  `yaml:"rows"`
	Columns *input.Node   `yaml:"columns"`
	Hot     []Combination `yaml:"hot"`
	Node    *input.Node   `yaml:"-"`
}

// Pieces returns tables without parts that make up this one, in order: one for each part, or else the table itself.
func (t *Table) Pieces() []*Table {
	if t.pieces == nil {
		return []*Table{t}
	}
	return t.pieces
}

// FilledPieces returns the Pieces that have rows, or the first if none has.
func (t *Table) FilledPieces() []*Table {
	if t.Rows == 0 {
		return t.Pieces()[:1]
	}
	return slices.DeleteFunc(slices.Clone(t.Pieces()), func(piece *Table) bool { return piece.Rows == 0 })
}

// makePieces takes the table's rows as they were before scaling.
func (t *Table) makePieces(written int64) error {
	columns := everyColumn(t)
	if len(t.Parts) == 0 {
		for _, c := range columns {
			c.byPart = []*Column{c}
		}
		return nil
	}
	if n := len(t.Parts); n > maxParts || n*len(columns) > maxPartColumns {
		return t.Node.At("parts").Errorf("%s has %d parts of %d columns; the limits are %d parts, and %d columns over all of them",
			t.Name, n, len(columns), maxParts, maxPartColumns)
	}
	rows, err := t.partRows(written)
	if err != nil {
		return err
	}
	t.Rows = 0
	for i := range t.Parts {
		piece, err := t.newPiece(&t.Parts[i], rows[i])
		if err != nil {
			return err
		}
		t.Rows, t.pieces = t.Rows+piece.Rows, append(t.pieces, piece)
		for j, c := range everyColumn(piece) {
			c.part, columns[j].byPart = t.Parts[i].Name, append(columns[j].byPart, c)
		}
	}
	for _, c := range columns {
		for _, inPart := range c.byPart {
			inPart.byPart = c.byPart
		}
	}
	t.divideHotRows()
	return nil
}

// partRows returns each part's rows. They come to more than the table's if it is too small to give each what it must have.
func (t *Table) partRows(written int64) ([]int64, error) {
	rest := -1
	var shares, fixed float64
	for i, p := range t.Parts {
		switch {
		case p.Share != nil && p.Rows != nil:
			return nil, p.Node.Errorf("part %s has both share and rows; keep one", p.Name)
		case p.Share == nil && p.Rows == nil && rest >= 0:
			return nil, p.Node.Errorf("neither %s nor %s has a share; only one part can take the other rows", t.Parts[rest].Name, p.Name)
		case p.Share == nil && p.Rows == nil:
			rest = i
		}
		shares, fixed = shares+float64(orZero(p.Share)), fixed+float64(orZero(p.Rows))
	}
	node, total := t.Node.At("parts"), shares+fixed/float64(max(written, 1))
	switch {
	case fixed > float64(written):
		return nil, node.Errorf("the parts of %s have %.0f rows, but the table has %d; lower them or add rows", t.Name, fixed, written)
	case written == 0:
		return make([]int64, len(t.Parts)), nil
	case total > 1+rounding || rest < 0 && total < 1-rounding:
		return nil, node.Errorf("the parts of %s add up to %.6g%% of its rows; make that 100%%, "+
			"or leave out one part's share to give it the other rows", t.Name, total*100)
	}
	room := max(float64(t.Rows)-fixed, 0)
	perShare := room / shares
	if rest >= 0 {
		perShare = min(perShare, float64(t.Rows))
	}
	rows, left := make([]int64, len(t.Parts)), int64(room)
	var open []int // the parts that keep at least one row, and that can take or give what rounding leaves
	for i, p := range t.Parts {
		switch {
		case p.Rows != nil:
			rows[i] = int64(*p.Rows)
			continue
		case orZero(p.Share) > 0:
			rows[i] = max(1, int64(math.Round(float64(*p.Share)*perShare)))
		case i == rest && (total < 1-1e-13 || shares == 0 && room > 0):
			rows[i] = 1
		default:
			continue
		}
		left, open = left-rows[i], append(open, i)
	}
	if left > 0 && slices.Contains(open, rest) {
		rows[rest], left = rows[rest]+left, 0
	}
	for left != 0 && len(open) > 0 {
		largest := slices.MaxFunc(open, func(a, b int) int { return int(rows[a] - rows[b]) })
		change := max(left, -rows[largest]/2)
		if change == 0 {
			break
		}
		rows[largest], left = rows[largest]+change, left-change
	}
	return rows, nil
}

// newPiece reads the table again, as if it had only this part's rows and sources.
func (t *Table) newPiece(p *Part, rows int64) (*Table, error) {
	node, columns := without(t.Node, "parts"), t.Node.Get("columns")
	if p.Columns != nil && p.Columns.Kind != input.Map {
		return nil, p.Columns.Errorf("columns takes a map, written `name: ...` for each entry")
	}
	for _, change := range orZero(p.Columns).Items {
		var err error
		if columns, err = replaceColumn(columns, change.Key, change); err != nil {
			return nil, err
		}
	}
	node = with(node, "columns", columns)
	if hot := p.Node.Get("hot"); hot != nil {
		node = with(node, "hot", hot)
	}
	piece := &Table{Name: t.Name, Codec: t.Codec, seed: t.seed, stream: t.Name + "/" + p.Name}
	if err := node.Decode(piece); err != nil {
		return nil, err
	}
	piece.Rows = input.Count(rows)
	if err := piece.checkSchema(); err != nil {
		return nil, err
	}
	for i := range t.Columns {
		if own, changed := t.Columns[i].TypeName(), piece.Columns[i].TypeName(); own != changed {
			return nil, p.Columns.At(t.Columns[i].Name).Errorf("part %s makes %s %s, but it is %s; a part keeps a column's type",
				p.Name, t.Columns[i].Name, changed, own)
		}
	}
	return piece, nil
}

// without and with copy a map but not its items, since the scaler knows a count by its node.
func without(n *input.Node, key string) *input.Node {
	changed := *n
	changed.Items = slices.DeleteFunc(slices.Clone(n.Items), func(item *input.Node) bool { return item.Key == key })
	return &changed
}

func with(n *input.Node, key string, value *input.Node) *input.Node {
	if value.Key != key {
		value = new(*value)
		value.Key = key
	}
	changed := *n
	changed.Items = slices.Clone(n.Items)
	if i := slices.Index(n.Items, n.Get(key)); i >= 0 {
		changed.Items[i] = value
	} else {
		changed.Items = append(changed.Items, value)
	}
	return &changed
}

// replaceColumn returns columns, or a struct's fields, with a change to the one at path.
func replaceColumn(columns *input.Node, path string, change *input.Node) (*input.Node, error) {
	if old := columns.Get(path); old != nil {
		changed, err := keepType(old, change)
		if err != nil {
			return nil, err
		}
		return with(columns, path, changed), nil
	}
	unknown := change.Errorf("a part can change only its table's columns, and none is named %q; %s",
		path, spelling.Suggest(path, columns.Keys()))
	for _, old := range columns.Items {
		if rest, ok := strings.CutPrefix(path, old.Key+"."); ok && old.Get("fields") != nil {
			fields, err := replaceColumn(old.Get("fields"), rest, change)
			if err == nil {
				return with(columns, old.Key, with(old, "fields", fields)), nil
			}
			unknown = err
		}
	}
	return nil, unknown
}

// keepType returns change with the type of old, and with whatever is inside old that it does not give.
func keepType(old, change *input.Node) (_ *input.Node, err error) {
	if change.Kind != input.Map {
		return nil, change.Errorf("%s takes a source and its options, as in {values: [1, 2]}", change.Key)
	}
	ownType := change.Get("type") != nil
	for _, kept := range old.Items {
		given := change.Get(kept.Key)
		switch kept.Key {
		case "type", "precision", "scale":
			if ownType || given != nil {
				continue
			}
		case "length":
			if given != nil {
				continue
			}
		case "element", "key", "value":
			if given != nil {
				kept, err = keepType(kept, given)
			}
		case "fields":
			if given != nil && given.Kind != input.Map {
				continue // decoding refuses it
			}
			for i := 0; given != nil && i < len(given.Items) && err == nil; i++ {
				kept, err = replaceColumn(kept, given.Items[i].Key, given.Items[i])
			}
		default:
			continue
		}
		if err != nil {
			return nil, err
		}
		change = with(change, kept.Key, kept)
	}
	return change, nil
}

// divideHotRows shares out a hot key that the table gives in rows among the parts that have it, so that it keeps that number.
func (t *Table) divideHotRows() {
	counts, weights := map[*input.Node][]*input.Count{}, map[*input.Node][]float64{}
	for _, piece := range t.pieces {
		add := func(node *input.Node, rows *input.Count) {
			if rows != nil {
				counts[node], weights[node] = append(counts[node], rows), append(weights[node], float64(piece.Rows))
			}
		}
		for _, h := range piece.Hot {
			add(h.Node, h.Rows)
		}
		for _, c := range everyColumn(piece) {
			for _, h := range slices.Concat(c.Hot, orZero(c.length).Hot) {
				add(h.Node, h.Rows)
			}
		}
	}
	for node, copies := range counts {
		for i, rows := range Divide(int64(*copies[0]), weights[node]) {
			*copies[i] = input.Count(rows)
		}
	}
}

// keysOfEarlierParts returns how far the sequences of earlier parts have counted from c's start.
func (c *Column) keysOfEarlierParts(s *scaler) (int64, error) {
	for _, earlier := range slices.Backward(c.byPart[:max(slices.Index(c.byPart, c), 0)]) {
		if earlier.Sequence == nil {
			continue
		}
		if err := earlier.resolve(s); err != nil {
			return 0, err
		}
		if m := &earlier.domain; m.origin == c.domain.origin {
			return (m.first-m.origin)/m.step + int64(m.size), nil
		}
	}
	return 0, nil
}

// sumParts gives the table's own columns and combinations the counts of all its parts.
func (t *Table) sumParts() {
	if t.pieces == nil {
		return
	}
	for _, c := range everyColumn(t) {
		var hot []Hot
		for _, inPart := range c.byPart {
			c.Count, c.TailCount = c.Count+inPart.Count, c.TailCount+inPart.TailCount
			c.NullCount, c.UnmatchedCount = c.NullCount+inPart.NullCount, c.UnmatchedCount+inPart.UnmatchedCount
			hot = append(hot, inPart.Hot...)
		}
		c.Hot = nil
		c.addHot(hot)
	}
	t.Hot = nil
	for _, piece := range t.pieces {
		for _, h := range piece.Hot {
			if i := slices.IndexFunc(t.Hot, func(other Combination) bool { return maps.Equal(other.Texts, h.Texts) }); i >= 0 {
				t.Hot[i].Count += h.Count
			} else {
				t.Hot = append(t.Hot, h)
			}
		}
	}
}

// Nullable says whether the column has a null in any part, since all of a table's files have one schema.
func (c *Column) Nullable() bool {
	return slices.ContainsFunc(c.byPart, func(c *Column) bool { return c.NullCount > 0 })
}

// Unique says whether every row has a key of its own.
func (c *Column) Unique() bool {
	return !slices.ContainsFunc(c.byPart, func(inPart *Column) bool {
		repeats := inPart.Sequence == nil || inPart.domain.size != uint64(inPart.Count) || len(inPart.Hot) > 0
		return repeats || inPart.domain.origin != c.byPart[0].domain.origin
	})
}
