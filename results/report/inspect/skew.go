package inspect

import (
	"skewlab/internal/format"
	"skewlab/internal/sparkconf"
	"skewlab/results/diagnose"
)

// The findings in which a few tasks take far longer than the rest of their stage.

// longestTask completes "The longest task ".
func (w *writer) longestTask() string {
	return say("took %v against a median of %v", millis(w.Stage.Longest.RunMS), millis(w.Stage.Median.RunMS))
}

// sawTail gives the evidence that all these findings share.
func (w *writer) sawTail() {
	s, t := w.Stage, w.Tail
	w.saw("Task %d read %s; the median of %s read %s.",
		s.LongestIndex, amountRead(s.Longest), format.Plural(s.Finished, "task"), amountRead(s.Median))
	switch {
	case t.Hidden:
		w.saw("Other tasks kept the cores busy meanwhile, but no number of cores takes the stage below %v.",
			millis(s.Longest.RunMS))
	case t.RanOn > 1:
		w.saw("%d slow tasks ran on for %v after the rest had ended.", t.RanOn, millis(t.AloneMS))
	default:
		w.saw("It ran on for %v after the rest had ended.", millis(t.AloneMS))
	}
}

func amountRead(t diagnose.Load) string {
	if t.Bytes == 0 && t.Rows == 0 {
		return "nothing"
	}
	if t.Bytes < t.Rows/8 { // Spark missed most of them
		return say("%v rows", count(t.Rows))
	}
	return say("%v rows in %v", count(t.Rows), size(t.Bytes))
}

func (w *writer) keySkew() {
	if w.Tail == nil {
		w.message = say("The keys of %s are skewed, and AQE dealt with it: the longest task %s.",
			w.stage(), w.longestTask())
		w.explainAQE()
		w.try("Nothing is urgent. If the hot key is null or a placeholder, filtering it out saves its shuffle too.")
		return
	}
	what, part := "rows", w.Shuffle.RowShare
	if w.Shuffle.ByteShare > 1.5*part {
		what, part = "bytes", w.Shuffle.ByteShare
	}
	if w.Stage.Finished == 1 {
		w.message = say("All of %s ran in one task, which took %v.", w.stage(), millis(w.Stage.Longest.RunMS))
		w.saw("It read %s, nearly all from one of %v partitions.", amountRead(w.Stage.Longest), count(w.Shuffle.Partitions))
	} else {
		w.message = say("One task of %s got %v of the shuffled %s, and %s.", w.stage(), percent(part), what, w.longestTask())
		w.sawTail()
		if w.Tail.Merged {
			w.saw("It read one partition of %v. AQE merged the rest into %s.",
				count(w.Shuffle.Partitions), format.Plural(w.Stage.Finished-1, "task"))
		}
	}
	if m := w.Multiplier; m != nil {
		w.saw("%s also multiplies them: that task made %v rows.", m.Operator, count(m.Rows))
	}
	w.explainAQE()
	w.tryCures()
}

// tryCures gives the cures for a hot key that need no AQE.
func (w *writer) tryCures() {
	switch h := w.Shuffle; {
	case h.Operator == "join":
		w.tryJoinCures()
	case h.Operator == "window":
		w.try("Count rows by the window's key. If the hot one is null or a placeholder, keep those rows out of the window.")
		w.try("Otherwise add a column to PARTITION BY, or use an aggregate and a join where the frame allows.")
	case h.Operator == "aggregate" && w.Settings != nil:
		w.try("No partial aggregate shrank the rows before this shuffle. Bring it back: %s", w.settings())
	case h.Operator == "aggregate":
		w.try("Aggregate in two steps, first by the key and a salt. " +
			"Collecting functions and grouped UDFs shrink nothing before the shuffle.")
	case w.AQE == "": // no SQL
		w.try("Count records by key. Combine before the shuffle (reduceByKey, not groupByKey), or salt the hot keys.")
	case h.Writes:
		w.try("Replace the repartition with the hint REBALANCE on the same columns (Spark 3.2 and later). " +
			"AQE then splits each partition over " + sparkconf.AdvisorySize + ".")
		w.try("Or repartition by a salt too, for the hot key alone. Either way, that key's rows go into several files.")
	default:
		w.try("Partition by more columns, or use the REBALANCE hint (Spark 3.2 and later), whose partitions AQE can split.")
	}
}

func (w *writer) tryJoinCures() {
	h := w.Shuffle
	if h.CanBroadcast() {
		w.try("Broadcast the other side (%v in memory), so that the hot side is not shuffled.", size(h.Other.MemoryBytes))
	}
	switch {
	case h.HotRight && (h.JoinType == "semi" || h.JoinType == "anti"):
		w.try("Deduplicate the right side before the join, on the columns that the join reads.")
	case h.KeepsNullKeys():
		w.try("Count the %s side's rows by key. "+
			"If the hot key is null, keep those rows out of the join; otherwise salt it.", h.HotSide())
	case h.Other.Bytes == 0:
		w.try("Count each side's rows by key, and salt the hot keys.")
	default:
		w.try("Count the %s side's rows by key, and salt the hot keys or join them apart.", h.HotSide())
	}
	if h.SpreadNullsKey != "" {
		w.try("If the hot key is null, %s=true spreads it without a rewrite.", h.SpreadNullsKey)
	}
}

func (w *writer) explosion() {
	m := w.Multiplier
	if m.Rejects {
		w.rejectedPairs()
		return
	}
	w.message = say("In stage %d, %s turned one task's %v rows into %v. It %s.",
		w.Stage.ID, m.Operator, count(w.Stage.Longest.Rows), count(m.Rows), w.longestTask())
	w.sawTail()
	w.saw("The median task made %v rows.", count(m.MedianRows))
	if !m.IsJoin {
		w.try("Find the rows with very long arrays. Filter them, or repartition right after the explode.")
		return
	}
	w.saw("A key repeats on both sides. AQE goes by bytes read, so it cannot see this.")
	w.try("Count each side's rows by key. " +
		"If a placeholder or duplicates match each other, filter or deduplicate before the join.")
	w.try("If the matches are meant, salt that key to spread them over tasks.")
}

// rejectedPairs is an explosion that the join's further condition hides.
func (w *writer) rejectedPairs() {
	m := w.Multiplier
	tested := "probably tested far more pairs of rows in one task than in the others"
	if m.Pairs > 0 {
		tested = say("tested about %v pairs of rows in one task", count(m.Pairs))
	}
	w.message = say("In stage %d, %s %s, and made %v rows. It %s.", w.Stage.ID, m.Operator, tested, count(m.Rows), w.longestTask())
	w.sawTail()
	w.saw("The join tests its further condition on each pair of rows with the same key. AQE goes by bytes, so it cannot see this.")
	w.try("Count each side's rows by key. Salt a key that repeats on both, or filter it out if it is a placeholder.")
	w.try("Turn a part of the condition into a key, such as the day of a time range.")
	if m.Pairs == 0 {
		w.saw("AQE merged the partitions, so the log does not show how often the key repeats.")
		w.try("If no key repeats, look for rows that are costly to a UDF, a regular expression or a parser.")
	}
}

func (w *writer) inputSkew() {
	w.message = say("One task of %s had far more input than the others, and %s.", w.stage(), w.longestTask())
	w.sawTail()
	if w.Stage.Median.Rows == 0 && w.Stage.Median.Bytes > 0 {
		w.saw("Most tasks opened a file but got no rows, as when row groups are larger than splits or filters skip them.")
		w.try("Write the source with smaller row groups or more files, or repartition right after the read.")
		return
	}
	w.saw("%s", whyTasks(w.Sizing, w.Stage.Planned))
	if w.Sizing.By == diagnose.ByJDBC {
		w.try("Choose a partitionColumn whose values are spread evenly, and bounds that match them.")
	} else {
		w.try("%s", howToResize(w.Sizing, w.Stage.Planned))
	}
}

func (w *writer) straggler() {
	if s := w.Stage; s.Median.Bytes+s.Median.Rows == 0 {
		w.message = say("One task of %s %s. The log does not say how much the tasks read.", w.stage(), w.longestTask())
		w.saw("It was task %d of %d.", s.LongestIndex, s.Planned)
	} else {
		w.message = say("One task of %s %s, with no more data than the others.", w.stage(), w.longestTask())
		w.sawTail()
	}
	t := w.SlowTask
	switch t.Cause {
	case diagnose.SlowHost:
		w.saw("All %d slow tasks ran on %s, where the median task is at least twice as slow as elsewhere.",
			w.Tail.Tasks, t.Host)
		w.try("Check the disks, network and other tenants of %s, or exclude it.", t.Host)
	case diagnose.WaitedForShuffle:
		w.saw("It waited %v for shuffle blocks, on %s.", millis(t.FetchWaitMS), t.Host)
		w.try("Check the network, and the hosts that serve the shuffle.")
	case diagnose.Computed:
		w.saw("It was computing for %v, so some of its rows cost far more than others.", millis(t.CPUMS))
		w.try("Look for rows that are costly to a UDF, a regular expression or a parser.")
		return
	case diagnose.WaitedForPython:
		w.saw("Its JVM thread on %s computed for only %v: it was waiting, perhaps for Python.", t.Host, millis(t.CPUMS))
		w.try("Look for rows that are costly to the Python code, or a call in it that blocks.")
	case diagnose.Waited:
		w.saw("It computed for only %v, on %s: it was waiting.", millis(t.CPUMS), t.Host)
		w.try("Look for a slow disk, or a call that blocks: a database, a service, a lock.")
	default:
		w.try("Read the log of executor %s, on %s.", t.Executor, t.Host)
	}
	if t.Overtaken {
		w.saw("A speculative copy finished first.")
	}
	if w.Settings != nil {
		w.try("Set %s, if tasks are safe to run twice.", w.settings())
	}
}
