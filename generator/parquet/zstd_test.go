package parquet

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/klauspost/compress/zstd"
)

func TestWordsAreValidZstd(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 4))
	decoder, _ := zstd.NewReader(nil)
	defer decoder.Close()
	var c compressor
	c.zstdFrame(nil, 0)
	for range 400 {
		words := make([]uint64, 1+r.IntN(1<<r.IntN(17)))
		base, width, step, hot := r.Uint64(), r.IntN(65), r.Uint64N(3), r.Float64()
		for i := range words {
			words[i] = base + uint64(i)*step
			if r.Float64() > hot {
				words[i] += r.Uint64() >> (64 - width)
			}
		}
		levels := bytes.Repeat([]byte{7, 9}, r.IntN(2)*r.IntN(2000))
		page, low := appendPlain(levels, Int64, Values{Words: words}), 1+r.IntN(5)
		for _, frame := range [][]byte{bytes.Clone(c.zstdFrame(page, len(levels))), c.zstdWords(page, len(levels), low)} {
			if got, err := decoder.DecodeAll(frame, nil); err != nil || !bytes.Equal(got, page) {
				t.Fatalf("%d words of %d bits, with %d low bytes: %v", len(words), width, low, err)
			}
		}
	}
}

// Spark plans by file size, so a page must not be much larger than a search makes it.
func TestZstdWordsAreAboutAsSmallAsSearchedOnes(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 5))
	for name, value := range map[string]func(row uint64) uint64{
		"sequence": func(row uint64) uint64 { return 1e9 + row },
		"keys":     func(uint64) uint64 { return r.Uint64N(1e6) },
		"hot key":  func(uint64) uint64 { return r.Uint64N(1e6) * min(r.Uint64N(5)/2, 1) },
		"runs":     func(row uint64) uint64 { return row / 100 * 7919 },
		"signed":   func(uint64) uint64 { return r.Uint64N(1e6) - 5e5 },
	} {
		words := make([]uint64, 32<<10)
		for i := range words {
			words[i] = value(uint64(i))
		}
		var c compressor
		page := appendPlain(nil, Int64, Values{Words: words})
		size := len(c.zstdFrame(page, 0))
		if searched := len(c.zstd.EncodeAll(page, nil)); size > searched*115/100 {
			t.Errorf("%s: %d bytes, where a search gives %d", name, size, searched)
		}
	}
}
