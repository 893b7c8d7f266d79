package replay

import (
	"fmt"
	"math"
	"slices"

	"github.com/dustin/go-humanize/english"

	"skewlab/results"
	"skewlab/results/eventlog"
	"skewlab/results/stats"
	"skewlab/results/verdict"
)

// tolerance is how far a replay on a trial's own cores may be from its measured time.
const tolerance = 0.10

// replays holds, for each trial of an arm, its replayed times as shares of the measured one.
type replays struct {
	own, projected []float64
	cores          int
}

// Project replays each counted trial of the run in dir. An arm's projected time is its reported
// runtime times the median factor by which that changed its trials, so the two can be read side by side.
func Project(dir string, run *results.Run, r *verdict.Report, cores int) *verdict.Projection {
	p := &verdict.Projection{Cores: cores, Arms: []verdict.Projected{}}
	index := results.IndexArms(run.Arms)
	var all []replays
	all, p.Notes = replayRun(dir, run, index, cores)
	add := func(name string, cell results.Cell, measured float64, ratio *float64) {
		arm, base := index.Find(name, cell), index.Find(results.Baseline, cell)
		if len(all[arm].own) == 0 {
			return
		}
		own, factor := stats.Median(all[arm].own), stats.Median(all[arm].projected)
		a := verdict.Projected{
			Cell: cell, Arm: name, Trials: len(all[arm].own), OwnCores: all[arm].cores,
			MeasuredMS: measured, ReplayedMS: measured * own, ProjectedMS: measured * factor, Doubtful: math.Abs(own-1) > tolerance,
		}
		if ratio != nil && len(all[base].own) > 0 {
			a.Ratio = new(*ratio * factor / stats.Median(all[base].projected))
		}
		p.Arms = append(p.Arms, a)
	}
	// An invalid arm has no runtime in the report, and so gets no projection.
	for _, b := range r.Baselines {
		if ms, ok := b.Metrics[results.RuntimeMS]; ok {
			add(results.Baseline, b.Cell, ms, nil)
		}
	}
	for _, c := range r.Comparisons {
		if m := c.Metrics[results.RuntimeMS]; m.Candidate != nil {
			add(c.Arm, c.Cell, *m.Candidate, m.Ratio)
		}
	}
	if len(p.Arms) == 0 {
		p.Notes = append(p.Notes, "There is no projection, since no counted trial of a valid arm could be replayed.")
	}
	return p
}

// replayRun reads one log at a time. Its notes name the launches that it had to leave out.
func replayRun(dir string, run *results.Run, index results.ArmIndex, cores int) (all []replays, notes []string) {
	counted := map[int][]results.Trial{}
	for _, t := range run.Trials {
		if t.Status == results.OK && t.Metrics[results.RuntimeMS] > 0 && index.Find(t.Arm, t.Cell) >= 0 {
			counted[t.Launch] = append(counted[t.Launch], t)
		}
	}
	all = make([]replays, len(run.Arms))
	var left omissions
	for _, launch := range run.Launches {
		if len(counted[launch.Number]) == 0 {
			continue
		}
		app, err := eventlog.ReadLaunch(dir, launch.Number)
		for _, t := range counted[launch.Number] {
			if err != nil {
				left.add(launch.Number, err)
				continue
			}
			arm := index.Find(t.Arm, t.Cell)
			w, err := trialWork(app, run, launch, results.Step{Kind: results.MeasureStep, Arm: arm, Block: t.Block})
			if err != nil {
				left.add(launch.Number, err)
				continue
			}
			ms, a := t.Metrics[results.RuntimeMS], &all[arm]
			share := func(shift int64) float64 { return max(ms+float64(shift), 1) / ms }
			a.own, a.projected, a.cores = append(a.own, share(w.OwnShift())), append(a.projected, share(w.Shift(cores))), max(a.cores, w.Cores())
		}
	}
	return all, left.notes()
}

func trialWork(app *eventlog.App, run *results.Run, launch results.Launch, step results.Step) (*Work, error) {
	span, err := app.Trial(run, launch, step)
	if err != nil {
		return nil, err
	}
	return newWork(span)
}

// omissions are the trials that could not be replayed, by the reason.
type omissions []omission

type omission struct {
	reason   string
	trials   int
	launches []string
}

func (all *omissions) add(launch int, why error) {
	i := slices.IndexFunc(*all, func(o omission) bool { return o.reason == why.Error() })
	if i < 0 {
		i, *all = len(*all), append(*all, omission{reason: why.Error()})
	}
	o := &(*all)[i]
	o.trials, o.launches = o.trials+1, slices.Compact(append(o.launches, fmt.Sprint(launch)))
}

func (all omissions) notes() []string {
	notes := []string{}
	for _, o := range all {
		notes = append(notes, fmt.Sprintf("The projection leaves out %s of %s %s: the event log %s.",
			english.Plural(o.trials, "trial", ""), english.PluralWord(len(o.launches), "launch", "launches"), verdict.List(o.launches, 6), o.reason))
	}
	return notes
}
