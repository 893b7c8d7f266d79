package inspect

import "skewlab/internal/format"

func (w *writer) gcPressure() {
	s := w.Stage
	if w.Tail != nil {
		w.message = say("Garbage collection stalled a task of %s for %v of its %v.",
			w.stage(), millis(s.Longest.GCMS), millis(s.Longest.OwnMS))
		w.sawTail()
	} else {
		w.message = say("Tasks of %s spent %v of their time in garbage collection.", w.stage(), share(s.GCMS, s.OwnMS))
		w.saw("GC took %v of %v there, and %v of task time in the whole application.",
			millis(s.GCMS), millis(s.OwnMS), share(w.app.Totals.TaskGCMS, w.app.Totals.TaskOwnMS))
		if w.Follows != "" {
			w.saw("It only follows from the hot tasks: tasks that shared no JVM with them were not affected.")
			w.try("Cure the hot tasks first. More memory would only hide them.")
			return
		}
		w.saw("It does not follow from skew: the median task lost %v.", share(s.Median.GCMS, s.Median.OwnMS))
	}
	w.tryMoreHeap()
	w.try("Hold less in each task: more partitions, smaller arrays and collected groups, fewer cached objects.")
}

func (w *writer) spill() {
	spilled := w.Spilled
	w.message = say("%d of the %s of %s ran out of execution memory, and spilled %v to disk.",
		spilled.Tasks, format.Plural(w.Stage.Finished, "task"), w.stage(), size(spilled.DiskBytes))
	w.saw("That was %v in memory. The median spilling task read %v.",
		size(spilled.MemoryBytes), size(spilled.MedianReadBytes))
	if w.Follows != "" {
		w.saw("It only follows from the hot tasks, which did nearly all of it.")
		w.try("Cure the hot tasks first.")
		return
	}
	w.saw("%s", whyTasks(w.Sizing, w.Stage.Planned))
	w.try("Divide the work among more tasks. %s", howToResize(w.Sizing, w.Stage.Planned))
	for _, s := range w.Settings {
		w.try("Raise %s from %g towards its default of %s.", s.Key, spilled.MemoryFraction, s.Value)
	}
	w.tryMoreHeap()
}

func (w *writer) tryMoreHeap() {
	w.try("Raise %s (now %v), or run fewer tasks at once in each JVM.", w.Memory.Key, size(w.Memory.Bytes))
}
