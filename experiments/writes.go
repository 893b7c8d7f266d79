package experiments

import (
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
)

var unresolved = regexp.MustCompile(`UNRESOLVED_COLUMN|TABLE_OR_VIEW_NOT_FOUND|UNRESOLVED_USING_COLUMN|Table or view not found|Column '.*' does not exist`)

// applyScriptFacts marks an arm's queries, and refuses a script that may write or cannot run.
func (b *builder) applyScriptFacts(arm *Arm) error {
	facts := b.facts.Scripts[arm.Label()]
	scratch := scratch{arm: arm, writable: map[string]bool{}}
	works := len(facts) < len(arm.Statements)
	for j, fact := range facts {
		s := &arm.Statements[j]
		s.Query, s.sets = fact.Kind == "query", fact.Key
		scratch.hasViews = scratch.hasViews || fact.Kind == "view" || fact.Kind == "cache"
		switch {
		case fact.Kind == "":
			return s.at.Errorf("Spark cannot parse the SQL of %s: %s", arm.Name, b.Hide(fact.Error))
		case unresolved.MatchString(fact.Error):
			return s.at.Errorf("%s: %s%s", arm.Name, b.Hide(fact.Error), nearTable(arm, fact.Error))
		case strings.HasPrefix(fact.Key, "spark.") && !slices.ContainsFunc(arm.Base.Statements, func(base Statement) bool { return base.SQL == s.SQL }):
			// This SET is the arm's variable.
			if err := b.checkKnown(b.facts, fact.Key, fact.Known, s.at); err != nil {
				return err
			}
		case fact.Undo != "":
			arm.Cleanup = append(arm.Cleanup, fact.Undo)
		case fact.Kind != "write", scratch.holds(fact), b.Workload.Writes == "allow":
		case b.Workload.Writes == "discard" && fact.Query != "" && !s.Untimed:
			s.SQL, s.Query = unfill(fact.Query, arm), true
		default:
			return b.refuseWrite(arm, s, fact)
		}
		works = works || (!s.Untimed && (s.Query || fact.Kind == "write"))
	}
	if !works && len(facts) > 0 {
		return arm.Statements[0].at.Errorf("the SQL of %s has no query, so there is nothing to measure; end it with a SELECT", arm.Name)
	}
	return nil
}

// unfill puts back the references that the rehearsal had filled in.
func unfill(sql string, arm *Arm) string {
	sql = strings.ReplaceAll(sql, Rehearsal.Fill(outputReference, arm), outputReference)
	sql = strings.ReplaceAll(sql, Rehearsal.hotKeys, hotKeysReference)
	for _, t := range arm.Tables {
		if t.Source == nil {
			sql = strings.ReplaceAll(sql, Rehearsal.Location(t), "${"+t.Name+"}")
		}
	}
	return sql
}

// scratch follows what a script makes that is gone after its trial.
type scratch struct {
	arm      *Arm
	writable map[string]bool // for each table that it has made, whether that lies under ${output}
	hasViews bool
}

var fileFormats = []string{"parquet", "orc", "json", "csv", "text", "avro"}

// holds reports whether a write touches nothing that outlives the trial.
func (s *scratch) holds(fact StatementFact) bool {
	if len(fact.Targets) == 0 {
		return false
	}
	name, qualified := strings.CutPrefix(strings.ToLower(fact.Targets[0]), "default.")
	writable, made := s.writable[name]
	switch {
	case fact.Command == "InsertIntoDir":
		return !slices.ContainsFunc(fact.Targets, func(target string) bool { return !under(target, Rehearsal.Output) })
	case !fact.PrivateCatalog || s.arm.choosesCatalog() || len(fact.Targets) > 1 || !isPlainName(name):
		return false
	case fact.Command == "CreateTable" || fact.Command == "CreateTableAsSelect":
		writable = under(fact.Location, Rehearsal.Output)
		readOnly := fact.Command == "CreateTable" && under(fact.Location, Rehearsal.Dataset)
		if made || !slices.Contains(fileFormats, strings.ToLower(fact.Provider)) || (!writable && !readOnly) {
			return false
		}
		s.writable[name], s.arm.OwnsTables = writable, true
		s.arm.Cleanup = append(s.arm.Cleanup, "DROP TABLE IF EXISTS spark_catalog.default."+QuoteName(name))
		return true
	case fact.Command == "InsertIntoStatement":
		// A view of the same name would take the rows, and a view can stand for the user's files.
		_, err := findTable(s.arm.Tables, name, nil)
		return writable && (qualified || (err != nil && !s.hasViews))
	}
	return made && slices.Contains([]string{"AnalyzeTable", "AnalyzeColumn", "RepairTable"}, fact.Command)
}

// choosesCatalog reports whether an arm may have another catalog than the launch that classed its statements.
func (a *Arm) choosesCatalog() bool {
	for key, value := range a.settings {
		if matches(key, "spark.sql.catalog*", "spark.sql.defaultCatalog") && value != "in-memory" {
			return true
		}
	}
	return false
}

func under(location, dir string) bool {
	uri, err := url.Parse(location)
	return err == nil && uri.Scheme == "file" && strings.HasPrefix("file://"+path.Clean(uri.Path)+"/", dir+"/")
}

func (b *builder) refuseWrite(arm *Arm, s *Statement, fact StatementFact) error {
	what := "is not known to be read-only"
	if targets := slices.DeleteFunc(slices.Clone(fact.Targets), func(t string) bool { return t == "" }); len(targets) > 0 {
		what = "would write to " + strings.Join(targets, " and ")
	}
	return s.at.Errorf("the SQL of %s %s, and a benchmark runs it many times:\n  %s\nNothing was run. Write under ${output}, "+
		"or set under `workload` either `writes: discard`, which times only the query inside a single INSERT or CREATE TABLE AS, "+
		"or `writes: allow`, which runs it as written", arm.Name, what, excerpt(b.Hide(s.SQL)))
}

// ResultIsOutput reports whether what an arm leaves under ${output} is its result, and no step on the way to one.
func (a *Arm) ResultIsOutput() bool {
	if n := len(a.Statements); n > 0 && a.Statements[n-1].Query {
		return false
	}
	return slices.ContainsFunc(slices.Concat(a.Arguments, each(a.Statements, func(s Statement) string { return s.SQL })),
		func(text string) bool { return strings.Contains(text, outputReference) })
}

func (a *Arm) hasResult() bool {
	return a.ResultIsOutput() || slices.ContainsFunc(a.Statements, func(s Statement) bool { return s.Query && !s.Untimed })
}
