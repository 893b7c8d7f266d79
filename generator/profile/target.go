package profile

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"skewlab/generator/dataset"
	"skewlab/generator/partition"
)

const maxPrefix = 1024

// target is the type that the dataset file gives a column. Its keys are numbered from 0.
type target struct {
	sparkType string
	settings  []string
	room      float64 // how many keys it holds
	scale     int
}

var targets = map[string]struct {
	name, sparkType string
	room            float64
}{
	"boolean":       {dataset.Boolean, "boolean", 2},
	"tinyint":       {dataset.TinyInt, "tinyint", 1 << 7},
	"smallint":      {dataset.SmallInt, "smallint", 1 << 15},
	"int":           {dataset.Int32, "int", 1 << 31},
	"bigint":        {dataset.Int64, "bigint", 1e15},
	"float":         {dataset.Float, "float", 1 << 24},
	"double":        {dataset.Double, "double", 1e15},
	"date":          {dataset.Date, "date", 2e6},
	"timestamp":     {dataset.Timestamp, "timestamp", 2e11},
	"timestamp_ntz": {dataset.TimestampNTZ, "timestamp_ntz", 2e11},
	"string":        {dataset.String, "string", 1e15},
	"char":          {dataset.String, "string", 1e15},
	"varchar":       {dataset.String, "string", 1e15},
	"binary":        {dataset.Binary, "binary", 1e15},
}

func targetOf(c *Column) (target, bool) {
	if strings.Contains(c.kind(), " and ") { // types that differ between files
		return target{}, false
	}
	var precision, scale int
	if _, err := fmt.Sscanf(c.Type, "decimal(%d,%d)", &precision, &scale); err == nil {
		if precision > 38 || precision < 1 || scale < 0 || scale > precision {
			return target{}, false
		}
		// Keys are whole numbers, and need digits before the point.
		if c.Key {
			precision = max(precision, scale+len(strconv.FormatInt(2*c.Distinct, 10)))
			precision, scale = min(precision, 38), scale-max(precision-38, 0)
		}
		return target{
			sparkType: fmt.Sprintf("decimal(%d,%d)", precision, scale),
			settings:  []string{"type: decimal", fmt.Sprint("precision: ", precision), fmt.Sprint("scale: ", scale)},
			room:      math.Pow10(min(precision-scale, 12)),
			scale:     scale,
		}, true
	}
	name, _, _ := strings.Cut(c.Type, "(")
	t, ok := targets[name]
	return target{sparkType: t.sparkType, settings: []string{"type: " + t.name}, room: t.room}, ok
}

func (t target) fields() []string { return slices.Clone(t.settings) }

func (t target) isText() bool { return t.sparkType == "string" || t.sparkType == "binary" }

func (t target) isTimestamp() bool { return strings.HasPrefix(t.sparkType, "timestamp") }

func (t target) accepts(source ...string) bool {
	return isValidColumn(&Entry{Type: t.settings, Source: source})
}

// prefix pads the numbers of string keys to a mean width.
func (t target) prefix(width, keys float64) string {
	if !t.isText() {
		return ""
	}
	digits := float64(len(strconv.FormatFloat(max(keys/2, 0), 'f', 0, 64)))
	return strings.Repeat("k", int(min(max(math.Round(width-digits), 0), maxPrefix)))
}

// spell writes the nth key, without its prefix.
func (t target) spell(n int64) string {
	switch {
	case t.sparkType == "boolean":
		return strconv.FormatBool(n != 0)
	case t.sparkType == "tinyint": // more hot keys than its room go on below zero
		n = int64(int8(n))
	case t.sparkType == "date":
		return time.Unix(n*86400, 0).UTC().Format(time.DateOnly)
	case t.isTimestamp():
		return time.Unix(n, 0).UTC().Format(time.DateTime)
	case t.scale > 0:
		return strconv.FormatInt(n, 10) + "." + strings.Repeat("0", t.scale)
	}
	return strconv.FormatInt(n, 10)
}

// canonical spells a real value as spell would, if it is one of the numbered keys.
func (t target) canonical(value string) string {
	if t.isText() {
		return value
	}
	f, err := strconv.ParseFloat(value, 64)
	if err == nil && f == math.Trunc(f) && f >= 0 && f < t.room {
		if digits, _, _ := strings.Cut(value, "."); t.scale == 0 || strings.Trim(value[len(digits):], ".0") == "" {
			return t.spell(int64(f))
		}
	}
	return value
}

func (t target) hash(value string) int32 {
	return hashOf([]partition.Value{{Type: t.sparkType, Text: value}})
}

// hashOf gives a key's partition among hashPeriod. A key that Spark's hash is not known for, such as a date after the
// year 9999, is hashed as text.
func hashOf(key []partition.Value) int32 {
	at, err := partition.Of(key, hashPeriod)
	if err != nil {
		for i := range key {
			key[i].Type = "string"
		}
		at, _ = partition.Of(key, hashPeriod)
	}
	return int32(at)
}
