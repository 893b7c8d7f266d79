package profile

import (
	"maps"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
)

type pair struct {
	A int64  `parquet:"a"`
	B string `parquet:"b,dict"`
}

// topPairs returns the rows of the ten most frequent pairs.
func topPairs(rows []pair) []int {
	counts := map[pair]int{}
	for _, p := range rows {
		counts[p]++
	}
	sorted := slices.Sorted(maps.Values(counts))
	slices.Reverse(sorted)
	return append(sorted, make([]int, 10)...)[:10]
}

func TestACompositeKeyKeepsItsHotCombinations(t *testing.T) {
	const rows = 60_000
	seed := rand.NewPCG(17, 5)
	random := rand.New(seed)
	text := func(n int64) string { return string(rune('A' + n)) }
	zipf := rand.NewZipf(random, 1.2, 1, 5000)
	for name, draw := range map[string]func(u float64) pair{
		"one hot pair": func(u float64) pair {
			if u < 0.3 {
				return pair{-1, "x"}
			}
			return pair{random.Int64N(9000), text(random.Int64N(300))}
		},
		"hot keys that never meet": func(u float64) pair {
			p := pair{random.Int64N(9000), text(random.Int64N(300))}
			if u < 0.4 {
				p.A = -1
			} else if u < 0.8 {
				p.B = "hot"
			}
			return p
		},
		"a pair of keys that are not hot alone": func(u float64) pair {
			if u < 0.009 {
				return pair{7, text(3)}
			}
			return pair{random.Int64N(100), text(random.Int64N(100))}
		},
		"one follows the other": func(float64) pair { n := int64(zipf.Uint64()); return pair{n, text(n % 50)} },
		"few values":            func(u float64) pair { return pair{int64(u * u * 3), text(random.Int64N(2))} },
		"a hot key and few values": func(u float64) pair {
			return pair{max(int64(u*9000), 5000), text(random.Int64N(3))}
		},
		"two curves": func(float64) pair { return pair{int64(zipf.Uint64()), text(int64(zipf.Uint64()))} },
	} {
		if testing.Short() && name != "one hot pair" {
			continue
		}
		seed.Seed(17, 5) // the cases come in any order
		source := make([]pair, rows)
		for i := range source {
			source[i] = draw(random.Float64())
		}
		p := describe(t, scan(t, save(t, t.TempDir()+"/f", encode(t, source)), "A + b"), Options{})
		var copied []pair
		for _, path := range must(filepath.Glob(generate(t, p.Dataset) + "/*.parquet")) {
			copied = append(copied, must(parquet.ReadFile[pair](path))...)
		}
		want, got := topPairs(source), topPairs(copied)
		near := func(a, b int) bool { return math.Abs(float64(a-b)) <= 0.003*rows }
		if !slices.EqualFunc(got, want, near) || strings.Contains(p.Dataset, "combinations of") {
			t.Errorf("%s: the top pairs have %v rows, want %v\n%s", name, got, want, p.Dataset)
		}
	}
}

func TestACombinationWithANullIsNamedIfMissed(t *testing.T) {
	type row struct{ A, B *int32 }
	rows := make([]row, 1000)
	for i := range int32(500) {
		rows[i] = row{&i, &i}
	}
	p := describe(t, scan(t, save(t, t.TempDir()+"/f", encode(t, rows)), "a+b"), Options{})
	if !strings.Contains(p.Dataset, `"A+B" with a null in it is off by 25% of the rows`) {
		t.Error(p.Dataset)
	}
}
