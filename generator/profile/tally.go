package profile

import (
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"skewlab/generator/parquet/read"
	"skewlab/generator/parquet/table"
)

// tally gathers what is read of a column, or of a value inside one.
type tally struct {
	source   *table.Column
	rows     int64 // of the groups that have it
	counters counters

	mu     sync.Mutex
	shape  shape
	sample sample
}

// piece is a value's part of a row group.
type piece struct {
	group table.Group
	field *read.Field
	chunk read.Chunk // the field's own, or one below it
}

// outline gives columns their names, types and tallies.
func (s *scanner) outline(sources []*table.Column) []Column {
	columns := make([]Column, len(sources))
	for i, source := range sources {
		c := &columns[i]
		c.Name, c.Type, c.Partition = source.Name, source.Field.Type, source.IsPartition()
		s.tallies[c] = &tally{source: source}
		if source.Conflict != "" {
			c.Type = fmt.Sprintf("%s in some files and %s in others", min(c.Type, source.Conflict), max(c.Type, source.Conflict))
		} else if len(source.Inner) > 0 {
			c.Fields = s.outline(source.Inner)
			c.Type = nestedType(c)
		}
	}
	return columns
}

func nestedType(c *Column) string {
	var inner []string
	for _, field := range c.Fields {
		if c.Type == read.Struct {
			field.Type = field.Name + ":" + field.Type
		}
		inner = append(inner, field.Type)
	}
	return c.Type + "<" + strings.Join(inner, ",") + ">"
}

// plan adds the tasks of a column and of the values inside it. If exact, it counts nulls in every row, outside arrays
// and maps.
func (s *scanner) plan(c *Column, exact bool) {
	t := s.tallies[c]
	if c.Partition || !t.source.Flat() && len(c.Fields) == 0 {
		return
	}
	var pieces []piece
	for _, g := range s.table.Groups {
		if field := t.source.In(g); field != nil {
			if chunk, found := g.Chunk(field); found {
				pieces, t.rows = append(pieces, piece{g, field, chunk}), t.rows+g.Rows
			}
		}
	}
	if t.source.Flat() {
		c.Min, c.Max = bounds(t.source.Field, pieces)
	}
	switch {
	case c.Key:
		s.planCount(t, pieces)
	case t.source.Flat():
		s.planSample(t, pieces)
		fallthrough
	default:
		s.planShape(t, pieces, exact)
	}
	for i := range c.Fields {
		s.plan(&c.Fields[i], exact && c.Fields[i].holdsKey())
	}
}

func bounds(f *read.Field, pieces []piece) (lowest, highest string) {
	var words []uint64
	for _, p := range pieces {
		if b, known := p.chunk.Bounds(); known {
			words = append(words, b[:]...)
		}
	}
	if len(words) == 0 {
		return "", ""
	}
	low, high := words[0], words[0]
	for _, word := range words {
		if f.Rank(word) < f.Rank(low) {
			low = word
		} else if f.Rank(word) > f.Rank(high) {
			high = word
		}
	}
	return f.Text(binary.LittleEndian.AppendUint64(nil, low)), f.Text(binary.LittleEndian.AppendUint64(nil, high))
}

func (s *scanner) planCount(t *tally, pieces []piece) {
	t.counters = make(counters, table.Workers())
	for _, p := range pieces {
		s.add(p.chunk.Size, func(ctx context.Context, w *worker) error {
			c := t.counters.of(w)
			err := w.reader.Batches(ctx, p.group, p.chunk, func(b *read.Batch) bool {
				if b.Indexed {
					w.counts.add(b, c)
				} else {
					c.addValues(b.Values)
				}
				c.present += int64(b.Entries - b.Nulls)
				return true
			})
			w.counts.flush(c)
			return err
		})
	}
}

// places says how often a value's parent is present.
type places struct {
	count int64
	rows  int64 // of the groups that have the parent
	exact bool
}

// finish fills in a column and the values inside it. It is null in the files that lack it.
func (s *scanner) finish(c *Column, at places) error {
	t := s.tallies[c]
	switch {
	case c.Partition:
		summarizePartition(c, t.source, s.table.Groups)
		return nil
	case !t.source.Flat() && len(c.Fields) == 0:
		return nil
	case c.Key:
		return t.finishKey(c, at.count)
	}
	exact := at.exact && !t.shape.sampled
	present := t.shape.present
	if !exact && present > 0 {
		present *= float64(at.count) / t.shape.places * float64(t.rows) / float64(at.rows)
	}
	c.Nulls = max(at.count-int64(math.Round(present)), 0)
	c.Lengths = t.shape.scaledLengths(at.count - c.Nulls)
	t.sample.finish(c, t.source.Field.Kind, at.count-c.Nulls)
	for i := range c.Fields {
		if err := s.finish(&c.Fields[i], places{c.Inside(at.count), t.rows, exact}); err != nil {
			return err
		}
	}
	return nil
}

func (t *tally) finishKey(c *Column, places int64) error {
	all, err := t.counters.merge(t.source.Field.Kind < read.WideDecimal)
	if err != nil {
		return err
	}
	c.Nulls, c.Distinct = max(places-all.present, 0), all.distinct
	if t.source.Field.Kind == read.Bytes && all.present > 0 {
		c.Width = float64(all.bytes) / float64(all.present)
	}
	for _, f := range all.top {
		c.Top = append(c.Top, Frequent{t.source.Field.Text(f.value), f.rows})
	}
	return nil
}

// summarizePartition fills in a column from the rows under each of its folders.
func summarizePartition(c *Column, source *table.Column, groups []table.Group) {
	rows := map[string]int64{}
	var size, present int64
	for _, g := range groups {
		folder := source.Folder(g)
		if folder == nil {
			c.Nulls += g.Rows
			continue
		}
		value := source.Field.Text(folder.Append(nil, 0))
		rows[value] += g.Rows
		size, present = size+g.Rows*int64(len(value)), present+g.Rows
	}
	c.Distinct = int64(len(rows))
	if c.Type == "string" && present > 0 {
		c.Width = float64(size) / float64(present)
	}
	if c.Key {
		for value, n := range rows {
			c.Top = append(c.Top, Frequent{value, n})
		}
		c.Top = slices.Clip(ranked(c.Top))
	}
}
