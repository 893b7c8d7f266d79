package cli

import (
	"math"
	"slices"
	"strings"
	"testing"
)

func TestProjectionFromOneCoreToTwo(t *testing.T) {
	slow(t)
	onSpark(t)
	skewlab(t, 0, "init", "salt-factor")
	text := strings.Replace(read(t, "salt-factor.yaml"), "baseline:", "baseline:\n  spark.sql.files.minPartitionNum: 2 # the same tasks on any number of cores", 1) +
		"across: {spark.master: ['local[1]', 'local[2]']}\n"
	r := decode[struct {
		Projection struct {
			Arms []struct {
				Arm       string
				Measured  float64 `json:"measured_ms"`
				Replayed  float64 `json:"replayed_ms"`
				Projected float64 `json:"projected_ms"`
			}
		}
	}](t, launch(t, 0, 4, save(t, "e.yaml", text), "--arms", "salt=8", "--project-cores", "2", "--format", "json").stdout)
	arms := r.Projection.Arms
	if len(arms) != 4 || arms[0].Arm != arms[1].Arm { // each arm on one core, then on two
		t.Fatalf("projected %+v", arms)
	}
	for pair := range slices.Chunk(arms, 2) {
		one, two := pair[0], pair[1]
		t.Logf("%s: %.0f ms on one core projects to %.0f ms; two took %.0f ms", one.Arm, one.Measured, one.Projected, two.Measured)
		if math.Abs(one.Projected/two.Measured-1) > 0.15 || math.Abs(one.Replayed/one.Measured-1) > 0.1 || math.Abs(two.Replayed/two.Measured-1) > 0.1 {
			t.Errorf("one core: %+v\ntwo: %+v", one, two)
		}
	}
}
