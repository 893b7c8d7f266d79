package inspect

import (
	"skewlab/internal/format"
	"skewlab/results/diagnose"
	"skewlab/results/eventlog"
)

// hintText completes "Stage 7 " for a hint that has a stage, and is a whole sentence for the others.
func hintText(h *diagnose.Hint, totals eventlog.Totals) string {
	s, part := h.Stage, percent(h.Share)
	switch h.Kind {
	case diagnose.LargePartitions:
		return say("reads %v of shuffle in each of its %v tasks, where 128 to 256 MiB is usual. %s %s",
			size(h.Bytes), count(s.Planned), whyTasks(h.Sizing, s.Planned), howToResize(h.Sizing, s.Planned))
	case diagnose.SmallPartitions:
		return say("runs %v tasks of %v each on %s, and %v of their time is overhead. %s %s",
			count(s.Finished), millis(s.Median.RunMS), format.Plural(s.Slots, "core"), part,
			whyTasks(h.Sizing, s.Planned), howToResize(h.Sizing, s.Planned))
	case diagnose.ManyFolders:
		return "only lists files. Name just the folders that you need, or read a catalog's table with a filter on its partitions."
	case diagnose.UnusedCache:
		return say("fills a cache (%s) that no later stage reads. Remove that cache() or persist().", h.Operator)
	case diagnose.SmallFiles:
		return say("reads %v files of %v on average. Compact them to 128 MiB or more.", count(h.Files), size(h.Bytes))
	case diagnose.UnprunedScan:
		if h.Partitions > 1 {
			return say("scans all %v partitions of a table (%v) to keep %v of the rows. Filter on its partition column.",
				count(h.Partitions), size(h.Bytes), part)
		}
		return say("scans %v with no filter pushed down, to keep %v of the rows. "+
			"Compare bare columns with constants, with no cast or UDF.", size(h.Bytes), part)
	case diagnose.NestedLoopJoin:
		return "has a nested-loop join, which tries every pair of rows. " +
			"Add an equality to its condition, such as on a bucket of the range."
	case diagnose.JoinFanOut:
		return say("reads %v rows, and its %s makes %v. "+
			"Check that the key is whole, and filter or aggregate before that join.",
			count(h.ReadRows), h.Operator, count(h.MadeRows))
	case diagnose.PythonUDF:
		return "sends rows through a pickled Python UDF. " +
			"Built-in functions, or else a pandas or Arrow UDF, are usually much faster."
	case diagnose.LargeBroadcast:
		return say("uses a broadcast of %v, which the driver builds and every executor holds. "+
			"Select fewer columns, or let the join shuffle.", size(h.Bytes))
	case diagnose.PoorLocality:
		return say("reads %v of its input from other hosts. "+
			"Run executors on the data's hosts, or raise spark.locality.wait.", part)
	case diagnose.LargeShuffle:
		return say("The application shuffles %v for %v of input. "+
			"Drop columns and rows before shuffles, and look for needless repartitions.",
			size(totals.ShuffleWriteBytes), size(h.Bytes))
	case diagnose.IdleCores:
		advice := "Ask for fewer executors, or turn on dynamic allocation."
		if h.Dynamic {
			advice = "Lower spark.dynamicAllocation.minExecutors, maxExecutors or executorIdleTimeout."
		}
		return say("Tasks used %v of the %.1f core-hours that the executors held. %s", part, float64(h.CoreMS)/3.6e6, advice)
	case diagnose.DynamicAllocation:
		return "Dynamic allocation can release executors whose shuffle files are still needed. " +
			"Set spark.shuffle.service.enabled, or spark.dynamicAllocation.shuffleTracking.enabled with no timeout."
	}
	return ""
}
