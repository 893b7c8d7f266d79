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
	dataset.Date: parquet.Date, dataset.Timestamp: parquet.Timestamp,
}

// column is a dataset's column as Parquet stores it.
type column struct {
	*dataset.Source
	field       parquet.Field
	meanBytes   float64 // of a row in a page, before compression
	widestBytes int64
}

func newColumn(s *dataset.Source) column {
	c := column{Source: s, field: parquet.Field{Name: s.Name, Type: parquetTypes[s.Type], Nullable: s.NullCount > 0}}
	if s.Type == dataset.Decimal {
		c.field.Type = parquet.Decimal(s.Precision, s.Scale, s.Scale-s.Places())
	}
	tailBytes := max(c.field.Type.Width(), 1)
	if s.Type == dataset.String {
		tailBytes = lengthBytes + s.LongestString()
	}
	// Hot keys repeat, which a general compressor does best.
	if s.Type == dataset.String && len(s.Hot) == 0 {
		c.field.Keys = s.Bytes == nil && s.Zipf == 0 && tailBytes <= 60
		c.field.Noise = s.Bytes != nil && s.Compressible == 0 && *s.Bytes >= 16
	}

	// The conversions forbid a fused multiply-add, with which ARM would cut a table into other files.
	total := float64(float64(s.TailCount+s.UnmatchedCount) * float64(tailBytes))
	c.widestBytes = int64(tailBytes)
	for _, h := range s.Hot {
		hotBytes := tailBytes
		if s.Type == dataset.String {
			hotBytes = lengthBytes + len(h.Key)
		}
		total += float64(float64(h.Count) * float64(hotBytes))
		c.widestBytes = max(c.widestBytes, int64(hotBytes))
	}
	for i, size := range s.HotSizes {
		total += float64(float64(s.Sizer.Hot[i].Count) * float64(size-int(*s.Bytes)) * float64(1-s.Nulls))
	}
	c.meanBytes = max(1, total/float64(max(s.Draws.Rows, 1)))
	return c
}

func (c *column) pageRows() int64 { return min(max(pageBytes/c.widestBytes, 1), maxPageRows) }

// usesDictionary says whether a chunk of that many rows is smaller with every key listed once.
// Codes are then the indexes, and no value is made or hashed for a row.
func (c *column) usesDictionary(rows int64) bool {
	entries := c.NullCode()
	return c.Type != dataset.Boolean && entries > 0 && entries <= uint64(min(rows/2, dictionaryBytes/c.widestBytes))
}

// values sets v to what codes stand for. No code may be null's.
func (c *column) values(v *parquet.Values, codes []uint64) {
	v.Words, v.Text = v.Words[:0], v.Text[:0]
	if c.Type == dataset.String {
		v.Text = c.AppendStrings(v.Text, codes)
		return
	}
	v.Words = slices.Grow(v.Words, len(codes))[:len(codes)]
	c.FillWords(v.Words, codes)
}
