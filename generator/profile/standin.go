package profile

import (
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"skewlab/generator/parquet/read"
)

// StandIn gives the entry of a column that is no key, with about the nulls, distinct values, widths and lengths that it
// has in so many rows. It holds no real value, unless realValues. It is false if generate lacks the
// column's type. The entry's comment names what had to be changed or left out inside it.
func StandIn(c Column, rows int64, realValues bool) (*Entry, bool) {
	d := &describer{real: realValues, noKeys: true}
	e := d.entry(c, place{path: c.Name, rows: rows})
	if e == nil {
		return nil, false
	}
	e.Comment = strings.Join(d.Notes, "\n")
	return e, true
}

// place is where a value lies.
type place struct {
	path     string
	rows     int64 // how often its parent is present
	repeated bool  // it is inside an array or a map
	longest  int64 // for a map's key: the most entries in one map
}

func (p place) inside(name string, rows int64) place {
	return place{path: p.path + "." + name, rows: rows, repeated: p.repeated}
}

// entry returns nil, and notes it, if generate lacks the type.
func (d *describer) entry(c Column, at place) *Entry {
	c.Nulls = min(c.Nulls, at.rows)
	c.Key = c.Key && !d.noKeys
	present := at.rows - c.Nulls
	var e *Entry
	switch t, flat := targetOf(&c); {
	case flat:
		if t.sparkType != c.Type {
			d.notef("%q is %s in the source, and %s here.", at.path, c.kind(), t.sparkType)
		}
		c.Top = ranked(c.Top)
		c.Distinct = min(max(c.Distinct, int64(len(c.Top))), present)
		if c.Key {
			return d.key(c, t, at)
		}
		e = &Entry{Type: t.fields(), Source: d.source(&c, t, at)}
	case c.kind() == read.Struct && len(c.Fields) > 0:
		e = d.structEntry(c, at)
	case c.kind() == read.Array && len(c.Fields) == 1, c.kind() == read.Map && len(c.Fields) == 2:
		e = d.listEntry(c, at)
	default:
		d.notef("Left out: %q, whose type is %s.", at.path, c.kind())
	}
	if e == nil {
		return nil
	}
	e.Name = c.Name
	if c.Nulls > 0 {
		e.Source = append(e.Source, "nulls: "+(&Shares{Rows: at.rows}).Next(c.Nulls))
	}
	if len(e.Inner) > 0 && !isValidColumn(e) {
		d.notef("Left out: %q, which is past what generate can write.", at.path)
		return nil
	}
	return e
}

// named gives an entry among its siblings a name that a dataset file allows.
func (d *describer) named(e *Entry, siblings []*Entry) *Entry {
	if !isValidName(e.Name) {
		name := fmt.Sprintf("renamed_%d", len(siblings)+1)
		d.notef("%q cannot name a column, so it is %s here.", e.Name, name)
		e.Name = name
	}
	return e
}

func (d *describer) structEntry(c Column, at place) *Entry {
	e := &Entry{Type: []string{"type: struct"}}
	for _, field := range c.Fields {
		if inner := d.entry(field, at.inside(field.Name, c.Inside(at.rows))); inner != nil {
			e.Inner = append(e.Inner, d.named(inner, e.Inner))
		}
	}
	if e.Inner == nil {
		return nil
	}
	return e
}

// listEntry describes an array or a map.
func (d *describer) listEntry(c Column, at place) *Entry {
	most := math.Inf(1)
	if t, flat := targetOf(&c.Fields[0]); flat && c.kind() == read.Map {
		most = t.room
	}
	lengths := usualLengths(c.Lengths, most)
	e := &Entry{Type: []string{"type: " + c.kind()}, Source: []string{"length: " + lengthSource(lengths)}}
	at.repeated = true
	for i, field := range c.Fields {
		inside := at.inside(field.Name, c.Inside(at.rows))
		if c.kind() == read.Map && i == 0 {
			inside.longest = max(lengths[len(lengths)-1].Items, 1)
		}
		inner := d.entry(field, inside)
		if inner == nil {
			return nil
		}
		e.Inner = append(e.Inner, inner)
	}
	return e
}

// usualLengths keeps the short and the common lengths as they are. It gathers the others by powers of two, each at its
// mean, so that a long tail takes few words and keeps its items. The result rises, and is not empty.
func usualLengths(all []Length, most float64) []Length {
	const short, common = 8, 0.05
	var total int64
	for _, l := range all {
		total += l.Rows
	}
	gathered := map[int64]Length{} // with the sum of their items
	for _, l := range all {
		bucket := l.Items
		if l.Items > short && float64(l.Rows) < common*float64(total) {
			bucket = -int64(bits.Len64(uint64(l.Items - 1)))
		}
		gathered[bucket] = Length{gathered[bucket].Items + l.Items*l.Rows, gathered[bucket].Rows + l.Rows}
	}
	rows := map[int64]int64{}
	for _, g := range gathered {
		if g.Rows > 0 {
			rows[int64(min(math.Round(float64(g.Items)/float64(g.Rows)), most))] += g.Rows
		}
	}
	if len(rows) == 0 {
		return []Length{{1, 1}}
	}
	return lengthsOf(rows)
}

func lengthSource(lengths []Length) string {
	if len(lengths) == 1 {
		return strconv.FormatInt(lengths[0].Items, 10)
	}
	var shares Shares
	for _, l := range lengths {
		shares.Rows += l.Rows
	}
	// The longest are the rarest, and come first so that rounding leaves them a share.
	values := make([]string, len(lengths))
	for i, l := range slices.Backward(lengths) {
		values[i] = fmt.Sprintf("%d: %s", l.Items, shares.Next(l.Rows))
	}
	return "{values: " + braced(values) + "}"
}

// source returns the settings that give a value which is not a key about the distinct values and the width that it had.
func (d *describer) source(c *Column, t target, at place) []string {
	present, distinct := float64(at.rows-c.Nulls), float64(max(c.Distinct, 1))
	varied := distinct > present/2
	bounds := []string{"min: " + Scalar(c.Min), "max: " + Scalar(c.Max)}
	switch {
	case at.longest > 0: // the keys of one map must differ, which only numbered keys promise
	case d.real && c.Min != "" && t.accepts(bounds...):
		return bounds
	case t.isText() && (c.Width < 0.5 || varied && c.Width >= 8 || c.Width > maxPrefix):
		settings := []string{fmt.Sprintf("bytes: %.0f", min(c.Width, 16<<20))}
		if percent := math.Round(c.Compressible*20) * 5; percent > 0 {
			settings = append(settings, fmt.Sprintf("compressible: %.0f%%", min(percent, 95)))
		}
		return settings
	case (t.sparkType == "double" || t.sparkType == "float") && distinct > 1000:
		return []string{"min: 0", "max: 1"}
	case t.scale > 0 && distinct > t.room:
		return []string{"min: 0", fmt.Sprintf("max: %.0f.9", t.room-1)}
	case (t.sparkType == "tinyint" || t.sparkType == "smallint") && distinct > t.room:
		return []string{fmt.Sprint("min: ", t.room-min(distinct, 2*t.room)), fmt.Sprint("max: ", t.room-1)}
	case t.isTimestamp() && varied:
		return []string{"min: 2000-01-01", "max: 2001-01-01"}
	}
	keys := min(max(roughly(distinct), float64(at.longest)), t.room)
	settings := []string{"keys: " + Count(keys)}
	if distinct >= 0.985*present && present > 2 && float64(at.rows) <= t.room && !at.repeated {
		settings = []string{"sequence: 0"}
	}
	if prefix := t.prefix(c.Width, keys); prefix != "" {
		settings = append(settings, "prefix: "+Scalar(prefix))
	}
	return settings
}

// roughly rounds an estimate to three digits.
func roughly(n float64) float64 {
	unit := math.Pow(10, max(math.Floor(math.Log10(n))-2, 0))
	return math.Round(n/unit) * unit
}
