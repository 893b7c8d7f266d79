package cluster

import (
	"cmp"
	"errors"
	"fmt"

	"skewlab/experiments/spec"
	"skewlab/results"
	"skewlab/results/eventlog"
	"skewlab/results/metric"
)

// AddCost adds what a trial's executors held while it ran, busy or not, which is what a cluster bills.
func (e Ending) AddCost(metrics map[string]float64, span *eventlog.App, during Period) {
	w := e.watch
	if w == nil {
		return
	}
	metrics[metric.VcoreSeconds] = span.HeldCoreMS(during.From, during.To) / 1000
	memory := w.manager.executorSize(span.Settings).MemoryMB
	if w.spec.Manager() == spec.YARN && !w.login.AsRequested { // which rounds up
		memory = w.grantedMB
	}
	for _, executor := range span.Executors {
		if memory > 0 {
			metrics[metric.MemoryMBSeconds] += executor.HeldMS(during.From, during.To) / 1000 * float64(memory)
		}
	}
}

// Account is the cluster's record of a job, or nil on this machine.
func (e Ending) Account(app *eventlog.App) *results.Application {
	if e.watch == nil {
		return nil
	}
	record := &results.Application{ID: app.ID}
	if app.Start > 0 {
		record.ReadyMS = app.Ready() - app.Start
	}
	if own := e.watch.own; own != nil {
		record.ID, record.Queue, record.State = own.ID, own.Queue, own.Final
		record.QueuedMS = max(0, cmp.Or(own.Launched, own.Finished)-own.Submitted)
		record.VcoreSeconds, record.MemoryMBSeconds = own.VcoreSeconds, own.MemoryMBSeconds
	}
	return record
}

// Checkup is what the tiny job of `doctor` proved of a cluster.
type Checkup struct {
	Application *results.Application `json:"application"`
	Staging     string               `json:"staging"`
	History     string               `json:"history,omitempty"` // the History Server's folder, which got the log
	Cores       int64                `json:"cores"`
	Tenants     int                  `json:"tenants"` // other applications at that time
}

// Checkup gives nil on this machine. Span is the tiny job's part of the log.
func (e Ending) Checkup(app, span *eventlog.App) (*Checkup, error) {
	w := e.watch
	if w == nil {
		return nil, nil
	}
	if w.away {
		return nil, errors.New(
			"a tiny job ran, but the cluster's manager did not always answer, so its queue and tenants are unproven")
	}
	cores := w.fixedCores(app.Settings)
	short := shortfall(span, Period{span.Jobs[0].Start, span.Jobs[0].End}, cores)
	if short != "" {
		return nil, fmt.Errorf("a tiny job ran, but after %s of waiting %s. Ask for fewer, or use a larger queue",
			executorWait, short)
	}
	return &Checkup{e.Account(app), w.root, w.historyDir(), cores, len(w.othersThan(app.ID))}, e.Unpublished
}
