// Package diagnose finds where an application's time went, why, and which settings would help.
// It returns figures; results/report/inspect puts them into words.
//
// What a Diagnosis quotes from the log is free of secrets and control characters.
package diagnose

import (
	"cmp"
	"slices"
	"strings"

	"skewlab/internal/format"
	"skewlab/internal/secret"
	"skewlab/internal/sparkconf"
	"skewlab/results/eventlog"
)

// Diagnosis is what one application's log shows.
type Diagnosis struct {
	AppID        string             `json:"app_id"`
	AppName      string             `json:"app_name"`
	SparkVersion string             `json:"spark_version"`
	Complete     bool               `json:"complete"`
	Problems     []eventlog.Problem `json:"problems"`
	// OtherAttempts names the application's earlier attempts, which were not read.
	OtherAttempts []string        `json:"other_attempts,omitempty"`
	Totals        eventlog.Totals `json:"totals"`
	Time          Time            `json:"time"`
	Stages        []StageTime     `json:"stages"`
	MostCores     int             `json:"-"` // that it held at one time
	// LeadsWithFinding says that the first finding is a failure, or the main cost.
	LeadsWithFinding bool       `json:"-"`
	Findings         []*Finding `json:"-"` // the gravest first
	Hints            []*Hint    `json:"-"`
}

const (
	mib = 1 << 20
	gib = 1 << 30
)

// analysis is the state of one diagnosis.
type analysis struct {
	app     *eventlog.App
	totals  eventlog.Totals
	time    Time
	stages  []*stage
	queries []*querySpan
	cores   coreCounts
	secrets *secret.Scrubber
	// firstEnd is when each executor first finished a task. Until then its JVM is cold.
	firstEnd map[*eventlog.Executor]int64
	// fragmentTasks is how many tasks ran each fragment of a plan. It is made on first use.
	fragmentTasks map[*fragment]int64
}

// Diagnose analyses an application, in time near linear in its tasks, stages and plan nodes.
func Diagnose(app *eventlog.App) *Diagnosis {
	a := &analysis{app: app, totals: app.Totals(), secrets: app.Secrets(), cores: countCores(app)}
	a.measureStages()
	a.time = a.divideTime()
	d := &Diagnosis{
		AppID: a.mask(app.ID), AppName: a.mask(app.Name), SparkVersion: a.mask(app.SparkVersion),
		Complete: app.Complete, Problems: []eventlog.Problem{},
		Totals: a.totals, Time: a.time, Stages: a.longestStages(),
		Hints:    a.hints(),
		Findings: slices.Concat(a.failures(), a.slowdowns(), a.driverFindings(), a.rereads(), a.evictions()),
	}
	for _, count := range a.cores {
		d.MostCores = max(d.MostCores, int(count.cores))
	}
	for _, p := range app.Problems {
		d.Problems = append(d.Problems, eventlog.Problem{Kind: p.Kind, Text: a.maskUpTo(p.Text, 400)})
	}
	for _, name := range app.OtherAttempts {
		d.OtherAttempts = append(d.OtherAttempts, a.mask(name))
	}
	if !app.Complete {
		d.Findings = append(d.Findings, a.incomplete())
	}
	for _, f := range d.Findings {
		f.Stage = a.figures(f.stage)
	}
	slices.SortStableFunc(d.Findings, func(x, y *Finding) int {
		return cmp.Or(cmp.Compare(x.Severity, y.Severity), cmp.Compare(y.LostMS, x.LostMS))
	})
	d.LeadsWithFinding = len(d.Findings) > 0 && a.leads(d.Findings[0])
	return d
}

// leads reports whether a finding is no trifle, and no smaller than the driver's time that has no finding.
func (a *analysis) leads(f *Finding) bool {
	if f.Severity != Slow {
		return f.Severity != Remark || a.totals.Tasks == 0
	}
	t := a.time
	idle := t.Driver.CodeMS + t.Driver.CommandsMS - StartupMS
	return ratio(f.LostMS, t.WallMS-min(t.DriverMS, StartupMS)) >= 0.03 && (f.LostMS >= idle || 4*idle < t.WallMS)
}

// settings reads what was in force for a stage, or with nil for the application as a whole.
func (a *analysis) settings(s *stage) sparkconf.Settings {
	conf := sparkconf.Settings{Values: a.app.Settings, Version: a.app.SparkVersion}
	if s != nil && s.query != nil {
		conf.Session = s.query.Settings
	}
	return conf
}

func (a *analysis) local() bool {
	return sparkconf.IsLocal(a.settings(nil).Text(sparkconf.Master)) || strings.HasPrefix(a.app.ID, "local-")
}

// mask makes the log's own text fit to show.
func (a *analysis) mask(raw string) string { return a.maskUpTo(raw, 200) }

// maskUpTo shortens only after masking, so that no beginning of a secret is left.
func (a *analysis) maskUpTo(raw string, most int) string {
	masked := a.secrets.HideMessage(raw)
	return format.Truncate(format.Plain(masked[:min(len(masked), 16*most)]), most)
}

func distinct[T cmp.Ordered](items []T) []T {
	slices.Sort(items)
	return slices.Compact(items)
}
