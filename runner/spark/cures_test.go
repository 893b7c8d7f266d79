package spark

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"skewlab/experiments"
	"skewlab/experiments/spec"
	"skewlab/generator"
	"skewlab/internal/input"
	"skewlab/results/eventlog"
	"skewlab/runner/spark/install"
)

// awkward has nulls, duplicates, unmatched keys, keys hot on both sides and on each alone,
// and names and keys that need quoting.
const awkward = `dataset:
  tables:
    big:
      rows: 3000
      columns:
        "用户 id": {type: string, keys: 60, prefix: a_, nulls: 20%,
          hot: [{key: "it's_a \\ ${key}", share: 30%}, {key: lone, share: 15%}]}
        "re` + "`" + `gion": {type: int32, keys: 3, nulls: 5%, hot: [{key: 0, share: 70%}]}
        salt: {type: int32, min: 1, max: 20, nulls: 10%}
    small:
      rows: 300
      columns:
        "用户 id": {type: string, keys: 90, prefix: a_, nulls: 15%,
          hot: [{key: "it's_a \\ ${key}", rows: 40}, {key: other, rows: 90}, {key: a_5, rows: 90}]}
        "re` + "`" + `gion": {type: int32, keys: 3, nulls: 5%}
        price: {type: double, min: 0, max: 9, nulls: 10%}
        cents: {type: decimal, precision: 9, scale: 2, min: 0, max: 99}
        big: {type: int32, keys: 5}
        wide: {type: decimal, precision: 18, scale: 4, min: 0, max: 99}
baseline: {spark.sql.shuffle.partitions: 3, spark.sql.autoBroadcastJoinThreshold: -1, spark.sql.adaptive.enabled: false}
`

var cures = []string{
	"{salt: 4}", "{c: {name: all, set: {salt: 3, salt_keys: all}}}", "{strategy: broadcast}", "{strategy: isolate}",
	"{strategy: spread_nulls}",
}

type cureCase struct {
	workload string
	refused  []string // the cures that cannot be right for it
	empty    string   // a table to leave empty
}

func cureCases() []cureCase {
	var cases []cureCase
	refused := map[string][]string{"inner": {"spread_nulls"}, "semi": {"spread_nulls"}, "full": {"broadcast"}}
	for _, kind := range []string{"inner", "left", "right", "full", "semi", "anti"} {
		join := func(left, right, rest, empty string) {
			workload := fmt.Sprintf("{kind: join, type: %s, left: %s, right: %s, %s}", kind, left, right, rest)
			cases = append(cases, cureCase{workload, refused[kind], empty})
		}
		join("big", "small", "key: 用户 id", "")
		join("small", "big", "key: [用户 id, 're`gion'], select: ['small.*', price + 1 AS p, 'hash(*) AS h', big]", "")
		join("big", "small", "key: 用户 id", "small")
		if kind == "full" || kind == "right" {
			join("big", "small", "key: 用户 id, select: [count(*) AS n, sum(price) AS p, max(big.salt) AS m]", "big")
		}
	}
	notJoins := []string{"broadcast", "isolate", "spread_nulls"}
	for _, empty := range []string{"", "small"} {
		cases = append(cases,
			cureCase{"{kind: aggregate, table: small, key: 用户 id, " +
				"compute: [count(*), count(price), sum(price), sum(cents), sum(wide), min(price), " +
				"max(cents), avg(price), avg(cents), avg(wide), 'avg(`re``gion`)', collect_list(cents), " +
				"'collect_set(`re``gion`)']}", notJoins, empty},
			cureCase{"{kind: top_n, table: small, key: 用户 id, order_by: 're`gion desc', n: 3}", notJoins, empty})
	}
	return append(cases,
		cureCase{"{kind: aggregate, table: big, key: [用户 id, 're`gion'], " +
			"compute: [count(distinct salt), sum(salt), avg(salt)]}", notJoins, ""},
		cureCase{"{kind: top_n, table: big, key: 用户 id, order_by: salt, n: 50}", notJoins, ""},
		cureCase{"{kind: window, table: big, key: 用户 id, order_by: salt, " +
			"compute: ['lag(salt, 1) AS before', rank(), collect_set(salt)]}", append(notJoins, "salt"), ""})
}

func planOf(text string) (*experiments.Plan, error) {
	node, err := input.Parse("e.yaml", text)
	if err != nil {
		return nil, err
	}
	e, err := spec.Parse(node)
	if err != nil {
		return nil, err
	}
	return experiments.NewPlan(e, nil)
}

func generate(t *testing.T, arm *experiments.Arm) experiments.Places {
	t.Helper()
	dir := t.TempDir()
	if _, _, err := generator.Generate(t.Context(), arm.Dataset, dir, generator.Options{}); err != nil {
		t.Fatal(err)
	}
	return experiments.Places{Dataset: "file://" + dir}
}

// cureScripts returns the plain query and the cures of each case, and for each script the index of its plain query.
func cureScripts(t *testing.T, cases []cureCase) (scripts []script, plain []int) {
	t.Helper()
	var places experiments.Places
	for _, c := range cases {
		base := len(scripts)
		for _, cure := range cures {
			plan, err := planOf(awkward + "workload: " + c.workload + "\nvary: " + cure)
			wrong := slices.ContainsFunc(c.refused, func(name string) bool { return strings.Contains(cure, name) })
			if wrong != (err != nil) || strings.Contains(fmt.Sprint(err), "YAML") {
				t.Fatalf("%s with %s: %v", c.workload, cure, err)
			}
			if wrong {
				continue
			}
			if places.Dataset == "" {
				places = generate(t, plan.Arms[0])
			}
			for _, arm := range plan.Arms[min(len(scripts)-base, 1):] {
				s := scriptOf(arm, places)
				for i, table := range arm.Tables {
					if table.Name == c.empty {
						s.Tables[i].Columns = table.EmptyColumns()
					}
				}
				scripts, plain = append(scripts, s), append(plain, base)
			}
		}
	}
	return scripts, plain
}

func checkCures(t *testing.T, spark *install.Spark, where *spec.Cluster, scripts []script, plain []int) *eventlog.App {
	t.Helper()
	_, sums, app := drive(t, spark, where, nil, scripts)
	for i, base := range plain {
		if how := differs(sums[i], sums[base]); how != "" {
			t.Errorf("%s:\n%s", how, scripts[i].Statements[0].SQL)
		}
	}
	if sums[0].Rows == 0 {
		t.Error("the first query gave no rows")
	}
	return app
}

func TestEveryCureKeepsTheRows(t *testing.T) {
	cases := cureCases()
	if !slow { // every third has each type of join, and an aggregate
		i := -1
		cases = slices.DeleteFunc(cases, func(cureCase) bool { i++; return i%3 != 0 })
	}
	scripts, plain := cureScripts(t, cases)
	onEachSpark(t, func(t *testing.T, spark *install.Spark) { checkCures(t, spark, local, scripts, plain) })
}

func TestCuresSurviveALostExecutor(t *testing.T) {
	if !slow {
		t.Skip("runs under scripts/test --slow")
	}
	cases := slices.DeleteFunc(cureCases(), func(c cureCase) bool {
		return c.empty != "" || strings.Contains(c.workload, "select")
	})
	scripts, plain := cureScripts(t, cases)
	kills := 0
	for i := range scripts {
		scripts[i].Settings["spark.sql.shuffle.partitions"] = "8"
		sql := &scripts[i].Statements[0].SQL
		if i == plain[i] || strings.HasPrefix(*sql, "SELECT /*+ BROADCAST") {
			continue // the reference, and a join that has no shuffle to lose
		}
		// The elder executor exits in the last stage, once other tasks of that stage have read its shuffle files.
		// Its folder is named after its id.
		*sql = fmt.Sprintf("SELECT * FROM (%s) WHERE IF(spark_partition_id() >= 1 AND "+
			"reflect('java.lang.System', 'getProperty', 'user.dir') LIKE '%%/%d', "+
			"reflect('java.lang.System', 'exit', 137), '') = ''", *sql, kills)
		kills++
	}
	onEachSpark(t, func(t *testing.T, spark *install.Spark) {
		t.Setenv("SPARK_SCALA_VERSION", map[byte]string{'3': "2.12", '4': "2.13"}[spark.Version[0]])
		conf, err := input.Parse("conf", "spark.executor.memory: 600m\nspark.scheduler.minRegisteredResourcesRatio: 1\n"+
			"spark.cores.max: 2\nspark.locality.wait: 0")
		if err != nil {
			t.Fatal(err)
		}
		app := checkCures(t, spark, &spec.Cluster{Master: "local-cluster[2,1,600]", Conf: conf}, scripts, plain)
		lost := 0
		for _, executor := range app.Executors {
			if executor.Removed > 0 {
				lost++
			}
		}
		t.Logf("%d of %d cures lost an executor", lost, kills)
		if lost < (kills+1)/2 {
			t.Error("too few executors were lost to prove anything")
		}
	})
}

func TestWrongRecipesAreCaught(t *testing.T) {
	if !slow {
		t.Skip("runs under scripts/test --slow")
	}
	const join = "SELECT b.salt, s.price FROM %s b %s JOIN %s s ON b.`用户 id` = s.`用户 id`%s"
	salted := func(kind string, salts, copies int) string {
		return fmt.Sprintf(join, fmt.Sprintf("(SELECT *, pmod(xxhash64(salt), %d) z FROM big)", salts), kind,
			fmt.Sprintf("(SELECT *, explode(sequence(0, %d)) z FROM small)", copies-1), " AND b.z = s.z")
	}
	twoPhase := func(first, second string) string {
		return fmt.Sprintf("SELECT k, %s AS v FROM (SELECT `用户 id` k, %s p FROM small GROUP BY 1, "+
			"pmod(xxhash64(price), 8)) GROUP BY k", second, first)
	}
	onePhase := func(compute string) string { return "SELECT `用户 id` k, " + compute + " AS v FROM small GROUP BY 1" }
	recipes := []struct {
		name, plain, rewrite string
		right, sameCount     bool
	}{
		{"salt range wider than the copies", fmt.Sprintf(join, "big", "", "small", ""), salted("", 9, 8), false, false},
		{"copying the preserved side", fmt.Sprintf(join, "big", "RIGHT", "small", ""), salted("RIGHT", 8, 8), false, false},
		{"salt glued to the key", onePhase("count(*)"), "SELECT split(g, '_')[0] k, sum(p) v FROM " +
			"(SELECT concat(`用户 id`, '_', pmod(xxhash64(price), 8)) g, count(*) p FROM small GROUP BY 1) GROUP BY 1",
			false, false},
		{"naive count distinct", onePhase("count(DISTINCT `re``gion`)"),
			twoPhase("count(DISTINCT `re``gion`)", "sum(p)"), false, true},
		{"average of averages", onePhase("avg(price)"), twoPhase("avg(price)", "avg(p)"), false, true},
		{"one row lost and another doubled, as after rand() and a lost executor", "SELECT id FROM range(100000)",
			"SELECT IF(id = 7, 8, id) AS id FROM range(100000)", false, true},
		{"the right salted join", fmt.Sprintf(join, "big", "LEFT", "small", ""), salted("LEFT", 8, 8), true, true},
		{"doubles added in another order", onePhase("sum(price)"), twoPhase("sum(price)", "sum(p)"), true, true},
	}
	plan, err := planOf(awkward + "workload: {kind: sql, sql: SELECT * FROM big}\nmeasure: {control: true}")
	if err != nil {
		t.Fatal(err)
	}
	tables := scriptOf(plan.Arms[0], generate(t, plan.Arms[0])).Tables
	var scripts []script
	for _, r := range recipes {
		for _, sql := range []string{r.plain, r.rewrite} {
			s := inline(sql)
			s.Tables = tables
			scripts = append(scripts, s)
		}
	}
	onEachSpark(t, func(t *testing.T, spark *install.Spark) {
		_, sums, _ := drive(t, spark, local, nil, scripts)
		for i, r := range recipes {
			got, want := sums[2*i+1], sums[2*i]
			if (differs(got, want) == "") != r.right || (got.Rows == want.Rows) != r.sameCount {
				t.Errorf("%s: %d rows for %d; %q", r.name, got.Rows, want.Rows, differs(got, want))
			}
		}
	})
}
