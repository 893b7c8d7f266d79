package generator

import (
	"context"
	"io"
	"math/bits"
	"slices"

	"skewlab/generator/dataset"
	"skewlab/generator/draw"
	"skewlab/generator/parquet"
)

// createdBy has the form that Spark's Parquet library parses before it trusts statistics.
const createdBy = product + " version 1.0.0 (build generator)"

// encoder is one worker's buffers. Columns are independent, so it makes one page of one column at
// a time, and its memory grows with neither rows nor columns.
type encoder struct {
	writer    parquet.Writer
	file      uncachedFile
	cursor    draw.Cursor
	codes     []uint64
	keyCursor draw.Cursor // and keys, for the column that sizes a payload
	keys      []uint64
	present   parquet.Levels
	values    parquet.Values
	indexed   bool // the chunk has a dictionary
	leaf      leafWriter
}

// encode writes rows as one Parquet file and returns its size. It tells advance of the rows done.
func (e *encoder) encode(
	ctx context.Context, out io.Writer, p *tablePlan, rows dataset.Span, advance func(rows int64),
) (int64, error) {
	if err := e.writer.Start(out, p.fields, p.Codec, createdBy); err != nil {
		return 0, err
	}
	groups := min(ceilDiv(rows.Rows(), p.groupRows), maxGroups)
	for g := range groups {
		group := rows.Part(g, groups)
		for i := range p.stored {
			if err := e.encodeChunk(ctx, &p.stored[i], group); err != nil {
				return 0, err
			}
			advance(group.Part(int64(i), int64(len(p.stored))).Rows())
		}
		e.writer.EndRowGroup()
	}
	return e.writer.Finish()
}

func (e *encoder) encodeChunk(ctx context.Context, c *column, rows dataset.Span) error {
	var dictionary *parquet.Values
	first, end := c.valuesBefore(rows.First), c.valuesBefore(rows.End)
	if e.indexed = c.usesDictionary(end[len(c.layers)] - first[len(c.layers)]); e.indexed {
		e.codes = e.codes[:0]
		for code := range c.NullCode() {
			e.codes = append(e.codes, code)
		}
		dictionary = &e.values
		c.values(dictionary, e.codes)
	}
	e.writer.StartChunk(dictionary)
	var err error
	if c.layers != nil {
		err = e.encodeLeaf(ctx, c, rows.Rows(), first)
	} else {
		err = e.encodeFlat(ctx, c, rows)
	}
	if err != nil {
		return err
	}
	e.writer.EndChunk()
	return e.writer.Err()
}

// encodeFlat writes the pages of a column that has one value in each row.
func (e *encoder) encodeFlat(ctx context.Context, c *column, rows dataset.Span) error {
	pageRows := c.pageRows()
	for first := rows.First; first < rows.End && e.writer.Err() == nil; {
		if err := ctx.Err(); err != nil {
			return err
		}
		n := int(min(pageRows, rows.End-first))
		e.codes = slices.Grow(e.codes[:0], n)[:n]
		e.cursor.Fill(e.codes, &c.Draws, first)
		if c.Sizer != nil {
			e.keys = slices.Grow(e.keys[:0], n)[:n]
			e.keyCursor.Fill(e.keys, &c.Sizer.Draws, first)
			e.values.Words = e.values.Words[:0]
			e.values.Text, n = c.AppendSized(e.values.Text[:0], e.codes, e.keys, pageBytes)
			e.codes = e.codes[:n]
		}
		first += int64(n)
		if c.field.Nullable {
			e.dropNulls(c.NullCode())
		}
		e.writeCodes(c, n, &e.present)
	}
	return nil
}

// writeCodes writes a page of so many entries, of which e.codes has those that are not null.
func (e *encoder) writeCodes(c *column, entries int, levels *parquet.Levels) {
	if e.indexed {
		e.writer.WriteIndexes(entries, levels, e.codes)
		return
	}
	if c.Sizer == nil {
		c.values(&e.values, e.codes)
	}
	e.writer.WriteValues(entries, levels, e.values)
}

// dropNulls takes the nulls out of e.codes, and marks the other rows in e.present.
func (e *encoder) dropNulls(null uint64) {
	codes := e.codes
	present := slices.Grow(e.present.Defined[:0], len(codes))[:len(codes)]
	var kept uint64
	for i, code := range codes {
		_, isValue := bits.Sub64(code, null, 0)
		codes[kept], present[i] = code, byte(isValue)
		kept += isValue
	}
	e.codes, e.present.Defined = codes[:kept], present
}
