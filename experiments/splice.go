package experiments

import (
	"cmp"
	"slices"
	"strconv"

	"skewlab/experiments/cure"
	"skewlab/experiments/guard"
	"skewlab/experiments/spec"
	"skewlab/internal/format"
	"skewlab/internal/input"
	"skewlab/internal/sparkconf"
	"skewlab/internal/sqltext"
)

// Survey is what Spark found in the timed statements of a user's script. It holds their hot keys.
type Survey struct {
	Statements []string    `json:"statements"` // as they ran
	Sites      []cure.Site `json:"sites"`
}

// In gives the sites as they stand in the script that the statements came from.
func (s Survey) In(script string) []cure.Site {
	pieces, sites := sqltext.Split(script), slices.Clone(s.Sites)
	for i, site := range sites {
		piece := sqltext.Piece{SQL: script}
		if len(pieces) == len(s.Statements) { // else a parameter holds whole statements
			piece = pieces[site.Statement]
		}
		move := sqltext.Align(s.Statements[site.Statement], piece.SQL)
		sites[i] = site.Moved(func(span sqltext.Span) (sqltext.Span, bool) {
			moved, exact := move(span)
			if moved.End > 0 {
				moved.Start, moved.End = moved.Start+piece.Start, moved.End+piece.Start
			}
			return moved, exact
		})
	}
	return sites
}

// HasExcept reports whether a Spark reads `* EXCEPT`.
func HasExcept(version string) bool { return sparkconf.Settings{Version: version}.Since(4, 0) }

// Surveys gives an arm for each script whose cures wait for a Survey, by its key in Facts.Surveys.
func (p *Plan) Surveys() map[string]*Arm {
	arms := map[string]*Arm{}
	for _, arm := range slices.Backward(p.Arms) {
		if arm.surveyKey != "" && arm.pending {
			arms[arm.surveyKey] = arm
		}
	}
	return arms
}

func cureOf(v spec.Values) cure.Cure {
	return cure.Cure{Salt: v.Salt(), AllKeys: v.Text("salt_keys") == "all", Strategy: v.Text("strategy")}
}

// splice puts an arm's cure into the user's SQL, or has the arm wait for a survey. SQL with ${salt} has its own salt.
func splice(w *spec.Workload, arm *Arm, facts *Facts) error {
	c := cureOf(arm.values)
	if arm.usesSalt {
		c.Salt = 1
	}
	if w.Kind != "sql" || c.Salt <= 1 && c.Strategy == "" {
		return nil
	}
	if err := c.Check(); err != nil {
		return arm.values.Get("strategy").Errorf("%v", err)
	}
	arm.surveyKey, arm.usesSalt = arm.Data+arm.Script(), true
	survey, known := Survey{}, false
	if facts != nil {
		survey, known = facts.Surveys[arm.surveyKey]
	}
	if arm.pending = !known; arm.pending {
		return nil
	}
	script, except := arm.source.Text, HasExcept(facts.of(arm.Spark).Version)
	sites := survey.In(script)
	chosen, err := chooseSite(w, c, script, sites)
	if err != nil {
		return err
	}
	site := survey.Sites[chosen]
	i := site.Statement + slices.IndexFunc(arm.Statements, func(s guard.Statement) bool { return !s.Untimed })
	arm.cured, err = c.Splice(script, sites[chosen], except)
	discarded := arm.discarded[i]
	for _, text := range []*string{&arm.Statements[i].SQL, &arm.templates[i], &discarded} {
		if *text != "" && err == nil {
			*text, err = c.Splice(*text, site.Moved(sqltext.Align(survey.Statements[site.Statement], *text)), except)
		}
	}
	if discarded != "" {
		arm.discarded[i] = discarded
	}
	if err != nil {
		at := lineOf(arm.source, sqltext.LineAt(script, sites[chosen].At.Start)-1)
		return at.Errorf("%s cannot cure this %s. %v", arm.Label(), site.Kind, err)
	}
	return nil
}

// lineOf is the place of a script's line, counted from 0.
func lineOf(source *input.Node, line int) *input.Node {
	at := &input.Node{File: source.File, Line: source.Line + line}
	if source.Block {
		at.Line++
	}
	return at
}

// chooseSite takes the most skewed of the sites on the line `at`, or of all.
func chooseSite(w *spec.Workload, c cure.Cure, script string, sites []cure.Site) (int, error) {
	var lines []string
	var open []int
	for i, s := range sites {
		if s.Kind == "write" || s.Kind == "aggregate" && c.Strategy != "" && w.At == 0 {
			continue
		}
		first, last := sqltext.LineAt(script, s.At.Start), sqltext.LineAt(script, s.At.End)
		lines = append(lines, strconv.Itoa(first))
		if w.At == 0 || first <= int(w.At) && int(w.At) <= last {
			open = append(open, i)
		}
	}
	switch {
	case lines == nil:
		return 0, w.Node.Errorf("the SQL has no join, nor a GROUP BY to salt; " +
			"for other queries, write the cure yourself with ${salt}")
	case open == nil:
		return 0, w.Node.At("at").Errorf("line %d of the SQL has no join or GROUP BY; these lines have: %s",
			w.At, format.List(slices.Compact(lines), 20))
	}
	harm := func(s cure.Site) float64 {
		if !s.Hurts() { // any skew that does comes first
			return s.Share() / 1000
		}
		return s.Share()
	}
	return slices.MaxFunc(open, func(a, b int) int { return cmp.Compare(harm(sites[a]), harm(sites[b])) }), nil
}
