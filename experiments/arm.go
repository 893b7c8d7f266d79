package experiments

import (
	"fmt"
	"maps"
	"strings"

	"skewlab/generator"
	"skewlab/results"
)

// Arm is an arm with all that a launch needs of it. The embedded record holds no secret.
type Arm struct {
	results.Arm
	AtStart    map[string]string // settings that go to spark-submit
	AtRuntime  map[string]string // settings that the driver applies before each step
	Dataset    *generator.Dataset
	Tables     []Table
	Statements []Statement
	Cleanup    []string // statements that undo what outlives a trial
	OwnsTables bool     // its script makes tables, which is safe only in a catalog that ends with the launch
	Arguments  []string // of an application
	Spark      string   // its spark_version, or "" for the Spark that is found
	Base       *Arm     // its cell's baseline

	settings map[string]string
	values   values
	choice   choice
	usesSalt bool
	hotKeys  string // what ${hot_keys} stands for
	unread   bool   // its SQL waits for Spark to read the tables
}

// Script is the arm's SQL as it runs, with the user's keys and secrets.
func (a *Arm) Script() string {
	return strings.Join(each(a.Statements, func(s Statement) string { return strings.ReplaceAll(s.SQL, hotKeysReference, a.hotKeys) + "\n;\n" }), "")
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
