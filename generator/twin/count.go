package twin

import (
	"context"
	"errors"
	"slices"
	"strings"

	"skewlab/generator/census"
)

// count gives the tables their parts, and the classes their counts. Spark counts what skewlab cannot by itself.
func (m *maker) count(ctx context.Context) error {
	read := slices.DeleteFunc(slices.Clone(m.tables), func(t *table) bool { return !t.Read })
	plain := slices.DeleteFunc(slices.Clone(m.classes), func(c *class) bool { return !m.isPlain(c) })
	err := census.ErrNeedsSpark
	var taken *census.Census
	if !slices.ContainsFunc(read, func(t *table) bool { return t.folder == "" }) {
		taken, err = census.Take(ctx, m.request(read, plain))
	}
	if errors.Is(err, census.ErrNeedsSpark) {
		m.Status("counting the filters' rows and the keys, through Spark")
		if err := m.countParts(read); err != nil {
			return err
		}
		return m.countKeys(m.classes)
	}
	if err != nil {
		return err
	}
	for i, t := range read {
		t.setParts(taken.Parts[i])
	}
	for i, c := range plain {
		c.counts = taken.Keys[i]
	}
	return m.countKeys(slices.DeleteFunc(slices.Clone(m.classes), m.isPlain))
}

// isPlain reports whether a class's keys are columns as they are stored, or whole numbers made wider.
func (m *maker) isPlain(c *class) bool {
	for _, k := range c.keys {
		for i, column := range k.columns {
			e := m.job.Expressions[k.expressions[i]]
			if isWidened := e.Op == "Cast" && e.Plain && column.isWhole(); len(column.At) > 0 || !e.isColumn() && !isWidened {
				return false
			}
		}
	}
	return true
}

func (t *table) setParts(parts []census.Part) {
	for _, p := range parts {
		t.parts = append(t.parts, &part{Part: p, values: values{}})
	}
}

func (m *maker) request(read []*table, classes []*class) (request census.Request) {
	for _, t := range read {
		asked := census.Table{Path: t.folder, Files: t.Files}
		for _, tests := range t.filters {
			asked.Filters = append(asked.Filters, m.condition(Test{Op: "and", Args: tests}))
		}
		request.Tables = append(request.Tables, asked)
	}
	for _, class := range classes {
		var keys []census.Key
		for _, k := range class.keys {
			asked := census.Key{Table: slices.Index(read, k.table)}
			for _, c := range k.columns {
				asked.Columns = append(asked.Columns, c.Path)
			}
			keys = append(keys, asked)
		}
		request.Keys = append(request.Keys, keys)
	}
	return request
}

var comparisons = map[string]string{
	"EqualTo": "=", "LessThan": "<", "LessThanOrEqual": "<=", "GreaterThan": ">", "GreaterThanOrEqual": ">=",
	"In": "in", "IsNull": "null", "IsNotNull": "null", "UnresolvedAttribute": "=",
	"StartsWith": "like", "EndsWith": "like", "Contains": "like",
}

var likeEscapes = strings.NewReplacer(`\`, `\\`, "%", `\%`, "_", `\_`)

// condition gives a test that the census refuses, if it is none of those that it knows.
func (m *maker) condition(t Test) census.Condition {
	c := census.Condition{Op: t.Op}
	for _, arg := range t.Args {
		c.Args = append(c.Args, m.condition(arg))
	}
	if t.Op != "" {
		return c
	}
	e := m.job.Expressions[t.Expression]
	if !e.Plain || len(m.columns[e.Columns[0]].At) > 0 || slices.Contains(e.Literals, nil) {
		return census.Condition{Op: e.Op}
	}
	c.Op, c.Column = comparisons[e.Op], m.columns[e.Columns[0]].Path
	for _, literal := range e.Literals {
		c.Values = append(c.Values, *literal)
	}
	switch e.Op {
	case "IsNotNull":
		return census.Condition{Op: "not", Args: []census.Condition{c}}
	case "UnresolvedAttribute":
		c.Values = []string{"true"}
	case "StartsWith":
		c.Values[0] = likeEscapes.Replace(c.Values[0]) + "%"
	case "EndsWith":
		c.Values[0] = "%" + likeEscapes.Replace(c.Values[0])
	case "Contains":
		c.Values[0] = "%" + likeEscapes.Replace(c.Values[0]) + "%"
	}
	return c
}
