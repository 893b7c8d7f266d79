package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const (
	writtenDataset = `tables:
  orders:
    rows: 1000
    columns:
      city: {type: string, keys: 8, prefix: city_, hot: [{key: city_0, share: 40%}]}
      note: {type: string, bytes: 1k}
`
	writtenExperiment = `name: written
dataset: 数据 集/shop 1.yaml
workload: {kind: sql, file: 数据 集/查询 1.sql}
baseline:
  params.country: no
  spark.sql.adaptive.enabled: false
  spark.driver.memory: 14g
vary:
  spark.sql.shuffle.partitions: [8]
measure:
  threshold: 10%
  control: true
`
	writtenSQL = "-- by city\nSELECT /*+ REPARTITION(2, city) */ city, 'a\u00a0b'\nFROM orders WHERE note <> '${country}';\n"
)

// written saves the three files after a change, in a folder that is not the current one.
func written(t *testing.T, change func(string) string) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "我的 实验")
	if err := os.MkdirAll(filepath.Join(dir, "数据 集"), 0o700); err != nil {
		t.Fatal(err)
	}
	save(t, filepath.Join(dir, "数据 集", "shop 1.yaml"), change(writtenDataset))
	save(t, filepath.Join(dir, "数据 集", "查询 1.sql"), change(writtenSQL))
	return save(t, filepath.Join(dir, "e.yaml"), change(writtenExperiment))
}

func replacing(pairs ...string) func(string) string { return strings.NewReplacer(pairs...).Replace }

func TestFilesAsPeopleWriteThemPlanAlike(t *testing.T) {
	plan := func(change func(string) string) string {
		path := written(t, change)
		manifest := skewlab(t, 0, "generate", filepath.Join(filepath.Dir(path), "数据 集", "shop 1.yaml"),
			"--out", t.TempDir(), "--format", "json")
		return skewlab(t, 0, "plan", path).stdout + decode[struct{ Fingerprint string }](t, manifest.stdout).Fingerprint
	}
	want := plan(replacing())
	contains(t, want, "'a\u00a0b'", "note <> 'no'")
	for name, change := range map[string]func(string) string{
		"byte-order mark":       func(text string) string { return "\ufeff" + text },
		"CRLF":                  replacing("\n", "\r\n"),
		"CR":                    replacing("\n", "\r"),
		"tabs after keys":       replacing("rows: ", "rows:\t", "14g\n", "14g\t\n"),
		"no-break space in SQL": replacing("FROM orders ", "FROM\u00a0orders\u3000", "(2, city)", "(2,\u00a0city)"),
		"shares":                replacing("40%", "40 %", "10%", "0.1"),
		"units":                 replacing("1k", "1 KB", "1000", "1K"),
		"quoted numbers":        replacing("[8]", `["8"]`, "keys: 8", "keys: '8'"),
		"on and no":             replacing("control: true", "control: on", "enabled: false", "enabled: no"),
	} {
		if got := plan(change); got != want {
			t.Errorf("%s: got\n%s\nwant\n%s", name, got, want)
		}
	}
}

func TestFilesThatCannotBeReadNameTheCause(t *testing.T) {
	for _, c := range []struct{ old, written, want string }{
		{"  control", "\tcontrol", "not tabs"},
		{"rows: ", "rows:\u00a0", "no-break space (U+00A0)"},
		{"  control", "\u00a0\u00a0control", "no-break space (U+00A0)"},
		{"city_0,", "city_0\u00a0,", `shop 1.yaml:5: "city_0\u00a0" holds a no-break space`},
		{"40%", "40\u202f%", "no-break space (U+202F)"},
		{"spark.driver", "spark.\u200bdriver", "zero-width space"},
		{"rows: ", "rows：", "line 3 has a full-width colon"},
		{"name: written", "```yaml\nname: written", "Markdown"},
		{"[8]", `[8, "8"]`, "listed twice"},
		{"spark.sql.shuffle.partitions: [8]", "spark.driver.memory: [14G]", "baseline"},
		{"spark.sql.shuffle.partitions: [8]", "spark.driver.memory: [8G, 8g]", "listed twice"},
		{"spark.sql.shuffle.partitions: [8]", "spark.sql.adaptive.enabled: [off]", "baseline"},
	} {
		contains(t, skewlab(t, 2, "plan", written(t, replacing(c.old, c.written))).stderr, c.want)
	}
}

func TestTrialsThatAreNoJSONNameTheCause(t *testing.T) {
	const line = `{"arm":"baseline", "metrics":{"runtime_ms":1}}`
	for text, want := range map[string]string{
		line + "\r" + line:                      "carriage return alone",
		"# monday\n" + line:                     "no comments",
		line + ",":                              "a comma too many",
		replacing("}}", "}, }")(line):           "a comma too many",
		replacing(" ", "\u00a0")(line):          "no-break space",
		replacing(`"metrics"`, "metrics")(line): "at byte 20",
	} {
		contains(t, skewlab(t, 2, "compare", "--trials", save(t, filepath.Join(t.TempDir(), "t.jsonl"), text)).stderr, want)
	}
}
