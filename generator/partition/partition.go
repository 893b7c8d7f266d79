// Package partition says where Spark's shuffle sends a key: pmod(hash(columns), partitions), where
// hash is 32-bit Murmur3 from the seed 42.
package partition

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"math/bits"
	"strconv"
	"strings"
	"time"
)

// Value is one column of a key.
type Value struct {
	Type string // as Spark names it: int, bigint, decimal(10,2) ...
	Text string // a timestamp without an offset is in UTC
	Null bool
}

// Of returns the partition of a key, from 0 to partitions-1.
func Of(key []Value, partitions int) (int, error) {
	if partitions < 1 {
		return 0, fmt.Errorf("cannot shuffle into %d partitions", partitions)
	}
	// Each column's hash seeds the next, and a null leaves it as it is.
	hash := uint32(42)
	for _, v := range key {
		if v.Null {
			continue
		}
		var err error
		if hash, err = hashValue(v, hash); err != nil {
			return 0, fmt.Errorf("hashing %q as %s: %w", v.Text, v.Type, err)
		}
	}
	return (int(int32(hash))%partitions + partitions) % partitions, nil
}

func hashValue(v Value, seed uint32) (uint32, error) {
	switch v.Type {
	case "string", "binary":
		return hashBytes([]byte(v.Text), seed), nil
	case "boolean":
		b, err := strconv.ParseBool(v.Text)
		if b {
			return hashInt(1, seed), nil
		}
		return hashInt(0, seed), err
	case "tinyint", "smallint", "int":
		n, err := strconv.ParseInt(v.Text, 10, 32)
		return hashInt(uint32(n), seed), err
	case "bigint":
		n, err := strconv.ParseInt(v.Text, 10, 64)
		return hashLong(uint64(n), seed), err
	case "float":
		f, err := strconv.ParseFloat(v.Text, 32)
		return hashInt(math.Float32bits(float32(normalize(f))), seed), err
	case "double":
		f, err := strconv.ParseFloat(v.Text, 64)
		return hashLong(math.Float64bits(normalize(f)), seed), err
	case "date":
		t, err := time.Parse(time.DateOnly, v.Text)
		return hashInt(uint32(t.Unix()/86400), seed), err
	case "timestamp", "timestamp_ntz":
		text := strings.Replace(v.Text, " ", "T", 1)
		t, err := time.Parse(time.RFC3339, text)
		if err != nil {
			t, err = time.Parse(time.RFC3339, text+"Z")
		}
		return hashLong(uint64(t.UnixMicro()), seed), err
	}
	return hashDecimal(v, seed)
}

// normalize gives both zeros one bit pattern, and every NaN Java's.
func normalize(f float64) float64 {
	switch {
	case f == 0:
		return 0
	case math.IsNaN(f):
		return math.Float64frombits(0x7ff8 << 48)
	}
	return f
}

func hashDecimal(v Value, seed uint32) (uint32, error) {
	var precision, scale int64
	if _, err := fmt.Sscanf(v.Type, "decimal(%d,%d)", &precision, &scale); err != nil {
		return 0, fmt.Errorf("no hash is known for this type")
	}
	number, ok := new(big.Rat).SetString(v.Text)
	if !ok {
		return 0, strconv.ErrSyntax
	}
	number.Mul(number, new(big.Rat).SetInt(new(big.Int).Exp(big.NewInt(10), big.NewInt(scale), nil)))
	if !number.IsInt() {
		return 0, strconv.ErrRange
	}
	unscaled := number.Num()
	if precision <= 18 {
		return hashLong(uint64(unscaled.Int64()), seed), nil
	}
	// Wider ones hash BigInteger.toByteArray: the shortest two's complement, high byte first.
	var flip byte
	if unscaled.Sign() < 0 {
		flip = 0xff
		unscaled.Not(unscaled)
	}
	data := unscaled.FillBytes(make([]byte, unscaled.BitLen()/8+1))
	for i := range data {
		data[i] ^= flip
	}
	return hashBytes(data, seed), nil
}

func mix(hash, word uint32) uint32 {
	hash ^= bits.RotateLeft32(word*0xcc9e2d51, 15) * 0x1b873593
	return bits.RotateLeft32(hash, 13)*5 + 0xe6546b64
}

func finish(hash uint32, length int) uint32 {
	hash ^= uint32(length)
	hash = (hash ^ hash>>16) * 0x85ebca6b
	hash = (hash ^ hash>>13) * 0xc2b2ae35
	return hash ^ hash>>16
}

func hashInt(n, seed uint32) uint32 { return finish(mix(seed, n), 4) }

func hashLong(n uint64, seed uint32) uint32 {
	return finish(mix(mix(seed, uint32(n)), uint32(n>>32)), 8)
}

// hashBytes departs from standard Murmur3 as Spark does: each byte after the last whole word is
// mixed in as a signed word of its own.
func hashBytes(data []byte, hash uint32) uint32 {
	length := len(data)
	for ; len(data) >= 4; data = data[4:] {
		hash = mix(hash, binary.LittleEndian.Uint32(data))
	}
	for _, b := range data {
		hash = mix(hash, uint32(int8(b)))
	}
	return finish(hash, length)
}
