package dataset

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"skewlab/generator/draw"
	"skewlab/internal/input"
	"skewlab/internal/spelling"
)

// findTargets finds the column that each reference names.
func (d *Dataset) findTargets() error {
	for i := range d.Tables {
		for _, c := range everyColumn(d.Tables[i].Pieces()...) {
			if c.References == nil {
				continue
			}
			node := c.Node.At("references")
			if c.target = d.find(*c.References); c.target == nil {
				return node.Errorf("references: no TABLE.COLUMN is named %q; %s",
					*c.References, spelling.Suggest(*c.References, d.columnNames(c)))
			}
			if c.target.TypeName() != c.TypeName() && (!c.whole() || !c.target.whole()) {
				return node.Errorf("%s is %s, but %s is %s; give both one type", c.Name, c.TypeName(), *c.References, c.target.TypeName())
			}
		}
	}
	return nil
}

// RefersTo reports whether any column, in any part, takes its keys from a table.
func (t *Table) RefersTo(table string) bool {
	return slices.ContainsFunc(everyColumn(t.Pieces()...), func(c *Column) bool {
		return c.References != nil && strings.HasPrefix(*c.References, table+".")
	})
}

// find takes TABLE.COLUMN, where both may hold dots.
func (d *Dataset) find(name string) *Column {
	for i := range len(name) {
		if name[i] != '.' {
			continue
		}
		if t := d.Table(name[:i]); t != nil {
			if c := findPath(pointers(t.Columns), name[i+1:]); c != nil {
				return c
			}
		}
	}
	return nil
}

func findPath(columns []*Column, path string) *Column {
	if i := slices.IndexFunc(columns, func(c *Column) bool { return c.Name == path }); i >= 0 {
		return columns[i]
	}
	for _, c := range columns {
		if rest, ok := strings.CutPrefix(path, c.Name+"."); ok {
			if inner := findPath(c.Children(), rest); inner != nil {
				return inner
			}
		}
	}
	return nil
}

func (d *Dataset) columnNames(except *Column) (names []string) {
	for _, t := range d.Tables {
		for i := range t.Columns {
			if c := &t.Columns[i]; c != except {
				names = append(names, t.Name+"."+c.Name)
			}
		}
	}
	return names
}

// keySpan is the keys from first up to end, as offsets in a reference's domain.
type keySpan struct{ first, end uint64 }

// keyGroup is the keys of some parts of a reference's target, and the rows that draw from them.
type keyGroup struct {
	parts  []*Column
	node   *input.Node // its entry in in_parts
	share  input.Share
	spans  []keySpan
	values []Hot // of the parts that list their values
	rows   int64
}

// partShares is a group for each part that in_parts names, and one for the other parts.
type partShares struct {
	named []*keyGroup
	rest  *keyGroup
}

func (p *partShares) all() []*keyGroup { return append(slices.Clip(p.named), p.rest) }

func (c *Column) resolveReference(s *scaler) (*partShares, error) {
	shares, err := c.groupParts()
	if err != nil {
		return nil, err
	}
	var owners []*Column
	for _, g := range shares.all() {
		owners = append(owners, g.parts...)
	}
	if err := c.adoptDomain(owners, s); err != nil {
		return nil, err
	}
	m := &c.domain
	var spans []keySpan
	var end uint64
	for _, g := range shares.all() {
		for _, owner := range g.parts {
			end = max(end, c.takeKeys(g, owner))
		}
		g.spans = mergeSpans(g.spans)
		spans = append(spans, g.spans...)
	}
	// The last span is empty, and puts the unmatched keys above all that the target has.
	for _, span := range append(mergeSpans(spans), keySpan{end, end}) {
		if span.first != m.offset(m.size) {
			m.gaps = append(m.gaps, gap{m.size, span.first - m.size})
		}
		m.size += span.end - span.first
	}
	if err := c.shareRows(shares, s); err != nil || c.UnmatchedCount == 0 {
		return shares, err
	}
	return shares, c.addSpareKeys()
}

// groupParts decides which parts of the target the reference draws from: those that it names, and those with a
// sequence. Where none has a sequence, it is all that do not themselves refer to the target.
func (c *Column) groupParts() (*partShares, error) {
	shares := &partShares{rest: &keyGroup{node: c.Node.At("references")}}
	parts := c.target.byPart
	var names []string
	for _, p := range parts {
		names = append(names, p.part)
	}
	switch {
	case c.InParts != nil && (c.InParts.Kind != input.Map || len(c.InParts.Items) == 0):
		return nil, c.InParts.Errorf("in_parts takes parts with their shares, as in {recent: 20%%}")
	case c.InParts != nil && parts[0] == c.target:
		return nil, c.InParts.Errorf("the table of %s has no parts; give it some, or remove in_parts", *c.References)
	}
	for _, item := range orZero(c.InParts).Items {
		i := slices.Index(names, item.Key)
		if i < 0 {
			return nil, item.Errorf("the table of %s has no part %q; %s", *c.References, item.Key, spelling.Suggest(item.Key, names))
		}
		g := &keyGroup{parts: parts[i : i+1], node: item}
		if err := item.Decode(&g.share); err != nil {
			return nil, err
		}
		shares.named = append(shares.named, g)
	}
	anySequence := slices.ContainsFunc(parts, func(p *Column) bool { return p.Sequence != nil })
	anyOwner := slices.ContainsFunc(parts, func(p *Column) bool { return p.target != c.target })
	for _, p := range parts {
		owns := p.Sequence != nil || !anySequence && (p.target != c.target || !anyOwner)
		if owns && c.InParts.Get(p.part) == nil {
			shares.rest.parts = append(shares.rest.parts, p)
		}
	}
	return shares, nil
}

// adoptDomain gives c an empty domain that numbers keys as the owners do, from the lowest of theirs.
func (c *Column) adoptDomain(owners []*Column, s *scaler) error {
	node := c.Node.At("references")
	var lowest *Column
	for _, owner := range owners {
		if err := owner.resolve(s); err != nil {
			return err
		}
		m := &owner.domain
		switch {
		case m.kind != numbered:
			return node.Errorf("%s has no keys to draw from; give it keys or a sequence", *c.References)
		case lowest == nil || lowest.domain.size == 0:
			lowest = owner
		case m.size == 0:
		case !m.spellsLike(&lowest.domain) || (m.first-lowest.domain.first)%m.step != 0:
			return node.Errorf("the parts %s and %s make the keys of %s in different ways; give both one source, prefix and pattern",
				lowest.part, owner.part, *c.References)
		case m.first < lowest.domain.first:
			lowest = owner
		}
	}
	m := &lowest.domain
	c.domain = domain{first: m.first, origin: m.origin, step: m.step, prefix: m.prefix, pattern: m.pattern}
	c.sizeNode = lowest.sizeNode
	return nil
}

// takeKeys adds those of an owner's keys that c covers to a group. It returns the offset at which all its keys end.
func (c *Column) takeKeys(g *keyGroup, owner *Column) uint64 {
	covered := func(keys uint64) uint64 {
		if c.Covers == nil {
			return keys
		}
		return min(keys, max(1, uint64(math.Round(float64(*c.Covers)*float64(keys)))))
	}
	m := &owner.domain
	if m.size == 0 {
		values := slices.DeleteFunc(slices.Clone(owner.Hot), func(h Hot) bool { return !h.listed || h.Count == 0 })
		g.values = append(g.values, values[:covered(uint64(len(values)))]...)
		return 0
	}
	shift := uint64(m.first-c.domain.first) / uint64(m.step)
	var from uint64
	for _, next := range append(slices.Clip(m.gaps), gap{ordinal: m.size}) {
		if to := min(next.ordinal, covered(m.size)); from < to {
			first := shift + m.offset(from)
			g.spans, from = append(g.spans, keySpan{first, first + to - from}), to
		}
	}
	return shift + m.offset(m.size)
}

func mergeSpans(spans []keySpan) (merged []keySpan) {
	slices.SortFunc(spans, func(a, b keySpan) int { return cmp.Compare(a.first, b.first) })
	for _, span := range spans {
		if n := len(merged); n > 0 && span.first <= merged[n-1].end {
			merged[n-1].end = max(merged[n-1].end, span.end)
		} else {
			merged = append(merged, span)
		}
	}
	return merged
}

// shareRows divides the tail among the groups. The rows of a group that has only listed values leave it, as hot keys.
func (c *Column) shareRows(shares *partShares, s *scaler) error {
	// A hot key given in rows has another share at each scale, so it can excuse a shortfall but never make an excess.
	taken, fixed := float64(c.Nulls+c.Unmatched), 0.0
	for _, h := range c.Hot {
		if h.Share != nil {
			taken += float64(*h.Share)
		} else {
			fixed += float64(h.Count) * max(s.factor, 1) / float64(max(c.Count, 1))
		}
	}
	var wanted []float64
	left := c.TailCount
	for _, g := range shares.named {
		g.rows = int64(math.Round(float64(g.share) * float64(c.Count)))
		taken, left, wanted = taken+float64(g.share), left-g.rows, append(wanted, float64(g.rows))
	}
	rest := shares.rest
	noneLeft := len(rest.spans)+len(rest.values) == 0
	switch {
	case shares.named == nil:
		rest.rows = left
	case taken > 1+rounding:
		return c.InParts.Errorf("the in_parts, hot keys, nulls and unmatched rows of %s add up to %.6g%%, above 100%%; lower a share",
			c.Name, taken*100)
	case noneLeft && taken+fixed < 1-rounding && left > 0:
		return c.InParts.Errorf("the shares of %s add up to %.6g%%, and no other part of %s has keys for the rest; make that 100%%",
			c.Name, taken*100, *c.References)
	case left < 0:
		for i, rows := range Divide(c.TailCount, wanted) {
			shares.named[i].rows = rows
		}
	case noneLeft || taken > 1-1e-13:
		last := len(shares.named) - 1
		for last > 0 && shares.named[last].share == 0 {
			last--
		}
		shares.named[last].rows += left
	default:
		rest.rows = left
	}
	for _, g := range shares.all() {
		if len(g.spans) > 0 || len(g.values) == 0 {
			continue
		}
		var keys []Hot
		for i, rows := range Divide(g.rows, slices.Repeat([]float64{1}, len(g.values))) {
			h := &g.values[i]
			keys = append(keys, Hot{Key: h.Key, Node: h.Node, Text: h.Text, Count: rows, listed: true, word: h.word})
		}
		c.addHot(keys)
		c.TailCount, g.rows = c.TailCount-g.rows, 0
	}
	return nil
}

// placeRanges turns the groups of in_parts into ranges of codes, once the hot keys have been taken out.
func (c *Column) placeRanges(shares *partShares, s *scaler) error {
	if c.InParts == nil {
		return nil
	}
	m := &c.domain
	for _, g := range shares.all() {
		var ranges []draw.Range
		var sizes []float64
		for _, span := range g.spans {
			ordinal, _ := m.ordinalAt(span.first)
			first, _ := m.code(ordinal)
			if end, _ := m.code(ordinal + span.end - span.first); end > first {
				ranges, sizes = append(ranges, draw.Range{First: first, End: end}), append(sizes, float64(end-first))
			}
		}
		if g.rows > 0 && ranges == nil {
			s.raise(c.sizeNode)
			return g.node.Errorf("%s: these parts of %s have no key, other than hot ones, for %d rows of %s; give them more rows",
				g.node.Key, *c.References, g.rows, c.Name)
		}
		for i, rows := range Divide(g.rows, sizes) {
			if ranges[i].Rows = rows; rows > 0 {
				c.ranges = append(c.ranges, ranges[i])
			}
		}
	}
	slices.SortStableFunc(c.ranges, func(a, b draw.Range) int { return cmp.Compare(a.First, b.First) })
	return nil
}

// addSpareKeys extends a reference past the keys of its target, stepping over the target's hot keys.
func (c *Column) addSpareKeys() error {
	m := &c.domain
	end := m.size
	m.size += uint64(math.Ceil(float64(max(end, 1)) * float64(c.Unmatched)))
	hot := c.ordinalsOf(c.Hot)
	for _, p := range c.target.byPart {
		if len(c.target.byPart) == 1 && m.gaps == nil { // the same ordinals, which spares many references the work
			inside, _ := slices.BinarySearch(p.ordinals, end)
			hot = append(hot, p.ordinals[inside:]...)
		} else {
			hot = append(hot, c.ordinalsOf(p.Hot)...)
		}
	}
	slices.Sort(hot)
	for _, ordinal := range slices.Compact(hot) {
		if ordinal >= end && ordinal < m.size {
			m.holes = append(m.holes, ordinal)
			m.size++
		}
	}
	m.spare = m.size - end - uint64(len(m.holes))
	step, _, highest := c.counting()
	if m.offset(m.size-1) > uint64(highest-m.first/step)*uint64(step/m.step) {
		return c.Node.At("unmatched").Errorf("%s has no room for unmatched keys above those of %s; use a wider type",
			c.TypeName(), *c.References)
	}
	return nil
}

// findVersionedKey finds the column that current_of names.
func (t *Table) findVersionedKey(c *Column) (err error) {
	if c.CurrentOf == nil {
		return nil
	}
	node := c.Node.At("current_of")
	if c.target, err = t.findColumn(*c.CurrentOf, node); err != nil {
		return err
	}
	key := c.target
	// A part in which the key refers to its own column holds old versions.
	old := key.References != nil && *key.References == t.Name+"."+key.Name
	switch {
	case t.Column(c.Name) != c:
		return node.Errorf("current_of cannot lie inside a nested column; make %s a column of the table", c.Name)
	case key.Sequence == nil && !old && key.NullCount < key.Count:
		return node.Errorf("current_of needs a sequence, and %s is none; write sequence and rows_per_key there", key.Name)
	case slices.Contains(t.combinedColumns(), key.Name):
		return node.Errorf("current_of cannot follow %s, which is in a hot combination; remove it from there", key.Name)
	case slices.Contains(t.PartitionBy, key.Name) || slices.Contains(t.PartitionBy, c.Name):
		return node.Errorf("neither %s nor %s can be in partition_by; to partition by version, "+
			"give the current rows a part of their own", c.Name, key.Name)
	}
	return nil
}

// drawCurrent makes a current_of column follow its key.
func (s *Source) drawCurrent() {
	key := s.target
	if key.Sequence == nil {
		s.Draws.Runs = []draw.Run{{End: s.Count}}
		return
	}
	s.Draws.CurrentOf, s.Draws.Marked = &NewSource(key).Draws, make([]bool, len(key.Hot)+1)
	s.current = int64(key.domain.free())
	// A hot key may be in several parts. It is current in the one whose sequence has it, or else in the first.
	elsewhere := map[string]bool{}
	for _, other := range key.byPart[:slices.Index(key.byPart, key)] {
		for _, h := range other.Hot {
			elsewhere[h.Text] = elsewhere[h.Text] || other.Sequence != nil && h.Count > 0
		}
	}
	for i, h := range key.Hot {
		numbered := slices.ContainsFunc(key.byPart, func(other *Column) bool {
			if other.Sequence == nil {
				return false
			}
			ordinal, ok := other.ordinalOf(h.Key, h.word)
			_, free := other.domain.code(ordinal)
			return ok && free
		})
		if h.Count > 0 && !numbered && !elsewhere[h.Text] {
			s.Draws.Marked[i], s.current = true, s.current+1
		}
	}
}
