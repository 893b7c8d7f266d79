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

// The types that can be written. A Timestamp is microseconds in UTC, and a LocalTimestamp in no time zone.
var (
	Boolean        = Type{physical: arrow.Types.Boolean}
	Int32          = Type{physical: arrow.Types.Int32, width: 4}
	Int64          = Type{physical: arrow.Types.Int64, width: 8}
	Float          = Type{physical: arrow.Types.Float, width: 4}
	Double         = Type{physical: arrow.Types.Double, width: 8}
	Int8           = Int32.as(schema.NewIntLogicalType(8, true))
	Int16          = Int32.as(schema.NewIntLogicalType(16, true))
	Binary         = Type{physical: arrow.Types.ByteArray}
	String         = Binary.as(schema.StringLogicalType{})
	Date           = Int32.as(schema.DateLogicalType{})
	Timestamp      = Int64.as(schema.NewTimestampLogicalType(true, schema.TimeUnitMicros))
	LocalTimestamp = Int64.as(schema.NewTimestampLogicalType(false, schema.TimeUnitMicros))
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

// Group is a kind of field that holds others.
type Group int

// The groups. A List has one child, and a Map has its key and its value.
const (
	Struct Group = iota + 1
	List
	Map
)

// Field is a column, or a part of one. It has either a Type, or a Group and Children.
type Field struct {
	Name     string
	Type     Type
	Group    Group
	Children []Field
	Nullable bool
	Keys     bool // its strings are short, and alike but for their last digits
	Noise    bool // its bytes are random, so a search for repeats would be wasted
	// Measured says that its size decides where its table is cut into files and row groups. That size must then
	// stay as it is within a DataVersion, which rules out two faster ways to write it.
	Measured bool
}

// appendLeaves appends the fields that have chunks, in the order of those.
func appendLeaves(leaves, fields []Field) []Field {
	for _, f := range fields {
		if f.Group == 0 {
			leaves = append(leaves, f)
		}
		leaves = appendLeaves(leaves, f.Children)
	}
	return leaves
}

const unset = -1 // a length or a field's id

func newSchema(fields []Field) (*schema.Schema, error) {
	root, err := newGroup("schema", arrow.Repetitions.Required, fields)
	if err != nil {
		return nil, err
	}
	return schema.NewSchema(root), nil
}

func newGroup(name string, repetition arrow.Repetition, fields []Field) (*schema.GroupNode, error) {
	nodes := make(schema.FieldList, len(fields))
	for i, f := range fields {
		var err error
		if nodes[i], err = newNode(f); err != nil {
			return nil, fmt.Errorf("column %s: %w", f.Name, err)
		}
	}
	return schema.NewGroupNode(name, repetition, nodes, unset)
}

// newNode gives lists and maps the standard three levels, as Spark does.
func newNode(f Field) (schema.Node, error) {
	repetition, length := arrow.Repetitions.Required, unset
	if f.Nullable {
		repetition = arrow.Repetitions.Optional
	}
	switch f.Group {
	case Struct:
		return newGroup(f.Name, repetition, f.Children)
	case List, Map:
		name, logical := "list", schema.NewListLogicalType()
		if f.Group == Map {
			name, logical = "key_value", schema.MapLogicalType{}
		}
		entries, err := newGroup(name, arrow.Repetitions.Repeated, f.Children)
		if err != nil {
			return nil, err
		}
		return schema.NewGroupNodeLogical(f.Name, repetition, schema.FieldList{entries}, logical, unset)
	}
	if f.Type.physical == arrow.Types.FixedLenByteArray {
		length = f.Type.width
	}
	return schema.NewPrimitiveNodeLogical(f.Name, repetition, f.Type.logical, f.Type.physical, length, unset)
}
