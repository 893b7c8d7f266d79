package experiments

import (
	"cmp"
	"maps"
	"slices"

	"skewlab/input"
	"skewlab/results"
)

// maxArms is far past what any budget could settle.
const maxArms = 1000

// Plan is every arm of an experiment, cell by cell, each cell's baseline first.
type Plan struct {
	Experiment *Experiment
	Arms       []*Arm
	Notes      []string
	Measure    results.Measure
}

type builder struct {
	*Experiment
	facts      *Facts
	usedParams map[string]bool
	notes      []string
	// Most arms share their data, and with it the size of their join.
	data  map[string]*data
	joins joinEstimates
}

func (b *builder) note(notes ...string) {
	for _, note := range notes {
		if !slices.Contains(b.notes, note) {
			b.notes = append(b.notes, note)
		}
	}
}

// Plan works out the arms. With nil facts, it guesses what only Spark can say, and must not be run.
func (e *Experiment) Plan(facts *Facts) (*Plan, error) {
	b := &builder{Experiment: e, facts: facts, usedParams: map[string]bool{}, data: map[string]*data{}, joins: joinEstimates{}}
	base, varied, cells, err := b.readVariables()
	if err != nil {
		return nil, err
	}
	e.secrets = findSecrets(e.Node, "")
	if e.Scale != 1 && e.Dataset == nil {
		return nil, input.Errorf("--scale changes generated data, and this experiment has no `dataset`")
	}
	if e.Scale < 1 && e.Tables != nil {
		return nil, e.Tables.Errorf("--scale cannot shrink these tables with the dataset, so Spark would not plan as it does at full size; " +
			"leave --scale out, or have `skewlab profile` make a dataset of them")
	}
	if cost := e.Measure.Objective; (cost == results.VcoreSeconds || cost == results.MemoryMBSeconds) && e.Cluster.Manager() == ThisMachine {
		return nil, e.Measure.Node.At("objective").Errorf("%s is what executors hold on a cluster; name one with --cluster", cost)
	}
	b.noteProduction()
	p := &Plan{Experiment: e, Measure: e.Measure.Record()}
	for _, cell := range cells {
		arms, err := b.cell(base, cell, varied)
		if err != nil {
			return nil, err
		}
		p.Arms = append(p.Arms, arms...)
	}
	if err := p.keep(e.Only); err != nil {
		return nil, err
	}
	p.numberStartups()
	for _, arm := range p.Arms {
		if facts != nil {
			if err := b.applyScriptFacts(arm); err != nil {
				return nil, err
			}
			if arm == arm.Base && !arm.hasResult() && p.Measure.Check {
				p.Measure.Check = false
				b.note("The baseline neither returns rows nor writes under ${output}, so there is no result to compare.")
			}
		}
		b.show(arm)
		b.noteThresholds(arm)
		if facts != nil && (arm == arm.Base || arm.OwnResult) {
			arm.Keys = b.Workload.distributions(arm.Tables)
		}
	}
	p.Notes = b.notes
	return p, b.checkEffects(p.Arms)
}

func (b *builder) readVariables() (base, varied []choice, cells [][]choice, err error) {
	for _, entry := range entries(b.Baseline) {
		c, err := choose(entry.Key, entry, 1)
		if err != nil {
			return nil, nil, nil, err
		}
		base = append(base, c)
	}
	for _, entry := range entries(b.Vary) {
		values, err := choices(entry)
		if err != nil {
			return nil, nil, nil, err
		}
		varied = append(varied, values...)
	}
	if len(varied) == 0 && !b.Measure.Control {
		return nil, nil, nil, b.Node.At("vary").Errorf("nothing is varied; list a variable and its values under `vary`, such as `salt: [8]`")
	}
	cells = [][]choice{nil}
	for _, entry := range entries(b.Across) {
		if b.Vary.Get(entry.Key) != nil {
			return nil, nil, nil, entry.Errorf("%s is under both `vary` and `across`; keep it in one", entry.Key)
		}
		values, err := choices(entry)
		if err != nil {
			return nil, nil, nil, err
		}
		var crossed [][]choice
		for _, cell := range cells {
			for _, value := range values {
				crossed = append(crossed, append(slices.Clone(cell), value))
			}
		}
		if cells = crossed; len(cells) > maxArms {
			break
		}
	}
	if len(cells)*(len(varied)+1) > maxArms {
		err = b.Node.At("vary").Errorf("`vary` and `across` make over %d arms; split the experiment", maxArms)
	}
	return base, varied, cells, err
}

func (b *builder) cell(base, cell, varied []choice) ([]*Arm, error) {
	chosen := slices.Concat(base, cell)
	baseline, err := b.arm(chosen)
	if err != nil {
		return nil, err
	}
	baseline.Name, baseline.Base = results.Baseline, baseline
	if len(cell) > 0 {
		baseline.Cell = results.Cell{}
	}
	for _, c := range cell {
		baseline.Cell[c.variable] = c.name
	}
	arms := []*Arm{baseline}
	for _, c := range varied {
		arm, err := b.arm(append(slices.Clone(chosen), c))
		if err != nil {
			return nil, err
		}
		arm.Name, arm.Variable, arm.Value, arm.Cell = c.String(), c.variable, c.name, baseline.Cell
		arm.Base, arm.choice = baseline, c
		arm.Changes = Masked(arm.values.changes(baseline.values))
		arm.OwnResult = arm.Data != baseline.Data
		arms = append(arms, arm)
	}
	if b.Measure.Control {
		control := *baseline
		control.Name, control.Statements = results.Control, slices.Clone(baseline.Statements)
		arms = append(arms, &control)
	}
	return arms, nil
}

func (b *builder) arm(chosen []choice) (*Arm, error) {
	v := resolve(chosen)
	arm := &Arm{values: v, settings: map[string]string{}, AtStart: b.fixedSettings(), AtRuntime: map[string]string{}, Spark: v.text(sparkVersion, "")}
	for _, setting := range v.under("spark.") {
		arm.settings[setting.Key] = setting.Text
	}
	b.scaleThresholds(arm.settings)
	for key, value := range arm.settings {
		if b.factsOf(arm).modifiable(key) && !b.Workload.IsApp() {
			arm.AtRuntime[key] = value
		} else {
			arm.AtStart[key] = value
		}
	}
	arm.Settings = Masked(arm.AllSettings())
	d, err := b.dataOf(v)
	if err != nil {
		return nil, err
	}
	arm.Dataset, arm.Tables, arm.Data = d.dataset, d.tables, d.fingerprint
	return arm, b.write(arm)
}

// show gives the arm's record its SQL and arguments, without secrets or the user's keys.
func (b *builder) show(a *Arm) {
	a.SQL, a.Setup, a.Args, a.Salt = nil, nil, nil, a.values.salt()
	for _, s := range a.Statements {
		a.Masked = a.Masked || cmp.Or(s.shown, s.SQL) != s.SQL || a.hotKeys != ""
		if text := b.Hide(cmp.Or(s.shown, s.SQL)); s.Untimed {
			a.Setup = append(a.Setup, text)
		} else {
			a.SQL = append(a.SQL, text)
		}
	}
	for variable, value := range a.Changes {
		a.Changes[variable] = b.Hide(value)
	}
	for _, argument := range a.Arguments {
		a.Args = append(a.Args, b.Hide(argument))
	}
}

// keep drops the arms that --arms does not name.
func (p *Plan) keep(names []string) error {
	known := slices.Compact(slices.Sorted(slices.Values(each(p.Arms, func(a *Arm) string { return a.Name }))))
	for _, name := range names {
		if !slices.Contains(known, name) {
			return input.Errorf("--arms: there is no arm %q; %s", name, input.Suggest(name, known))
		}
	}
	if len(names) > 0 {
		p.Arms = slices.DeleteFunc(p.Arms, func(a *Arm) bool { return a != a.Base && !slices.Contains(names, a.Name) })
	}
	if !slices.ContainsFunc(p.Arms, func(a *Arm) bool { return a != a.Base }) {
		return input.Errorf("--arms leaves nothing to compare with the baseline; name one of %s", commas(known))
	}
	return nil
}

func (p *Plan) numberStartups() {
	var seen []*Arm
	for _, arm := range p.Arms {
		arm.Startup = slices.IndexFunc(seen, func(other *Arm) bool { return other.Spark == arm.Spark && maps.Equal(other.AtStart, arm.AtStart) })
		if arm.Startup < 0 {
			arm.Startup, seen = len(seen), append(seen, arm)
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
