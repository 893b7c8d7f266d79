package experiments

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// grouped is the table of a workload that gathers each key's rows: aggregate, top_n or window.
type grouped struct {
	Table
	key     []Column
	compute []string
}

func (w *Workload) groupedSQL(tables []Table, compute []string, c *cure) (string, error) {
	table, key, err := w.keyed(tables)
	if err != nil {
		return "", err
	}
	g := grouped{table, key, compute}
	if why := notForGroups[c.strategy]; why != "" {
		return "", c.strategyAt.Errorf("%s cannot cure a workload of kind %s: %s", c.strategy, w.Kind, why)
	}
	if w.Kind == "aggregate" {
		return w.aggregate(g, c)
	}
	order, total, err := w.order(g)
	if err != nil {
		return "", err
	}
	if w.Kind == "top_n" {
		return w.topN(g, total, c)
	}
	return w.window(g, order, total, c)
}

var notForGroups = map[string]string{
	broadcast:   "there is no second table to broadcast",
	isolate:     "set apart, a hot key's rows still meet in one task",
	spreadNulls: "the null keys are one group, whose result would change",
}

var orderTerm = regexp.MustCompile(`(?is)^(.*?)((?:\s+(?:asc|desc))?(?:\s+nulls\s+(?:first|last))?)$`)

// order writes `order_by`, and for a total order every other column after it: Spark leaves the order of ties open.
func (w *Workload) order(g grouped) (order, total string, err error) {
	var terms []string
	used := slices.Clone(g.key)
	for _, text := range w.OrderBy {
		m := orderTerm.FindStringSubmatch(strings.TrimSpace(text))
		name, _ := unquoteName(m[1])
		columns, err := g.find([]string{name}, w.Node.At("order_by"))
		if err != nil {
			return "", "", err
		}
		terms, used = append(terms, columns[0].quoted()+strings.ToUpper(m[2])), append(used, columns[0])
	}
	for _, c := range g.Columns {
		if len(w.OrderBy) > 0 && !slices.Contains(used, c) {
			terms = append(terms, hashable("", c))
		}
	}
	return commas(terms[:len(w.OrderBy)]), commas(terms), nil
}

// topN, salted, first takes the best n of each salt, among which the best n of all must be.
func (w *Workload) topN(g grouped, order string, c *cure) (string, error) {
	columns, key := commas(each(g.Columns, Column.quoted)), commas(each(g.key, Column.quoted))
	best := func(source, partition string) string {
		return fmt.Sprintf("SELECT %s\nFROM (\n%s\n)\nWHERE %s <= %d", columns,
			indent(fmt.Sprintf("SELECT *, row_number() OVER (PARTITION BY %s ORDER BY %s) AS %s\nFROM %s", partition, order, unusedName("place", g.Table), source)),
			unusedName("place", g.Table), cmp.Or(w.N, 10))
	}
	if c.salt == 1 {
		return best(g.View(), key), nil
	}
	salt, err := c.saltFor(g.Table, g.key, hashOf(g.Columns, c.salt), true)
	if err != nil {
		return "", err
	}
	column := unusedName("salt", g.Table)
	first := best(fmt.Sprintf("(SELECT *, %s AS %s FROM %s)", salt, column, g.View()), key+", "+column)
	return best("(\n"+indent(first)+"\n)", key), nil
}

// byPosition matches the functions whose value depends on the order of ties. To the others, ties are peers.
var byPosition = regexp.MustCompile(`(?i)^(row_number|lag|lead|ntile|first|last|nth_value|first_value|last_value|any_value|collect_list|array_agg)\b`)

var aliased = regexp.MustCompile("(?is)^(.*?)(?:\\s+as\\s+(\\w+|`(?:[^`]|``)+`))?$")

func (w *Workload) window(g grouped, order, total string, c *cure) (string, error) {
	if c.salt > 1 {
		return "", c.saltAt.Errorf("salt cannot cure a window: each row's value rests on the other rows of its key, and a salt would hide some. " +
			"For the best rows of each key use top_n; for a value of the whole key, aggregate and join that back in a `query`")
	}
	var computed []string
	for i, text := range g.compute {
		m := aliased.FindStringSubmatch(strings.TrimSpace(text))
		window := "PARTITION BY " + commas(each(g.key, Column.quoted))
		switch positional := byPosition.MatchString(m[1]); {
		case order == "" && positional:
			return "", w.Node.At("compute").Errorf("%s rests on the order of each key's rows; give the workload an `order_by`", m[1])
		case positional:
			window += " ORDER BY " + total
		case order != "":
			window += " ORDER BY " + order
		}
		value := m[1] + " OVER (" + window + ")"
		if strings.HasPrefix(strings.ToLower(value), "collect_set") {
			value = "array_sort(" + value + ")"
		}
		computed = append(computed, value+" AS "+cmp.Or(m[2], unusedName(fmt.Sprintf("value%d", i+1), g.Table)))
	}
	return fmt.Sprintf("SELECT *,\n  %s\nFROM %s", strings.Join(computed, ",\n  "), g.View()), nil
}
