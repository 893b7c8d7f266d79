package spark

import (
	"maps"
	"strings"

	"skewlab/results/metric"
)

// collector is a reading of one of the JVM's garbage collectors, counted from its start.
type collector struct {
	Name  string  `json:"name"`
	Count float64 `json:"count"`
	MS    float64 `json:"ms"`
}

// Other collectors, such as ZGC, have no minor and major collections to count.
var generations = map[string]string{
	"Copy": metric.MinorGCs, "MarkSweepCompact": metric.MajorGCs,
	"PS Scavenge": metric.MinorGCs, "PS MarkSweep": metric.MajorGCs,
	"ParNew": metric.MinorGCs, "ConcurrentMarkSweep": metric.MajorGCs,
	"G1 Young Generation": metric.MinorGCs, "G1 Old Generation": metric.MajorGCs,
}

// addPauses adds the JVM's own account of a trial, where the driver's JVM ran the tasks.
func addPauses(metrics map[string]float64, before, after []collector) {
	if len(before) != len(after) {
		return
	}
	own := map[string]float64{}
	for i, c := range after {
		if !strings.HasSuffix(c.Name, "Cycles") { // those run beside the tasks, and pause nothing
			own[metric.JVMPauseMS] += c.MS - before[i].MS
		}
		if metric, ok := generations[c.Name]; ok {
			own[metric] += c.Count - before[i].Count
		}
	}
	maps.Copy(metrics, own)
}
