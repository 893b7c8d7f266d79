package profile

import "math"

const (
	alwaysHot = 0.02   // a key with this share is listed, even among equals
	leastHot  = 0.0001 // a key under this share is listed only if the tail cannot hold it
	headKeys  = 12     // so many are listed even if a Zipf fits them, since they decide which partition is hottest
	tolerance = 0.0003 // the share of the rows by which the tail may be wrong about a key
)

// tail is the keys that are not hot: the ranks after skip and up to keys, with odds of rank^-slope.
type tail struct {
	skip, keys float64
	slope      float64
	unique     bool // each row has a key of its own
}

// sum adds f(odds) over the tail's first n keys, in buckets that widen with the rank.
func (t tail) sum(n float64, f func(odds float64) float64) (total float64) {
	if t.slope == 0 {
		return n * f(1)
	}
	for first, end := t.skip+1, t.skip+1+n; first < end; {
		width := min(max(math.Floor(first/8), 1), end-first)
		total += width * f(t.odds(math.Sqrt(first*(first+width-1))))
		first += width
	}
	return total
}

func (t tail) odds(rank float64) float64 { return math.Pow((t.skip+1)/rank, t.slope) }

func (t tail) mass(n float64) float64 { return t.sum(n, func(odds float64) float64 { return odds }) }

// shares returns the part of the tail's rows that each of its first n keys draws.
func (t tail) shares(n int) []float64 {
	if t.unique {
		return nil
	}
	total := t.mass(t.keys - t.skip)
	shares := make([]float64, int(min(float64(n), t.keys-t.skip)))
	for i := range shares {
		shares[i] = t.odds(t.skip+1+float64(i)) / total
	}
	return shares
}

// solve finds where a rising function reaches a target.
func solve(low, high, target float64, f func(float64) float64) float64 {
	for range 16 {
		if middle := (low + high) / 2; f(middle) < target {
			low = middle
		} else {
			high = middle
		}
	}
	return low
}

// fitTail chooses the slope that gives the frequent keys their rows, and the number of keys from
// which that many rows would draw the distinct ones that were seen.
func fitTail(top []Frequent, rows, distinct, skip, room float64) tail {
	t := tail{skip: skip, keys: min(skip+max(distinct, 1), room)}
	var frequent, frequentRows float64
	mean := rows / max(distinct, 1)
	for _, f := range top {
		if float64(f.Rows) > mean+6*math.Sqrt(mean)+6 { // more than chance gives the luckiest key
			frequent, frequentRows = frequent+1, frequentRows+float64(f.Rows)
		}
	}
	if frequent == 0 && distinct >= 0.985*rows && rows > 0 && rows < room {
		return tail{keys: rows, unique: true}
	}
	for range 4 {
		if frequent > 0 {
			t.slope = solve(0, 8, frequentRows/rows, func(slope float64) float64 {
				u := tail{skip: skip, keys: t.keys, slope: slope}
				return u.mass(min(frequent, u.keys-skip)) / u.mass(u.keys-skip)
			})
			t.slope = math.Round(t.slope*1000) / 1000
		}
		unseen := solve(0, math.Log(100), distinct-0.25, func(log float64) float64 {
			n := distinct * math.Exp(log)
			perOdds := rows / t.mass(n)
			return t.sum(n, func(odds float64) float64 { return -math.Expm1(-odds * perOdds) })
		})
		t.keys = min(skip+max(math.Round(distinct*math.Exp(unseen)), 1), room)
	}
	return t
}

// miss is the most rows by which the tail misses a frequent key, beyond chance.
func (t tail) miss(top []Frequent, rows float64) (worst float64) {
	for i, share := range t.shares(len(top)) {
		want := float64(top[i].Rows)
		worst = max(worst, math.Abs(share*rows-want)-4*math.Sqrt(want))
	}
	return worst
}

// leastListed is how many keys are hot however well a tail would fit them.
func leastListed(c *Column, rows float64) (n int) {
	mean := (rows - float64(c.Nulls)) / float64(max(c.Distinct, 1))
	for i, f := range c.Top {
		count, next := float64(f.Rows), max(mean, 2*leastHot*rows) // rarer keys may be missing from Top
		if i+1 < len(c.Top) {
			next = float64(c.Top[i+1].Rows)
		}
		standsOut := count > 2*mean+6*math.Sqrt(mean)+6 && count >= leastHot*rows
		if count >= alwaysHot*rows && count > 1 || standsOut && (i < headKeys || count > 3*next) {
			n = i + 1
		}
	}
	return n
}

// tailRows is the rows that hold neither null nor one of the first hot keys.
func tailRows(c *Column, rows float64, hot int) float64 {
	rows -= float64(c.Nulls)
	for _, f := range c.Top[:hot] {
		rows -= float64(f.Rows)
	}
	return rows
}

// splitKeys lists as few hot keys, from least on, as leave a tail that fits the rest. The type holds room numbers,
// and a sloping tail skips at least leastSkip of them.
func splitKeys(c *Column, least int, rows, room float64, leastSkip func(hot int) int) (hot int, best tail) {
	for hot = least; ; hot = min(hot+1+hot/4, len(c.Top)) {
		left := tailRows(c, rows, hot)
		distinct := min(max(float64(c.Distinct)-float64(hot), 1), left)
		if left <= 0 {
			return hot, tail{keys: 1}
		}
		// Hot keys are either the head of the tail's curve, or sentinels beside it.
		worst := math.Inf(1)
		for _, skip := range []int{hot, hot - 1, hot - 2, hot - 3, hot / 2, 0} {
			t := fitTail(c.Top[hot:], left, distinct, min(float64(max(skip, leastSkip(hot))), room-1), room)
			if t.slope == 0 {
				t.keys, t.skip = t.keys-t.skip, 0
			}
			miss := t.miss(c.Top[hot:], left)
			if miss < worst {
				best, worst = t, miss
			}
			if worst == 0 || t.slope == 0 {
				break
			}
		}
		if worst <= tolerance*rows || hot == len(c.Top) {
			return hot, best
		}
	}
}
