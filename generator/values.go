package generator

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"strconv"

	"skewlab/generator/draw"
	"skewlab/generator/pqwrite"
)

// source makes one column's values. Workers share it, and only read it.
//
// A row's code is below draws.Free for a key that is not hot; the hot keys follow in order, and
// null comes last.
type source struct {
	*Column
	draws    draw.Column
	hotWords []uint64         // after one unused place
	hotFloat map[float64]bool // of a continuous column
	sizer    *source          // of sizedBy
	hotSizes []int            // this payload's size beside each hot key of sizer
}

// newSource prepares a column as it is drawn. Table.sources adds what ties it to other columns.
func newSource(t *Table, c *Column) *source {
	m := &c.domain
	s := &source{Column: c, hotWords: []uint64{0}}
	s.draws = draw.Column{
		Stream: draw.Stream(t.seed, t.Name, c.Name), Rows: int64(t.Rows), Free: m.free(), InOrder: m.inOrder,
		Spare: m.spare, Strays: c.unmatchedRows, Clustered: c.Clustered,
	}
	for _, h := range c.Hot {
		s.draws.Exact = append(s.draws.Exact, h.loose())
		s.hotWords = append(s.hotWords, h.word)
	}
	s.draws.Exact = append(s.draws.Exact, c.NullCount)
	if c.Zipf > 0 && m.free() > m.spare {
		s.draws.Zipf = draw.NewZipf(m.free()-m.spare, c.Zipf, func(code uint64) uint64 { return m.ordinal(code) + 1 })
	}
	if m.kind == continuous {
		s.hotFloat = c.hotDoubles()
	}
	return s
}

// sources prepares the named columns, and returns them with the table's partitions.
func (t *Table) sources(names []string) ([]*source, []folderRows) {
	made := map[string]*source{}
	get := func(name string) *source {
		if made[name] == nil {
			made[name] = newSource(t, t.Column(name))
		}
		return made[name]
	}
	classes := &draw.Column{Stream: draw.Stream(t.seed, t.Name, ""), Rows: int64(t.Rows), Free: 1}
	for _, name := range t.CombinedColumns() {
		s := get(name)
		s.draws.Classes, s.draws.Given = classes, map[int]uint64{}
		classes.Clustered = classes.Clustered || s.Clustered
	}
	for i, class := range t.classes {
		classes.Exact = append(classes.Exact, class.rows)
		for name, place := range class.hot {
			s := get(name)
			s.draws.Given[i] = s.draws.Free + uint64(place)
		}
	}
	folders := []folderRows{{t.Name, span{0, int64(t.Rows)}}}
	for _, name := range t.PartitionBy {
		folders = get(name).split(folders)
	}
	var sources []*source
	for _, name := range names {
		s := get(name)
		if s.sizedBy != nil {
			s.sizer = get(s.sizedBy.Name)
			for _, h := range s.sizer.Hot {
				s.hotSizes = append(s.hotSizes, s.payloadBytes(h))
			}
		}
		sources = append(sources, s)
	}
	return sources, folders
}

func (s *source) nullCode() uint64 { return s.draws.Free + uint64(len(s.Hot)) }

// ordinal returns the place of the code-th value that is no hole.
func (m *domain) ordinal(code uint64) uint64 {
	// holes[i]-i free values lie before hole i.
	low, high := 0, len(m.holes)
	for low < high {
		if i := (low + high) / 2; m.holes[i]-uint64(i) <= code {
			low = i + 1
		} else {
			high = i
		}
	}
	return code + uint64(low)
}

// code undoes ordinal, for a value that is in the domain and no hole.
func (m *domain) code(ordinal uint64) (uint64, bool) {
	before, isHole := slices.BinarySearch(m.holes, ordinal)
	return ordinal - uint64(before), ordinal < m.size && !isHole
}

// values sets v to what codes stand for. None may be null.
func (s *source) values(v *pqwrite.Values, codes []uint64) {
	v.Words, v.Text = v.Words[:0], v.Text[:0]
	if s.Type == String {
		v.Text = s.appendStrings(v.Text, codes)
		return
	}
	v.Words = slices.Grow(v.Words, len(codes))[:len(codes)]
	if s.domain.kind == continuous {
		s.fillContinuous(v.Words, codes)
	} else {
		s.fillNumbered(v.Words, codes)
	}
	if len(s.Hot) > 0 {
		overlayHot(v.Words, codes, s.draws.Free, s.hotWords)
	}
}

// overlayHot uses masks, since whether a row is hot is a branch that no processor could predict.
func overlayHot(words, codes []uint64, free uint64, hotWords []uint64) {
	words = words[:len(codes)]
	for i, code := range codes {
		place, inTail := bits.Sub64(code, free, 0)
		words[i] = words[i]&-inTail | hotWords[(place+1)&(inTail-1)]
	}
}

func (s *source) fillNumbered(words, codes []uint64) {
	m := &s.domain
	words = words[:len(codes)]
	first, step := uint64(m.first), uint64(m.step)
	if n := uint64(len(m.holes)); n == 0 || m.holes[n-1] == n-1 {
		// The usual case: any hot keys are the first ones, so no search is needed.
		first += n * step
		for i, code := range codes {
			words[i] = first + code*step
		}
	} else {
		for i, code := range codes {
			words[i] = first + m.ordinal(code)*step
		}
	}
	if s.floating() {
		for i, w := range words {
			words[i] = math.Float64bits(float64(int64(w)))
		}
	}
}

func (s *source) fillContinuous(words, codes []uint64) {
	low, high := s.domain.low, s.domain.high
	words = words[:len(codes)]
	for i, code := range codes {
		// The conversion forbids a fused multiply-add, which would round differently on ARM.
		f := low + float64(float64(int64(code))/continuousSteps*(high-low))
		if f > high {
			f = high
		}
		words[i] = math.Float64bits(f)
	}
	if s.Type == Float {
		for i, w := range words {
			words[i] = math.Float64bits(float64(float32(math.Float64frombits(w))))
		}
	}
	if len(s.hotFloat) == 0 {
		return
	}
	for i, w := range words {
		f := s.nextFree(math.Float64frombits(w), s.hotFloat)
		if f > high {
			f = s.nextFree(low, s.hotFloat)
		}
		words[i] = math.Float64bits(f)
	}
}

func (s *source) appendStrings(text []byte, codes []uint64) []byte {
	m := &s.domain
	for _, code := range codes {
		text = append(text, 0, 0, 0, 0)
		start := len(text)
		switch {
		case code >= s.draws.Free:
			text = append(text, s.Hot[code-s.draws.Free].Key...)
		case m.kind == payload:
			text = m.appendPayload(text, code, m.bytes)
		default:
			text = appendNumber(append(text, m.prefix...), m.first+int64(m.ordinal(code)))
		}
		binary.LittleEndian.PutUint32(text[start-4:], uint32(len(text)-start))
	}
	return text
}

// appendNumber is strconv.AppendInt, but finds up to eight digits at once, one in each byte of a word.
func appendNumber(text []byte, n int64) []byte {
	if n <= 0 || n >= 1e8 {
		return strconv.AppendInt(text, n, 10)
	}
	x := uint64(n)/1e4 | uint64(n)%1e4<<32
	high := x * 10486 >> 20 & 0x7f_0000_007f // each half, over 100
	x = high | (x-100*high)<<16
	high = x * 103 >> 10 & 0xf_000f_000f_000f // each quarter, over 10
	x = high | (x-10*high)<<8
	zeros := bits.TrailingZeros64(x) / 8
	text = binary.LittleEndian.AppendUint64(text, (x|0x3030303030303030)>>(8*zeros))
	return text[:len(text)-zeros]
}
