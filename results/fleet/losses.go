package fleet

import (
	"cmp"
	"math"
	"slices"

	"skewlab/internal/sparkconf"
	"skewlab/results/diagnose"
	"skewlab/results/eventlog"
)

const (
	hourMS = 3_600_000
	// fairUse is the share of its cores' time that a well-sized application keeps busy. Idle time beyond it is lost.
	fairUse = 0.7
)

// Words is what `inspect` says of a cause.
type Words struct {
	Message string   `json:"message"`
	Try     []string `json:"try"`
}

// Advice is a diagnosis in words.
type Advice struct {
	Findings []Words // one for each of the diagnosis' own
	Idle     *Words  // set if it found idle cores
}

// loss is what one cause cost one run. No two of a run's losses count the same core time.
type loss struct {
	kind      string
	coreHours float64
	words     Words
}

// account sets what a run held, and divides the part that could be won back among its causes.
func (r *Run) account(app *eventlog.App, d *diagnose.Diagnosis, advice Advice) {
	busy := busyMS(app)
	held := max(app.HeldCoreMS(0, app.Last), busy) // the oldest logs name no executor's cores
	r.CoreHours = held / hourMS
	left := held
	claim := func(kind string, coreMS float64, words Words) {
		coreMS = max(min(coreMS, left), 0)
		left -= coreMS
		r.losses = append(r.losses, loss{kind, coreMS / hourMS, words})
	}
	// All of the work that failed is lost. What else was slow in it must not count again.
	fatal := slices.IndexFunc(d.Findings, func(f *diagnose.Finding) bool { return f.Severity == diagnose.Fatal })
	if from, failed := failedFrom(app); failed && fatal >= 0 {
		r.Failed = true
		claim(string(d.Findings[fatal].Kind), app.HeldCoreMS(from, app.Last), advice.Findings[fatal])
		return
	}
	counted := map[int]bool{} // the causes in one stage overlap, so only its first counts
	for i, f := range d.Findings {
		cores := held / float64(max(d.Time.WallMS, 1))
		if f.LostMS == 0 || f.Follows != "" || f.Stage != nil && counted[f.Stage.ID] {
			continue
		}
		if f.Stage != nil {
			counted[f.Stage.ID], cores = true, cmp.Or(coresAtEnd(app, f.Stage.ID), cores)
		}
		claim(string(f.Kind), float64(f.LostMS)*cores, advice.Findings[i])
	}
	if idle := left - busy/fairUse; advice.Idle != nil && idle > 0 {
		claim(string(diagnose.IdleCores), idle, *advice.Idle)
	}
}

func busyMS(app *eventlog.App) (total float64) {
	for _, stage := range app.Stages {
		for i := range stage.Tasks {
			if t := &stage.Tasks[i]; t.Failure == nil || t.Failure.Reason != "Resubmitted" { // that is a second end
				total += float64(max(t.End-t.Start, 0))
			}
		}
	}
	return total * float64(max(sparkconf.Settings{Values: app.Settings}.Int(sparkconf.TaskCPUs), 1))
}

// coresAtEnd is what stood by during a stage's last tasks. Dynamic allocation may have given up the rest.
func coresAtEnd(app *eventlog.App, stage int) float64 {
	i := slices.IndexFunc(app.Stages, func(s *eventlog.Stage) bool { return s.ID == stage })
	if i < 0 {
		return 0
	}
	end := cmp.Or(app.Stages[i].End, app.Last)
	return app.HeldCoreMS(end-1, end)
}

// failedFrom says since when an application did nothing but fail. One that went on after a failure did not fail.
func failedFrom(app *eventlog.App) (from int64, failed bool) {
	from = math.MaxInt64
	starts, succeeded := map[int64]int64{}, int64(0) // the start of each query, and of the last job that succeeded
	for _, job := range app.Jobs {
		if !job.Failed && job.End > 0 {
			succeeded = max(succeeded, job.Start)
		}
	}
	for _, query := range app.Queries {
		starts[query.ID] = query.Start
		if query.Error != "" && query.End > succeeded {
			from = min(from, query.Start)
		}
	}
	for _, job := range app.Jobs {
		if job.Failed && job.End > succeeded {
			from = min(from, cmp.Or(starts[job.Query], job.Start))
		}
	}
	return from, from < math.MaxInt64
}
