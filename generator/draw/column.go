package draw

import (
	"math/bits"
	"sort"
)

// blockRows is the number of rows drawn together. Any block can be drawn without the others.
const blockRows = 4096

// Column gives each row a code. Code Free+i goes to exactly Exact[i] rows, scattered through the
// table. The remaining rows, the tail, get codes below Free.
type Column struct {
	Stream  uint64
	Rows    int64
	Exact   []int64 // adding up to Rows at most
	Free    uint64  // 1 or more if there is a tail
	Zipf    *Zipf   // nil draws the tail uniformly
	InOrder bool    // number the tail 0, 1, 2 ... instead of drawing it
	Tail    int64   // with InOrder, the tail's rows if they outnumber Free. Neighbours then share a code
	Ranges  []Range // if any, they share out the tail

	// The last Spare codes below Free are no part of the tail. They go to exactly Unmatched rows.
	Spare     uint64
	Unmatched int64

	Clustered bool // put each exact code's rows together, at the table's end, instead of scattering them

	// Classes is shared by columns that depend on each other. A row to which it gives its exact
	// code i takes Given[i], if that is there. Everything above is then about the other rows.
	Classes *Column
	Given   map[int]uint64

	Runs []Run // if any, they give every row its code, and nothing is drawn

	// CurrentOf, if set, is a column that is InOrder and has no Classes or Runs. This one then has a 1 in one
	// row of each of that column's codes, and a 0 elsewhere. Of the exact codes, only those in Marked get a 1.
	CurrentOf *Column
	Marked    []bool
}

// Range gives exactly Rows rows a code drawn uniformly from First up to End.
type Range struct {
	First, End uint64
	Rows       int64
}

// mark is set in the code of a row that is current. No code of a column that is InOrder comes near it.
const mark = 1 << 63

// Run gives one code to the rows from the end of the run before it up to End.
type Run struct {
	End  int64
	Code uint64
}

// Cursor reads columns, keeping the last block of which it used only a part. The zero value is
// ready; one goroutine may use it.
type Cursor struct {
	column *Column
	start  int64
	block  [blockRows]uint64
}

// Fill sets dst to the codes of c's rows from first on.
func (u *Cursor) Fill(dst []uint64, c *Column, first int64) {
	for len(dst) > 0 {
		start := first - first%blockRows
		size := int(min(blockRows, c.Rows-start))
		n := size
		if start == first && len(dst) >= size {
			c.fillBlock(dst[:size], start)
		} else {
			if u.column != c || u.start != start {
				u.column, u.start = c, start
				c.fillBlock(u.block[:size], start)
			}
			n = copy(dst, u.block[first-start:size])
		}
		dst, first = dst[n:], first+int64(n)
	}
}

func (c *Column) fillBlock(dst []uint64, start int64) {
	switch {
	case c.Runs != nil:
		run := sort.Search(len(c.Runs), func(i int) bool { return c.Runs[i].End > start })
		for i := range dst {
			for c.Runs[run].End <= start+int64(i) {
				run++
			}
			dst[i] = c.Runs[run].Code
		}
	case c.Classes != nil:
		c.fillAroundClasses(dst, start)
	case c.CurrentOf != nil:
		c.CurrentOf.deal(dst, start, c.block(start, len(dst)), c.Marked)
		for i := range dst {
			dst[i] /= mark
		}
	default:
		c.deal(dst, start, c.block(start, len(dst)), nil)
	}
}

func (c *Column) fillAroundClasses(dst []uint64, start int64) {
	var classes [blockRows]uint64
	c.Classes.fillBlock(classes[:len(dst)], start)
	all := c.block(start, len(dst))
	own := all
	given := make([]uint64, c.Classes.Free+uint64(len(c.Classes.Exact))) // by class code, plus 1
	phases := NewRandom(^c.Classes.Stream)
	for i, count := range c.Classes.Exact {
		var phase uint64
		phases, phase = phases.Next()
		before := all
		all = all.without(uint64(count), phase, c.Classes.Clustered)
		if code, ok := c.Given[i]; ok {
			given[c.Classes.Free+uint64(i)] = code + 1
			own = stretch{own.from - (before.from - all.from), own.to - (before.to - all.to), own.total - uint64(count)}
		}
	}
	n := own.rows()
	c.deal(dst[:n], start, own, nil)
	for i := len(dst) - 1; i >= 0; i-- {
		if code := given[classes[i]]; code > 0 {
			dst[i] = code - 1
		} else {
			n--
			dst[i] = dst[n]
		}
	}
}

// stretch is a block's part of the rows that still have no code: of total such rows, from lie
// before the block's start, and to before its end.
type stretch struct{ from, to, total uint64 }

func (c *Column) block(start int64, rows int) stretch {
	return stretch{uint64(start), uint64(start) + uint64(rows), uint64(c.Rows)}
}

func (s stretch) rows() uint64 { return s.to - s.from }

// without takes count rows away, evenly, so that quotas always fit the block and add up to count.
// A random phase keeps the rare keys of two columns from falling into the same blocks.
func (s stretch) without(count, phase uint64, clustered bool) stretch {
	left := s.total - count
	switch {
	case count == 0:
		return s
	case clustered:
		return stretch{min(s.from, left), min(s.to, left), left}
	}
	phase = below(phase, s.total)
	return stretch{s.from - Quota(s.from, count, phase, s.total), s.to - Quota(s.to, count, phase, s.total), left}
}

// deal gives the block its quota of each exact code, from the back, draws the tail into the front,
// and shuffles the two together. With marked, it also marks the current rows.
func (c *Column) deal(dst []uint64, start int64, s stretch, marked []bool) {
	phases := NewRandom(^c.Stream)
	for i, count := range c.Exact {
		var phase uint64
		phases, phase = phases.Next()
		before := s
		s = s.without(uint64(count), phase, c.Clustered)
		taken, code := dst[s.rows():before.rows()], c.Free+uint64(i)
		for j := range taken {
			taken[j] = code
		}
		if marked != nil && marked[i] && len(taken) > 0 && before.to-s.to == uint64(count) {
			taken[0] |= mark
		}
	}
	phases, phase := phases.Next()
	end := s.rows()
	s = s.without(uint64(c.Unmatched), phase, c.Clustered)
	unmatched := dst[s.rows():end]
	r := fillUniform(unmatched, c.Spare, NewRandom(c.Stream+mix(uint64(start))))
	for i := range unmatched {
		unmatched[i] += c.Free - c.Spare
	}

	tail, from := dst[:s.rows()], s.from
	shared := c.Tail > 0 || marked != nil
	switch {
	case shared:
		clear(tail)
	case c.InOrder:
		for i := range tail {
			tail[i] = from + uint64(i)
		}
	case c.Zipf != nil:
		r = c.Zipf.fill(tail, r)
	case c.Ranges != nil:
		r = c.fillRanges(tail, s, phases, r)
	default:
		r = fillUniform(tail, c.Free-c.Spare, r)
	}
	mixed := len(tail) < len(dst) && !c.Clustered
	if mixed {
		// The tail needs no shuffling within itself.
		shuffle(dst, len(tail), r)
	}
	switch {
	case shared && len(tail) > 0:
		c.numberShared(dst, from, marked != nil)
	case mixed && c.InOrder:
		for i, code := range dst {
			if code < c.Free {
				dst[i] = from
				from++
			}
		}
	}
}

// shuffle is Fisher-Yates, for a dst whose first so many codes are in random order already.
func shuffle(dst []uint64, done int, r Random) Random {
	for i := done; i < len(dst); i++ {
		var x uint64
		r, x = r.Next()
		j := below(x, uint64(i+1))
		dst[i], dst[j] = dst[j], dst[i]
	}
	return r
}

func (c *Column) fillRanges(tail []uint64, s stretch, phases, r Random) Random {
	var taken []uint64
	for _, codes := range c.Ranges {
		var phase uint64
		phases, phase = phases.Next()
		end := s.rows()
		s = s.without(uint64(codes.Rows), phase, false)
		taken = tail[s.rows():end]
		r = fillUniform(taken, codes.End-codes.First, r)
		for i := range taken {
			taken[i] += codes.First
		}
	}
	return shuffle(tail, len(taken), r)
}

// numberShared gives the tail's row i the code i*Free/Tail, so that the codes with one row more are spread evenly.
// The block's first such row is from.
func (c *Column) numberShared(dst []uint64, from uint64, markLast bool) {
	rows := max(uint64(c.Tail), c.Free)
	hi, lo := bits.Mul64(from, c.Free)
	next, rest := bits.Div64(hi, lo, rows)
	for i, code := range dst {
		if code >= c.Free {
			continue
		}
		dst[i] = next
		if rest += c.Free; rest >= rows {
			next, rest = next+1, rest-rows
			if markLast {
				dst[i] |= mark
			}
		}
	}
}

// Sum adds up the weights of the codes in the first rows. The column has one code in its tail, and all others exact.
func (c *Column) Sum(rows int64, weights []int64) (sum int64) {
	start := rows - rows%blockRows
	s, phases := c.block(0, int(start)), NewRandom(^c.Stream)
	for i, count := range c.Exact {
		var phase uint64
		phases, phase = phases.Next()
		before := s.to
		s = s.without(uint64(count), phase, c.Clustered)
		sum += int64(before-s.to) * weights[1+i]
	}
	rest := make([]uint64, rows-start)
	new(Cursor).Fill(rest, c, start)
	for _, code := range rest {
		sum += weights[code]
	}
	return sum + int64(s.to)*weights[0]
}

// Quota is how many of count rows, spread evenly over total, lie among the first n.
// The phase is below total.
func Quota(n, count, phase, total uint64) uint64 {
	hi, lo := bits.Mul64(n, count)
	lo, carry := bits.Add64(lo, phase, 0)
	q, _ := bits.Div64(hi+carry, lo, total)
	return q
}

// fillUniform must not be inlined: in a larger function its loop spills its registers.
//
//go:noinline
func fillUniform(dst []uint64, n uint64, r Random) Random {
	if n == 1 {
		clear(dst)
		return r + Random(len(dst))*gamma
	}
	for i := range dst {
		var x uint64
		r, x = r.Next()
		dst[i] = below(x, n)
	}
	return r
}
