package cli

import (
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"skewlab/internal/testfiles"
)

// hotKeyLog is a log in testdata/hot-keys. Its plan is changed to have the text with in the place of old.
type hotKeyLog struct{ name, old, with string }

func (l hotKeyLog) save(t *testing.T) string {
	t.Helper()
	packed, err := zstd.NewReader(strings.NewReader(read(t, testfiles.HotKey(l.name+".zstd"))))
	if err != nil {
		t.Fatal(err)
	}
	defer packed.Close()
	text, err := io.ReadAll(packed)
	if err != nil || !strings.Contains(string(text), l.old) {
		t.Fatalf("%v, or no %q in %s", err, l.old, l.name)
	}
	return save(t, filepath.Join(t.TempDir(), "log"), strings.NewReplacer(l.old, l.with).Replace(string(text)))
}

type cause struct{ Kind, AQE string }

func mainCause(t *testing.T, log string) cause {
	t.Helper()
	findings := decode[struct{ Findings []cause }](t, skewlab(t, 0, "inspect", log, "--format", "json").stdout).Findings
	return append(findings, cause{})[0]
}

var reproductions = map[string]struct {
	log               hotKeyLog
	cause             cause
	says, holds, arms string
	onSpark           bool // the others give the same SQL as one of these, or as the walk-through
}{
	"partitioned write": {
		hotKeyLog{name: "hot-write"}, cause{"key_skew", "not_a_join"}, "got 70% of the shuffled rows",
		"USING parquet PARTITIONED BY (k)", "query=salted query=no-repartition aqe=rebalance", true,
	},
	"plain write": {
		hotKeyLog{name: "plain-write"}, cause{"key_skew", "not_a_join"}, "the hint REBALANCE",
		"USING parquet LOCATION", "query=salted query=no-repartition aqe=rebalance", true,
	},
	"write of one folder": {
		hotKeyLog{name: "one-folder"}, cause{"key_skew", "not_a_join"}, "ran in one task",
		"100% of its side", "query=salted query=no-repartition aqe=rebalance", false,
	},
	"merged join": {
		hotKeyLog{name: "nightly-merged"}, cause{"key_skew", "below_threshold"}, "AQE merged the rest into 2 tasks",
		"54.8% of its side", "salt=8 salt=32 strategy=broadcast strategy=isolate aqe=skew-join", false,
	},
	"one hot side and a condition": {
		hotKeyLog{"nightly-merged", "], LeftOuter", "], LeftOuter, (ts#4 < valid_to#20)"}, cause{"key_skew", "below_threshold"},
		"Key skew", "pmod(hot.v + other.v, 100000) < 99000", "query=salted query=broadcast aqe=skew-join", true,
	},
	"self-join": {
		hotKeyLog{name: "self-join"}, cause{Kind: "join_explosion"}, "tested about 64.3M pairs",
		"ON hot.k = other.k AND pmod(crc32(", "query=salted query=broadcast", true,
	},
	"full join": {
		hotKeyLog{"self-join", "], Inner, ", "], FullOuter, "}, cause{Kind: "join_explosion"}, "tested about 64.3M pairs",
		"FULL JOIN other ON pairs.other_id", "query=pairs-first", true,
	},
	"merged range join": {
		hotKeyLog{name: "range-join"}, cause{Kind: "join_explosion"}, "probably tested far more pairs",
		"FROM hot LEFT JOIN other", "query=salted query=broadcast", false,
	},
}

func TestHotKeysAreFoundAndReproduced(t *testing.T) {
	oneLine := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	for name, want := range reproductions {
		t.Run(name, func(t *testing.T) {
			log, dir := want.log.save(t), t.TempDir()
			if got := mainCause(t, log); got != want.cause {
				t.Errorf("found %+v, want %+v", got, want.cause)
			}
			contains(t, oneLine(skewlab(t, 0, "inspect", log, "--reproduce", dir).stdout), want.says, "skewlab profile --sql JOB.sql")
			experiment := filepath.Join(dir, "experiment.yaml")
			contains(t, oneLine(read(t, experiment)), want.holds)
			contains(t, skewlab(t, 0, "plan", experiment).stdout, strings.Fields(want.arms)...)
		})
	}
}

func TestReproducedHotKeysHaveTheSameCause(t *testing.T) {
	slow(t)
	for name, want := range reproductions {
		if !want.onSpark {
			continue
		}
		t.Run(name, func(t *testing.T) {
			onSpark(t)
			t.Setenv("SPARK_SUBMIT_OPTS", "")
			skewlab(t, 0, "inspect", want.log.save(t), "--reproduce", "bench")
			// In cold mode the first launch only checks each arm, however slow the machine is.
			const file = "bench/experiment.yaml"
			save(t, file, strings.Replace(read(t, file), "{budget: 5m}", "{budget: 1h, mode: cold}", 1))
			got := skewlab(t, 0, "run", file, "--out", "run", "--launches", "1", "--format", "json")
			for arm := range strings.FieldsSeq(want.arms) {
				if c := decode[reportJSON](t, got.stdout).arm(t, arm); !c.Valid || !c.Checked {
					t.Errorf("%s: %+v", arm, c)
				}
			}
			logs, _ := filepath.Glob("run/eventlogs/*")
			if got := mainCause(t, logs[len(logs)-1]); got != want.cause {
				t.Errorf("found %+v, want %+v\n%s", got, want.cause, skewlab(t, 0, "inspect", logs[len(logs)-1]).stdout)
			}
		})
	}
}
