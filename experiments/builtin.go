package experiments

import (
	"cmp"
	"errors"
	"regexp"
	"slices"

	"skewlab/experiments/cure"
	"skewlab/experiments/guard"
	"skewlab/experiments/spec"
	"skewlab/internal/sqltext"
)

var columnCall = regexp.MustCompile(`(?i)^\w+\((distinct )?(\*|\w+)\)( as \w+)?$`)

// addBuiltIn gives an arm the SQL of a join, aggregate, top_n or window workload, with its cure.
func (s *sqlWriter) addBuiltIn(arm *Arm) (err error) {
	w, v := s.workload, arm.values
	defer func() {
		if refusal, ok := errors.AsType[*cure.Error](err); ok {
			err = cmp.Or(v.Get(refusal.About), w.Node.At(refusal.About)).Errorf("%v", refusal)
		}
	}()
	c := cureOf(v)
	if err := c.Check(); err != nil {
		return err
	}
	expressions, at := slices.Concat(w.Select, w.Compute), cmp.Or(w.Node.Get("compute"), w.Node.Get("select"))
	for i, text := range expressions {
		if expressions[i], err = s.fill(sqltext.WithPlainSpaces(text), at, arm); err != nil {
			return err
		}
	}
	arm.usesSalt = true
	arm.pending = slices.ContainsFunc(arm.Tables, func(t Table) bool { return t.Columns == nil })
	if arm.pending {
		return nil
	}
	left, right, err := s.relations(arm)
	if err != nil {
		return err
	}
	query, err := builtInSQL(w, c, unmasked(left), unmasked(right), expressions)
	if err != nil {
		return err
	}
	s.notes = append(s.notes, query.Notes...)
	masked, err := builtInSQL(w, c, left, right, expressions)
	arm.maskedSQL = masked.SQL

	// An aggregate of plain columns is checked here; other expressions only by Spark, and they may be random.
	isOther := func(call string) bool { return !columnCall.MatchString(call) }
	arm.Repeatable = at == nil || w.Kind == "aggregate" && !slices.ContainsFunc(expressions, isOther)
	if arm.Repeatable {
		at = nil
	}
	arm.Statements = append(arm.Statements, guard.Statement{SQL: query.SQL, Query: true, At: at})
	arm.templates = append(arm.templates, "")
	return err
}

func builtInSQL(w *spec.Workload, c cure.Cure, left, right cure.Relation, expressions []string) (cure.Query, error) {
	switch w.Kind {
	case "join":
		return c.Join(cmp.Or(w.Type, "inner"), left, right, expressions)
	case "aggregate":
		return c.Aggregate(left, expressions)
	case "top_n":
		return c.TopN(left, w.OrderBy, int64(cmp.Or(w.N, 10)))
	}
	return c.Window(left, expressions, w.OrderBy)
}

// relations finds the workload's `table`, or the two sides of its join, whose size it gives the arm.
func (s *sqlWriter) relations(arm *Arm) (left, right cure.Relation, err error) {
	w := s.workload
	if w.Kind != "join" {
		left, err = keyedTable(w, arm.Tables)
		return left, right, err
	}
	rightKey, rightKeyAt := w.Key, w.Node.At("key")
	if w.RightKey != nil {
		rightKey, rightKeyAt = w.RightKey, w.Node.At("right_key")
	}
	if len(rightKey) != len(w.Key) {
		return left, right, rightKeyAt.Errorf("right_key has %d columns and key has %d; list them in pairs",
			len(rightKey), len(w.Key))
	}
	leftTable, noLeft := findTable(arm.Tables, w.Left, w.Node.At("left"))
	left, noLeftKey := leftTable.relation(w.Key, w.Node.At("key"))
	rightTable, noRight := findTable(arm.Tables, w.Right, w.Node.At("right"))
	right, noRightKey := rightTable.relation(rightKey, rightKeyAt)
	if err := cmp.Or(noLeft, noLeftKey, noRight, noRightKey); err != nil {
		return left, right, err
	}
	estimate := s.joins.of(leftTable, rightTable, left, right)
	arm.OutputRows, err = outputRows(w, estimate, left, right)
	return left, right, err
}

// keyedTable finds the workload's `table` and its `key`. The key is nil until Spark has read the table.
func keyedTable(w *spec.Workload, tables []Table) (cure.Relation, error) {
	table, err := findTable(tables, w.Table, w.Node.At("table"))
	if err != nil || table.Columns == nil {
		return cure.Relation{}, err
	}
	return table.relation(w.Key, w.Node.At("key"))
}
