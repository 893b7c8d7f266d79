package read

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"
)

// Kind says how a column's values are held, whichever way the file stores them.
type Kind int

// The kinds up to Timestamp are held as 64-bit words, and the rest as bytes.
const (
	Other       Kind = iota // nested or unknown: it has no values to read
	Boolean                 // 0 or 1
	Integer                 // signed
	Unsigned                // 64 bits without a sign
	Decimal                 // unscaled, of up to 18 digits
	Float                   // a double's bits
	Date                    // days since 1970
	Timestamp               // microseconds since 1970
	WideDecimal             // unscaled, in 16 big-endian bytes
	Bytes
)

// Ordered says whether values are words with a lowest and a highest.
func (k Kind) Ordered() bool { return k >= Integer && k <= Timestamp }

// Field is a column, or a value inside one.
type Field struct {
	Name             string
	Type             string // as Spark SQL writes it, but without what a struct, an array or a map holds
	Kind             Kind
	Precision, Scale int
	Fields           []Field // a struct's fields; an array's "element"; a map's "key" and "value"
	Levels

	leaf     int
	physical format.Type
	size     int // bytes of a stored value, where that is fixed
	unsigned bool
	unit     time.Duration // of a timestamp
}

// logicalType also understands the annotations of older writers.
func logicalType(e *format.SchemaElement) format.LogicalTypeValue {
	if e.LogicalType.Value != nil || !e.ConvertedType.Valid {
		return e.LogicalType.Value
	}
	switch c := e.ConvertedType.V; c {
	case deprecated.UTF8, deprecated.Enum, deprecated.Json:
		return &format.StringType{}
	case deprecated.Map, deprecated.MapKeyValue:
		return &format.MapType{}
	case deprecated.List:
		return &format.ListType{}
	case deprecated.Decimal:
		return &format.DecimalType{Scale: e.Scale.V, Precision: e.Precision.V}
	case deprecated.Date:
		return &format.DateType{}
	case deprecated.TimeMillis, deprecated.TimeMicros:
		return &format.TimeType{}
	case deprecated.TimestampMillis:
		return &format.TimestampType{IsAdjustedToUTC: true, Unit: format.TimeUnit{Value: &format.MilliSeconds{}}}
	case deprecated.TimestampMicros:
		return &format.TimestampType{IsAdjustedToUTC: true, Unit: format.TimeUnit{Value: &format.MicroSeconds{}}}
	case deprecated.Uint8, deprecated.Uint16, deprecated.Uint32, deprecated.Uint64:
		return &format.IntType{BitWidth: 8 << (c - deprecated.Uint8)}
	case deprecated.Int8, deprecated.Int16, deprecated.Int32, deprecated.Int64:
		return &format.IntType{BitWidth: 8 << (c - deprecated.Int8), IsSigned: true}
	}
	return nil
}

var physicalTypes = map[format.Type]struct {
	name    string
	kind    Kind
	size    int
	decoded parquet.Type
}{
	format.Boolean:           {"boolean", Boolean, 1, parquet.BooleanType},
	format.Int32:             {"int", Integer, 4, parquet.Int32Type},
	format.Int64:             {"bigint", Integer, 8, parquet.Int64Type},
	format.Int96:             {"timestamp", Timestamp, 12, parquet.Int96Type},
	format.Float:             {"float", Float, 4, parquet.FloatType},
	format.Double:            {"double", Float, 8, parquet.DoubleType},
	format.ByteArray:         {"binary", Bytes, 0, parquet.ByteArrayType},
	format.FixedLenByteArray: {"binary", Bytes, 0, nil},
}

func (f *Field) classify(e *format.SchemaElement) {
	p := physicalTypes[f.physical]
	f.Type, f.Kind, f.size = p.name, p.kind, p.size
	if f.physical == format.FixedLenByteArray {
		f.size = int(e.TypeLength.V)
	}
	switch {
	case !isLeaf(e):
		f.Type, f.Kind = Struct, Other
	case e.ConvertedType.Valid && e.ConvertedType.V == deprecated.Interval:
		f.Type, f.Kind = "interval", Other
	}
	switch t := logicalType(e).(type) {
	case nil, *format.BsonType, *format.UUIDType:
	case *format.StringType, *format.EnumType, *format.JsonType:
		f.Type = "string"
	case *format.DateType:
		f.Type, f.Kind = "date", Date
	case *format.TimestampType:
		f.Type, f.Kind, f.unit = "timestamp", Timestamp, t.Unit.Value.Duration()
		if !t.IsAdjustedToUTC {
			f.Type = "timestamp_ntz"
		}
	case *format.DecimalType:
		f.Precision, f.Scale = int(t.Precision), int(t.Scale)
		f.Type, f.Kind = fmt.Sprintf("decimal(%d,%d)", f.Precision, f.Scale), Decimal
		switch {
		case f.Precision > 38 || f.Precision < 1 || f.Scale < 0 || f.Scale > f.Precision:
			f.Kind = Other
		case f.Precision > 18:
			f.Kind = WideDecimal
		}
	case *format.IntType:
		width := int(t.BitWidth)
		f.unsigned = !t.IsSigned
		if f.unsigned {
			width *= 2 // Spark takes the next wider type
		}
		f.Type = map[int]string{8: "tinyint", 16: "smallint", 32: "int", 64: "bigint", 128: "decimal(20,0)"}[width]
		if width > 64 {
			f.Kind = Unsigned
		}
	case *format.ListType:
		f.Type, f.Kind = Array, Other
	case *format.MapType:
		f.Type, f.Kind = Map, Other
	case *format.NullType:
		f.Type, f.Kind = "void", Other
	default:
		name, _, _ := strings.Cut(t.String(), "(")
		f.Type, f.Kind = strings.ToLower(name), Other
	}
	if !isLeaf(e) { // whatever a damaged footer says of a group
		f.Kind = Other
	}
}

// appendWords converts values in the plain encoding.
func (f *Field) appendWords(words []uint64, plain []byte) []uint64 {
	start, n := len(words), len(plain)/f.size
	words = slices.Grow(words, n)[:start+n]
	out, le := words[start:], binary.LittleEndian
	switch f.physical {
	case format.Int32:
		mask := uint64(math.MaxUint64)
		if f.unsigned {
			mask = math.MaxUint32
		}
		for i := range out {
			out[i] = uint64(int32(le.Uint32(plain[4*i:]))) & mask
		}
	case format.Int64, format.Double:
		for i := range out {
			out[i] = le.Uint64(plain[8*i:])
		}
	case format.Float:
		for i := range out {
			out[i] = math.Float64bits(float64(math.Float32frombits(le.Uint32(plain[4*i:]))))
		}
	case format.Int96:
		const julian1970, microsPerDay = 2440588, 86_400_000_000
		for i := range out {
			out[i] = uint64((int64(le.Uint32(plain[12*i+8:]))-julian1970)*microsPerDay) + le.Uint64(plain[12*i:])/1000
		}
	default:
		for i := range out {
			out[i] = signExtend(plain[i*f.size:][:f.size])
		}
	}
	f.normalize(out)
	return words
}

// normalize gives one word to values that Spark takes for one key.
func (f *Field) normalize(words []uint64) {
	switch {
	case f.Kind == Float:
		for i, w := range words {
			words[i] = floatWord(math.Float64frombits(w))
		}
	case f.unit == time.Millisecond:
		for i := range words {
			words[i] *= 1000
		}
	case f.unit == time.Nanosecond:
		for i, w := range words {
			words[i] = uint64(int64(w) / 1000)
		}
	}
}

func floatWord(v float64) uint64 {
	switch {
	case v == 0:
		return 0
	case math.IsNaN(v):
		return math.Float64bits(math.NaN())
	}
	return math.Float64bits(v)
}

// signExtend reads a big-endian number that fits 64 bits.
func signExtend(b []byte) uint64 {
	var word uint64
	if len(b) > 0 && b[0] >= 0x80 {
		word = math.MaxUint64
	}
	for _, digit := range b {
		word = word<<8 | uint64(digit)
	}
	return word
}

// Rank orders the field's words as Spark does, with NaN above all other numbers.
func (f *Field) Rank(word uint64) int64 {
	switch f.Kind {
	case Float:
		return int64(word) ^ int64(word)>>63&math.MaxInt64
	case Unsigned:
		return int64(word) ^ math.MinInt64
	}
	return int64(word)
}
