package census

import (
	"cmp"
	"slices"
	"sync"
)

// mostParts and mostKeys make a member's number fit 16 bits.
const (
	mostParts = 1 << 10 // of a table
	mostKeys  = 1 << 6  // that are set equal
)

// parts numbers a table's parts in the order in which they are met.
type parts struct {
	mu      sync.Mutex
	all     []Part
	numbers map[uint64]uint16 // by Passes
}

// number is false if there are too many parts.
func (p *parts) number(passes uint64) (uint16, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	n, known := p.numbers[passes]
	if known || len(p.all) == mostParts {
		return n, known
	}
	if p.numbers == nil {
		p.numbers = map[uint64]uint16{}
	}
	n = uint16(len(p.all))
	p.numbers[passes], p.all = n, append(p.all, Part{Passes: passes})
	return n, true
}

// partRows is a number of rows for each part. A part's rows would each wait for the last one's store, so neighbours
// count in different lanes.
type partRows [mostParts][4]uint32

func (r *partRows) of(part int) int64 {
	return int64(r[part][0]) + int64(r[part][1]) + int64(r[part][2]) + int64(r[part][3])
}

func (p *parts) add(rows *partRows) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i := range p.all {
		p.all[i].Rows += rows.of(i)
	}
}

func (p *parts) sorted() []Part {
	return slices.SortedFunc(slices.Values(p.all), func(a, b Part) int { return cmp.Compare(b.Passes, a.Passes) })
}
