package twin

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"skewlab/generator/census"
	"skewlab/generator/dataset"
	"skewlab/generator/partition"
	"skewlab/generator/profile"
)

// member is one key in one part of its table.
type member struct {
	*key
	part       *part
	number     int
	rows, keys float64 // without nulls and hot keys
}

// keyFiller gives a class's members their sources. The parts of one key, the root, own sequences of values. The other
// members refer to those. A hot key has one stand-in in them all.
type keyFiller struct {
	*maker
	class   *class
	members []*member
	hot     []census.Group // with the value that the twin has
	tail    []census.Group
	root    *key
	owners  []*member
}

func (k *key) column() *column { return k.columns[k.carrier] }

func (m *maker) fillKeys(c *class) {
	if c.keys[0].carrier < 0 { // only a cross needs its counts
		return
	}
	f := &keyFiller{maker: m, class: c}
	for _, k := range c.keys {
		for _, p := range k.table.parts {
			f.members = append(f.members, &member{key: k, part: p, number: len(f.members)})
		}
	}
	f.findHot()
	f.root = slices.MaxFunc(c.keys, func(a, b *key) int { return cmp.Compare(f.claim(a), f.claim(b)) })
	for _, k := range c.keys { // the others take their form from the root
		if root := f.root.column(); root.form == nil && root.isText() {
			root.form = k.column().form
		}
	}
	f.nameHot()
	open := slices.DeleteFunc(slices.Clone(f.members), func(e *member) bool { return e.part.values[e.column()] != nil })
	for _, e := range open {
		if matched, _ := f.matches(e); e.key == f.root && e.rows > 0 && sum(matched) <= e.rows/2 {
			f.owners = append(f.owners, e)
		}
	}
	for _, e := range open {
		e.part.values[e.column()] = f.entry(e)
	}
}

func sum(numbers []float64) (total float64) {
	for _, n := range numbers {
		total += n
	}
	return total
}

// claim is greatest for the key that is most like a primary one.
func (f *keyFiller) claim(k *key) float64 {
	var keys, rows float64
	for _, g := range f.class.counts.Groups {
		if n := k.rowsIn(g.Rows); n > 0 {
			keys, rows = keys+float64(g.Keys), rows+n
		}
	}
	return keys/max(rows, 1) + math.Log1p(keys)/1000 - float64(len(k.column().Path))
}

// findHot takes the values that stand out in some member, and leaves the others in the tail.
func (f *keyFiller) findHot() {
	counts := f.class.counts
	isHot := map[int]bool{}
	for _, e := range f.members {
		for _, g := range counts.Groups {
			if g.Rows[e.number] > 0 {
				e.keys, e.rows = e.keys+float64(g.Keys), e.rows+float64(g.Rows[e.number])
			}
		}
		top := make([]int, len(counts.Top))
		for i := range top {
			top[i] = i
		}
		slices.SortStableFunc(top, func(a, b int) int { return cmp.Compare(counts.Top[b].Rows[e.number], counts.Top[a].Rows[e.number]) })
		keys, rows := e.keys, e.rows
		for _, i := range top {
			n := float64(counts.Top[i].Rows[e.number])
			typical := (rows - n) / max(keys-1, 1)
			// In a join a small share can count, since the other side multiplies it.
			if keys <= 1 || n <= 1.5*typical+4*math.Sqrt(typical)+1 || n < e.rows/500 && (!e.joins || n < 20*typical) {
				break
			}
			isHot[i], keys, rows = true, keys-1, rows-n
		}
	}
	for _, g := range counts.Groups {
		f.tail = append(f.tail, census.Group{Keys: g.Keys, Rows: slices.Clone(g.Rows)})
	}
	for i, g := range counts.Top {
		if isHot[i] {
			f.hot = append(f.hot, g)
			f.takeOut(g)
		}
	}
	slices.SortStableFunc(f.hot, func(a, b census.Group) int {
		return cmp.Or(cmp.Compare(slices.Max(b.Rows), slices.Max(a.Rows)), slices.Compare(a.Value, b.Value))
	})
}

func (f *keyFiller) takeOut(hot census.Group) {
	g := &f.tail[slices.IndexFunc(f.class.counts.Groups, func(g census.Group) bool {
		return slices.EqualFunc(g.Rows, hot.Rows, func(a, b int64) bool { return (a > 0) == (b > 0) })
	})]
	g.Keys--
	for i, rows := range hot.Rows {
		if e := f.members[i]; rows > 0 {
			g.Rows[i], e.keys, e.rows = g.Rows[i]-rows, e.keys-1, e.rows-float64(rows)
		}
	}
}

// nameHot picks stand-ins that lie outside the tail at any usual scale. The heaviest share no shuffle partition.
func (f *keyFiller) nameHot() {
	const partitions, apart = 200, 50
	c := f.root.column()
	for _, k := range f.class.keys {
		if kind := k.column().Type; kind == "tinyint" || kind == "smallint" { // a stand-in must fit them all
			c = k.column()
		}
	}
	partitionOf := func(value partition.Value) int {
		value.Type = c.Type
		at, _ := partition.Of([]partition.Value{value}, partitions) // a type without a hash has them all in one
		return at
	}
	taken, n := map[int]bool{partitionOf(partition.Value{Null: true}): true}, 0
	for i := range f.hot {
		value := f.hot[i].Value[f.root.carrier]
		if _, fits := c.made(listed(profile.Scalar(value))); !fits || !f.RealValues {
			for try := 0; try == 0 || i < apart && try < 10 && taken[partitionOf(partition.Value{Text: value})]; try++ {
				n++
				value = c.standIn(n)
			}
		}
		taken[partitionOf(partition.Value{Text: value})], f.hot[i].Value = true, []string{value}
	}
}

func (c *column) standIn(n int) string {
	if pattern, err := strconv.Unquote(setting(c.form, "pattern")); err == nil { // the job parses it
		if examples, _, err := dataset.PatternExamples(pattern, 1000); err == nil && n < len(examples) {
			return examples[len(examples)-n]
		}
	}
	if c.isText() || c.Type == "int" || c.Type == "bigint" {
		return strconv.Itoa(2_000_000_000 + n)
	}
	return c.ruler().spell(float64(-n))
}

// matches gives how many of a member's rows and keys each owner is the first to have.
func (f *keyFiller) matches(e *member) (rows, keys []float64) {
	rows, keys = make([]float64, len(f.owners)), make([]float64, len(f.owners))
	for _, g := range f.tail {
		if i := slices.IndexFunc(f.owners, func(o *member) bool { return g.Rows[o.number] > 0 }); i >= 0 && g.Rows[e.number] > 0 {
			rows[i], keys[i] = rows[i]+float64(g.Rows[e.number]), keys[i]+float64(g.Keys)
		}
	}
	return rows, keys
}

// keyForm makes a string key about as wide as the real one, and as hard to compress.
func (c *column) keyForm() []string {
	digits := len(strconv.FormatInt(c.stats.Distinct, 10))
	switch width := min(int(c.stats.Width+0.5), 1000); {
	case c.form != nil || !c.isText() || width <= digits:
		return c.form
	case width >= 16 && c.stats.Compressible < 0.5:
		return []string{fmt.Sprintf("pattern: '[0-9a-f]{%d}'", width)}
	default:
		return []string{"prefix: " + strings.Repeat("k", width-digits)}
	}
}

func (f *keyFiller) entry(e *member) *profile.Entry {
	entry, shares := &profile.Entry{}, &profile.Shares{Rows: e.part.Rows}
	c, root := e.column(), f.root.column()
	rows, keys := f.matches(e)
	oneToOne := len(f.owners) == 1 && e.key != f.root && e.rows < 1.05*e.keys && sum(rows) > 0.97*e.rows
	each := e.rows / max(e.keys, 1)
	isLabel := !e.joins && e.keys <= fewKeys && each >= 5 // such as a country, of which more rows have no more
	refers := !slices.Contains(f.owners, e) && len(f.owners) > 0 && !oneToOne && !isLabel &&
		(c.Type == root.Type || c.isWhole() && root.isWhole())
	switch {
	case refers:
		entry.Source = f.reference(e, rows, keys, shares)
	case isLabel:
		entry.Source = c.ruler().source(span{1, max(e.keys, 1)})
	case each >= 1.001:
		entry.Source = []string{"sequence: 1", "rows_per_key: " + strconv.FormatFloat(math.Round(each*1000)/1000, 'f', -1, 64)}
	default:
		entry.Source = []string{"sequence: 1"}
	}
	if c.isText() && !refers {
		entry.Source = append(entry.Source, root.keyForm()...)
	}
	if nulls := f.class.counts.Nulls[e.number]; nulls > 0 {
		entry.Source = append(entry.Source, "nulls: "+shares.Next(nulls))
	}
	var fixed int64
	for _, g := range f.hot {
		n, key := g.Rows[e.number], profile.Scalar(g.Value[0])
		// What the other side's hot key is multiplied by stays the same at any scale.
		if isFanOut := e.joins && !refers && e.rows > 0 && n < slices.Max(g.Rows) && (n <= 10 || 100*n < e.part.Rows); isFanOut && n > 0 {
			entry.Hot, fixed = append(entry.Hot, fmt.Sprintf("{key: %s, rows: %d}", key, n)), fixed+n
		} else if n > 0 {
			entry.Hot = append(entry.Hot, fmt.Sprintf("{key: %s, share: %s}", key, shares.Next(n)))
		}
	}
	e.part.fixed = e.part.fixed || 50*fixed > e.part.Rows
	return entry
}

func (f *keyFiller) reference(e *member, rows, keys []float64, shares *profile.Shares) []string {
	source := []string{"references: " + profile.Scalar(f.root.column().name())}
	var inParts []string
	for i, owner := range f.owners {
		if rows[i] > 0 {
			inParts = append(inParts, owner.part.name+": "+shares.Next(int64(rows[i])))
		}
	}
	if len(f.owners) > 1 && len(inParts) > 0 {
		source = append(source, "in_parts: {"+strings.Join(inParts, ", ")+"}")
	}
	if i := slices.IndexFunc(rows, func(n float64) bool { return n > 0 }); i >= 0 {
		if covers := drawnFrom(rows[i], keys[i]) / f.owners[i].keys; covers < 0.9 {
			source = append(source, fmt.Sprintf("covers: %s%%", strconv.FormatFloat(max(math.Round(covers*1e5)/1e3, 0.001), 'f', -1, 64)))
		}
	}
	if unmatched := int64(e.rows - sum(rows)); unmatched > 0 {
		source = append(source, "unmatched: "+shares.Next(unmatched))
	}
	return source
}

// drawnFrom is the number of values among which so many random draws find so many distinct ones.
func drawnFrom(draws, distinct float64) float64 {
	low, high := distinct, 100*distinct
	for range 40 {
		if n := (low + high) / 2; -n*math.Expm1(-draws/n) < distinct {
			low = n
		} else {
			high = n
		}
	}
	return low
}
