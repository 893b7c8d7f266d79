package pattern

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/klauspost/compress/snappy"
)

func compile(t *testing.T, text string) *Pattern {
	t.Helper()
	p, err := Compile(text)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return p
}

func TestRoomCountsEachStringOnce(t *testing.T) {
	for text, want := range map[string]float64{
		`SKU-\d{6}`: 1e6, `^a?a?$`: 3, `(ab|a)(bc|c)`: 3, `.`: 95, `[^a]`: 94, `\d+`: 1e8,
		`\d{1,2}\d{1,2}`: 11100, ``: 1, `[0-9a-f]{32}`: 1 << 128,
	} {
		if got := compile(t, text).Room; got != want {
			t.Errorf("%s has room for %v, want %v", text, got, want)
		}
	}
}

func randomPattern(r *rand.Rand, depth int) string {
	if depth == 0 {
		atoms := []string{`a`, `ab`, `1`, `\d`, `[ab]`, `[a-cé北]`, `.`, `[^x]`, `\w{9}`, `[0-9a-f]{14}`}
		return atoms[r.IntN(len(atoms))]
	}
	a, b := randomPattern(r, depth-1), randomPattern(r, r.IntN(depth))
	forms := []string{a + b, "(" + a + "|" + b + ")", "(" + a + ")?" + b, "(" + b + "){1,2}", a + `\d+`}
	return forms[r.IntN(len(forms))]
}

func TestRandomPatternsGiveDistinctMatches(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 7))
	for range 200 {
		text, origin := randomPattern(r, r.IntN(4)), r.Int64N(200)-100
		p, whole, seen := compile(t, text), regexp.MustCompile("^("+text+")$"), map[string]bool{}
		for i := range int64(300) {
			s := string(p.Append(nil, origin+i, origin))
			number, ok := p.Number(s, origin)
			if inRoom := uint64(i) < p.Keys; seen[s] || inRoom != whole.MatchString(s) || !ok || number != origin+i {
				t.Fatalf("%s: %d gives %q, which gives %d", text, origin+i, s, number)
			}
			seen[s] = true
		}
		if _, ok := p.Number("\n", origin); ok {
			t.Fatalf("%s numbers a string that it does not match", text)
		}
	}
}

func TestWideClassesDoNotCompress(t *testing.T) {
	p := compile(t, `[0-9a-f]{32}`)
	var text []byte
	for key := range int64(2000) {
		text = p.Append(text, key, 0)
	}
	if size := len(snappy.Encode(nil, text)); size < len(text)*8/10 {
		t.Errorf("%d bytes became %d", len(text), size)
	}
}

func TestBadPatterns(t *testing.T) {
	for text, want := range map[string]string{
		`a(`: "missing closing )", `[^ -~]`: "no string matches", `(((((((a+)+)+)+)+)+)+)+`: "too many ways",
		`.{0,40}a.{40}`: "too many ways", `(abcde){1000}`: "5000 bytes", strings.Repeat("a", 5000): "shorten",
	} {
		if _, err := Compile(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30s: got %v, want %q", text, err, want)
		}
	}
}
