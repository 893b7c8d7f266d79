package experiments

import (
	"testing"

	"skewlab/experiments/guard"
)

func TestWritesThatNoCheckSeesAreMarked(t *testing.T) {
	for _, c := range []struct {
		writes, clause string
		want           bool
	}{
		{"discard", "insert overwrite  t", false},
		{"discard", "INSERT INTO t", true},
		{"allow", "INSERT OVERWRITE t", true},
	} {
		write := func(query string) []guard.StatementFact {
			return []guard.StatementFact{{Kind: "write", Command: "InsertIntoStatement", Targets: []string{"t"}, Query: query}}
		}
		facts := &Facts{Scripts: map[string][]guard.StatementFact{"baseline": write("SELECT 1"), "query=#1": write("SELECT 2")}}
		p, err := plan("workload: {kind: sql, sql: INSERT OVERWRITE t SELECT 1, writes: "+c.writes+"}\n"+
			"vary: {query: ["+c.clause+" SELECT 2]}", facts)
		if err != nil || p.Arms[1].UnseenWrites != c.want {
			t.Errorf("%+v: %v", c, err)
		}
	}
}
