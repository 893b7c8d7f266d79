package search

import (
	"strings"
	"testing"

	"skewlab/experiments/cure"
	"skewlab/internal/sqltext"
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
