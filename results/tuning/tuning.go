// Package tuning holds what `tune` found and tried, as data that may be shared: it has no secret and no hot key.
package tuning

import "skewlab/results/verdict"

// StateFile marks a folder as a tuning's.
const StateFile = "tune.json"

// Tuning is the search for one job's fix.
type Tuning struct {
	Version  int      `json:"version"`
	Name     string   `json:"name"` // of the job's file
	File     string   `json:"-"`
	Evidence Evidence `json:"evidence"`
	Steps    []Step   `json:"steps"`
	// Overall is the whole fix against the original, on fresh trials. It is null if there was no fix to confirm.
	Overall *verdict.Comparison `json:"overall"`
	Fix     *Fix                `json:"fix"` // null unless it was shown to help
	// Executions counts each time that the job ran, for its result or for its time.
	Executions int   `json:"executions"`
	WallMS     int64 `json:"wall_ms"`
	Finished   bool  `json:"finished"` // else it was interrupted, or its budget ended
}

// Evidence is where the original job's time goes.
type Evidence struct {
	Cores   int       `json:"cores"`
	Stages  []Stage   `json:"stages"` // the longest first
	Skews   []Skew    `json:"skews"`
	Refused []Refusal `json:"refused"`
}

// Stage is a stage with its repeats.
type Stage struct {
	Operators string  `json:"operators"`
	Lines     []int   `json:"lines,omitempty"` // of the joins and aggregates in the SQL that have its keys
	CallSite  string  `json:"call_site,omitempty"`
	WallMS    int64   `json:"wall_ms"`
	Share     float64 `json:"share"` // of the time in stages
	Tasks     int     `json:"tasks"`
	MedianMS  int64   `json:"median_task_ms"`
	LongestMS int64   `json:"longest_task_ms"`
}

// Skew is a join or an aggregate with a hot key.
type Skew struct {
	Line     int      `json:"line,omitempty"`
	CallSite string   `json:"call_site,omitempty"`
	Keys     string   `json:"keys"`
	Tables   []string `json:"tables,omitempty"`       // that the hot side's key comes from
	Others   []string `json:"other_tables,omitempty"` // and the other side's
	Rows     int64    `json:"rows,omitempty"`         // of the hot side; 0 where only the event log tells of it
	Share    float64  `json:"share"`                  // of those, on the heaviest key, or else in the longest task
	Null     bool     `json:"null,omitempty"`
}

// Refusal is a cure that the evidence called for, and that could not be written rightly.
type Refusal struct {
	Line int    `json:"line"`
	Why  string `json:"why"`
}

// Change is one thing to try.
type Change struct {
	Name     string            `json:"name"`
	Kind     Kind              `json:"kind"`
	Line     int               `json:"line,omitempty"` // in the original SQL
	Salt     int               `json:"salt,omitempty"`
	Settings map[string]string `json:"settings,omitempty"`
}

// Variable is the one that each step's experiment varies.
const Variable = "change"

// Arm is the change's name in its step's run.
func (c Change) Arm() string { return Variable + "=" + c.Name }

// Kind is a way to change a job.
type Kind string

// The kinds.
const (
	Setting     Kind = "setting"
	Broadcast   Kind = "broadcast"
	Rebalance   Kind = "rebalance"
	SpreadNulls Kind = "spread_nulls"
	Salt        Kind = "salt"
	Isolate     Kind = "isolate"
)

// Intrusion orders the kinds: a setting, then a hint, then a rewrite.
func (k Kind) Intrusion() int {
	return map[Kind]int{Setting: 0, Broadcast: 1, Rebalance: 1, SpreadNulls: 2, Salt: 2, Isolate: 3}[k]
}

// Step is one experiment, whose baseline has the changes that earlier steps kept.
type Step struct {
	Run         string               `json:"run"`
	Experiment  string               `json:"experiment"`
	Confirms    bool                 `json:"confirms,omitempty"` // it tests the whole fix against the original
	Changes     []Change             `json:"changes"`
	Comparisons []verdict.Comparison `json:"comparisons"`
	Kept        string               `json:"kept,omitempty"` // the name of a change
	Projection  *verdict.Projection  `json:"projection,omitempty"`
	Report      *verdict.Report      `json:"-"`
}

// Fix is what was shown to help.
type Fix struct {
	Changes []Change `json:"changes"`
	Diff    string   `json:"diff,omitempty"`  // the patch, masked
	Patch   string   `json:"patch,omitempty"` // the paths of the files
	Conf    string   `json:"conf,omitempty"`
	// What one execution saves. Core-hours count the cores that the job held, busy or not.
	SavedMS        float64 `json:"saved_ms"`
	SavedCoreHours float64 `json:"saved_core_hours"`
}
