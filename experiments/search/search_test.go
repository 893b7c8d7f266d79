package search

import (
	"slices"
	"strings"
	"testing"

	"skewlab/experiments/cure"
	"skewlab/internal/sqltext"
	"skewlab/internal/testfiles"
	"skewlab/results/eventlog"
)

func TestCountsCarryOverToSettingsAndHintsAlone(t *testing.T) {
	const sql, join = "SET a = 1;\nSELECT * FROM a JOIN b ON a.k = b.k", "JOIN b ON a.k = b.k"
	facts := Facts{SQL: sql, Sites: []cure.Site{{At: sqltext.Span{Start: len(sql) - len(join), End: len(sql)}}}}
	hinted := sqltext.WithSettings(strings.Replace(sql, "*", "/*+ BROADCAST(b) */ *", 1), map[string]string{"b.k": "2"}, "why")
	if moved, known := facts.For(Job{SQL: hinted}); !known || moved.Sites[0].At.Of(hinted) != join {
		t.Errorf("%s\nhas %+v", hinted, moved.Sites)
	}
	if _, known := facts.For(Job{SQL: sql + " AND a.salt = b.salt"}); known {
		t.Error("a rewrite kept the counts")
	}
}

func TestSpillAndGCDrawTheirCandidates(t *testing.T) {
	for name, wants := range map[string][]string{
		"case-06.zstd": {"memory", "parallel-gc"}, "eventlog_v2_case-12": {"memory", "memory-fraction"},
	} {
		log, err := eventlog.Read(testfiles.KnownCause(name))
		if err != nil {
			t.Fatal(err)
		}
		_, candidates := Draw(Facts{Log: log})
		for _, want := range wants {
			if !slices.ContainsFunc(candidates, func(c Candidate) bool { return c.Name == want && len(c.Job.Conf) > 0 }) {
				t.Errorf("%s lacks %s among %+v", name, want, candidates)
			}
		}
	}
}
