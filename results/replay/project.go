package replay

import (
	"math"
	"slices"

	"skewlab/results"
	"skewlab/results/eventlog"
	"skewlab/results/metric"
	"skewlab/results/stats"
	"skewlab/results/verdict"
)

// tolerance is how far a replay on a trial's own cores may be from its measured time.
const tolerance = 0.10

// replays holds, for each trial of an arm, its replayed times as shares of the measured one.
type replays struct {
	own, projected []float64
	low, high      []float64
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
			MeasuredMS: measured, ReplayedMS: measured * own, ProjectedMS: measured * factor,
			Doubtful: math.Abs(own-1) > tolerance,
		}
		a.LowMS, a.HighMS = measured*stats.Median(all[arm].low), measured*stats.Median(all[arm].high)
		if ratio != nil && len(all[base].own) > 0 {
			a.Ratio = new(*ratio * factor / stats.Median(all[base].projected))
		}
		p.Arms = append(p.Arms, a)
	}
	// An invalid arm has no runtime in the report, and so gets no projection.
	for _, b := range r.Baselines {
		if ms, ok := b.Metrics[metric.RuntimeMS]; ok {
			add(results.Baseline, b.Cell, ms, nil)
		}
	}
	for _, c := range r.Comparisons {
		if m := c.Metrics[metric.RuntimeMS]; m.Candidate != nil {
			add(c.Arm, c.Cell, *m.Candidate, m.Ratio)
		}
	}
	if len(p.Arms) == 0 {
		p.Notes = append(p.Notes, verdict.Note{Kind: verdict.NothingReplayed})
	}
	return p
}

// replayRun reads one log at a time. Its notes name the launches that it had to leave out.
func replayRun(dir string, run *results.Run, index results.ArmIndex, cores int) ([]replays, []verdict.Note) {
	counted := map[int][]results.Trial{}
	for _, t := range run.Trials {
		if t.Status == results.OK && t.Metrics[metric.RuntimeMS] > 0 && index.Find(t.Arm, t.Cell) >= 0 {
			counted[t.Launch] = append(counted[t.Launch], t)
		}
	}
	all, left := make([]replays, len(run.Arms)), omissions{}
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
			ms, a := t.Metrics[metric.RuntimeMS], &all[arm]
			share := func(shift int64) float64 { return max(ms+float64(shift), 1) / ms }
			a.own, a.projected = append(a.own, share(w.OwnShift())), append(a.projected, share(w.Shift(cores)))
			a.cores = max(a.cores, w.Cores())
			low, high := w.ShiftRange(cores)
			a.low, a.high = append(a.low, share(low)), append(a.high, share(high))
		}
	}
	return all, left
}

func trialWork(app *eventlog.App, run *results.Run, launch results.Launch, step results.Step) (*Work, error) {
	span, err := app.Trial(run, launch, step)
	if err != nil {
		return nil, err
	}
	return newWork(span)
}

// omissions notes the trials that could not be replayed, once for each cause.
type omissions []verdict.Note

func (all *omissions) add(launch int, cause error) {
	i := slices.IndexFunc(*all, func(n verdict.Note) bool { return n.Text == cause.Error() })
	if i < 0 {
		i, *all = len(*all), append(*all, verdict.Note{Kind: verdict.NotReplayed, Text: cause.Error()})
	}
	note := &(*all)[i]
	note.Trials, note.Launches = note.Trials+1, slices.Compact(append(note.Launches, launch))
}
