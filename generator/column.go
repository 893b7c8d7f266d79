package generator

import (
	"slices"

	"skewlab/generator/dataset"
	"skewlab/generator/parquet"
)

const (
	pageBytes       = 1 << 20
	maxPageRows     = 32 << 10
	dictionaryBytes = 1 << 20 // where Spark's writer gives up on a dictionary too
	lengthBytes     = 4       // before each string in a page
)

var parquetTypes = map[string]parquet.Type{
	dataset.Boolean: parquet.Boolean, dataset.Int32: parquet.Int32, dataset.Int64: parquet.Int64,
	dataset.Float: parquet.Float, dataset.Double: parquet.Double, dataset.String: parquet.String,
	dataset.Date: parquet.Date, dataset.Timestamp: parquet.Timestamp, dataset.TimestampNTZ: parquet.LocalTimestamp,
	dataset.TinyInt: parquet.Int8, dataset.SmallInt: parquet.Int16, dataset.Binary: parquet.Binary,
}

var parquetGroups = map[string]parquet.Group{dataset.Struct: parquet.Struct, dataset.Array: parquet.List, dataset.Map: parquet.Map}

// column is a dataset's column as Parquet stores it, or one leaf of a nested one.
type column struct {
	*dataset.Source
	nesting
	field       parquet.Field
	meanBytes   float64 // of a row in a page, before compression
	widestBytes int64
}

// store adds a column's leaves to the plan, and returns its part of the schema.
func (p *tablePlan) store(s *dataset.Source, around nesting) parquet.Field {
	if !s.Nested() {
		c := newColumn(s, around, int64(p.Rows))
		c.field.Measured = p.FileSize != nil || p.RowGroupSize != nil
		p.stored, p.rowBytes = append(p.stored, c), p.rowBytes+c.meanBytes
		return c.field
	}
	field, inside := parquet.Field{Name: s.Name, Group: parquetGroups[s.Type], Nullable: s.Nullable()}, around.inside(s.Column)
	for _, child := range s.Children() {
		field.Children = append(field.Children, p.store(dataset.NewSource(child), inside))
	}
	return field
}

func newColumn(s *dataset.Source, around nesting, rows int64) column {
	c := column{Source: s, nesting: around, field: parquet.Field{Name: s.Name, Type: parquetTypes[s.Type], Nullable: s.Nullable()}}
	if s.Type == dataset.Decimal {
		c.field.Type = parquet.Decimal(s.Precision, s.Scale, s.Scale-s.Places())
	}
	tailBytes := max(c.field.Type.Width(), 1)
	if s.IsText() {
		tailBytes = lengthBytes + s.LongestString()
	}
	// Hot keys repeat, which a general compressor does best.
	if s.IsText() && len(s.Hot) == 0 {
		c.field.Keys = s.Bytes == nil && !s.Patterned() && s.Zipf == 0 && tailBytes <= 60
		c.field.Noise = s.Bytes != nil && s.Compressible == 0 && *s.Bytes >= 16
	}

	// The conversions forbid a fused multiply-add, with which ARM would cut a table into other files.
	total := float64(float64(s.TailCount+s.UnmatchedCount) * float64(tailBytes))
	c.widestBytes = int64(tailBytes)
	for _, h := range s.Hot {
		hotBytes := tailBytes
		if s.IsText() {
			hotBytes = lengthBytes + len(h.Key)
		}
		total += float64(float64(h.Count) * float64(hotBytes))
		c.widestBytes = max(c.widestBytes, int64(hotBytes))
	}
	for i, size := range s.HotSizes {
		total += float64(float64(s.Sizer.Hot[i].Count) * float64(size-int(*s.Bytes)) * float64(1-s.Nulls))
	}
	c.meanBytes = max(1, total/float64(max(rows, 1)))
	return c
}

func (c *column) pageRows() int64 {
	bytes := int64(pageBytes)
	if c.field.Noise && !c.field.Measured {
		bytes /= 4 // it compresses no worse, and stays in a core's own cache until it is written
	}
	return min(max(bytes/c.widestBytes, 1), maxPageRows)
}

// usesDictionary says whether a chunk of that many values is smaller with every key listed once.
// Codes are then the indexes, and no value is made or hashed for a row.
func (c *column) usesDictionary(rows int64) bool {
	entries := c.NullCode()
	return c.Type != dataset.Boolean && entries > 0 && entries <= uint64(min(rows/2, dictionaryBytes/c.widestBytes))
}

// values sets v to what codes stand for. No code may be null's.
func (c *column) values(v *parquet.Values, codes []uint64) {
	v.Words, v.Text = v.Words[:0], v.Text[:0]
	if c.IsText() {
		v.Text = c.AppendStrings(v.Text, codes)
		return
	}
	v.Words = slices.Grow(v.Words, len(codes))[:len(codes)]
	c.FillWords(v.Words, codes)
}
