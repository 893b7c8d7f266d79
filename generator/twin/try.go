package twin

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"skewlab/generator/census"
	"skewlab/internal/sqltext"
)

// truth is the set of outcomes that an expression has on some options.
type truth uint8

const (
	isTrue  truth = 1 << iota // or any value that is none of those below
	isFalse                   // or 0, or the empty string
	isNull
	fails
	anyTruth = isTrue | isFalse | isNull
)

// mostTries is how many examples an expression is tried on.
const mostTries = 20_000

// trial is an expression on every example of some options of its columns.
type trial struct {
	expression int
	rows       []string // as SQL
	choices    []string // for each row, the key of its options in maker.truths
}

func choiceKey(choices []int) string { return fmt.Sprint(choices) }

// newTrial crosses the options of an expression's columns. It has no rows if they are too many.
func (m *maker) newTrial(expression int) trial {
	type row struct {
		values  []string
		choices []int
	}
	rows := []row{{}}
	for _, number := range m.job.Expressions[expression].Columns {
		var longer []row
		for _, r := range rows {
			for i, o := range m.columns[number].options {
				for _, example := range o.examples {
					value := "string(NULL)"
					if example != nil {
						value = sqltext.QuoteString(*example)
					}
					longer = append(longer, row{append(slices.Clip(r.values), value), append(slices.Clip(r.choices), i)})
				}
			}
			if len(longer) > mostTries {
				return trial{expression: expression}
			}
		}
		rows = longer
	}
	t := trial{expression: expression}
	for _, r := range rows {
		t.rows, t.choices = append(t.rows, "("+strings.Join(r.values, ", ")+")"), append(t.choices, choiceKey(r.choices))
	}
	return t
}

func (m *maker) query(t trial) Query {
	var casts []string
	for i, number := range m.job.Expressions[t.expression].Columns {
		value, kind := fmt.Sprint("col", i+1), m.columns[number].Type
		if kind == "timestamp" { // the generator's are in UTC
			value = "concat(" + value + ", 'Z')"
		}
		casts = append(casts, fmt.Sprintf("CAST(%s AS %s) AS c%d", value, kind, number))
	}
	view := View{
		Name: m.viewName(), Expressions: []int{t.expression},
		SQL: "SELECT " + strings.Join(casts, ", ") + " FROM VALUES " + strings.Join(t.rows, ", "),
	}
	return Query{[]View{view}, fmt.Sprintf("SELECT string(e%d) FROM %s", t.expression, view.Name)}
}

func outcome(value *string) truth {
	if value == nil {
		return isNull
	}
	if n, err := strconv.ParseFloat(*value, 64); *value == "false" || *value == "" || err == nil && n == 0 {
		return isFalse
	}
	return isTrue
}

// evaluate has Spark try expressions on their columns' options. One that fails is tried again on each option alone.
func (m *maker) evaluate(expressions []int) error {
	var trials []trial
	for _, e := range expressions {
		m.truths[e] = map[string]truth{}
		if t := m.newTrial(e); len(t.rows) > 0 {
			trials = append(trials, t)
		}
	}
	for len(trials) > 0 {
		var queries []Query
		for _, t := range trials {
			queries = append(queries, m.query(t))
		}
		answers, err := m.Ask(queries)
		if err != nil {
			return err
		}
		var again []trial
		for i, t := range trials {
			truths := m.truths[t.expression]
			for row, values := range answers[i].Rows {
				truths[t.choices[row]] |= outcome(values[0])
			}
			if answers[i].Error != "" {
				again = append(again, t.apart()...)
			}
		}
		trials = again
	}
	return nil
}

// apart gives a trial for each choice of options, if there are several and not too many.
func (t trial) apart() []trial {
	const most = 60
	each := map[string]trial{}
	for i, choice := range t.choices {
		each[choice] = trial{t.expression, append(each[choice].rows, t.rows[i]), append(each[choice].choices, choice)}
	}
	if len(each) == 1 || len(each) > most {
		return nil
	}
	return slices.Collect(maps.Values(each))
}

// truthOf gives an expression's outcomes on a choice of options, by column. Any is possible while one is not chosen.
func (m *maker) truthOf(expression int, chosen map[int]int) truth {
	var choices []int
	for _, number := range m.job.Expressions[expression].Columns {
		choice, ok := chosen[number]
		if !ok {
			return anyTruth
		}
		choices = append(choices, choice)
	}
	if known, ok := m.truths[expression][choiceKey(choices)]; ok {
		return known
	}
	return fails
}

// fillable reports whether the twin has every column of an expression, as a scalar.
func (m *maker) fillable(expression int) bool {
	columns := m.job.Expressions[expression].Columns
	return len(columns) > 0 && !slices.ContainsFunc(columns, func(n int) bool { return m.columns[n].entry == nil })
}

// usedBy lists the expressions that use each column.
func (m *maker) usedBy(expressions []int) map[*column][]Expression {
	used := map[*column][]Expression{}
	for _, e := range expressions {
		for _, number := range m.job.Expressions[e].Columns {
			used[m.columns[number]] = append(used[m.columns[number]], m.job.Expressions[e])
		}
	}
	return used
}

// meetGoals gives each column that the job parses, or divides by, the first source with which that works.
func (m *maker) meetGoals() error {
	goals := map[*column][]Goal{}
	var expressions []int
	for _, goal := range m.job.Goals {
		e := m.job.Expressions[goal.Expression]
		if m.fillable(goal.Expression) && len(e.Columns) == 1 && (goal.Divides || !e.isColumn()) {
			c := m.columns[e.Columns[0]]
			goals[c], expressions = append(goals[c], goal), append(expressions, goal.Expression)
		}
	}
	slices.Sort(expressions)
	expressions = slices.Compact(expressions)
	for c, used := range m.usedBy(expressions) {
		c.offerOwn()
		c.options = c.options[len(c.options)-1:] // without its nulls
		c.offerForGoals(used)
	}
	if err := m.evaluate(expressions); err != nil {
		return err
	}
	for c, goals := range goals {
		best := -1
		for choice := range slices.Backward(c.options) {
			if !slices.ContainsFunc(goals, func(g Goal) bool { return !m.meets(g, c, choice) }) {
				best = choice
			}
		}
		if best < 0 {
			m.notef(goals[0].Place, "no stand-in for %s gives this expression a value", c.name())
		} else if best > 0 {
			c.entry.Source, c.form = withNulls(c.options[best].source, c.entry.Source), c.options[best].form
		}
	}
	return nil
}

// meets takes a 0 that does not divide, but no text that came out empty throughout.
func (m *maker) meets(goal Goal, c *column, choice int) bool {
	outcomes := m.truthOf(goal.Expression, map[int]int{c.number: choice})
	return outcomes == isTrue || !goal.Divides && outcomes == isTrue|isFalse
}

func withNulls(source, former []string) []string {
	if nulls := setting(former, "nulls"); nulls != "" {
		return append(slices.Clone(source), "nulls: "+nulls)
	}
	return source
}

// tryFilters gives each table the filters that the twin can follow, and learns which options pass them.
func (m *maker) tryFilters() error {
	var expressions []int
	for _, f := range m.job.Filters {
		for _, test := range f.Tests {
			expressions = append(expressions, slices.DeleteFunc(test.expressions(), func(e int) bool { return !m.fillable(e) })...)
		}
	}
	slices.Sort(expressions)
	expressions = slices.Compact(expressions)
	for c, used := range m.usedBy(expressions) {
		c.offerOwn()
		c.offerFor(used)
	}
	clear(m.truths)
	if err := m.evaluate(expressions); err != nil {
		return err
	}
	for _, f := range m.job.Filters {
		tests := slices.DeleteFunc(slices.Clone(f.Tests), func(test Test) bool {
			untried := slices.ContainsFunc(test.expressions(), func(e int) bool { return len(m.truths[e]) == 0 })
			if untried && !m.isNullTest(test) {
				m.notef(test.Place, "a filter tests values that the twin cannot steer, so it may pass another share of the rows")
			}
			return untried
		})
		t := m.tables[f.Table]
		same := func(other []Test) bool { return slices.EqualFunc(other, tests, sameTest) }
		switch {
		case len(tests) == 0 || slices.ContainsFunc(t.filters, same):
		case len(t.filters) == census.MostFilters:
			m.notef(tests[0].Place, "%s has over %d filters, and the others are not copied", t.name, census.MostFilters)
		default:
			t.filters = append(t.filters, tests)
		}
	}
	return nil
}

func (m *maker) isNullTest(t Test) bool {
	return t.Op == "" && m.job.Expressions[t.Expression].Op == "IsNotNull"
}

func sameTest(a, b Test) bool {
	return a.Op == b.Op && a.Expression == b.Expression && slices.EqualFunc(a.Args, b.Args, sameTest)
}
