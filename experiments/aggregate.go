package experiments

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"skewlab/input"
)

// aggregation is one entry of `compute`.
type aggregation struct {
	function string // count_distinct for count(distinct ...)
	argument string
	column   *Column // if the argument is one
	alias    string  // quoted
}

var (
	aggregateFunctions = []string{"count", "sum", "min", "max", "avg", "collect_list", "collect_set"}
	aggregateCall      = regexp.MustCompile("(?is)^(\\w+)\\s*\\(\\s*(distinct\\s+)?(.*?)\\s*\\)(?:\\s+as\\s+(\\w+|`(?:[^`]|``)+`))?$")
	notInName          = regexp.MustCompile(`[^\pL\pN]+`)
)

func parseAggregation(text string, t Table, at *input.Node) (aggregation, error) {
	m := aggregateCall.FindStringSubmatch(strings.TrimSpace(text))
	if m == nil || !balanced(m[3]) {
		return aggregation{}, at.Errorf("%q is not one call such as sum(amount) or count(distinct user_id); for more, use a sql workload", text)
	}
	a := aggregation{function: strings.ToLower(m[1]), argument: m[3], alias: m[4]}
	if !slices.Contains(aggregateFunctions, a.function) {
		return a, at.Errorf("unknown function %q; %s", m[1], input.Suggest(m[1], aggregateFunctions))
	}
	if m[2] != "" {
		if a.function != "count" {
			return a, at.Errorf("%q: only count takes distinct here; for more, use a sql workload", text)
		}
		a.function = "count_distinct"
	}
	name, isName := unquoteName(a.argument)
	if isName || t.index(a.argument) >= 0 {
		columns, err := t.find([]string{name}, at)
		if err != nil {
			return a, err
		}
		a.column, a.argument = &columns[0], columns[0].quoted()
	}
	if a.alias == "" {
		a.alias = QuoteName(strings.Trim(notInName.ReplaceAllString(a.function+"_"+a.argument, "_"), "_"))
	}
	return a, nil
}

// plain sorts what is collected, whose order Spark leaves open.
func (a aggregation) plain() string {
	switch a.function {
	case "count_distinct":
		return "count(DISTINCT " + a.argument + ")"
	case "collect_list", "collect_set":
		return "array_sort(" + a.function + "(" + a.argument + "))"
	}
	return a.function + "(" + a.argument + ")"
}

// phases returns what the first phase computes, to be named part and count, and how the second joins those.
func (a aggregation) phases(part, count string) (first []string, second string, err error) {
	first = []string{a.function + "(" + a.argument + ")"}
	switch a.function {
	case "min", "max":
		return first, a.function + "(" + part + ")", nil
	case "count":
		return first, "sum(" + part + ")", nil
	case "count_distinct": // each value has one salt, so no value is counted twice
		return []string{a.plain()}, "sum(" + part + ")", nil
	case "collect_list":
		return first, "array_sort(flatten(collect_list(" + part + ")))", nil
	case "collect_set":
		return first, "array_sort(array_distinct(flatten(collect_list(" + part + "))))", nil
	}
	var precision, scale int
	if a.column != nil {
		_, _ = fmt.Sscanf(a.column.Type, "decimal(%d,%d)", &precision, &scale) // else they stay 0
	}
	total := "sum(" + part + ")"
	if precision > 0 { // a sum of sums would have a wider type
		total = fmt.Sprintf("CAST(%s AS decimal(%d,%d))", total, min(precision+10, 38), scale)
	}
	if a.function == "sum" {
		return first, total, nil
	}
	// An average of averages would weigh each salt alike.
	first, counted := []string{"sum(" + a.argument + ")", "count(" + a.argument + ")"}, "nullif(sum("+count+"), 0)"
	result := fmt.Sprintf("decimal(%d,%d)", precision+4, scale+4)
	switch {
	case precision == 0:
		first[0] = "sum(CAST(" + a.argument + " AS double))"
		return first, total + " / " + counted, nil
	case precision <= 11: // Spark averages these as doubles, and so must round alike
		unit := "1" + strings.Repeat("0", scale)
		return first, fmt.Sprintf("CAST(CAST(%s * %s AS double) / %s / %sD AS %s)", total, unit, counted, unit, result), nil
	case precision <= 20:
		return first, fmt.Sprintf("CAST(%s / %s AS %s)", total, counted, result), nil
	}
	return nil, "", fmt.Errorf("two phases would round avg(%s) otherwise, as it has over 20 digits; compute its sum and count", a.argument)
}

func (w *Workload) aggregate(g grouped, c *cure) (string, error) {
	var all []aggregation
	for _, text := range g.compute {
		a, err := parseAggregation(text, g.Table, w.Node.At("compute"))
		if err != nil {
			return "", err
		}
		all = append(all, a)
	}
	key := commas(each(g.key, Column.quoted))
	if c.salt == 1 {
		computed := each(all, func(a aggregation) string { return a.plain() + " AS " + a.alias })
		return fmt.Sprintf("SELECT %s, %s\nFROM %s\nGROUP BY %[1]s", key, commas(computed), g.View()), nil
	}
	hash, err := aggregateHash(g, all, c)
	if err != nil {
		return "", err
	}
	salt, err := c.saltFor(g.Table, g.key, hash, true)
	if err != nil {
		return "", err
	}
	var inner, outer []string
	for i, a := range all {
		if a.column == nil && (a.function == "sum" || a.function == "avg") && mayBeDecimal(a.argument, g.Table) {
			return "", c.saltAt.Errorf("salt: two phases would change the type of %s, which may be a decimal; compute it of a plain column", a.plain())
		}
		names := []string{unusedName(fmt.Sprintf("part%d", i+1), g.Table), unusedName(fmt.Sprintf("count%d", i+1), g.Table)}
		first, second, err := a.phases(names[0], names[1])
		if err != nil {
			return "", c.saltAt.Errorf("salt: %v", err)
		}
		for j, expression := range first {
			inner = append(inner, expression+" AS "+names[j])
		}
		outer = append(outer, second+" AS "+a.alias)
	}
	return fmt.Sprintf("SELECT %[1]s, %[2]s\nFROM (\n  SELECT %[1]s, %[3]s\n  FROM (SELECT *, %[4]s AS %[5]s FROM %[6]s)\n  GROUP BY %[1]s, %[5]s\n)\nGROUP BY %[1]s",
		key, commas(outer), commas(inner), salt, unusedName("salt", g.Table), g.View()), nil
}

// aggregateHash hashes the value that is counted distinct, or else the row, by as few columns as tell rows apart.
func aggregateHash(g grouped, all []aggregation, c *cure) (string, error) {
	var distinct []string
	for _, a := range all {
		if a.function == "count_distinct" && !slices.Contains(distinct, a.argument) {
			distinct = append(distinct, a.argument)
		}
	}
	if len(distinct) > 1 {
		return "", c.saltAt.Errorf("salt: distinct counts add up only if each value has one salt, which cannot hold for both %s and %s; count one at a time",
			distinct[0], distinct[1])
	}
	if len(distinct) == 1 {
		name, _ := unquoteName(distinct[0])
		if i := g.index(name); i >= 0 && slices.Contains(g.key, g.Columns[i]) {
			return "", c.saltAt.Errorf("salt: %s is part of the key, so all of a key's rows would get one salt; count another column", distinct[0])
		} else if i >= 0 && g.spec != nil && g.valuesIn(g.Columns[i]) < float64(c.salt) {
			c.notes = append(c.notes, fmt.Sprintf("A distinct count gives each value one salt, and %s has in effect only %.0f values to spread.", distinct[0], g.valuesIn(g.Columns[i])))
		}
		return fmt.Sprintf("CAST(pmod(xxhash64(%s), %d) AS int)", distinct[0], c.salt), nil
	}
	for i := 0; g.spec != nil && i < len(g.Columns); i++ {
		if spec := g.spec.Columns[i]; spec.Sequence != nil && len(spec.Hot) == 0 && spec.NullCount == 0 {
			return hashOf(g.Columns[i:i+1], c.salt), nil
		}
	}
	return hashOf(g.Columns, c.salt), nil
}

var decimalText = regexp.MustCompile(`(?i)\.\d|decimal|numeric|\dBD`)

func mayBeDecimal(expression string, t Table) bool {
	return decimalText.MatchString(expression) || slices.ContainsFunc(t.Columns, func(c Column) bool {
		return strings.HasPrefix(c.Type, "decimal") && strings.Contains(strings.ToLower(expression), strings.ToLower(c.Name))
	})
}
