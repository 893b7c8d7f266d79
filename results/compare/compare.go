package compare

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"

	"skewlab/results"
	"skewlab/results/verdict"
)

// Candidate is the name of the one arm that logs are compared as.
const Candidate = "candidate"

// Result is the report on two sets of logs, with what differed between them.
type Result struct {
	*verdict.Report
	Answer      []string     `json:"answer"` // the finding, in sentences
	Differences []Difference `json:"differences"`
	Time        []Part       `json:"time"`    // these add up to each side's mean elapsed time
	Queries     []Part       `json:"queries"` // these overlap Time, and may overlap each other
	Baseline    *Side        `json:"baseline"`
	Candidate   *Side        `json:"candidate"`

	remarks []string
}

func (r *Result) remark(format string, args ...any) {
	r.remarks = append(r.remarks, fmt.Sprintf(format, args...))
}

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
	return analyze(first, second, measure)
}

func analyze(baseline, candidate []*source, measure results.Measure) (*Result, error) {
	r := &Result{
		Baseline: &Side{name: results.Baseline, Varies: []string{}}, Candidate: &Side{name: Candidate, Varies: []string{}},
		Differences: []Difference{}, Time: []Part{}, Queries: []Part{},
	}
	for i, side := range []*Side{r.Baseline, r.Candidate} {
		logs, notes, err := distinct(side.name, [][]*source{baseline, candidate}[i])
		if err != nil {
			return nil, err
		}
		side.Logs, r.remarks = logs, append(r.remarks, notes...)
	}
	if err := r.separate(); err != nil {
		return nil, err
	}
	oneJob := r.vet()
	run := r.run(measure, oneJob)
	if oneJob {
		r.findDifferences()
		r.remarkOnLogs()
	}
	run.Notes = r.remarks
	r.Report = verdict.Analyze(run)
	r.restate(oneJob)
	if oneJob {
		r.findTime()
	}
	r.Answer = r.answer(oneJob)
	return r, nil
}

// run makes each log a launch and a block of its own, so that none is paired. A bad log of the
// candidate rules out a verdict: leaving it out would hide that the change breaks the job.
func (r *Result) run(measure results.Measure, oneJob bool) *results.Run {
	run := &results.Run{Measure: measure, Arms: []results.Arm{{Name: results.Baseline}, {Name: Candidate}}}
	for _, side := range []*Side{r.Baseline, r.Candidate} {
		spare := side == r.Baseline && oneJob && len(side.sound()) > 0
		for _, l := range side.Logs {
			n := len(run.Trials) + 1
			trial := results.Trial{Arm: side.name, Launch: n, Block: n, Status: results.OK, Metrics: l.Metrics}
			if l.Problem != "" {
				trial.Status, trial.Metrics, l.Metrics = results.Failed, nil, nil
				if spare {
					r.remark("Left out of the baseline: %s %s.", l.label(), l.Problem)
					continue
				}
			}
			run.Trials = append(run.Trials, trial)
		}
	}
	return run
}

func (s *Side) problems() []string {
	var problems []string
	for _, l := range s.Logs {
		if l.Problem != "" {
			problems = append(problems, fmt.Sprintf("the %s's log %s %s", s.name, l.label(), l.Problem))
		}
	}
	return problems
}

// restate gives the problems in terms of logs, where the report speaks of trials.
func (r *Result) restate(oneJob bool) {
	c := &r.Comparisons[0]
	c.Notes = []string{}
	if c.Valid {
		return
	}
	c.Problems, r.Notes = r.Candidate.problems(), append([]string{}, r.remarks...)
	if !oneJob || len(r.Baseline.sound()) == 0 {
		r.Baselines[0].Problems = append([]string{}, r.Baseline.problems()...)
		c.Problems = append(c.Problems, r.Baselines[0].Problems...)
	}
}

func (r *Result) findDifferences() {
	b, c := r.Baseline.typical(), r.Candidate.typical()
	r.Baseline.findVariation(b)
	r.Candidate.findVariation(c)
	// A log that lacks tasks has read less, and one that broke off has no final plans.
	broken := func(s *Side) bool { return len(s.sound()) == 0 }
	short := func(s *Side) bool {
		return broken(s) || !slices.ContainsFunc(s.sound(), func(l *Log) bool { return l.damage == "" })
	}
	// What no more than half of the candidate's logs show is variation among them.
	logs, showing := r.Candidate.shown(), map[[2]string]int{}
	for _, l := range logs {
		for _, d := range Differences(b, l.conditions) {
			showing[[2]string{d.Kind, d.Key}]++
		}
	}
	for _, d := range Differences(b, c) {
		before, after := d.amounts()
		switch {
		case 2*showing[[2]string{d.Kind, d.Key}] <= len(logs):
		case d.Kind == KindInput && (after < before && short(r.Candidate) || before < after && short(r.Baseline)):
		case d.Kind == KindPlan && (broken(r.Baseline) || broken(r.Candidate)):
		default:
			r.Differences = append(r.Differences, d)
		}
	}
}

func (r *Result) remarkOnLogs() {
	for _, side := range []*Side{r.Baseline, r.Candidate} {
		var damaged, failing []*Log
		for _, l := range side.sound() {
			if l.damage != "" {
				damaged = append(damaged, l)
			}
			if len(l.caught) > 0 {
				failing = append(failing, l)
			}
		}
		if len(damaged) > 0 {
			r.remark("Only the times count in %s of the %s, since sums would be too low. In %s, %s.",
				english.Plural(len(damaged), "log", ""), side.name, damaged[0].label(), damaged[0].damage)
		}
		if len(failing) > 0 {
			r.remark("In %s of the %s the application went on after a failure, whose time counts. In %s it is %s",
				english.Plural(len(failing), "log", ""), side.name, failing[0].label(), failing[0].caught[0].text)
		}
	}
	b, c := r.Baseline.usual(), r.Candidate.usual()
	if undated(b.Name) != undated(c.Name) {
		r.remark("The applications have different names, %q and %q. Check that they are the same job.", b.Name, c.Name)
	} else if b.Problem == "" && c.Problem == "" && !b.work.overlaps(c.work) {
		r.remark("The applications share a name, but no table or stage. Check that they are the same job.")
	}
	if r.tested() {
		r.remark("These runs were not made in pairs, so the change cannot be separated from the day: " +
			"other load, data or machines would look the same. A run of skewlab interleaves the two.")
	}
}

// tested says that both sides have enough logs for an interval.
func (r *Result) tested() bool { return len(r.Baseline.sound()) > 1 && len(r.Candidate.sound()) > 1 }

// findTime never shows what an invalid candidate saved. What it had already lost is still worth knowing.
func (r *Result) findTime() {
	if len(r.Baseline.sound()) == 0 {
		return
	}
	b, c := meanWork(r.Baseline.shown()), meanWork(r.Candidate.shown())
	valid := r.Comparisons[0].Valid
	if valid || c.elapsed-c.startup > b.elapsed-b.startup {
		saved := func(p Part) bool { return !valid && p.DiffMS <= 0 }
		r.Time, r.Queries = slices.DeleteFunc(timeParts(b, c), saved), slices.DeleteFunc(queryParts(b, c), saved)
	}
}
