package dataset

import (
	"encoding/binary"
	"slices"
	"strings"

	"github.com/segmentio/asm/base64"

	"skewlab/generator/draw"
)

// appendPayloads appends n bytes for each code, after their length. They are the code's random numbers in base64, and
// then one letter over and over for the part that is to compress.
func (m *domain) appendPayloads(text []byte, codes []uint64, n int) []byte {
	const (
		lengthBytes = 4
		batchBytes  = 8 << 10 // so many letters are spelt at once, and stay in the fastest cache
		slack       = 32      // for a last random number that is only partly used
	)
	random := n
	if m.compressible > 0 {
		random = m.randomBytes(n)
	}
	// Three bytes give four letters. A row starts with three spare ones, whose letters make room for its length.
	groups := 1 + (random+3)/4
	rowBytes, rowLetters, rowNoise := lengthBytes+n, 4*groups, 3*groups
	for len(codes) > 0 {
		rows := min(len(codes), 1+batchBytes/rowBytes)
		start, end := len(text), len(text)+rows*rowBytes
		text = slices.Grow(text, rows*(rowBytes+rowNoise+rowLetters)+slack)[:end]
		noise, letters := text[end:cap(text)][:rows*rowNoise+slack], text[start:]
		inPlace := rowLetters == rowBytes
		if !inPlace {
			letters = text[end+len(noise) : cap(text)]
		}
		for i, code := range codes[:rows] {
			draw.NewRandom(code).Fill(noise[i*rowNoise+3:], rowNoise-3)
		}
		base64.RawURLEncoding.Encode(letters, noise[:rows*rowNoise])
		for i := range rows {
			row := text[start+i*rowBytes:][:rowBytes]
			binary.LittleEndian.PutUint32(row, uint32(n))
			if !inPlace {
				copy(row[lengthBytes:], letters[i*rowLetters+lengthBytes:][:random])
			}
			for rest := row[lengthBytes+random:]; len(rest) > 0; {
				rest = rest[copy(rest, filler):]
			}
		}
		codes = codes[rows:]
	}
	return text
}

var filler = strings.Repeat("_", 256)

// AppendSized is AppendStrings for a payload with a Sizer, whose codes in the same rows are keys. It skips nulls,
// stops once text has limit bytes, and returns the number of rows that it took.
func (s *Source) AppendSized(text []byte, codes, keys []uint64, limit int) ([]byte, int) {
	for i, code := range codes {
		if len(text) >= limit {
			return text, i
		}
		if code == s.NullCode() {
			continue
		}
		size := s.domain.bytes
		if place := keys[i] - s.Sizer.Draws.Free; place < uint64(len(s.HotSizes)) {
			size = s.HotSizes[place]
		}
		text = s.domain.appendPayloads(text, codes[i:i+1], size)
	}
	return text, len(codes)
}
