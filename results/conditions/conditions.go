// Package conditions reads from an event log what an execution ran under, and says what differed between two.
package conditions

import (
	"cmp"
	"slices"
	"strconv"

	"skewlab/internal/format"
	"skewlab/results/eventlog"
)

// Conditions is what an application, or one job group in it, ran under. It keeps nothing of the App.
type Conditions struct {
	// Settings are the effective ones, without those that differ in every launch. They are not
	// masked, so never show or store them.
	Settings                  map[string]string `json:"-"`
	Changing                  []string          `json:"-"` // the keys whose value changed between queries
	SparkVersion, JavaVersion string
	Executors, Cores          int   // the most at one time during the work; 0 where the log does not say
	InputRows, InputBytes     int64 // of the tasks that succeeded, each counted once
	Files, FileBytes          int64 // what the scans were given; 0 where the log does not say
	Plans                     []Plan
}

// Observe reads the conditions of an App or of a view.
func Observe(app *eventlog.App) Conditions {
	queries := QueriesWithJobs(app)
	c := Conditions{SparkVersion: app.SparkVersion, JavaVersion: app.JavaVersion, Plans: distinctPlans(queries)}
	c.Settings, c.Changing = effectiveSettings(app, queries)
	c.Executors, c.Cores = peakExecutors(app)
	c.InputRows, c.InputBytes = inputRead(app)
	c.Files, c.FileBytes = filesRead(queries)
	return c
}

// QueriesWithJobs leaves out the queries that ran no job, such as SET and CREATE VIEW.
func QueriesWithJobs(app *eventlog.App) []*eventlog.Query {
	ran := map[int64]bool{}
	for _, job := range app.Jobs {
		ran[job.Query] = true
	}
	return slices.DeleteFunc(slices.Clone(app.Queries), func(q *eventlog.Query) bool { return !ran[q.ID] })
}

func peakExecutors(app *eventlog.App) (executors, cores int) {
	from, to := app.Start, app.Last
	if len(app.Jobs) > 0 {
		from, to = app.Jobs[0].Start, 0
		for _, job := range app.Jobs {
			to = max(to, cmp.Or(job.End, app.Last))
		}
	}
	type step struct {
		time             int64
		executors, cores int
	}
	var steps []step
	for _, e := range app.Executors {
		if e.Added == 0 || e.Added > to || e.Removed > 0 && e.Removed <= from {
			continue
		}
		steps = append(steps, step{e.Added, 1, e.Cores})
		if e.Removed > 0 {
			steps = append(steps, step{e.Removed, -1, -e.Cores})
		}
	}
	slices.SortFunc(steps, func(a, b step) int { return cmp.Or(cmp.Compare(a.time, b.time), a.executors-b.executors) })
	var now step
	for _, s := range steps {
		now.executors, now.cores = now.executors+s.executors, now.cores+s.cores
		executors, cores = max(executors, now.executors), max(cores, now.cores)
	}
	return executors, cores
}

// inputRead leaves out failed tasks, second copies and recomputed ones, which read no new data.
func inputRead(app *eventlog.App) (rows, bytes int64) {
	left := map[int]int{} // by stage, the tasks that have yet to succeed
	for _, stage := range app.Stages {
		if _, retry := left[stage.ID]; !retry {
			left[stage.ID] = cmp.Or(stage.Planned, len(stage.Tasks))
		}
		counted := map[int32]bool{}
		for i := range stage.Tasks {
			task := &stage.Tasks[i]
			if task.Failure == nil && !counted[task.Index] && len(counted) < left[stage.ID] {
				counted[task.Index] = true
				rows, bytes = rows+task.InputRows, bytes+task.InputBytes
			}
		}
		left[stage.ID] -= len(counted)
	}
	return rows, bytes
}

func filesRead(queries []*eventlog.Query) (files, bytes int64) {
	counted := map[int64]bool{} // a reused or cached scan stands in several plans
	for _, query := range queries {
		for node := range query.Plan.All() {
			for _, m := range node.Metrics {
				switch {
				case counted[m.ID]:
				case m.Name == "number of files read":
					files, counted[m.ID] = files+m.Value, true
				case m.Name == "size of files read":
					bytes, counted[m.ID] = bytes+m.Value, true
				}
			}
		}
	}
	return files, bytes
}

// The kinds of Difference.
const (
	KindSetting   = "setting"   // Key is the setting's
	KindVersion   = "version"   // Key is spark or java
	KindExecutors = "executors" // Key is executors or cores
	KindInput     = "input"     // Key is rows, bytes, files or file_bytes
	KindPlan      = "plan"      // Key is operators, or arguments when the operators are the same
)

// NotSet stands for the value of a setting that a side does not have.
const NotSet = "not set"

// Difference is one condition that is not the baseline's. Its text is safe to show.
type Difference struct {
	Kind      string `json:"kind"`
	Key       string `json:"key"`
	Baseline  string `json:"baseline"`
	Candidate string `json:"candidate"`
}

// byteNoise is the share by which two reads of the same files can differ.
const byteNoise = 0.01

// Differences lists what differs, in the order of the kinds. What one side's log does not say is no difference.
func Differences(baseline, candidate Conditions) []Difference {
	all := settingDifferences(baseline.Settings, candidate.Settings)
	version := func(key, b, c string) {
		if b != c && b != "" && c != "" {
			all = append(all, Difference{KindVersion, key, format.Plain(b), format.Plain(c)})
		}
	}
	count := func(kind, key string, b, c int64, known bool) {
		if b != c && known {
			all = append(all, Difference{kind, key, strconv.FormatInt(b, 10), strconv.FormatInt(c, 10)})
		}
	}
	b, c := baseline, candidate
	version("spark", b.SparkVersion, c.SparkVersion)
	version("java", b.JavaVersion, c.JavaVersion)
	count(KindExecutors, "executors", int64(b.Executors), int64(c.Executors), min(b.Executors, c.Executors) > 0)
	count(KindExecutors, "cores", int64(b.Cores), int64(c.Cores), min(b.Cores, c.Cores) > 0)
	count(KindInput, "rows", b.InputRows, c.InputRows, true)
	// Some versions of Spark leave most of a Parquet read out of a task's bytes.
	otherBytes := b.SparkVersion == c.SparkVersion && apart(b.InputBytes, c.InputBytes, byteNoise)
	count(KindInput, "bytes", b.InputBytes, c.InputBytes, otherBytes)
	count(KindInput, "files", b.Files, c.Files, min(b.Files, c.Files) > 0)
	count(KindInput, "file_bytes", b.FileBytes, c.FileBytes, min(b.FileBytes, c.FileBytes) > 0)
	return append(all, planDifferences(b.Plans, c.Plans)...)
}

// apart says that two amounts differ by more than a share of the first.
func apart(base, other int64, share float64) bool {
	return float64(max(base-other, other-base)) > share*float64(base)
}

// Amounts reads the two sides of a difference in input or executors.
func (d Difference) Amounts() (baseline, candidate int64) {
	baseline, _ = strconv.ParseInt(d.Baseline, 10, 64)
	candidate, _ = strconv.ParseInt(d.Candidate, 10, 64)
	return baseline, candidate
}

// Exceeds reports whether the two amounts differ by more than a share of the baseline's.
func (d Difference) Exceeds(share float64) bool {
	baseline, candidate := d.Amounts()
	return apart(baseline, candidate, share)
}
