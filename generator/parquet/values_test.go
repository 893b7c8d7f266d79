package parquet

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestBoundsAreTheLeastAndGreatest(t *testing.T) {
	r := rand.New(rand.NewPCG(6, 6))
	for range 500 {
		var texts []string
		var numbers []int64
		ofTexts, ofNumbers := bounds{Type: String}, bounds{Type: Int64}
		shared, shift := "alike for over eight bytes"[:r.IntN(12)], r.IntN(64)
		for range 1 + r.IntN(3) {
			var page Values
			for range 1 + r.IntN(20) {
				text, number := shared+string([]byte{0, 0, 255, byte(r.IntN(256)), 0}[r.IntN(4):][:r.IntN(3)]), int64(r.Uint64())>>shift
				texts, numbers = append(texts, text), append(numbers, number)
				page.Text = append(binary.LittleEndian.AppendUint32(page.Text, uint32(len(text))), text...)
				page.Words = append(page.Words, uint64(number))
			}
			ofTexts.addStrings(page.Text)
			ofNumbers.addWords(page.Words)
		}
		if string(ofTexts.lowText) != slices.Min(texts) || string(ofTexts.highText) != slices.Max(texts) {
			t.Fatalf("%q to %q of %q", ofTexts.lowText, ofTexts.highText, texts)
		}
		if ofNumbers.low != slices.Min(numbers) || ofNumbers.high != slices.Max(numbers) {
			t.Fatalf("%d to %d of %d", ofNumbers.low, ofNumbers.high, numbers)
		}
	}
}
