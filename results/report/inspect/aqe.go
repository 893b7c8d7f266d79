package inspect

import (
	"cmp"

	"skewlab/internal/format"
	"skewlab/internal/sparkconf"
	"skewlab/results/diagnose"
)

// explainAQE says what AQE did with the hot partition, and which settings would make it do more.
func (w *writer) explainAQE() {
	h := w.Shuffle
	if h.WasSplit {
		if h.Pieces > 0 {
			w.saw("AQE split %s into %s.", format.Plural(h.SplitPartitions, "partition"), format.Plural(h.Pieces, "task"))
		} else {
			w.saw("AQE split the hot partitions.")
		}
		if w.LostMS > 0 {
			w.try("AQE cuts only between map outputs: lower %s (now %s), and give the stage before it more tasks.",
				sparkconf.AdvisorySize, sparkconf.FormatSize(h.Advisory))
		}
		return
	}
	for i, obstacle := range h.Obstacles {
		if i == 0 {
			w.saw("AQE did not split it: %s.", whyNotSplit(h, obstacle))
		} else if obstacle != diagnose.OnePiece && !h.BeforeSpark3 {
			w.saw("Besides, %s.", whyNotSplit(h, obstacle))
		}
	}
	if h.Operator != "join" || w.Settings == nil {
		return
	}
	if h.CombinedAggregate {
		w.saw("A forced split would send every joined row of the hot key to one task, unless aggregates are not combined.")
	}
	w.try("Let AQE split it: %s", w.settings())
}

func whyNotSplit(h *diagnose.HotShuffle, obstacle diagnose.AQE) string {
	hot := size(h.Hot.HotBytes)
	switch obstacle {
	case diagnose.NotAJoin:
		return "it splits only the inputs of sort-merge and shuffled hash joins"
	case diagnose.Disabled:
		return whyDisabled(h)
	case diagnose.JoinInput:
		return "both inputs must come straight from the join's own shuffles, " +
			"with no aggregate, bucketing or repartition (and before Spark 3.2, into a sort-merge join)"
	case diagnose.JoinSide:
		return say("the hot key is on the %s of a %s join, a side that it cannot split",
			h.HotSide(), cmp.Or(h.JoinType, "subquery's"))
	case diagnose.BelowThreshold:
		if h.TimesUsual() > h.Factor {
			return say("the partition's %v is under the threshold of %v", hot, size(h.Threshold))
		}
		return say("it goes by bytes, and the partition's %v is only %.1f times the usual size, "+
			"where it asks for %g times and %v", hot, h.TimesUsual(), h.Factor, size(h.Threshold))
	case diagnose.SizesHidden:
		return say("with %v partitions, map tasks report only their mean block size, which hides the hot one",
			count(h.Partitions))
	case diagnose.ExtraShuffle:
		return say("the %s after the join relies on its partitioning, so a split would cost another shuffle", h.Dependant)
	case diagnose.OnePiece:
		if h.MapTasks == 1 {
			return "one map task wrote the whole side, and it cuts only between map outputs; give that stage more tasks"
		}
		return say("the partition's %v makes only one piece of the advisory %v", hot, size(h.Advisory))
	}
	return "the log does not show why. Settings changed in code may be missing from it"
}

func whyDisabled(h *diagnose.HotShuffle) string {
	switch {
	case h.BeforeSpark3:
		return "splitting came with Spark 3.0"
	case h.Adaptive:
		return "its skew-join rule is off"
	case h.AdaptiveSetting:
		return "this plan ran without it, as streaming and cached plans can, and plans for which code turns it off"
	}
	return "it is off"
}
