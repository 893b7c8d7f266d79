package eventlog

import (
	"cmp"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// All yields the node and everything under it, parents first. A nil node yields nothing.
func (n *PlanNode) All() iter.Seq[*PlanNode] {
	return func(yield func(*PlanNode) bool) { n.walk(yield) }
}

func (n *PlanNode) walk(yield func(*PlanNode) bool) bool {
	if n == nil {
		return true
	}
	if !yield(n) {
		return false
	}
	for _, child := range n.Children {
		if !child.walk(yield) {
			return false
		}
	}
	return true
}

// wrappers lists the nodes that say how a plan is executed, not what it does.
var wrappers = []string{"AdaptiveSparkPlan", "QueryStage", "WholeStageCodegen", "InputAdapter", "ColumnarToRow"}

// IsWrapper reports whether a node of that name only wraps others. Vendors' variants, such as GpuColumnarToRow, count.
func IsWrapper(name string) bool {
	name, _, _ = strings.Cut(name, " ") // a scan's name goes on to its table's
	return slices.ContainsFunc(wrappers, func(wrapper string) bool { return strings.Contains(name, wrapper) })
}

// incidental lists what differs between two executions of one query, with what replaces it.
var incidental = []struct {
	pattern *regexp.Regexp
	with    string
}{
	{regexp.MustCompile(`,? ?\[(plan_)?id=#?\d+\]`), ""},
	{regexp.MustCompile(`,? ?Statistics\([^()]*\)`), ""},
	{regexp.MustCompile(`#\d+L?`), ""},
	{regexp.MustCompile(`^(WholeStageCodegen|\w+QueryStage) \(?\d+\)?`), "$1"},
	{regexp.MustCompile(` isFinalPlan=\w+`), ""},
	{regexp.MustCompile(`\$Lambda\$?\d*/(0x[0-9a-f]+|\d+)`), "$$Lambda"},
	{regexp.MustCompile(`([\w$;])@[0-9a-f]{1,8}\b([^.\w-]|$)`), "$1$2"}, // a Java object's address
	{regexp.MustCompile(`\b(lambda \w+?)_\d+\b`), "$1"},
	{regexp.MustCompile(`\b(_common_expr|_gen_alias|_extract_\w+?)_\d+\b`), "$1"},
	{regexp.MustCompile(`(RDD)\[\d+\]`), "$1"},
	{regexp.MustCompile(`\b(randn?|uuid|shuffle)\((Some\()?-?\d{10,}\)?\)`), "$1()"}, // a seed that Spark drew
}

// Shape gives the plan as indented text, without what differs between two executions of one query.
func (n *PlanNode) Shape() string {
	var b strings.Builder
	n.shape(&b, 0)
	return b.String()
}

func (n *PlanNode) shape(b *strings.Builder, depth int) {
	if n == nil {
		return
	}
	text := n.fullText()
	for _, rule := range incidental {
		text = rule.pattern.ReplaceAllString(text, rule.with)
	}
	b.WriteString(strings.Repeat("  ", depth) + strings.Join(strings.Fields(text), " ") + "\n")
	for _, child := range n.Children {
		child.shape(b, depth+1)
	}
}

// fullText writes a scan's metadata out. Spark's text cuts each entry at a fixed length, so at a
// place that moves with the number of digits in expression ids.
func (n *PlanNode) fullText() string {
	text := cmp.Or(n.Text, n.Name)
	var entries []string
	for _, key := range slices.Sorted(maps.Keys(n.Metadata)) {
		text, _, _ = strings.Cut(text, " "+key+": ")
		entries = append(entries, key+": "+n.Metadata[key])
	}
	return text + " " + strings.Join(entries, ", ")
}
