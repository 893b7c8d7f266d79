package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"skewlab/internal/lists"
	"skewlab/internal/sparkconf"
	"skewlab/results/eventlog"
)

// Partitioning is what decides the number of a stage's tasks.
type Partitioning int

// The partitionings.
const (
	ByRDD Partitioning = iota
	BySource
	ByFileSize
	ByWholeFiles // that cannot be split
	ByBuckets
	ByJDBC
	ByCache
	ByCoalesce
	ByRepartition
	ByWindow // that has no key
	SinglePartition
	ByLocalRead
	ByAdvisorySize
	ByAQEFloor
	ByShufflePartitions
	ByUnion
)

// Sizing says why a stage has the tasks that it has.
type Sizing struct {
	By       Partitioning
	Of       string    // the table that it reads, or those that its shuffle comes from
	Tasks    int64     // that would suit its data and the cores
	Settings []Setting // that give about as many, where any do
}

// sizing gives the settings for a wanted number of tasks.
func (a *analysis) sizing(s *stage, tasks int64) Sizing {
	by, n := a.partitioning(s)
	z := Sizing{By: by, Tasks: tasks}
	if n != nil {
		z.Of = a.tablesOf(n)
	}
	conf := a.settings(s)
	set := func(applies bool, key string, value any) {
		if applies {
			z.Settings = append(z.Settings, Setting{key, fmt.Sprint(value)})
		}
	}
	more := tasks > int64(s.Planned)
	switch by {
	case ByFileSize:
		each := n.Metric(eventlog.FileBytes).Value / tasks
		set(more && each > 0, sparkconf.MaxPartitionBytes, sparkconf.FormatSize(each))
	case ByAdvisorySize, ByAQEFloor, ByLocalRead: // which has as many tasks as AQE would merge to, or as wrote the shuffle
		set(!more && by == ByLocalRead, "spark.sql.adaptive.localShuffleReader.enabled", false)
		each, partitions := sum(s.done, shuffleBytes)/tasks, int64(0)
		for _, exchange := range filter(s.operators, (*node).isShuffle) {
			partitions = exchange.partitions()
		}
		set(more && a.mergeTarget(s, sum(s.done, shuffleBytes)) > 3*each, sparkconf.AdvisorySize, sparkconf.FormatSize(each))
		floored := conf.Since(3, 2) && conf.Bytes(sparkconf.MinPartitionSize) > each
		set(more && floored, sparkconf.MinPartitionSize, sparkconf.FormatSize(each))
		set(partitions > 0 && partitions < tasks, shuffleKey(conf), tasks)
	case ByShufflePartitions:
		set(true, shuffleKey(conf), tasks)
	}
	return z
}

// shuffleKey is the setting that gives a shuffle its partitions.
func shuffleKey(conf sparkconf.Settings) string {
	const initial = "spark.sql.adaptive.coalescePartitions.initialPartitionNum"
	if conf.Text(initial) != "" && conf.Bool(sparkconf.Adaptive) && conf.Bool(sparkconf.Coalesce) {
		return initial
	}
	return sparkconf.ShufflePartitions
}

// partitioning also gives the operator that decides, or nil.
func (a *analysis) partitioning(s *stage) (Partitioning, *node) {
	if len(s.operators) == 0 {
		switch has := func(scope string) bool { return slices.Contains(s.Scopes, scope) }; {
		case has("repartition") && len(s.Parents) > 0 && sum(s.done, shuffleBytes) > 0:
			return ByRepartition, nil
		case has("coalesce"), has("Coalesce"):
			return ByCoalesce, nil
		}
		return ByRDD, nil
	}
	otherwise := BySource
	for _, n := range s.operators { // parents first, so a coalesce comes before what it merges
		switch {
		case n.Name == "Coalesce" && n.Text == fmt.Sprint("Coalesce ", s.Planned):
			return ByCoalesce, n
		case n.Name == "Union":
			return ByUnion, n
		case n.is("ShuffleRead") && strings.Contains(n.Text, "local"):
			return ByLocalRead, n
		case n.is("ShuffleRead") && strings.Contains(n.Text, "coalesced"):
			return a.whyMerged(s), n
		case n.isShuffle():
			return n.whyShuffled(), n
		case n.is("InMemoryTableScan"):
			otherwise = ByCache // unless the stage also fills it
		case n.isScan():
			return a.whySplit(s, n), n
		}
	}
	return otherwise, nil
}

// merged reports whether AQE merged partitions into the stage's tasks.
func (s *stage) merged() bool {
	return slices.ContainsFunc(s.operators, func(n *node) bool { return n.is("ShuffleRead") && strings.Contains(n.Text, "coalesced") })
}

// mergeTarget is the size that AQE aims at for a shuffle of that many bytes, before it applies its floor.
func (a *analysis) mergeTarget(s *stage, bytes int64) int64 {
	const merging = "spark.sql.adaptive.coalescePartitions."
	conf := a.settings(s)
	target := conf.Bytes(sparkconf.AdvisorySize)
	if strings.EqualFold(conf.Text(merging+"parallelismFirst"), "false") {
		return target
	}
	parallelism := cmp.Or(conf.Int(merging+"minPartitionNum"), conf.Int("spark.default.parallelism"), a.cores.at(s.from))
	return min(target, bytes/max(parallelism, 1))
}

func (a *analysis) whyMerged(s *stage) Partitioning {
	if conf := a.settings(s); conf.Since(3, 2) && a.mergeTarget(s, sum(s.done, shuffleBytes)) < conf.Bytes(sparkconf.MinPartitionSize) {
		return ByAQEFloor
	}
	return ByAdvisorySize
}

func (n *node) whyShuffled() Partitioning {
	consumer := n.consumer()
	switch {
	// Spark 3.1 says REPARTITION_WITH_NUM, and earlier ones name no origin.
	case lists.AnyIn(n.Text, "_NUM", "RoundRobin") && !strings.Contains(n.Text, "REBALANCE"):
		return ByRepartition
	case !strings.Contains(n.Text, "SinglePartition"):
		return ByShufflePartitions
	case consumer != nil && consumer.isWindow():
		return ByWindow
	}
	return SinglePartition
}

func (a *analysis) whySplit(s *stage, scan *node) Partitioning {
	files, bytes := scan.Metric("number of files read").Value, scan.Metric(eventlog.FileBytes).Value
	switch {
	case scan.is("JDBC"):
		return ByJDBC
	case scan.Metadata["SelectedBucketsCount"] != "":
		return ByBuckets
	case bytes == 0:
		return BySource
	}
	// Spark cuts files to this size, if it can. A task of Parquet or ORC gets only the row groups that start in its piece.
	conf := a.settings(s)
	cost := conf.Bytes(sparkconf.OpenCost)
	piece := min(conf.Bytes(sparkconf.MaxPartitionBytes), max(cost, (bytes+files*cost)/max(a.cores.at(s.from), 1)))
	if s.longest != nil && s.longest.InputBytes > piece*3/2 && int64(s.Planned) <= files {
		return ByWholeFiles
	}
	return ByFileSize
}

func (a *analysis) idealTasks(s *stage) int64 {
	return max(sum(s.done, bytesIn)/idealPartition, 2*a.slots(s))
}

// fewPartitions finds a long stage that leaves at least half of the cores idle.
func (a *analysis) fewPartitions(s *stage) *Finding {
	slots, rows := a.slots(s), sum(s.done, rowsIn)
	shared := s.wallMS < (s.to-s.from)*3/4 // other stages may have used the other cores
	indivisible := rows > 0 && rows <= int64(s.Planned)
	if shared || indivisible || s.Attempt > 0 || s.Failed || 2*int64(s.Planned) > slots || s.medianMS < sizedStageMS {
		return nil
	}
	lost := int64(float64(s.wallMS) * (1 - ratio(int64(s.Planned), slots)))
	return &Finding{Kind: FewPartitions, LostMS: lost, affectMS: lost, Sizing: a.sizing(s, a.idealTasks(s))}
}
