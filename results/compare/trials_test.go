package compare

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"skewlab/internal/input"
	"skewlab/results"
	"skewlab/results/metric"
	"skewlab/results/verdict"
)

var measure = results.Measure{Threshold: 0.05, Objective: metric.RuntimeMS}

// lines writes six rounds of two arms. keys gives the further keys of a block's lines.
func lines(baseline, arm, noise int, keys func(block int) string) string {
	var text strings.Builder
	for block := range 6 {
		fmt.Fprintf(&text, `{"arm":"baseline",%s"metrics":{"runtime_ms":%d}}`+"\n", keys(block), baseline+block%3*noise)
		fmt.Fprintf(&text, `{"arm":"new",%s"metrics":{"runtime_ms":%d}}`+"\n", keys(block), arm+block%2*noise)
	}
	return text.String()
}

func TestTrialsAsPeopleWriteThem(t *testing.T) {
	each := func(format string) func(int) string {
		return func(block int) string { return strings.ReplaceAll(format, "N", fmt.Sprint(block)) }
	}
	usual := each(`"launch":N,"block":N,"status":"ok",`)
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(lines(1000, 600, 9, usual))
	for name, c := range map[string]struct {
		text     string
		verdict  verdict.Verdict
		launches int
	}{
		"windows":            {"\ufeff" + strings.ReplaceAll(lines(1000, 600, 9, usual), "\n", "\r\n\r\n"), verdict.Better, 6},
		"utf-16":             {wide, verdict.Better, 6},
		"bare":               {lines(1000, 600, 9, each("")), verdict.Better, 6},
		"only blocks":        {lines(1000, 600, 9, each(`"block":N.0,"launch":null,`)), verdict.Better, 6},
		"named launches":     {lines(1000, 600, 9, each(`"launch":"app-N","host":[1],"cell":{"rows":5},`)), verdict.Better, 6},
		"blocks restart":     {lines(1000, 1600, 9, each(`"launch":N,"block":1,`)), verdict.Worse, 6},
		"one launch":         {lines(1000, 600, 9, each(`"launch":1,"block":N,`)), verdict.Inconclusive, 1},
		"one launch, bare":   {lines(1000, 600, 9, each(`"launch":1,`)), verdict.Inconclusive, 1},
		"identical":          {lines(1000, 1000, 0, usual), verdict.Same, 6},
		"zero baseline":      {lines(0, 500, 0, usual), verdict.Worse, 6},
		"zeros":              {lines(0, 0, 0, usual), verdict.Inconclusive, 6},
		"a failure among ok": {lines(1000, 600, 9, usual) + `{"arm":"new","status":"FAILED"}`, verdict.Invalid, 0},
	} {
		trials, err := ReadTrials("f", strings.NewReader(c.text), measure)
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		r := verdict.Analyze(trials.Run)
		_, err = json.Marshal(r) // refuses NaN
		m := r.Comparisons[0].Metrics[metric.RuntimeMS]
		if err != nil || m.Verdict != c.verdict || m.Launches != c.launches {
			t.Errorf("%s: %+v, %v", name, m, err)
		}
	}
}

func TestAmbiguousTrialsAreRefusedWithTheirLine(t *testing.T) {
	const first = `{"arm":"baseline","launch":1,"block":1,"metrics":{"runtime_ms":5}}` + "\n"
	const arm = `{"arm":"a","launch":1,"block":1,"metrics":{"runtime_ms":5}}` + "\n"
	with := func(old, text string) string { return first + strings.Replace(arm, old, text, 1) }
	for text, want := range map[string]string{
		"\n":                             "f: holds no trial",
		first:                            "f: holds only the baseline",
		arm:                              `f:1: the arm "a" has nothing to be compared with`,
		"[" + first + "]":                "f:1: each line must be one whole trial",
		first + arm + "\n" + arm:         "f:4: repeats the arm, launch and block of line 2",
		with(`"launch":1,`, ""):          `f:2: has no "launch", though line 1 has`,
		with(`"block":1,`, ""):           `f:2: has no "block"`,
		with(`"arm":"a",`, ""):           `f:2: has no "arm"`,
		with(`{`, `{"arm":"b",`):         `f:2: the line has the key "arm" twice`,
		with(`{`, `{"status":"faild",`):  `f:2: unknown status "faild"; did you mean "failed"?`,
		with(`{`, `{"Status":"failed",`): `f:2: write the key "Status" as "status"`,
		with(`{`, `{"cell":{"x":1},`):    `f:2: the arm "a" has nothing to be compared with: no line in the cell "x=1"`,
		with(`5`, "NaN"):                 "f:2: is not JSON, which has no NaN",
		with(`5`, "-1"):                  `f:2: metric "runtime_ms" is -1`,
		with(`5`, `"5 s"`):               `f:2: metric "runtime_ms" is "5 s"`,
		with(`5}}`, "5"):                 "f:2: is not a JSON object",
		with(`"metrics"`, `"other"`):     "f:2: has no metrics",
		strings.Repeat("x", maxLine+1):   "f:1: is longer than the limit",
		strings.ReplaceAll(first+arm, "_ms", "_s"): `f: no trial has the metric "runtime_ms"; name another with --objective`,
	} {
		_, err := ReadTrials("f", strings.NewReader(text), measure)
		if _, refused := errors.AsType[*input.Error](err); !refused || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
