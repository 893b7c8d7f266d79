package cli

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"testing"
)

func TestProjectionFromOneCoreToTwo(t *testing.T) {
	slow(t)
	onSpark(t)
	t.Setenv("SPARK_SUBMIT_OPTS", "")
	skewlab(t, 0, "init", "salt-factor")
	text := strings.Replace(read(t, "salt-factor.yaml"), "baseline:",
		"baseline:\n  spark.sql.files.minPartitionNum: 2 # the same tasks on any number of cores", 1) +
		"across: {spark.master: ['local[1]', 'local[2]']}\n"
	type projected struct {
		Arm       string
		Cores     int     `json:"own_cores"`
		Measured  float64 `json:"measured_ms"`
		Replayed  float64 `json:"replayed_ms"`
		Projected float64 `json:"projected_ms"`
		Low       float64 `json:"projected_low_ms"`
		High      float64 `json:"projected_high_ms"`
	}
	got := launch(t, 0, 2, save(t, "e.yaml", text), "--budget", "30m",
		"--arms", "salt=8", "--project-cores", "2", "--format", "json")
	r := decode[struct{ Projection struct{ Arms []projected } }](t, got.stdout)
	arms := r.Projection.Arms
	slices.SortStableFunc(arms, func(a, b projected) int { return cmp.Or(cmp.Compare(a.Arm, b.Arm), a.Cores-b.Cores) })
	if len(arms) != 4 || arms[0].Cores != 1 || arms[1].Cores != 2 {
		t.Fatalf("projected %+v", arms)
	}
	for pair := range slices.Chunk(arms, 2) {
		one, two := pair[0], pair[1]
		t.Logf("%s: %.0f ms on one core projects to %.0f ms (%.0f to %.0f); two took %.0f ms",
			one.Arm, one.Measured, one.Projected, one.Low, one.High, two.Measured)
		covered := one.Low <= two.Measured && two.Measured <= one.High
		if !covered || math.Abs(one.Replayed/one.Measured-1) > 0.1 || math.Abs(two.Replayed/two.Measured-1) > 0.1 {
			t.Errorf("one core: %+v\ntwo: %+v", one, two)
		}
	}
}
