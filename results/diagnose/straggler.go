package diagnose

import "slices"

// SlowTask is a stage's longest task, when it had no more data than the others.
type SlowTask struct {
	Cause              Delay
	Executor, Host     string
	CPUMS, FetchWaitMS int64
	Overtaken          bool // by a speculative copy
}

// Delay is what a slow task spent its time on.
type Delay int

// The delays.
const (
	UnknownDelay Delay = iota // the log has no CPU time
	SlowHost                  // all tasks are slow there
	WaitedForShuffle
	Computed
	WaitedForPython
	Waited
)

// slowTask also gives the settings that would help.
func (a *analysis) slowTask(s *stage, t *Tail) (*SlowTask, []Setting) {
	hot := s.longest
	slow := &SlowTask{
		Executor: a.mask(hot.Executor.ID), Host: a.mask(hot.Executor.Host),
		CPUMS: hot.CPUNS / 1e6, FetchWaitMS: hot.FetchWaitMS, Overtaken: hot.Failure != nil,
	}
	switch {
	case onSlowHost(s, t):
		slow.Cause = SlowHost
	case hot.FetchWaitMS >= t.excessMS/2:
		slow.Cause = WaitedForShuffle
	case slow.CPUMS >= hot.RunMS/2:
		slow.Cause = Computed
		return slow, nil // a speculative copy would be as slow
	case slow.CPUMS > 0 && slices.ContainsFunc(s.operators, (*node).isPython):
		slow.Cause = WaitedForPython
	case slow.CPUMS > 0:
		slow.Cause = Waited
	}
	const speculation = "spark.speculation"
	if slow.Overtaken || a.settings(s).Bool(speculation) || a.local() {
		return slow, nil
	}
	return slow, []Setting{{speculation, "true"}}
}

func onSlowHost(s *stage, t *Tail) bool {
	there := func(other *task) bool { return other.Executor.Host == s.longest.Executor.Host }
	elsewhere := func(other *task) bool { return !there(other) }
	if t.Tasks < 2 || slices.ContainsFunc(t.tasks, elsewhere) || !slices.ContainsFunc(s.done, elsewhere) {
		return false
	}
	return median(filter(s.done, there), runTime) >= 2*median(filter(s.done, elsewhere), runTime)
}
