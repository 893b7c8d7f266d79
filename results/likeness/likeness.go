// Package likeness sets one job's executions on two sets of data against each other: the plan, the rows out of each
// filter and join, and each shuffle's hot task.
package likeness

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"skewlab/internal/format"
	"skewlab/internal/lists"
	"skewlab/results/eventlog"
)

// The most by which a twin that is close differs: as a part of the original's rows, and in the hot task's share.
const (
	RowsTolerance  = 0.10
	ShareTolerance = 0.03
)

// Comparison holds no value from the data, nor from the SQL.
type Comparison struct {
	Close    bool   `json:"close"`
	Failure  string `json:"failure,omitempty"` // why the job did not run on the twin
	SamePlan bool   `json:"same_plan"`
	// The operators that one plan has more often than the other.
	OnlyOriginal []string `json:"only_original,omitempty"`
	OnlyTwin     []string `json:"only_twin,omitempty"`
	Rows         []Figure `json:"rows"`
	HotTasks     []Figure `json:"hot_tasks"` // as shares of their stages' shuffled rows
}

// Figure is one operator's number on either side. Twin is null where the twin's plan lacks the operator.
type Figure struct {
	Operator string   `json:"operator"`
	Original float64  `json:"original"`
	Twin     *float64 `json:"twin"`
	Close    bool     `json:"close"`
}

// reading is an operator's number. Its id is equal for the same work in two plans.
type reading struct {
	id, title string
	value     float64
}

// execution is what one log shows.
type execution struct {
	operators      []string
	rows, hotTasks []reading
}

// Compare takes the logs of one execution each.
func Compare(original, twin *eventlog.App) *Comparison {
	a, b := read(original), read(twin)
	if slices.Contains(a.operators, "BatchScan") { // as of Iceberg, for which the twin has plain files
		a.operators, b.operators = asFileScans(a.operators), asFileScans(b.operators)
	}
	c := &Comparison{
		SamePlan: slices.Equal(a.operators, b.operators), OnlyOriginal: surplus(a.operators, b.operators),
		OnlyTwin: surplus(b.operators, a.operators),
		Rows:     match(a.rows, b.rows, func(x, y float64) bool { return math.Abs(y-x) <= RowsTolerance*x }),
		HotTasks: match(a.hotTasks, b.hotTasks, func(x, y float64) bool { return math.Abs(y-x) <= ShareTolerance }),
	}
	c.Close = c.SamePlan && !slices.ContainsFunc(slices.Concat(c.Rows, c.HotTasks), func(f Figure) bool { return !f.Close })
	return c
}

// asFileScans also drops the projections, since Spark puts one over each such scan.
func asFileScans(operators []string) (plain []string) {
	for _, name := range operators {
		if name != "Project" {
			plain = append(plain, strings.Replace(name, "BatchScan", "Scan", 1))
		}
	}
	return plain
}

// readsDeltaLog reports whether a query is Delta's own, to find a table's files.
func readsDeltaLog(query *eventlog.Query) bool {
	return slices.ContainsFunc(slices.Collect(query.Plan.All()), func(n *eventlog.PlanNode) bool {
		return lists.AnyIn(n.Text+n.Metadata["Location"], "Delta Table State", "DeltaLogFileIndex")
	})
}

// Failed is the comparison with a twin on which the job did not run.
func Failed(cause string) *Comparison {
	return &Comparison{Failure: cause, Rows: []Figure{}, HotTasks: []Figure{}}
}

func surplus(these, others []string) []string {
	left := slices.Clone(these)
	for _, name := range others {
		if i := slices.Index(left, name); i >= 0 {
			left = slices.Delete(left, i, i+1)
		}
	}
	return left
}

func match(original, twin []reading, near func(x, y float64) bool) []Figure {
	figures, twin := []Figure{}, slices.Clone(twin)
	for _, r := range original {
		f := Figure{Operator: format.Plain(r.title), Original: r.value}
		if i := slices.IndexFunc(twin, func(other reading) bool { return other.id == r.id }); i >= 0 {
			f.Twin, f.Close = new(twin[i].value), near(r.value, twin[i].value)
			twin = slices.Delete(twin, i, i+1)
		}
		figures = append(figures, f)
	}
	return figures
}

var (
	ids = regexp.MustCompile(`#\d+L?`)
	// What follows an operator's name, without what a join's strategy or AQE adds.
	incidental = regexp.MustCompile(`^\S+ |,? ?Build(Left|Right)|, (true|false)$|,? ?\[id=\S+\]|ReusedSubquery `)
	words      = regexp.MustCompile(`[^\s(),]+`)
	firstList  = regexp.MustCompile(`\[[^\]]*\]`)
	column     = regexp.MustCompile(`(\w+)#\d+`)
)

func isJoin(n *eventlog.PlanNode) bool {
	return strings.Contains(n.Name, "Join") || n.Name == "CartesianProduct"
}

// idOf sorts an operator's words, since the tests that Spark infers come in no fixed order.
func idOf(n *eventlog.PlanNode) string {
	found := words.FindAllString(incidental.ReplaceAllString(ids.ReplaceAllString(n.Text, ""), ""), -1)
	slices.Sort(found)
	return strings.Join(found, " ")
}

// columnsIn names columns and never a literal, which could be a secret parameter.
func columnsIn(text string) string {
	var names []string
	for _, m := range column.FindAllStringSubmatch(text, -1) {
		if !slices.Contains(names, m[1]) {
			names = append(names, m[1])
		}
	}
	return format.List(names, 3)
}

func read(app *eventlog.App) (e execution) {
	shuffled := map[int64]reading{} // by the id of one of an operator's metrics
	seen := map[int64]bool{}        // what Spark reuses stands twice in a plan
	for _, query := range slices.DeleteFunc(slices.Clone(app.Queries), readsDeltaLog) {
		for _, n := range slices.Backward(slices.Collect(query.Plan.All())) {
			if eventlog.IsWrapper(n.Name) || n.Name == "AQEShuffleRead" {
				continue
			}
			name, _, _ := strings.Cut(strings.TrimPrefix(n.Name, "Execute "), " ")
			e.operators = append(e.operators, name)
			r := reading{id: idOf(n), title: "filter on " + columnsIn(n.Text)}
			if isJoin(n) {
				r.title = "join on " + cmp.Or(columnsIn(firstList.FindString(n.Text)), "no key")
			}
			for _, m := range n.Metrics {
				if m.Name == eventlog.OutputRows && !seen[m.ID] && (name == "Filter" || isJoin(n)) {
					r.value, seen[m.ID] = float64(m.Value), true
					e.rows = append(e.rows, r)
				}
				if name == "Exchange" && m.Name == "records read" {
					shuffled[m.ID] = reading{id: ids.ReplaceAllString(partitioning.FindString(n.Text), ""), title: columnsIn(n.Text)}
				}
			}
		}
	}
	for _, stage := range app.Stages {
		if r, ok := hotTask(stage, shuffled); ok {
			e.hotTasks = append(e.hotTasks, r)
		}
	}
	return e
}

var partitioning = regexp.MustCompile(`\w+partitioning\(.*\)`)

// hotTask leaves out a stage with so few rows that chance decides its hot task.
func hotTask(stage *eventlog.Stage, shuffled map[int64]reading) (reading, bool) {
	const fewRows = 1000
	var keys, titles []string
	for _, id := range stage.Accumulators {
		if r := shuffled[id]; r.id != "" {
			keys, titles = append(keys, r.id), append(titles, r.title)
		}
	}
	var all, most int64
	for _, task := range stage.Tasks {
		all, most = all+task.ShuffleReadRows, max(most, task.ShuffleReadRows)
	}
	slices.Sort(keys)
	slices.Sort(titles)
	r := reading{fmt.Sprint(keys), "shuffle by " + strings.Join(slices.Compact(titles), " and "), float64(most) / float64(max(all, 1))}
	return r, len(keys) > 0 && all >= fewRows
}
