package read

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"
)

const timestampLayout = time.DateTime + ".999999"

// Text spells a value as Spark's cast to a string does. A word is given as 8 little-endian bytes.
func (f *Field) Text(value []byte) string {
	if f.Kind == Bytes {
		return string(value)
	}
	word := binary.LittleEndian.Uint64(value)
	switch f.Kind {
	case Boolean:
		return strconv.FormatBool(word != 0)
	case Integer:
		return strconv.FormatInt(int64(word), 10)
	case Unsigned:
		return strconv.FormatUint(word, 10)
	case Float:
		return javaFloat(math.Float64frombits(word), f.floatBits())
	case Date:
		return time.Unix(int64(word)*86400, 0).UTC().Format(time.DateOnly)
	case Timestamp:
		return time.UnixMicro(int64(word)).UTC().Format(timestampLayout)
	}
	unscaled := big.NewInt(int64(word))
	if f.Kind == WideDecimal {
		if unscaled.SetBytes(value); value[0] >= 0x80 {
			unscaled.Sub(unscaled, wideModulus)
		}
	}
	return new(big.Rat).SetFrac(unscaled, f.unitsInOne()).FloatString(f.Scale)
}

var wideModulus = new(big.Int).Lsh(big.NewInt(1), 128)

func (f *Field) unitsInOne() *big.Int {
	return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(f.Scale)), nil)
}

func (f *Field) floatBits() int {
	if f.Type == "float" {
		return 32
	}
	return 64
}

func javaFloat(v float64, bits int) string {
	pointed := func(digits string) string {
		if strings.Contains(digits, ".") {
			return digits
		}
		return digits + ".0"
	}
	switch size := math.Abs(v); {
	case math.IsNaN(v):
		return "NaN"
	case math.IsInf(v, 1):
		return "Infinity"
	case math.IsInf(v, -1):
		return "-Infinity"
	case size == 0 || size >= 1e-3 && size < 1e7:
		return pointed(strconv.FormatFloat(v, 'f', -1, bits))
	}
	digits, power, _ := strings.Cut(strconv.FormatFloat(v, 'e', -1, bits), "e")
	exponent, _ := strconv.Atoi(power)
	return pointed(digits) + "E" + strconv.Itoa(exponent)
}

// Parse is the inverse of Text. It returns a run of one value.
func (f *Field) Parse(text string) (*Values, error) {
	var v Values
	var word uint64
	var err error
	switch f.Kind {
	case Bytes:
		v.setFixed([]byte(text), len(text), 1)
		return &v, nil
	case Decimal, WideDecimal:
		return f.parseDecimal(text)
	case Boolean:
		var truth bool
		if truth, err = strconv.ParseBool(text); truth {
			word = 1
		}
	case Integer:
		var n int64
		n, err = strconv.ParseInt(text, 10, 64)
		word = uint64(n)
	case Unsigned:
		word, err = strconv.ParseUint(text, 10, 64)
	case Float:
		var n float64
		n, err = strconv.ParseFloat(text, f.floatBits())
		word = floatWord(n)
	case Date:
		var t time.Time
		t, err = time.Parse(time.DateOnly, text)
		word = uint64(t.Unix() / 86400)
	case Timestamp:
		var t time.Time
		t, err = time.Parse(timestampLayout, text)
		word = uint64(t.UnixMicro())
	default:
		err = strconv.ErrSyntax
	}
	if err != nil {
		return nil, f.misfit()
	}
	return &Values{Words: []uint64{word}}, nil
}

func (f *Field) misfit() error { return fmt.Errorf("a value is not of the type %s", f.Type) }

func (f *Field) parseDecimal(text string) (*Values, error) {
	number, ok := new(big.Rat).SetString(text)
	if !ok || !number.Mul(number, new(big.Rat).SetInt(f.unitsInOne())).IsInt() {
		return nil, f.misfit()
	}
	var v Values
	switch unscaled := number.Num(); {
	case f.Kind == Decimal && unscaled.IsInt64():
		v.Words = []uint64{uint64(unscaled.Int64())}
	case f.Kind == WideDecimal && unscaled.BitLen() < 128:
		v.setFixed(unscaled.Mod(unscaled, wideModulus).FillBytes(make([]byte, 16)), 16, 1)
	default:
		return nil, f.misfit()
	}
	return &v, nil
}
