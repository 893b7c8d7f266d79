// Package replay schedules the measured tasks of a trial again, on another number of cores.
// Each task keeps its measured length, so what comes out is a projection and no measurement.
package replay

import (
	"cmp"
	"errors"
	"slices"
	"sort"
	"strconv"

	"skewlab/internal/sparkconf"
	"skewlab/results/eventlog"
)

// Work is the stages of one trial, with what held each back.
type Work struct {
	stages      []stage // by their start
	own         []capacity
	cpusPerTask int
	end         int64 // of the last stage, as measured
}

// stage is one attempt of a stage.
type stage struct {
	job, id    int // its place in Spark's FIFO order
	start, end int64
	tasks      []task // in the order of their launch
	// It waits for the first `after` stages to have ended, which are those with a lower rank.
	after, rank int
	// Time that no core shortens: from the end of those stages until its tasks could run, and after its last task.
	before, tail int64
}

// task holds a core for some time. The driver may take a little longer to accept its result.
type task struct{ held, length int64 }

// capacity is a number of cores, from some time on.
type capacity struct {
	from  int64
	cores int
}

// newWork takes the stages of an application, or of one job group in it.
func newWork(app *eventlog.App) (*Work, error) {
	cpus, _ := strconv.Atoi(app.Settings[sparkconf.TaskCPUs])
	w := &Work{cpusPerTask: max(cpus, 1)}
	attempts := attemptsOf(app)
	releaseCores(attempts, w.cpusPerTask)
	idle := idleTime(attempts)
	byStage := map[*eventlog.Stage][]*attempt{}
	for i := range attempts {
		byStage[attempts[i].stage] = append(byStage[attempts[i].stage], &attempts[i])
	}
	for _, s := range app.Stages {
		if ran := byStage[s]; len(ran) > 0 {
			w.stages = append(w.stages, newStage(s, ran, idle))
		}
	}
	if len(w.stages) == 0 {
		return nil, errors.New("holds no task")
	}
	w.order()
	w.own = capacities(app.Executors, w.stages[0].start, w.end)
	if w.Cores() == 0 {
		return nil, errors.New("does not say how many cores there were")
	}
	return w, nil
}

func newStage(s *eventlog.Stage, ran []*attempt, idle func(from, to int64) int64) stage {
	made := stage{id: s.ID, start: min(cmp.Or(s.Start, ran[0].start), ran[0].start)}
	if s.Job != nil {
		made.job = s.Job.ID
	}
	var last int64
	byIndex := map[int32]int{}
	for _, a := range ran {
		last = max(last, a.end)
		// A retry cannot start before the attempt that it replaces has failed, so they are one task.
		i, retry := byIndex[a.index]
		if !retry {
			i, byIndex[a.index], made.tasks = len(made.tasks), len(made.tasks), append(made.tasks, task{})
		}
		t := &made.tasks[i]
		t.held, t.length = t.length+a.released-a.start, t.length+a.end-a.start
	}
	made.end = max(s.End, last)
	// While no task at all ran, the stage was not waiting for a core that another held.
	made.before, made.tail = idle(made.start, last), made.end-last
	return made
}

// order makes each stage wait for all that had ended when it began. The stages' own parents would
// miss what the driver waits for: broadcasts, subqueries, adaptive plans and earlier statements.
func (w *Work) order() {
	slices.SortStableFunc(w.stages, func(a, b stage) int {
		return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(a.end, b.end))
	})
	ended := make([]*stage, len(w.stages))
	for i := range w.stages {
		ended[i] = &w.stages[i]
	}
	slices.SortStableFunc(ended, func(a, b *stage) int { return cmp.Compare(a.end, b.end) })
	for rank, s := range ended {
		s.rank = rank
		s.after = sort.Search(rank, func(i int) bool { return ended[i].end > s.start })
		since := w.stages[0].start
		if s.after > 0 {
			since = ended[s.after-1].end
		}
		s.before += s.start - since
	}
	w.end = ended[len(ended)-1].end
}

// capacities gives the executors' cores between two times.
func capacities(executors []*eventlog.Executor, from, to int64) []capacity {
	change := map[int64]int{from: 0}
	for _, e := range executors {
		if e.Added == 0 || e.Added >= to {
			continue
		}
		change[max(e.Added, from)] += e.Cores
		if e.Removed > 0 && e.Removed < to {
			change[max(e.Removed, e.Added, from)] -= e.Cores
		}
	}
	var all []capacity
	for at, cores := range change {
		all = append(all, capacity{at, cores})
	}
	slices.SortFunc(all, func(a, b capacity) int { return cmp.Compare(a.from, b.from) })
	for i := 1; i < len(all); i++ {
		all[i].cores += all[i-1].cores
	}
	return all
}

// Cores is the most that the trial had at once.
func (w *Work) Cores() int {
	return slices.MaxFunc(w.own, func(a, b capacity) int { return cmp.Compare(a.cores, b.cores) }).cores
}

// Shift is how many milliseconds later the trial ends on that many cores than it really did.
// The driver's time before the first stage and after the last stays as it was.
func (w *Work) Shift(cores int) int64 { return w.stretchedShift(cores, 1) }

// Tasks that run side by side share caches, memory and often a physical core, so a task's length
// changes with their number. These are the factors that a projection to more cores allows for.
const (
	leastStretch = 0.85
	mostStretch  = 1.75
)

// ShiftRange is the least and the most that Shift may really be, once tasks change in length.
func (w *Work) ShiftRange(cores int) (low, high int64) {
	least, most := leastStretch, mostStretch
	if cores < w.Cores() {
		least, most = 1/most, 1/least
	} else if cores == w.Cores() {
		most = 1 / least
	}
	return w.stretchedShift(cores, least), w.stretchedShift(cores, most)
}

func (w *Work) stretchedShift(cores int, stretch float64) int64 {
	return w.schedule([]capacity{{w.stages[0].start, cores}}, stretch) - w.end
}

// OwnShift is Shift on the cores that the trial had, as they came and went. It is the replay's own error.
func (w *Work) OwnShift() int64 { return w.schedule(w.own, 1) - w.end }
