package dataset

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"skewlab/internal/spelling"
)

type domainKind int

const (
	numbered   domainKind = iota // first, first+step, ...
	continuous                   // doubles from low to high
	payload                      // random text
)

// continuousSteps is the number of steps from low to high: as many as a double can count.
const continuousSteps = 1 << 53

// domain is the values of a column's source. Each has an ordinal, from 0 to size-1.
// Every field is part of the fingerprint: see domainText.
type domain struct {
	kind         domainKind
	size         uint64
	spare        uint64   // so many of the last ordinals are for unmatched rows
	holes        []uint64 // ordinals taken by hot keys, ascending
	inOrder      bool     // a sequence: each ordinal once
	first, step  int64
	prefix       string
	low, high    float64
	bytes        int
	compressible float64
}

// free is the number of values left for rows that are not hot.
func (m *domain) free() uint64 { return m.size - uint64(len(m.holes)) }

// randomBytes is how much of a payload of that size does not compress.
func (m *domain) randomBytes(size int) int {
	return size - int(math.Round(float64(size)*m.compressible))
}

// LongestString is the most bytes that a string of the column has, hot keys apart.
func (c *Column) LongestString() int {
	m := &c.domain
	if m.kind == payload {
		return m.bytes
	}
	return len(m.prefix) + max(len(strconv.FormatInt(m.first, 10)), len(strconv.FormatInt(m.first+int64(m.size)-1, 10)))
}

type resolution int

const (
	unresolved resolution = iota
	resolving
	resolved
)

// resolve gives c its domain, after that of any column it refers to.
func (d *Dataset) resolve(c *Column, s *scaler) error {
	switch c.state {
	case resolved:
		return nil
	case resolving:
		return c.Node.At("references").Errorf("references lead in a circle back to %s; "+
			"give one of these columns keys or a sequence", c.Name)
	case unresolved:
		c.state = resolving
	}
	var err error
	switch {
	case c.References != nil:
		err = d.resolveReference(c, s)
	case c.Bytes != nil:
		c.domain = domain{kind: payload, size: 1 << 63, bytes: int(*c.Bytes), compressible: float64(c.Compressible)}
	case c.Min != nil:
		err = c.resolveRange()
	case c.Keys == nil && c.Sequence == nil: // a boolean
		c.domain = domain{size: 2, step: 1}
	default:
		err = c.resolveNumbered()
	}
	if err != nil {
		return err
	}
	c.state = resolved
	return c.reserveHotKeys(s)
}

func (d *Dataset) resolveReference(c *Column, s *scaler) error {
	node := c.Node.At("references")
	var target *Column
	table, column, _ := strings.Cut(*c.References, ".")
	if t := d.Table(table); t != nil {
		target = t.Column(column)
	}
	if target == nil {
		var known []string
		for _, t := range d.Tables {
			for i := range t.Columns {
				if other := &t.Columns[i]; other != c {
					known = append(known, t.Name+"."+other.Name)
				}
			}
		}
		return node.Errorf("references: no TABLE.COLUMN is named %q; %s",
			*c.References, spelling.Suggest(*c.References, known))
	}
	if err := d.resolve(target, s); err != nil {
		return err
	}
	switch {
	case target.TypeName() != c.TypeName():
		return node.Errorf("%s is %s, but %s is %s; give both one type",
			c.Name, c.TypeName(), *c.References, target.TypeName())
	case target.domain.kind != numbered:
		return node.Errorf("%s has no keys to draw from; give it keys or a sequence", *c.References)
	}
	c.domain, c.sizeNode = target.domain, target.sizeNode
	c.domain.holes, c.domain.inOrder, c.domain.spare = nil, false, 0
	if c.UnmatchedCount == 0 {
		return nil
	}
	return c.addSpareKeys(target)
}

// addSpareKeys extends a reference past the keys of its target, stepping over the target's hot keys.
func (c *Column) addSpareKeys(target *Column) error {
	m := &c.domain
	end := m.size
	m.size += uint64(math.Ceil(float64(max(end, 1)) * float64(c.Unmatched)))
	inside, _ := slices.BinarySearch(target.ordinals, end)
	hot := append(c.hotOrdinals(), target.ordinals[inside:]...)
	slices.Sort(hot)
	for _, ordinal := range slices.Compact(hot) {
		if ordinal >= end && ordinal < m.size {
			m.holes = append(m.holes, ordinal)
			m.size++
		}
	}
	m.spare = m.size - end - uint64(len(m.holes))
	step, _, highest := c.counting()
	if m.size-1 > uint64(highest-m.first/step)*uint64(step/m.step) {
		return c.Node.At("unmatched").Errorf("%s has no room for unmatched keys above those of %s; use a wider type",
			c.TypeName(), *c.References)
	}
	return nil
}

func (c *Column) resolveRange() error {
	low, err := c.parseWord(c.Node.At("min"))
	if err != nil {
		return err
	}
	high, err := c.parseWord(c.Node.At("max"))
	if err != nil {
		return err
	}
	c.domain = domain{size: high - low + 1, first: int64(low), step: 1, prefix: c.Prefix}
	reversed, tooWide := int64(low) > int64(high), high-low > math.MaxInt64
	if c.floating() {
		from, to := math.Float64frombits(low), math.Float64frombits(high)
		c.domain = domain{kind: continuous, size: continuousSteps + 1, low: from, high: to}
		reversed, tooWide = from > to, math.IsInf(to-from, 0)
	}
	switch {
	case reversed:
		return c.Node.At("min").Errorf("min %s is above max %s; swap them", *c.Min, *c.Max)
	case tooWide:
		return c.Node.At("max").Errorf("max minus min must fit %s; narrow the range", c.Type)
	}
	return nil
}

// resolveNumbered gives the domain of a column made by keys or by sequence. Timestamps count in seconds.
func (c *Column) resolveNumbered() error {
	m := &c.domain
	step, lowest, highest := c.counting()
	*m = domain{step: step, prefix: c.Prefix}
	node := c.Node.At("keys")
	var start int64 // in steps
	if c.Keys != nil {
		m.size = uint64(*c.Keys)
	} else {
		node = c.Node.At("sequence")
		var ok bool
		start, ok = parseInteger(*c.Sequence)
		m.first = start * m.step
		switch {
		case !ok && c.Type == Timestamp:
			var err error
			if m.first, err = parseTimestamp(node); err != nil {
				return err
			}
			start = m.first / m.step
		case !ok && c.Type == Date:
			days, err := c.parseWord(node)
			if err != nil {
				return err
			}
			start, m.first = int64(days), int64(days)
		case !ok:
			return node.Errorf("sequence: %q is not a whole number; write the first value, such as 0", *c.Sequence)
		}
		// A sequence steps over its hot keys, so each one on its way makes it longer.
		m.inOrder, m.size = true, uint64(c.TailCount)
		for _, ordinal := range c.hotOrdinals() {
			if ordinal <= m.size {
				m.size++
			}
		}
	}
	if start < lowest || start > highest || (m.size > 0 && m.size-1 > uint64(highest-start)) {
		return node.Errorf("%s: the values of %s do not all fit %s; use fewer, or a wider type",
			node.Key, c.Name, c.TypeName())
	}
	return nil
}

// hotOrdinals returns the hot keys' ordinals, ascending. Some may lie past the domain's end.
func (c *Column) hotOrdinals() []uint64 {
	var ordinals []uint64
	for _, h := range c.Hot {
		if ordinal, ok := c.ordinalOf(h.Key, h.word); ok {
			ordinals = append(ordinals, ordinal)
		}
	}
	slices.Sort(ordinals)
	return ordinals
}

// ordinalOf returns the ordinal of a string's text, or of another type's word. It may lie past the domain's end.
func (c *Column) ordinalOf(text string, word uint64) (uint64, bool) {
	m := &c.domain
	number, ok := int64(word), true
	switch {
	case c.Type == String:
		number, _ = strconv.ParseInt(strings.TrimPrefix(text, m.prefix), 10, 64)
		ok = text == m.prefix+strconv.FormatInt(number, 10)
	case c.floating():
		f := math.Float64frombits(word)
		number, ok = int64(f), f == math.Trunc(f) && math.Abs(f) <= continuousSteps
	}
	offset := uint64(number - m.first)
	return offset / uint64(m.step), ok && number >= m.first && offset%uint64(m.step) == 0
}

// reserveHotKeys makes sure that no other row can draw a hot key, and that some value is left.
func (c *Column) reserveHotKeys(s *scaler) error {
	m := &c.domain
	exhausted := false
	switch m.kind {
	case numbered:
		c.ordinals = c.hotOrdinals()
		for _, ordinal := range c.ordinals {
			if ordinal < m.size {
				m.holes = append(m.holes, ordinal)
			}
		}
		slices.Sort(m.holes)
		m.holes = slices.Compact(m.holes)
		exhausted = m.free() == m.spare
	case continuous:
		exhausted = c.nextFree(m.low, c.hotDoubles()) > m.high
	case payload:
		// From this length on, the odds of drawing a given payload are nil.
		const safeBytes = 16
		for _, h := range c.Hot {
			if len(h.Key) == m.bytes && m.randomBytes(m.bytes) < safeBytes {
				return h.Node.Errorf("other rows could draw hot key %q by chance; give it a length other than %d bytes",
					h.Key, m.bytes)
			}
		}
	}
	if exhausted && c.TailCount > 0 {
		s.raise(c.sizeNode)
		return c.Node.At("hot").Errorf("%s has no key left for the %d rows that are not hot; "+
			"add keys, or make the shares add up to 100%%", c.Name, c.TailCount)
	}
	return nil
}

func (c *Column) hotDoubles() map[float64]bool {
	hot := map[float64]bool{}
	for _, h := range c.Hot {
		hot[math.Float64frombits(h.word)] = true
	}
	return hot
}

// nextFree returns the first value from f on that is not hot.
func (c *Column) nextFree(f float64, hot map[float64]bool) float64 {
	for hot[f] {
		if c.Type == Float {
			f = float64(math.Nextafter32(float32(f), float32(math.Inf(1))))
		} else {
			f = math.Nextafter(f, math.Inf(1))
		}
	}
	return f
}
