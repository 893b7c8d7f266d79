package experiments

import (
	"maps"
	"slices"

	"skewlab/experiments/spec"
	"skewlab/results"
)

// armMaker gives arms their settings, their data and their work.
type armMaker struct {
	experiment *spec.Experiment
	facts      *Facts
	fixed      map[string]string // the settings beneath every arm's own: production's, over the cluster's `conf`
	data       map[string]*data  // by Values.DataKey
	quota      *spec.Quota
	sql        *sqlWriter
}

func newArmMaker(e *spec.Experiment, facts *Facts) *armMaker {
	fixed, quota := e.Cluster.Settings(), &spec.Quota{}
	production, _ := facts.withoutLacking(e.Production())
	maps.Copy(fixed, production)
	sql := &sqlWriter{workload: &e.Workload, quota: quota, usedParams: map[string]bool{}, joins: joinEstimates{}}
	return &armMaker{experiment: e, facts: facts, fixed: fixed, data: map[string]*data{}, quota: quota, sql: sql}
}

// cell returns a cell's baseline, its arms and its control.
func (m *armMaker) cell(grid *spec.Grid, cell []spec.Choice) ([]*Arm, error) {
	chosen := slices.Concat(grid.Baseline, cell)
	baseline, err := m.arm(chosen)
	if err != nil {
		return nil, err
	}
	baseline.Name, baseline.Base = results.Baseline, baseline
	if len(cell) > 0 {
		baseline.Cell = results.Cell{}
	}
	for _, c := range cell {
		baseline.Cell[c.Variable] = c.Name
	}
	arms := []*Arm{baseline}
	for _, c := range grid.Varied {
		arm, err := m.arm(append(slices.Clone(chosen), c))
		if err != nil {
			return nil, err
		}
		arm.Name, arm.Variable, arm.Value, arm.Cell = c.Variable+"="+c.Name, c.Variable, c.Name, baseline.Cell
		arm.Base, arm.at = baseline, c.Node
		arm.Changes = m.experiment.Secrets().Masked(arm.values.Changes(baseline.values))
		arm.OwnResult = arm.Data != baseline.Data
		arms = append(arms, arm)
	}
	if m.experiment.Measure.Control {
		control := *baseline
		control.Name = results.Control
		arms = append(arms, &control)
	}
	return arms, nil
}

func (m *armMaker) arm(chosen []spec.Choice) (*Arm, error) {
	for _, c := range chosen {
		if err := m.quota.Spend(c.Node.Size(), c.Node); err != nil {
			return nil, err
		}
	}
	e, v := m.experiment, spec.Resolve(chosen)
	arm := &Arm{
		values: v, Spark: v.Text(spec.SparkVersion),
		own: map[string]string{}, AtStart: maps.Clone(m.fixed), AtRuntime: map[string]string{},
	}
	for _, setting := range v.Under("spark.") {
		arm.own[setting.Key] = setting.Text
	}
	maps.Copy(arm.own, scaledThresholds(e.Scale, m.facts, arm.own, m.fixed))
	for key, value := range arm.own {
		if m.facts.of(arm.Spark).modifiable(key) && !e.Workload.IsApp() {
			arm.AtRuntime[key] = value
		} else {
			arm.AtStart[key] = value
		}
	}
	arm.Settings = e.Secrets().Masked(arm.AllSettings())
	d, err := m.dataOf(v)
	if err != nil {
		return nil, err
	}
	arm.Dataset, arm.Tables, arm.Data = d.dataset, d.tables, d.fingerprint
	err = m.sql.write(arm)
	for i := range arm.Statements {
		for _, t := range arm.Tables {
			arm.Statements[i].SQL = t.standIn(arm.Statements[i].SQL)
		}
	}
	return arm, err
}

// dataOf reads the dataset once for all the arms with the same `data.*` variables.
func (m *armMaker) dataOf(v spec.Values) (*data, error) {
	e, key := m.experiment, v.DataKey()
	if d := m.data[key]; d != nil {
		return d, nil
	}
	if err := m.quota.Spend(e.Dataset.Size()+e.Tables.Size(), e.Node.At("vary")); err != nil {
		return nil, err
	}
	d, err := newData(e, v, m.facts)
	m.data[key] = d
	return d, err
}
