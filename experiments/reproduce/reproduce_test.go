package reproduce

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"skewlab/experiments"
	"skewlab/experiments/spec"
	"skewlab/internal/input"
	"skewlab/internal/testfiles"
	"skewlab/results/diagnose"
	"skewlab/results/eventlog"
)

func diagnosis(t *testing.T, name string) *diagnose.Diagnosis {
	t.Helper()
	app, err := eventlog.Read(testfiles.KnownCause(name))
	if err != nil {
		t.Fatal(err)
	}
	return diagnose.Diagnose(app)
}

// plan writes a reproduction, and plans it.
func plan(t *testing.T, d *diagnose.Diagnosis, cores int) (arms []string, files string) {
	t.Helper()
	r, err := Write(d, t.TempDir(), cores)
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{r.Experiment, r.Dataset} {
		text, _ := os.ReadFile(path)
		files += string(text)
	}
	e, err := spec.Load(r.Experiment)
	if err != nil {
		t.Fatalf("%v in:\n%s", err, files)
	}
	p, err := experiments.NewPlan(e, nil)
	if err != nil {
		t.Fatalf("%v in:\n%s", err, files)
	}
	for _, arm := range p.Arms[1:] {
		arms = append(arms, arm.Name)
	}
	return arms, files
}

func TestKnownCauses(t *testing.T) {
	const cures = "salt=8 salt=32 strategy=broadcast strategy=isolate"
	for name, want := range map[string]struct{ arms, holds string }{
		"case-01":             {cures + " aqe=skew-join", "share: 70%"},
		"eventlog_v2_case-02": {cures, "spark.sql.adaptive.enabled: true"},
		"eventlog_v2_case-03": {cures + " aqe=skew-join", "spark.sql.shuffle.partitions: 24"},
		"case-10.zstd":        {cures, "hot rows were narrow"},
		"eventlog_v2_case-11": {"salt=8 salt=32 strategy=isolate", "left: other\n  right: hot\n  key: k\n  type: left"},
		"eventlog_v2_case-13": {cures, "hot: [{key: 0, rows: 800}]"},
		"case-14.zstd":        {"salt=8 salt=32 strategy=isolate", "type: full"},
		"eventlog_v2_case-16": {"query=salted query=broadcast aqe=skew-join", "forceOptimizeSkewedJoin: true"},
		"case-18.zstd":        {"query=ranges query=spread-after", "PARTITION BY k ORDER"},
	} {
		arms, files := plan(t, diagnosis(t, name), 2)
		if strings.Join(arms, " ") != want.arms || !strings.Contains(files, want.holds) ||
			strings.Contains(files, "orders") || strings.Contains(files, "nightly") {
			t.Errorf("%s: arms %v in:\n%s", name, arms, files)
		}
	}
}

func TestEveryShapePlansAndStaysSmall(t *testing.T) {
	obstacles := []diagnose.AQE{diagnose.Split, diagnose.Disabled, diagnose.JoinInput, diagnose.BelowThreshold,
		diagnose.SizesHidden, diagnose.ExtraShuffle, diagnose.OnePiece}
	sides := []diagnose.Side{{}, {Rows: 9e11, Bytes: 9e15, MemoryBytes: 1e6, HotRows: 9e9, HotBytes: 9e13},
		{Rows: 10, Bytes: 90, HotRows: 10, HotBytes: 90}}
	n := 0
	for _, kind := range []string{"inner", "left", "right", "full", "semi", "anti", "window", "aggregate", "repartition"} {
		for _, hotRight := range []bool{false, true} {
			for _, obstacle := range obstacles {
				n++
				if testing.Short() && n%5 != 0 {
					continue
				}
				shape := &diagnose.Shape{
					Operator: "join", JoinType: kind, HotRight: hotRight, Hot: sides[n%3], Other: sides[n/3%3],
					Partitions: int64(n * n), MadeRows: int64(n%2) * 1e12,
					Adaptive: obstacle != diagnose.Disabled, SkewJoin: true, Threshold: 256 << 20, Advisory: 64 << 20,
					Factor: 5, Obstacles: []diagnose.AQE{obstacle},
					Conditional: n%4 < 2, Pairs: int64(n%3) * 1e13, Writes: n%3 > 0, Partitioned: n%3 > 1, Folders: int64(n % 4 * n),
				}
				if kind == "window" || kind == "aggregate" || kind == "repartition" {
					shape.Operator, shape.JoinType, shape.HotRight, shape.Conditional = kind, "", false, false
				} else if !shape.CanSplit() {
					shape.Obstacles = append(shape.Obstacles, diagnose.JoinSide)
				}
				f := &diagnose.Finding{Kind: diagnose.KeySkew, Stage: &diagnose.StageFigures{ID: 1}, Shape: shape}
				cores := 1 << (n % 8)
				t.Run(fmt.Sprint(kind, hotRight, obstacle), func(t *testing.T) {
					arms, _ := plan(t, &diagnose.Diagnosis{Findings: []*diagnose.Finding{f}}, cores)
					if len(arms) == 0 || !shape.CanSplit() && slices.Contains(arms, "aqe=skew-join") {
						t.Errorf("arms: %v", arms)
					}
					m := newModel(f, cores)
					if m.hot.rows*(bareRowBytes+m.hot.payload) > 256<<20 || m.share*float64(m.partitions) < 9 {
						t.Errorf("%+v", m)
					}
				})
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	dir := t.TempDir()
	mine := filepath.Join(dir, "dataset.yaml")
	if err := os.WriteFile(mine, []byte("mine"), 0o600); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{"case-01": "exists already", "case-05.lzf": "no finding",
		"case-19.zstd": "main finding is heap_oom"} {
		_, err := Write(diagnosis(t, name), dir, 2)
		if refusal, ok := errors.AsType[*input.Error](err); !ok || !strings.Contains(refusal.Message, want) {
			t.Errorf("%s: %v", name, err)
		}
	}
	text, _ := os.ReadFile(mine)
	if files, _ := os.ReadDir(dir); len(files) != 1 || string(text) != "mine" {
		t.Errorf("left %v, and %q", files, text)
	}
}
