package dataset

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"skewlab/internal/input"
	"skewlab/internal/spelling"
)

// The types of a Column.
const (
	Boolean      = "boolean"
	TinyInt      = "tinyint"
	SmallInt     = "smallint"
	Int32        = "int32"
	Int64        = "int64"
	Float        = "float"
	Double       = "double"
	Decimal      = "decimal"
	String       = "string"
	Binary       = "binary"
	Date         = "date"
	Timestamp    = "timestamp"
	TimestampNTZ = "timestamp_ntz"
	Struct       = "struct"
	Array        = "array"
	Map          = "map"
)

var (
	// TypeNames lists the types.
	TypeNames = []string{
		Boolean, TinyInt, SmallInt, Int32, Int64, Float, Double, Decimal, String, Binary, Date, Timestamp, TimestampNTZ,
		Struct, Array, Map,
	}
	// DecimalType matches a decimal that is written with its precision and scale.
	DecimalType = regexp.MustCompile(`^decimal\s*\(\s*(\d{1,3})\s*(?:,\s*(\d{1,3})\s*)?\)$`)
)

// SparkType names the column's type as Spark does.
func (c *Column) SparkType() string {
	switch c.Type {
	case Int32:
		return "int"
	case Int64:
		return "bigint"
	}
	return c.spellType((*Column).SparkType)
}

// TypeName names the column's type as a dataset file does.
func (c *Column) TypeName() string { return c.spellType((*Column).TypeName) }

func (c *Column) spellType(inner func(*Column) string) string {
	if c.Type == Decimal {
		return fmt.Sprintf("decimal(%d,%d)", c.Precision, c.Scale)
	}
	if !c.Nested() {
		return c.Type
	}
	var types []string
	for _, child := range c.Children() {
		name := ""
		if c.Type == Struct {
			name = "`" + strings.ReplaceAll(child.Name, "`", "``") + "`:"
		}
		types = append(types, name+inner(child))
	}
	return c.Type + "<" + strings.Join(types, ",") + ">"
}

// Nested says whether the column is a struct, an array or a map.
func (c *Column) Nested() bool { return c.Type == Struct || c.Type == Array || c.Type == Map }

// IsText says whether the column's values are bytes, and not words.
func (c *Column) IsText() bool { return c.Type == String || c.Type == Binary }

func (c *Column) timestamp() bool { return c.Type == Timestamp || c.Type == TimestampNTZ }

func (c *Column) whole() bool {
	return slices.Contains([]string{TinyInt, SmallInt, Int32, Int64}, c.Type)
}

func (c *Column) floating() bool { return c.Type == Float || c.Type == Double }

// Places is how many digits after the point a decimal's words count. A wide decimal gives up all
// but six, so that a word has room for its whole part.
func (c *Column) Places() int {
	if c.Precision > 18 {
		return min(c.Scale, 6)
	}
	return c.Scale
}

// counting says how keys and sequences count in this type: the step between two words, and the
// least and greatest number of steps from zero.
func (c *Column) counting() (step, lowest, highest int64) {
	switch c.Type {
	case Boolean:
		return 1, 0, 1
	case TinyInt:
		return 1, math.MinInt8, math.MaxInt8
	case SmallInt:
		return 1, math.MinInt16, math.MaxInt16
	case Int32:
		return 1, math.MinInt32, math.MaxInt32
	case Float:
		return 1, -1 << 24, 1 << 24
	case Double:
		return 1, -continuousSteps, continuousSteps
	case Decimal:
		step = int64(math.Pow10(c.Places()))
		return step, -c.largestDecimal() / step, c.largestDecimal() / step
	case Date:
		return 1, firstTimestamp.Unix() / secondsPerDay, lastTimestamp.Unix() / secondsPerDay
	case Timestamp, TimestampNTZ:
		return microsPerSecond, firstTimestamp.Unix(), lastTimestamp.Unix()
	}
	return 1, math.MinInt64, math.MaxInt64
}

func (c *Column) largestDecimal() int64 {
	if digits := c.Precision - c.Scale + c.Places(); digits <= 18 {
		return int64(math.Pow10(digits)) - 1
	}
	return math.MaxInt64
}

// findCutDecimal runs before decoding, which would only see an unknown key such as "2)".
func findCutDecimal(node *input.Node) error {
	if typ := node.Get("type"); typ != nil && strings.Contains(typ.Text, "(") && !strings.Contains(typ.Text, ")") {
		return typ.Errorf("YAML cuts this type at its comma; " +
			"put it in quotes, as in type: 'decimal(10,2)', or write type: decimal, precision: 10, scale: 2")
	}
	for _, item := range node.Items {
		if err := findCutDecimal(item); err != nil {
			return err
		}
	}
	return nil
}

func (c *Column) parseType() error {
	c.Type = strings.ToLower(c.Type)
	node := c.Node.At("type")
	if c.Type != Decimal && (c.Node.Get("precision") != nil || c.Node.Get("scale") != nil) {
		return node.Errorf("precision and scale go only with type: decimal; remove them")
	}
	if m := DecimalType.FindStringSubmatch(c.Type); m != nil {
		c.Type = Decimal
		c.Precision, _ = strconv.Atoi(m[1])
		c.Scale, _ = strconv.Atoi(m[2])
	}
	switch {
	case !slices.Contains(TypeNames, c.Type):
		return node.Errorf("type: unknown value %q; %s", node.Text, spelling.Suggest(c.Type, TypeNames))
	case c.Type == Decimal && (c.Precision < 1 || c.Precision > 38 || c.Scale < 0 || c.Scale > c.Precision):
		return node.Errorf("a decimal needs a precision from 1 to 38, and a scale from 0 to the precision, " +
			"as in type: decimal, precision: 10, scale: 2")
	}
	return nil
}
