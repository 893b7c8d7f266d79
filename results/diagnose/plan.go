package diagnose

import (
	"cmp"
	"slices"
	"strings"

	"skewlab/internal/format"
	"skewlab/internal/lists"
	"skewlab/results/eventlog"
)

// node is a plan's operator, with its place in the plan.
type node struct {
	*eventlog.PlanNode
	parent   *node
	children []*node
	// fragment is the part of the plan that one stage runs. An exchange belongs to the fragment that reads it.
	fragment *fragment
}

type fragment struct{ nodes []*node }

// plans ties stages to operators, through the accumulators of SQL metrics.
type plans struct {
	queries map[int64]*eventlog.Query
	indexes map[*eventlog.Query]fragmentIndex
}

// fragmentIndex finds a query's fragments by the accumulators that they alone add to, and by those of the shuffles
// that they read.
type fragmentIndex struct{ own, read map[int64]*fragment }

func newPlans(app *eventlog.App) *plans {
	p := &plans{map[int64]*eventlog.Query{}, map[*eventlog.Query]fragmentIndex{}}
	for _, query := range app.Queries {
		p.queries[query.ID] = query
	}
	return p
}

func (p *plans) of(s *eventlog.Stage) (*eventlog.Query, []*node) {
	if s.Job == nil || p.queries[s.Job.Query] == nil {
		return nil, nil
	}
	query := p.queries[s.Job.Query]
	if p.indexes[query].own == nil && query.Plan != nil {
		p.indexes[query] = fragmentIndex{map[int64]*fragment{}, map[int64]*fragment{}}
		p.indexes[query].cut(query.Plan, nil, &fragment{})
	}
	var nodes []*node
	var fragments []*fragment // several, if the stage fills a cache
	// A reused exchange has several readers, so reading is only the second best sign.
	for _, index := range []map[int64]*fragment{p.indexes[query].own, p.indexes[query].read} {
		for _, id := range s.Accumulators {
			if ran := index[id]; ran != nil && !slices.Contains(fragments, ran) {
				fragments, nodes = append(fragments, ran), append(nodes, ran.nodes...)
			}
		}
		if nodes != nil {
			break
		}
	}
	return query, nodes
}

// cut divides a plan into fragments.
func (x fragmentIndex) cut(plan *eventlog.PlanNode, parent *node, in *fragment) *node {
	n := &node{PlanNode: plan, parent: parent, fragment: in}
	in.nodes = append(in.nodes, n)
	below := in
	if n.is("Exchange") || n.is("Subquery") || n.is("InMemoryTableScan") {
		below = &fragment{}
	}
	for _, m := range plan.Metrics {
		index, owner := x.own, in
		switch {
		case !n.is("Exchange"):
		case strings.HasPrefix(m.Name, "shuffle ") || strings.HasPrefix(m.Name, "data size"):
			owner = below
		default:
			index = x.read
		}
		if index[m.ID] == nil {
			index[m.ID] = owner
		}
	}
	for _, child := range plan.Children {
		if n.Name == "ReusedExchange" { // the exchange itself is its child
			below = in
		}
		n.children = append(n.children, x.cut(child, n, below))
	}
	return n
}

// is goes by a part of the name, which also finds vendors' variants such as GpuShuffledHashJoin.
func (n *node) is(name string) bool { return strings.Contains(n.Name, name) }

func (n *node) isShuffle() bool {
	return n.is("Exchange") && !n.is("Broadcast") && !n.is("Reused")
}
func (n *node) isJoin() bool         { return n.is("Join") || n.is("CartesianProduct") }
func (n *node) isShuffledJoin() bool { return n.is("SortMergeJoin") || n.is("ShuffledHashJoin") }
func (n *node) isWindow() bool       { return n.is("Window") && !n.is("GroupLimit") }
func (n *node) isGrouping() bool     { return n.is("Aggregate") || n.is("Groups") || n.is("CoGroup") }
func (n *node) isScan() bool         { return n.is("Scan") || n.Name == "Range" }
func (n *node) isNestedLoop() bool   { return n.is("NestedLoop") || n.is("Cartesian") }
func (n *node) isPython() bool       { return n.is("Python") || n.is("Pandas") }

// isWrite leaves out the sink that drops its rows.
func (n *node) isWrite() bool {
	return lists.AnyIn(n.Name, "Insert", "Write", "AppendData", "Overwrite", "ReplaceData") && !strings.Contains(n.Text, "NoopWrite")
}

// passesRowsOn reports whether the node hands rows on as they are.
func (n *node) passesRowsOn() bool {
	return eventlog.IsWrapper(n.Name) || n.is("ShuffleRead") || n.is("ReusedExchange")
}

// needsWholeGroups reports whether an aggregate is known to need all rows of a key, as a partial one does not.
func (n *node) needsWholeGroups() bool {
	if !n.is("Aggregate") || n.isPython() {
		return true
	}
	_, functions, found := strings.Cut(n.Text, "functions=[")
	if !strings.HasPrefix(functions, "]") {
		return found && !strings.HasPrefix(functions, "partial_")
	}
	// A DISTINCT has no function to tell by. Its partial step feeds a shuffle.
	next := n.next()
	return next == nil || !next.isShuffle()
}

// splitsSkew reports whether the node reads a shuffle of which AQE split a partition.
func (n *node) splitsSkew() bool {
	return n.is("ShuffleRead") && (n.Metric("number of skewed partitions").Value > 0 || strings.Contains(n.Text, "skewed"))
}

// next returns the first operator that does something with the node's rows, or nil.
func (n *node) next() *node {
	next := n.parent
	for next != nil && next.passesRowsOn() {
		next = next.parent
	}
	return next
}

// above lists the operators between a node and the end of its stage, nearest first.
func (n *node) above() (nodes []*node) {
	for p := n.parent; p != nil && p.fragment == n.fragment; p = p.parent {
		nodes = append(nodes, p)
	}
	return nodes
}

func (n *node) rowsMade() func(*task) int64 {
	m := n.Metric(eventlog.OutputRows)
	return func(t *task) int64 { return updated(t.Rows, m) }
}

func updated(updates []eventlog.Update, m eventlog.Metric) int64 {
	for _, u := range updates {
		if u.ID == m.ID {
			return u.Value
		}
	}
	return 0
}

// bracketed returns what stands in each outermost pair of square brackets.
func bracketed(text string) (all []string) {
	depth, from := 0, 0
	for i := range len(text) {
		switch text[i] {
		case '[':
			depth++
			if depth == 1 {
				from = i + 1
			}
		case ']':
			depth--
			if depth == 0 {
				all = append(all, text[from:i])
			}
		}
	}
	return all
}

// withoutIDs turns user_id#12L into user_id.
func withoutIDs(text string) string {
	parts := strings.Split(text, "#")
	for i := 1; i < len(parts); i++ {
		parts[i] = strings.TrimPrefix(strings.TrimLeft(parts[i], "0123456789"), "L")
	}
	return strings.Join(parts, "")
}

// keys gives the columns by which an operator joins, groups or partitions.
func (n *node) keys() string {
	all := bracketed(n.Text)
	switch {
	case n.isWindow() && len(all) >= 3: // functions, partition, order
		return withoutIDs(all[1])
	case len(all) > 0 && (n.isGrouping() || n.isShuffledJoin() || n.is("HashJoin")):
		return withoutIDs(all[0])
	}
	return ""
}

// joinTypes maps Spark's names to those of an experiment file.
var joinTypes = map[string]string{
	"Inner": "inner", "Cross": "inner", "LeftOuter": "left", "RightOuter": "right",
	"FullOuter": "full", "LeftSemi": "semi", "LeftAnti": "anti",
}

// joinType is "" for the joins that Spark makes of subqueries, such as ExistenceJoin.
func (n *node) joinType() string { return joinTypes[n.sparkJoinType()] }

func (n *node) sparkJoinType() string {
	for part := range strings.SplitSeq(n.Text, ", ") {
		if joinTypes[part] != "" {
			return part
		}
	}
	return ""
}

// hasCondition reports whether a join tests more than its keys, as in "[a#1], [a#2], Inner, (t#3 < t#4)".
func (n *node) hasCondition() bool {
	// After the type and the build side come only flags, or a condition. One that a join must test names columns.
	_, rest, found := strings.Cut(n.Text, "], "+n.sparkJoinType()+", ")
	return found && strings.Contains(rest, "#")
}

func (n *node) label() string {
	name, _, _ := strings.Cut(n.Name, "(")
	if keys := n.keys(); keys != "" {
		return name + " on " + keys
	}
	if folder := n.Folder(); n.isScan() && folder != "" && strings.Count(name, " ") < 2 {
		return name + " " + folder
	}
	switch {
	case n.isShuffle():
		return "Repartition"
	case n.is("Insert"):
		return "Write"
	}
	name, _, _ = strings.Cut(name, "[")
	return withoutIDs(name)
}

// tablesOf names what the scans under a node read.
func (a *analysis) tablesOf(top *node) string {
	var tables []string
	for n := range top.All() {
		table := n.Folder()
		if words := strings.Fields(n.Name); len(words) == 3 && words[0] == "Scan" { // as in Scan parquet shop.orders
			table = strings.TrimPrefix(words[2], "spark_catalog.")
		}
		if table != "" && !slices.Contains(tables, table) {
			tables = append(tables, table)
		}
	}
	return a.mask(format.List(tables, 2))
}

// describe names the two operators that say most about a stage.
func describe(nodes []*node) string {
	weight := func(n *node) int {
		for i, is := range []bool{
			n.isShuffledJoin(), n.isWindow(), n.isNestedLoop(), n.isPython(), n.isScan(), n.isGrouping(), n.isJoin(),
			n.is("Generate"), n.Name == "Sort" && n.consumer() == nil, n.is("Insert"), n.isShuffle() && n.consumer() == nil,
		} {
			if is {
				return 20 - i
			}
		}
		return 0
	}
	notable := filter(nodes, func(n *node) bool { return weight(n) > 0 })
	slices.SortStableFunc(notable, func(x, y *node) int { return cmp.Compare(weight(y), weight(x)) })
	var labels []string
	for _, n := range notable {
		label := n.label()
		if !slices.Contains(labels, label) {
			labels = append(labels, label)
		}
		if len(labels) == 2 {
			break
		}
	}
	return strings.Join(labels, "; ")
}

// consumer returns the nearest operator above n that needs its rows brought together by key.
func (n *node) consumer() *node {
	for p := n.parent; p != nil && p.fragment == n.fragment; p = p.parent {
		if p.isShuffledJoin() || p.isWindow() || p.isGrouping() {
			return p
		}
	}
	return nil
}

// describeScopes is for a stage that logged no SQL metric, as when all its tasks failed.
func describeScopes(scopes []string) string {
	var nodes []*node
	for _, scope := range scopes {
		nodes = append(nodes, &node{PlanNode: &eventlog.PlanNode{Name: scope}})
	}
	return describe(slices.DeleteFunc(nodes, (*node).isShuffle))
}
