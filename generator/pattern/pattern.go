// Package pattern numbers the strings that match a regular expression, so that distinct keys give distinct strings.
package pattern

import (
	"math"
	"math/big"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"skewlab/generator/draw"
)

// maxKeys is the most strings that are numbered. What a pattern has beyond that is filled at random.
const maxKeys = 1 << 50

// Pattern gives each whole number a string. Any Keys numbers in a row get distinct strings that match. A column that
// outgrows them goes round again, with the number of the lap after each string.
type Pattern struct {
	Text    string
	Room    float64 // the strings that match, up to the greatest float
	Keys    uint64  // those of them that are numbered
	Longest int     // in bytes

	start     *state
	separator string // before a lap, where the length alone would not show it
}

// state is what may follow some text. One path leads to each string, so counting paths counts strings.
type state struct {
	final             bool
	edges             []edge
	strings           uint64 // or fewer, from maxKeys on
	room              float64
	shortest, longest int

	free    []edge // the edges after which there is still room for every key, with one letter each
	scatter scatter
}

type edge struct {
	letters []rune
	to      *state
}

// scatter is a permutation of the numbers below n that sends neighbours far apart.
type scatter struct{ n, factor, inverse uint64 }

func newScatter(n uint64) scatter {
	factor, inverse, modulus := uint64(float64(n)/math.Phi), new(big.Int), new(big.Int).SetUint64(n)
	for n > 1 && inverse.ModInverse(new(big.Int).SetUint64(factor), modulus) == nil {
		factor++
	}
	return scatter{n, factor, inverse.Uint64()}
}

func (s scatter) times(a, b uint64) uint64 {
	high, low := bits.Mul64(a, b)
	return bits.Rem64(high, low, s.n)
}

func (s scatter) apply(key uint64) uint64 { return s.times(key+1, s.factor) }

func (s scatter) undo(place uint64) uint64 { return (s.times(place, s.inverse) + s.n - 1) % s.n }

// Append appends the string of a number. Laps count from origin, which is the column's lowest number.
func (p *Pattern) Append(text []byte, number, origin int64) []byte {
	text = p.appendMatch(text, p.key(number))
	if past := uint64(number - origin); past >= p.Keys {
		text = strconv.AppendUint(append(text, p.separator...), past/p.Keys, 10)
	}
	return text
}

func (p *Pattern) key(number int64) uint64 {
	if uint64(number) < p.Keys {
		return uint64(number)
	}
	return uint64(number%int64(p.Keys)+int64(p.Keys)) % p.Keys
}

func (p *Pattern) appendMatch(text []byte, key uint64) []byte {
	s, random := p.start, draw.NewRandom(key)
	for i, x := 0, uint64(0); s.free != nil; i++ {
		if i%4 == 0 {
			random, x = random.Next()
		}
		var pick uint64
		pick, x = bits.Mul64(x, uint64(len(s.free)))
		text, s = utf8.AppendRune(text, s.free[pick].letters[0]), s.free[pick].to
	}
	for place := s.scatter.apply(key); ; {
		if s.final {
			if place == 0 {
				return text
			}
			place--
		}
		for i := range s.edges {
			e := &s.edges[i]
			if all := uint64(len(e.letters)) * e.to.strings; place >= all {
				place -= all
				continue
			}
			letter := e.letters[0]
			if len(e.letters) > 1 {
				letter, place = e.letters[place/e.to.strings], place%e.to.strings
			}
			text, s = utf8.AppendRune(text, letter), e.to
			break
		}
	}
}

// Number undoes Append, for a text that it gives.
func (p *Pattern) Number(text string, origin int64) (int64, bool) {
	match, suffix := text[:min(len(text), p.Longest)], text[min(len(text), p.Longest):]
	if p.separator != "" {
		match, suffix, _ = strings.Cut(text, p.separator)
	}
	lap, _ := strconv.ParseUint(suffix, 10, 64)
	key, ok := p.keyOf(match)
	number := origin + int64((key+p.Keys-p.key(origin))%p.Keys+lap*p.Keys)
	return number, ok && string(p.Append(nil, number, origin)) == text
}

// keyOf returns the only key that can give this text.
func (p *Pattern) keyOf(text string) (uint64, bool) {
	s, numbered, place := p.start, p.start, uint64(0)
	for _, letter := range text {
		if s.final {
			place++
		}
		var next *state
		for _, e := range s.edges {
			if i, ok := slices.BinarySearch(e.letters, letter); ok {
				next, place = e.to, place+uint64(i)*e.to.strings
				break
			}
			place += uint64(len(e.letters)) * e.to.strings
		}
		if next == nil {
			return 0, false
		}
		if s.free != nil {
			numbered, place = next, 0
		}
		s = next
	}
	if numbered.scatter.n == 0 {
		return 0, false
	}
	return numbered.scatter.undo(place) % p.Keys, true
}
