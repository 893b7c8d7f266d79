package parquet

import (
	"fmt"
	"math"
	"math/big"

	arrow "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/schema"
)

// Type is how a column is stored, and what readers take it for.
type Type struct {
	physical arrow.Type
	logical  schema.LogicalType // nil for none
	width    int                // bytes of a value in a page; 0 for strings and booleans
	factor   [2]uint64          // of a wide decimal: the high and low half of what its words are multiplied by
}

// Width is the bytes that a value takes in a page. It is 0 for strings and booleans.
func (t Type) Width() int { return t.width }

// The types that can be written. A Timestamp is microseconds in UTC.
var (
	Boolean   = Type{physical: arrow.Types.Boolean}
	Int32     = Type{physical: arrow.Types.Int32, width: 4}
	Int64     = Type{physical: arrow.Types.Int64, width: 8}
	Float     = Type{physical: arrow.Types.Float, width: 4}
	Double    = Type{physical: arrow.Types.Double, width: 8}
	String    = Type{physical: arrow.Types.ByteArray}.as(schema.StringLogicalType{})
	Date      = Int32.as(schema.DateLogicalType{})
	Timestamp = Int64.as(schema.NewTimestampLogicalType(true, schema.TimeUnitMicros))
)

func (t Type) as(logical schema.LogicalType) Type {
	t.logical = logical
	return t
}

// Decimal is stored as Spark stores one. Above 18 digits, each word gets that many zeros appended.
func Decimal(precision, scale, zeros int) Type {
	t := Int32
	switch {
	case precision > 18:
		factor := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(zeros)), nil)
		width := int(math.Ceil((float64(precision)*math.Log2(10) + 1) / 8))
		t = Type{physical: arrow.Types.FixedLenByteArray, width: width}
		t.factor[1] = new(big.Int).And(factor, new(big.Int).SetUint64(math.MaxUint64)).Uint64()
		t.factor[0] = factor.Rsh(factor, 64).Uint64()
	case precision > 9:
		t = Int64
	}
	return t.as(schema.NewDecimalLogicalType(int32(precision), int32(scale)))
}

// Field is a column of a flat schema.
type Field struct {
	Name     string
	Type     Type
	Nullable bool
	Keys     bool // its strings are short, and alike but for their last digits
	Noise    bool // its bytes are random, so a search for repeats would be wasted
}

func newSchema(fields []Field) (*schema.Schema, error) {
	const unset = -1 // a length or a field's id
	nodes := make(schema.FieldList, len(fields))
	for i, f := range fields {
		repetition, length := arrow.Repetitions.Required, unset
		if f.Nullable {
			repetition = arrow.Repetitions.Optional
		}
		if f.Type.physical == arrow.Types.FixedLenByteArray {
			length = f.Type.width
		}
		node, err := schema.NewPrimitiveNodeLogical(f.Name, repetition, f.Type.logical, f.Type.physical, length, unset)
		if err != nil {
			return nil, fmt.Errorf("column %s: %w", f.Name, err)
		}
		nodes[i] = node
	}
	root, err := schema.NewGroupNode("schema", arrow.Repetitions.Required, nodes, unset)
	if err != nil {
		return nil, err
	}
	return schema.NewSchema(root), nil
}
