package experiments

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"

	"skewlab/experiments/guard"
	"skewlab/experiments/spec"
	"skewlab/internal/input"
)

const twoTables = `dataset:
  tables:
    orders:
      rows: 1000
      columns:
        id: {type: int64, sequence: 0}
        user_id: {type: int64, keys: 50, hot: [{key: 0, share: 50%}]}
    users:
      rows: 50
      columns:
        user_id: {type: int64, sequence: 0}
`

const joinWorkload = twoTables + "workload: {kind: join, left: orders, right: users, key: user_id}\n"

func plan(text string, facts *Facts) (*Plan, error) {
	node, err := input.Parse("e.yaml", text)
	if err != nil {
		return nil, err
	}
	e, err := spec.Parse(node)
	if err != nil {
		return nil, err
	}
	return NewPlan(e, facts)
}

func mustPlan(t *testing.T, text string) *Plan {
	t.Helper()
	p, err := plan(text, nil)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestEachArmChangesOneVariable(t *testing.T) {
	p := mustPlan(t, joinWorkload+`baseline:
  spark.sql.shuffle.partitions: 16
  heap: {name: small, set: {spark.driver.memory: 1g, spark.memory.fraction: 0.5}}
vary:
  salt: [8]
  spark.sql.adaptive.enabled: [off]
  heap: [{name: large, set: {spark.driver.memory: 2g}}]
  data.orders.rows: [2k]
across:
  data.orders.user_id.hot.0.share: [10%, 70%]
`)
	want := []struct {
		name    string
		changes map[string]string
		startup int
	}{
		{"baseline", nil, 0},
		{"salt=8", map[string]string{"salt": "8"}, 0},
		{"spark.sql.adaptive.enabled=false", map[string]string{"spark.sql.adaptive.enabled": "false"}, 0},
		{"heap=large", map[string]string{"spark.driver.memory": "2g", "spark.memory.fraction": "(not set)"}, 1},
		{"data.orders.rows=2k", map[string]string{"data.orders.rows": "2k"}, 0},
	}
	if len(p.Arms) != 2*len(want) {
		t.Fatalf("%d arms", len(p.Arms))
	}
	for i, arm := range p.Arms {
		w := want[i%len(want)]
		if arm.Name != w.name || !reflect.DeepEqual(arm.Changes, w.changes) || arm.Startup != w.startup ||
			arm.OwnResult != (i%len(want) == 4) {
			t.Errorf("arm %d is %+v, want %+v", i, arm.Arm, w)
		}
	}
	for i, rows := range map[int]int64{0: 100, 4: 200, 5: 700, 9: 1400} {
		if got := p.Arms[i].Dataset.Table("orders").Column("user_id").Hot[0].Count; got != rows {
			t.Errorf("%s has %d hot rows, want %d", p.Arms[i].Label(), got, rows)
		}
	}
}

func TestRefusals(t *testing.T) {
	sql := twoTables + "workload: {kind: sql}\n"
	for _, c := range []struct{ text, want string }{
		{joinWorkload + "varry: {salt: [2]}", `e.yaml:13: unknown key "varry"; did you mean "vary"?`},
		{joinWorkload + "vary: {slat: [2]}", `e.yaml:13: unknown variable "slat"; did you mean "salt"?`},
		{joinWorkload + "vary: {salt: [many]}", `"many" is not a whole number`},
		{joinWorkload + "vary: {salt: [0]}", "from 1"},
		{joinWorkload + "vary: {salt: [2, '2']}", "listed twice"},
		{joinWorkload + "vary: {salt: [1]}", "equals the baseline"},
		{joinWorkload + "vary: {salt_keys: [all]}", "the baseline has no salt"},
		{joinWorkload + "vary: {params.x: [1]}", "nothing uses params.x"},
		{joinWorkload + "vary: {data.order.rows: [5]}", `did you mean "orders"?`},
		{joinWorkload + "vary: {data.orders.user_id.hot.0.share: [140%]}", "e.yaml:13: share"},
		{joinWorkload + "vary: {spark.eventLog.dir: [/x]}", "skewlab sets"},
		{joinWorkload + "baseline: {spark.driver.memory: 1G}\nvary: {spark.driver.memory: 1024m}", "equals the baseline"},
		{joinWorkload + "baseline: {spark.sql.adaptive.enabled: no}\nvary: {spark.sql.adaptive.skewJoin.enabled: no}",
			"while spark.sql.adaptive.enabled is false"},
		{joinWorkload + "baseline: {spark.sql.autoBroadcastJoinThreshold: 1k}\n" +
			"vary: {spark.sql.autoBroadcastJoinThreshold: 1024}",
			"equals the baseline"},
		{joinWorkload + "vary: {spark.sql.parquet.mergeSchema: true}", "before a trial's clock starts"},
		{joinWorkload + "vary: {spark.executor.memory: 2g}", "vary spark.driver.memory"},
		{sql + "baseline: {query: SELECT * FROM orders}\nvary: {data.users.rows: 9}", "does not read table users"},
		{twoTables + "workload: {kind: window, table: orders, key: user_id, compute: [lag(id, 1)]}", "put quotes around"},
		{twoTables + "workload: {kind: aggregate, table: orders, key: user_id, compute: count(distinct user_id)}\n" +
			"vary: {salt: 2}",
			"would get one salt"},
		{joinWorkload, "nothing is varied"},
		{strings.Replace(joinWorkload, "right: users", "right: user", 1) + "vary: {salt: [2]}",
			`e.yaml:12: there is no table "user"; did you mean "users"?`},
		{strings.Replace(joinWorkload, "key: user_id}", "key: userid}", 1) + "vary: {salt: [2]}",
			`e.yaml:12: table orders has no column "userid"; did you mean "user_id"?`},
		{"workload: {kind: app, file: a.py, writes: allow}\nvary: {salt: [2]}", "have no ${salt}"},
		{sql + "baseline:\n  query: SELECT 1 -- ${n}\nvary: {params.n: [2]}", "nothing uses params.n"},
		{sql + "baseline:\n  query: SET x=DROP TABLE t; ${x}\nvary: {salt: [2]}", "${x} has no value here"},
	} {
		_, err := plan(c.text, nil)
		if _, refused := errors.AsType[*input.Error](err); !refused || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s\ngot %v, want %q", strings.TrimPrefix(c.text, twoTables), err, c.want)
		}
	}
}

func TestParametersAreFilledIn(t *testing.T) {
	p := mustPlan(t, "workload: {kind: sql}\nbaseline:\n  params.day: mon\n"+
		"  query: SELECT /*+ REPARTITION(${salt}) */ '${day}', t_${day}\nvary: {salt: [4]}")
	if got := p.Arms[1].Statements[0].SQL; got != "SELECT /*+ REPARTITION(4) */ 'mon', t_mon" {
		t.Error(got)
	}
}

func TestSecretsAreNotStored(t *testing.T) {
	p := mustPlan(t, joinWorkload+"cluster: {conf: {spark.hadoop.fs.s3a.secret.key: hunter2}}\n"+
		"vary: {spark.x.password: [hunter3]}")
	stored, _ := p.Experiment.WithoutSecrets().MarshalJSON()
	arm := p.Arms[1]
	for _, text := range []string{string(stored), arm.Name, arm.Settings["spark.hadoop.fs.s3a.secret.key"],
		arm.Changes["spark.x.password"]} {
		if text == "" || strings.Contains(text, "hunter") {
			t.Errorf("stored %q", text)
		}
	}
	if arm.AtStart["spark.x.password"] != "hunter3" {
		t.Errorf("Spark would get %v", arm.AtStart)
	}
}

func TestSecretsInSQLAndArgumentsAreHidden(t *testing.T) {
	for _, workload := range []string{
		`{kind: sql, sql: "SET fs.s3a.secret.key=hunter2; SELECT ${c} FROM t WHERE token = 'kept'"}`,
		`{kind: sql, sql: "CREATE TEMP VIEW v USING jdbc OPTIONS (user 'kept', password 'hunter2'); SELECT ${c} FROM v"}`,
		`{kind: app, file: a.py, writes: allow, args: [--password, hunter2, --user, kept, "jdbc:x://me:hunter3@db/x", "${c}"]}`,
	} {
		p := mustPlan(t, "workload: "+workload+"\nbaseline: {params.c: id}\nvary: {params.c: [device_token]}")
		stored, _ := p.Experiment.WithoutSecrets().MarshalJSON()
		for _, text := range []string{string(stored), strings.Join(slices.Concat(p.Arms[1].SQL, p.Arms[1].Args), " ")} {
			if strings.Contains(text, "hunter") || !strings.Contains(text, "kept") || !strings.Contains(text, "device_token") {
				t.Error(text)
			}
		}
	}
}

func TestScratchTablesNeedAPrivateCatalog(t *testing.T) {
	create := guard.StatementFact{Kind: "write", Command: "CreateTableAsSelect", Targets: []string{"daily"}, Provider: "parquet",
		Location: Rehearsal.Output + "/t", PrivateCatalog: true}
	insert := func(target string) guard.StatementFact {
		return guard.StatementFact{Kind: "write", Command: "InsertIntoStatement", Targets: []string{target}, PrivateCatalog: true}
	}
	elsewhere, shadowed := create, create
	elsewhere.Location, shadowed.Targets = Rehearsal.Output+"/../t", []string{"orders"}
	for _, c := range []struct {
		baseline string
		script   []guard.StatementFact
		allowed  bool
	}{
		{"{}", []guard.StatementFact{create, insert("daily")}, true},
		{"{}", []guard.StatementFact{create, insert("other")}, false},
		{"{}", []guard.StatementFact{elsewhere, insert("daily")}, false},
		{"{}", []guard.StatementFact{shadowed, insert("orders")}, false},
		{"{spark.sql.catalogImplementation: hive}", []guard.StatementFact{create, insert("daily")}, false},
	} {
		facts := &Facts{
			Settings: map[string]guard.SettingFact{"spark.sql.catalogImplementation": {Known: true}},
			Scripts:  map[string][]guard.StatementFact{"baseline": c.script, "control": c.script},
		}
		_, err := plan(twoTables+"workload: {kind: sql, sql: 'a; b ${orders}'}\nmeasure: {control: true}\nbaseline: "+
			c.baseline, facts)
		if (err == nil) != c.allowed || err != nil && !strings.Contains(err.Error(), "Nothing was run") {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestWindowBreaksTiesOnlyWhereTheyMatter(t *testing.T) {
	p := mustPlan(t, strings.Replace(twoTables, "    users:", "        at: {type: int32, min: 1, max: 3}\n    users:", 1)+
		"workload: {kind: window, table: orders, key: user_id, order_by: at desc, compute: [rank(), row_number()]}\n"+
		"measure: {control: true}")
	want := "SELECT *,\n  rank() OVER (PARTITION BY user_id ORDER BY at DESC) AS value1,\n" +
		"  row_number() OVER (PARTITION BY user_id ORDER BY at DESC, id) AS value2\nFROM orders"
	if got := p.Arms[0].SQL[0]; got != want {
		t.Error(got)
	}
}

func TestSaltSaysWhenRowsAreTooAlike(t *testing.T) {
	p := mustPlan(t, strings.Replace(joinWorkload, "id: {type: int64, sequence: 0}", "id: {type: int64, keys: 3}", 1)+
		"vary: {salt: [8]}")
	if len(p.Notes) == 0 || !strings.Contains(p.Notes[0], "only about 3 different rows") {
		t.Error(p.Notes)
	}
}

func sqlOf(t *testing.T, text string) (sql string, notes string) {
	t.Helper()
	p, err := plan(text, nil)
	if err != nil {
		return err.Error(), ""
	}
	return p.Arms[len(p.Arms)-1].Script(), strings.Join(p.Notes, "\n")
}

func TestCuresMeetEachSidesHotKeys(t *testing.T) {
	const data = `dataset:
  tables:
    a: {rows: 1000, columns: {k: {type: int64, keys: 99, hot: [{key: 0, share: 50%}]}, b: {type: int64, sequence: 0}}}
    b:
      rows: 1000
      columns:
        k: {type: int64, keys: 99, hot: [{key: 7, share: 49%}]}
        day: {type: date, min: 2025-01-01, max: 2025-01-02}
    even: {rows: 99, columns: {k: {type: int64, sequence: 0}}}
`
	for _, c := range []struct{ workload, vary, sql, note string }{
		{"join, left: a, right: b", "salt: 8", "FROM b WHERE k IN (7) AND (k IN (0)) IS NOT TRUE",
			"b has in effect only about 2 different rows"},
		{"join, left: a, right: b", "strategy: isolate", "BROADCAST(a)", "hot keys of generated data"},
		{"join, left: a, right: b, type: semi", "salt: 8", "FROM (SELECT DISTINCT k FROM b)", ""},
		{"join, left: even, right: b, type: semi", "salt: 8", "the hot key is on the right of a semi join", ""},
		{"join, left: a, right: even, select: ['hash(*)', 'count( * )', 'b * 2', 'struct(even.*)']", "salt: 8",
			"hash(a.k, a.b, even.k), count( * ), b * 2, struct(even.k)", ""},
		{"join, left: a, right: b, select: [b, b.day]", "strategy: isolate", "SELECT a.b, b.day", ""},
		{"window, table: a, compute: [row_number()]", "spark.sql.shuffle.partitions: 8", "give the workload an `order_by`", ""},
		{"sql, table: b, sql: 'SELECT k IN (${hot_keys}), ${salt} FROM b'", "salt: 8", "k IN (7), 8", ""},
		{"sql, table: even, sql: 'SELECT k IN (${hot_keys}), ${salt} FROM b'", "salt: 8", "even has no hot key in k", ""},
		{"join, left: a, right: b", "spark.sql.autoBroadcastJoinThreshold: 1k", "JOIN", "raise them in proportion"},
	} {
		sql, notes := sqlOf(t, data+"workload: {key: k, kind: "+c.workload+"}\nvary: {"+c.vary+"}")
		if !strings.Contains(sql, c.sql) || !strings.Contains(notes, c.note) {
			t.Errorf("%+v gave\n%s\n%s", c, sql, notes)
		}
	}
}
