package sqltext

import (
	"slices"
	"testing"
)

func TestSplitScript(t *testing.T) {
	script := "SELECT ';', `a;b`, \"\\\";\" -- ;\n;\n/* ; /* ; */ ; */\nSELECT r'\\';;\n-- the end"
	want := []Piece{{"SELECT ';', `a;b`, \"\\\";\" -- ;", 0, 0}, {"/* ; /* ; */ ; */\nSELECT r'\\'", 3, 32}}
	if got := Split(script); !slices.Equal(got, want) {
		t.Errorf("got %+v", got)
	}
}
