package diagnose

import (
	"cmp"
	"math"
	"strings"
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
func (h *hotShuffle) aqe() AQE {
	switch {
	case h.exchange == nil:
		return ""
	case h.wasSplit:
		return Split
	}
	return h.Obstacles[0]
}

// obstacles lists the conditions of Spark's OptimizeSkewedJoin rule that do not hold.
func (h *hotShuffle) obstacles() (all []AQE) {
	if h.wasSplit {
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
	add(Disabled, !h.Adaptive || !h.SkewJoin || !h.since(version{3, 0}))
	add(JoinInput, !plainShuffle(h.consumer.children[0]) || !plainShuffle(h.consumer.children[1]) || h.consumer.is("Hash") && !h.since(version{3, 2}))
	add(JoinSide, !h.CanSplit())
	add(BelowThreshold, h.Hot.HotBytes <= h.Threshold || !h.passesFactor())
	// With many partitions a map task reports only its mean block size, but for huge blocks.
	add(SizesHidden, h.Partitions > h.count(CompressFromKey, 2000) && h.number(AccurateKey, -1) <= 0 &&
		h.mapTasks > 0 && h.Hot.HotBytes/h.mapTasks < h.bytes("spark.shuffle.accurateBlockThreshold", 100*mib))
	add(ExtraShuffle, h.dependant() != nil && !h.flag(ForceKey, false))
	add(OnePiece, h.mapTasks == 1 || float64(h.Hot.HotBytes) <= 1.2*float64(h.Advisory)) // a small remainder is merged back
	add(Unexplained, all == nil)
	return all
}

func (h *hotShuffle) passesFactor() bool { return ratio(h.Hot.HotBytes, h.usualBytes()) > h.Factor }

// plainShuffle reports whether a join's input is a shuffle that the planner put there, with at most a sort between.
func plainShuffle(n *node) bool {
	for (n.isWrapper() || n.Name == "Sort") && len(n.children) > 0 {
		n = n.children[0]
	}
	return n.isShuffle() && !containsAny(n.Text, "REPARTITION", "REBALANCE")
}

// dependant returns an operator of the same stage that relies on the join's partitioning.
func (h *hotShuffle) dependant() *node {
	grouped := false
	for _, n := range h.consumer.above() {
		// The first aggregate is the partial one, which takes rows as they come.
		if n.isShuffledJoin() || n.isWindow() || n.isGrouping() && (grouped || !n.is("Aggregate")) {
			return n
		}
		grouped = grouped || n.isGrouping()
	}
	return nil
}

func (h *hotShuffle) sideName() string {
	if h.HotRight {
		return "right"
	}
	return "left"
}

// explain says what AQE did, and which settings would make it do more.
func (h *hotShuffle) explain(f *Finding) {
	if h.wasSplit {
		if h.pieces > 0 {
			f.saw("AQE split %s into %s.", plural(h.split, "partition"), plural(h.pieces, "task"))
		} else {
			f.saw("AQE split the hot partitions.")
		}
		if f.LostMS > 0 {
			f.try("AQE cuts only between map outputs: lower %s (now %s), and give the stage before it more tasks.", AdvisoryKey, SparkSize(h.Advisory))
		}
		return
	}
	var lifts []string
	liftable := true
	for i, obstacle := range h.Obstacles {
		why, lift := h.obstacle(obstacle)
		if i == 0 {
			f.saw("AQE did not split it: %s.", why)
		} else if obstacle != OnePiece && h.since(version{3, 0}) {
			f.saw("Besides, %s.", why)
		}
		lifts, liftable = append(lifts, lift...), liftable && lift != nil
	}
	if liftable && lifts != nil {
		f.try("Let AQE split it: %s", strings.Join(lifts, " "))
	}
}

// obstacle says why AQE held back, and gives the settings that lift that, if any do.
func (h *hotShuffle) obstacle(obstacle AQE) (why string, lift []string) {
	hot := h.Hot.HotBytes
	switch obstacle {
	case NotAJoin:
		return "it splits only the inputs of sort-merge and shuffled hash joins", nil
	case Disabled:
		return h.whyDisabled()
	case JoinInput:
		return "both inputs must come straight from the join's own shuffles, with no aggregate, bucketing or repartition (and before Spark 3.2, into a sort-merge join)", nil
	case JoinSide:
		return say("the hot key is on the %s of a %s join, a side that it cannot split", h.sideName(), cmp.Or(h.JoinType, "subquery's")), nil
	case BelowThreshold:
		if hot <= h.Threshold {
			why, lift = say("the partition's %v is under the threshold of %v", size(hot), size(h.Threshold)), []string{ThresholdKey + "=" + SparkSize(hot/2)}
		}
		times := ratio(hot, h.usualBytes())
		if h.passesFactor() {
			return why, lift
		}
		why = say("it goes by bytes, and the partition's %v is only %.1f times the usual size, where it asks for %g times and %v",
			size(hot), times, h.Factor, size(h.Threshold))
		if !h.SkewedInBytes() {
			return why, nil
		}
		return why, append(lift, say("%s=%g", FactorKey, math.Floor(times*0.8)))
	case SizesHidden:
		why = say("with %v partitions, map tasks report only their mean block size, which hides the hot one", count(h.Partitions))
		if !h.since(version{3, 3}) {
			return why, []string{say("%s=%d", CompressFromKey, h.Partitions+1)}
		}
		return why, []string{AccurateKey + "=5"}
	case ExtraShuffle:
		name, _, _ := strings.Cut(h.dependant().Name, "(")
		why = say("the %s after the join relies on its partitioning, so a split would cost another shuffle", h.scrub.text(name))
		if !h.since(version{3, 3}) {
			return why, nil
		}
		return why, []string{ForceKey + "=true"}
	case OnePiece:
		if h.mapTasks == 1 {
			return "one map task wrote the whole side, and it cuts only between map outputs; give that stage more tasks", nil
		}
		return say("the partition's %v makes only one piece of the advisory %v", size(hot), size(h.Advisory)), []string{AdvisoryKey + "=" + SparkSize(hot/8)}
	}
	return "the log does not show why. Settings changed in code may be missing from it", nil
}

func (h *hotShuffle) whyDisabled() (why string, lift []string) {
	if !h.since(version{3, 0}) {
		return "splitting came with Spark 3.0", nil
	}
	if !h.SkewJoin {
		why, lift = "its skew-join rule is off", []string{SkewJoinKey + "=true"}
	}
	switch {
	case h.Adaptive:
		return why, lift
	case h.flag(AdaptiveKey, h.since(version{3, 2})):
		return "this plan ran without it, as streaming and cached plans can, and plans for which code turns it off", nil
	}
	return "it is off", append(lift, AdaptiveKey+"=true")
}

// suggest gives the cures that need no AQE.
func (h *hotShuffle) suggest(f *Finding) {
	switch h.Operator {
	case "join":
		if h.CanBroadcast() {
			f.try("Broadcast the other side (%v in memory), so that the hot side is not shuffled.", size(h.Other.MemoryBytes))
		}
		switch {
		case h.HotRight && (h.JoinType == "semi" || h.JoinType == "anti"):
			f.try("Deduplicate the right side before the join.")
		case h.JoinType == "full" || h.JoinType == h.sideName():
			f.try("Count the %s side's rows by key. If the hot key is null, keep those rows out of the join; otherwise salt it.", h.sideName())
		case h.Other.Bytes == 0:
			f.try("Count each side's rows by key, and salt the hot keys.")
		default:
			f.try("Count the %s side's rows by key, and salt the hot keys or join them apart.", h.sideName())
		}
	case "window":
		f.try("Count rows by the window's key. If the hot one is null or a placeholder, keep those rows out of the window.")
		f.try("Otherwise add a column to PARTITION BY, or use an aggregate and a join where the frame allows.")
	case "aggregate":
		f.try("Aggregate in two steps, first by the key and a salt. Collecting functions and grouped UDFs shrink nothing before the shuffle.")
	default:
		if h.exchange != nil {
			f.try("Partition by more columns, or use the REBALANCE hint (Spark 3.2 and later), whose partitions AQE can split.")
		} else {
			f.try("Count records by key. Combine before the shuffle (reduceByKey, not groupByKey), or salt the hot keys.")
		}
	}
}
