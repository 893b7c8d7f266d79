package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"skewlab/internal/format"
	"skewlab/results"
	"skewlab/results/document"
	"skewlab/results/metric"
	"skewlab/results/verdict"
)

// cellVariables names the variables under `across`.
func cellVariables(cells []*section) []string {
	all := results.Cell{}
	for _, s := range cells {
		maps.Copy(all, s.baseline.Cell)
	}
	return slices.Sorted(maps.Keys(all))
}

// cellValues names a cell by its values alone, in the order of cellVariables.
func cellValues(cell results.Cell) string {
	var values []string
	for _, variable := range slices.Sorted(maps.Keys(cell)) {
		values = append(values, cell[variable])
	}
	if len(values) == 1 {
		return values[0]
	}
	return "(" + strings.Join(values, ", ") + ")"
}

// sweep is the cells that differ in one variable alone, by its value where that is a number.
type sweep struct {
	variable string
	rest     results.Cell
	cells    []*section
	ordered  bool
}

func (w sweep) value(i int) string { return w.cells[i].baseline.Cell[w.variable] }

// sweeps runs along the variable that has most numbers, or else most values.
func sweeps(cells []*section) []sweep {
	var along string
	var best [2]int
	var xs map[string]float64
	for _, variable := range cellVariables(cells) {
		values := map[string]bool{}
		for _, s := range cells {
			values[s.baseline.Cell[variable]] = true
		}
		found := numbers(slices.Collect(maps.Keys(values)))
		if len(found) < len(values) {
			found = nil
		}
		score := [2]int{len(found), len(values)}
		if slices.Compare(score[:], best[:]) > 0 {
			along, best, xs = variable, score, found
		}
	}
	var all []sweep
	for _, s := range cells {
		rest := maps.Clone(s.baseline.Cell)
		delete(rest, along)
		i := slices.IndexFunc(all, func(w sweep) bool { return maps.Equal(w.rest, rest) })
		if i < 0 {
			i, all = len(all), append(all, sweep{variable: along, rest: rest, ordered: xs != nil})
		}
		all[i].cells = append(all[i].cells, s)
	}
	for _, w := range all {
		slices.SortStableFunc(w.cells, func(a, b *section) int {
			return cmp.Compare(xs[a.baseline.Cell[along]], xs[b.baseline.Cell[along]])
		})
	}
	return all
}

// grid shows each arm in each cell, and says where it starts to pay.
func grid(r *verdict.Report, cells []*section) document.Section {
	const widest = 7
	part := document.Section{
		Title: "Where each arm pays",
		Note: "Each figure is the change in " + metric.Noun(r.Objective) +
			" against its own cell's baseline, over its interval. ? is inconclusive.",
	}
	for _, w := range sweeps(cells) {
		var arms []string
		for _, s := range w.cells {
			for _, c := range s.arms {
				if !slices.Contains(arms, c.Arm) {
					arms = append(arms, c.Arm)
				}
			}
		}
		var own document.Section
		if len(w.rest) > 0 {
			own.Title = "With " + w.rest.String()
		}
		for some := range slices.Chunk(w.cells, widest) {
			own.Tables = append(own.Tables, tiles(r.Objective, w.variable, arms, some))
		}
		own.Items = w.payoffs(r.Objective, arms)
		part.Sections = append(part.Sections, own)
	}
	return part
}

func tiles(objective, variable string, arms []string, cells []*section) document.Table {
	t := document.Table{Layout: document.Tiles, Columns: document.Columns(variable)}
	base, advice := document.Cells(results.Baseline), document.Cells("recommended")
	for _, s := range cells {
		t.Columns = append(t.Columns, document.Column{Title: s.baseline.Cell[variable], Kind: document.Number})
		level, choice := document.Cell{}, document.Cell{Text: s.advice.Arm, Tone: document.Strong}
		if v, measured := s.baseline.Metrics[objective]; measured {
			level.Text = metric.Amount(objective, v)
		} else if !s.valid() {
			level, choice = verdictCell(verdict.Invalid), document.Cell{}
		}
		base, advice = append(base, level), append(advice, choice)
	}
	t.Rows = append(t.Rows, base)
	for _, arm := range arms {
		row := document.Cells(arm)
		for _, s := range cells {
			var cell document.Cell
			if c := s.arm(arm); c != nil {
				cell = metricCell(objective, c.Metrics[objective])
			}
			row = append(row, cell)
		}
		t.Rows = append(t.Rows, row)
	}
	t.Rows = append(t.Rows, advice)
	return t
}

// payoffs says where each arm was shown better. It claims nothing of the cells that are open.
func (w sweep) payoffs(objective string, arms []string) []document.Line {
	var order []string
	who := map[string][]string{}
	for _, arm := range arms {
		var better, open []string
		for i, s := range w.cells {
			if c := s.arm(arm); c != nil && c.Metrics[objective].Verdict == verdict.Better {
				better = append(better, w.value(i))
			} else if c != nil && c.Metrics[objective].Verdict == verdict.Inconclusive {
				open = append(open, w.value(i))
			}
		}
		n := len(w.cells)
		text := "shown better at " + format.List(better, 6)
		switch {
		case len(better) == 0:
			text = "not shown better at any value"
		case len(better) == n:
			text = "shown better at every value"
		case w.ordered && len(better) > 1 && better[0] == w.value(n-len(better)):
			text = fmt.Sprintf("shown better from %s on", better[0])
		}
		if len(open) > 0 {
			text += "; still open at " + format.List(open, 6)
		}
		if who[text] == nil {
			order = append(order, text)
		}
		who[text] = append(who[text], arm)
	}
	for i, text := range order {
		order[i] = list(who[text]) + ": " + text + "."
	}
	return document.Lines("", order...)
}
