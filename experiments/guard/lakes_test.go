package guard

import (
	"strings"
	"testing"

	"skewlab/experiments/spec"
	"skewlab/internal/input"
	"skewlab/results"
)

func TestWhatAScriptReadsOfALake(t *testing.T) {
	lake := Lake{Snapshot: results.Snapshot{Table: "t", ID: "1", Version: "7"}, Holds: true}
	read := func(by string) StatementFact {
		return StatementFact{Kind: "query", Lakes: []Mention{{Lake: lake, Name: "t", By: by}}}
	}
	write := func(command string) StatementFact {
		return StatementFact{
			Kind: "write", Command: command, Targets: []string{"T"}, Query: "SELECT 1",
			Lakes: []Mention{{Lake: lake, Name: "t", By: "name", Bare: true}},
		}
	}
	merge, plain := write("MergeIntoTable"), StatementFact{Kind: "write", Command: "MergeIntoTable", Targets: []string{"x"}}
	for name, c := range map[string]struct {
		writes string
		facts  []StatementFact
		want   string // of the last statement
	}{
		"by name":                {"refuse", []StatementFact{read("name")}, "version"},
		"through a view":         {"refuse", []StatementFact{read("view")}, "watched"},
		"a merge is refused":     {"refuse", []StatementFact{merge}, "would write to T"},
		"after a merge":          {"redirect", []StatementFact{merge, read("name")}, "copy"},
		"an insert after it":     {"redirect", []StatementFact{merge, write("InsertIntoStatement")}, "copy"},
		"a view after it":        {"redirect", []StatementFact{merge, read("view")}, "would pass by"},
		"replaced after it":      {"redirect", []StatementFact{merge, write("ReplaceTableAsSelect")}, "would pass by"},
		"a merge of no lake":     {"redirect", []StatementFact{plain}, "Nothing was run"},
		"after an allowed write": {"allow", []StatementFact{merge, read("name")}, "as it is"},
	} {
		node, err := input.Parse("e.yaml", "workload: {kind: sql, sql: SELECT 1, writes: "+c.writes+"}\nmeasure: {control: true}")
		if err != nil {
			t.Fatal(err)
		}
		e, err := spec.Parse(node)
		if err != nil {
			t.Fatal(err)
		}
		g, arm := Guard{Experiment: e}, &Arm{Script: c.facts}
		for range c.facts {
			arm.Statements = append(arm.Statements, Statement{SQL: "SELECT 1", At: node})
		}
		arm.Base, g.Copies = arm, g.LakesToCopy([]*Arm{arm})
		script, err := g.CheckScript(arm)
		got := "as it is"
		switch last := len(c.facts) - 1; {
		case err != nil:
			got = err.Error()
		case len(script.Statements[last].Copies) > 0:
			got = "copy"
		case script.Statements[last].Versions["t"] == "7":
			got = "version"
		case len(script.Watched) > 0:
			got = "watched"
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s: %s", name, got)
		}
	}
}
