package dataset

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"strconv"

	"skewlab/generator/draw"
)

// Source makes one column's values. Workers share it, and only read it.
//
// A row's code is below Draws.Free for a key that is not hot; the hot keys follow in order, and
// null comes last.
type Source struct {
	*Column
	Draws    draw.Column
	Sizer    *Source // the column whose hot keys give this payload other sizes, or nil
	HotSizes []int   // this payload's size beside each hot key of Sizer

	current  int64            // the rows in which current_of is true
	hotWords []uint64         // 0, and then each hot key's word: see overlayHot
	hotFloat map[float64]bool // of a continuous column
}

// NewSource prepares a column by itself, which is all that one inside a nested column needs.
// Table.Sources adds a column's combinations, folders and sizer.
func NewSource(c *Column) *Source {
	m := &c.domain
	s := &Source{Column: c, hotWords: []uint64{0}}
	s.Draws = draw.Column{
		Stream: c.stream, Rows: c.Count, Free: m.free(), InOrder: m.inOrder, Ranges: c.ranges,
		Spare: m.spare, Unmatched: c.UnmatchedCount, Clustered: c.Clustered,
	}
	if m.inOrder && m.free() < uint64(c.TailCount) {
		s.Draws.Tail = c.TailCount
	}
	if c.CurrentOf != nil {
		s.drawCurrent()
	}
	for _, h := range c.Hot {
		s.Draws.Exact = append(s.Draws.Exact, h.unclassedRows())
		s.hotWords = append(s.hotWords, h.word)
	}
	s.Draws.Exact = append(s.Draws.Exact, c.NullCount)
	if c.Zipf > 0 && m.free() > m.spare {
		s.Draws.Zipf = draw.NewZipf(m.free()-m.spare, c.Zipf, func(code uint64) uint64 { return m.ordinal(code) + 1 })
	}
	if m.kind == continuous {
		s.hotFloat = c.hotDoubles()
	}
	return s
}

// Sources prepares the named columns of one of a table's Pieces, and returns them with the rows of each of its folders.
func (t *Table) Sources(names []string) ([]*Source, []PathRows) {
	made := map[string]*Source{}
	get := func(name string) *Source {
		if made[name] == nil {
			made[name] = NewSource(t.Column(name))
		}
		return made[name]
	}
	classes := &draw.Column{Stream: draw.Stream(t.seed, t.stream, ""), Rows: int64(t.Rows), Free: 1}
	for _, name := range t.combinedColumns() {
		s := get(name)
		s.Draws.Classes, s.Draws.Given = classes, map[int]uint64{}
		classes.Clustered = classes.Clustered || s.Clustered
	}
	for i, class := range t.classes {
		classes.Exact = append(classes.Exact, class.rows)
		for name, place := range class.hot {
			s := get(name)
			s.Draws.Given[i] = s.Draws.Free + uint64(place)
		}
	}
	folders := []PathRows{{t.Name, Span{0, int64(t.Rows)}}}
	for _, name := range t.PartitionBy {
		folders = get(name).split(folders)
	}
	var sources []*Source
	for _, name := range names {
		s := get(name)
		if s.sizedBy != nil {
			s.Sizer = get(s.sizedBy.Name)
			for _, h := range s.Sizer.Hot {
				size, ok := h.sizes[name]
				if !ok {
					size = s.domain.bytes
				}
				s.HotSizes = append(s.HotSizes, size)
			}
		}
		sources = append(sources, s)
	}
	return sources, folders
}

// NullCode is the last code, and so the number of the others.
func (s *Source) NullCode() uint64 { return s.Draws.Free + uint64(len(s.Hot)) }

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

// FillWords sets words to what codes stand for, in a column that is no string. No code may be null's.
func (s *Source) FillWords(words, codes []uint64) {
	if s.domain.kind == continuous {
		s.fillContinuous(words, codes)
	} else {
		s.fillNumbered(words, codes)
	}
	if len(s.Hot) > 0 {
		overlayHot(words, codes, s.Draws.Free, s.hotWords)
	}
}

// overlayHot puts the hot keys' words in their rows. It uses masks, since a branch on each row would be mispredicted.
func overlayHot(words, codes []uint64, free uint64, hotWords []uint64) {
	words = words[:len(codes)]
	for i, code := range codes {
		place, inTail := bits.Sub64(code, free, 0)
		words[i] = words[i]&-inTail | hotWords[(place+1)&(inTail-1)]
	}
}

func (s *Source) fillNumbered(words, codes []uint64) {
	m := &s.domain
	words = words[:len(codes)]
	first, step := uint64(m.first), uint64(m.step)
	if n := uint64(len(m.holes)); m.gaps == nil && (n == 0 || m.holes[n-1] == n-1) {
		// The usual case: any hot keys are the first ones, so no search is needed.
		first += n * step
		for i, code := range codes {
			words[i] = first + code*step
		}
	} else {
		for i, code := range codes {
			words[i] = first + m.offset(m.ordinal(code))*step
		}
	}
	if s.floating() {
		for i, w := range words {
			words[i] = math.Float64bits(float64(int64(w)))
		}
	}
}

func (s *Source) fillContinuous(words, codes []uint64) {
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

// AppendStrings appends what codes stand for, each after its length as a little-endian uint32. No code may be null's.
func (s *Source) AppendStrings(text []byte, codes []uint64) []byte {
	m := &s.domain
	for len(codes) > 0 {
		code := codes[0]
		if m.kind == payload && code < s.Draws.Free {
			n := 1
			for n < len(codes) && codes[n] < s.Draws.Free {
				n++
			}
			text, codes = m.appendPayloads(text, codes[:n], m.bytes), codes[n:]
			continue
		}
		text, codes = append(text, 0, 0, 0, 0), codes[1:]
		start := len(text)
		if code >= s.Draws.Free {
			text = append(text, s.Hot[code-s.Draws.Free].Key...)
		} else {
			text = m.appendKey(text, code)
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

// Examples spells a column's hot keys and a few of its other values, among which are the first and the last.
// The table must have no parts.
func (t *Table) Examples(column string) (texts []string) {
	sources, _ := t.Sources([]string{column})
	s := sources[0]
	for _, h := range s.Hot {
		texts = append(texts, h.Text)
	}
	if free := s.Draws.Free; free > 0 && s.TailCount > 0 {
		for _, code := range slices.Compact([]uint64{0, free / 7, free / 3, free / 2, free - 1}) {
			texts = append(texts, s.text(code))
		}
	}
	return texts
}
