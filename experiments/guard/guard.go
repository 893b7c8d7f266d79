// Package guard refuses an experiment that would touch the user's data, or whose variable cannot take effect.
package guard

import (
	"slices"
	"strings"

	"skewlab/experiments/spec"
	"skewlab/generator/dataset"
	"skewlab/internal/input"
	"skewlab/internal/sqltext"
	"skewlab/results"
)

// Guard checks the arms of one experiment.
type Guard struct {
	*spec.Experiment
	Spark  *SparkFacts // what the first baseline's Spark said; nil until it has been asked
	Copies []Lake      // from LakesToCopy
}

// Arm is what the checks see of an arm.
type Arm struct {
	results.Arm
	Label      string
	Base       *Arm
	Values     spec.Values
	At         *input.Node       // where its variable's value was written
	Given      map[string]string // every setting that skewlab gives it, secrets too
	Dataset    *dataset.Dataset
	Tables     []string // the names of all, generated or not
	Statements []Statement
	Program    string
	Arguments  []string
	UsesSalt   bool
	Pending    bool // its SQL waits for Spark to read the tables

	Spark  *SparkFacts     // what its own Spark said
	Script []StatementFact // what Spark made of its statements
}

// Statement is one SQL statement of an arm.
type Statement struct {
	SQL string
	// Query marks one that returns rows. For the user's own SQL, it is known only from Spark.
	Query bool
	// Writes marks one that writes.
	Writes bool
	// Redirect is set for a write that goes to scratch.
	Redirect *Redirect
	// ChangesCopy marks a write that goes to a copy of its table.
	ChangesCopy bool
	// Versions has the snapshot that a name in it is to read. Copies has for others their place in Guard.Copies.
	Versions map[string]string
	Copies   map[string]int
	// Untimed marks one of `setup`.
	Untimed bool
	// Sets is the setting that it overrides, or "*".
	Sets string
	// At is where the user wrote it, and nil for what skewlab wrote alone.
	At *input.Node
}

// Overrides reports whether the statement sets or resets a setting.
func (s Statement) Overrides(key string) bool { return s.Sets == key || s.Sets == "*" }

// SparkFacts is what one Spark said of the settings that the arms give it.
type SparkFacts struct {
	Version  string                 `json:"version"`
	Settings map[string]SettingFact `json:"settings"`
	// Names lists all of Spark's settings. It is needed only if one of Settings is not Known.
	Names       []string               `json:"-"`
	JavaOptions map[string]OptionsFact `json:"-"`
}

// SettingFact is what Spark knows of a setting.
type SettingFact struct {
	Known      bool              `json:"known"`      // its registry has it
	Modifiable bool              `json:"modifiable"` // while Spark runs
	Default    *string           `json:"default"`    // the site's, or else Spark's
	Errors     map[string]string `json:"errors"`     // by value
}

// OptionsFact is what Java made of some options.
type OptionsFact struct {
	Effect  string // equal for options that give equal JVMs
	Refusal string
}

// StatementFact is what Spark's parser made of a statement.
type StatementFact struct {
	Kind    string    `json:"kind"`  // query, view, set, cache, use, session or write; "" if it does not parse
	Key     string    `json:"key"`   // that a SET or RESET changes; "*" for all
	Known   bool      `json:"known"` // Spark's registry has that key
	Undo    string    `json:"undo"`  // a statement that takes back what a session keeps of it
	Targets []string  `json:"targets"`
	Error   string    `json:"error"`
	Names   []string  `json:"names"` // of the tables and views in it, in lower case
	Reads   []string  `json:"reads"` // the generated tables that it reads; nil if Spark could not resolve it yet
	Lakes   []Mention `json:"lakes"`

	// Of a write:
	Command  string `json:"command"`  // Spark's name for it
	Query    string `json:"query"`    // the query inside it, if it has just one
	Replaces bool   `json:"replaces"` // all rows that its target had
	Location string `json:"location"` // of the table that it creates
	Provider string `json:"provider"`
	// PrivateCatalog says that its catalog lives in the driver's memory, and ends with it.
	PrivateCatalog bool `json:"private_catalog"`
}

// work is all of an arm's arguments and SQL.
func (a *Arm) work() string {
	texts := slices.Clone(a.Arguments)
	for _, s := range a.Statements {
		texts = append(texts, s.SQL)
	}
	return strings.Join(texts, ", ")
}

func (a *Arm) generated() []dataset.Table {
	if a.Dataset == nil {
		return nil
	}
	return a.Dataset.Tables
}

func (g Guard) excerpt(s Statement) string { return sqltext.Excerpt(g.Secrets().HideSQL(s.SQL)) }
