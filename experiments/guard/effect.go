package guard

import (
	"maps"
	"slices"
	"strings"

	"skewlab/experiments/spec"
	"skewlab/generator/dataset"
	"skewlab/internal/sparkconf"
	"skewlab/results"
)

// CheckEffects refuses a variable that changes nothing, since it would earn a false `same`.
// It takes the arms cell by cell, and the names of the parameters that any of them refers to.
func (g Guard) CheckEffects(arms []*Arm, usedParams map[string]bool) error {
	for _, arm := range arms {
		if err := checkUse(arm, usedParams); err != nil {
			return err
		}
		for _, setting := range arm.Values.Under("spark.") {
			if err := g.checkSettingEffect(arm, setting); err != nil {
				return err
			}
		}
		if arm != arm.Base && arm.Name != results.Control && g.executeAlike(arm, arm.Base) {
			return arm.At.Errorf("%s cannot take effect: %s", arm.Label, g.whyNoEffect(arm))
		}
		if arm == arm.Base && arm != arms[0] && g.cellsAlike(arms, arm) {
			return g.Across.Errorf("the cells [%s] and [%s] do the same, so `across` cannot take effect; "+
				"remove what nothing uses", arms[0].Cell, arm.Cell)
		}
	}
	return nil
}

// checkUse refuses a parameter, a salt or a table that the work never refers to.
func checkUse(arm *Arm, usedParams map[string]bool) error {
	for _, param := range arm.Values.Under(spec.ParamPrefix) {
		name := strings.TrimPrefix(param.Key, spec.ParamPrefix)
		if !usedParams[name] {
			return param.Errorf("nothing uses %s; write ${%s} in the SQL or the arguments, or remove it", param.Key, name)
		}
	}
	if arm.varies("salt") && !arm.UsesSalt && arm.Values.Salt() > 1 {
		return arm.Values.Get("salt").Errorf("%s cannot take effect: its arguments have no ${salt}; "+
			"write that where the factor belongs", arm.Label)
	}
	for _, change := range arm.Values.Under(spec.DataPrefix) {
		table, _, _ := strings.Cut(strings.TrimPrefix(change.Key, spec.DataPrefix), ".")
		if arm.varies(change.Key) && arm.Dataset.Table(table) != nil && !arm.Pending && !arm.mayDependOn(table) {
			return change.Errorf("%s cannot take effect: the workload does not read table %s", change.Key, table)
		}
	}
	return nil
}

func (a *Arm) varies(variable string) bool {
	_, varied := a.Changes[variable]
	return varied
}

// mayDependOn reports whether an arm's work names a generated table, or another table takes its keys from that one.
func (a *Arm) mayDependOn(table string) bool {
	// USE or the default database may stand for the first part of a name.
	return strings.Contains(strings.ToLower(a.work()), strings.ToLower(lastName(table))) ||
		slices.ContainsFunc(a.generated(), func(t dataset.Table) bool { return t.RefersTo(table) })
}

func (g Guard) cellsAlike(arms []*Arm, baseline *Arm) bool {
	offset := slices.Index(arms, baseline)
	for i := 0; arms[i].Base == arms[0]; i++ {
		if !g.executeAlike(arms[i], arms[offset+i]) {
			return false
		}
	}
	return true
}

func (g Guard) executeAlike(x, y *Arm) bool {
	xSpark, ySpark := x.Values.Text(spec.SparkVersion), y.Values.Text(spec.SparkVersion)
	if g.Spark != nil && (spec.IsVersion(xSpark) || spec.IsVersion(ySpark)) {
		xSpark, ySpark = x.Spark.Version, y.Spark.Version
	}
	return !x.Pending && !y.Pending && xSpark == ySpark && x.Data == y.Data && g.setAlike(x, y) &&
		x.Program == y.Program && slices.Equal(x.Arguments, y.Arguments) &&
		slices.EqualFunc(x.Statements, y.Statements, func(x, y Statement) bool { return x.SQL == y.SQL })
}

// setAlike compares settings as Spark will have them, with defaults for those left out.
func (g Guard) setAlike(x, y *Arm) bool {
	both := maps.Clone(x.Given)
	maps.Copy(both, y.Given)
	for key := range both {
		ignored := g.switchedOff(x, key) != "" && g.switchedOff(y, key) != ""
		if !ignored && !sparkconf.SameSetting(key, g.effective(x, key), g.effective(y, key)) {
			return false
		}
	}
	return true
}

func (g Guard) whyNoEffect(arm *Arm) string {
	for _, key := range slices.Sorted(maps.Keys(arm.Changes)) {
		if off := g.switchedOff(arm, key); off != "" {
			return "Spark does not read " + key + " while " + off + " is false; " +
				"turn that on in the baseline, or set both in a group"
		}
	}
	isScaled := g.Scale < 1 && slices.Contains(sparkconf.PlanThresholds, arm.Variable)
	inBaseline := arm.Base.Values.Get(arm.Variable) != nil || isScaled
	switch {
	case arm.varies("salt_keys") && arm.Values.Salt() == 1:
		return "the baseline has no salt; give it one, or set both in a group"
	case arm.varies("strategy"):
		return "only a join workload and a sql workload have a strategy"
	case strings.HasPrefix(arm.Variable, "spark.") && !inBaseline:
		return "it equals the baseline, which has that value by default. Give the baseline another"
	}
	return "it equals the baseline. Remove it; for an A/A arm, set `control: true` under `measure`"
}
