package experiments

import (
	"maps"
	"slices"
	"strings"

	"skewlab/generator"
	"skewlab/results"
	"skewlab/results/compare"
)

// checkEffects refuses a variable that changes nothing, since it would earn a false `same`.
func (b *builder) checkEffects(arms []*Arm) error {
	for _, arm := range arms {
		if err := b.checkUse(arm); err != nil {
			return err
		}
		for _, setting := range arm.values.under("spark.") {
			if err := b.checkSettingEffect(arm, setting); err != nil {
				return err
			}
		}
		if arm != arm.Base && arm.Name != results.Control && b.executeAlike(arm, arm.Base) {
			return arm.choice.node.Errorf("%s cannot take effect: %s", arm.Label(), b.whyNoEffect(arm))
		}
		if arm == arm.Base && arm != arms[0] && b.cellsAlike(arms, arm) {
			return b.Across.Errorf("the cells [%s] and [%s] do the same, so `across` cannot take effect; remove what nothing uses", arms[0].Cell, arm.Cell)
		}
	}
	return nil
}

// checkUse refuses a parameter, a salt or a table that the work never refers to.
func (b *builder) checkUse(arm *Arm) error {
	for _, param := range arm.values.under(paramPrefix) {
		if name := strings.TrimPrefix(param.Key, paramPrefix); !b.usedParams[name] {
			return param.Errorf("nothing uses %s; write ${%s} in the SQL or the arguments, or remove it", param.Key, name)
		}
	}
	if _, varied := arm.Changes["salt"]; varied && !arm.usesSalt && arm.values.salt() > 1 {
		return arm.values.nodes["salt"].Errorf("%s cannot take effect: its SQL or arguments have no ${salt}; write that where the factor belongs", arm.Label())
	}
	work := func() string {
		return strings.ToLower(commas(slices.Concat(arm.Arguments, each(arm.Statements, func(s Statement) string { return s.SQL }))))
	}
	for _, change := range arm.values.under(dataPrefix) {
		table, _, _ := strings.Cut(strings.TrimPrefix(change.Key, dataPrefix), ".")
		referred := func(t Table) bool { // by a column of another table, whose keys then change with it
			return t.spec != nil && slices.ContainsFunc(t.spec.Columns, func(c generator.Column) bool {
				return c.References != nil && strings.HasPrefix(*c.References, table+".")
			})
		}
		if _, varied := arm.Changes[change.Key]; varied && arm.Dataset.Table(table) != nil && !arm.unread &&
			!strings.Contains(work(), strings.ToLower(table)) && !slices.ContainsFunc(arm.Tables, referred) {
			return change.Errorf("%s cannot take effect: the workload does not read table %s", change.Key, table)
		}
	}
	return nil
}

func (b *builder) cellsAlike(arms []*Arm, baseline *Arm) bool {
	offset := slices.Index(arms, baseline)
	for i := 0; arms[i].Base == arms[0]; i++ {
		if !b.executeAlike(arms[i], arms[offset+i]) {
			return false
		}
	}
	return true
}

func (b *builder) executeAlike(x, y *Arm) bool {
	sameSpark := x.Spark == y.Spark
	if b.facts != nil && (IsVersion(x.Spark) || IsVersion(y.Spark)) {
		sameSpark = b.factsOf(x).Version == b.factsOf(y).Version
	}
	return !x.unread && !y.unread && sameSpark && x.Data == y.Data && b.setAlike(x, y) && slices.Equal(x.Arguments, y.Arguments) &&
		slices.EqualFunc(x.Statements, y.Statements, func(x, y Statement) bool { return x.SQL == y.SQL })
}

// setAlike compares settings as Spark will have them, with defaults for those left out.
func (b *builder) setAlike(x, y *Arm) bool {
	both := x.AllSettings()
	maps.Copy(both, y.AllSettings())
	for key := range both {
		unread := b.switchedOff(x, key) != "" && b.switchedOff(y, key) != ""
		if !unread && !compare.SameSetting(key, b.effective(x, key), b.effective(y, key)) {
			return false
		}
	}
	return true
}

func (b *builder) whyNoEffect(arm *Arm) string {
	for _, key := range slices.Sorted(maps.Keys(arm.Changes)) {
		if off := b.switchedOff(arm, key); off != "" {
			return "Spark does not read " + key + " while " + off + " is false; turn that on in the baseline, or set both in a group"
		}
	}
	_, saltKeys := arm.Changes["salt_keys"]
	_, strategy := arm.Changes["strategy"]
	_, inBaseline := arm.Base.settings[arm.Variable]
	switch {
	case saltKeys && arm.values.salt() == 1:
		return "the baseline has no salt; give it one, or set both in a group"
	case strategy:
		return "only the SQL that skewlab writes for a join has a strategy"
	case strings.HasPrefix(arm.Variable, "spark.") && !inBaseline:
		return "it equals the baseline, which has that value by default. Give the baseline another"
	}
	return "it equals the baseline. Remove it; for an A/A arm, set `control: true` under `measure`"
}
