// Package sizing divides a YARN cluster's nodes into executors, as a starting point for experiments.
package sizing

import (
	"github.com/dustin/go-humanize"

	"skewlab/internal/input"
	"skewlab/internal/sparkconf"
)

// Memory is counted in whole GiB, the step in which YARN grants it by default.
const (
	systemCores   = 1
	systemShare   = 5 // one part in five
	mostSystemGiB = 24
	masterCores   = 1
	masterHeapGiB = 2
	mostCores     = 4  // of one executor
	mostHeapGiB   = 31 // above it, the JVM's pointers double in size

	maxNodes     = 100_000
	maxNodeCores = 4096
)

// Nodes is the hardware that runs containers. Cores and memory are those of one node.
type Nodes struct {
	Count     int `json:"count"`
	Cores     int `json:"cores"`
	MemoryGiB int `json:"memory_gib"`
}

// Container is one JVM as YARN grants it.
type Container struct {
	Cores       int `json:"cores"`
	HeapGiB     int `json:"heap_gib"`
	OverheadMiB int `json:"overhead_mib"`
	MemoryGiB   int `json:"memory_gib"` // heap and overhead, rounded up
}

// Layout is one way to fill the nodes.
type Layout struct {
	Version     int       `json:"version"`
	Nodes       Nodes     `json:"nodes"`
	SystemCores int       `json:"system_cores"` // kept back on each node
	SystemGiB   int       `json:"system_gib"`
	Master      Container `json:"application_master"`
	// Displaces says that the application master takes an executor's place. If not, each node has room for it.
	Displaces  bool      `json:"master_displaces_executor"`
	Executor   Container `json:"executor"`
	PerNode    int       `json:"executors_per_node"`
	Executors  int       `json:"executors"`
	Cores      int       `json:"cores"`
	Partitions [2]int    `json:"partitions"` // the least and the most
}

// container adds Spark's default overhead to a heap.
func container(cores, heapGiB int) Container {
	overhead := max(int(float64(heapGiB*1024)*sparkconf.OverheadFactor), sparkconf.MinOverheadMiB)
	return Container{Cores: cores, HeapGiB: heapGiB, OverheadMiB: overhead, MemoryGiB: heapGiB + ceilDiv(overhead, 1024)}
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

// Fit lays out the largest executors that put at least three quarters as many cores to work as any size would.
func Fit(count, cores int, memory input.Size) (Layout, error) {
	switch {
	case count < 1 || count > maxNodes:
		return Layout{}, input.Errorf("--nodes must be from 1 to %d", maxNodes)
	case cores < 1 || cores > maxNodeCores:
		return Layout{}, input.Errorf("--cores is those of one node, from 1 to %d", maxNodeCores)
	case memory < 1<<30:
		return Layout{}, input.Errorf("--memory is only %s; give one node's memory with its unit, such as 64g",
			humanize.IBytes(uint64(memory)))
	}
	gib := int(memory >> 30)
	empty := Layout{
		Version: 1, Nodes: Nodes{count, cores, gib}, Master: container(masterCores, masterHeapGiB),
		SystemCores: systemCores, SystemGiB: min(ceilDiv(gib, systemShare), mostSystemGiB),
	}
	var chosen Layout
	most := 0
	for size := 1; size <= mostCores; size++ {
		l := empty.fullest(size)
		most = max(most, l.Cores)
		if 4*l.Cores >= 3*most {
			chosen = l
		}
	}
	if most == 0 {
		freeCores, freeGiB := empty.free()
		least := container(1, 1)
		return Layout{}, input.Errorf("nothing fits: the system leaves each node %s and %dg. "+
			"The application master needs 1 core and %dg, "+
			"and the smallest executor 1 core and %dg; use more or larger nodes, or local mode",
			coreCount(freeCores), freeGiB, empty.Master.MemoryGiB, least.MemoryGiB)
	}
	return chosen, nil
}

// free is what one node has for containers.
func (l Layout) free() (cores, gib int) {
	return l.Nodes.Cores - l.SystemCores, l.Nodes.MemoryGiB - l.SystemGiB
}

// fullest returns the layout with the most executors of a size, and of those the one with most heap.
func (l Layout) fullest(size int) (best Layout) {
	cores, _ := l.free()
	for perNode := 1; perNode*size <= cores; perNode++ {
		for _, displaces := range []bool{false, true} {
			next, fits := l.filled(size, perNode, displaces)
			moreHeap := next.Executor.HeapGiB > best.Executor.HeapGiB
			if fits && (next.Cores > best.Cores || next.Cores == best.Cores && moreHeap) {
				best = next
			}
		}
	}
	return best
}

// filled gives each executor the most heap that fits, which must come to 1 GiB a core.
func (l Layout) filled(size, perNode int, displaces bool) (Layout, bool) {
	l.PerNode, l.Displaces, l.Executors = perNode, displaces, l.Nodes.Count*perNode
	beside := perNode // executors on the application master's node
	if displaces {
		beside, l.Executors = beside-1, l.Executors-1
	}
	l.Cores = l.Executors * size
	l.Partitions = [2]int{2 * l.Cores, 3 * l.Cores}
	cores, gib := l.free()
	if l.Executors == 0 || beside*size+l.Master.Cores > cores {
		return l, false
	}
	for heap := mostHeapGiB; heap >= size; heap-- {
		l.Executor = container(size, heap)
		each := l.Executor.MemoryGiB
		if perNode*each <= gib && beside*each+l.Master.MemoryGiB <= gib {
			return l, true
		}
	}
	return l, false
}
