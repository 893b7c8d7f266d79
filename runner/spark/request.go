package spark

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"skewlab/experiments"
	"skewlab/experiments/guard"
	"skewlab/experiments/spec"
	"skewlab/internal/format"
	"skewlab/internal/sqltext"
	"skewlab/results"
	"skewlab/runner"
	"skewlab/runner/cluster"
)

// What the driver is asked, in the shapes that it reads.

type request struct {
	Facts *factsRequest `json:"facts,omitempty"`
	Steps []stepRequest `json:"steps,omitempty"`
	Marks string        `json:"marks,omitempty"` // a folder in which to mark each step that begins
	// GCLogs has the driver gather the executors' GC logs, once it has done its steps.
	GCLogs cluster.GCLogs `json:"gc_logs,omitzero"`
	// Steered has the driver wait for a turn whenever it has done its steps, until one is empty.
	Steered bool `json:"steered,omitempty"`
}

type stepRequest struct {
	script
	Arm         int            `json:"arm"`
	Group       string         `json:"group"`
	Description string         `json:"description"`
	TimeoutMS   int64          `json:"timeout_ms"`
	StallMS     int64          `json:"stall_ms"`             // how long it may take to start a job, where there is no timeout
	PatienceS   int            `json:"patience_s,omitempty"` // how long the driver then waits for a turn, if longer than usual
	Check       *checkRequest  `json:"check,omitempty"`
	Survey      *surveyRequest `json:"survey,omitempty"`
	Output      string         `json:"output,omitempty"` // removed after the step
	OwnsTables  bool           `json:"owns_tables,omitempty"`
	Cleanup     []string       `json:"cleanup,omitempty"`
	Copies      []copyRequest  `json:"copies,omitempty"`
	Watched     []guard.Lake   `json:"watched,omitempty"`
}

// copyRequest asks for a table's copy in a folder, whose rows are then the result of that name.
type copyRequest struct {
	guard.Lake
	Folder string `json:"folder"`
	Result string `json:"result"`
}

type factsRequest struct {
	Classes  []string                `json:"classes,omitempty"`
	Sources  []string                `json:"sources,omitempty"`
	Settings map[string][]string     `json:"settings,omitempty"`
	Tables   map[string]tableRequest `json:"tables,omitempty"`
	Scripts  map[string]script       `json:"scripts,omitempty"`
	Held     map[string]string       `json:"held,omitempty"` // by a table's id, the version that a resumed run reads
}

type tableRequest struct {
	table
	Keys    [][]string `json:"keys"`
	Most    int        `json:"most"`    // values of each key
	Measure bool       `json:"measure"` // each column too
}

type script struct {
	Settings   map[string]string `json:"settings"`
	Tables     []table           `json:"tables"`
	Statements []statement       `json:"statements"`
}

type table struct {
	View    string      `json:"view"`
	Format  string      `json:"format,omitempty"`
	Path    string      `json:"path,omitempty"`
	Columns []string    `json:"columns,omitempty"` // of an empty stand-in
	Create  []string    `json:"create,omitempty"`  // statements that put a generated table in the catalog
	Held    *guard.Lake `json:"held,omitempty"`
}

type statement struct {
	SQL     string `json:"sql"`
	Query   bool   `json:"query"`
	Writes  bool   `json:"writes"`
	Untimed bool   `json:"untimed"`
	// Redirect is the folder that takes a write's rows, and View the name by which later statements find them.
	Redirect string `json:"redirect,omitempty"`
	View     string `json:"view,omitempty"`
	// These are guard.Statement's.
	ChangesCopy bool              `json:"changes_copy,omitempty"`
	Versions    map[string]string `json:"versions,omitempty"`
	Copies      map[string]int    `json:"copies,omitempty"`
	// Source is a MERGE's as a query, at the same offsets.
	Source string `json:"source,omitempty"`
}

// Spark reads a path as a pattern.
var globEscapes = strings.NewReplacer(
	`\`, `\\`, "[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`, "*", `\*`, "?", `\?`)

func sourceTable(source *spec.Source) table {
	switch {
	case source.Table != "":
		return table{Format: "catalog", Path: source.Table}
	case exists(source.Path):
		return table{Format: source.Format, Path: globEscapes.Replace(source.Location())}
	}
	return table{Format: source.Format, Path: source.Location()}
}

func newScript(settings map[string]string) script {
	return script{Settings: settings, Tables: []table{}, Statements: []statement{}}
}

// scriptOf gives an arm's script at some places. In a rehearsal its generated tables are empty.
func scriptOf(arm *experiments.Arm, places experiments.Places) script {
	s := newScript(arm.AtRuntime)
	if places == experiments.Rehearsal { // which of them can be applied is not known yet
		s.Settings = arm.AllSettings()
	}
	for _, t := range arm.Tables {
		var source table
		switch {
		case t.Source != nil:
			source = sourceTable(t.Source)
		case t.InCatalog():
			source = table{Format: "catalog", Path: t.CatalogName(), Create: t.Create(places)}
		case places == experiments.Rehearsal:
			source = table{Columns: t.EmptyColumns()}
		default:
			source = table{Format: "parquet", Path: globEscapes.Replace(places.Location(t))}
		}
		source.View, source.Held = t.View(), t.Held
		s.Tables = append(s.Tables, source)
	}
	for _, st := range arm.Statements {
		next := statement{SQL: places.Fill(st.SQL, arm), Query: st.Query, Writes: st.Writes, Untimed: st.Untimed}
		next.ChangesCopy, next.Versions, next.Copies, next.Source = st.ChangesCopy, st.Versions, st.Copies, sqltext.MergeSource(next.SQL)
		if to := st.Redirect; to != nil {
			next.Redirect, next.View = places.Output+"/"+to.Folder, to.View
		}
		s.Statements = append(s.Statements, next)
	}
	return s
}

// mostPlanning is how long a step may take to start its first job, unless `timeout` says otherwise.
const mostPlanning = 10 * time.Minute

func (e *Engine) newStep(arm *experiments.Arm, places experiments.Places, timeoutMS int64) stepRequest {
	var copies []copyRequest
	for i, lake := range e.plan.Copies { // the underscore keeps them from being read as plain files
		result := fmt.Sprintf("%s/copy-%d-%.40s", spec.OutputReference, i+1, format.FileName(path.Base(lake.Table)))
		copies = append(copies, copyRequest{lake, fmt.Sprintf("%s/_copies/%d", places.Output, i+1), result})
	}
	return stepRequest{
		Copies: copies, Watched: arm.Watched,
		script: scriptOf(arm, places), Description: arm.Label(), TimeoutMS: timeoutMS,
		StallMS: mostPlanning.Milliseconds(), Output: places.Output, Cleanup: arm.Cleanup, OwnsTables: arm.OwnsTables,
	}
}

func (x *execution) stepPlaces(index int) experiments.Places {
	return x.places(x.launch.Steps[index].Arm, x.launch.Number, index)
}

// request asks for the steps that have not been done yet.
func (x *execution) request() request {
	asked, checks := request{Steered: x.launch.Course != nil}, x.checks()
	for i := x.collected; i < len(x.launch.Steps); i++ {
		planned := x.launch.Steps[i]
		step := x.newStep(x.plan.Arms[planned.Arm], x.stepPlaces(i), x.folder.Run.Measure.TimeoutMS)
		step.Arm, step.Group, step.Check = planned.Arm, results.StepGroup(i), checks[i]
		step.Description += ": " + string(planned.Kind)
		if step.Check != nil {
			step.TimeoutMS *= runner.CheckTimeouts
			if step.Check.Reshuffle {
				step.Settings = withOtherSplits(step.Settings)
			}
		}
		asked.Steps = append(asked.Steps, step)
	}
	return asked
}

// showsRows reports whether the answer will hold rows of the user's data.
func (r request) showsRows() bool {
	return slices.ContainsFunc(r.Steps, func(s stepRequest) bool { return s.Check != nil && s.Check.Rows != nil })
}
