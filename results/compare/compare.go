// Package compare sets runs that were made elsewhere side by side: what differed between them, where the time
// went, and which differences are real. It returns data, and comparereport.Explain fills the fields that hold
// sentences. docs/compare.md describes it.
package compare

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"skewlab/internal/sparkconf"
	"skewlab/results"
	"skewlab/results/conditions"
	"skewlab/results/verdict"
)

// Candidate is the name of the one arm that logs are compared as.
const Candidate = "candidate"

// Result is the report on two sets of logs, with what differed between them.
type Result struct {
	*verdict.Report
	Answer      []string                `json:"answer"` // sentences
	Differences []conditions.Difference `json:"differences"`
	Time        []Part                  `json:"time"`    // these add up to each side's mean elapsed time
	Queries     []Part                  `json:"queries"` // these overlap Time, and may overlap each other
	Baseline    *Side                   `json:"baseline"`
	Candidate   *Side                   `json:"candidate"`

	OneJob     bool   `json:"-"` // all logs are of one job. If not, they are not set side by side
	SameLog    bool   `json:"-"` // both sides are one and the same log
	OtherInput *Input `json:"-"` // set if the candidate read so much more or less that it bears on the verdicts
}

// Sides gives the baseline and the candidate.
func (r *Result) Sides() []*Side { return []*Side{r.Baseline, r.Candidate} }

// Tested says that both sides have enough logs for an interval.
func (r *Result) Tested() bool { return len(r.Baseline.Sound()) > 1 && len(r.Candidate.Sound()) > 1 }

// Logs compares the event logs that two lists of files, folders and patterns name. Neither list may be empty.
func Logs(ctx context.Context, baseline, candidate []string, measure results.Measure) (*Result, error) {
	first, errBaseline := expand(baseline)
	second, errCandidate := expand(candidate)
	if err := errors.Join(errBaseline, errCandidate); err != nil {
		return nil, err
	}
	if err := readAll(ctx, slices.Concat(first, second)); err != nil {
		return nil, err
	}
	return Analyze(first, second, measure)
}

// Analyze compares logs that have been read.
func Analyze(baseline, candidate []*Log, measure results.Measure) (*Result, error) {
	b, errBaseline := newSide(results.Baseline, baseline)
	c, errCandidate := newSide(Candidate, candidate)
	if err := cmp.Or(errBaseline, errCandidate); err != nil {
		return nil, err
	}
	r := &Result{Baseline: b, Candidate: c, Differences: []conditions.Difference{}}
	if err := r.separate(); err != nil {
		return nil, err
	}
	r.OneJob = r.crossCheck()
	r.Report = verdict.Analyze(r.asRun(measure))
	if r.OneJob {
		r.findDifferences()
		r.weighInput()
		r.findTime()
	}
	return r, nil
}

// LeavesOutFaults says that the baseline's faulty logs are passed over, since it has others. A faulty log of the
// candidate always rules out a verdict: leaving it out would hide that the change breaks the job.
func (r *Result) LeavesOutFaults() bool { return r.OneJob && len(r.Baseline.Sound()) > 0 }

// asRun makes each log a launch and a block of its own, so that none is paired.
func (r *Result) asRun(measure results.Measure) *results.Run {
	run := &results.Run{Measure: measure, Arms: []results.Arm{{Name: results.Baseline}, {Name: Candidate}}}
	for _, side := range r.Sides() {
		leaveOut := side == r.Baseline && r.LeavesOutFaults()
		for _, l := range side.Logs {
			n := len(run.Trials) + 1
			trial := results.Trial{Arm: side.Name, Launch: n, Block: n, Status: results.OK, Metrics: l.Metrics}
			if l.Fault != nil {
				trial.Status, trial.Metrics, l.Metrics = results.Failed, nil, nil
			}
			if l.Fault == nil || !leaveOut {
				run.Trials = append(run.Trials, trial)
			}
		}
	}
	return run
}

func (r *Result) findDifferences() {
	b, c := r.Baseline.Typical(), r.Candidate.Typical()
	r.Baseline.findVariations(b)
	r.Candidate.findVariations(c)
	// A log that lacks tasks has read less, and one that broke off has no final plans.
	broken := func(s *Side) bool { return len(s.Sound()) == 0 }
	short := func(s *Side) bool {
		return broken(s) || !slices.ContainsFunc(s.Sound(), func(l *Log) bool { return l.Damage == "" })
	}
	// What no more than half of the candidate's logs show is variation among them.
	logs, showing := r.Candidate.representative(), map[[2]string]int{}
	for _, l := range logs {
		for _, d := range conditions.Differences(b, l.conditions) {
			showing[[2]string{d.Kind, d.Key}]++
		}
	}
	for _, d := range conditions.Differences(b, c) {
		before, after := d.Amounts()
		lowSum := after < before && short(r.Candidate) || before < after && short(r.Baseline)
		switch {
		case 2*showing[[2]string{d.Kind, d.Key}] <= len(logs):
		case d.Kind == conditions.KindInput && lowSum:
		case d.Kind == conditions.KindPlan && (broken(r.Baseline) || broken(r.Candidate)):
		default:
			r.Differences = append(r.Differences, d)
		}
	}
}

// executorSettings ask for executors or cores.
var executorSettings = []string{
	sparkconf.Master, sparkconf.CoresMax, sparkconf.ExecutorInstances, sparkconf.ExecutorCores, "spark.dynamicAllocation.*",
}

// Causes picks the differences that may have caused a change, and the one in the plan, which may be an effect.
// Executors and input count once each, and executors not at all where a setting asked for them.
func (r *Result) Causes() (causes, plans []conditions.Difference) {
	counted := map[string]bool{}
	for _, d := range r.Differences {
		switch {
		case slight(d) || counted[d.Kind]:
		case d.Kind == conditions.KindPlan:
			plans = append(plans, d)
		case d.Kind == conditions.KindExecutors || d.Kind == conditions.KindInput:
			causes, counted[d.Kind] = append(causes, d), true
		default:
			causes = append(causes, d)
			if sparkconf.Matches(d.Key, executorSettings...) {
				counted[conditions.KindExecutors] = true
			}
		}
	}
	return causes, plans
}

// findTime never shows what an invalid candidate saved. What it had already lost is still worth knowing.
func (r *Result) findTime() {
	if len(r.Baseline.Sound()) == 0 {
		return
	}
	b, c := meanWork(r.Baseline.representative()), meanWork(r.Candidate.representative())
	valid := r.Comparisons[0].Valid
	if valid || c.elapsed-c.startup > b.elapsed-b.startup {
		saved := func(p Part) bool { return !valid && p.DiffMS <= 0 }
		r.Time, r.Queries = slices.DeleteFunc(timeParts(b, c), saved), slices.DeleteFunc(queryParts(b, c), saved)
	}
}
