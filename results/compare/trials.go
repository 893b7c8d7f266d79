package compare

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"skewlab/internal/format"
	"skewlab/internal/input"
	"skewlab/internal/spelling"
	"skewlab/results"
)

const (
	maxLine   = 1 << 20
	maxTrials = 1_000_000
	maxArms   = 10_000
	maxMetric = 1e30
)

// trialLine is a trial with the number of its line.
type trialLine struct {
	results.TrialLine
	number int
}

// trialFile is the lines of one file.
type trialFile struct {
	name  string
	lines []trialLine
}

func (f *trialFile) refuse(line int, pattern string, args ...any) error {
	return &input.Error{File: f.name, Line: line, Message: fmt.Sprintf(pattern, args...)}
}

// Trials is a file of trial lines, as a run.
type Trials struct {
	Run              *results.Run
	Metrics          []string // that the counted trials have
	NamesLaunches    bool     // if not, each trial is taken as a launch
	WithoutObjective int      // counted trials
}

// ReadTrials reads trial lines from any source. Its errors call that source name.
func ReadTrials(name string, in io.Reader, measure results.Measure) (*Trials, error) {
	f := &trialFile{name: name}
	if err := f.read(in); err != nil {
		return nil, err
	}
	arms, err := f.arms()
	if err != nil {
		return nil, err
	}
	hasLaunch, errLaunch := f.given("launch", func(t *trialLine) string { return t.LaunchName })
	hasBlock, errBlock := f.given("block", func(t *trialLine) string { return t.BlockName })
	if err := cmp.Or(errLaunch, errBlock); err != nil {
		return nil, err
	}
	if err := f.number(hasBlock); err != nil {
		return nil, err
	}
	t := &Trials{Run: &results.Run{Measure: measure, Arms: arms}, NamesLaunches: hasLaunch}
	measured := map[string]float64{}
	for _, line := range f.lines {
		t.Run.Trials = append(t.Run.Trials, line.Trial)
		if line.Status != results.OK {
			continue
		}
		maps.Copy(measured, line.Metrics)
		if _, has := line.Metrics[measure.Objective]; !has {
			t.WithoutObjective++
		}
	}
	slices.SortStableFunc(t.Run.Trials, func(a, b results.Trial) int { return a.Launch - b.Launch })
	t.Metrics = slices.Sorted(maps.Keys(measured))
	if len(t.Metrics) > 0 && !slices.Contains(t.Metrics, measure.Objective) {
		return nil, f.refuse(0, "no trial has the metric %q; name another with --objective: %s",
			measure.Objective, format.Plain(spelling.Suggest(measure.Objective, t.Metrics)))
	}
	return t, nil
}

func (f *trialFile) read(in io.Reader) error {
	// PowerShell's > writes UTF-16.
	scanner := bufio.NewScanner(transform.NewReader(in, unicode.BOMOverride(transform.Nop)))
	scanner.Buffer(nil, maxLine)
	number := 1
	for ; scanner.Scan(); number++ {
		text := bytes.Trim(scanner.Bytes(), " \t\r\ufeff") // files that were joined keep their byte order marks
		if len(text) == 0 {
			continue
		}
		line, err := results.ParseTrial(text)
		if err == nil {
			err = tidy(&line)
		}
		if err != nil {
			return f.refuse(number, "%v", err)
		}
		if len(f.lines) == maxTrials {
			return f.refuse(number, "is past the limit of 1,000,000 trials")
		}
		f.lines = append(f.lines, trialLine{line, number})
	}
	switch err := scanner.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return f.refuse(number, "is longer than the limit of 1 MiB; each line must be one trial")
	case err != nil:
		return f.refuse(0, "cannot be read: %v", err)
	case len(f.lines) == 0:
		return f.refuse(0, "holds no trial")
	}
	return nil
}

// tidy trims a user's names, and refuses a trial that cannot be compared.
func tidy(t *results.TrialLine) error {
	t.Arm, t.Reason = strings.TrimSpace(t.Arm), firstLine(t.Reason, 300)
	t.LaunchName, t.BlockName = strings.TrimSpace(t.LaunchName), strings.TrimSpace(t.BlockName)
	for variable, value := range t.Cell {
		t.Cell[variable] = strings.TrimSpace(value)
	}
	switch {
	case t.Arm == "":
		return errors.New(`has no "arm"; the baseline's is "baseline"`)
	case t.Status == results.OK && len(t.Metrics) == 0:
		return errors.New(`has no metrics; write "metrics":{"runtime_ms":1104}, or give it a status other than ok`)
	case t.Status != results.OK && t.Status != results.Warmup:
		t.Metrics = nil
	}
	for name, value := range t.Metrics {
		if math.IsNaN(value) || value < 0 || value > maxMetric {
			return fmt.Errorf("metric %q is %v; %s", name, value, results.MetricRule)
		}
	}
	return nil
}

// arms lists the arms in the order of their first lines.
func (f *trialFile) arms() ([]results.Arm, error) {
	var arms []results.Arm
	var firstLines []int
	seen := map[[2]string]bool{}
	for _, line := range f.lines {
		key := [2]string{line.Arm, line.Cell.String()}
		if seen[key] {
			continue
		}
		seen[key] = true
		if len(arms) == maxArms {
			return nil, f.refuse(line.number,
				"is past the limit of 10,000 arms over all cells; a cell must not name one trial")
		}
		arm := results.Arm{Name: line.Arm, Cell: line.Cell}
		if variable, value, named := strings.Cut(line.Arm, "="); named {
			arm.Variable, arm.Value, arm.OwnResult = variable, value, strings.HasPrefix(variable, "data.")
		}
		arms, firstLines = append(arms, arm), append(firstLines, line.number)
	}
	for i, arm := range arms {
		cell := arm.Cell.String()
		if !seen[[2]string{results.Baseline, cell}] {
			if cell != "" {
				cell = fmt.Sprintf(" in the cell %q", cell)
			}
			return nil, f.refuse(firstLines[i],
				`the arm %q has nothing to be compared with: no line%s has "arm":"baseline"`, arm.Name, cell)
		}
	}
	if !slices.ContainsFunc(arms, func(arm results.Arm) bool { return arm.Name != results.Baseline }) {
		return nil, f.refuse(0, "holds only the baseline; add the trials of another arm")
	}
	return arms, nil
}

// given says whether the counted lines have a key. Some with and some without could mean anything.
func (f *trialFile) given(key string, value func(*trialLine) string) (bool, error) {
	var with, without int
	for i := range f.lines {
		switch line := &f.lines[i]; {
		case line.Status != results.OK:
		case value(line) != "":
			with = line.number
		default:
			without = line.number
		}
		if with > 0 && without > 0 {
			return false, f.refuse(without, "has no %q, though line %d has; give it on every line or on none", key, with)
		}
	}
	return with > 0, nil
}

// number gives each trial a launch, and a block that is unique in the run.
func (f *trialFile) number(hasBlock bool) error {
	type place struct{ arm, cell, launch, block string }
	lines, turns, blocksUsed := map[place]int{}, map[place]int{}, map[place]bool{}
	restarts := !hasBlock // blocks are counted within each launch
	for i := range f.lines {
		line := &f.lines[i]
		if line.Status != results.OK {
			continue
		}
		at := place{line.Arm, line.Cell.String(), line.LaunchName, line.BlockName}
		if !hasBlock {
			turns[at]++
			line.BlockName = fmt.Sprint(turns[at])
			continue
		}
		if first := lines[at]; first > 0 {
			return f.refuse(line.number, "repeats the arm, launch and block of line %d; "+
				"a block holds one trial of each arm, so remove it or renumber it", first)
		}
		lines[at], at.launch = line.number, ""
		restarts, blocksUsed[at] = restarts || blocksUsed[at], true
	}
	launches, blocks := numbering{}, numbering{}
	for i := range f.lines {
		line := &f.lines[i]
		launch := [2]string{line.LaunchName}
		if line.LaunchName == "" {
			launch[1] = fmt.Sprint(line.number)
		}
		line.Launch = launches.of(launch)
		block := [2]string{line.BlockName}
		if restarts {
			block[1] = fmt.Sprint(line.Launch)
		}
		line.Block = blocks.of(block)
	}
	return nil
}

// numbering counts from 1, in the order of first use.
type numbering map[[2]string]int

func (n numbering) of(key [2]string) int {
	if n[key] == 0 {
		n[key] = len(n) + 1
	}
	return n[key]
}
