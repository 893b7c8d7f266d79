package cure

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"skewlab/internal/spelling"
	"skewlab/internal/sqltext"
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
	aggregateCall      = regexp.MustCompile(`(?is)^(\w+)\s*\(\s*(distinct\s+)?(.*?)\s*\)$`)
	notInName          = regexp.MustCompile(`[^\pL\pN]+`)
)

func parseAggregation(text string, r Relation) (aggregation, error) {
	call, alias := cutAlias(text)
	m := aggregateCall.FindStringSubmatch(call)
	if m == nil || !sqltext.Balanced(m[3]) {
		return aggregation{}, fmt.Errorf(
			"%q is not one call such as sum(amount) or count(distinct user_id); for more, use a sql workload", text)
	}
	a := aggregation{function: strings.ToLower(m[1]), argument: m[3], alias: alias}
	if !slices.Contains(aggregateFunctions, a.function) {
		return a, fmt.Errorf("unknown function %q; %s", m[1], spelling.Suggest(m[1], aggregateFunctions))
	}
	if m[2] != "" {
		if a.function != "count" {
			return a, fmt.Errorf("%q: only count takes distinct here; for more, use a sql workload", text)
		}
		a.function = "count_distinct"
	}
	name, isName := sqltext.UnquoteName(a.argument)
	if isName || r.index(a.argument) >= 0 {
		columns, err := r.Find(name)
		if err != nil {
			return a, err
		}
		a.column, a.argument = &columns[0], columns[0].quoted()
	}
	if a.alias == "" {
		a.alias = sqltext.QuoteName(strings.Trim(notInName.ReplaceAllString(a.function+"_"+a.argument, "_"), "_"))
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
	return nil, "", fmt.Errorf("two phases would round avg(%s) otherwise, as it has over 20 digits; "+
		"compute its sum and count", a.argument)
}

// Aggregate writes a GROUP BY on the relation's key. Salted, it has two phases.
func (c Cure) Aggregate(r Relation, compute []string) (Query, error) {
	if err := c.checkForGroups("aggregate"); err != nil {
		return Query{}, err
	}
	var all []aggregation
	for _, text := range compute {
		a, err := parseAggregation(text, r)
		if err != nil {
			return Query{}, refuse("compute", "%v", err)
		}
		all = append(all, a)
	}
	if c.Salt > 1 {
		return c.inTwoPhases(r, all)
	}
	computed := each(all, func(a aggregation) string { return a.plain() + " AS " + a.alias })
	return Query{SQL: fmt.Sprintf("SELECT %s, %s\nFROM %s\nGROUP BY %[1]s", list(r.Key), commas(computed), r.View())}, nil
}

const twoPhases = `SELECT %[1]s, %[2]s
FROM (
  SELECT %[1]s, %[3]s
  FROM (SELECT *, %[4]s AS %[5]s FROM %[6]s)
  GROUP BY %[1]s, %[5]s
)
GROUP BY %[1]s`

func (c Cure) inTwoPhases(r Relation, all []aggregation) (Query, error) {
	hash, hashNotes, err := c.aggregateHash(r, all)
	if err != nil {
		return Query{}, err
	}
	salt, saltNotes, err := c.saltFor(r, hash, true)
	if err != nil {
		return Query{}, err
	}
	var inner, outer []string
	for i, a := range all {
		if a.column == nil && (a.function == "sum" || a.function == "avg") && mayBeDecimal(a.argument, r) {
			return Query{}, refuse("salt", "salt: two phases would change the type of %s, which may be a decimal; "+
				"compute it of a plain column", a.plain())
		}
		names := []string{unusedName(fmt.Sprintf("part%d", i+1), r), unusedName(fmt.Sprintf("count%d", i+1), r)}
		first, second, err := a.phases(names[0], names[1])
		if err != nil {
			return Query{}, refuse("salt", "salt: %v", err)
		}
		for j, expression := range first {
			inner = append(inner, expression+" AS "+names[j])
		}
		outer = append(outer, second+" AS "+a.alias)
	}
	sql := fmt.Sprintf(twoPhases, list(r.Key), commas(outer), commas(inner), salt, unusedName("salt", r), r.View())
	return Query{sql, append(hashNotes, saltNotes...)}, nil
}

// aggregateHash hashes the value that is counted distinct, or else the row, by as few columns as tell rows apart.
func (c Cure) aggregateHash(r Relation, all []aggregation) (hash string, notes []string, err error) {
	var counted *aggregation
	for _, a := range all {
		switch {
		case a.function != "count_distinct":
		case counted != nil && counted.argument != a.argument:
			return "", nil, refuse("salt", "salt: distinct counts add up only if each value has one salt, "+
				"which cannot hold for both %s and %s; count one at a time", counted.argument, a.argument)
		default:
			counted = &a
		}
	}
	switch {
	case counted == nil && r.Unique != nil:
		return hashOf(r.Unique, c.Salt), nil, nil
	case counted == nil:
		return hashOf(r.Columns, c.Salt), nil, nil
	case counted.column == nil:
	case slices.Contains(r.Key, *counted.column):
		return "", nil, refuse("salt", "salt: %s is part of the key, so all of a key's rows would get one salt; "+
			"count another column", counted.argument)
	case r.ValuesIn != nil && r.ValuesIn(*counted.column) < float64(c.Salt):
		notes = []string{fmt.Sprintf("A distinct count gives each value one salt, "+
			"and %s has in effect only %.0f values to spread.",
			counted.argument, r.ValuesIn(*counted.column))}
	}
	return hashOfValues(counted.argument, c.Salt), notes, nil
}

var decimalText = regexp.MustCompile(`(?i)\.\d|decimal|numeric|\dBD`)

func mayBeDecimal(expression string, r Relation) bool {
	return decimalText.MatchString(expression) || slices.ContainsFunc(r.Columns, func(c Column) bool {
		return strings.HasPrefix(c.Type, "decimal") &&
			strings.Contains(strings.ToLower(expression), strings.ToLower(c.Name))
	})
}
