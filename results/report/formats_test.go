package report

import (
	"encoding/csv"
	"slices"
	"strings"
	"testing"

	"skewlab/internal/format"
	"skewlab/internal/secret"
	"skewlab/results"
	"skewlab/results/metric"
	"skewlab/results/verdict"
)

func unchanged(name string) string { return name }

// conf returns the lines that Spark would read, and the comments as one text.
func conf(t *testing.T, run *results.Run) (settings []string, comments string) {
	t.Helper()
	var out strings.Builder
	if err := Conf(&out, run, verdict.Analyze(run)); err != nil {
		t.Fatal(err)
	}
	for _, line := range strings.FieldsFunc(out.String(), func(r rune) bool { return r == '\n' || r == '\r' }) {
		if text, comment := strings.CutPrefix(line, "#"); comment {
			comments += " " + strings.TrimSpace(text)
		} else {
			settings = append(settings, line)
		}
	}
	return settings, comments
}

func TestConfHoldsTheRecommendedSettingsAndNoOtherLine(t *testing.T) {
	run := example(func(name string) string { return name + "\nspark.injected 1\r" })
	run.Notes = []string{"a\nspark.injected 2"}
	run.Arms[3].Settings = map[string]string{"spark.a": "scaled", "spark.beside": "1\nspark.injected 3"}
	run.Arms[3].Changes = map[string]string{
		"spark.a": "256m", "spark.b c": "=x\nspark.injected 4\\", "spark.d": "偏り\u2028",
		"spark.gone": results.NotSet, "spark.key": "-Dk=" + secret.Mask, "salt": "8",
	}
	settings, comments := conf(t, run)
	want := []string{"spark.a 256m", `spark.b\ c \=x\u000Aspark.injected 4\\`, `spark.d 偏り\u2028`}
	if !slices.Equal(settings, want) {
		t.Errorf("got %q, want %q", settings, want)
	}
	for _, want := range []string{
		"alone are not the arm that was measured", "salt=8", "spark.gone=(not set)", "spark.key=", "spark.beside=1",
	} {
		if !strings.Contains(comments, want) {
			t.Errorf("want %q in %s", want, comments)
		}
	}
}

func TestConfSaysWhenThereIsNoSetting(t *testing.T) {
	for want, arms := range map[string]int{"There is no line to copy: the change is salt=": 3, "Keep the baseline": 1} {
		run := example(unchanged)
		run.Arms, run.Launches = append(run.Arms[:arms:arms], run.Arms[5]), nil
		if settings, comments := conf(t, run); len(settings) > 0 || !strings.Contains(comments, want) {
			t.Errorf("want only comments, with %q: %q %s", want, settings, comments)
		}
	}
}

func TestCSVHoldsNoFormulaAndNoFigureOfAnInvalidArm(t *testing.T) {
	for _, lead := range []string{"=", "+", "-", "@", "\t=", "\r=", " =", "＝"} {
		r := verdict.Analyze(example(func(name string) string { return lead + "1+1;=2\n,\"" + name }))
		var out strings.Builder
		if err := CSV(&out, r); err != nil {
			t.Fatal(err)
		}
		rows, err := csv.NewReader(strings.NewReader(out.String())).ReadAll()
		if err != nil || len(rows) != strings.Count(out.String(), "\n") || strings.Contains(out.String(), ";=") {
			t.Fatalf("%v in:\n%s", err, &out)
		}
		for _, row := range rows[1:] {
			if row[1][0] != '\'' {
				t.Errorf("%q can be a formula", row[1])
			}
		}
		first, last := rows[1], rows[len(rows)-1]
		if first[2] != metric.RuntimeMS || first[5][0] != '-' || strings.Join(last[3:14], "") != "invalid" {
			t.Errorf("want a gain as a number, and no figure of the invalid arm: %q %q", first, last)
		}
	}
}

func TestTheCommandRepeatsTheRun(t *testing.T) {
	for want, run := range map[string]results.Run{
		"skewlab demo --budget 3m30s": {Scale: 1, Measure: results.Measure{BudgetMS: 210_000, Threshold: 0.05}},
		"skewlab demo --budget 1h10m": {Measure: results.Measure{BudgetMS: 4_200_000, Threshold: 0.05}},
		"skewlab run e.yaml --threshold 5%": {Source: "e.yaml",
			Experiment: []byte(`{"measure": {"threshold": "9%"}}`), Measure: results.Measure{Threshold: 0.05}},
		`skewlab run '/it'\''s $x.yaml' --cluster '集群.yaml' ` +
			`--scale 0.1 --arms 'salt=8,query=a b' --budget 8h --threshold 7% --spark-home /opt/spark`: {
			Source: "/it's $x.yaml", ClusterFile: "集群.yaml", Scale: 0.1, Only: []string{"salt=8", "query=a b"},
			SparkHome: "/opt/spark",
			Measure:   results.Measure{BudgetMS: 8 * 3_600_000, Threshold: 0.07},
		},
	} {
		if got := format.Shell(command(&run)...); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestValuesAreReadInTheUnitThatSuitsThem(t *testing.T) {
	for _, values := range [][]string{
		{"2", "8", "32"}, {"5%", "0.4", "80%"}, {"512m", "1g", "14G"}, {"900k", "1M", "2B"}, {"90s", "2m", "1h"},
	} {
		xs := numbers(append(values, "-1", "auto", "NaN"))
		if len(xs) != 3 || xs[values[0]] >= xs[values[1]] || xs[values[1]] >= xs[values[2]] {
			t.Errorf("%v gave %v", values, xs)
		}
	}
}

func TestColumnsLineUpWithChineseNames(t *testing.T) {
	run := example(func(name string) string {
		return strings.NewReplacer("salt", "加盐", "codec", "压缩ｚ").Replace(name)
	})
	column := map[int]int{}
	for line := range strings.Lines(strings.Split(text(t, run, Options{}), "\n\n")[1]) {
		for _, word := range []string{"verdict", "better", "worse", "inconclusive", "invalid"} {
			if before, _, found := strings.Cut(line, word); found {
				wide := strings.Map(func(r rune) rune { return min(r, 0x80) }, before)
				column[len(wide)]++ // each character past ASCII is now two bytes, as it is two columns
			}
		}
	}
	if len(column) != 1 {
		t.Errorf("verdicts stand in the columns %v", column)
	}
}
