package cure

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"skewlab/internal/sqltext"
)

// notForGroups says why a strategy cannot cure a query that gathers each key's rows.
var notForGroups = map[string]string{
	broadcast:   "there is no second table to broadcast",
	isolate:     "set apart, a hot key's rows still meet in one task",
	spreadNulls: "the null keys are one group, whose result would change",
}

func (c Cure) checkForGroups(kind string) error {
	if why := notForGroups[c.Strategy]; why != "" {
		return refuse("strategy", "%s cannot cure a workload of kind %s: %s", c.Strategy, kind, why)
	}
	return nil
}

var (
	orderTerm = regexp.MustCompile(`(?is)^(.*?)((?:\s+(?:asc|desc))?(?:\s+nulls\s+(?:first|last))?)$`)
	aliased   = regexp.MustCompile("(?is)^(.*?)(?:\\s+as\\s+(\\w+|`(?:[^`]|``)+`))?$")
	// byPosition matches the functions whose value depends on the order of ties. To the others, ties are peers.
	byPosition = regexp.MustCompile(
		`(?i)^(row_number|lag|lead|ntile|first|last|nth_value|first_value|last_value|any_value|collect_list|array_agg)\b`)
)

// cutAlias parts an expression from the name after its AS, which may be missing.
func cutAlias(text string) (expression, alias string) {
	m := aliased.FindStringSubmatch(strings.TrimSpace(text))
	return m[1], m[2]
}

// order writes the given order, and for a total one every other column after it: Spark leaves the order of ties open.
func (r Relation) order(orderBy []string) (given, total string, err error) {
	var terms []string
	used := slices.Clone(r.Key)
	for _, text := range orderBy {
		m := orderTerm.FindStringSubmatch(strings.TrimSpace(text))
		name, _ := sqltext.UnquoteName(m[1])
		columns, err := r.Find(name)
		if err != nil {
			return "", "", refuse("order_by", "%v", err)
		}
		terms, used = append(terms, columns[0].quoted()+strings.ToUpper(m[2])), append(used, columns[0])
	}
	for _, c := range r.Columns {
		if len(orderBy) > 0 && !slices.Contains(used, c) {
			terms = append(terms, c.hashable())
		}
	}
	return commas(terms[:len(orderBy)]), commas(terms), nil
}

// TopN writes the first n rows of each key. Salted, it first takes those of each salt, among which they must be.
func (c Cure) TopN(r Relation, orderBy []string, n int64) (Query, error) {
	_, order, err := r.order(orderBy)
	if err := cmp.Or(c.checkForGroups("top_n"), err); err != nil {
		return Query{}, err
	}
	place := unusedName("place", r)
	best := func(source, partition string) string {
		numbered := fmt.Sprintf("SELECT *, row_number() OVER (PARTITION BY %s ORDER BY %s) AS %s\nFROM %s",
			partition, order, place, source)
		return fmt.Sprintf("SELECT %s\nFROM (\n%s\n)\nWHERE %s <= %d", list(r.Columns), indent(numbered), place, n)
	}
	if c.Salt <= 1 {
		return Query{SQL: best(r.View(), list(r.Key))}, nil
	}
	salt, notes, err := c.saltFor(r, hashOf(r.Columns, c.Salt), true)
	if err != nil {
		return Query{}, err
	}
	column := unusedName("salt", r)
	first := best(fmt.Sprintf("(SELECT *, %s AS %s FROM %s)", salt, column, r.View()), list(r.Key)+", "+column)
	return Query{best("(\n"+indent(first)+"\n)", list(r.Key)), notes}, nil
}

// Window writes each row with functions over its key's rows. No cure is right for it.
func (c Cure) Window(r Relation, compute, orderBy []string) (Query, error) {
	order, total, err := r.order(orderBy)
	if err := cmp.Or(c.checkForGroups("window"), err); err != nil {
		return Query{}, err
	}
	if c.Salt > 1 {
		return Query{}, refuse("salt", "salt cannot cure a window: each row's value rests on the other rows of its key, "+
			"and a salt would hide some. For the best rows of each key use top_n; "+
			"for a value of the whole key, aggregate and join that back in a `query`")
	}
	var computed []string
	for i, text := range compute {
		call, alias := cutAlias(text)
		window, positional := "PARTITION BY "+list(r.Key), byPosition.MatchString(call)
		switch {
		case order == "" && positional:
			return Query{}, refuse("compute", "%s rests on the order of each key's rows; "+
				"give the workload an `order_by`", call)
		case positional:
			window += " ORDER BY " + total
		case order != "":
			window += " ORDER BY " + order
		}
		value := call + " OVER (" + window + ")"
		if strings.HasPrefix(strings.ToLower(value), "collect_set") {
			value = "array_sort(" + value + ")"
		}
		computed = append(computed, value+" AS "+cmp.Or(alias, unusedName(fmt.Sprintf("value%d", i+1), r)))
	}
	return Query{SQL: fmt.Sprintf("SELECT *,\n  %s\nFROM %s", strings.Join(computed, ",\n  "), r.View())}, nil
}
