package search

import (
	"slices"
	"strconv"
	"strings"

	"skewlab/experiments/cure"
	"skewlab/internal/sparkconf"
	"skewlab/results/diagnose"
	"skewlab/results/tuning"
)

func asMap(list []diagnose.Setting) map[string]string {
	settings := map[string]string{}
	for _, setting := range list {
		settings[setting.Key] = setting.Value
	}
	return settings
}

// answer offers the settings for one of the event log's findings.
func (s *search) answer(f *diagnose.Finding) {
	if f.Follows != "" {
		return
	}
	switch f.Kind {
	case diagnose.KeySkew:
		s.answerSkew(f)
	case diagnose.Spill:
		s.set("memory-fraction", "memory", "", asMap(f.Settings))
		s.doubleMemory(f)
		s.set("more-partitions", "partitions", "smaller partitions fit in memory", asMap(f.Sizing.Settings))
	case diagnose.FewPartitions:
		s.set("more-partitions", "partitions", "a long stage gets a task for each core", asMap(f.Sizing.Settings))
	case diagnose.GCPressure:
		s.doubleMemory(f)
		// Spark puts these options before the extra ones, so that the site's stay.
		role := strings.TrimSuffix(f.Memory.Key, "memory")
		if s.conf.Text(role+"defaultJavaOptions") == "" && !strings.Contains(s.conf.Text(role+"extraJavaOptions"), "GC") {
			s.set("parallel-gc", "collector", "", map[string]string{role + "defaultJavaOptions": "-XX:+UseParallelGC"})
		}
	}
}

// answerSkew is for a hot key that was not counted.
func (s *search) answerSkew(f *diagnose.Finding) {
	counted := func(site cure.Site) bool { return shufflesIn(site, f.Stage.Operators) && len(site.Sides) > 0 }
	if f.Tail == nil || slices.ContainsFunc(s.Sites, counted) {
		return
	}
	skew := tuning.Skew{Keys: f.Stage.Operators, Share: f.Shuffle.RowShare}
	if i := slices.IndexFunc(s.diagnosis.Stages, func(stage diagnose.StageTime) bool { return stage.Stage == f.Stage.ID }); i >= 0 {
		skew.CallSite = s.diagnosis.Stages[i].CallSite
	}
	s.evidence.Skews = append(s.evidence.Skews, skew)
	if f.Shuffle.Operator == "aggregate" {
		s.set("partial-aggregate", skew.Keys, "a partial aggregate shrinks the hot key before its shuffle", asMap(f.Settings))
		return
	}
	s.set(aqeName, skew.Keys, aqeWhy, asMap(f.Settings))
	if size := f.Shuffle.Other.MemoryBytes; f.Shuffle.CanBroadcast() && size <= s.mostBroadcast() {
		s.raiseBroadcastThreshold(skew.Keys, size)
	}
	if key := f.Shuffle.SpreadNullsKey; key != "" {
		s.set("spread-nulls", skew.Keys, "null keys are spread over the partitions", map[string]string{key: "true"})
	}
}

func (s *search) doubleMemory(f *diagnose.Finding) {
	s.set("memory", "memory", "", map[string]string{f.Memory.Key: sparkconf.FormatSize(2 * f.Memory.Bytes)})
}

func (s *search) shufflePartitions() int64 {
	if n := s.conf.Int(sparkconf.ShufflePartitions); n > 0 {
		return n
	}
	return 200
}

// countPartitions finds shuffles that are cut into far too many tasks for their bytes, or too few for the cores.
func (s *search) countPartitions() {
	const idealBytes = 64 << 20
	cores, ideal, lost := int64(s.evidence.Cores), int64(0), 0.0
	for _, stage := range s.diagnosis.Stages {
		ideal = max(ideal, stage.ShuffleBytes/idealBytes, 4*cores)
	}
	for _, stage := range s.diagnosis.Stages {
		tasks := int64(stage.Tasks)
		tooMany, tooFew := tasks >= 5*ideal && stage.MedianMS <= 200, tasks < cores || 4*tasks < stage.ShuffleBytes/idealBytes
		if stage.Partitioning == diagnose.ByShufflePartitions && tasks == s.shufflePartitions() && (tooMany || tooFew) {
			lost += s.share(stage)
		}
	}
	if lost >= evenShare {
		s.set("partitions", "partitions", "the number of partitions suits the size of this data, and these cores",
			map[string]string{sparkconf.ShufflePartitions: strconv.FormatInt(ideal, 10)})
	}
}
