package diagnose

import (
	"slices"

	"skewlab/internal/lists"
	"skewlab/internal/sparkconf"
	"skewlab/results/eventlog"
)

// Hint is advice on sizing or on the plan. It is no proven cause. Its kind says which figures it has.
type Hint struct {
	Kind  HintKind
	Stage *StageFigures // nil if it is about the whole application

	Sizing                   Sizing
	CoreMS                   int64
	Bytes, Files, Partitions int64
	ReadRows, MadeRows       int64
	Share                    float64
	Operator                 string
	Dynamic                  bool // dynamic allocation is on
}

// HintKind is what a hint is about.
type HintKind string

// The kinds of hint.
const (
	LargePartitions   HintKind = "large_partitions" // Bytes of shuffle in the median task, Sizing
	SmallPartitions   HintKind = "small_partitions" // Share of the time that is overhead, Sizing
	ManyFolders       HintKind = "many_folders"
	UnusedCache       HintKind = "unused_cache"  // Operator names the cache
	SmallFiles        HintKind = "small_files"   // Files, and their mean Bytes
	UnprunedScan      HintKind = "unpruned_scan" // Bytes and Partitions scanned, Share of the rows kept
	NestedLoopJoin    HintKind = "nested_loop_join"
	JoinFanOut        HintKind = "join_fan_out" // Operator, ReadRows, MadeRows
	PythonUDF         HintKind = "python_udf"
	LargeBroadcast    HintKind = "large_broadcast" // Bytes
	PoorLocality      HintKind = "poor_locality"   // Share of the input from other hosts
	LargeShuffle      HintKind = "large_shuffle"
	IdleCores         HintKind = "idle_cores" // CoreMS held, Share of that in use, Dynamic
	DynamicAllocation HintKind = "dynamic_allocation"
)

const (
	// Sizes matter only in an application with this much task time, and in work that holds this much wall time.
	sizedTaskMS  = 60_000
	sizedStageMS = 10_000
	// A hint is only for work that holds this share of the time in stages.
	hintShare = 0.05

	idealPartition = 192 * mib
)

// stageHints give nil where they do not apply.
var stageHints = []struct {
	sizing bool
	find   func(*analysis, *stage) *Hint
}{
	{true, (*analysis).largePartitions},
	{true, (*analysis).smallPartitions},
	{false, listsFiles},
	{false, eachOperator(smallFiles)},
	{false, eachOperator(unprunedScan)},
	{false, eachOperator(nestedLoop)},
	{true, (*analysis).fanOut},
	{false, eachOperator(pythonUDF)},
	{false, eachOperator(largeBroadcast)},
	{true, (*analysis).poorLocality},
}

// hints gives each kind once, for the work with the most time.
func (a *analysis) hints() (hints []*Hint) {
	sized := a.totals.TaskRunMS >= sizedTaskMS
	work := filter(a.byWork(), func(r repeats) bool {
		return r.wallMS >= 2*NoticeableMS && ratio(r.wallMS, a.time.StagesMS) >= hintShare
	})
	for _, rule := range stageHints {
		for _, r := range work {
			if rule.sizing && (!sized || r.longest.wallMS < sizedStageMS) {
				continue
			}
			if hint := rule.find(a, r.longest); hint != nil {
				hint.Stage = a.figures(r.longest)
				hints = append(hints, hint)
				break
			}
		}
	}
	if sized {
		hints = append(hints, a.largeShuffle(), a.idleCores())
	}
	return filter(append(hints, a.releasedShuffles(), a.unusedCache()), func(h *Hint) bool { return h != nil })
}

func (a *analysis) largePartitions(s *stage) *Hint {
	typical := median(s.done, shuffleBytes)
	if typical <= 512*mib || a.fewPartitions(s) != nil {
		return nil
	}
	return &Hint{Kind: LargePartitions, Bytes: typical, Sizing: a.sizing(s, a.idealTasks(s))}
}

// smallPartitions asks for short tasks too: small ones that compute for long are rightly small.
func (a *analysis) smallPartitions(s *stage) *Hint {
	overhead, ideal := ratio(s.overheadMS, s.busyMS), a.idealTasks(s)
	short := s.medianMS <= 50 || s.medianMS <= 200 && overhead >= 0.1
	if !short || median(s.done, bytesIn) > 16*mib || int64(len(s.done)) < 5*ideal {
		return nil
	}
	return &Hint{Kind: SmallPartitions, Share: overhead, Sizing: a.sizing(s, ideal)}
}

func listsFiles(_ *analysis, s *stage) *Hint {
	if s.work != listingFiles {
		return nil
	}
	return &Hint{Kind: ManyFolders}
}

func (a *analysis) fanOut(s *stage) *Hint {
	read := sum(s.done, rowsIn)
	for _, n := range slices.Backward(s.operators) {
		made := sum(s.done, n.rowsMade())
		if n.isJoin() && !n.is("NestedLoop") && read > 0 && made >= max(5*read, 10e6) {
			return &Hint{Kind: JoinFanOut, Operator: a.mask(n.label()), ReadRows: read, MadeRows: made}
		}
	}
	return nil
}

// poorLocality needs some local reads: on an object store no task can be local.
func (a *analysis) poorLocality(s *stage) *Hint {
	var near, far int64
	for _, t := range s.done {
		switch t.Locality {
		case eventlog.NodeLocal:
			near += t.InputBytes
		case eventlog.RackLocal, eventlog.Anywhere:
			far += t.InputBytes
		}
	}
	if near == 0 || far < max(near, gib) {
		return nil
	}
	return &Hint{Kind: PoorLocality, Share: ratio(far, near+far)}
}

func eachOperator(find func(*node) *Hint) func(*analysis, *stage) *Hint {
	return func(_ *analysis, s *stage) *Hint {
		for _, n := range s.operators {
			if hint := find(n); hint != nil {
				return hint
			}
		}
		return nil
	}
}

func smallFiles(n *node) *Hint {
	files, bytes := n.Metric("number of files read").Value, n.Metric(eventlog.FileBytes).Value
	if files < 1000 || bytes == 0 || bytes/files > 8*mib {
		return nil
	}
	return &Hint{Kind: SmallFiles, Files: files, Bytes: bytes / files}
}

// unprunedScan finds a large scan of which a filter keeps little, when the source was told nothing that could skip data.
func unprunedScan(n *node) *Hint {
	bytes, rows := n.Metric(eventlog.FileBytes).Value, n.Metric(eventlog.OutputRows).Value
	next := n.next()
	if bytes < gib || rows == 0 || next == nil || next.Name != "Filter" || n.Metadata["PartitionFilters"] != "[]" {
		return nil
	}
	kept, partitions := next.Metric(eventlog.OutputRows), n.Metric("number of partitions read").Value
	pushed := lists.AnyIn(n.Metadata["PushedFilters"], "Equal", "Than", "In(", "String", "IsNull")
	if !kept.Known || ratio(kept.Value, rows) > 0.1 || partitions <= 1 && pushed {
		return nil
	}
	return &Hint{Kind: UnprunedScan, Bytes: bytes, Partitions: partitions, Share: ratio(kept.Value, rows)}
}

func nestedLoop(n *node) *Hint {
	if !n.isNestedLoop() {
		return nil
	}
	for _, child := range n.children {
		for side := range child.All() {
			rows := side.Metric(eventlog.OutputRows)
			if !rows.Known {
				continue
			}
			if rows.Value <= 1 { // the usual way to attach a total to each row
				return nil
			}
			break
		}
	}
	return &Hint{Kind: NestedLoopJoin}
}

func pythonUDF(n *node) *Hint {
	if !n.is("BatchEvalPython") {
		return nil
	}
	return &Hint{Kind: PythonUDF}
}

func largeBroadcast(n *node) *Hint {
	bytes := n.Metric("data size").Value
	if !n.is("BroadcastExchange") || bytes <= 512*mib {
		return nil
	}
	return &Hint{Kind: LargeBroadcast, Bytes: bytes}
}

func (a *analysis) largeShuffle() *Hint {
	t := a.totals
	// Some sources count rows but no bytes.
	input := max(t.InputBytes, t.FileBytes)
	if t.ShuffleWriteBytes < max(5*input, gib) || input < t.InputRows || input < 16*mib {
		return nil
	}
	return &Hint{Kind: LargeShuffle, Bytes: input}
}

func (a *analysis) idleCores() *Hint {
	const leastMS = 10 * 60_000
	held, busy := int64(a.app.HeldCoreMS(0, a.app.Last)), int64(0)
	for _, s := range a.stages {
		busy += s.busyMS * a.taskCores(s)
	}
	if held < leastMS || ratio(busy, held) > 0.4 || !a.app.Complete || a.totals.FailedJobs > 0 || a.local() {
		return nil
	}
	dynamic := a.settings(nil).Bool(sparkconf.DynamicAllocation)
	return &Hint{Kind: IdleCores, CoreMS: held, Share: ratio(busy, held), Dynamic: dynamic}
}

// releasedShuffles finds dynamic allocation with nothing that keeps a released executor's shuffle files.
func (a *analysis) releasedShuffles() *Hint {
	conf := a.settings(nil)
	tracked := conf.Bool(sparkconf.ShuffleTracking) && conf.Text("spark.dynamicAllocation.shuffleTracking.timeout") == ""
	moved := conf.Bool("spark.decommission.enabled") && conf.Bool("spark.storage.decommission.shuffleBlocks.enabled")
	served := conf.Bool("spark.shuffle.service.enabled") || conf.Text("spark.shuffle.sort.io.plugin.class") != "" ||
		lists.AnyIn(conf.Text("spark.shuffle.manager"), "celeborn", "Celeborn", "Rss")
	dynamic := conf.Bool(sparkconf.DynamicAllocation) && !a.local()
	if !dynamic || a.totals.ShuffleWriteBytes == 0 || tracked || moved || served {
		return nil
	}
	return &Hint{Kind: DynamicAllocation}
}
