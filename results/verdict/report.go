// Package verdict turns the trials of a run into comparisons and recommendations.
// It gives data, and package report gives the words. docs/method.md explains the method.
package verdict

import (
	"slices"

	"skewlab/results"
)

// Verdict says what was shown about one metric of one arm.
type Verdict string

// The verdicts.
const (
	Better       Verdict = "better"
	Worse        Verdict = "worse"
	Same         Verdict = "same" // shown to lie within the threshold
	Inconclusive Verdict = "inconclusive"
	Invalid      Verdict = "invalid"
)

// Report is everything that a run showed.
type Report struct {
	Version         int              `json:"version"`
	Name            string           `json:"name"`
	Spark           results.Spark    `json:"spark,omitzero"`
	Objective       string           `json:"objective"`
	Threshold       float64          `json:"threshold"`
	Alpha           float64          `json:"alpha"`
	Launches        int              `json:"launches"`
	Trials          int              `json:"trials"` // those with status ok
	WallMS          int64            `json:"wall_ms"`
	Stopped         string           `json:"stopped,omitempty"`
	Baselines       []Baseline       `json:"baselines"`
	Comparisons     []Comparison     `json:"comparisons"`
	Recommendations []Recommendation `json:"recommendations"`
	SaltCurves      []SaltCurve      `json:"salt_curves,omitempty"`
	Projection      *Projection      `json:"projection,omitempty"` // package replay makes it
	Usage           *Usage           `json:"usage,omitempty"`
	Machine         *results.Machine `json:"machine,omitempty"`
	Notes           []Note           `json:"notes"`
	// MoreBudgetMS is about the further budget that would settle the open arms, where that can be told.
	MoreBudgetMS int64 `json:"more_budget_ms,omitempty"`
}

// Invalid says whether any arm is invalid.
func (r *Report) Invalid() bool {
	return slices.ContainsFunc(r.Comparisons, func(c Comparison) bool { return !c.Valid }) ||
		slices.ContainsFunc(r.Baselines, func(b Baseline) bool { return len(b.Problems) > 0 })
}

// Baseline is what the arms of one cell are compared with.
type Baseline struct {
	Cell     results.Cell       `json:"cell"`
	Metrics  map[string]float64 `json:"metrics"` // typical values
	Problems []Note             `json:"problems"`
	Notes    []Note             `json:"notes"`
	Script
}

// Script is what an arm runs, without secrets or the hot keys of a user's own tables.
type Script struct {
	Setup  []string `json:"setup,omitempty"` // SQL that runs before each trial, untimed
	SQL    []string `json:"sql,omitempty"`
	Args   []string `json:"args,omitempty"`       // of an application
	Source string   `json:"-"`                    // an application's text, where arms differ in it
	Masked bool     `json:"sql_masked,omitempty"` // the run folder has the SQL with its keys
}

// Comparison is one arm against its baseline.
type Comparison struct {
	Cell    results.Cell      `json:"cell"`
	Arm     string            `json:"arm"`
	Changes map[string]string `json:"changes,omitempty"`
	Valid   bool              `json:"valid"`
	// Checked says that the result has rows, and that every stable column of it was compared.
	Checked  bool              `json:"checked"`
	LeftOut  []string          `json:"left_out,omitempty"` // the columns that were not
	Problems []Note            `json:"problems"`
	Notes    []Note            `json:"notes"`
	Summary  *Summary          `json:"summary,omitempty"`
	Metrics  map[string]Metric `json:"metrics"`
	// SetAside says that it has no verdict because it fell behind another arm, and was not run further.
	SetAside bool `json:"set_aside,omitempty"`
	// Ahead says that it has no verdict because it stayed well ahead of the baseline in a race, and was not run further.
	Ahead bool `json:"ahead,omitempty"`
	// HiddenGain says that its longest task shrank and its runtime did not, which more cores might change.
	HiddenGain bool `json:"hidden_gain,omitempty"`
	Script
}

// Summary is what was shown about the objective, and at what price or gain in other resources.
type Summary struct {
	Objective    Change
	Threshold    float64
	Gains, Costs []Change
}

// Change is the verdict on one metric. It has no ratio where the baseline is zero.
type Change struct {
	Metric  string
	Verdict Verdict
	Ratio   *float64
}

// Metric is one metric of an arm against its baseline's. What is not known is null.
type Metric struct {
	Baseline  *float64    `json:"baseline"`
	Candidate *float64    `json:"candidate"`
	Diff      *float64    `json:"diff"`
	Ratio     *float64    `json:"ratio"`
	CI        *[2]float64 `json:"ci"` // bounds Ratio
	DiffCI    *[2]float64 `json:"diff_ci,omitempty"`
	P         *float64    `json:"p"`
	Verdict   Verdict     `json:"verdict"`
	// Exact marks a counter that was the same in every trial, so that there is nothing to test.
	Exact bool `json:"exact,omitempty"`
	// Launches is the size of the sample behind these figures.
	Launches int `json:"launches"`
	// MoreLaunches is about how many more would settle an inconclusive objective, where that can be told.
	MoreLaunches int `json:"more_launches,omitempty"`
	// MoreAtLeast says that MoreLaunches is only the fewest that a verdict takes.
	MoreAtLeast bool `json:"more_at_least,omitempty"`
	// WarmupBias holds the factors by which the ends of CI were moved for unfinished warm-up.
	WarmupBias *[2]float64 `json:"warmup_bias,omitempty"`
}

// Recommendation is the arm to use in one cell.
type Recommendation struct {
	Cell   results.Cell `json:"cell"`
	Arm    string       `json:"arm"`
	Reason Reason       `json:"reason"`
}

// Usage is what a whole run waited for and held on a cluster. None of the waiting is in a trial's time.
type Usage struct {
	Queue           string `json:"queue,omitempty"`
	QuietWaitMS     int64  `json:"quiet_wait_ms"`
	QueuedMS        int64  `json:"queued_ms"`
	VcoreSeconds    int64  `json:"vcore_seconds,omitempty"`
	MemoryMBSeconds int64  `json:"memory_mb_seconds,omitempty"`
}

// Projection is the measured tasks, replayed on another number of cores. It is no measurement, and has no verdicts.
type Projection struct {
	Cores int         `json:"cores"`
	Arms  []Projected `json:"arms"`
	Notes []Note      `json:"notes"` // what could not be replayed
}

// Projected is one arm's runtime, or a baseline's.
type Projected struct {
	Cell        results.Cell `json:"cell"`
	Arm         string       `json:"arm"`
	Trials      int          `json:"trials"` // that were replayed
	OwnCores    int          `json:"own_cores"`
	MeasuredMS  float64      `json:"measured_ms"`
	ReplayedMS  float64      `json:"replayed_ms"` // on its own cores, as a check
	ProjectedMS float64      `json:"projected_ms"`
	LowMS       float64      `json:"projected_low_ms"` // the range, should tasks change in length
	HighMS      float64      `json:"projected_high_ms"`
	Ratio       *float64     `json:"ratio"`              // to the baseline's projection
	Doubtful    bool         `json:"doubtful,omitempty"` // the check missed by more than a tenth
}
