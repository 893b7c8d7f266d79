package metric

import "testing"

func TestAmountsAreInTheUnitOfTheirMetric(t *testing.T) {
	for name, want := range map[string]string{
		RuntimeMS: "-2.05 s", InputBytes: "-2.0 KiB", MinorGCs: "-2,048",
		"own_ms": "-2.05 s", "own_bytes": "-2.0 KiB", "own": "-2,048",
	} {
		if got := Difference(name, -2048); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestAPauseIsSparseButNotTheReverse(t *testing.T) {
	gc, spill := Of(GCMS), Of(DiskSpillBytes)
	if !gc.Is(Sparse) || gc.Is(Counter) || gc.Is(Timed) || !spill.Is(Sparse) || !spill.Is(Counter) || spill.Is(Pause) {
		t.Errorf("got %+v and %+v", gc, spill)
	}
}
