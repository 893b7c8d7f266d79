package diagnose

import (
	"fmt"
	"math"
	"slices"

	"skewlab/internal/lists"
	"skewlab/internal/sparkconf"
)

// AQE says whether adaptive execution split a hot partition, or what stopped it.
type AQE string

// The outcomes. Of several obstacles, the first in this order is named.
const (
	Split          AQE = "split"
	NotAJoin       AQE = "not_a_join"
	Disabled       AQE = "disabled"
	JoinInput      AQE = "join_input"
	JoinSide       AQE = "join_side"
	BelowThreshold AQE = "below_threshold"
	SizesHidden    AQE = "sizes_hidden"
	ExtraShuffle   AQE = "extra_shuffle"
	OnePiece       AQE = "one_piece"
	Unexplained    AQE = "unknown"
)

// aqe is "" for a job without SQL plans, to which AQE does not apply.
func (h *HotShuffle) aqe() AQE {
	switch {
	case h.exchange == nil:
		return ""
	case h.WasSplit:
		return Split
	}
	return h.Obstacles[0]
}

// obstacles lists the conditions of Spark's OptimizeSkewedJoin rule that do not hold.
func (h *HotShuffle) obstacles() (all []AQE) {
	if h.WasSplit {
		return nil
	}
	if h.Operator != "join" {
		return []AQE{NotAJoin}
	}
	add := func(obstacle AQE, applies bool) {
		if applies {
			all = append(all, obstacle)
		}
	}
	join, conf, hot := h.consumer, h.conf, h.Hot.HotBytes
	add(Disabled, !h.Adaptive || !h.SkewJoin || h.BeforeSpark3)
	add(JoinInput, !plainShuffle(join.children[0]) || !plainShuffle(join.children[1]) ||
		join.is("Hash") && !conf.Since(3, 2))
	add(JoinSide, !h.CanSplit())
	add(BelowThreshold, hot <= h.Threshold || h.TimesUsual() <= h.Factor)
	// With many partitions a map task reports only its mean block size, but for huge blocks.
	add(SizesHidden, h.Partitions > conf.Int(sparkconf.HighlyCompressFrom) && conf.Number(sparkconf.AccurateFactor) <= 0 &&
		h.MapTasks > 0 && hot/h.MapTasks < conf.Bytes(sparkconf.AccurateThreshold))
	add(ExtraShuffle, h.Dependant != "" && !conf.Bool(sparkconf.ForceSkewJoin))
	add(OnePiece, h.MapTasks == 1 || float64(hot) <= 1.2*float64(h.Advisory)) // a small remainder is merged back
	add(Unexplained, all == nil)
	return all
}

// plainShuffle reports whether a join's input is a shuffle that the planner put there, with at most a sort between.
func plainShuffle(n *node) bool {
	for (n.passesRowsOn() || n.Name == "Sort") && len(n.children) > 0 {
		n = n.children[0]
	}
	return n.isShuffle() && !lists.AnyIn(n.Text, "REPARTITION", "REBALANCE")
}

// dependant returns an operator of the same stage that relies on a join's partitioning.
func dependant(join *node) *node {
	grouped := false
	for _, n := range join.above() {
		// The first aggregate takes rows as they come, unless Spark has combined it with the final one.
		if n.isShuffledJoin() || n.isWindow() || n.isGrouping() && (grouped || n.needsWholeGroups()) {
			return n
		}
		grouped = grouped || n.isGrouping()
	}
	return nil
}

// combinesAggregates reports whether Spark makes one aggregate of a partial and a final one with no shuffle between.
func (h *HotShuffle) combinesAggregates() bool {
	return h.conf.Since(4, 3) && h.conf.Bool(sparkconf.CombineAggregation)
}

// helpfulSettings gives those that let AQE split a join's hot partition, or that bring back an aggregate's partial step.
func (h *HotShuffle) helpfulSettings() (all []Setting) {
	if h.Operator == "aggregate" {
		return h.restorePartialAggregate()
	}
	for _, obstacle := range h.Obstacles {
		settings := h.lift(obstacle)
		if settings == nil {
			return nil // it would remain, whatever became of the others
		}
		all = append(all, settings...)
	}
	if all != nil && h.CombinedAggregate {
		all = append(all, Setting{sparkconf.CombineAggregation, "false"})
	}
	return all
}

// lift gives the settings that remove an obstacle, or nil if none do.
func (h *HotShuffle) lift(obstacle AQE) (settings []Setting) {
	add := func(applies bool, key string, value any) {
		if applies {
			settings = append(settings, Setting{key, fmt.Sprint(value)})
		}
	}
	hot := h.Hot.HotBytes
	switch {
	case obstacle == Disabled && !h.BeforeSpark3 && (h.Adaptive || !h.AdaptiveSetting):
		add(!h.SkewJoin, sparkconf.SkewJoin, true)
		add(!h.Adaptive, sparkconf.Adaptive, true)
	case obstacle == BelowThreshold && h.SkewedInBytes():
		add(hot <= h.Threshold, sparkconf.SkewThreshold, sparkconf.FormatSize(hot/2))
		add(h.TimesUsual() <= h.Factor, sparkconf.SkewFactor, math.Floor(h.TimesUsual()*0.8))
	case obstacle == SizesHidden:
		add(h.conf.Since(3, 3), sparkconf.AccurateFactor, 5)
		add(!h.conf.Since(3, 3), sparkconf.HighlyCompressFrom, h.Partitions+1)
	case obstacle == ExtraShuffle:
		add(h.conf.Since(3, 3), sparkconf.ForceSkewJoin, true)
	case obstacle == OnePiece:
		add(h.MapTasks != 1, sparkconf.AdvisorySize, sparkconf.FormatSize(hot/8))
	}
	return settings
}

// restorePartialAggregate undoes the setting that took the partial aggregate from before the hot shuffle, if one did.
func (h *HotShuffle) restorePartialAggregate() []Setting {
	const bypass = "spark.sql.execution.bypassPartialAggregation"
	if !h.consumer.is("Aggregate") || len(h.exchange.children) == 0 || !plainShuffle(h.exchange) {
		return nil
	}
	before := h.exchange.children[0].fragment.nodes
	switch {
	case slices.ContainsFunc(before, (*node).isGrouping):
		return nil
	case h.conf.Since(4, 3) && h.conf.Bool(bypass):
		return []Setting{{bypass, "false"}}
	case h.combinesAggregates() && slices.ContainsFunc(before, (*node).splitsSkew):
		return []Setting{{sparkconf.CombineAggregation, "false"}}
	}
	return nil
}
