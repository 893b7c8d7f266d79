package inspect

import (
	"cmp"

	"skewlab/internal/format"
	"skewlab/internal/sparkconf"
	"skewlab/results/diagnose"
)

// whyTasks says what gives a stage its number of tasks.
func whyTasks(z diagnose.Sizing, planned int) string {
	source, after := cmp.Or(z.Of, "its source"), ""
	if z.Of != "" {
		after = " of the rows from " + z.Of
	}
	return "The number of tasks comes from " + map[diagnose.Partitioning]string{
		diagnose.ByRDD:               "the RDD's partitions",
		diagnose.BySource:            "the partitions of " + source,
		diagnose.ByFileSize:          "the size of the files of " + source,
		diagnose.ByWholeFiles:        "the files of " + source + ", which Spark cannot split, as with gzip or multiLine",
		diagnose.ByBuckets:           "the buckets of " + source,
		diagnose.ByJDBC:              "the options of the JDBC source",
		diagnose.ByCache:             "the partitions that the cached rows had",
		diagnose.ByCoalesce:          say("coalesce(%d), which also limits the work before it", planned),
		diagnose.ByRepartition:       say("repartition(%d)%s", planned, after),
		diagnose.ByWindow:            "a window without PARTITION BY, which brings all rows to one task",
		diagnose.SinglePartition:     "the query, whose LIMIT or aggregate without keys brings all rows to one task",
		diagnose.ByLocalRead:         "AQE, which made the join a broadcast and reads the shuffle" + after + " where it was written",
		diagnose.ByAdvisorySize:      "AQE, which merged the shuffle" + after,
		diagnose.ByAQEFloor:          "AQE, which merged the shuffle" + after + " up to its floor, " + sparkconf.MinPartitionSize,
		diagnose.ByShufflePartitions: "the partitions of the shuffle" + after,
		diagnose.ByUnion:             "the partitions of the UNION's branches together",
	}[z.By] + "."
}

// howToResize says how to get the number of tasks that would suit.
func howToResize(z diagnose.Sizing, planned int) string {
	n := z.Tasks
	afterRead := say("repartition(%d) right after the read", n)
	switch {
	case z.By == diagnose.ByRepartition:
		return say("Give repartition about %d. If a write follows, each task makes its own files.", n)
	case z.By == diagnose.ByCoalesce && n > int64(planned):
		return say("Remove coalesce. To keep the files few, put repartition(%d) after the costly work instead.", planned)
	case z.By == diagnose.ByCoalesce, z.By == diagnose.ByRDD:
		return say("Give it about %d partitions.", n)
	case z.Settings != nil && z.By == diagnose.ByFileSize:
		return say("Set %s. If the files have few row groups, or are compressed whole, %s.", pairs(z.Settings), afterRead)
	case z.Settings != nil:
		return say("Set %s.", pairs(z.Settings))
	case n < int64(planned) && z.By == diagnose.ByFileSize:
		return say("Compact the files, or raise %s.", sparkconf.MaxPartitionBytes)
	case n < int64(planned) && z.By == diagnose.ByAdvisorySize:
		return say("Raise %s.", sparkconf.AdvisorySize)
	case n < int64(planned):
		return say("Add coalesce(%d).", n)
	}
	return cmp.Or(map[diagnose.Partitioning]string{
		diagnose.ByWholeFiles:    "Store the data in more files, or as Parquet. Or " + afterRead + ".",
		diagnose.ByBuckets:       "Set spark.sql.sources.bucketing.enabled=false, or write the table with more buckets.",
		diagnose.ByJDBC:          say("Give it partitionColumn, lowerBound, upperBound and numPartitions=%d.", n),
		diagnose.ByCache:         say("Add repartition(%d) before the rows are cached.", n),
		diagnose.ByWindow:        say("Give the window a key. If it can have none, repartition(%d) before any costly work after it.", n),
		diagnose.SinglePartition: say("Add repartition(%d) before any costly work after it.", n),
	}[z.By], say("Add repartition(%d) before the costly work.", n))
}

func (w *writer) fewPartitions() {
	s := w.Stage
	w.message = say("Only %s ran %s, on %s. The median task took %v.",
		format.Plural(s.Planned, "task"), w.stage(), format.Plural(s.Slots, "core"), millis(s.Median.RunMS))
	w.saw("%s", whyTasks(w.Sizing, s.Planned))
	w.try("%s", howToResize(w.Sizing, s.Planned))
}
