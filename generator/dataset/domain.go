package dataset

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"skewlab/generator/pattern"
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
	inOrder      bool     // a sequence: each ordinal once, or rows_per_key times
	first, step  int64
	gaps         []gap // ascending
	origin       int64 // first, or that of the earliest part from which a sequence numbers on
	prefix       string
	pattern      *pattern.Pattern
	low, high    float64
	bytes        int
	compressible float64
}

// gap leaves values out of a reference's domain. From its ordinal on, so many have been skipped in all.
type gap struct{ ordinal, skipped uint64 }

// offset returns how many steps from first the value of an ordinal lies.
func (m *domain) offset(ordinal uint64) uint64 {
	for i := len(m.gaps) - 1; i >= 0; i-- {
		if ordinal >= m.gaps[i].ordinal {
			return ordinal + m.gaps[i].skipped
		}
	}
	return ordinal
}

// ordinalAt undoes offset, for a value that lies in no gap.
func (m *domain) ordinalAt(offset uint64) (uint64, bool) {
	ordinal := offset
	for _, g := range m.gaps {
		if offset < g.ordinal+g.skipped {
			return ordinal, ordinal < g.ordinal
		}
		ordinal = offset - g.skipped
	}
	return ordinal, true
}

// appendKey appends the string of a code that is numbered.
func (m *domain) appendKey(text []byte, code uint64) []byte {
	number := m.first + int64(m.offset(m.ordinal(code)))
	if m.pattern != nil {
		return m.pattern.Append(text, number, m.origin)
	}
	return appendNumber(append(text, m.prefix...), number)
}

// spellsLike says whether a number stands for the same value in both domains.
func (m *domain) spellsLike(other *domain) bool {
	return m.step == other.step && m.prefix == other.prefix && (m.pattern == nil) == (other.pattern == nil) &&
		(m.pattern == nil || m.pattern.Text == other.pattern.Text && m.origin == other.origin)
}

// free is the number of values left for rows that are not hot.
func (m *domain) free() uint64 { return m.size - uint64(len(m.holes)) }

// randomBytes is how much of a payload of that size does not compress.
func (m *domain) randomBytes(size int) int {
	return size - int(math.Round(float64(size)*m.compressible))
}

// Patterned says whether the column's strings follow a pattern, its own or that of the column which it refers to.
func (c *Column) Patterned() bool { return c.domain.pattern != nil }

// LongestString is the most bytes that a string of the column has, hot keys apart.
func (c *Column) LongestString() int {
	m := &c.domain
	if m.kind == payload {
		return m.bytes
	}
	if m.pattern != nil {
		return m.pattern.Longest
	}
	last := m.first + int64(m.offset(m.size-1))
	return len(m.prefix) + max(len(strconv.FormatInt(m.first, 10)), len(strconv.FormatInt(last, 10)))
}

type resolution int

const (
	unresolved resolution = iota
	resolving
	resolved
)

// resolve gives c its domain, after that of any column it refers to.
func (c *Column) resolve(s *scaler) error {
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
	var shares *partShares
	switch {
	case c.Nested():
		return nil
	case c.References != nil:
		shares, err = c.resolveReference(s)
	case c.Bytes != nil:
		c.domain = domain{kind: payload, size: 1 << 63, bytes: int(*c.Bytes), compressible: float64(c.Compressible)}
	case c.Min != nil:
		err = c.resolveRange()
	case c.Keys != nil || c.Sequence != nil:
		err = c.resolveNumbered(s)
	case c.Type == Boolean && c.Values == nil:
		c.domain = domain{size: 2, step: 1}
	default: // no row draws a value
		c.domain.step, _, _ = c.counting()
	}
	if err != nil {
		return err
	}
	c.state = resolved
	if err := cmp.Or(c.checkNarrowing(), c.checkPatternRoom(s), c.reserveHotKeys(s)); err != nil {
		return err
	}
	return cmp.Or(c.placeRanges(shares, s), c.checkMapKey(s))
}

// checkNarrowing refuses a reference to whole numbers that its own type cannot hold.
func (c *Column) checkNarrowing() error {
	m := &c.domain
	if c.References == nil || c.Type == c.target.Type || m.size == 0 {
		return nil
	}
	if _, lowest, highest := c.counting(); m.first < lowest || m.first+int64(m.offset(m.size-1)) > highest {
		return c.Node.At("references").Errorf("the keys of %s do not all fit %s; use a wider type", *c.References, c.Type)
	}
	return nil
}

// checkPatternRoom lets a sequence outgrow its pattern only by as much as --scale has lengthened it.
func (c *Column) checkPatternRoom(s *scaler) error {
	if c.pattern == nil {
		return nil
	}
	m := &c.domain
	keys, room := float64(uint64(m.first-m.origin)+m.size), float64(c.pattern.Keys)
	if c.Sequence != nil && s.factor > 1 {
		room = math.Ceil((room + 1) * s.factor)
	}
	if keys > room {
		return c.Node.At("pattern").Errorf("%s has %.0f keys, but its pattern gives only %d distinct strings; "+
			"widen the pattern, or use fewer keys", c.Name, keys, c.pattern.Keys)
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
	c.domain = domain{size: high - low + 1, first: int64(low), origin: int64(low), step: 1, prefix: c.Prefix, pattern: c.pattern}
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
func (c *Column) resolveNumbered(s *scaler) error {
	m := &c.domain
	step, lowest, highest := c.counting()
	*m = domain{step: step, prefix: c.Prefix, pattern: c.pattern}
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
		case !ok && c.timestamp():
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
		m.origin = m.first
		taken, err := c.keysOfEarlierParts(s)
		if err != nil {
			return err
		}
		start, m.first = start+taken, m.first+taken*m.step
		m.inOrder, m.size = true, uint64(c.TailCount)
		if c.RowsPerKey > 1 && c.TailCount > 0 {
			m.size = uint64(max(1, math.Round(float64(c.TailCount)/c.RowsPerKey)))
		}
		// A sequence steps over its hot keys, so each one on its way makes it longer.
		for _, ordinal := range c.ordinalsOf(c.Hot) {
			if ordinal <= m.size {
				m.size++
			}
		}
	}
	// An empty part may start where the one before it has filled the type.
	outside := (start < lowest || start > highest) && (m.size > 0 || m.first == m.origin)
	if outside || (m.size > 0 && m.size-1 > uint64(highest-start)) {
		return node.Errorf("%s: the values of %s do not all fit %s; use fewer, or a wider type",
			node.Key, c.Name, c.TypeName())
	}
	return nil
}

// ordinalsOf returns hot keys' ordinals, ascending. Some may lie past the domain's end.
func (c *Column) ordinalsOf(hot []Hot) []uint64 {
	var ordinals []uint64
	for _, h := range hot {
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
	case m.pattern != nil:
		number, ok = m.pattern.Number(text, m.origin)
	case c.IsText():
		number, _ = strconv.ParseInt(strings.TrimPrefix(text, m.prefix), 10, 64)
		ok = text == m.prefix+strconv.FormatInt(number, 10)
	case c.floating():
		f := math.Float64frombits(word)
		number, ok = int64(f), f == math.Trunc(f) && math.Abs(f) <= continuousSteps
	}
	offset := uint64(number - m.first)
	ordinal, inside := m.ordinalAt(offset / uint64(m.step))
	return ordinal, ok && inside && number >= m.first && offset%uint64(m.step) == 0
}

// reserveHotKeys makes sure that no other row can draw a hot key, and that some value is left.
func (c *Column) reserveHotKeys(s *scaler) error {
	m := &c.domain
	exhausted := false
	switch m.kind {
	case numbered:
		c.ordinals = c.ordinalsOf(c.Hot)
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
