package experiments

import (
	"cmp"
	"strings"

	"skewlab/experiments/guard"
	"skewlab/experiments/spec"
)

// Places is where one execution of an arm finds its generated tables, and may write. Each has a scheme.
type Places struct {
	Dataset, Output string
	hotKeys         string // stands in for the arm's own, before Spark has counted them
}

// Rehearsal holds the places that statements name while Spark classes them.
var Rehearsal = Places{guard.RehearsalDataset, guard.RehearsalOutput, guard.RehearsalHotKeys}

// Location is a table's URI, or its name in the catalog.
func (p Places) Location(t Table) string {
	if t.Source != nil {
		return t.Source.Location()
	}
	return p.Dataset + "/" + t.Name
}

// Fill replaces ${output}, ${hot_keys}, and ${TABLE} for each of an arm's tables.
func (p Places) Fill(text string, arm *Arm) string {
	pairs := []string{spec.OutputReference, p.Output, spec.HotKeysReference, cmp.Or(p.hotKeys, arm.hotKeys)}
	for _, t := range arm.Tables {
		pairs = append(pairs, "${"+t.Name+"}", p.Location(t))
	}
	return strings.NewReplacer(pairs...).Replace(text)
}
