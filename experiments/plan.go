// Package experiments turns an experiment into arms and their SQL. It starts nothing.
package experiments

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"skewlab/experiments/guard"
	"skewlab/experiments/spec"
	"skewlab/internal/input"
	"skewlab/internal/spelling"
	"skewlab/results"
	"skewlab/results/metric"
)

// Plan is every arm of an experiment, cell by cell, each cell's baseline first. It is read-only.
type Plan struct {
	Experiment *spec.Experiment
	Arms       []*Arm // by Arm.ID
	Notes      []string
	Measure    results.Measure
	Snapshots  []results.Snapshot
	Copies     []guard.Lake // that each trial makes, and may change
}

// NewPlan works out the arms, and does not change its input.
// With nil facts, it guesses what only Spark can say, and must not be run.
func NewPlan(e *spec.Experiment, facts *Facts) (_ *Plan, err error) {
	defer func() { err = e.Secrets().HideError(err) }()
	grid, err := e.Grid()
	if err := cmp.Or(err, checkFlags(e)); err != nil {
		return nil, err
	}
	p := &Plan{Experiment: e, Measure: e.Measure.Record()}
	maker := newArmMaker(e, facts)
	for _, cell := range grid.Cells {
		arms, err := maker.cell(grid, cell)
		if err != nil {
			return nil, err
		}
		p.Arms = append(p.Arms, arms...)
	}
	p.note(productionNotes(e, facts)...)
	p.note(scaleNotes(e)...)
	p.note(maker.sql.notes...)
	if err := p.keep(e.Only); err != nil {
		return nil, err
	}
	p.number()

	g := guard.Guard{Experiment: e, Spark: facts.sparkFacts()}
	drafts := p.forGuard(facts)
	g.Copies = g.LakesToCopy(drafts)
	p.Copies = g.Copies
	for i, seen := range drafts {
		arm := p.Arms[i]
		if facts != nil {
			script, err := g.CheckScript(seen)
			if err := cmp.Or(err, p.holdLakes(arm, script)); err != nil {
				return nil, err
			}
			p.applyFacts(arm, script)
		}
		if err := splice(&e.Workload, arm, facts); err != nil {
			return nil, err
		}
		arm.record(e.Secrets())
		p.note(thresholdNotes(e, arm)...)
	}
	p.recordSources()
	seen := p.forGuard(facts)
	if err := cmp.Or(g.CheckEffects(seen, maker.sql.usedParams), g.CheckDatasetIsRead(seen)); err != nil {
		return nil, err
	}
	return p, nil
}

// checkFlags refuses a --scale or a --cluster that does not suit the experiment.
func checkFlags(e *spec.Experiment) error {
	objective := e.Measure.Objective
	isCost := objective == metric.VcoreSeconds || objective == metric.MemoryMBSeconds
	switch {
	case e.Scale != 1 && e.Dataset == nil:
		return input.Errorf("--scale changes generated data, and this experiment has no `dataset`")
	case e.Scale < 1 && e.Tables != nil:
		return e.Tables.Errorf("--scale cannot shrink these tables with the dataset, so Spark would not plan " +
			"as it does at full size; leave --scale out, or have `skewlab profile` make a dataset of them")
	case e.Workload.IsApp() && e.Workload.Redirects() && e.Cluster.DriverIsRemote():
		return e.Workload.Node.At("writes").Errorf("a script's writes are redirected by a driver on this machine; " +
			"use `deploy_mode: client`")
	case isCost && e.Cluster.Manager() == spec.ThisMachine:
		return e.Measure.Node.At("objective").Errorf("%s is what executors hold on a cluster; "+
			"name one with --cluster", objective)
	}
	return nil
}

func (p *Plan) note(notes ...string) {
	for _, note := range notes {
		note = p.Experiment.Secrets().Hide(note)
		if !slices.Contains(p.Notes, note) {
			p.Notes = append(p.Notes, note)
		}
	}
}

// applyFacts gives an arm what is known only once Spark has been asked.
func (p *Plan) applyFacts(arm *Arm, script guard.Script) {
	arm.Statements, arm.Cleanup, arm.OwnsTables = script.Statements, script.Cleanup, script.OwnsTables
	arm.discarded, arm.writeClauses = script.Discarded, script.WriteClauses
	arm.UnseenWrites = script.WritesElsewhere || !slices.EqualFunc(arm.writeClauses, arm.Base.writeClauses, strings.EqualFold)
	if len(script.Discarded) > 0 {
		p.note("Writes were discarded: only the query inside each was timed, and not the write itself.")
	}
	p.note(script.Notes...)
	if arm == arm.Base && !script.HasResult && p.Measure.Check {
		p.Measure.Check = false
		p.note("The baseline neither returns rows nor writes under ${output}, so there is no result to compare.")
	}
	if arm == arm.Base || arm.OwnResult {
		arm.Keys = distributions(&p.Experiment.Workload, arm.Tables)
	}
}

// recordSources keeps the text of the scripts that arms differ in, for the report's diff.
func (p *Plan) recordSources() {
	for _, arm := range p.Arms {
		if arm.Program == arm.Base.Program {
			continue
		}
		for _, a := range []*Arm{arm, arm.Base} {
			if text, err := input.ReadText(a.Program); err == nil { // a jar has no text
				a.Source = p.Experiment.Secrets().HideMessage(text)
			}
		}
	}
}

func (p *Plan) forGuard(facts *Facts) []*guard.Arm {
	all := make([]*guard.Arm, len(p.Arms))
	for i, a := range p.Arms {
		all[i] = &guard.Arm{
			Arm: a.Arm, Label: a.Label(), Values: a.values, At: a.at, Given: a.AllSettings(),
			Dataset: a.Dataset, Tables: tableNames(a.Tables), Statements: a.Statements, Program: a.Program, Arguments: a.Arguments,
			UsesSalt: a.usesSalt, Pending: a.pending, Spark: facts.of(a.Spark).sparkFacts(),
		}
		all[i].Base = all[a.Base.ID]
		if facts != nil {
			all[i].Script = facts.Scripts[a.Label()]
		}
	}
	return all
}

// keep drops the arms that --arms does not name.
func (p *Plan) keep(names []string) error {
	var known []string
	for _, arm := range p.Arms {
		known = append(known, arm.Name)
	}
	slices.Sort(known)
	known = slices.Compact(known)
	for _, name := range names {
		if !slices.Contains(known, name) {
			return input.Errorf("--arms: there is no arm %q; %s", name, spelling.Suggest(name, known))
		}
	}
	if len(names) > 0 {
		p.Arms = slices.DeleteFunc(p.Arms, func(a *Arm) bool { return a != a.Base && !slices.Contains(names, a.Name) })
	}
	if !slices.ContainsFunc(p.Arms, func(a *Arm) bool { return a != a.Base }) {
		return input.Errorf("--arms leaves nothing to compare with the baseline; name one of %s", strings.Join(known, ", "))
	}
	return nil
}

// number gives each arm its ID and its Startup. Both depend only on the arms before it.
func (p *Plan) number() {
	var startups []*Arm
	for id, arm := range p.Arms {
		arm.ID = id
		arm.Startup = slices.IndexFunc(startups, func(other *Arm) bool {
			return other.Spark == arm.Spark && maps.Equal(other.AtStart, arm.AtStart)
		})
		if arm.Startup < 0 {
			arm.Startup, startups = len(startups), append(startups, arm)
		}
	}
}

// Records returns the arms as a run keeps them.
func (p *Plan) Records() []results.Arm {
	records := make([]results.Arm, len(p.Arms))
	for i, arm := range p.Arms {
		records[i] = arm.Arm
	}
	return records
}

// Extend matches the plan's arms to a run's by name and cell, and adds to the run those that it lacks.
// It returns the plan with the run's IDs, or refuses one whose trials would not be like the run's.
func (p *Plan) Extend(run *results.Run) (*Plan, error) {
	changed := func(arm results.Arm) error {
		return input.Errorf("the data or the SQL of %s is no longer what the run measured; start a new run", arm.Name)
	}
	if err := p.checkSnapshots(run); err != nil {
		return nil, err
	}
	planned, recorded := results.IndexArms(p.Records()), results.IndexArms(run.Arms)
	var order []int // of the plan's arms
	for _, arm := range run.Arms {
		i := planned.Find(arm.Name, arm.Cell)
		if i < 0 {
			return nil, changed(arm)
		}
		order = append(order, i)
	}
	for i, arm := range p.Arms {
		if recorded.Find(arm.Name, arm.Cell) < 0 {
			order = append(order, i)
		}
	}
	next := p.reordered(order)
	// An earlier release may have masked less.
	sameSQL := func(a, b string) bool { return p.Experiment.Secrets().HideSQL(a) == p.Experiment.Secrets().HideSQL(b) }
	for id, arm := range run.Arms {
		now := next.Arms[id]
		if arm.Data != now.Data || arm.Startup != now.Startup || !slices.EqualFunc(arm.Timed(), now.Timed(), sameSQL) {
			return nil, changed(arm)
		}
	}
	run.Arms, run.Snapshots = append(run.Arms, next.Records()[len(run.Arms):]...), p.Snapshots
	return next, nil
}

// reordered returns a copy of the plan, whose arms are numbered in that order.
func (p *Plan) reordered(order []int) *Plan {
	copies := make([]Arm, len(p.Arms))
	next := *p
	next.Arms = nil
	for _, i := range order {
		copies[i] = *p.Arms[i]
		copies[i].Base = &copies[p.Arms[i].Base.ID]
		next.Arms = append(next.Arms, &copies[i])
	}
	next.number()
	return &next
}

// Style says what the plan's launches can do. A cluster's cannot be steered, since its event log
// is fetched only at their end.
func (p *Plan) Style() results.Style {
	switch {
	case p.Experiment.Workload.IsApp():
		return results.OneShot
	case p.Experiment.Cluster.Manager() == spec.ThisMachine:
		return results.Steered
	}
	return results.Fixed
}
