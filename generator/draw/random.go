// Package draw decides what each row of a column holds, from the row's index alone.
// It knows only numbers: what a code stands for is the caller's business.
package draw

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math/bits"
)

// Stream names a column's random numbers. Hashing the names keeps columns independent, and keeps
// one column's values still when others are added, moved or changed.
func Stream(seed int64, table, column string) uint64 {
	sum := sha256.Sum256(fmt.Appendf(nil, "%d %q %q", seed, table, column))
	return binary.LittleEndian.Uint64(sum[:])
}

// SplitMix64: a counter, stepped by gamma and scrambled by mix.
const gamma = 0x9e3779b97f4a7c15

func mix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// Random is a position in a stream of random numbers. It is passed by value so that it stays in a
// register.
type Random uint64

// NewRandom starts the stream of that seed; neighbouring seeds give unrelated streams.
func NewRandom(seed uint64) Random { return Random(mix(seed + gamma)) }

// Next returns the next position and its number.
func (r Random) Next() (Random, uint64) {
	r += gamma
	return r, mix(uint64(r))
}

// Fill writes the next numbers into n bytes of dst, in little-endian order, and may overwrite 31 more.
func (r Random) Fill(dst []byte, n int) {
	x := uint64(r)
	for at := 0; at < n; at += 32 {
		out := (*[32]byte)(dst[at : at+32])
		x += gamma
		binary.LittleEndian.PutUint64(out[0:], mix(x))
		x += gamma
		binary.LittleEndian.PutUint64(out[8:], mix(x))
		x += gamma
		binary.LittleEndian.PutUint64(out[16:], mix(x))
		x += gamma
		binary.LittleEndian.PutUint64(out[24:], mix(x))
	}
}

// below scales a random number to 0..n-1.
func below(x, n uint64) uint64 {
	hi, _ := bits.Mul64(x, n)
	return hi
}
