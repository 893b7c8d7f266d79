package report

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"skewlab/internal/format"
	"skewlab/results"
	"skewlab/results/conditions"
	"skewlab/results/diagnose"
	"skewlab/results/document"
	"skewlab/results/document/chart"
	"skewlab/results/eventlog"
	"skewlab/results/metric"
	"skewlab/results/stats"
	"skewlab/results/verdict"
)

// Closeup is what the event log shows of an arm's most typical trial.
type Closeup struct {
	Missing bool // no log has one of its trials whole
	Launch  int
	Stage   string  // the operators of the slowest stage
	TaskMS  []int64 // that stage's tasks, the shortest first
	Plan    conditions.PlanChange
}

// ReadCloseups gives a Closeup for each of the run's arms. That of an invalid arm is empty.
// Where a log cannot give an arm's most typical trial, the next is taken.
func ReadCloseups(dir string, run *results.Run, r *verdict.Report) []Closeup {
	closeups, plans := make([]Closeup, len(run.Arms)), make([][]conditions.Plan, len(run.Arms))
	index := results.IndexArms(run.Arms)
	for waiting := typicalTrials(run, r, index); len(waiting) > 0; {
		// Only one log is held at a time, and it serves every arm that waits for it.
		launch := waiting[slices.Min(slices.Collect(maps.Keys(waiting)))][0].Launch
		app, readErr := eventlog.ReadLaunch(dir, launch)
		for arm, trials := range waiting {
			if readErr != nil {
				trials = slices.DeleteFunc(trials, func(t *results.Trial) bool { return t.Launch == launch })
			}
			for len(trials) > 0 && trials[0].Launch == launch {
				step := results.Step{Kind: results.MeasureStep, Arm: arm, Block: trials[0].Block}
				trials = trials[1:]
				if span, err := app.Trial(run, run.Launches[launch-1], step); err == nil {
					closeups[arm], plans[arm], trials = slowestStage(span, launch), conditions.Observe(span).Plans, nil
				}
			}
			waiting[arm] = trials
			if len(trials) == 0 {
				closeups[arm].Missing = closeups[arm].Launch == 0
				delete(waiting, arm)
			}
		}
	}
	for i, arm := range run.Arms {
		if base := index.Find(results.Baseline, arm.Cell); base >= 0 {
			closeups[i].Plan = conditions.ComparePlans(plans[base], plans[i])
		}
	}
	return closeups
}

// typicalTrials lists each valid arm's counted trials, those nearest to its reported runtime first.
func typicalTrials(run *results.Run, r *verdict.Report, index results.ArmIndex) map[int][]*results.Trial {
	reported := map[int]float64{} // an invalid arm has no runtime in the report
	for _, b := range r.Baselines {
		reported[index.Find(results.Baseline, b.Cell)] = b.Metrics[metric.RuntimeMS]
	}
	for _, c := range r.Comparisons {
		if m := c.Metrics[metric.RuntimeMS]; m.Candidate != nil {
			reported[index.Find(c.Arm, c.Cell)] = *m.Candidate
		}
	}
	all := map[int][]*results.Trial{}
	for i, t := range run.Trials {
		arm := index.Find(t.Arm, t.Cell)
		if t.Status == results.OK && reported[arm] > 0 && t.Launch >= 1 && t.Launch <= len(run.Launches) {
			all[arm] = append(all[arm], &run.Trials[i])
		}
	}
	for arm, trials := range all {
		off := func(t *results.Trial) float64 { return math.Abs(t.Metrics[metric.RuntimeMS] - reported[arm]) }
		slices.SortStableFunc(trials, func(a, b *results.Trial) int { return cmp.Compare(off(a), off(b)) })
	}
	return all
}

func slowestStage(span *eventlog.App, launch int) Closeup {
	c := Closeup{Launch: launch}
	if stages := diagnose.Diagnose(span).Stages; len(stages) > 0 {
		c.Stage, c.TaskMS = stages[0].Operators, stages[0].TaskMS
	}
	return c
}

func (s *section) closeup(rec *record, arm string) Closeup {
	if i := s.place(rec, arm); i >= 0 && i < len(rec.closeups) {
		return rec.closeups[i]
	}
	return Closeup{}
}

// tasks draws the slowest stage of the baseline and of each valid arm, all on one scale.
func (s *section) tasks(rec *record) document.Section {
	const open = 6
	names := []string{results.Baseline}
	for _, c := range s.byInterest() {
		names = append(names, c.Arm)
	}
	var longest int64
	var missing []string
	for _, name := range names {
		if c := s.closeup(rec, name); len(c.TaskMS) > 0 {
			longest = max(longest, slices.Max(c.TaskMS))
		} else if c.Missing {
			missing = append(missing, name)
		}
	}
	var figures []document.Figure
	shared := false
	for _, name := range names {
		c, class := s.closeup(rec, name), ""
		if name == results.Baseline {
			class = "base"
		}
		if n := len(c.TaskMS); n > 0 {
			caption := fmt.Sprintf("%s. Longest %s, median %s; launch %d.",
				format.Truncate(c.Stage, 90), format.Millis(float64(c.TaskMS[n-1])),
				format.Millis(float64(stats.Percentile(c.TaskMS, 50))), c.Launch)
			drawing := chart.Tasks(class, c.TaskMS, longest)
			figures = append(figures, document.Figure{Title: name, Caption: caption, Drawing: drawing})
			shared = shared || n > chart.MostBars
		}
	}
	part := document.Section{
		Title: "Tasks of the slowest stage, before and after", Figures: figures[:min(len(figures), open)],
	}
	if len(figures) > open {
		part.Sections = []document.Section{{
			Title: fmt.Sprintf("Tasks of the other arms (%d)", len(figures)-open), Fold: document.Bulk,
			Figures: figures[open:],
		}}
	}
	if len(missing) > 0 {
		part.Lines = document.Lines(document.Faint,
			"The tasks and the plan of "+list(missing)+" are not shown: the event logs are missing or incomplete.")
	}
	if len(figures) > 0 {
		part.Note = "Each chart is one trial: the one nearest to the arm's typical runtime. " +
			"A cure can make another stage the slowest."
	}
	if shared {
		part.Note += " " + chart.SharedBars
	}
	return part
}
