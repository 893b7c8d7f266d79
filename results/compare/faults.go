package compare

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"skewlab/internal/format"
	"skewlab/internal/secret"
	"skewlab/internal/sparkconf"
	"skewlab/results/eventlog"
	"skewlab/results/metric"
)

// FaultKind is why a log cannot be compared.
type FaultKind int

// The kinds of Fault.
const (
	Failed FaultKind = iota
	Incomplete
	Empty
	NoJob
	OtherJob     // than the model's
	StoppedEarly // after only the first of the model's steps
	ReadNothing  // though the baseline reads data
	MoreFailures // than the baseline goes on after
)

// Fault keeps a log from being compared. It has the fields that its kind needs.
type Fault struct {
	Kind    FaultKind
	Failure Failure // the fatal one, or the first
	Detail  string  // what an incomplete log lacks, if its reader said
	Model   *Log    // the log beside which the fault shows
	Allowed int     // the most failures in a log of the baseline
}

func (l *Log) empty() bool { return l.Fault != nil && l.Fault.Kind == Empty }

// Failure is a job or a query that did not succeed.
type Failure struct {
	Kind       string // job or query
	ID         int64
	Error      string // Spark's, without the log's secrets and its tables' values
	Unfinished bool   // it was still running at the application's end

	end int64
}

// check finds whether the application did its work. Its end proves nothing, since Spark also logs that after a crash.
func (l *Log) check(app *eventlog.App) {
	var lastSuccess int64
	for _, job := range app.Jobs {
		if !job.Failed && job.End > 0 {
			lastSuccess = max(lastSuccess, job.Start)
		}
	}
	l.Failures = failures(app)
	fatal := slices.IndexFunc(l.Failures, func(f Failure) bool { return f.end > lastSuccess })
	_, timed := l.Metrics[metric.RuntimeMS]
	switch {
	case fatal >= 0:
		l.Fault = &Fault{Kind: Failed, Failure: l.Failures[fatal]}
	case !app.Complete && len(app.Problems) > 0:
		l.Fault = &Fault{Kind: Incomplete, Detail: format.Plain(app.Problems[len(app.Problems)-1].Text)}
	case !app.Complete || !timed:
		l.Fault = &Fault{Kind: Incomplete}
	case len(app.Jobs) == 0:
		l.Fault = &Fault{Kind: NoJob}
	case len(app.Problems) > 0:
		l.Damage = format.Plain(app.Problems[0].Text)
		maps.DeleteFunc(l.Metrics, func(name string, _ float64) bool { return name != metric.RuntimeMS && name != ElapsedMS })
	}
}

// failures counts a query and its jobs as one, and passes over the jobs that a query gave up on its way to success.
func failures(app *eventlog.App) []Failure {
	queries, lastJob := map[int64]*eventlog.Query{}, map[int64]*eventlog.Job{}
	for _, query := range app.Queries {
		queries[query.ID] = query
	}
	for _, job := range app.Jobs {
		lastJob[job.Query] = job
	}
	var all []Failure
	secrets := sync.OnceValue(app.Secrets)
	masked := func(text string) string { return firstLine(secret.Data{}.Hide(secrets().HideMessage(text)), 300) }
	counted := map[int64]bool{}
	add := func(query *eventlog.Query, f Failure) {
		if query == nil || !counted[query.Root] {
			all = append(all, f)
		}
		if query != nil {
			counted[query.Root] = true
		}
	}
	for _, job := range app.Jobs {
		query, last := queries[job.Query], lastJob[job.Query]
		recovered := query != nil && query.End > 0 && query.Error == "" &&
			(!last.Failed && last.End > 0 || strings.Contains(job.Error, "Adaptive query execution"))
		switch {
		case recovered:
		case job.Failed:
			add(query, Failure{Kind: "job", ID: int64(job.ID), Error: masked(job.Error), end: job.End})
		// The oldest logs have no times of jobs.
		case job.End == 0 && job.Start > 0 && app.Complete && len(app.Problems) == 0:
			add(query, Failure{Kind: "job", ID: int64(job.ID), Unfinished: true, end: job.Start + 1})
		}
	}
	for _, query := range app.Queries {
		if query.Error != "" {
			add(query, Failure{Kind: "query", ID: query.ID, Error: masked(query.Error), end: query.End})
		}
	}
	return all
}

// crossCheck finds the faults that only a look at the other logs shows. It reports whether all are of one job,
// which a candidate of empty logs does not show.
func (r *Result) crossCheck() (oneJob bool) {
	oneJob = !r.Candidate.Usual().empty()
	reads := slices.ContainsFunc(r.Baseline.Sound(), (*Log).readSomething)
	model := r.Baseline.Usual()
	sound := model.Fault == nil
	allowed, steady := 0, true
	for _, l := range r.Baseline.Sound() {
		allowed, steady = max(allowed, len(l.Failures)), steady && len(l.work.steps) == len(model.work.steps)
	}
	for _, side := range r.Sides() {
		own := side.Usual()
		for _, l := range side.Sound() {
			named := SameName(l.Name, model.Name) && !slices.Contains(shellNames, l.Name)
			switch {
			case sound && !named && !l.Overlaps(model):
				l.Fault, oneJob = &Fault{Kind: OtherJob, Model: model}, false
			case sound && l.work.stopsShortOf(model.work, steady):
				l.Fault = &Fault{Kind: StoppedEarly, Model: model}
			case len(l.work.steps) != len(model.work.steps) && l.work.stopsShortOf(own.work, false):
				l.Fault = &Fault{Kind: StoppedEarly, Model: own}
			case reads && l.Damage == "" && !l.readSomething(): // a log that lacks tasks may have read
				l.Fault = &Fault{Kind: ReadNothing}
			case side == r.Candidate && len(l.Failures) > allowed:
				l.Fault = &Fault{Kind: MoreFailures, Failure: l.Failures[0], Allowed: allowed}
			}
		}
	}
	return oneJob
}

// shellNames are those that Spark's shells give every application.
var shellNames = []string{"", "pyspark-shell", "PySparkShell", "Spark shell", "Databricks Shell"}

var digits = regexp.MustCompile(`\d+`)

// undated makes names equal that differ only in a date or a number.
func undated(name string) string {
	return digits.ReplaceAllString(sparkconf.ReplaceLaunchIDs(name, "0"), "0")
}

// SameName reports whether two names differ at most in a date or a number.
func SameName(a, b string) bool { return undated(a) == undated(b) }

// Overlaps says that two applications read something in common or, where plans do not tell, have a stage in common.
func (l *Log) Overlaps(other *Log) bool {
	a, b := l.work, other.work
	shares := func(a, b map[string]bool) bool {
		return slices.ContainsFunc(slices.Collect(maps.Keys(a)), func(key string) bool { return b[key] })
	}
	if len(a.sources) > 0 && len(b.sources) > 0 {
		return shares(a.sources, b.sources)
	}
	return shares(a.operations, b.operations)
}

// stopsShortOf says that the steps are only the first of another's. Fewer rounds of a loop count only when strict.
func (w work) stopsShortOf(whole work, strict bool) bool {
	n := len(w.steps)
	sameKey := func(a, b step) bool { return a.key == b.key }
	if n >= len(whole.steps) || !slices.EqualFunc(w.steps, whole.steps[:n], sameKey) {
		return false
	}
	ran := map[step]bool{}
	for _, s := range whole.steps[:n] {
		ran[s] = true
	}
	return strict || slices.ContainsFunc(whole.steps[n:], func(s step) bool { return !ran[s] })
}
