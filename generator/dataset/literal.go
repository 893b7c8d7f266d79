package dataset

import (
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"

	"skewlab/internal/input"
)

// A word is any value but a string, in 64 bits: an integer, a timestamp's microseconds since 1970,
// a date's days, a decimal without its point, a boolean's 0 or 1, or a float's bits as a double.

const (
	microsPerSecond = 1_000_000
	secondsPerDay   = 86_400
)

var (
	// Spark 3 refuses earlier timestamps in files that it did not write.
	firstTimestamp = time.Date(1900, 1, 1, 0, 0, 0, 0, time.UTC)
	lastTimestamp  = time.Date(9999, 12, 31, 23, 59, 59, 999_999_000, time.UTC)
)

// parseWord reads a value of the column's type. For a string it reads the number after the prefix.
func (c *Column) parseWord(node *input.Node) (uint64, error) {
	switch c.Type {
	case Boolean:
		b, err := input.ParseBool(node.Text)
		switch {
		case err != nil:
			return 0, node.Errorf("%s: %v", node.Key, err)
		case b:
			return 1, nil
		}
		return 0, nil
	case Decimal:
		return c.parseDecimal(node)
	case Date:
		if _, err := time.Parse(time.DateOnly, node.Text); err != nil {
			return 0, node.Errorf("%s: %q is not a date; write 2025-01-31", node.Key, node.Text)
		}
		micros, err := parseTimestamp(node)
		return uint64(micros / microsPerSecond / secondsPerDay), err
	case Timestamp, TimestampNTZ:
		micros, err := parseTimestamp(node)
		return uint64(micros), err
	case Float, Double:
		f, err := strconv.ParseFloat(strings.ReplaceAll(node.Text, "_", ""), 64)
		if n, ok := parseInteger(node.Text); ok {
			f, err = float64(n), nil
		}
		if c.Type == Float {
			f = float64(float32(f))
		}
		if err != nil || math.IsNaN(f) || math.IsInf(f, 0) {
			return 0, node.Errorf("%s: %q is not a finite number", node.Key, node.Text)
		}
		if f == 0 {
			return 0, nil // Spark takes -0.0 and 0.0 for one key
		}
		return math.Float64bits(f), nil
	}
	n, ok := parseInteger(node.Text)
	_, lowest, highest := c.counting()
	switch {
	case !ok:
		return 0, node.Errorf("%s: %q is not a whole number that fits int64", node.Key, node.Text)
	case n < lowest || n > highest:
		return 0, node.Errorf("%s: %s does not fit %s; write type: int64", node.Key, node.Text, c.Type)
	}
	return uint64(n), nil
}

// decimalText bounds the digits and the exponent, which an exact fraction would write out in full.
var decimalText = regexp.MustCompile(`^[-+]?[\d_.]{1,100}([eE][-+]?\d{1,3})? *[kKmMbB]?$`)

func (c *Column) parseDecimal(node *input.Node) (uint64, error) {
	if !decimalText.MatchString(node.Text) {
		return 0, node.Errorf("%s: %.60q is not a number", node.Key, node.Text)
	}
	number, ok := new(big.Rat).SetString(node.Text)
	if n, whole := parseInteger(node.Text); whole {
		number, ok = big.NewRat(n, 1), true
	}
	if !ok {
		return 0, node.Errorf("%s: %q is not a number", node.Key, node.Text)
	}
	step, _, _ := c.counting()
	number.Mul(number, big.NewRat(step, 1))
	if !number.IsInt() || number.Num().CmpAbs(big.NewInt(c.largestDecimal())) > 0 {
		return 0, node.Errorf("%s: %s does not fit; a %s is made with up to %d digits after the point, "+
			"and no larger than %s",
			node.Key, node.Text, c.TypeName(), c.Places(), c.wordText(uint64(c.largestDecimal())))
	}
	return uint64(number.Num().Int64()), nil
}

// parseInteger reads a count that may have a sign.
func parseInteger(text string) (int64, bool) {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return n, true
	}
	digits, negative := strings.CutPrefix(text, "-")
	var count input.Count
	err := count.UnmarshalText([]byte(digits))
	if negative {
		count = -count
	}
	return int64(count), err == nil
}

func parseTimestamp(node *input.Node) (int64, error) {
	text := strings.Replace(node.Text, " ", "T", 1)
	for _, layout := range []string{time.DateOnly, "2006-01-02T15:04", "2006-01-02T15:04:05", time.RFC3339} {
		t, err := time.Parse(layout, text)
		if err != nil {
			continue
		}
		if t.Before(firstTimestamp) || t.After(lastTimestamp) {
			return 0, node.Errorf("%s: %s is outside the years 1900 to 9999, which every Spark reads", node.Key, node.Text)
		}
		return t.UnixMicro(), nil
	}
	return 0, node.Errorf("%s: %q is not a timestamp; write 2025-01-31 or 2025-01-31 12:00:00", node.Key, node.Text)
}

// wordText spells a value so that both parseWord and Spark's CAST read it back.
func (c *Column) wordText(word uint64) string {
	switch c.Type {
	case Boolean:
		return strconv.FormatBool(word != 0)
	case Float:
		return strconv.FormatFloat(math.Float64frombits(word), 'g', -1, 32)
	case Double:
		return strconv.FormatFloat(math.Float64frombits(word), 'g', -1, 64)
	case Decimal:
		step, _, _ := c.counting()
		return big.NewRat(int64(word), step).FloatString(c.Scale)
	case Date:
		return time.Unix(int64(word)*secondsPerDay, 0).UTC().Format(time.DateOnly)
	case Timestamp:
		return time.UnixMicro(int64(word)).UTC().Format(time.RFC3339Nano)
	case TimestampNTZ:
		return time.UnixMicro(int64(word)).UTC().Format("2006-01-02T15:04:05.999999")
	}
	return strconv.FormatInt(int64(word), 10)
}
