package eventlog

import (
	"cmp"
	"slices"

	"skewlab/results/metric"
)

// Totals are sums over every TaskEnd event, whether the task succeeded or not.
type Totals struct {
	Jobs              int64 `json:"jobs"`
	FailedJobs        int64 `json:"failed_jobs"`
	Tasks             int64 `json:"tasks"`
	FailedTasks       int64 `json:"failed_tasks"` // killed ones too
	TaskRunMS         int64 `json:"task_run_ms"`
	TaskGCMS          int64 `json:"task_gc_ms"`
	TaskCPUMS         int64 `json:"task_cpu_ms"`
	LongestTaskMS     int64 `json:"longest_task_ms"` // by run time
	InputBytes        int64 `json:"input_bytes"`
	FileBytes         int64 `json:"file_bytes"` // the size of the files that scans opened. InputBytes can miss most of Parquet
	InputRows         int64 `json:"input_rows"`
	ShuffleReadBytes  int64 `json:"shuffle_read_bytes"`
	ShuffleWriteBytes int64 `json:"shuffle_write_bytes"`
	MemorySpillBytes  int64 `json:"memory_spill_bytes"`
	DiskSpillBytes    int64 `json:"disk_spill_bytes"`

	// TaskOwnMS adds to TaskRunMS the time for unpacking the task and packing its result, in which GC is counted too.
	TaskOwnMS int64 `json:"-"`

	cpuNS, peakHeap int64
}

// Group returns a view with only that job group's jobs, the stages that they ran, their queries
// and the problems that may touch them. It shares its parts with the whole. A group that the log
// lacks gives an empty view.
func (a *App) Group(id string) *App {
	view := *a
	view.whole, view.Jobs, view.Stages, view.Queries = a, nil, nil, nil
	if a.whole != nil {
		view.whole = a.whole
	}
	if group := a.groups[id]; group != nil {
		view.Jobs, view.Stages, view.Queries = group.Jobs, group.Stages, group.Queries
	}
	view.Problems = slices.DeleteFunc(slices.Clone(a.Problems), func(p Problem) bool {
		return len(p.Groups) > 0 && !slices.Contains(p.Groups, id)
	})
	return &view
}

// Totals sums the tasks of an App or a view.
func (a *App) Totals() Totals {
	t := Totals{Jobs: int64(len(a.Jobs))}
	for _, job := range a.Jobs {
		if job.Failed {
			t.FailedJobs++
		}
	}
	for _, stage := range a.Stages {
		for i := range stage.Tasks {
			t.add(&stage.Tasks[i])
		}
	}
	t.TaskCPUMS = t.cpuNS / 1e6
	sizes := map[int64]int64{} // a cached plan shows in each query that reads it
	for _, query := range a.Queries {
		for node := range query.Plan.All() {
			if m := node.Metric(FileBytes); m.Known {
				sizes[m.ID] = m.Value
			}
		}
	}
	for _, size := range sizes {
		t.FileBytes += size
	}
	return t
}

// OwnMS is all the time that a task spent in its executor.
func (t *Task) OwnMS() int64 { return t.RunMS + t.DeserializeMS + t.SerializeResultMS }

func (t *Totals) add(task *Task) {
	t.Tasks++
	if task.Failure != nil {
		t.FailedTasks++
	}
	t.TaskRunMS += task.RunMS
	t.TaskOwnMS += task.OwnMS()
	t.TaskGCMS += task.GCMS
	t.cpuNS += task.CPUNS
	t.LongestTaskMS = max(t.LongestTaskMS, task.RunMS)
	t.InputBytes += task.InputBytes
	t.InputRows += task.InputRows
	t.ShuffleReadBytes += task.ShuffleReadBytes
	t.ShuffleWriteBytes += task.ShuffleWriteBytes
	t.MemorySpillBytes += task.MemorySpillBytes
	t.DiskSpillBytes += task.DiskSpillBytes
	t.peakHeap = max(t.peakHeap, task.PeakHeapBytes)
}

// Metrics gives a trial's metrics, leaving out those that the log lacks.
//
// The runtime of a whole App runs from Ready to its end, and that of a view from the first start
// among its queries and jobs to the last end. Neither is given while something has not ended.
// The JVMs' GC counters run from their start and are only sampled, so a view has none.
func (a *App) Metrics() map[string]float64 {
	t := a.Totals()
	m := map[string]float64{
		metric.GCMS:              float64(t.TaskGCMS),
		metric.TaskMS:            float64(t.TaskRunMS),
		metric.LongestTaskMS:     float64(t.LongestTaskMS),
		metric.ShuffleReadBytes:  float64(t.ShuffleReadBytes),
		metric.ShuffleWriteBytes: float64(t.ShuffleWriteBytes),
		metric.DiskSpillBytes:    float64(t.DiskSpillBytes),
		metric.InputBytes:        float64(t.InputBytes),
		metric.InputRows:         float64(t.InputRows),
	}
	if t.cpuNS > 0 || t.TaskRunMS == 0 { // Spark 1.x logs no CPU time
		m[metric.CPUMS] = float64(t.cpuNS) / 1e6
	}
	start, end := a.span()
	if start > 0 && end >= start {
		m[metric.RuntimeMS] = float64(end - start)
	}
	for _, stage := range a.Stages {
		for executor, peak := range stage.Peaks {
			if executor.Added > 0 {
				t.peakHeap = max(t.peakHeap, peak.HeapBytes)
			}
		}
	}
	if t.peakHeap > 0 {
		m[metric.PeakHeapBytes] = float64(t.peakHeap)
	}
	if a.whole == nil {
		a.addCollections(m)
	}
	return m
}

// addCollections sums the executors' GC counters, if each one that ran a task was sampled.
func (a *App) addCollections(m map[string]float64) {
	ran := map[*Executor]bool{}
	for _, stage := range a.Stages {
		for i := range stage.Tasks {
			ran[stage.Tasks[i].Executor] = true
		}
	}
	var pause, minor, major int64
	for executor := range ran {
		peak := executor.Peak
		if peak.HeapBytes == 0 {
			return
		}
		minor, major = minor+peak.MinorGCs, major+peak.MajorGCs
		// TotalGCTime also counts concurrent collection, during which tasks go on.
		pause += peak.MinorGCMS + peak.MajorGCMS
	}
	if minor+major > 0 { // a collector that Spark does not know leaves both at zero
		m[metric.JVMPauseMS], m[metric.MinorGCs], m[metric.MajorGCs] = float64(pause), float64(minor), float64(major)
	}
}

func (a *App) span() (start, end int64) {
	if a.whole == nil {
		return a.Ready(), a.End
	}
	open := false
	cover := func(from, to int64) {
		if start == 0 || from < start {
			start = from
		}
		end, open = max(end, to), open || to == 0
	}
	for _, query := range a.Queries {
		cover(query.Start, query.End)
	}
	for _, job := range a.Jobs {
		cover(job.Start, job.End)
	}
	if open {
		return 0, 0
	}
	return start, end
}

// Ready is when the application stopped waiting for the cluster: when the last executor came
// that it had before its first query or job, or else when the first one came. Executors that
// join once work has begun are part of that work.
func (a *App) Ready() int64 {
	work := a.Last
	if len(a.Jobs) > 0 {
		work = a.Jobs[0].Start
	}
	if len(a.Queries) > 0 {
		work = min(work, a.Queries[0].Start)
	}
	var first, before int64
	for _, executor := range a.Executors {
		if executor.Added > 0 && (first == 0 || executor.Added < first) {
			first = executor.Added
		}
		if executor.Added <= work {
			before = max(before, executor.Added)
		}
	}
	return max(a.Start, first, before)
}

// HeldMS is for how long the application had the executor between two times.
func (e *Executor) HeldMS(from, to int64) float64 {
	if e.Added == 0 {
		return 0
	}
	return float64(max(min(to, cmp.Or(e.Removed, to))-max(from, e.Added), 0))
}

// HeldCoreMS is the core time that the executors held between two times, busy or not.
func (a *App) HeldCoreMS(from, to int64) (total float64) {
	for _, e := range a.Executors {
		total += e.HeldMS(from, to) * float64(max(e.Cores, 1))
	}
	return total
}
