package experiments

import (
	"slices"
	"strings"

	"skewlab/experiments/cure"
	"skewlab/experiments/guard"
	"skewlab/internal/sparkconf"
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
	// Classes and Sources are the classes and data sources that production's settings name.
	Classes, Sources []string
}

// TableQuestion asks for a table's columns, and for the most frequent values of some keys.
type TableQuestion struct {
	Table
	Keys [][]string
	Most int
}

// TableFact answers a TableQuestion.
type TableFact struct {
	Columns     []cure.Column             `json:"columns"`
	Rows        int64                     `json:"rows"` // if a key was counted
	Keys        map[string]cure.KeyCounts `json:"keys"` // by its columns, in lower case, joined by ", "
	Fingerprint string                    `json:"fingerprint"`
	Error       string                    `json:"error"`
	Lakes       []guard.Lake              `json:"lakes"` // that it is, or is a view of
	Held        bool                      `json:"held"`  // it was read at the snapshot of the only one
}

// Facts answers Questions.
type Facts struct {
	guard.SparkFacts
	Java    string                           `json:"java"`
	Python  string                           `json:"python"`
	Home    string                           `json:"home"`
	Master  string                           `json:"master"`
	Scripts map[string][]guard.StatementFact `json:"scripts"` // by Arm.Label
	Tables  map[string]TableFact             `json:"tables"`
	// LacksClasses and LacksSources are those of Classes and Sources that the driver cannot load.
	LacksClasses []string `json:"lacks_classes"`
	LacksSources []string `json:"lacks_sources"`

	// AppFingerprint is that of an application's files, from Experiment.LocateFiles.
	AppFingerprint string `json:"-"`
	// Surveys answers Plan.Surveys, under the same keys.
	Surveys map[string]Survey `json:"-"`
	// Others holds what each further Spark, by Arm.Spark, said about the settings.
	Others map[string]*Facts `json:"-"`
}

// Questions returns what Spark must be asked before the plan can run.
func (p *Plan) Questions() Questions {
	q := Questions{Settings: map[string][]string{}}
	for _, arm := range p.Arms {
		for key, value := range arm.own {
			values := append([]string{}, q.Settings[key]...)
			if !p.Experiment.Secrets().Is(key, value) && !slices.Contains(values, value) {
				values = append(values, value)
			}
			q.Settings[key] = values
		}
		if arm.hasOwnSQL() {
			q.Arms = append(q.Arms, arm)
		}
	}
	for _, t := range p.Arms[0].Tables {
		if t.Source != nil {
			q.Tables = append(q.Tables, TableQuestion{t, p.Experiment.Workload.KeysOf(t.Name), mostHotKeys})
		}
	}
	for _, key := range guard.Switches(q.Settings) { // for the site's defaults
		if q.Settings[key] == nil {
			q.Settings[key] = []string{sparkconf.Default(key)}
		}
	}
	for _, key := range sparkconf.PlanThresholds { // likewise
		if p.Experiment.Scale < 1 && q.Settings[key] == nil {
			q.Settings[key] = []string{"1m"}
		}
	}
	if p.Experiment.Cluster.Local() {
		q.JavaOptions = q.Settings[sparkconf.DriverJavaOptions]
	}
	q.askProduction(p.Experiment.Production())
	return q
}

// Access returns the settings for a launch that only looks at an arm's tables, SQL or output.
func (p *Plan) Access(arm *Arm) map[string]string {
	settings := p.Experiment.Cluster.Settings()
	for key, value := range arm.own {
		if guard.AppliesToQuestions(key) {
			settings[key] = value
		}
	}
	return settings
}

// of returns what the Spark of a `spark_version` said. Like the methods below, it takes nil facts.
func (f *Facts) of(spark string) *Facts {
	if f != nil && f.Others[spark] != nil {
		return f.Others[spark]
	}
	return f
}

func (f *Facts) sparkFacts() *guard.SparkFacts {
	if f == nil {
		return nil
	}
	return &f.SparkFacts
}

// modifiable guesses from the name until Spark has been asked.
func (f *Facts) modifiable(key string) bool {
	if f == nil {
		return strings.HasPrefix(key, "spark.sql.")
	}
	return f.Settings[key].Modifiable
}
