package spark

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"skewlab/results/checksum"
	"skewlab/runner/spark/install"
)

// checkCase is a baseline, and arms that are each to get an outcome.
type checkCase struct {
	baseline script
	arms     []checkArm
}

type checkArm struct {
	script script
	want   string // as outcomeOf gives it
}

// outcomeOf puts an outcome in a few words.
func outcomeOf(o checksum.Outcome) string {
	d := o.Difference
	switch {
	case o.Pending:
		return "pending"
	case d != nil:
		text := string(d.Kind)
		for _, i := range d.Columns {
			text += " " + d.Want.Columns[i].Name
		}
		return text
	case o.Gap != "":
		return string(o.Gap)
	}
	return strings.TrimSpace("same " + strings.Join(o.LeftOut, " "))
}

// differs compares a checksum with that of a baseline which is the same each time.
func differs(got, want checksum.Checksum) string {
	o := checksum.NewReference([]checksum.Checksum{want, want}, false).Compare([]checksum.Checksum{got})
	if o.Difference == nil {
		return ""
	}
	return outcomeOf(o)
}

// checkAll takes the checksums that the cases need, launch after launch, as a run would.
func checkAll(t *testing.T, spark *install.Spark, cases []checkCase) {
	t.Helper()
	sums := map[[2]int][]checksum.Checksum{} // by case and arm, which is -1 for the baseline
	reference := func(i int) *checksum.Reference { return checksum.NewReference(sums[[2]int{i, -1}], false) }
	for {
		var steps []stepRequest
		var owners [][2]int
		add := func(owner [2]int, s script, reshuffle bool) {
			step := stepRequest{script: s, Check: newCheck(reference(owner[0]).Focus),
				Output: "file://" + t.TempDir() + "/out"}
			step.Check.Reshuffle = reshuffle
			if reshuffle {
				step.Settings = withOtherSplits(s.Settings)
			}
			step.Statements = slices.Clone(s.Statements)
			for i, st := range s.Statements {
				step.Statements[i].SQL = strings.ReplaceAll(st.SQL, "${output}", step.Output)
			}
			steps, owners = append(steps, step), append(owners, owner)
		}
		for i, c := range cases {
			r, open := reference(i), false
			for j, arm := range c.arms {
				if r.Compare(sums[[2]int{i, j}]).Pending {
					open = true
					if r.Lacks(sums[[2]int{i, j}]) {
						add([2]int{i, j}, arm.script, false)
					}
				}
			}
			for n := 0; open && n < r.Due; n++ {
				add([2]int{i, -1}, c.baseline, r.Taken+n > 0)
			}
		}
		if len(steps) == 0 {
			break
		}
		_, taken, _ := driveSteps(t, spark, local, nil, steps)
		for n, owner := range owners {
			sums[owner] = append(sums[owner], taken[n])
		}
	}
	for i, c := range cases {
		for j, arm := range c.arms {
			got := outcomeOf(reference(i).Compare(sums[[2]int{i, j}]))
			if got != arm.want && (arm.want != "caught" || !strings.HasPrefix(got, "other_")) {
				t.Errorf("got %q, want %q:\n%+v\n%+v", got, arm.want, c.baseline.Statements, arm.script.Statements)
			}
		}
	}
}

// against takes pairs of an arm's SQL and its outcome.
func against(baseline string, pairs ...string) checkCase {
	c := checkCase{baseline: inline(strings.Split(baseline, ";")...)}
	for pair := range slices.Chunk(pairs, 2) {
		c.arms = append(c.arms, checkArm{inline(strings.Split(pair[0], ";")...), pair[1]})
	}
	return c
}

func TestResultsAreToldApart(t *testing.T) {
	const (
		ledger = "(SELECT mod(id, 3) AS k, sqrt(id) AS x FROM range(3000) " +
			"UNION ALL SELECT mod(id, 3), -sqrt(id) FROM range(3000) " +
			"UNION ALL VALUES (7, 1e18D), (8, 0.01D))"
		phases = "SELECT k, %s AS net FROM (SELECT k, sum(x) AS p FROM " + ledger +
			" GROUP BY k, pmod(xxhash64(x), 8)) GROUP BY k"
		load  = "SELECT id, %s AS v, current_timestamp() AS at FROM range(9)"
		write = "INSERT OVERWRITE DIRECTORY '${output}/%s' USING %s SELECT id, %s FROM range(0, 20, 1, %d)"
		money = "CAST(1e9 + id / 4 AS decimal(18,2)) AS a, CAST(id / 100 AS decimal(4,2)) AS b, 'x, y' AS c"
		third = "CAST(1234567.123456 AS decimal(13,6)) AS d, id / 3 AS t"
	)
	f := fmt.Sprintf
	cases := []checkCase{
		against("SELECT k, sum(x) AS net FROM "+ledger+" GROUP BY k", f(phases, "sum(p)"), "same",
			f(phases, "IF(k = 8, 0.0101D, sum(p))"), "other_values net",
			f(phases, "IF(k = 1, 0.01D, sum(p))"), "other_values net"),
		against("SELECT id, id * 1e-12D AS v FROM range(9)", "SELECT id, 0D AS v FROM range(9)", "other_values v",
			"SELECT id, id / 1e12D AS v FROM range(9)", "same", "SELECT id, id AS v FROM range(9)", "other_columns"),
		against(f(load, "id"), f(load, "id + 0"), "same at", f(load, "0L"), "other_values v",
			f(load, "8 - id"), "other_rows id v"),
		against("SELECT rand() AS r, uuid() AS u FROM range(9)", "SELECT 0D AS r, '' AS u FROM range(9)", "nothing_fixed"),
		against("VALUES (1D, 2D), (3D, 4D)", "VALUES (1D, 4D), (3D, 2D)", "other_rows", "VALUES (3D, 4D), (1D, 2D)", "same"),
		against("VALUES (double('NaN'), int(NULL)), (1e308D, 1)", "VALUES (double('inf'), int(NULL)), (1e308D, 1)",
			"other_values col1"),
		against("SELECT map('a', 1D, 'b', 2D) m", "SELECT map('b', 2D, 'a', 1D) m", "same",
			"SELECT map('a', 2D, 'b', 1D) m", "other_values m"),
		against("SELECT id FROM range(9) WHERE id < 0", "SELECT id FROM range(0)", "no_rows"),
		against("SELECT id, id % 2 AS k FROM range(9) ORDER BY k DESC LIMIT 99",
			"SELECT id, id % 2 AS k FROM range(9)", "other_order",
			"SELECT id, id % 2 AS k FROM range(9) ORDER BY 2 DESC, 1", "same",
			"SELECT id, id % 2 AS k FROM range(9) ORDER BY k", "other_order",
			"SELECT id, id % 2 AS k FROM range(9) ORDER BY -k", "order_unknown"),
		against(f(write, "x", "csv OPTIONS (header true)", money, 1),
			f(write, "x", "csv OPTIONS (header true)", money, 3), "same",
			f(write, "x", "csv OPTIONS (header true)", strings.Replace(money, "id / 4", "round(id / 4)", 1), 1),
			"other_values column 2",
			f(write, "y", "csv OPTIONS (header true)", money, 1), "missing_table"),
		against(f(write, "x", "json", third, 1),
			f(write, "x", "json", strings.Replace(third, "id / 3", "id * (1D / 3)", 1), 2), "same",
			f(write, "x", "json", strings.Replace(third, "456", "457", 1), 1), "other_values d"),
		against(f(write, "x", "parquet", "1 AS v", 1)+" ORDER BY id DESC; SELECT 1",
			f(write, "x", "parquet", "2 AS v", 1)+"; SELECT 1", "other_values v",
			f(write, "x", "parquet", "1 AS v", 1)+"; SELECT 1", "other_order"),
		against(f(write, "x", "csv OPTIONS (header true)", "1 AS v", 2)+" WHERE id < 0; SELECT 1",
			f(write, "x", "csv OPTIONS (header true)", "2 AS v", 1)+" WHERE id < 0; SELECT 1", "no_rows"),
		against(f(write, "x", "json", "1 AS v", 1)+" WHERE id < 0", f(write, "x", "json", "1 AS v", 1), "other_count"),
	}
	onEachSpark(t, func(t *testing.T, spark *install.Spark) { checkAll(t, spark, cases) })
}

// leaves write a value of each type that differs with the number %s.
var leaves = []struct{ since, sql string }{
	{"3", "int(%s)"}, {"3", "%s %% 2 = 0"}, {"3", "concat('v1.', %s)"}, {"3", "binary(string(%s))"}, {"3", "%s / 3"},
	{"3", "float(%s / 7)"},
	{"3", "pow(10, id %% 40 - 20) * (1 + %s / 1e7D)"},
	{"3", "CAST(1e17BD AS decimal(38,18)) + CAST(%s AS decimal(3)) * 1e-6BD"},
	{"3", "date_add(DATE'2027-01-01', int(%s))"}, {"3", "timestamp_micros(%s)"}, {"3", "make_interval(0, 0, 0, int(%s))"},
	{"3", "make_dt_interval(0, 0, int(%s))"}, {"3", "make_ym_interval(0, int(%s))"}, {"3", "IF(%s %% 2 = 0, NULL, '')"},
	{"4", "parse_json(concat('[', %s, ']'))"}, {"4", "collate(IF(%s %% 2 = 0, 'a', 'A'), 'UTF8_LCASE')"},
	{"4.3", "st_geomfromwkb(unhex(concat('0101000000', lpad(hex(%s), 32, '0'))))"},
	{"4.3", "st_geogfromwkb(unhex(concat('0101000000', lpad(hex(%s), 18, '0'), '00000000000000')))"},
}

// randomValue nests leaves. Each reads its number from a placeholder of its own, <n>.
func randomValue(random *rand.Rand, leaf func() string, depth int) string {
	inner := func() string { return randomValue(random, leaf, depth-1) }
	switch kind := random.IntN(5); {
	case depth == 0 || kind > 2:
		return leaf()
	case kind == 0:
		return fmt.Sprintf("named_struct('a', %s, 'a', %s)", inner(), inner())
	case kind == 1:
		return fmt.Sprintf("array(NULL, %s)", inner())
	}
	return fmt.Sprintf("map(id, %s)", inner())
}

func TestEveryMutationIsCaught(t *testing.T) {
	if !slow {
		t.Skip("runs under scripts/test --slow")
	}
	const schemas = 18
	onEachSpark(t, func(t *testing.T, spark *install.Spark) {
		random := rand.New(rand.NewPCG(13, 0))
		usable := slices.DeleteFunc(slices.Clone(leaves), func(l struct{ since, sql string }) bool {
			return l.since > spark.Version
		})
		var cases []checkCase
		var used int
		for range schemas {
			var holes []string
			leaf := func() string {
				holes, used = append(holes, fmt.Sprintf("<%d>", len(holes))), used+1
				return fmt.Sprintf(usable[used%len(usable)].sql, holes[len(holes)-1])
			}
			columns := []string{[]string{"id", "id / 7"}[random.IntN(2)] + " AS k"}
			for i := range 3 {
				columns = append(columns, fmt.Sprintf("%s AS c%d", randomValue(random, leaf, 2), i))
			}
			row := 2 * random.IntN(20)
			query := func(source, changed, number string) string {
				sql := strings.ReplaceAll("SELECT "+strings.Join(columns, ", ")+" FROM "+source, changed, number)
				for _, hole := range holes {
					sql = strings.ReplaceAll(sql, hole, "id")
				}
				return sql
			}
			rows, anyHole := "range(0, 50, 1, 1)", func() string { return holes[random.IntN(len(holes))] }
			c := against(query(rows, "<0>", "id"),
				query("(SELECT /*+ REPARTITION(3) */ * FROM range(50))", "<0>", "id"), "same",
				query(rows, anyHole(), fmt.Sprintf("IF(id = %d, id + 1, id)", row)), "caught",
				query(rows, anyHole(),
					fmt.Sprintf("(CASE id WHEN %d THEN id + 1 WHEN %[1]d + 1 THEN id - 1 ELSE id END)", row)), "caught",
				query(fmt.Sprintf("(SELECT IF(id = %d, id + 1, id) AS id FROM %s)", row, rows), "<0>", "id"), "caught")
			if slow || len(cases) == 0 {
				c.arms = append(c.arms, against("",
					query(fmt.Sprintf("%s WHERE id != %d", rows, row), "<0>", "id"), "other_count",
					query(fmt.Sprintf("(SELECT * FROM %s UNION ALL SELECT %dL)", rows, row), "<0>", "id"), "other_count",
				).arms...)
			}
			cases = append(cases, c)
		}
		if used < len(usable) {
			t.Fatalf("only %d of the types were tried", used)
		}
		checkAll(t, spark, cases)
	})
}
