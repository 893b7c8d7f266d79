package cli

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

// inspectJSON is the documented form.
type inspectJSON struct {
	Version      int
	AppID        string `json:"app_id"`
	SparkVersion string `json:"spark_version"`
	Complete     bool
	Totals       map[string]float64
	Findings     []map[string]any
	Hints        []any
}

func TestInspectTotals(t *testing.T) {
	logs := decode[map[string]map[string]any](t, read(t, eventLog("public/expected.json")))
	for name, want := range logs {
		got := decode[inspectJSON](t, skewlab(t, 0, "inspect", eventLog("public/"+name), "--format", "json").stdout)
		if got.Version != 1 || got.AppID != want["app_id"] || got.Complete != want["complete"] || got.Findings == nil || got.Hints == nil {
			t.Errorf("%s: %+v", name, got)
		}
		for _, key := range strings.Fields("jobs failed_jobs tasks task_run_ms task_gc_ms input_bytes shuffle_read_bytes shuffle_write_bytes memory_spill_bytes disk_spill_bytes") {
			if value, ok := got.Totals[key]; !ok || value != want[key] {
				t.Errorf("%s: %s is %v, want %v", name, key, value, want[key])
			}
		}
	}
	if len(logs) != 31 {
		t.Errorf("%d logs", len(logs))
	}
}

func TestInspectKnownCauses(t *testing.T) {
	logs := decode[map[string]map[string]any](t, read(t, eventLog("known-cause/truth.json")))
	for name, want := range logs {
		got := decode[inspectJSON](t, skewlab(t, 0, "inspect", "--format", "json", eventLog("known-cause/"+name)).stdout)
		first := append(got.Findings, map[string]any{"kind": "none"})[0]
		if first["kind"] != want["cause"] || first["aqe"] != want["aqe"] {
			t.Errorf("%s: got %v, want %v, %v", name, first, want["cause"], want["aqe"])
		}
	}
	if len(logs) != 19 {
		t.Errorf("%d logs", len(logs))
	}
}

func TestInspectShowsNoSecretOrControlCharacter(t *testing.T) {
	log := strings.NewReplacer(
		`"Spark Properties":{`, `"Spark Properties":{"spark.hadoop.fs.azure.account.key.x":"hunter2key","spark.db":"jdbc:x://h/d?password=s3cr3tpw&ssl=1",`,
		`"App Name":"nightly"`, `"App Name":"n\u001b[2J\u009b\u202e hunter2key `+strings.Repeat("é", 300)+`"`,
		`[k#144L], [k#150L], Inner`, `[s3cr3tpw#144L, \u0007b], [k#150L], Inner`,
		`"Job Result":{"Result":"JobSucceeded"}`, `"Job Result":{"Result":"JobFailed","Exception":{"Message":"at https://me:unlisted99@h/\r\u001b]0;x"}}`,
	).Replace(read(t, eventLog("known-cause/case-01")))
	path, dir := save(t, t.TempDir()+"/log", log), t.TempDir()
	text := skewlab(t, 0, "inspect", path).stdout
	contains(t, text, "1. Job failed", "2. Key skew", "(redacted)")
	for line := range strings.Lines(text) {
		if utf8.RuneCountInString(line) > 101 {
			t.Errorf("too wide: %s", line)
		}
	}
	text += skewlab(t, 0, "inspect", path, "--format", "json", "--reproduce", dir).stdout + read(t, dir+"/experiment.yaml") + read(t, dir+"/dataset.yaml")
	for _, banned := range []string{"hunter2", "s3cr3t", "unlisted99", `\u00`, "\u202e"} {
		if strings.Contains(text, banned) {
			t.Errorf("%q in:\n%s", banned, text)
		}
	}
	if strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && unicode.IsControl(r) }) {
		t.Errorf("a control character in %q", text)
	}
}

func TestInspectThenPlan(t *testing.T) {
	dir, log := t.TempDir(), eventLog("known-cause/case-01")
	contains(t, skewlab(t, 0, "inspect", log, "--reproduce", dir).stdout, "1. Key skew in stage 2", "Assumed:", "skewlab run ")
	contains(t, skewlab(t, 0, "plan", dir+"/experiment.yaml").stdout, "salt=8", "aqe=skew-join")
	contains(t, skewlab(t, 2, "inspect", log, "--reproduce", dir).stderr, "exists already")
}

func TestInspectRefusals(t *testing.T) {
	contains(t, skewlab(t, 2, "inspect", eventLog("known-cause")).stderr, "holds 20 logs", "known-cause/eventlog_v2_case-02\n")
	contains(t, skewlab(t, 2, "inspect", example("orders.yaml")).stderr, "not a Spark event log")
	contains(t, skewlab(t, 2, "inspect", eventLog("known-cause/case-05.lzf"), "--reproduce", t.TempDir()).stderr, "nothing to reproduce")
}
