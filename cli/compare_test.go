package cli

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// stretchedLogs writes a real log once for each factor, as other applications that took that many times as long.
func stretchedLogs(t *testing.T, factors ...float64) string {
	t.Helper()
	const start = 1798909400000
	dir, log, times := t.TempDir(), read(t, knownCause("case-01")), regexp.MustCompile(`17989\d{8}`)
	for i, factor := range factors {
		save(t, filepath.Join(dir, fmt.Sprint("night,", i)), times.ReplaceAllStringFunc(log, func(text string) string {
			ms, _ := strconv.ParseFloat(text, 64)
			return fmt.Sprintf("%.0f", start+(ms-start)*factor)
		}))
	}
	return dir
}

func TestCompareLogs(t *testing.T) {
	before, after := stretchedLogs(t, 1, 1.02, 0.99), stretchedLogs(t, 3, 3.05, 2.98)
	save(t, filepath.Join(before, "README"), "not a log")
	args := []string{"compare", "--baseline", before, "--candidate", filepath.Join(after, "night*"), "--candidate",
		filepath.Join(after, "night,0")}
	got := skewlab(t, exitFlagged, append(args, "--fail-on", "worse")...)
	contains(t, got.stdout, "(3.0x)", "stage 2 (SortMergeJoin", "README", "6 trials")
	contains(t, got.stderr, "--fail-on matched: candidate is worse in runtime_ms, by 200%")

	got = skewlab(t, exitDone, append(args, "--fail-on", "worse:shuffle_write_bytes", "--format", "json")...)
	m := decode[reportJSON](t, got.stdout).arm(t, "candidate").Metrics
	if m["runtime_ms"].Verdict != "worse" || m["shuffle_write_bytes"].Verdict != "same" || got.stderr != "" {
		t.Errorf("%+v\n%s", m, got.stderr)
	}
	got = skewlab(t, exitDone, "compare", "--baseline", filepath.Join(before, "night,0"), "--candidate",
		filepath.Join(after, "night,0"), "--fail-on", "worse")
	contains(t, got.stderr, "runtime_ms of candidate is inconclusive")
	skewlab(t, exitFlagged, "compare", "--baseline", before, "--candidate", knownCause("eventlog_v2_case-15"))
	contains(t, skewlab(t, exitRefused, "compare", "--baseline", before, "--candidate", before).stderr, "the same 3 logs")
}

func TestCompareTrials(t *testing.T) {
	var lines strings.Builder
	const line = `{"arm":%q,"launch":%d,"metrics":{"runtime_ms":%d,"cents":%d}}` + "\n"
	for launch := range 5 {
		fmt.Fprintf(&lines, line, "baseline", launch,
			1000+launch, 200+launch%2)
		fmt.Fprintf(&lines, line, "big", launch, 900-launch, 400+launch)
	}
	file := save(t, filepath.Join(t.TempDir(), "trials.jsonl"), lines.String())
	contains(t, skewlab(t, exitDone, "compare", "--trials", file, "--fail-on", "worse").stdout, "Use big")
	contains(t, skewlab(t, exitDone, "compare", "--trials", file, "--threshold", "30%").stdout, "Keep the baseline")
	contains(t, skewlab(t, exitFlagged, "compare", "--trials", file, "--fail-on", "worse", "--fail-on",
		"cents=worse").stderr, "big is worse in cents")
	contains(t, skewlab(t, exitDone, "compare", "--trials", file, "--fail-on", "gc_ms=worse").stderr, "not measured")
	contains(t, skewlab(t, exitDone, "compare", "--trials", file, "--fail-on", "vcore_seconds=worse").stderr, "not measured")

	cmd := process(t, "compare", "--trials", "-")
	cmd.Stdin = strings.NewReader(lines.String())
	out, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	contains(t, string(out), "Use big")
}

func TestCompareRefusals(t *testing.T) {
	log := knownCause("case-01")
	for want, args := range map[string][]string{
		"give either":           {"--baseline", log},
		"or --trials FILE":      {"--baseline", log, "--candidate", log, "--trials", "x"},
		"quote a pattern":       {"--baseline", log, log, "--candidate", log},
		"names no event log":    {"--baseline", log, "--candidate", "nothing-*"},
		"absent: cannot be":     {"--baseline", log, "--candidate", "absent"},
		"not a Spark event log": {"--baseline", log, "--candidate", knownCause("truth.json")},
		`did you mean "gc_ms"?`: {"--baseline", "absent", "--candidate", "absent", "--fail-on", "gc_sm=worse"},
		"or METRIC=worse":       {"--baseline", log, "--candidate", log, "--fail-on", "better"},
		"no such file":          {"--trials", "absent"},
	} {
		contains(t, skewlab(t, exitRefused, append([]string{"compare"}, args...)...).stderr, want)
	}
}
