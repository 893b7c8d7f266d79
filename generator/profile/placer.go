package profile

import (
	"math"
	"slices"
)

// partitionCounts are the usual values of spark.sql.shuffle.partitions. The default comes first.
var partitionCounts = []int{200, 8, 16, 32, 64, 100, 128, 256, 400, 500, 512, 800, 1000, 1024, 2000, 2048}

const (
	hashPeriod = 256_000 // each of partitionCounts divides it
	nullHash   = 42      // Spark's seed, which a null leaves as it is
	candidates = 1 << 15
	placedKeys = 48 // later keys are too light to be worth a search
)

// load is a key's share of the rows, with its partition among hashPeriod.
type load struct {
	hash  int32
	share float64
}

func partitionOf(hash int32, n int) int { return int(hash) % n }

// shuffle is each partition's share of the rows, for each of partitionCounts.
type shuffle [][]float64

// newShuffle places the loads, and spreads even over all partitions.
func newShuffle(loads []load, even float64) shuffle {
	s := make(shuffle, len(partitionCounts))
	for i, n := range partitionCounts {
		s[i] = slices.Repeat([]float64{even / float64(n)}, n)
	}
	for _, l := range loads {
		s.add(l.hash, l.share)
	}
	return s
}

func (s shuffle) add(hash int32, share float64) {
	for _, shares := range s {
		shares[partitionOf(hash, len(shares))] += share
	}
}

// placer picks stand-ins for hot keys. Any stand-ins would give the same shares, but two that hash to one partition
// make a hot task that the real job does not have. So it searches for a stand-in that shares partitions with the same
// keys as the real one, and that brings the hottest partition's load close to the real one's.
type placer struct {
	real, model shuffle
	hot         []load  // the real keys; null comes last
	placed      []int32 // their stand-ins' hashes
	settled     []bool
	hashes      []int32 // of the candidates so far
	hash        func(candidate int) int32
	limit       int
}

// place returns a candidate below limit for each open key. Null, and keys that are not open, keep
// their hashes. model holds the tail, and gains the keys.
func (p *placer) place(open []bool) []int {
	p.placed, p.settled = make([]int32, len(p.hot)), make([]bool, len(p.hot))
	picks := slices.Repeat([]int{-1}, len(open))
	taken := map[int]bool{}
	put := func(i int, hash int32) {
		p.placed[i], p.settled[i] = hash, true
		p.model.add(hash, p.hot[i].share)
	}
	for i, l := range p.hot {
		if i == len(open) || !open[i] {
			put(i, l.hash)
		}
	}
	// The first round cannot know the hottest partition, as most keys are still to come.
	for round := range 3 {
		for i := range open {
			if !open[i] || round > 0 && (i >= placedKeys || p.worst() < 0.01) {
				continue
			}
			if round > 0 {
				p.model.add(p.placed[i], -p.hot[i].share)
				p.settled[i], taken[picks[i]] = false, false
			}
			picks[i] = p.search(i, round > 0, taken)
			taken[picks[i]] = true
			put(i, p.hashes[picks[i]])
		}
	}
	return picks
}

// worst is the largest relative error in the hottest partition.
func (p *placer) worst() (worst float64) {
	for i := range p.real {
		worst = max(worst, math.Abs(slices.Max(p.model[i])/slices.Max(p.real[i])-1))
	}
	return worst
}

func (p *placer) search(key int, final bool, taken map[int]bool) (best int) {
	// A long search settles for less, unless it is to mend the hottest partition.
	const closeEnough, patience = 1e-4, 256
	enough := func(tried int) float64 {
		if final {
			return closeEnough
		}
		return closeEnough * min(1+float64(tried)/patience, 10)
	}
	costs := p.costs(key, final)
	limit := p.limit
	if key >= placedKeys {
		limit = min(limit, key+256)
	}
	least := math.Inf(1)
	for c := 0; c < limit && least > enough(c); c++ {
		if c == len(p.hashes) {
			p.hashes = append(p.hashes, p.hash(c))
		}
		var cost float64
		for _, table := range costs {
			cost += table[partitionOf(p.hashes[c], len(table))]
			if cost >= least {
				break
			}
		}
		if cost < least && !taken[c] {
			best, least = c, cost
		}
	}
	return best
}

// costs says how wrong each partition would be for a key, relative to the hottest.
func (p *placer) costs(key int, final bool) [][]float64 {
	share := p.hot[key].share
	tables := make([][]float64, len(partitionCounts))
	for i, n := range partitionCounts {
		table, model := make([]float64, n), p.model[i]
		home, hottest, hottestNow := partitionOf(p.hot[key].hash, n), slices.Max(p.real[i]), slices.Max(model)
		want, apart := p.real[i][home]-share, 0.0
		for j, other := range p.hot {
			stake := min(share, other.share) / hottest
			switch meets := partitionOf(other.hash, n) == home; {
			case j == key:
			case meets && !p.settled[j]:
				want -= other.share
			case meets:
				apart += stake * stake
				table[partitionOf(p.placed[j], n)] -= stake * stake
			case p.settled[j]:
				table[partitionOf(p.placed[j], n)] += stake
			}
		}
		weight := p.real[i][home] / hottest
		for at := range table {
			off := (model[at] - want) / hottest * weight
			table[at] += apart + off*off
			if final {
				off = max(hottestNow, model[at]+share)/hottest - 1
				table[at] += 100 * off * off
			}
			if i == 0 {
				table[at] *= 4
			}
		}
		floor := slices.Min(table)
		for at := range table {
			table[at] -= floor
		}
		tables[i] = table
	}
	return tables
}
