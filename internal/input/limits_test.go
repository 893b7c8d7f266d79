package input

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
)

// lines fills in each number from 1 to n, and the one before it.
func lines(n int, format string) string {
	var out strings.Builder
	for i := range n {
		fmt.Fprintf(&out, format, i+1, i)
	}
	return out.String()
}

func TestLargeFilesTakeLittleMemory(t *testing.T) {
	repeat := strings.Repeat
	for name, c := range map[string]struct{ text, want string }{
		"nested lists":   {repeat("[", 30_000) + repeat("]", 30_000), "nest fewer"},
		"nested blocks":  {repeat("- ", 30_000), "nest fewer"},
		"nested aliases": {"a0: &a0 x\n" + lines(200, "a%[1]d: &a%[1]d [*a%[2]d]\n"), "nest fewer"},
		"many keys":      {lines(50_000, "k%d: %d\n"), "over 10000 keys"},
		"directives":     {lines(1000, "%%TAG !a%d! b%d\n") + "---\na", "over 100 %TAG lines"},
		"a long list":    {"[" + repeat("a,", 2_000_000) + "]", "over 250000 commas"},
		"aliases":        {"a0: &a0 x\n" + lines(40, "a%[1]d: &a%[1]d [*a%[2]d, *a%[2]d]\n"), "fewer aliases"},
		"merge keys":     {"a0: &a0 {k: v}\n" + lines(40, "a%[1]d: &a%[1]d {<<: [*a%[2]d, *a%[2]d]}\n"), "fewer aliases"},
		"repeated text":  {"a: &a " + repeat("x", 1<<20) + "\nb: [" + repeat("*a,", 1000) + "]", "aliases add over 4 MiB"},
		"a long number":  {"rows: " + repeat("9", 1<<20), "is not a count"},
		"a long word":    {"mode: " + repeat("x", 1<<20), "the choices are warm, cold"},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := load(t, c.text)
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; used > 150<<20 || !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s: %d MiB, %.200v", name, used>>20, err)
		}
	}
}
