package cluster

import (
	"testing"
	"time"
)

func TestAQueuesUseGivesHiddenApplicationsAway(t *testing.T) {
	now := time.Now().UnixMilli()
	for name, c := range map[string]struct {
		app    application
		hidden bool
	}{
		"all of it":        {application{Queue: "root.bench", UsedMB: 3072}, false},
		"a part":           {application{Queue: "root.bench", UsedMB: 2048}, true},
		"another queue":    {application{Queue: "root.etl", UsedMB: 3072}, true},
		"its use a secret": {application{Queue: "root.bench", UsedMB: -1}, false},
		"just over":        {application{Queue: "root.bench", Over: true, Finished: now}, false},
		"long over":        {application{Queue: "root.bench", Over: true, Finished: now - 60_000}, true},
	} {
		left := unexplained(map[string]int64{"bench": 3072, "idle": 0}, []application{c.app})
		if (len(left) == 1) != c.hidden || len(left) > 1 {
			t.Errorf("%s: %v", name, left)
		}
	}
}
