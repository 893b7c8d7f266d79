package cli

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"skewlab/experiments"
	"skewlab/experiments/spec"
	"skewlab/generator"
	"skewlab/results"
)

// format1 holds files as format version 1 wrote them. Every later release must open them whole, so never rewrite them.
const format1 = "testdata/format-1"

// lacking names a value of stored that kept does not have, or is "".
func lacking(stored, kept any) string {
	switch stored := stored.(type) {
	case map[string]any:
		kept, _ := kept.(map[string]any)
		for key, value := range stored {
			if where := lacking(value, kept[key]); where != "" {
				return "." + key + where
			}
		}
	case []any:
		kept, _ := kept.([]any)
		if len(kept) != len(stored) {
			return fmt.Sprintf(" has %d entries, not %d", len(kept), len(stored))
		}
		for i, value := range stored {
			if where := lacking(value, kept[i]); where != "" {
				return fmt.Sprintf("[%d]%s", i, where)
			}
		}
	default:
		if stored != kept {
			return fmt.Sprintf(" is %v, not %v", kept, stored)
		}
	}
	return ""
}

func holdsAllOf(t *testing.T, file string, opened any) {
	t.Helper()
	stored := read(t, filepath.Join(format1, file))
	if strings.HasSuffix(file, ".jsonl") {
		stored = "[" + strings.ReplaceAll(strings.TrimSpace(stored), "\n", ",") + "]"
	}
	kept, err := json.Marshal(opened)
	if err != nil {
		t.Fatal(err)
	}
	if where := lacking(decode[any](t, stored), decode[any](t, string(kept))); where != "" {
		t.Errorf("%s: %s", file, where)
	}
}

func TestARunOfFormat1OpensWhole(t *testing.T) {
	root := t.TempDir()
	dir := filepath.Join(root, "旧的 run")
	if err := os.CopyFS(dir, os.DirFS(format1+"/run")); err != nil {
		t.Fatal(err)
	}
	run, err := results.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	holdsAllOf(t, "run/run.json", run)
	holdsAllOf(t, "run/launches.jsonl", run.Launches)
	holdsAllOf(t, "run/trials.jsonl", run.Trials)

	e, err := spec.Restore(run)
	if err != nil {
		t.Fatal(err)
	}
	plan, err := experiments.NewPlan(e, nil)
	if err != nil || !slices.EqualFunc(plan.Records(), run.Arms, func(a, b results.Arm) bool { return a.Name == b.Name }) {
		t.Errorf("its experiment no longer gives its arms: %v", err)
	}

	r := decode[reportJSON](t, skewlab(t, 0, "report", dir, "--format", "json").stdout)
	for arm, want := range map[string]struct {
		ratio   float64
		verdict string
	}{
		"salt=8": {1.22, "inconclusive"}, "strategy=broadcast": {0.38, "better"}, "strategy=isolate": {0.84, "better"},
		"aqe=skew-join": {0.89, "inconclusive"},
	} {
		got := r.arm(t, arm).Metrics["runtime_ms"]
		if got.Ratio == nil || math.Abs(*got.Ratio-want.ratio) > 0.005 || got.Verdict != want.verdict {
			t.Errorf("%s: got %+v, want %+v", arm, got, want)
		}
	}
	if len(r.Recommendations) != 1 || r.Recommendations[0].Arm != "strategy=broadcast" {
		t.Errorf("recommended %+v", r.Recommendations)
	}
	for _, format := range []string{"text", "html", "markdown"} {
		contains(t, skewlab(t, 0, "report", dir, "--format", format).stdout, "62% faster", "BROADCAST(users)")
	}
	contains(t, skewlab(t, 0, "history", "cures", "--runs", root).stdout, "1.01 s", "旧的 run")
}

func TestAManifestOfFormat1OpensWhole(t *testing.T) {
	text := read(t, format1+"/manifest.json")
	m := decode[generator.Manifest](t, text)
	holdsAllOf(t, "manifest.json", m)
	orders := m.Table("orders")
	if orders.Rows != 1000 || orders.Hot[0].Rows != 100 ||
		orders.Columns[0].Hot[0] != (generator.HotCount{Key: "0", Rows: 400}) || orders.Columns[1].Nulls != 50 {
		t.Errorf("got %+v", orders)
	}

	// generate replaces only files that a manifest it can read lists.
	dir := t.TempDir()
	save(t, dir+"/manifest.json", text)
	for _, table := range m.Tables {
		for _, file := range table.Files {
			path := filepath.Join(dir, file.Path)
			if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
				t.Fatal(err)
			}
			save(t, path, "")
		}
	}
	contains(t, skewlab(t, 0, "generate", format1+"/dataset.yaml", "--out", dir).stdout, "orders: 1,000 rows")
}
