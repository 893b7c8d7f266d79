package inspect

import (
	"strconv"

	"skewlab/results/diagnose"
	"skewlab/results/eventlog"
)

const (
	epoch         = 1_700_000_000_000
	kib, mib, gib = 1 << 10, 1 << 20, 1 << 30
)

type task = eventlog.Task

// world is a made-up application: one stage of 200 even tasks on ten executors of four cores.
// It joins two shuffles, whose accumulators start at 10 and 20.
type world struct {
	*eventlog.App
	stage             *eventlog.Stage
	join, left, right *eventlog.PlanNode
}

func operator(name, text string, children ...*eventlog.PlanNode) *eventlog.PlanNode {
	return &eventlog.PlanNode{Name: name, Text: name + " " + text, Children: children}
}

func measured(n *eventlog.PlanNode, id int64, pairs ...any) *eventlog.PlanNode {
	for i := 0; i < len(pairs); i += 2 {
		n.Metrics = append(n.Metrics, eventlog.Metric{
			ID: id + int64(i/2), Name: pairs[i].(string), Value: int64(pairs[i+1].(int)), Known: true,
		})
	}
	return n
}

func exchange(id int64, bytes int) *eventlog.PlanNode {
	return measured(operator("Exchange", "hashpartitioning(k#1, 200), ENSURE_REQUIREMENTS", operator("Range", "")), id,
		"records read", 0, "remote bytes read", 0,
		"shuffle records written", bytes/100, "shuffle bytes written", bytes, "data size", 2*bytes)
}

func newWorld() *world {
	w := &world{App: &eventlog.App{SparkVersion: "3.5.1", Start: epoch, Complete: true, Settings: map[string]string{}}}
	w.left, w.right = exchange(10, 20*gib), exchange(20, 4*gib)
	sorted := func(n *eventlog.PlanNode) *eventlog.PlanNode {
		return operator("Sort", "", operator("ShuffleQueryStage", "", n))
	}
	w.join = operator("SortMergeJoin", "[k#1], [k#2], Inner", sorted(w.left), sorted(w.right))
	measured(w.join, 1, eventlog.OutputRows, 0)
	w.Queries = []*eventlog.Query{{Plan: operator("AdaptiveSparkPlan", "", w.join)}}
	w.Jobs = []*eventlog.Job{{Start: epoch}}
	w.stage = &eventlog.Stage{ID: 7, Planned: 200, Job: w.Jobs[0], Parents: []int{6}, Accumulators: []int64{1}}
	w.Stages = []*eventlog.Stage{w.stage}
	for i := range 10 {
		id := strconv.Itoa(i)
		w.Executors = append(w.Executors, &eventlog.Executor{ID: id, Host: "host" + id, Cores: 4, Added: epoch})
	}
	for i := range 200 {
		w.stage.Tasks = append(w.stage.Tasks, task{
			Index: int32(i), RunMS: 10_000, CPUNS: 9e9, ShuffleReadBytes: 100 * mib, ShuffleReadRows: 1e6,
		})
	}
	return w
}

// heat gives task 100 that many more bytes of one exchange, and time to match.
func (w *world) heat(exchange, bytes int64) *task {
	t := &w.stage.Tasks[100]
	t.RunMS, t.ShuffleReadBytes, t.ShuffleReadRows = 400_000, t.ShuffleReadBytes+bytes, t.ShuffleReadRows+bytes/100
	t.Reads = []eventlog.Update{{ID: exchange, Value: bytes / 100}, {ID: exchange + 1, Value: bytes}}
	return t
}

// wrote adds the stage that wrote the left shuffle.
func (w *world) wrote(tasks int) {
	w.Stages = append(w.Stages, &eventlog.Stage{
		ID: 6, Planned: tasks, Job: w.Jobs[0], Accumulators: []int64{13}, End: epoch,
		Tasks: []task{{Executor: w.Executors[0]}},
	})
}

// fail ends a task in failure, and the executor with it if a reason for that is given.
func (w *world) fail(f eventlog.Failure, removedReason string) {
	w.stage.Tasks[3].Failure = &f
	if removedReason != "" {
		w.Executors[3].Removed, w.Executors[3].RemovedReason = epoch+10_000, removedReason
	}
}

// diagnose gives each task the core that is free first.
func (w *world) diagnose() *Report {
	var free [40]int64
	for i := range w.stage.Tasks {
		core := 0
		for c := range free {
			if free[c] < free[core] {
				core = c
			}
		}
		t := &w.stage.Tasks[i]
		t.Executor, t.Start, t.End = w.Executors[core%10], epoch+free[core], epoch+free[core]+t.RunMS
		free[core], w.Last = free[core]+t.RunMS, max(w.Last, t.End)
	}
	w.End, w.Jobs[0].End, w.stage.End = w.Last, w.Last, w.Last
	return New(diagnose.Diagnose(w.App))
}

func (w *world) each(change func(*task)) {
	for i := range w.stage.Tasks {
		change(&w.stage.Tasks[i])
	}
}
