package format

import (
	"fmt"
	"strings"
	"testing"
)

func TestNumbers(t *testing.T) {
	got := fmt.Sprint([]string{
		Millis(999.6), Millis(2_400_000), Bytes(1 << 20), Count(2.3e6),
		Signed(-0.2, Millis(0.2)), Signed(-31, Millis(31)),
		Change(0.0001), Change(0), Change(1), Change(1.016), Change(0.69), Change(3), Change(12),
	})
	if want := "[1.00 s 40.0 min 1.0 MiB 2,300,000 0 ms -31 ms -99.9% -100% 0% +1.6% -31% 3.0x 12x]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestWrapLosesNothing(t *testing.T) {
	text := strings.Repeat("word 偏り ", 40) + strings.Repeat("x", 250)
	for _, margin := range []string{"", "  - ", strings.Repeat(" ", 200)} {
		got := Wrap(margin, margin, text)
		for line := range strings.Lines(got) {
			if len(margin) < Width && Columns.StringWidth(line) > Width {
				t.Errorf("too wide: %q", line)
			}
		}
		if bare := strings.NewReplacer(" ", "", "\n", "", "-", ""); bare.Replace(got) != bare.Replace(text) {
			t.Errorf("got %q", got)
		}
	}
}

func TestVerbatim(t *testing.T) {
	got := Verbatim("SELECT\t'a  \x1b[2J\u202e偏\r'\r\nFROM t")
	if want := "SELECT\t'a  \\u001B[2J\\u202E偏\\u000D'\nFROM t"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
