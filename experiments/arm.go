package experiments

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"skewlab/experiments/guard"
	"skewlab/experiments/spec"
	"skewlab/generator/dataset"
	"skewlab/internal/input"
	"skewlab/internal/secret"
	"skewlab/results"
)

// Arm is an arm with all that a launch needs of it. The embedded record holds no secret.
type Arm struct {
	results.Arm
	// ID is how launches refer to it: its place among a run's arms, which only ever grow at their end.
	ID         int
	AtStart    map[string]string // settings that go to spark-submit
	AtRuntime  map[string]string // settings that the driver applies before each step
	Dataset    *dataset.Dataset
	Tables     []Table
	Statements []guard.Statement
	Cleanup    []string     // statements that undo what outlives a trial
	OwnsTables bool         // its script makes tables, which is safe only in a catalog that ends with the launch
	Watched    []guard.Lake // tables that it reads as they are, so that none may change
	Program    string       // an application's file
	Arguments  []string     // of an application
	Spark      string       // its spark_version, or "" for the Spark that is found
	Base       *Arm         // its cell's baseline

	values       spec.Values
	at           *input.Node       // where its variable's value was written
	own          map[string]string // its settings, without the cluster's and production's
	usesSalt     bool
	hotKeys      string         // what ${hot_keys} stands for
	pending      bool           // its SQL waits for Spark to read the tables
	templates    []string       // each statement with its parameters left in it, or ""
	discarded    map[int]string // by statement, the write of which only the query is timed
	writeClauses []string       // of those writes, what is not their query
	source       *input.Node    // the user's timed script
	cured        string         // that script with the arm's cure, where skewlab spliced one in
	surveyKey    string         // set if its cure waits for a survey, or came of one
	maskedSQL    string         // its last statement without the user's hot keys, where skewlab wrote that
}

// AllSettings returns every setting that skewlab gives the arm, secrets too.
func (a *Arm) AllSettings() map[string]string {
	all := maps.Clone(a.AtStart)
	maps.Copy(all, a.AtRuntime)
	return all
}

// Label is the arm's name, with its cell.
func (a *Arm) Label() string {
	if len(a.Cell) == 0 {
		return a.Name
	}
	return fmt.Sprintf("%s [%s]", a.Name, a.Cell)
}

func (a *Arm) hasOwnSQL() bool {
	return slices.ContainsFunc(a.Statements, func(s guard.Statement) bool { return s.At != nil })
}

// Script is the arm's SQL as it runs, with the user's keys and secrets.
func (a *Arm) Script() string {
	var script strings.Builder
	for i, s := range a.Statements {
		if s.Untimed || a.cured == "" {
			script.WriteString(cmp.Or(a.wholeWrite(i), s.SQL) + "\n;\n")
		}
	}
	return strings.ReplaceAll(script.String()+a.cured, spec.HotKeysReference, a.hotKeys)
}

// wholeWrite is what to paste in the place of a statement whose write was discarded, and else "".
func (a *Arm) wholeWrite(statement int) string {
	write, discarded := a.discarded[statement]
	if !discarded {
		return ""
	}
	var comments strings.Builder
	comments.WriteString("-- The write was not timed, only its query.\n")
	template := a.templates[statement]
	for _, param := range a.values.Under(spec.ParamPrefix) {
		name := strings.TrimPrefix(param.Key, spec.ParamPrefix)
		if strings.Contains(template, "${"+name+"}") || strings.Contains(template, "${"+param.Key+"}") {
			fmt.Fprintf(&comments, "-- Measured with %s = %s\n", name, strings.Join(strings.Fields(param.Text), " "))
		}
	}
	return comments.String() + cmp.Or(template, write)
}

// record gives the arm's record its SQL and arguments, without secrets or the user's keys.
func (a *Arm) record(secrets *spec.Secrets) {
	a.Args, a.Salt = secrets.HideArguments(a.Arguments), a.values.Salt()
	for i, s := range a.Statements {
		shown := s.SQL
		if i == len(a.Statements)-1 {
			shown = cmp.Or(a.maskedSQL, shown)
		}
		shown = secret.HideHotKeys(shown)
		a.Masked = a.Masked || shown != s.SQL || a.hotKeys != ""
		shown = secrets.HideSQL(shown)
		if s.Untimed {
			a.Setup = append(a.Setup, shown)
		} else {
			a.SQL = append(a.SQL, cmp.Or(secrets.HideSQL(secret.HideHotKeys(a.wholeWrite(i))), shown))
			a.TimedSQL = append(a.TimedSQL, shown)
		}
	}
	if slices.Equal(a.TimedSQL, a.SQL) {
		a.TimedSQL = nil
	}
}
