package cure

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"skewlab/internal/sqltext"
)

// rebalance is for a write alone, and is no value of the variable `strategy`.
const rebalance = "rebalance"

// The cures that need no factor.
var (
	Broadcast   = Cure{Strategy: broadcast}
	Isolate     = Cure{Strategy: isolate}
	SpreadNulls = Cure{Strategy: spreadNulls}
	Rebalance   = Cure{Strategy: rebalance}
)

var inexact = regexp.MustCompile(`^(float|double)$|<`)

// Splice cures one site of a user's SQL, and changes nothing else in the text.
// With except, it may write `* EXCEPT`, which Spark has from 4.0.
func (c Cure) Splice(sql string, site Site, except bool) (string, error) {
	s := &splice{Cure: c, Site: site, sql: sql, code: sqltext.Code(sql), except: except}
	if err := c.Check(); err != nil {
		return "", err
	}
	if why := obstacles[site.Obstacle]; why != "" {
		return "", s.refuse("%s", why)
	}
	namesKeys := c.Strategy == isolate || c.Salt > 1 && !c.AllKeys
	if i := slices.IndexFunc(site.Keys, func(k Pair) bool { return inexact.MatchString(k.Left.Type) }); i >= 0 && namesKeys {
		return "", s.refuse("a key of type %s cannot be named exactly; try salt with `salt_keys: all`", site.Keys[i].Left.Type)
	}
	if err := s.findSelect(); err != nil {
		return "", err
	}
	var err error
	switch site.Kind {
	case "join":
		err = s.cureJoin()
	case "aggregate":
		err = s.aggregate()
	default:
		s.hint(strings.TrimSuffix("REBALANCE("+commas(each(site.Uses, Field.sql))+")", "()"))
		s.note(s.code[s.first].Start, "the rows are shared out evenly before they are written")
	}
	if err := cmp.Or(err, s.badStar); err != nil {
		return "", err
	}
	return sqltext.Apply(sql, s.edits...), nil
}

// splice is one cure while it is written.
type splice struct {
	Cure
	Site
	sql    string
	code   []sqltext.Token
	except bool
	// The SELECT that holds the site: its first token, its FROM, and the token after it.
	first, from, end int
	edits            []sqltext.Edit
	badStar          error
}

func (s *splice) refuse(format string, args ...any) error {
	about := "strategy"
	if s.Salt > 1 {
		about = "salt"
	}
	return refuse(about, "%s: "+format, append([]any{cmp.Or(s.Strategy, about)}, args...)...)
}

func (s *splice) is(i int, texts ...string) bool {
	return i >= 0 && i < len(s.code) && slices.ContainsFunc(texts, s.code[i].Is)
}

// closing finds the bracket that closes the one at i.
func (s *splice) closing(i int) int {
	for depth := 0; i < len(s.code); i++ {
		if depth += bracket(s.code[i]); depth <= 0 {
			break
		}
	}
	return i
}

func bracket(t sqltext.Token) int {
	return map[string]int{"(": 1, ")": -1}[t.Text]
}

// findSelect goes by brackets and keywords, since Spark keeps no span of a whole SELECT.
func (s *splice) findSelect() error {
	start := cmp.Or(s.From, s.At).Start
	s.first = sqltext.TokenAt(s.code, start)
	for depth := 0; s.first >= 0 && !s.is(s.first, ";") && (depth > 0 || !s.is(s.first, "SELECT")); s.first-- {
		depth = max(0, depth-bracket(s.code[s.first]))
	}
	if !s.is(s.first, "SELECT") {
		return s.refuse("its query does not start with SELECT")
	}
	for s.end = s.first + 1; s.end < len(s.code); s.end++ {
		switch i := s.end; {
		case s.is(i, "("):
			s.end = s.closing(i)
		case s.is(i-1, "."):
		case s.is(i, "FROM") && s.from == 0 && !s.is(i-1, "DISTINCT"):
			s.from = i
		case s.is(i, "PIVOT", "UNPIVOT") && s.from > 0, s.is(i, "|") && s.is(i+1, ">"):
			return s.refuse("a pivot or a pipe takes every column of its FROM, and would take the cure's too")
		case s.is(i, ")", ";", "UNION", "INTERSECT", "MINUS", "INSERT"), s.is(i, "EXCEPT") && !s.is(i-1, "*"):
			return s.checkHolds(start)
		}
	}
	return s.checkHolds(start)
}

func (s *splice) checkHolds(offset int) error {
	if s.Kind != "write" && (s.from == 0 || sqltext.TokenAt(s.code, offset) >= s.end) {
		return s.refuse("its query does not start with SELECT")
	}
	return nil
}

// own calls visit for the tokens of the SELECT from one on, but for those of its subqueries. It goes on after
// the token that visit returns.
func (s *splice) own(from, to int, visit func(i int) int) {
	for i := from; i < to; i++ {
		if s.is(i, "(") && s.is(i+1, "SELECT", "WITH") {
			i = s.closing(i)
		} else {
			i = visit(i)
		}
	}
}

// balanced widens a span to the brackets that it lacks: Spark's spans leave out those around a part.
func balanced(sql string, span sqltext.Span) sqltext.Span {
	code := sqltext.Code(sql)
	first, end := sqltext.TokenAt(code, span.Start), sqltext.TokenAt(code, span.End)
	depth, lowest := 0, 0
	for _, t := range code[first:end] {
		depth += bracket(t)
		lowest = min(lowest, depth)
	}
	if first == end {
		return span
	}
	return sqltext.Span{Start: code[max(first+lowest, 0)].Start, End: code[min(end+depth-lowest, len(code))-1].End()}
}

func (s *splice) insert(at int, text string) { s.edits = append(s.edits, sqltext.Insert(at, text)) }

func (s *splice) hint(text string) { s.insert(s.code[s.first].End(), " /*+ "+text+" */") }

// note comes before any other edit at its place.
func (s *splice) note(at int, comment string) {
	s.edits = slices.Insert(s.edits, 0, sqltext.Note(s.sql, at, comment))
}

// margin is the indentation of an offset's line.
func (s *splice) margin(offset int) string {
	line := s.sql[strings.LastIndexAny(s.sql[:offset], "\r\n")+1:]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

// unused gives a name that neither the text nor the site's columns have.
func (s *splice) unused(name string) string {
	fields := s.Fields
	for _, in := range s.Inputs {
		fields = slices.Concat(fields, in.Fields)
	}
	inText := func(t sqltext.Token) bool { return strings.EqualFold(strings.Trim(t.Text, "`"), name) }
	for slices.ContainsFunc(s.code, inText) || slices.ContainsFunc(fields, func(f Field) bool { return strings.EqualFold(f.Name, name) }) {
		name += "_"
	}
	return name
}

// hideFromStars keeps new columns out of the SELECT's `*`, and out of `alias.*` for these inputs.
func (s *splice) hideFromStars(columns []string, inputs ...Input) {
	s.own(s.first+1, s.end, func(i int) int {
		inCount := s.is(i-1, "(") && s.is(i-2, "count") && s.is(i+1, ")")
		if !s.is(i, "*") || !s.is(i-1, "SELECT", "DISTINCT", "ALL", ",", "(", ".") || inCount {
			return i
		}
		star, fields := sqltext.Span{Start: s.code[i].Start, End: s.code[i].End()}, s.Fields
		if s.is(i-1, ".") {
			alias, _ := sqltext.UnquoteName(s.code[i-2].Text)
			n := slices.IndexFunc(inputs, func(in Input) bool { return strings.EqualFold(in.Alias, alias) })
			if n < 0 {
				return i
			}
			star.Start, fields = s.code[i-2].Start, inputs[n].Fields
		}
		switch {
		case s.is(i+1, "EXCEPT") && s.is(i+2, "("):
			s.insert(s.code[i+2].End(), commas(columns)+", ")
		case s.except:
			s.insert(star.End, " EXCEPT ("+commas(columns)+")")
		case s.is(i-1, ".") && slices.ContainsFunc(s.code[s.from:s.end], mergesColumns):
			s.badStar = s.refuse("USING moves the columns of %s, which this Spark needs spelt out; name them", star.Of(s.sql))
		default:
			s.edits = append(s.edits, sqltext.Edit{Span: star, Text: commas(each(fields, Field.sql))})
		}
		return i
	})
}

func mergesColumns(t sqltext.Token) bool { return t.Is("USING") || t.Is("NATURAL") }
