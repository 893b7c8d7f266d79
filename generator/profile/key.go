package profile

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
)

// key describes a key column: its hot keys, and a tail for the rest.
func (d *describer) key(column Column, t target, at place) *Entry {
	c := new(column)
	c.Nulls += d.Rows - at.rows // a shuffle takes the field of a null struct for null
	rows := float64(d.Rows)
	shares, part := Shares{Rows: at.rows}, &combined{written: map[string]writtenKey{}}
	if i := slices.IndexFunc(d.combined, func(other *combined) bool { return other.Name == at.path }); i >= 0 {
		shares, part = d.exactShares(), d.combined[i]
	}
	least := bringForward(c.Top, leastListed(c, rows), part.needed)
	original := slices.Clone(c.Top)
	for i := range c.Top {
		c.Top[i].Value = t.canonical(c.Top[i].Value)
	}
	prefix := t.prefix(c.Width, float64(c.Distinct))
	number := func(n float64) string { return prefix + t.spell(int64(n)) }
	shown := func(hot int) map[string]bool { // the real keys that the file holds
		keys := map[string]bool{}
		for _, f := range c.Top[:hot] {
			if d.real && utf8.ValidString(f.Value) && t.accepts("keys: 1", "hot: [{key: "+Scalar(f.Value)+", rows: 1}]") {
				keys[f.Value] = true
			}
		}
		return keys
	}
	hot, rest := splitKeys(c, least, rows, t.room, func(hot int) (skip int) {
		isNext := func(f Frequent) bool { return f.Value == number(float64(skip)) }
		for d.real && slices.ContainsFunc(c.Top[:hot], isNext) {
			skip++
		}
		return skip
	})
	taken := shown(hot)
	if rest.keys > 100_000 && !rest.unique {
		rest.keys = min(roughly(rest.keys), t.room)
	}
	if float64(c.Distinct) > max(t.room, float64(hot)) {
		d.notef("%q has only %.0f distinct keys here, since they are numbered from 0 within its type.", at.path, t.room)
	}

	// The tail's frequent keys, stepping over real keys as the generator does.
	left := tailRows(c, rows, hot)
	var loads []load
	even, next := max(left, 0)/rows, rest.skip
	for _, share := range rest.shares(MaxTop) {
		for ; taken[number(next)] && next+1 < t.room; next++ {
			rest.keys = min(rest.keys+1, t.room)
		}
		loads = append(loads, load{t.hash(number(next)), share * max(left, 0) / rows})
		even, next = even-loads[len(loads)-1].share, next+1
	}

	// Stand-ins lie above the tail, or at the top of a type that has no room there.
	first := max(min(rest.keys, t.room-float64(hot)), 0)
	var free []string
	cursor := first
	p := placer{real: realShuffle(c, t, rows), model: newShuffle(loads, even)}
	p.limit = max(int(min(t.room-first, candidates)), hot) - len(taken)
	p.hash = func(int) int32 {
		for taken[number(cursor)] {
			cursor++
		}
		free, cursor = append(free, number(cursor)), cursor+1
		return t.hash(free[len(free)-1])
	}
	open := make([]bool, hot)
	for i, f := range c.Top[:hot] {
		p.hot, open[i] = append(p.hot, load{t.hash(f.Value), float64(f.Rows) / rows}), !taken[f.Value]
	}
	p.hot = append(p.hot, load{nullHash, float64(c.Nulls) / rows})
	picks := p.place(open)
	if d.real && len(taken) < hot {
		d.notef("%d hot keys of %q cannot be written in a dataset file, and have stand-ins.", hot-len(taken), at.path)
	}

	report := &KeyReport{Hot: []HotKey{}, Zipf: rest.slope}
	report.SourceHottest, report.DatasetHottest = slices.Max(p.real[0]), slices.Max(p.model[0])
	e := &Entry{Name: c.Name, Comment: keyComment(c.Distinct, report), Type: t.fields(), Source: rest.fields(prefix)}
	part.entry = e
	if column.Nulls > 0 {
		e.Source = append(e.Source, "nulls: "+shares.Next(column.Nulls))
	}
	for i, f := range c.Top[:hot] {
		if open[i] {
			f.Value = free[picks[i]]
		}
		taken[f.Value] = true
		report.Hot = append(report.Hot, HotKey{f.Value, f.Rows, float64(f.Rows) / rows})
		units := shares.next(f.Rows)
		part.written[original[i].Value] = writtenKey{f.Value, units}
		e.Hot = append(e.Hot, fmt.Sprintf("{key: %s, share: %s}", Scalar(f.Value), shares.percent(units)))
	}
	for n := range int(rest.skip) {
		if key := number(float64(n)); !taken[key] {
			e.Hot = append(e.Hot, fmt.Sprintf("{key: %s, rows: 0}", Scalar(key)))
		}
	}
	if len(e.Hot) > hot {
		e.Comment += "\nThe first ranks have no rows: the hot keys stand for them."
	}
	if math.Abs(report.DatasetHottest/report.SourceHottest-1) > 0.05 {
		d.noteHottest(strconv.Quote(at.path))
	}
	d.keys[at.path] = report
	return e
}

// bringForward moves the needed values to just after the first listed ones, and returns how many those are together.
func bringForward(top []Frequent, listed int, needed map[string]bool) int {
	for i := listed; i < len(top); i++ {
		if f := top[i]; needed[f.Value] {
			copy(top[listed+1:i+1], top[listed:i])
			top[listed] = f
			listed++
		}
	}
	return listed
}

func realShuffle(c *Column, t target, rows float64) shuffle {
	loads := []load{{nullHash, float64(c.Nulls) / rows}}
	even := 1 - loads[0].share
	for _, f := range c.Top {
		loads = append(loads, load{t.hash(f.Value), float64(f.Rows) / rows})
		even -= float64(f.Rows) / rows
	}
	return newShuffle(loads, max(even, 0))
}

func (t tail) fields(prefix string) []string {
	fields := []string{"keys: " + Count(t.keys)}
	if t.unique {
		fields = []string{"sequence: 0"}
	}
	if prefix != "" {
		fields = append(fields, "prefix: "+Scalar(prefix))
	}
	if t.slope > 0 {
		fields = append(fields, fmt.Sprint("zipf: ", t.slope))
	}
	return fields
}

func keyComment(distinct int64, report *KeyReport) string {
	return fmt.Sprintf("About %s distinct keys. The hottest of %d shuffle partitions gets %.3g%% of the rows in the source, "+
		"and %.3g%% here.", humanize.Comma(int64(roughly(float64(distinct)))),
		partitionCounts[0], 100*report.SourceHottest, 100*report.DatasetHottest)
}
