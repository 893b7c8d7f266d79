// Package results holds what a run observed, and keeps it on disk. Reports are derived from it.
package results

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"skewlab/internal/sparkconf"
)

// FormatVersion is the version of the run folder that this program writes.
const FormatVersion = 1

// Names of the arms that no variable names.
const (
	Baseline = "baseline"
	Control  = "control" // the A/A arm: the baseline again
)

// NotSet stands for the value of a variable or a setting that only the other side has.
const NotSet = "(not set)"

// Run is one experiment carried out. Launches and Trials have files of their own.
type Run struct {
	Version    int             `json:"version"`
	ID         string          `json:"id"` // which names what it has on a cluster
	Name       string          `json:"name"`
	Started    time.Time       `json:"started"`
	Source     string          `json:"source,omitempty"` // the experiment file
	Experiment json.RawMessage `json:"experiment"`       // as resolved, without secrets
	Scale      float64         `json:"scale,omitempty"`
	Only       []string        `json:"only,omitempty"`       // the arms that --arms named
	SparkHome  string          `json:"spark_home,omitempty"` // as --spark-home named it
	Spark      Spark           `json:"spark"`
	Measure    Measure         `json:"measure"`
	Arms       []Arm           `json:"arms"`              // launches refer to one by its place, so they only ever grow at the end
	Notes      []string        `json:"notes,omitempty"`   // what every report of this run must say
	Stopped    string          `json:"stopped,omitempty"` // why no further launch was started
	// ClusterFile is the file that --cluster named.
	ClusterFile string `json:"cluster_file,omitempty"`
	// SetupMS is the time spent before the first launch. It counts against the budget.
	SetupMS int64 `json:"setup_ms,omitempty"`
	// WaitedMS is the time spent between launches, waiting for a quiet cluster. It counts too.
	WaitedMS  int64      `json:"waited_ms,omitempty"`
	Tolerates Tolerance  `json:"tolerates,omitempty"`
	Snapshots []Snapshot `json:"snapshots,omitempty"`
	// CountsGranted says that memory_mb_seconds counts what the cluster gave, and not what Spark asked for.
	CountsGranted bool `json:"counts_granted,omitempty"`

	Launches []Launch `json:"-"` // the finished ones, in order
	Trials   []Trial  `json:"-"`
	Style    Style    `json:"-"` // set while it is planned or run
}

// Snapshot is the state of a Delta or Iceberg table that every arm reads.
type Snapshot struct {
	Table   string `json:"table"`
	Format  string `json:"format"`
	ID      string `json:"id"`      // the table's
	Version string `json:"version"` // Delta's number, or the id of Iceberg's snapshot; "" if it has none yet
}

// Style says what the launches of a run can do.
type Style int

// The styles.
const (
	Fixed   Style = iota // they carry out the steps that they were given at their start
	Steered              // they can be given more steps as they run
	OneShot              // they run an application once, whose output can then be checked
)

// With gives the run as it would be with a launch that has not been recorded yet.
func (r *Run) With(launch *Launch, trials []Trial) *Run {
	with := *r
	with.Launches, with.Trials = append(slices.Clip(r.Launches), *launch), append(slices.Clip(r.Trials), trials...)
	return &with
}

// SpentMS is how much of the budget is gone.
func (r *Run) SpentMS() int64 {
	spent := r.SetupMS + r.WaitedMS
	for _, launch := range r.Launches {
		spent += launch.WallMS
	}
	return spent
}

// Spark says what ran the trials.
type Spark struct {
	Version string `json:"version"`
	Java    string `json:"java"`
	Master  string `json:"master"`
}

// Measure is the experiment's `measure` with its defaults filled in.
type Measure struct {
	Threshold float64 `json:"threshold"`
	Alpha     float64 `json:"alpha"`
	Objective string  `json:"objective"`
	BudgetMS  int64   `json:"budget_ms"`
	TimeoutMS int64   `json:"timeout_ms"`
	Mode      string  `json:"mode"` // auto, warm or cold
	Check     bool    `json:"check"`
	Screen    bool    `json:"screen"`
	Race      bool    `json:"race,omitempty"`      // each arm gets one look at most, and any that falls behind is set aside
	Shortlist bool    `json:"shortlist,omitempty"` // a race in which an arm that stays ahead stops too
	Seed      int64   `json:"seed"`
}

// What `measure` has where nothing else is given.
const (
	DefaultThreshold = 0.05
	DefaultAlpha     = 0.05
)

// Cell is one combination of the `across` values.
type Cell map[string]string

// String is the cell's name, and equal for equal cells.
func (c Cell) String() string {
	if len(c) == 1 { // the usual case, and each trial is asked
		for variable, value := range c {
			return variable + "=" + value
		}
	}
	var parts []string
	for _, variable := range slices.Sorted(maps.Keys(c)) {
		parts = append(parts, variable+"="+c[variable])
	}
	return strings.Join(parts, ", ")
}

// Arm is the baseline of a cell, or that baseline with exactly one variable changed.
type Arm struct {
	Name       string            `json:"name"`
	Cell       Cell              `json:"cell,omitempty"`
	Variable   string            `json:"variable,omitempty"`
	Value      string            `json:"value,omitempty"`
	Changes    map[string]string `json:"changes,omitempty"`  // from the baseline: a group's members, or the variable
	Settings   map[string]string `json:"settings,omitempty"` // its Spark settings, without secrets
	Salt       int               `json:"salt,omitempty"`     // its factor; 1 is none
	SQL        []string          `json:"sql,omitempty"`
	TimedSQL   []string          `json:"timed_sql,omitempty"`   // what ran instead, where its writes were discarded
	Setup      []string          `json:"setup,omitempty"`       // SQL that runs before each trial, untimed
	Masked     bool              `json:"sql_masked,omitempty"`  // its SQL hides the hot keys of a user's own tables
	File       string            `json:"file,omitempty"`        // an application's, without its folder
	Source     string            `json:"source,omitempty"`      // that file's text, where arms differ in it
	Args       []string          `json:"args,omitempty"`        // of an application
	OutputRows int64             `json:"output_rows,omitempty"` // that its join is expected to give
	Data       string            `json:"data,omitempty"`        // a fingerprint of what it reads
	// Keys describes the data of a baseline, and of an arm that has other data than its baseline.
	Keys []Keys `json:"keys,omitempty"`
	// Startup is equal for arms with the same start-up settings. Only those can share a launch.
	Startup int `json:"startup"`
	// OwnResult marks an arm whose variable implies another result, so that none is compared.
	OwnResult bool `json:"own_result,omitempty"`
	// UnseenWrites marks an arm that writes outside ${output}, or whose discarded writes are not the baseline's.
	UnseenWrites bool `json:"unseen_writes,omitempty"`
	// Repeatable marks a result that is the same each time by construction, so one checksum is enough.
	Repeatable bool `json:"repeatable,omitempty"`
}

// Timed is the SQL that the arm's trials ran.
func (a Arm) Timed() []string {
	if a.TimedSQL != nil {
		return a.TimedSQL
	}
	return a.SQL
}

// RunsOtherCode reports whether an arm differs from its baseline in more than settings.
func (a Arm) RunsOtherCode(base Arm) bool {
	for variable := range a.Changes {
		if sparkconf.ChoosesCode(variable) || variable == "file" || strings.HasPrefix(variable, "params.") {
			return true
		}
	}
	return !slices.Equal(a.Timed(), base.Timed()) || a.UnseenWrites && !slices.Equal(a.SQL, base.SQL) ||
		!slices.Equal(a.Setup, base.Setup) || !slices.Equal(a.Args, base.Args)
}

// ArmIndex finds the arm that a trial names.
type ArmIndex map[[2]string]int

// IndexArms makes an ArmIndex.
func IndexArms(arms []Arm) ArmIndex {
	index := make(ArmIndex, len(arms))
	for i, arm := range arms {
		index[[2]string{arm.Name, arm.Cell.String()}] = i
	}
	return index
}

// Find returns the index of an arm, or -1.
func (x ArmIndex) Find(name string, cell Cell) int {
	key := [2]string{name}
	if len(cell) > 0 {
		key[1] = cell.String()
	}
	if i, ok := x[key]; ok {
		return i
	}
	return -1
}
