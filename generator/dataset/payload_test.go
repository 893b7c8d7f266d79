package dataset

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"slices"
	"testing"

	"skewlab/generator/draw"
)

func TestPayloadsAreTheirCodesRandomNumbersInBase64(t *testing.T) {
	codes := make([]uint64, 150)
	for i := range codes {
		codes[i] = uint64(i) * 7919
	}
	for _, compressible := range []float64{0, 0.02, 0.7, 1} {
		for _, n := range []int{0, 1, 2, 3, 4, 5, 15, 16, 33, 63, 200, 1000, 9001} {
			m := domain{compressible: compressible}
			random, want := m.randomBytes(n), []byte("before")
			for _, code := range codes {
				var noise []byte
				for r := draw.NewRandom(code); len(noise) < random; {
					var x uint64
					r, x = r.Next()
					noise = binary.LittleEndian.AppendUint64(noise, x)
				}
				want = binary.LittleEndian.AppendUint32(want, uint32(n))
				want = append(want, base64.RawURLEncoding.EncodeToString(noise)[:random]...)
				want = append(want, bytes.Repeat([]byte("_"), n-random)...)
			}
			if got := m.appendPayloads([]byte("before"), codes, n); !slices.Equal(got, want) {
				t.Errorf("payloads of %d bytes, of which %d are random, differ", n, random)
			}
		}
	}
}
