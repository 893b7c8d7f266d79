package compare

import (
	"regexp"
	"slices"
	"strings"

	"skewlab/results"
	"skewlab/results/conditions"
	"skewlab/results/verdict"
)

// muchLess is the share of one side's input below which the other did another amount of work.
const muchLess = 0.8

var (
	// pickedBySize matches the operators that Spark picks by the size of the data. They change nothing in what is read.
	pickedBySize = regexp.MustCompile(`Join|Exchange$|ShuffleRead|^Sort$`)
	// skipsRows matches the settings by which one plan reads fewer rows of the same files.
	skipsRows = regexp.MustCompile(`(?i)pushdown|filter|prun`)
)

func (l *Log) readSomething() bool { return l.conditions.InputRows+l.conditions.InputBytes > 0 }

// mean averages an amount over the sound logs that tell it, and says whether any does.
func (s *Side) mean(amount func(*Log) (int64, bool)) (mean float64, known bool) {
	var sum, count float64
	for _, l := range s.Sound() {
		if value, told := amount(l); told {
			sum, count = sum+float64(value), count+1
		}
	}
	return sum / max(count, 1), count > 0
}

func rowsRead(l *Log) (int64, bool)  { return l.conditions.InputRows, l.Damage == "" }
func fileBytes(l *Log) (int64, bool) { return l.conditions.FileBytes, l.conditions.FileBytes > 0 }

// Input is the mean amount that a log of each side read.
type Input struct {
	Baseline, Candidate float64
	OfFiles             bool // the amounts are bytes of files, and not rows
}

// input gives nil where the logs do not tell. Rows come first, since the same rows take fewer bytes in another format.
func (r *Result) input() *Input {
	bRows, bTold := r.Baseline.mean(rowsRead)
	cRows, cTold := r.Candidate.mean(rowsRead)
	bFiles, bListed := r.Baseline.mean(fileBytes)
	cFiles, cListed := r.Candidate.mean(fileBytes)
	listed := bListed && cListed
	skipped := slices.ContainsFunc(r.Differences, func(d conditions.Difference) bool {
		return d.Kind == conditions.KindSetting && skipsRows.MatchString(d.Key)
	})
	switch {
	case listed && (skipped || !bTold || !cTold):
		return &Input{bFiles, cFiles, true}
	case bTold && cTold && bRows+cRows > 0:
		return &Input{bRows, cRows, false}
	}
	return nil
}

// planInOutline is equal for plans that differ only in their arguments, or in how they join and shuffle.
func planInOutline(c conditions.Conditions) string {
	var all []string
	for _, plan := range c.Plans {
		operators := slices.DeleteFunc(slices.Clone(plan.Operators), pickedBySize.MatchString)
		slices.Sort(operators)
		all = append(all, undated(strings.Join(operators, ", ")))
	}
	slices.Sort(all)
	return strings.Join(slices.Compact(all), "\n")
}

// weighInput takes back each `better` and `same` that other data can explain. Another plan may rightly read less.
// A `worse` stands, since the job did get slower.
func (r *Result) weighInput() {
	c, read := &r.Comparisons[0], r.input()
	if !c.Valid || read == nil || planInOutline(r.Baseline.Typical()) != planInOutline(r.Candidate.Typical()) {
		return
	}
	share := read.Candidate / read.Baseline
	much := share < muchLess || share > 1/muchLess
	if !much && share >= 1-slightInput {
		return
	}
	for name, m := range c.Metrics {
		beyondInput := m.Ratio != nil && *m.Ratio < share*(1-r.Threshold) && (m.CI == nil || m.CI[1] < share)
		if m.Verdict == verdict.Same || m.Verdict == verdict.Better && (much || !beyondInput) {
			m.Verdict = verdict.Inconclusive
		}
		if m.Verdict == verdict.Inconclusive {
			m.MoreLaunches, m.MoreAtLeast = 0, false // more such logs would settle nothing
		}
		c.Metrics[name] = m
	}
	r.OtherInput = read
	if c.Metrics[r.Objective].Verdict == verdict.Inconclusive {
		c.Summary, c.HiddenGain = nil, false
		r.Recommendations[0].Arm = results.Baseline
		r.Recommendations[0].Reason = verdict.Reason{Kept: verdict.NotJudged}
	}
}
