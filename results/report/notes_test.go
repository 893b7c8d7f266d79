package report

import (
	"strings"
	"testing"

	"skewlab/results/checksum"
	"skewlab/results/metric"
	"skewlab/results/verdict"
)

func TestEveryNoteHasItsOwnWords(t *testing.T) {
	seen := map[string]bool{"": true}
	for kind := range verdict.NothingReplayed + 1 {
		result := checksum.Outcome{Difference: &checksum.Difference{}}
		text := NoteText(verdict.Note{Kind: kind, Text: "cause", Usage: &verdict.Usage{}, Result: result})
		if seen[text] || strings.Contains(text, "%!") {
			t.Errorf("kind %d reads %q", kind, text)
		}
		seen[text] = true
	}
}

func TestJSONHasSentences(t *testing.T) {
	differs := func(kind checksum.Kind, columns ...int) verdict.Note {
		want := checksum.Table{Rows: 9, Columns: []checksum.Column{{Name: "a"}}}
		d := &checksum.Difference{Kind: kind, Got: checksum.Table{Rows: 8}, Want: want, Columns: columns}
		return verdict.Note{Kind: verdict.ResultDiffers, Result: checksum.Outcome{Difference: d}}
	}
	empty := verdict.Note{Kind: verdict.ResultGap, Result: checksum.Outcome{Gap: checksum.NoRows}}
	faster := &verdict.Comparison{Summary: &verdict.Summary{
		Objective: verdict.Change{Metric: metric.RuntimeMS, Verdict: verdict.Better, Ratio: new(0.69)},
		Costs:     []verdict.Change{{Metric: metric.CPUMS, Verdict: verdict.Worse, Ratio: new(1.26)}},
	}}
	salt := func(advice verdict.SaltAdvice) verdict.Reason {
		return verdict.Reason{Arm: faster, Threshold: 0.05, Salt: advice}
	}
	for want, value := range map[string]any{
		"it returns 8 rows where the baseline returns 9": differs(checksum.OtherCount),
		"other values than the baseline, in a":           differs(checksum.OtherValues, 0),
		"but not the same ones":                          differs(checksum.OtherValues),
		"results cannot be compared":                     empty,
		"it timed out: after <5m>":                       verdict.Note{Kind: verdict.TrialTimedOut, Text: "after <5m>"},
		"2 trials of launches 2 and 3: the event log is missing.": verdict.Note{
			Kind: verdict.NotReplayed, Trials: 2, Launches: []int{2, 3}, Text: "is missing",
		},
		`"summary": "31% faster, for 26% more CPU"`:              faster,
		`"31% faster, for 26% more CPU (results not compared)."`: verdict.Reason{Arm: faster},
		"the result of a could not be checked, since the baseline gave no rows.": verdict.Reason{
			Kept: verdict.SomeUntrusted, Arms: []string{"a"}, Why: empty,
		},
		"shown to be within 5% of every other is 8.": salt(verdict.SaltAdvice{Factor: "8"}),
		"Do not salt: each":                          salt(verdict.SaltAdvice{Against: verdict.SaltNoBetter}),
		"Do not salt on this evidence":               salt(verdict.SaltAdvice{Against: verdict.SaltUnproven}),
		"AQE does as well: no salt factor beats c":   salt(verdict.SaltAdvice{AQE: "c", AQEShown: true}),
		"AQE does as well, as far as":                salt(verdict.SaltAdvice{AQE: "c"}),
	} {
		var out strings.Builder
		if err := JSON(&out, value); err != nil || !strings.Contains(out.String(), want) {
			t.Errorf("want %q in %s (%v)", want, &out, err)
		}
	}
}
