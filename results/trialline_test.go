package results

import (
	"cmp"
	"encoding/json"
	"reflect"
	"strings"
	"testing"
)

func TestAStoredTrialIsReadAsItWasWritten(t *testing.T) {
	for _, want := range []Trial{
		{
			Arm: " q=\"订单\" <1\n", Cell: Cell{"a.b": "60% ", "c": "3.0"}, Launch: 2, Block: 7, Status: OK,
			Metrics: map[string]float64{"runtime_ms": 1104.5, "gc_ms": 0, "x": 1e21, "y": -1},
		},
		{Arm: Baseline, Launch: 1, Status: Failed, Reason: "a\nb"},
		{Arm: "a", Status: Disturbed, Metrics: map[string]float64{"runtime_ms": 5}},
		{Arm: "a", Status: OK, Metrics: map[string]float64{}},
	} {
		line, err := json.Marshal(want)
		var got Trial
		if err := cmp.Or(err, decodeTrial(append(line, '\n'), &got)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", line, got, err)
		}
	}
}

func TestABadTrialLineIsRefusedWithItsCause(t *testing.T) {
	for line, want := range map[string]string{
		`{"Arm":"a"}`:                `write the key "Arm" as "arm"`,
		`{"arm":[8]}`:                "arm must be a number or a text",
		`{"launch":1.5}`:             "must be whole numbers",
		`{"block":"one"}`:            "must be whole numbers",
		`{"metrics":{"gc_ms":true}}`: `metric "gc_ms" is true`,
		`{"metrics":{"a":1,"a":2}}`:  `metrics has the key "a" twice`,
		`{"metrics":[1]}`:            "metrics must be an object",
		`{"cell":1}`:                 "cell must be an object",
		`{"cell":{"a":{}}}`:          `"a" in cell must be a number or a text`,
		`{"arm":"a",}`:               "a comma too many",
		`{"arm":"a"},`:               "a comma too many",
		"{}\r{}":                     "carriage return",
		"# a":                        "no comments",
		`[]`:                         "one whole trial",
		`7`:                          "is not a JSON object;",
		`null`:                       "is not a JSON object;",
		``:                           "is not a JSON object",
		`{"arm":"a"`:                 "is not a JSON object (",
	} {
		if err := decodeTrial([]byte(line+"\n"), new(Trial)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", line, err, want)
		}
	}
}
