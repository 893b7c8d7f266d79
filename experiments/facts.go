package experiments

import (
	"maps"
	"slices"
	"strings"

	"skewlab/results/secret"
)

// Questions is what a plan needs to know, and only Spark can say.
type Questions struct {
	// Settings maps each key to the values that arms give it, but for secrets.
	Settings map[string][]string
	// JavaOptions are those that arms give the JVM that runs the tasks in local mode.
	JavaOptions []string
	// Arms are those with the user's own SQL, which Spark is to class and resolve without running it.
	Arms []*Arm
	// Tables are those that exist already.
	Tables []TableQuestion
}

// TableQuestion asks for a table's columns, and for the most frequent values of some keys.
type TableQuestion struct {
	Table
	Keys [][]string
	Most int
}

// TableFact answers a TableQuestion.
type TableFact struct {
	Columns     []Column             `json:"columns"`
	Rows        int64                `json:"rows"` // if a key was counted
	Keys        map[string]KeyCounts `json:"keys"` // by its columns, in lower case, joined by ", "
	Fingerprint string               `json:"fingerprint"`
	Error       string               `json:"error"`
}

// KeyCounts says how a key's rows are shared among its values.
type KeyCounts struct {
	Top []struct {
		Values []*string `json:"values"`
		Rows   int64     `json:"rows"`
	} `json:"top"`
	Median  int64 `json:"median"`  // rows of the typical value
	Variety int64 `json:"variety"` // different rows in a sample of the heaviest
}

// Facts answers Questions.
type Facts struct {
	Version  string                     `json:"version"`
	Java     string                     `json:"java"`
	Python   string                     `json:"python"`
	Home     string                     `json:"home"`
	Master   string                     `json:"master"`
	Settings map[string]SettingFact     `json:"settings"`
	Scripts  map[string][]StatementFact `json:"scripts"` // by Arm.Label
	Tables   map[string]TableFact       `json:"tables"`

	// Names lists all of Spark's settings. It is needed only if one of Settings is not Known.
	Names       []string               `json:"-"`
	JavaOptions map[string]OptionsFact `json:"-"`
	// Others holds what each further Spark, by Arm.Spark, said about the settings.
	Others map[string]*Facts `json:"-"`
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
	Kind    string   `json:"kind"`  // query, view, set, cache, use, session or write; "" if it does not parse
	Key     string   `json:"key"`   // that a SET or RESET changes; "*" for all
	Known   bool     `json:"known"` // Spark's registry has that key
	Undo    string   `json:"undo"`  // a statement that takes back what a session keeps of it
	Targets []string `json:"targets"`
	Error   string   `json:"error"`

	// Of a write:
	Command  string `json:"command"`  // Spark's name for it
	Query    string `json:"query"`    // the query inside it, if it has just one
	Location string `json:"location"` // of the table that it creates
	Provider string `json:"provider"`
	// PrivateCatalog says that its catalog lives in the driver's memory, and ends with it.
	PrivateCatalog bool `json:"private_catalog"`
}

const driverOptions = "spark.driver.extraJavaOptions"

// Questions returns what Spark must be asked before the plan can run.
func (p *Plan) Questions() Questions {
	q := Questions{Settings: map[string][]string{}}
	for _, arm := range p.Arms {
		for key, value := range arm.settings {
			values := append([]string{}, q.Settings[key]...)
			if !secret.Is(key, value) && !slices.Contains(values, value) {
				values = append(values, value)
			}
			q.Settings[key] = values
		}
		if slices.ContainsFunc(arm.Statements, func(s Statement) bool { return s.at != nil }) {
			q.Arms = append(q.Arms, arm)
		}
	}
	for _, t := range p.Arms[0].Tables {
		if t.Source != nil {
			q.Tables = append(q.Tables, TableQuestion{Table: t, Keys: p.Experiment.Workload.keysOf(t.Name), Most: mostHotKeys})
		}
	}
	for _, s := range switches { // for the site's defaults
		if slices.ContainsFunc(slices.Collect(maps.Keys(q.Settings)), func(key string) bool { return matches(key, s.pattern) }) && q.Settings[s.key] == nil {
			q.Settings[s.key] = []string{s.otherwise}
		}
	}
	for key := range thresholds { // likewise
		if p.Experiment.Scale < 1 && q.Settings[key] == nil {
			q.Settings[key] = []string{"1m"}
		}
	}
	if p.Experiment.Cluster.Local() {
		q.JavaOptions = q.Settings[driverOptions]
	}
	return q
}

// factsOf returns what an arm's own Spark said, or nil.
func (b *builder) factsOf(arm *Arm) *Facts {
	if b.facts != nil && b.facts.Others[arm.Spark] != nil {
		return b.facts.Others[arm.Spark]
	}
	return b.facts
}

// modifiable guesses from the name until Spark has been asked.
func (f *Facts) modifiable(key string) bool {
	if f == nil {
		return strings.HasPrefix(key, "spark.sql.")
	}
	return f.Settings[key].Modifiable
}
