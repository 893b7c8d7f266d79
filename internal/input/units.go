package input

import (
	"math/big"
	"regexp"
	"strings"
	"time"
)

// Count is a number of things: 5000, 20M, 1.5k, 2B, 1_000_000.
type Count int64

// Size is a number of bytes in Spark's units, which are powers of 1,024: 32b, 128m, 14G, 1gb.
type Size int64

// Share is a part of a whole, from 0 to 1: 40% or 0.4.
type Share float64

// Duration is a length of time: 90s, 3m30s, 8h.
type Duration time.Duration

var (
	quantity   = regexp.MustCompile(`^(-?(?:\d[\d_]*\.?\d*|\.\d+)(?:e[+-]?\d{1,2})?)\s*([a-z%]*)$`)
	grouped    = regexp.MustCompile(`^([1-9]\d{0,2})[.,](\d{3})\s*([a-zA-Z]*)$`)
	countUnits = map[string]int64{"": 1, "k": 1e3, "m": 1e6, "b": 1e9}
	sizeUnits  = map[string]int64{
		"": 1, "b": 1, "k": 1 << 10, "kb": 1 << 10, "kib": 1 << 10, "m": 1 << 20, "mb": 1 << 20, "mib": 1 << 20,
		"g": 1 << 30, "gb": 1 << 30, "gib": 1 << 30, "t": 1 << 40, "tb": 1 << 40, "tib": 1 << 40,
	}
)

// parseQuantity reads a number exactly, so that 1.1M is 1,100,000 and no less.
func parseQuantity(text []byte) (number *big.Rat, unit string, ok bool) {
	const longest = 100 // reading takes time by the square of the digits
	if len(text) > longest {
		return nil, "", false
	}
	m := quantity.FindStringSubmatch(strings.ToLower(strings.TrimSpace(string(text))))
	if m == nil {
		return nil, "", false
	}
	number, ok = new(big.Rat).SetString(strings.ReplaceAll(m[1], "_", ""))
	return number, m[2], ok
}

func parseWhole(text []byte, units map[string]int64) (int64, bool) {
	number, unit, ok := parseQuantity(text)
	if !ok || units[unit] == 0 {
		return 0, false
	}
	number.Mul(number, big.NewRat(units[unit], 1))
	return number.Num().Int64(), number.IsInt() && number.Num().IsInt64() && number.Sign() >= 0
}

// checkSeparator refuses 100.000 and 1,500k, whose separator marks thousands in one country and decimals in the next.
func checkSeparator(text []byte) error {
	m := grouped.FindStringSubmatch(strings.TrimSpace(string(text)))
	if m == nil {
		return nil
	}
	decimals := strings.TrimRight(m[2], "0")
	if len(decimals) == len(m[2]) {
		decimals += "0"
	}
	return Errorf("%q is ambiguous, since its separator may mark thousands or decimals; write %s_%s%s or %s%s",
		text, m[1], m[2], m[3], strings.TrimSuffix(m[1]+"."+decimals, "."), m[3])
}

// UnmarshalText reads a count.
func (c *Count) UnmarshalText(text []byte) error {
	if err := checkSeparator(text); err != nil {
		return err
	}
	n, ok := parseWhole(text, countUnits)
	if !ok {
		return Errorf("%q is not a count; write a whole number such as 5000, 200k, 20M or 1_000_000", text)
	}
	*c = Count(n)
	return nil
}

// UnmarshalText reads a size.
func (s *Size) UnmarshalText(text []byte) error {
	if err := checkSeparator(text); err != nil {
		return err
	}
	n, ok := parseWhole(text, sizeUnits)
	if !ok {
		return Errorf("%q is not a size; write whole bytes such as 32, 256k, 128m or 14g", text)
	}
	*s = Size(n)
	return nil
}

// UnmarshalText reads a share. A dot in it always marks decimals, since no share is in the thousands.
func (s *Share) UnmarshalText(text []byte) error {
	number, unit, ok := parseQuantity(text)
	if !ok || (unit != "" && unit != "%") || number.Sign() < 0 {
		return Errorf("%q is not a share; write 40%% or 0.4", text)
	}
	if unit == "%" {
		number.Quo(number, big.NewRat(100, 1))
	}
	f, _ := number.Float64()
	if f > 1 {
		return Errorf("%q is above 100%%; write a share as 40%% or 0.4", text)
	}
	*s = Share(f)
	return nil
}

// UnmarshalText reads a duration.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(strings.ToLower(strings.ReplaceAll(string(text), " ", "")))
	if err != nil || parsed <= 0 {
		return Errorf("%q is not a length of time; write 90s, 3m30s or 8h", text)
	}
	*d = Duration(parsed)
	return nil
}

// ParseBool reads true and false in each of YAML's spellings.
func ParseBool(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "on":
		return true, nil
	case "false", "no", "off":
		return false, nil
	}
	return false, Errorf("%q is neither true nor false", text)
}
