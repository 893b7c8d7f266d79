package experiments

import (
	"maps"
	"slices"

	"skewlab/internal/secret"
)

// HasSecretSettings reports whether any of the plan's settings must reach Spark by file.
func (p *Plan) HasSecretSettings() bool {
	return slices.ContainsFunc(p.Arms, func(a *Arm) bool { return !maps.Equal(a.Settings, a.AllSettings()) })
}

// Hide masks what Spark said in a launch: secrets, and values from what may be the user's own data.
// Any SQL or application of the user's can read some, whatever `tables` lists.
func (p *Plan) Hide(message string) string {
	e := p.Experiment
	message = e.Secrets().HideMessage(message)
	if e.Tables == nil && !e.Workload.IsApp() && !slices.ContainsFunc(p.Arms, (*Arm).hasOwnSQL) {
		return message
	}
	data := secret.Data{SQL: secret.HideHotKeys(e.Secrets().SQL)}
	for _, arm := range p.Arms {
		data.HotKeys = append(data.HotKeys, secret.HotKeys(arm.Script())...)
	}
	for _, t := range p.Arms[0].Tables {
		data.HotKeys = append(data.HotKeys, t.fact.hotValues()...)
	}
	return data.Hide(message)
}

// hotValues lists the most frequent values of every key that was counted.
func (t TableFact) hotValues() []string {
	var values []string
	for _, counts := range t.Keys {
		for _, top := range counts.Top {
			for _, value := range top.Values {
				if value != nil {
					values = append(values, *value)
				}
			}
		}
	}
	return values
}
