package sizing

import (
	"fmt"
	"io"
	"strings"

	"github.com/dustin/go-humanize/english"

	"skewlab/internal/sparkconf"
)

func coreCount(n int) string { return english.Plural(n, "core", "") }

// WriteFile writes the layout as a cluster file, with its arithmetic in comments.
func (l Layout) WriteFile(w io.Writer) error {
	var out strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&out, format+"\n", args...) }
	n, e, m := l.Nodes, l.Executor, l.Master
	cores, gib := l.free()
	line("# A starting point for %s of %s and %dg. Test it: only an experiment shows what suits a job.",
		english.Plural(n.Count, "node", ""), coreCount(n.Cores), n.MemoryGiB)
	line("#")
	line("# system      keeps %s and %dg of each node (a fifth, up to %dg), which leaves %s and %dg",
		coreCount(l.SystemCores), l.SystemGiB, mostSystemGiB, coreCount(cores), gib)
	line("# executor    %s; %s", coreCount(e.Cores), e.sum())
	line("# a node      holds %d: %s and %dg, with %s and %dg to spare",
		l.PerNode, coreCount(l.PerNode*e.Cores), l.PerNode*e.MemoryGiB, coreCount(cores-l.PerNode*e.Cores),
		gib-l.PerNode*e.MemoryGiB)
	line("# driver      is the application master: %s; %s", coreCount(m.Cores), m.sum())
	less := ""
	if l.Displaces {
		less = " - 1"
		line("#             It takes one executor's place.")
	} else {
		line("#             It fits in what any node has to spare.")
	}
	line("# in all      %d x %d%s = %s, %s", n.Count, l.PerNode, less, english.Plural(l.Executors, "executor", ""),
		coreCount(l.Cores))
	line("# partitions  2 to 3 a core: %d to %d", l.Partitions[0], l.Partitions[1])
	line("#")
	line("# Overhead is Spark's default: 10%% of the heap, and at least %dm. Python UDFs need more.",
		sparkconf.MinOverheadMiB)
	if e.HeapGiB == mostHeapGiB {
		line("# The heap stops at %dg, since the JVM's pointers double in size from 32g on.", mostHeapGiB)
	}
	line("# It takes the whole cluster. YARN must offer %dg a node (yarn.nodemanager.resource.memory-mb)", gib)
	line("# and allow a container of %dg (yarn.scheduler.maximum-allocation-mb).", max(e.MemoryGiB, m.MemoryGiB))
	line("master: yarn")
	line("deploy_mode: cluster")
	line("queue: default  # name yours")
	line("staging: hdfs:///tmp/skewlab  # a path that you may write")
	line("conf:")
	line("  spark.executor.instances: %d", l.Executors)
	line("  spark.executor.cores: %d", e.Cores)
	line("  spark.executor.memory: %dg", e.HeapGiB)
	line("  spark.driver.memory: %dg", m.HeapGiB)
	line("  spark.sql.shuffle.partitions: %d", l.Partitions[1])
	_, err := io.WriteString(w, out.String())
	return err
}

func (c Container) sum() string {
	return fmt.Sprintf("%dg heap + %dm overhead, rounded up to a container of %dg", c.HeapGiB, c.OverheadMiB, c.MemoryGiB)
}
