package experiments

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"skewlab/experiments/cure"
	"skewlab/results"
)

func TestAGeneratedKeyIsDescribedOnceForItsData(t *testing.T) {
	p, err := plan(joinWorkload+"vary: {salt: [8], data.orders.user_id.hot.0.share: [80%]}", &Facts{})
	if err != nil {
		t.Fatal(err)
	}
	want := results.Keys{Table: "orders", Columns: []string{"user_id"}, Rows: 1000, Typical: 10,
		Heavy: []results.HeavyKey{{Key: "0", Rows: 500, Exact: true}}}
	if got := p.Arms[0].Keys; len(got) != 2 || !reflect.DeepEqual(got[0], want) || got[1].Heavy != nil {
		t.Errorf("got %+v", got)
	}
	if salted, other := p.Arms[1].Keys, p.Arms[2].Keys; salted != nil || other[0].Heavy[0].Rows != 800 {
		t.Errorf("got %+v and %+v", salted, other)
	}
}

func TestAUsersKeysAreMaskedInTheirDistribution(t *testing.T) {
	table := Table{Name: "t", Columns: []cure.Column{{Name: "a"}, {Name: "b"}}}
	const fact = `{"rows": 100, "keys": {"a, b": {"median": 2,
		"top": [{"values": ["alice", "bob"], "rows": 60}, {"values": ["carol", null], "rows": 20}]}}}`
	if err := json.Unmarshal([]byte(fact), &table.fact); err != nil {
		t.Fatal(err)
	}
	r, err := table.relation([]string{"a", "b"}, nil)
	must(t, err)
	got := table.distribution(r).Heavy
	if len(got) != 2 || !strings.HasPrefix(got[0].Key, "<hot key") ||
		got[1] != (results.HeavyKey{Null: true, Rows: 20, Exact: true}) {
		t.Errorf("got %+v", got)
	}
}
