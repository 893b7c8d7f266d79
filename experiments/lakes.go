package experiments

import (
	"cmp"
	"fmt"
	"slices"

	"skewlab/experiments/guard"
	"skewlab/internal/input"
	"skewlab/internal/secret"
	"skewlab/results"
)

var formatNames = map[string]string{"delta": "Delta", "iceberg": "Iceberg"}

// holdLakes settles which snapshot of each Delta or Iceberg table an arm reads.
func (p *Plan) holdLakes(arm *Arm, script guard.Script) error {
	lakes, watched := script.Lakes, script.Watched
	arm.Tables = slices.Clone(arm.Tables)
	for i, t := range arm.Tables {
		isWritten := func(lake guard.Lake) bool { return lake.ID == t.fact.Lakes[0].ID }
		switch {
		case len(t.fact.Lakes) == 0 || p.Experiment.Workload.IsApp() || slices.ContainsFunc(script.Written, isWritten):
			continue
		case t.fact.Held:
			arm.Tables[i].Held = &t.fact.Lakes[0]
		default:
			watched = append(watched, t.fact.Lakes...)
		}
		lakes = append(lakes, t.fact.Lakes...)
	}
	for _, lake := range watched {
		if !slices.Contains(arm.Watched, lake) {
			arm.Watched = append(arm.Watched, lake)
		}
	}
	for _, lake := range lakes {
		lake.Table = p.Hide(lake.Table)
		if lake.Error != "" {
			return input.Errorf("the run reads snapshot %s of %s, which is gone; start a new run. Spark says: %s",
				lake.Version, lake.Table, secret.Data{}.Hide(lake.Error))
		}
		if !slices.ContainsFunc(p.Snapshots, func(s results.Snapshot) bool { return s.ID == lake.ID }) {
			p.Snapshots = append(p.Snapshots, lake.Snapshot)
			p.note(fmt.Sprintf("Every arm read snapshot %s of the %s table %s.",
				cmp.Or(lake.Version, "none"), formatNames[lake.Format], lake.Table))
		}
	}
	return nil
}

// checkSnapshots refuses to go on with a run whose table has been replaced by another of its name.
func (p *Plan) checkSnapshots(run *results.Run) error {
	for _, old := range run.Snapshots {
		if !slices.ContainsFunc(p.Snapshots, func(s results.Snapshot) bool { return s.ID == old.ID }) {
			return input.Errorf("%s is no longer the table that the run measured; start a new run", old.Table)
		}
	}
	return nil
}
