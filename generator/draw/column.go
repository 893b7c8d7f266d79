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

	// The last Spare codes below Free are no part of the tail. They go to exactly Unmatched rows.
	Spare     uint64
	Unmatched int64

	Clustered bool // put each exact code's rows together, at the table's end, instead of scattering them

	// Classes is shared by columns that depend on each other. A row to which it gives its exact
	// code i takes Given[i], if that is there. Everything above is then about the other rows.
	Classes *Column
	Given   map[int]uint64

	Runs []Run // if any, they give every row its code, and nothing is drawn
}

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
	default:
		c.deal(dst, start, stretch{uint64(start), uint64(start) + uint64(len(dst)), uint64(c.Rows)})
	}
}

func (c *Column) fillAroundClasses(dst []uint64, start int64) {
	var classes [blockRows]uint64
	c.Classes.fillBlock(classes[:len(dst)], start)
	all := stretch{uint64(start), uint64(start) + uint64(len(dst)), uint64(c.Rows)}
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
	c.deal(dst[:n], start, own)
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
// and shuffles the two together.
func (c *Column) deal(dst []uint64, start int64, s stretch) {
	phases := NewRandom(^c.Stream)
	for i, count := range c.Exact {
		var phase uint64
		phases, phase = phases.Next()
		end := s.rows()
		s = s.without(uint64(count), phase, c.Clustered)
		taken, code := dst[s.rows():end], c.Free+uint64(i)
		for j := range taken {
			taken[j] = code
		}
	}
	_, phase := phases.Next()
	end := s.rows()
	s = s.without(uint64(c.Unmatched), phase, c.Clustered)
	unmatched := dst[s.rows():end]
	r := fillUniform(unmatched, c.Spare, NewRandom(c.Stream+mix(uint64(start))))
	for i := range unmatched {
		unmatched[i] += c.Free - c.Spare
	}

	tail, from := dst[:s.rows()], s.from
	switch {
	case c.InOrder:
		for i := range tail {
			tail[i] = from + uint64(i)
		}
	case c.Zipf != nil:
		r = c.Zipf.fill(tail, r)
	default:
		r = fillUniform(tail, c.Free-c.Spare, r)
	}
	if len(tail) == len(dst) || c.Clustered {
		return
	}
	// The tail needs no shuffling within itself, so Fisher-Yates can start where it ends.
	for i := len(tail); i < len(dst); i++ {
		var x uint64
		r, x = r.Next()
		j := below(x, uint64(i+1))
		dst[i], dst[j] = dst[j], dst[i]
	}
	if c.InOrder {
		for i, code := range dst {
			if code < c.Free {
				dst[i] = from
				from++
			}
		}
	}
}

// Quota is how many of count rows, spread evenly over total, lie among the first n.
// The phase is below total.
func Quota(n, count, phase, total uint64) uint64 {
	hi, lo := bits.Mul64(n, count)
	lo, carry := bits.Add64(lo, phase, 0)
	q, _ := bits.Div64(hi+carry, lo, total)
	return q
}

func fillUniform(dst []uint64, n uint64, r Random) Random {
	for i := range dst {
		var x uint64
		r, x = r.Next()
		dst[i] = below(x, n)
	}
	return r
}
