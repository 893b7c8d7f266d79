package conditions

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"skewlab/internal/format"
	"skewlab/internal/sparkconf"
	"skewlab/results/eventlog"
)

// Plan is a physical plan in brief. Its text is not kept, since literals can be secrets.
type Plan struct {
	Shape     [sha256.Size]byte // a hash of eventlog's Shape
	Operators []string          // parents first, without the wrappers
	depths    []int             // of each operator
}

// scanned matches where a scan's name goes on to a query, a URL or a path.
var scanned = regexp.MustCompile(`^(\w*Scan.*?)(\(.*|\s+\S*[/@].*)$`)

// Operator gives a node's name as it may be shown, or "" for a wrapper.
func Operator(name string) string {
	if eventlog.IsWrapper(name) {
		return ""
	}
	if strings.Contains(name, "Scan") {
		name = scanned.ReplaceAllString(name, "$1")
	}
	return format.Truncate(format.Plain(name), 80)
}

func (p *Plan) add(node *eventlog.PlanNode, depth int) {
	if name := Operator(node.Name); name != "" {
		p.Operators, p.depths = append(p.Operators, name), append(p.depths, depth)
		depth++
	}
	for _, child := range node.Children {
		p.add(child, depth)
	}
}

// outline writes plans as indented operators.
func outline(plans []Plan) string {
	var text strings.Builder
	for _, p := range plans {
		for i, name := range p.Operators {
			text.WriteString(strings.Repeat("  ", min(p.depths[i], 40)) + name + "\n")
		}
	}
	return text.String()
}

// PlanChange is how the plans differ from the baseline's. It holds no literal, since those can be secrets.
type PlanChange struct {
	Phrase        string // "" if they do not differ, or one side's are unknown
	Before, After string // the operators, indented
}

// ComparePlans says how the candidate's plans differ from the baseline's, and gives both in outline.
func ComparePlans(baseline, candidate []Plan) PlanChange {
	change := PlanChange{Before: outline(baseline), After: outline(candidate)}
	for _, d := range planDifferences(baseline, candidate) {
		change.Phrase = d.String()
	}
	return change
}

func distinctPlans(queries []*eventlog.Query) []Plan {
	var plans []Plan
	seen := map[[sha256.Size]byte]bool{}
	for _, query := range queries {
		if query.Plan == nil {
			continue
		}
		shape := sha256.Sum256([]byte(sparkconf.ReplaceLaunchIDs(query.Plan.Shape(), "ID")))
		if !seen[shape] {
			seen[shape] = true
			plans = append(plans, Plan{Shape: shape})
			plans[len(plans)-1].add(query.Plan, 0)
		}
	}
	return plans
}

// planDifferences gives at most one. How often a plan ran, and when, makes none.
func planDifferences(baseline, candidate []Plan) []Difference {
	if len(baseline) == 0 || len(candidate) == 0 {
		return nil
	}
	var shapes [2]map[[sha256.Size]byte]bool
	var outlines [2]map[string]bool
	surplus := map[string]int{} // of the candidate
	for side, plans := range [][]Plan{baseline, candidate} {
		shapes[side], outlines[side] = map[[sha256.Size]byte]bool{}, map[string]bool{}
		for _, plan := range plans {
			shapes[side][plan.Shape] = true
			outline := strings.Join(plan.Operators, "\n")
			if !outlines[side][outline] {
				outlines[side][outline] = true
				for _, name := range plan.Operators {
					surplus[name] += 2*side - 1
				}
			}
		}
	}
	switch {
	case maps.Equal(shapes[0], shapes[1]):
		return nil
	case maps.Equal(outlines[0], outlines[1]):
		return []Difference{{Kind: KindPlan, Key: "arguments"}}
	}
	return []Difference{{KindPlan, "operators", surplusOf(surplus, -1), surplusOf(surplus, 1)}}
}

func surplusOf(surplus map[string]int, sign int) string {
	var names []string
	for _, name := range NotableFirst(surplus) {
		n := surplus[name] * sign
		if n == 1 {
			names = append(names, name)
		} else if n > 1 {
			names = append(names, fmt.Sprintf("%d × %s", n, name))
		}
	}
	return format.List(names, 4)
}

// notable lists the words of the operators that say most about a plan, in that order.
var notable = []string{
	"Join", "Cartesian", "Python", "Pandas", "Window", "Aggregate", "Generate", "Expand",
	"Scan", "Range", "Write", "Insert", "Exchange", "Sort",
}

// NotableFirst lists a map's operators, those that say most about a plan first.
func NotableFirst[T any](operators map[string]T) []string {
	rank := func(name string) int {
		if i := slices.IndexFunc(notable, func(word string) bool { return strings.Contains(name, word) }); i >= 0 {
			return i
		}
		return len(notable)
	}
	return slices.SortedFunc(maps.Keys(operators), func(a, b string) int {
		return cmp.Or(rank(a)-rank(b), strings.Compare(a, b))
	})
}
