package diagnose

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"skewlab/internal/lists"
	"skewlab/internal/sparkconf"
	"skewlab/results/eventlog"
	"skewlab/results/stats"
)

type task = eventlog.Task

// stage is an attempt of a stage, with its sums and its part of the plan.
type stage struct {
	*eventlog.Stage
	// done holds the tasks that ran their course: those that succeeded, or that a speculative copy beat.
	done       []*task
	operators  []*node // parents first
	query      *eventlog.Query
	work       string // what it does, as the log has it. Equal among repeats
	from, to   int64  // its first task's start and its last task's end
	wallMS     int64  // its part of the application's wall time
	busyMS     int64  // the sum of its tasks' durations
	overheadMS int64  // the part of that outside the tasks' own code
	ownMS      int64
	gcMS       int64
	medianMS   int64
	longest    *task
}

const listingFiles = "Listing files"

func (a *analysis) measureStages() {
	plans := newPlans(a.app)
	a.firstEnd = map[*eventlog.Executor]int64{}
	for _, attempt := range a.app.Stages {
		if len(attempt.Tasks) == 0 {
			continue
		}
		s := &stage{Stage: attempt, from: attempt.Tasks[0].Start, done: make([]*task, 0, len(attempt.Tasks))}
		for i := range s.Tasks {
			t := &s.Tasks[i]
			if resubmitted(t) {
				continue
			}
			s.from, s.to, s.busyMS = min(s.from, t.Start), max(s.to, t.End), s.busyMS+duration(t)
			if t.Failure != nil && (t.Speculative || !strings.Contains(t.Failure.Text, "another attempt succeeded")) {
				continue
			}
			s.done, s.ownMS, s.gcMS = append(s.done, t), s.ownMS+t.OwnMS(), s.gcMS+t.GCMS
			s.overheadMS += max(duration(t)-t.RunMS, 0)
			if s.longest == nil || t.RunMS > s.longest.RunMS {
				s.longest = t
			}
			if first, ok := a.firstEnd[t.Executor]; !ok || t.End < first {
				a.firstEnd[t.Executor] = t.End
			}
		}
		s.medianMS = median(s.done, runTime)
		s.query, s.operators = plans.of(attempt)
		s.work = cmp.Or(describe(s.operators), describeScopes(s.Scopes), s.Name)
		if s.Job != nil && strings.HasPrefix(s.Job.Description, "Listing leaf files") {
			s.work = listingFiles
		}
		a.stages = append(a.stages, s)
	}
}

// resubmitted reports whether the event is a second end, for a task whose output was lost.
func resubmitted(t *task) bool { return t.Failure != nil && t.Failure.Reason == "Resubmitted" }

func duration(t *task) int64     { return max(t.End-t.Start, 0) }
func runTime(t *task) int64      { return t.RunMS }
func bytesIn(t *task) int64      { return t.ShuffleReadBytes + t.InputBytes }
func rowsIn(t *task) int64       { return t.ShuffleReadRows + t.InputRows }
func inputBytes(t *task) int64   { return t.InputBytes }
func shuffleBytes(t *task) int64 { return t.ShuffleReadBytes }
func shuffleRows(t *task) int64  { return t.ShuffleReadRows }
func diskSpill(t *task) int64    { return t.DiskSpillBytes }
func gcTime(t *task) int64       { return t.GCMS }

func filter[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}

func sum(tasks []*task, of func(*task) int64) (total int64) {
	for _, t := range tasks {
		total += of(t)
	}
	return total
}

func each(tasks []*task, of func(*task) int64) []int64 {
	values := make([]int64, len(tasks))
	for i, t := range tasks {
		values[i] = of(t)
	}
	return values
}

// median takes the lower of two middle values, so that one of two tasks can stand out.
func median(tasks []*task, of func(*task) int64) int64 {
	return stats.Percentile(each(tasks, of), 50)
}

func ratio(a, b int64) float64 { return float64(a) / float64(max(b, 1)) }

// toWall converts a part of the stage's task time to the wall time that it stands for.
func (s *stage) toWall(taskMS int64) int64 {
	return int64(float64(s.wallMS) * min(ratio(taskMS, s.busyMS), 1))
}

// slots is how many tasks could run at once as the stage ended.
func (a *analysis) slots(s *stage) int64 {
	seen := (s.busyMS + s.to - s.from - 1) / max(s.to-s.from, 1) // old logs name no cores
	return max(a.cores.at(s.to-1)/a.taskCores(s), seen, 1)
}

func (a *analysis) taskCores(s *stage) int64 { return max(a.settings(s).Int(sparkconf.TaskCPUs), 1) }

// StageFigures describes the stage of a finding or a hint, by the tasks that ran their course.
type StageFigures struct {
	ID                int
	Operators         string // the two that say most about it
	Planned, Finished int    // tasks
	Slots             int64
	Partitioning      Partitioning
	OwnMS, GCMS       int64 // summed over the tasks
	Median            Load  // each figure's own median
	Longest           Load
	LongestIndex      int32
}

// Load is what one task took, and what it read.
type Load struct{ RunMS, OwnMS, GCMS, Bytes, Rows int64 }

// figures gives nil for no stage.
func (a *analysis) figures(s *stage) *StageFigures {
	if s == nil {
		return nil
	}
	f := &StageFigures{
		ID: s.ID, Operators: a.mask(s.work), Planned: s.Planned, Finished: len(s.done),
		Slots: a.slots(s), OwnMS: s.ownMS, GCMS: s.gcMS,
		Median: Load{s.medianMS, median(s.done, (*task).OwnMS), median(s.done, gcTime), median(s.done, bytesIn), median(s.done, rowsIn)},
	}
	f.Partitioning, _ = a.partitioning(s)
	if t := s.longest; t != nil {
		f.Longest, f.LongestIndex = Load{t.RunMS, t.OwnMS(), t.GCMS, bytesIn(t), rowsIn(t)}, t.Index
	}
	return f
}

// StageTime is a stage that holds much of the time, together with its repeats.
type StageTime struct {
	Stage     int     `json:"stage"` // the longest of the repeats, which the task figures describe
	Attempt   int     `json:"attempt"`
	Repeats   int     `json:"repeats"`
	Operators string  `json:"operators"`
	WallMS    int64   `json:"wall_ms"`
	Share     float64 `json:"share"`
	Tasks     int     `json:"tasks"`
	MedianMS  int64   `json:"median_task_ms"`
	P95MS     int64   `json:"p95_task_ms"`
	LongestMS int64   `json:"longest_task_ms"`
	TaskMS    []int64 `json:"-"` // of each task, the shortest first

	CallSite     string       `json:"call_site,omitempty"` // in the application's code
	ShuffleBytes int64        `json:"-"`                   // that it read
	Partitioning Partitioning `json:"-"`
}

// repeats sums the stages that do the same work.
type repeats struct {
	longest *stage
	count   int
	wallMS  int64
}

// byWork groups the stages, those with the most time first.
func (a *analysis) byWork() (all []repeats) {
	type key struct {
		work  string
		tasks int
	}
	for _, group := range lists.GroupBy(a.stages, func(s *stage) key { return key{s.work, s.Planned} }) {
		r := repeats{longest: group[0], count: len(group)}
		for _, s := range group {
			r.wallMS += s.wallMS
			if s.wallMS > r.longest.wallMS {
				r.longest = s
			}
		}
		all = append(all, r)
	}
	slices.SortStableFunc(all, func(x, y repeats) int { return cmp.Compare(y.wallMS, x.wallMS) })
	return all
}

func (a *analysis) longestStages() []StageTime {
	const most = 20
	all, list := a.byWork(), []StageTime{}
	for _, r := range all[:min(len(all), most)] {
		s := r.longest
		row := StageTime{
			Stage: s.ID, Attempt: s.Attempt, Repeats: r.count, Operators: a.mask(s.work),
			WallMS: r.wallMS, Share: ratio(r.wallMS, a.time.WallMS),
			CallSite: a.mask(s.callSite()), ShuffleBytes: sum(s.done, shuffleBytes),
		}
		row.Partitioning, _ = a.partitioning(s)
		times := each(s.done, runTime)
		if len(times) == 0 { // then the failures are all that there is to show
			for i := range s.Tasks {
				times = append(times, duration(&s.Tasks[i]))
			}
		}
		slices.Sort(times)
		row.Tasks, row.TaskMS, row.LongestMS = len(times), times, slices.Max(times)
		row.MedianMS, row.P95MS = stats.Percentile(times, 50), stats.Percentile(times, 95)
		list = append(list, row)
	}
	return list
}

var (
	sourceLine = regexp.MustCompile(`^\S+\.(py|scala|java|kt):[1-9]\d*$`)
	notTheirs  = regexp.MustCompile(`^(\w*Accessor\w*|\w*Future\w*|Thread\w*|Method|skewlab_\w+|` +
		`SparkHadoopWriter|PythonRDD|FileFormatWriter)\.`)
)

// callSite finds the line of the application that started a stage. Spark names the JDK's where it used another thread.
func (s *stage) callSite() string {
	if s.query == nil {
		return lineOf(s.Name)
	}
	return cmp.Or(lineOf(s.Name), lineOf(s.query.Description))
}

func lineOf(callSite string) string {
	if _, place, found := strings.CutLast(callSite, " at "); found {
		if line := path.Base(place); sourceLine.MatchString(line) && !notTheirs.MatchString(line) {
			return line
		}
	}
	return ""
}
