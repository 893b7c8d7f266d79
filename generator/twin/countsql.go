package twin

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"skewlab/generator/census"
	"skewlab/internal/secret"
	"skewlab/internal/sqltext"
)

// The census as SQL, for what only Spark can read or compute.

func (c *column) sql() string {
	text, at, fields := "", c.At, c.table.summary.Columns
	inMap := false
	for _, name := range c.Path {
		if inMap {
			text, at = text+"["+sqltext.QuoteString(at[0])+"]", at[1:]
		} else {
			text += "." + sqltext.QuoteName(name)
		}
		field := fields[slices.IndexFunc(fields, named(name))]
		fields, inMap = field.Fields, strings.HasPrefix(field.Type, "map")
	}
	return "t" + text
}

func testSQL(t Test) string {
	var args []string
	for _, arg := range t.Args {
		args = append(args, testSQL(arg))
	}
	switch t.Op {
	case "":
		return fmt.Sprint("e", t.Expression)
	case "not":
		return "(NOT " + args[0] + ")"
	}
	return "(" + strings.Join(args, " "+t.Op+" ") + ")"
}

// scan gives a table's view with some more expressions, and the SQL that says which filters a row passes.
func (m *maker) scan(t *table, more []int) (_ View, passes string) {
	expressions := slices.Concat(t.expressions(), more)
	slices.Sort(expressions)
	expressions = slices.Compact(expressions)
	columns := []string{"0 AS nothing"}
	for c := range m.usedBy(expressions) {
		columns = append(columns, fmt.Sprintf("%s AS c%d", c.sql(), c.number))
	}
	passes = "bigint(0)"
	for i, tests := range t.filters {
		passes += fmt.Sprintf(" + IF(%s, %dL, 0L)", testSQL(Test{Op: "and", Args: tests}), uint64(1)<<i)
	}
	sql := "SELECT " + strings.Join(columns, ", ") + " FROM " + t.sql() + " t"
	return View{Name: m.viewName(), SQL: sql, Expressions: expressions}, passes
}

func (m *maker) countParts(read []*table) error {
	var queries []Query
	for _, t := range read {
		view, passes := m.scan(t, nil)
		queries = append(queries, Query{[]View{view}, fmt.Sprintf(
			"SELECT string(passes), string(count(*)) FROM (SELECT %s AS passes FROM %s) GROUP BY passes", passes, view.Name)})
	}
	answers, err := m.rowsOf(queries)
	if err != nil {
		return err
	}
	for i, t := range read {
		var parts []census.Part
		for _, row := range answers[i].Rows {
			n := numbers(row)
			parts = append(parts, census.Part{Passes: uint64(n[0]), Rows: n[1]})
		}
		slices.SortFunc(parts, func(a, b census.Part) int { return cmp.Compare(b.Passes, a.Passes) })
		t.setParts(parts)
	}
	return nil
}

func (m *maker) countKeys(classes []*class) error {
	var queries []Query
	for _, c := range classes {
		queries = append(queries, m.keyQuery(c))
	}
	answers, err := m.rowsOf(queries)
	for i, answer := range answers {
		classes[i].readCounts(answer.Rows)
	}
	return err
}

func (m *maker) rowsOf(queries []Query) ([]Answer, error) {
	answers, err := m.Ask(queries)
	for _, answer := range answers {
		if answer.Error != "" {
			return nil, errors.New("counting the job's tables failed in Spark: " + secret.Data{}.Hide(answer.Error))
		}
	}
	return answers, err
}

func numbers(row []*string) []int64 {
	all := make([]int64, len(row))
	for i, text := range row {
		if text != nil {
			all[i], _ = strconv.ParseInt(*text, 10, 64) // Spark wrote it from a count
		}
	}
	return all
}

// keyQuery gives rows of a kind, a value for each column, a number of keys, and the rows of each member.
func (m *maker) keyQuery(c *class) Query {
	var q Query
	var scans, keys, blanks, nulls, members, sums, has []string
	for i := range c.keys[0].columns {
		keys, blanks = append(keys, fmt.Sprint("k", i)), append(blanks, "NULL")
		nulls = append(nulls, fmt.Sprintf("k%d IS NULL", i))
	}
	for n, k := range c.keys {
		view, passes := m.scan(k.table, k.expressions)
		selected := fmt.Sprintf("SELECT %d AS side, %s AS passes", n, passes)
		for i, e := range k.expressions {
			selected += fmt.Sprintf(", string(e%d) AS k%d", e, i)
		}
		q.Views, scans = append(q.Views, view), append(scans, selected+" FROM "+view.Name)
		for _, p := range k.table.parts {
			rows := fmt.Sprint("r", len(members))
			members = append(members, fmt.Sprintf("count_if(side = %d AND passes = %d) AS %s", n, p.Passes, rows))
			sums, has = append(sums, "string(sum("+rows+"))"), append(has, rows+" > 0")
		}
	}
	if len(members) == 0 {
		return Query{SQL: "SELECT '' WHERE false"}
	}
	list := func(items []string) string { return strings.Join(items, ", ") }
	isNull, totals := "("+strings.Join(nulls, " OR ")+")", "string(count(*)), "+list(sums)
	var tops []string
	counts := m.viewName()
	for i := range members {
		tops = append(tops, fmt.Sprintf(
			"(SELECT * FROM %s WHERE NOT %s AND r%d > 1 ORDER BY r%[3]d DESC LIMIT %d)", counts, isNull, i, census.TopKeys))
	}
	q.Views = append(q.Views, View{Name: counts, Stored: true, SQL: fmt.Sprintf(
		"SELECT %s, %s FROM (%s) GROUP BY %[1]s", list(keys), list(members), strings.Join(scans, " UNION ALL "))})
	q.SQL = fmt.Sprintf(`SELECT 'nulls', %[2]s, %[3]s FROM %[7]s WHERE %[4]s
UNION ALL SELECT 'group', %[2]s, %[3]s FROM %[7]s WHERE NOT %[4]s GROUP BY %[5]s
UNION ALL SELECT 'top', %[1]s, %[3]s FROM (SELECT DISTINCT * FROM (%[6]s)) GROUP BY %[1]s`,
		list(keys), list(blanks), totals, isNull, list(has), strings.Join(tops, " UNION ALL "), counts)
	return q
}

func (c *class) readCounts(rows [][]*string) {
	width := len(c.keys[0].columns)
	for _, row := range rows {
		n := numbers(row[1+width:])
		g := census.Group{Keys: n[0], Rows: n[1:]}
		switch *row[0] {
		case "nulls":
			c.counts.Nulls = g.Rows
		case "group":
			c.counts.Groups = append(c.counts.Groups, g)
		default:
			for _, value := range row[1 : 1+width] {
				g.Value = append(g.Value, *value)
			}
			c.counts.Top = append(c.counts.Top, g)
		}
	}
}
