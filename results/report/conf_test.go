package report

import (
	"slices"
	"strings"
	"testing"
)

func TestConfHasNoLiveLineThatHoldsOnlyOnTheBench(t *testing.T) {
	const (
		always     = "spark.sql.adaptive.skewJoin.enabled true"
		off        = "spark.sql.autoBroadcastJoinThreshold -1"
		factor     = "spark.sql.adaptive.skewJoin.skewedPartitionFactor 2"
		bytes      = "spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes 256k"
		partitions = "spark.sql.shuffle.partitions 8"
		collector  = "spark.driver.extraJavaOptions -XX:+UseG1GC"
		disk       = "spark.local.dir /fast"
		master     = "spark.master local[1]"
	)
	all := []string{always, off, factor, bytes, partitions, collector, disk, master}
	for name, c := range map[string]struct {
		experiment, master string
		scale              float64
		live               []string
	}{
		"own tables":              {`{}`, "yarn", 1, []string{bytes, partitions, collector, disk}},
		"own tables, local":       {`{}`, "local[2]", 0, []string{bytes, partitions}},
		"generated":               {`{"dataset": {}}`, "yarn", 1, []string{partitions, collector, disk}},
		"generated, local":        {`{"dataset": {}}`, "local[2]", 1, nil},
		"generated, and shrunken": {`{"dataset": {}}`, "yarn", 0.1, []string{collector, disk}},
	} {
		run := example(unchanged)
		run.Experiment, run.Spark.Master, run.Scale = []byte(c.experiment), c.master, c.scale
		run.Arms[3].Changes = map[string]string{}
		for _, line := range all {
			key, value, _ := strings.Cut(line, " ")
			run.Arms[3].Changes[key] = value
		}
		settings, comments := conf(t, run)
		want := slices.Sorted(slices.Values(append(c.live, always, off, factor)))
		if !slices.Equal(settings, want) {
			t.Errorf("%s: got %q, want %q", name, settings, want)
		}
		for _, line := range all {
			if strings.Contains(comments, ". "+line) == slices.Contains(want, line) {
				t.Errorf("%s: want %q either live or as a comment, in: %s", name, line, comments)
			}
		}
		if got := strings.Count(comments, "not for your job as it stands: "); got != len(all)-len(want) {
			t.Errorf("%s: %d reasons in: %s", name, got, comments)
		}
	}
}
