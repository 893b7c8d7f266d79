package spec

import (
	"slices"
	"strconv"
	"strings"

	"skewlab/internal/input"
	"skewlab/internal/sparkconf"
)

// Grid is an experiment's variables: each cell has the baseline, and one arm for each varied choice.
type Grid struct {
	Baseline []Choice
	Varied   []Choice
	Cells    [][]Choice // one empty cell if there is no `across`
}

// variable is one entry of `vary` or `across`.
type variable struct {
	node    *input.Node
	choices []Choice
}

// readVariables also reads in the SQL files that variables name, so that their secrets are known before any plan.
func (e *Experiment) readVariables() (err error) {
	for _, entry := range entries(e.Baseline) {
		c, err := choose(entry.Key, entry, 1)
		if err != nil {
			return err
		}
		e.baseline = append(e.baseline, c)
	}
	var quota Quota
	if e.vary, err = readSection(e.Vary, &quota); err != nil {
		return err
	}
	e.across, err = readSection(e.Across, &quota)
	return err
}

func readSection(section *input.Node, quota *Quota) ([]variable, error) {
	var all []variable
	for _, entry := range entries(section) {
		values := entry.Items
		if entry.Kind != input.List {
			values = []*input.Node{entry}
		}
		if len(values) == 0 {
			return nil, entry.Errorf("%s has no values; list some or remove it", entry.Key)
		}
		if len(values) > maxArms {
			return nil, entry.Errorf("%s makes over %d arms; split the experiment", entry.Key, maxArms)
		}
		v := variable{node: entry}
		for i, value := range values {
			c, err := choose(entry.Key, value, i+1)
			if err != nil {
				return nil, err
			}
			if err := quota.Spend(value.Size(), value); err != nil {
				return nil, err
			}
			v.choices = append(v.choices, c)
		}
		if _, err := v.named(&Secrets{}); err != nil { // two equal secrets would later pass under their numbers
			return nil, err
		}
		all = append(all, v)
	}
	return all, nil
}

// programs lists each value of the variable `file`.
func (e *Experiment) programs() (files []*input.Node) {
	choices := e.baseline
	for _, v := range slices.Concat(e.vary, e.across) {
		choices = slices.Concat(choices, v.choices)
	}
	for _, c := range choices {
		if file := Resolve([]Choice{c}).Get(File); file != nil {
			files = append(files, file)
		}
	}
	return files
}

// named gives the choices under names that differ and hold no secret. What is secret is known only after the file
// has been read, and the site may add to it.
func (v variable) named(secrets *Secrets) ([]Choice, error) {
	var all []Choice
	for i, c := range v.choices {
		if secrets.IsSecret(c.Variable, c.Name) || secrets.Hide(c.Name) != c.Name {
			c.Name = "#" + strconv.Itoa(i+1)
		}
		if c.Variable == File && slices.ContainsFunc(all, func(other Choice) bool { return other.Name == c.Name }) {
			c.Name += "#" + strconv.Itoa(i+1) // from another folder
		}
		same := func(other Choice) bool {
			return other.Name == c.Name ||
				strings.HasPrefix(c.Variable, "spark.") && sparkconf.SameValue(other.Name, c.Name)
		}
		if slices.ContainsFunc(all, same) {
			return nil, c.Node.Errorf("%s=%s is listed twice; remove one, or give it another name", c.Variable, c.Name)
		}
		all = append(all, c)
	}
	return all, nil
}

// Grid lays out the variables, and refuses too few or too many.
func (e *Experiment) Grid() (*Grid, error) {
	g := &Grid{Baseline: e.baseline, Cells: [][]Choice{nil}}
	tooMany := e.Node.At("vary").Errorf("`vary` and `across` make over %d arms; split the experiment", maxArms)
	for _, v := range e.vary {
		choices, err := v.named(e.Secrets())
		if err != nil {
			return nil, err
		}
		g.Varied = append(g.Varied, choices...)
		if len(g.Varied)+1 > maxArms {
			return nil, tooMany
		}
	}
	if len(g.Varied) == 0 && !e.Measure.Control {
		return nil, e.Node.At("vary").Errorf(
			"nothing is varied; list a variable and its values under `vary`, such as `salt: [8]`")
	}
	if len(e.across) > maxAcross {
		return nil, e.Across.Errorf("`across` has over %d variables; move those with one value to `baseline`", maxAcross)
	}
	for _, v := range e.across {
		if e.Vary.Get(v.node.Key) != nil {
			return nil, v.node.Errorf("%s is under both `vary` and `across`; keep it in one", v.node.Key)
		}
		choices, err := v.named(e.Secrets())
		if err != nil {
			return nil, err
		}
		if len(g.Cells)*len(choices)*(len(g.Varied)+1) > maxArms {
			return nil, tooMany
		}
		var crossed [][]Choice
		for _, cell := range g.Cells {
			for _, c := range choices {
				crossed = append(crossed, append(slices.Clone(cell), c))
			}
		}
		g.Cells = crossed
	}
	return g, nil
}
