package inspect

func (w *writer) gcPressure() {
	s := w.Stage
	if w.Tail != nil {
		w.message = say("Garbage collection stalled a task of %s for %v of its %v.",
			w.stage(), millis(s.Longest.GCMS), millis(s.Longest.RunMS))
		w.sawTail()
	} else {
		w.message = say("Tasks of %s spent %v of their time in garbage collection.", w.stage(), share(s.GCMS, s.RunMS))
		w.saw("GC took %v of %v there, and %v of task time in the whole application.",
			millis(s.GCMS), millis(s.RunMS), share(w.app.Totals.TaskGCMS, w.app.Totals.TaskRunMS))
		if w.Follows != "" {
			w.saw("It only follows from the hot tasks: tasks that shared no JVM with them were not affected.")
			w.try("Cure the hot tasks first. More memory would only hide them.")
			return
		}
		w.saw("It does not follow from skew: the median task lost %v.", share(s.Median.GCMS, s.Median.RunMS))
	}
	w.tryMoreHeap()
	w.try("Hold less in each task: more partitions, smaller arrays and collected groups, fewer cached objects.")
}

func (w *writer) spill() {
	spilled := w.Spilled
	w.message = say("%d of the %s of %s ran out of execution memory, and spilled %v to disk.",
		spilled.Tasks, plural(w.Stage.Finished, "task"), w.stage(), size(spilled.DiskBytes))
	w.saw("That was %v in memory. The median spilling task read %v.",
		size(spilled.MemoryBytes), size(spilled.MedianReadBytes))
	if w.Follows != "" {
		w.saw("It only follows from the hot tasks, which did nearly all of it.")
		w.try("Cure the hot tasks first.")
		return
	}
	w.try("Divide the work among more than these %s: see %s.",
		plural(w.Stage.Planned, "task"), partitioning[w.Stage.Partitioning])
	for _, s := range w.Settings {
		w.try("Raise %s from %g towards its default of %s.", s.Key, spilled.MemoryFraction, s.Value)
	}
	w.tryMoreHeap()
}

func (w *writer) tryMoreHeap() {
	w.try("Raise %s (now %v), or run fewer tasks at once in each JVM.", w.Memory.Key, size(w.Memory.Bytes))
}
