package replay

import (
	"cmp"
	"slices"
	"sort"

	"skewlab/results/eventlog"
)

// attempt is one run of a task, as measured.
type attempt struct {
	stage                *eventlog.Stage
	executor             *eventlog.Executor
	id                   int64
	index                int32
	start, released, end int64
}

// attemptsOf lists what ran, in the order of its launch. Speculative copies are left out: they use
// idle cores, and their gain shows in the original, which ends when the copy wins.
func attemptsOf(app *eventlog.App) []attempt {
	var all []attempt
	for _, s := range app.Stages {
		for i := range s.Tasks {
			t := &s.Tasks[i]
			end := min(t.End, cmp.Or(s.End, t.End))
			again := t.Failure != nil && t.Failure.Reason == "Resubmitted" // a second event for a task that had ended
			if t.Start > 0 && end >= t.Start && !t.Speculative && !again {
				all = append(all, attempt{s, t.Executor, t.ID, t.Index, t.Start, end, end})
			}
		}
	}
	slices.SortFunc(all, func(a, b attempt) int {
		return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(a.id, b.id))
	})
	return all
}

// releaseCores finds when each attempt gave up its core. Spark launches the next task before it
// logs the end of the last, so the logged times add up to more than the cores held.
func releaseCores(attempts []attempt, cpusPerTask int) {
	running := map[*eventlog.Executor]*queue[*attempt]{}
	for i := range attempts {
		a := &attempts[i]
		if a.executor == nil || a.executor.Cores < cpusPerTask {
			continue
		}
		if running[a.executor] == nil {
			running[a.executor] = &queue[*attempt]{}
		}
		q := running[a.executor]
		if q.Len() == a.executor.Cores/cpusPerTask {
			_, first := q.take()
			first.released = min(first.end, a.start)
		}
		q.add(a.end, a)
	}
}

// idleTime returns a function that says for how long, between two times, no task was running.
func idleTime(attempts []attempt) func(from, to int64) int64 {
	type busy struct{ from, to, earlier int64 } // earlier is the busy time before it
	var spans []busy
	for _, a := range attempts {
		switch n := len(spans) - 1; {
		case n < 0:
			spans = append(spans, busy{a.start, a.end, 0})
		case a.start <= spans[n].to:
			spans[n].to = max(spans[n].to, a.end)
		default:
			spans = append(spans, busy{a.start, a.end, spans[n].earlier + spans[n].to - spans[n].from})
		}
	}
	busyUntil := func(at int64) int64 {
		i := sort.Search(len(spans), func(i int) bool { return spans[i].from > at }) - 1
		if i < 0 {
			return 0
		}
		return spans[i].earlier + min(at, spans[i].to) - spans[i].from
	}
	return func(from, to int64) int64 { return to - from - (busyUntil(to) - busyUntil(from)) }
}
