package compare

import (
	"math"
	"slices"
	"testing"

	"skewlab/internal/testfiles"
)

func TestEveryLogsTimeAddsUp(t *testing.T) {
	t.Run("own", func(t *testing.T) { timeAddsUp(t, testfiles.KnownCause(""), 19) })
	t.Run("public", func(t *testing.T) { timeAddsUp(t, testfiles.PublicLog(t, ""), 26) })
}

func timeAddsUp(t *testing.T, dir string, atLeast int) {
	logs, err := expand([]string{dir})
	if err == nil {
		err = readAll(t.Context(), logs)
	}
	logs = slices.DeleteFunc(logs, func(l *Log) bool { return l.readErr != nil })
	if err != nil || len(logs) < atLeast {
		t.Fatalf("%d logs: %v", len(logs), err)
	}
	for _, l := range logs {
		w, sum := meanWork([]*Log{l}), 0.0
		parts := timeParts(w, w)
		for _, p := range parts {
			sum += p.BaselineMS
			if p.DiffMS != 0 || p.BaselineMS < 0 {
				t.Errorf("%s against itself: %+v", l.Path, p)
			}
		}
		if math.Abs(sum-w.elapsed) > float64(len(parts)) {
			t.Errorf("%s: parts add up to %.0f ms of %.0f", l.Path, sum, w.elapsed)
		}
	}
}
