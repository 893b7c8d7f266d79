package reproduce

import (
	"fmt"
	"strings"

	"skewlab/internal/sparkconf"
	"skewlab/results/diagnose"
)

// setting is a line of YAML.
func setting(key string, value any) string { return fmt.Sprintf("%s: %v", key, value) }

// block indents lines, and does not end the last.
func block(margin string, lines ...string) string {
	return margin + strings.ReplaceAll(strings.Join(lines, "\n"), "\n", "\n"+margin)
}

// section is a top-level key of YAML, with its lines.
func section(key string, lines []string) string { return key + ":\n" + block("  ", lines...) + "\n" }

// aqeArm is an entry of `vary` whose settings work only together.
func aqeArm(name string, settings []string) string {
	return "aqe:\n  - name: " + name + "\n    set:\n" + block("      ", settings...)
}

func (m *model) experiment() string {
	workload, query, cures := m.workload()
	// Spark packs small files together, and AQE cuts only between map tasks. This gives each of the eight files a task.
	fileBytes := m.hot.rows * (24 + m.hot.payload) / 8
	baseline := []string{
		setting(sparkconf.ShufflePartitions, m.partitions),
		setting(sparkconf.Adaptive, m.Adaptive),
		"# At this size Spark would broadcast, merge partitions and pack files, as it could not in the log.",
		setting(sparkconf.BroadcastThreshold, -1),
		setting(sparkconf.Coalesce, false),
		setting(sparkconf.MaxPartitionBytes, sparkconf.FormatSize(max(fileBytes*5/4, 4<<20))),
	}
	cluster := []string{"conf: {spark.driver.memory: 2g}"}
	if m.Operator == "join" && !m.explodes() {
		settings, fixes := m.skewJoinSettings()
		baseline = append(baseline, settings...)
		if fixes != nil && m.blocked(diagnose.ExtraShuffle) {
			cluster = append(cluster, "# Spark before 4.3 lacks this setting, and does not need it.",
				"known_settings: ["+sparkconf.CombineAggregation+"]")
		}
		if fixes != nil {
			cures = append(cures, aqeArm("skew-join", fixes))
		}
	}
	if query != "" {
		baseline = append(baseline, "query: |\n"+block("  ", query))
	}
	return fmt.Sprintf("name: stage-%d\ndataset: dataset.yaml\n", m.finding.Stage.ID) +
		section("workload", workload) + section("baseline", baseline) + section("vary", cures) +
		section("cluster", cluster) + "measure: {budget: 5m}\n"
}

// skewJoinSettings puts the same obstacles in AQE's way as the log had.
// The fixes take them all away, where settings can.
func (m *model) skewJoinSettings() (baseline, fixes []string) {
	hot := m.hotBytes()
	// scaled keeps a size's proportion to the hot partition, but well to one side of it, since that size is an estimate.
	scaled := func(logged int64, least, most float64) string {
		ratio := float64(logged) / float64(max(m.Hot.HotBytes, 1))
		return sparkconf.FormatSize(int64(float64(hot) * clamp(ratio, least, most)))
	}
	threshold, advisory := scaled(m.Threshold, 0.02, 0.25), scaled(m.Advisory, 0.02, 0.06)
	baseline = []string{"# Byte sizes are scaled with the hot partition."}
	toggle := func(blocked bool, key string, blocking, fixed any) {
		if blocked {
			baseline, fixes = append(baseline, setting(key, blocking)), append(fixes, setting(key, fixed))
		} else {
			baseline = append(baseline, setting(key, fixed))
		}
	}
	toggle(m.blocked(diagnose.BelowThreshold), sparkconf.SkewThreshold, scaled(m.Threshold, 3, 100), threshold)
	toggle(m.blocked(diagnose.OnePiece), sparkconf.AdvisorySize, scaled(m.Advisory, 3, 100), advisory)
	if !m.Adaptive {
		fixes = append(fixes, setting(sparkconf.Adaptive, true))
	}
	if !m.SkewJoin {
		toggle(true, sparkconf.SkewJoin, false, true)
	}
	if m.blocked(diagnose.ExtraShuffle) {
		// Whichever Spark wrote the log, the one that runs this may combine the group-by's two steps.
		fixes = append(fixes, setting(sparkconf.ForceSkewJoin, true), setting(sparkconf.CombineAggregation, false))
	}
	if m.blocked(diagnose.SizesHidden) {
		baseline = append(baseline, setting(sparkconf.HighlyCompressFrom, m.partitions-1))
		fixes = append(fixes, setting(sparkconf.AccurateFactor, 5))
	}
	switch {
	case m.blocked(diagnose.Unexplained):
		m.assume("The log does not show why AQE held back, so here it will probably split the partition.")
	case m.blocked(diagnose.JoinSide) || m.blocked(diagnose.JoinInput):
		fixes = nil
	case m.blocked(diagnose.BelowThreshold) && !m.SkewedInBytes():
		m.assume("In the log the hot rows were narrow, which hid them from AQE. Here all rows are alike, " +
			"so a high threshold hides them, and no arm lowers it.")
		fixes = nil
	}
	return baseline, fixes
}
