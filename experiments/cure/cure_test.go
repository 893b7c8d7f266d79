package cure

import (
	"errors"
	"strings"
	"testing"
)

func relation(name string, hot ...HotKey) Relation {
	columns := []Column{{Name: "k", Type: "string"}, {Name: "id", Type: "bigint"}}
	return Relation{Name: name, Columns: columns, Key: columns[:1], Rows: 1000, Hot: hot}
}

func TestASaltedJoinSpreadsTheHotSideAndCopiesTheOther(t *testing.T) {
	orders := relation("orders", HotKey{Values: []string{"o'hare"}, Rows: 500})
	query, err := Cure{Salt: 4}.Join("left", orders, relation("users"), []string{"orders.id"})
	const want = `SELECT orders.id
FROM (SELECT *, IF(k IN ('o\'hare'), CAST(pmod(xxhash64(k, id), 4) AS int), 0) AS salt FROM orders) AS orders
LEFT JOIN (SELECT *, explode(IF(k IN ('o\'hare'), sequence(0, 3), array(0))) AS salt FROM users) AS users
  ON orders.k = users.k AND orders.salt = users.salt`
	if err != nil || query.SQL != want {
		t.Errorf("got %v\n%s", err, query.SQL)
	}
}

func TestMasksHideValuesThatStillTellTheKeysApart(t *testing.T) {
	left := relation("a", HotKey{Values: []string{"alice"}, Rows: 500, Mask: "<1>"})
	for value, branches := range map[string]int{"alice": 2, "bob": 3} {
		right := relation("b", HotKey{Values: []string{value}, Rows: 400, Mask: "<1>"})
		query, err := Cure{Strategy: isolate}.Join("inner", left, right, nil)
		if err != nil || strings.Contains(query.SQL, value) || strings.Count(query.SQL, "UNION ALL")+1 != branches {
			t.Errorf("with %s hot on the right: %v\n%s", value, err, query.SQL)
		}
	}
}

func TestARefusalSaysWhatItIsAbout(t *testing.T) {
	r := relation("a")
	refusal := func(_ Query, err error) error { return err }
	for about, err := range map[string]error{
		"salt":     refusal(Cure{Salt: 4}.TopN(r, []string{"id"}, 3)),
		"strategy": refusal(Cure{Strategy: broadcast}.Join("full", r, r, nil)),
		"compute":  refusal(Cure{}.Aggregate(r, []string{"median(id)"})),
		"order_by": refusal(Cure{}.Window(r, []string{"rank()"}, []string{"missing"})),
	} {
		if got, ok := errors.AsType[*Error](err); !ok || got.About != about {
			t.Errorf("got %#v, want a refusal about %s", err, about)
		}
	}
}
