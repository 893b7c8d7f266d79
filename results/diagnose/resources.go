package diagnose

import (
	"cmp"
	"regexp"
	"strings"

	"skewlab/internal/lists"
	"skewlab/internal/sparkconf"
)

// shortages tell from an error or a loss reason what ran out. The first that fits counts.
var shortages = []struct {
	kind  Kind
	key   string // the setting that limits it, if one does
	signs []string
}{
	// Exit code 137 alone is any SIGKILL.
	{ContainerKilled, "", []string{"killed by YARN for exceeding", "beyond physical memory", "beyond virtual memory", "OOMKilled"}},
	{DiskFull, "spark.local.dir", []string{
		"No space left on device", "Disk quota exceeded", "any valid local directory", "local-dirs are bad",
		"ephemeral-storage", "ephemeral local storage", "Usage of EmptyDir volume",
	}},
	{PodEvicted, "", []string{"low on resource: memory", "[MemoryPressure]"}},
	{GPUOOM, "spark.rapids.sql.concurrentGpuTasks", []string{
		"GpuOOM", "GpuRetryOOM", "GpuSplitAndRetryOOM", "RMM failure", "rmm::out_of_memory",
	}},
	{GPUOOM, "spark.task.resource.gpu.amount", []string{"CUDA out of memory", "cudaErrorMemoryAllocation"}},
	{OffHeapOOM, sparkconf.OffHeapSize, []string{"off-heap execution memory", sparkconf.OffHeapSize}},
	{SizeLimit, "spark.driver.maxResultSize", []string{"bigger than spark.driver.maxResultSize"}},
	{SizeLimit, "spark.rpc.message.maxSize", []string{"exceeds max allowed: spark.rpc.message.maxSize"}},
	{SizeLimit, "spark.kryoserializer.buffer.max", []string{"Kryo serialization failed: Buffer overflow", "KRYO_BUFFER_OVERFLOW"}},
	{BroadcastLimit, "spark.sql.broadcastTimeout", []string{"Could not execute broadcast in"}},
	{BroadcastLimit, "", []string{"Cannot broadcast the table"}},
	{NativeOOM, "", []string{
		"OutOfDirectMemoryError", "Direct buffer memory", "direct buffer memory", "native thread",
		"OutOfMemoryError: Metaspace", "PermGen space",
	}},
	// The bare word is also in YARN's launch command, as -XX:OnOutOfMemoryError.
	{HeapOOM, "", []string{"java.lang.OutOfMemoryError", "SparkOutOfMemoryError", "Not enough memory to build"}},
}

var (
	heapExit = regexp.MustCompile(`(?i)(code|status):? 52\b`)
	// Python's own MemoryError, NumPy's and Arrow's.
	pythonMemory = regexp.MustCompile(`\b(_Array|Arrow)?MemoryError\b`)
)

// shortage gives "" if nothing ran out.
func (a *analysis) shortage(text string) (kind Kind, key string) {
	// With memory off the heap, that is where sorts and joins ask for theirs.
	if strings.Contains(text, "SparkOutOfMemoryError") && a.settings(nil).Bool(sparkconf.OffHeap) {
		return OffHeapOOM, sparkconf.OffHeapSize
	}
	return shortageIn(text)
}

func shortageIn(text string) (kind Kind, key string) {
	for _, s := range shortages {
		if lists.AnyIn(text, s.signs...) {
			return s.kind, s.key
		}
	}
	switch {
	case pythonMemory.MatchString(text):
		return PythonOOM, "spark.executor.pyspark.memory"
	case heapExit.MatchString(text):
		return HeapOOM, ""
	}
	return "", ""
}

func (a *analysis) ranOutOf(text string) Kind {
	kind, _ := a.shortage(text)
	return kind
}

// limit is the setting that an incident ran into, with the value in force. That is "" if unset and unknown.
func (a *analysis) limit(in *incident) Setting {
	conf := a.settings(in.stage)
	if in.query != nil {
		conf.Session = in.query.Settings
	}
	return Setting{in.key, a.mask(cmp.Or(conf.Text(in.key), sparkconf.Default(in.key)))}
}
