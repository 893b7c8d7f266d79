package gcreport

import (
	"math"

	"skewlab/internal/format"
	"skewlab/internal/sparkconf"
	"skewlab/results/gclog"
)

const javaOptions = "spark.executor.extraJavaOptions"

// kinds gives each kind of finding its title, and the method that writes its evidence and advice.
var kinds = map[gclog.Kind]struct {
	title string
	write func(*writer)
}{
	gclog.HeapTooSmall:  {"The heap is too small", (*writer).heapTooSmall},
	gclog.HeapGrowing:   {"The heap starts too small", (*writer).heapGrowing},
	gclog.YoungTooSmall: {"The young generation is too small", (*writer).youngTooSmall},
	gclog.YoungTooLarge: {"The young generation is too large", (*writer).youngTooLarge},
	gclog.Survivors:     {"Many objects survive their collection", (*writer).survivors},
	gclog.Humongous:     {"Humongous objects force collections", (*writer).humongous},
	gclog.ExplicitGC:    {"Code calls System.gc()", (*writer).explicitGC},
	gclog.Metaspace:     {"Metaspace forces full collections", (*writer).metaspace},
	gclog.Stalls:        {"Threads wait for ZGC to free memory", (*writer).stalls},
	gclog.LongPause:     {"A long pause", (*writer).longPause},
}

// writer gathers the sentences of one finding.
type writer struct {
	gclog.Finding
	jvm *gclog.JVM
	out Finding
}

func word(j *gclog.JVM, f gclog.Finding) Finding {
	w := &writer{f, j, Finding{Kind: f.Kind, LostMS: int64(math.Round(f.TotalMS)), Evidence: []string{}, title: kinds[f.Kind].title}}
	w.cost()
	kinds[f.Kind].write(w)
	return w.out
}

func (w *writer) saw(format string, args ...any) {
	w.out.Evidence = append(w.out.Evidence, say(format, args...))
}
func (w *writer) try(format string, args ...any) { w.out.Try = append(w.out.Try, say(format, args...)) }

func (w *writer) cost() {
	const minuteMS = 60_000
	what, covered := format.Plural(w.Count, "pause"), w.jvm.CoveredMS
	switch {
	case w.Kind == gclog.Stalls:
		what = format.Plural(w.Count, "allocation stall")
	case w.Full == w.Count:
		what = format.Plural(w.Count, "full collection")
	case w.Full > 0:
		what += say(", %s of them full collections,", count(w.Full))
	}
	text := say("%s took %s", what, format.Millis(w.TotalMS))
	if w.Kind == gclog.Stalls {
		text += ", summed over threads"
	} else if w.jvm.PauseShare != nil {
		text += say(", %s of the %s that the log covers", percent(min(w.TotalMS/float64(*covered), 1)), millis(covered))
	}
	w.out.Message = text + "."
	if w.Count > 1 {
		w.out.Message += say(" The longest took %s.", format.Millis(w.LongestMS))
	}
	if covered != nil && w.WorstMinuteMS > w.LongestMS && w.WorstMinuteMS/minuteMS > 2*w.TotalMS/float64(*covered) && *covered > minuteMS {
		w.saw("They came in spells: %s within about a minute.", format.Millis(w.WorstMinuteMS))
	}
}

func (w *writer) sawHeap() {
	heap := "a heap of " + size(w.jvm.MaxHeapBytes)
	if w.jvm.MaxHeapBytes == nil {
		heap = "a heap that grew to " + size(w.jvm.CommittedBytes)
	}
	switch {
	case w.jvm.MaxHeapBytes == nil && w.jvm.CommittedBytes == nil:
	case w.jvm.LiveBytes != nil:
		w.saw("A full collection left up to %s in use, in %s.", size(w.jvm.LiveBytes), heap)
	case w.jvm.PeakHeapAfterBytes != nil:
		w.saw("A collection left up to %s in use, in %s.", size(w.jvm.PeakHeapAfterBytes), heap)
	}
}

func (w *writer) sawEden() {
	if w.EdenBytes > 0 {
		w.saw("There was a collection for every %s allocated.", size(&w.EdenBytes))
	}
}

// moreHeap completes "raise ".
func (w *writer) moreHeap() string {
	if w.HeapBytes == 0 {
		return sparkconf.ExecutorMemory + " to twice its present size"
	}
	return sparkconf.ExecutorMemory + " to " + sparkconf.FormatSize(w.HeapBytes)
}

func (w *writer) heapTooSmall() {
	w.sawHeap()
	w.sawEden()
	w.try("Raise %s.", w.moreHeap())
	w.try("Or hold less at once: fewer tasks in each JVM (%s), more partitions, less cached data.", sparkconf.ExecutorCores)
}

func (w *writer) heapGrowing() {
	w.saw("The JVM enlarged its heap after each of them, so they do not show a lack of memory.")
	w.try("Start the heap at its full size: add -Xms%s to %s.", sparkconf.FormatSize(w.HeapBytes), javaOptions)
}

func (w *writer) youngTooSmall() {
	w.sawEden()
	w.sawHeap()
	w.try("Enlarge it: %s.", w.moreYoung())
}

func (w *writer) moreYoung() string {
	if w.jvm.Collector == gclog.G1 { // it sizes the young generation itself, if it is let
		return say("remove any -Xmn, -XX:MaxNewSize or -XX:NewRatio from %s, and add -XX:MaxGCPauseMillis=1000", javaOptions)
	}
	return say("put -Xmn%s in %s, in place of any other size for it", sparkconf.FormatSize(w.YoungBytes), javaOptions)
}

func (w *writer) youngTooLarge() {
	w.sawEden()
	w.sawHeap()
	w.try("Leave the old generation room for that data: remove any -Xmn, -XX:NewSize or -XX:NewRatio from %s.", javaOptions)
}

func (w *writer) survivors() {
	w.saw("A young collection copies each object that is still in use, and these had much to copy.")
	w.sawEden()
	w.try("If the job keeps that data, keep it in fewer, larger objects: " +
		"cache a DataFrame or a serialized RDD (MEMORY_ONLY_SER), and use arrays of primitives.")
	if w.YoungBytes > 0 {
		w.try("If it drops that data soon after, enlarge the young generation: %s.", w.moreYoung())
	}
}

func (w *writer) humongous() {
	if n := w.jvm.HumongousPauses; n != nil && *n > 0 {
		w.saw("Allocating such an object caused %s.", format.Plural(*n, "pause"))
	}
	if w.jvm.HumongousBytes != nil {
		w.saw("Their regions took up to %s. An object is humongous from half a region, and a region has %s.",
			size(w.jvm.HumongousBytes), size(w.jvm.RegionBytes))
	}
	w.sawHeap()
	if w.RegionBytes == 0 {
		w.try("Raise %s. Larger regions would be too few, or too large for G1.", w.moreHeap())
		return
	}
	w.try("Make objects under %s ordinary: add -XX:G1HeapRegionSize=%s to %s. "+
		"Compare the two, since ordinary objects are copied while they are young.",
		size(new(w.RegionBytes/2)), sparkconf.FormatSize(w.RegionBytes), javaOptions)
	w.try("If they are larger, or that is no faster, raise %s.", w.moreHeap())
}

func (w *writer) explicitGC() {
	w.saw("Their cause is System.gc(), so more heap would not help.")
	if w.jvm.Collector == gclog.G1 || w.jvm.Collector == gclog.CMS {
		w.try("Have the calls start a concurrent cycle: add -XX:+ExplicitGCInvokesConcurrent to %s.", javaOptions)
		return
	}
	w.try("Remove the calls, or add -XX:+DisableExplicitGC to %s. "+
		"That also stops the calls that free direct buffers, and those by which a driver clears old shuffles.", javaOptions)
}

func (w *writer) metaspace() {
	w.saw("Loading classes caused them, so more heap would not help.")
	w.try("Put -XX:MetaspaceSize=512m in %s, and remove any -XX:MaxMetaspaceSize.", javaOptions)
}

func (w *writer) stalls() {
	w.saw("ZGC hardly pauses, but a thread that finds no free memory waits for the cycle to end.")
	w.sawHeap()
	w.try("Raise %s.", w.moreHeap())
	w.try("On few cores ZGC may fall behind in a larger heap too. Then put -XX:+UseG1GC in its place.")
}

func (w *writer) longPause() {
	w.saw("No task runs in a pause, and an executor sends no heartbeat.")
	if w.jvm.Collector == gclog.ZGC || w.jvm.Collector == gclog.Shenandoah {
		w.saw("%s's own work in a pause is short, so the JVM probably waited for the machine's CPU or swap.", w.jvm.Collector)
		w.out.Try = []string{}
		return
	}
	w.try("If pauses matter more than throughput, put -XX:+UseZGC in %s, in place of any other collector. "+
		"It needs Java 17 or later, and spare heap.", javaOptions)
}
