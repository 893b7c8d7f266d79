package guard

import (
	"crypto/rand"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"skewlab/experiments/spec"
	"skewlab/internal/input"
	"skewlab/internal/sparkconf"
	"skewlab/internal/spelling"
	"skewlab/internal/sqltext"
)

// The places that statements name while Spark classes them. Nothing is there.
// No SQL can spell their names, so a path that is under them is under the real ones too.
var (
	RehearsalDataset = "file:///skewlab-rehearsal/" + rand.Text()
	RehearsalOutput  = "file:///skewlab-rehearsal/" + rand.Text()
)

// RehearsalHotKeys stands for ${hot_keys} before Spark has counted them.
const RehearsalHotKeys = "NULL /* hot keys */"

// Script is an arm's statements as they may run.
type Script struct {
	Statements []Statement
	Discarded  map[int]string // by statement, the write that its query has replaced
	Cleanup    []string       // statements that undo what outlives a trial
	OwnsTables bool           // it makes tables, in a catalog that ends with the launch
	HasResult  bool           // its timed part returns rows, or writes under ${output}
	// WritesElsewhere says that a timed statement writes where no check reads it back.
	WritesElsewhere bool
	// WriteClauses has the text of each discarded write without its query, such as INSERT INTO t.
	WriteClauses []string
	Notes        []string
	// The Delta and Iceberg tables that it reads; those of them that must not change; and those that it really writes.
	Lakes, Watched, Written []Lake
}

var (
	unresolved = regexp.MustCompile(`UNRESOLVED_COLUMN|TABLE_OR_VIEW_NOT_FOUND|UNRESOLVED_USING_COLUMN|` +
		`UNBOUND_SQL_PARAMETER|Table or view not found|Column '.*' does not exist`)
	missingTable = regexp.MustCompile("table or view `([^`]+)` cannot be found|Table or view not found: (\\w+)")
)

// CheckScript classes an arm's statements as Spark did, and refuses a script that may write or cannot run.
func (g Guard) CheckScript(arm *Arm) (Script, error) {
	script := Script{Statements: slices.Clone(arm.Statements), Discarded: map[int]string{}}
	scratch := scratch{arm: arm, script: &script, writable: map[string]bool{}}
	admitted := map[int]bool{}
	works := len(arm.Script) < len(arm.Statements)
	for i, fact := range arm.Script {
		s := &script.Statements[i]
		s.Query, s.Writes, s.Sets = fact.Kind == "query", fact.Kind == "write", fact.Key
		scratch.hasViews = scratch.hasViews || fact.Kind == "view" || fact.Kind == "cache"
		inBaseline := func(base Statement) bool { return base.SQL == s.SQL }
		switch {
		case fact.Kind == "":
			return Script{}, s.At.Errorf("Spark cannot parse the SQL of %s: %s", arm.Name, fact.Error)
		case unresolved.MatchString(fact.Error):
			return Script{}, s.At.Errorf("%s: %s%s", arm.Name, fact.Error, nearTable(arm, fact.Error))
		case strings.HasPrefix(fact.Key, "spark.") && !slices.ContainsFunc(arm.Base.Statements, inBaseline):
			// This SET is the arm's variable.
			if err := g.checkKnown(g.Spark, fact.Key, fact.Known, s.At); err != nil {
				return Script{}, err
			}
		case fact.Undo != "":
			script.Cleanup = append(script.Cleanup, fact.Undo)
		case fact.Kind != "write":
		case scratch.admit(fact):
			admitted[i] = true
		case g.changesCopy(fact):
			admitted[i], s.ChangesCopy = true, true
		case g.Workload.Writes == "allow":
			script.WritesElsewhere = script.WritesElsewhere || !s.Untimed
		case g.Workload.Redirects() && canRedirect(arm, i): // below, once all are classed
		case g.Workload.Writes == "discard" && fact.Query != "" && !s.Untimed:
			script.Discarded[i] = s.SQL
			s.SQL, s.Query, s.Writes = withReferences(fact.Query, arm), true, false
			script.WriteClauses = append(script.WriteClauses, cutOut(script.Discarded[i], s.SQL))
		default:
			return Script{}, g.refuseWrite(arm, *s, fact)
		}
		works = works || (!s.Untimed && (s.Query || fact.Kind == "write"))
	}
	if !works && len(arm.Script) > 0 {
		return Script{}, arm.Statements[0].At.Errorf(
			"the SQL of %s has no query, so there is nothing to measure; end it with a SELECT", arm.Name)
	}
	if g.Workload.Redirects() {
		if err := g.redirect(arm, &script, admitted); err != nil {
			return Script{}, err
		}
	}
	if err := g.holdLakes(arm, &script); err != nil {
		return Script{}, err
	}
	hasOutput := func(text string) bool { return strings.Contains(text, spec.OutputReference) }
	givesResult := func(s Statement) bool {
		return (s.Query || s.Redirect != nil || s.ChangesCopy) && !s.Untimed || hasOutput(s.SQL)
	}
	script.HasResult = g.Workload.IsApp() && g.Workload.Redirects() ||
		slices.ContainsFunc(arm.Arguments, hasOutput) || slices.ContainsFunc(script.Statements, givesResult)
	return script, nil
}

// cutOut gives the stretch of a write that its query lacks, in plain spacing.
func cutOut(write, query string) string {
	start := 0
	for start < min(len(query), len(write)) && write[start] == query[start] {
		start++
	}
	return strings.Join(strings.Fields(write[start:start+max(0, len(write)-len(query))]), " ")
}

// nearTable adds to Spark's word of a missing table the spelling meant.
func nearTable(arm *Arm, sparkError string) string {
	m := missingTable.FindStringSubmatch(sparkError)
	if m == nil || len(arm.Tables) == 0 {
		return ""
	}
	return "\nOf this experiment's tables, " + spelling.Suggest(m[1]+m[2], arm.Tables)
}

// withReferences puts back the references that the rehearsal had filled in.
func withReferences(sql string, arm *Arm) string {
	sql = strings.ReplaceAll(sql, RehearsalOutput, spec.OutputReference)
	sql = strings.ReplaceAll(sql, RehearsalHotKeys, spec.HotKeysReference)
	for _, t := range arm.generated() {
		sql = strings.ReplaceAll(sql, RehearsalDataset+"/"+t.Name, "${"+t.Name+"}")
	}
	return sql
}

// scratch follows what a script makes that is gone after its trial.
type scratch struct {
	arm      *Arm
	script   *Script
	writable map[string]bool // for each table that it has made, whether that lies under ${output}
	hasViews bool
}

var fileFormats = []string{"parquet", "orc", "json", "csv", "text", "avro"}

// admit reports whether a write touches nothing that outlives the trial, and keeps track of a table that it makes.
func (s *scratch) admit(fact StatementFact) bool {
	if len(fact.Targets) == 0 {
		return false
	}
	name, qualified := strings.CutPrefix(strings.ToLower(fact.Targets[0]), "default.")
	writable, made := s.writable[name]
	switch {
	case fact.Command == "InsertIntoDir":
		return !slices.ContainsFunc(fact.Targets, func(target string) bool { return !under(target, RehearsalOutput) })
	case !fact.PrivateCatalog || s.arm.choosesCatalog() || len(fact.Targets) > 1 || !sqltext.IsPlainName(name):
		return false
	case fact.Command == "CreateTable" || fact.Command == "CreateTableAsSelect":
		writable = under(fact.Location, RehearsalOutput)
		readOnly := fact.Command == "CreateTable" && under(fact.Location, RehearsalDataset)
		if made || !slices.Contains(fileFormats, strings.ToLower(fact.Provider)) || (!writable && !readOnly) {
			return false
		}
		s.writable[name], s.script.OwnsTables = writable, true
		s.script.Cleanup = append(s.script.Cleanup, "DROP TABLE IF EXISTS spark_catalog.default."+sqltext.QuoteName(name))
		return true
	case fact.Command == "InsertIntoStatement":
		// A view of the same name would take the rows, and a view can stand for the user's files.
		isView := slices.ContainsFunc(s.arm.Tables, func(table string) bool { return strings.EqualFold(table, name) })
		return writable && (qualified || (!isView && !s.hasViews))
	}
	return made && slices.Contains([]string{"AnalyzeTable", "AnalyzeColumn", "RepairTable"}, fact.Command)
}

// choosesCatalog reports whether an arm may have another catalog than the launch that classed its statements.
func (a *Arm) choosesCatalog() bool {
	return slices.ContainsFunc(a.Values.Under("spark."), func(setting *input.Node) bool {
		return sparkconf.ChoosesCatalog(setting.Key) && setting.Text != "in-memory"
	})
}

// under takes a location as Hadoop has resolved it.
func under(location, dir string) bool {
	uri, err := url.Parse(location)
	return err == nil && uri.Scheme == "file" && uri.Host+uri.RawQuery+uri.Fragment == "" &&
		strings.HasPrefix("file://"+path.Clean(uri.Path)+"/", dir+"/")
}

func (g Guard) refuseWrite(arm *Arm, s Statement, fact StatementFact) error {
	what := "is not known to be read-only"
	targets := slices.DeleteFunc(slices.Clone(fact.Targets), func(t string) bool { return t == "" })
	switch {
	case LeavesOutput(s.SQL):
		what = "would write to a path that leads out of ${output}"
	case len(targets) > 0:
		what = "would write to " + withReferences(strings.Join(targets, " and "), arm)
	}
	mend := "Write under ${output}, or set under `workload` one of `writes: redirect`, which sends it " +
		"to scratch, `writes: discard`, which times only its query, or `writes: allow`, which runs it as written"
	if g.Workload.Redirects() {
		mend = "Only a single INSERT or CREATE TABLE AS can be redirected, and a MERGE, UPDATE or DELETE " +
			"of a Delta or Iceberg table. Take this statement out, or allow its writes"
	}
	return s.At.Errorf("the SQL of %s %s, and a benchmark runs it many times:\n  %s\nNothing was run. %s",
		arm.Name, what, g.excerpt(s), mend)
}

var leavesOutput = regexp.MustCompile(`\$\{output\}([\w.#?-]|[^\s'",]*/\.\.($|[/\s'",]))`)

// LeavesOutput reports whether a text has a path that climbs out of ${output}, or only begins like it.
func LeavesOutput(text string) bool { return leavesOutput.MatchString(text) }
