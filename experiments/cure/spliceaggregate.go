package cure

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"skewlab/internal/spelling"
	"skewlab/internal/sqltext"
)

// call is a call of an aggregate function in the user's text.
type call struct {
	aggregation
	at       sqltext.Span
	distinct bool
	filter   string // its FILTER clause
}

var joinHint = regexp.MustCompile(`(?i)^/\*\+.*(BROADCAST|MAPJOIN|MERGE|SHUFFLE_)`)

// aggregate puts FROM and WHERE in a subquery that aggregates by key and salt. The user's SELECT then joins the parts.
func (s *splice) aggregate() error {
	if err := s.checkForGroups("aggregate"); err != nil {
		return err
	}
	if s.Salt <= 1 {
		return s.refuse("only a join has a strategy")
	}
	calls, err := s.calls()
	if err != nil {
		return err
	}
	var key []Column
	var picked []int
	for i, k := range s.Keys {
		if k.Left.Plain {
			k.Left.At = sqltext.Span{} // it may be a place in the select list, or an alias
		}
		key, picked = append(key, k.Left.column(s.sql)), append(picked, i)
	}
	r := s.relation("", 0, key, picked, s.Fields)
	r.Name = "in this aggregate"
	groups, hash := each(s.Uses, Field.sql), hashOf(r.Columns, s.Salt)

	// Counts of distinct values add up if each value has one salt in each group. Else the values go to the second phase.
	var counted []string
	addsUp := !slices.ContainsFunc(s.Keys, func(k Pair) bool { return !k.Left.Plain })
	for _, c := range calls {
		if c.distinct && !slices.Contains(counted, c.argument) {
			counted = append(counted, c.argument)
		}
		addsUp = addsUp && (!c.distinct || c.function == "count_distinct" && len(counted) == 1)
	}
	if len(counted) > 0 {
		hash = hashOfValues(commas(counted), s.Salt)
	}
	salt, _, err := s.saltFor(r, hash, true)
	if err != nil {
		return err
	}
	var parts []string
	part := func(value string) string {
		if !slices.Contains(parts, value) {
			parts = append(parts, value)
		}
		return s.unused(fmt.Sprintf("part%d", slices.Index(parts, value)+1))
	}
	for _, c := range calls {
		second := strings.TrimSuffix(c.function, "_distinct") + "(DISTINCT %s)"
		if c.distinct && !addsUp {
			if c.filter != "" || len(items(c.argument)) > 1 {
				return s.refuse("two phases cannot compute %s beside its other aggregates", c.at.Of(s.sql))
			}
			groups, second = append(groups, c.argument), fmt.Sprintf(second, part(c.argument))
		} else {
			first, _, err := c.phases("", "")
			if err != nil {
				return s.refuse("%v", err)
			}
			_, second, _ = c.phases(part(first[0]+c.filter), part(first[len(first)-1]+c.filter))
			second = "(" + second + ")"
			if !strings.Contains(second, " / ") {
				second = second[1 : len(second)-1]
			}
		}
		s.edits = append(s.edits, sqltext.Edit{Span: c.at, Text: second})
	}
	if err := s.keepNames(calls); err != nil {
		return err
	}
	columns := s.keyColumns(calls)
	for _, value := range parts {
		columns = append(columns, value+" AS "+part(value))
	}
	hints := ""
	for t := range sqltext.Tokens(s.sql[s.code[s.first].End():s.code[s.first+1].Start]) {
		if joinHint.MatchString(t.Text) { // a hint does not reach into a subquery
			hints += t.Text + " "
		}
	}
	from := s.code[s.from].Start
	margin := s.margin(from)
	s.insert(from, "FROM (\n"+margin+"SELECT "+hints+commas(columns)+"\n"+margin)
	s.insert(s.At.Start, "GROUP BY "+commas(append(groups, salt))+"\n"+margin+")\n"+margin)
	s.note(from, fmt.Sprintf("%s of %s are first aggregated over %d salts", s.whichKeys(), list(key), s.Salt))
	return nil
}

// items cuts a list at its outermost commas.
func items(text string) []string {
	items, depth := []string{""}, 0
	for t := range sqltext.Tokens(text) {
		if depth += bracket(t); depth == 0 && t.Is(",") {
			items = append(items, "")
		} else {
			items[len(items)-1] += t.Text
		}
	}
	return items
}

// calls finds those of the select list, HAVING and ORDER BY. Spark keeps only one of the calls that are alike.
func (s *splice) calls() (calls []call, err error) {
	for _, c := range s.Calls {
		if !slices.Contains(aggregateFunctions, c.Name) {
			return nil, s.refuse("%s cannot be computed in two phases; %s", c.Name, spelling.Suggest(c.Name, aggregateFunctions))
		}
	}
	types := map[string]string{}
	visit := func(i int) int {
		if s.is(i, "*") && s.is(i-1, "SELECT", "DISTINCT", ",", ".") {
			err = s.refuse("it selects a star; name the columns")
		}
		if !s.is(i, aggregateFunctions...) || !s.is(i+1, "(") || s.is(i-1, ".") {
			return i
		}
		end := s.closing(i + 1)
		c, last := call{distinct: s.is(i+2, "DISTINCT")}, end
		if s.is(end+1, "FILTER") {
			last = s.closing(end + 2)
			c.filter = s.sql[s.code[end].End():s.code[last].End()]
		}
		if s.is(last+1, "OVER") { // a window's, which may take an aggregate
			return i
		}
		if s.is(last+1, "IGNORE", "RESPECT", "WITHIN") {
			err = s.refuse("%s has a clause that two phases cannot keep", s.code[i].Text)
		}
		first := i + 2
		if s.is(first, "DISTINCT", "ALL") {
			first++
		}
		c.at = sqltext.Span{Start: s.code[i].Start, End: s.code[last].End()}
		c.function, c.argument = strings.ToLower(s.code[i].Text), s.sql[s.code[first].Start:s.code[end-1].End()]
		if c.distinct && c.function == "count" {
			c.function = "count_distinct"
		}
		if n := slices.IndexFunc(s.Calls, func(o Operand) bool { return o.At.Start == c.at.Start }); n >= 0 {
			types[words(c.argument)] = s.Calls[n].Type
		}
		calls = append(calls, c)
		return last
	}
	s.outer(visit)
	for i, c := range calls {
		kind := types[words(c.argument)]
		if (c.function == "sum" || c.function == "avg") && (kind == "" || strings.Contains(kind, "interval")) {
			return nil, s.refuse("two phases could change the type of %s; spell it as the select list does", c.at.Of(s.sql))
		}
		calls[i].column = &Column{Type: kind}
	}
	return calls, err
}

// words spells an expression in one way.
func words(expression string) string {
	return strings.ToLower(strings.Join(each(sqltext.Code(expression), func(t sqltext.Token) string { return t.Text }), " "))
}

// keepNames gives a rewritten column without AS the name that Spark made of its old text.
func (s *splice) keepNames(calls []call) error {
	for _, item := range s.Unnamed {
		if !slices.ContainsFunc(calls, func(c call) bool { return item.At.Holds(c.at) }) {
			continue
		}
		if item.Name == "" {
			return s.refuse("the column %s would get another name; give it one with AS", sqltext.Excerpt(item.At.Of(s.sql)))
		}
		end := sqltext.TokenAt(s.code, item.At.End)
		for s.is(end, ")") {
			end++
		}
		s.insert(s.code[end-1].End(), " AS "+sqltext.QuoteName(item.Name))
	}
	return nil
}

// keyColumns lists the keys' columns for the subquery, and takes their tables' names out of the SELECT around it.
// A column gets another name where its own would then mean something else.
func (s *splice) keyColumns(calls []call) (columns []string) {
	for _, f := range s.Uses {
		name, shared := f.quoted(), (Field{Column: f.Column}).ambiguousIn(s.Uses)
		if !shared {
			columns = append(columns, f.sql())
		}
		s.own(s.first+1, s.from, func(i int) int {
			shared = shared || s.is(i, "AS") && s.isName(i+1, f.Name)
			return i
		})
		if shared {
			name = sqltext.QuoteName(s.unused(f.Of + "_" + f.Name))
			columns = append(columns, f.sql()+" AS "+name)
		}
		depth := 0
		s.outer(func(i int) int {
			depth += bracket(s.code[i])
			if !s.isName(i, f.Name) || !s.is(i-1, ".") || !s.isName(i-2, f.Of) {
				return i
			}
			first := i - 2
			for s.is(first-1, ".") {
				first -= 2
			}
			edit := sqltext.Edit{Span: sqltext.Span{Start: s.code[first].Start, End: s.code[i].End()}, Text: name}
			if shared && depth == 0 && i < s.from && s.is(first-1, "SELECT", "DISTINCT", ",") && s.is(i+1, ",", "FROM") {
				edit.Text += " AS " + s.code[i].Text
			}
			if !slices.ContainsFunc(calls, func(c call) bool { return c.at.Holds(edit.Span) }) {
				s.edits = append(s.edits, edit)
			}
			return i
		})
	}
	return columns
}

// outer visits the select list, and all from GROUP BY on.
func (s *splice) outer(visit func(i int) int) {
	s.own(s.first+1, s.from, visit)
	s.own(sqltext.TokenAt(s.code, s.At.Start), s.end, visit)
}

func (s *splice) isName(i int, name string) bool {
	return i >= 0 && i < len(s.code) && strings.EqualFold(strings.Trim(s.code[i].Text, "`"), name)
}
