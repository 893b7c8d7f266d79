package gclog_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"skewlab/internal/testfiles"
	"skewlab/results/gclog"
	"skewlab/results/stats"
)

const mib = 1 << 20

func save(t *testing.T, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func read(t *testing.T, paths ...string) []*gclog.JVM {
	t.Helper()
	jvms, err := gclog.Read(paths...)
	if err != nil {
		t.Fatal(err)
	}
	return jvms
}

func readText(t *testing.T, text string) []*gclog.JVM {
	t.Helper()
	return read(t, save(t, t.TempDir(), "gc.log", text))
}

// figures are a JVM's in JSON. An absent one is nil.
type figures map[string]any

func check(t *testing.T, jvms []*gclog.JVM, want ...figures) {
	t.Helper()
	data, err := json.Marshal(jvms)
	var got []figures
	if err != nil || json.Unmarshal(data, &got) != nil || len(got) != len(want) {
		t.Fatalf("want %d JVMs: %s, %v", len(want), data, err)
	}
	for i := range want {
		for key, value := range want[i] {
			if n, ok := value.(int); ok {
				value = float64(n)
			}
			if fmt.Sprint(got[i][key]) != fmt.Sprint(value) {
				t.Errorf("JVM %d: %s is %v, want %v", i, key, got[i][key], value)
			}
		}
	}
}

var launch = time.Date(2026, 3, 1, 23, 59, 30, 0, time.FixedZone("", 2*3600))

func date(ms int) string {
	return launch.Add(time.Duration(ms) * time.Millisecond).Format("2006-01-02T15:04:05.000-0700")
}

func line(ms int, message string, args ...any) string {
	return fmt.Sprintf("[%s][%.3fs][info][gc     ] ", date(ms), float64(ms)/1000) + fmt.Sprintf(message, args...) + "\n"
}

var header = line(0, "Using G1") + line(0, "Heap Region Size: 2M") + line(0, "Heap Max Capacity: 1G")

// youngPauses end at each whole second. Each takes 20 ms, follows 100 MiB of allocation, and promotes 2 MiB.
func youngPauses(from, to int) string {
	var text strings.Builder
	for id := from; id < to; id++ {
		const title = "GC(%d) Pause Young (Normal) (G1 Evacuation Pause)"
		end := 1000 * (id + 1)
		text.WriteString(line(end-20, title, id) + line(end, "GC(%d) Old regions: %d->%d", id, id, id+1) +
			line(end, "GC(%d) Humongous regions: 3->0", id) + line(end, title+" %dM->%dM(512M) 20.000ms", id, 110+2*id, 12+2*id))
	}
	return text.String()
}

var g1Log, g1Figures = header + youngPauses(0, 40), figures{
	"collector": "G1", "pauses": 40, "longest_pause_ms": 20, "total_pause_ms": 800, "pause_share": 0.02, "full_collections": 0,
	"allocation_bytes_per_s": 100 * mib, "promotion_bytes_per_s": 2 * mib, "peak_heap_after_bytes": 90 * mib,
	"max_heap_bytes": 1024 * mib, "peak_humongous_bytes": 6 * mib, "peak_heap_after_full_bytes": nil, "allocation_stalls": nil, "gaps": 0,
}

func replace(text, pattern, with string) string {
	return regexp.MustCompile(pattern).ReplaceAllString(text, with)
}

func zipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return out.String()
}

func TestOneLogInManyForms(t *testing.T) {
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(g1Log)
	for name, text := range map[string]string{
		"as it is":        g1Log,
		"CRLF":            "\ufeff" + strings.ReplaceAll(g1Log, "\n", "\r\n"),
		"UTF-16":          wide,
		"gzip":            zipped(g1Log),
		"decimal commas":  replace(g1Log, `\.(\d+m?s)`, ",$1"),
		"uptime alone":    replace(g1Log, `\[2026.*?\]|\[info.*?\]`, ""),
		"date alone":      replace(g1Log, `\[[\d.]+s\]`, ""),
		"milliseconds":    replace(g1Log, `\[2026.*?\]\[(\d+)\.(\d+)s\]`, "[host-1][${1}${2}ms][4711][4712]"),
		"nanoseconds":     replace(g1Log, `\[2026.*?\]\[(\d+)\.(\d+)s\]`, "[${1}${2}000000ns]"),
		"a pod's prefix":  replace(g1Log, `(?m)^\[`, "[pod/exec-1] 2026-03-01T10:00:00.123456789Z ["),
		"among stdout":    strings.ReplaceAll(g1Log, "\n", "\n[INFO] GC(x) Pause [Full\n[Stage 1:>  (0 + 2) / 2]\r"),
		"a very long one": header + strings.Repeat("x", 3*mib) + youngPauses(0, 40),
	} {
		t.Run(name, func(t *testing.T) { check(t, readText(t, text), g1Figures) })
	}
}

func TestWhatALogCannotGiveIsAbsent(t *testing.T) {
	check(t, readText(t, replace(g1Log, `\[.*\] `, "")), figures{
		"pauses": 40, "allocated_bytes": 3900 * mib, "pause_share": nil, "allocation_bytes_per_s": nil, "covered_ms": nil, "start_ms": nil,
	})
	check(t, readText(t, replace(g1Log, `.*(regions|Heap).*\n`, "")), figures{
		"pauses": 40, "promotion_bytes_per_s": nil, "max_heap_bytes": nil, "peak_humongous_bytes": nil, "humongous_pauses": 0,
	})
	check(t, readText(t, youngPauses(7, 9)), figures{"collector": "G1", "pauses": 2, "pause_share": nil, "from_start": false})
	check(t, readText(t, header), figures{"pauses": 0, "longest_pause_ms": nil, "allocated_bytes": nil})
	check(t, readText(t, line(0, "Using The Z Garbage Collector")+line(900, "GC(0) Minor Collection (Timer) 80M(8%%)->10M(1%%) 0.1s")),
		figures{"pauses": nil, "pause_share": nil, "allocation_bytes_per_s": nil, "last_heap_after_bytes": 10 * mib})
}

func TestALogCutAnywhereCountsOnlyWholePauses(t *testing.T) {
	text := header + youngPauses(0, 2)
	for end := len(header); end <= len(text); end++ {
		check(t, readText(t, text[:end]), figures{"pauses": strings.Count(text[:end], "20.000ms")})
	}
	check(t, readText(t, g1Log+line(50_000, "GC(40) Pause Full (G1 Compaction Pause)")), figures{"pauses": 40, "cut_short": true})
	packed := zipped(header + youngPauses(0, 3000))
	check(t, readText(t, packed[:len(packed)/2]), figures{"cut_short": true, "longest_pause_ms": 20})
}

func TestRolledFiles(t *testing.T) {
	dir := t.TempDir()
	middle := youngPauses(15, 30)
	cut := strings.LastIndex(middle, "[2026") // within a collection
	files := []string{
		save(t, dir, "gc.log", middle[cut:]+youngPauses(30, 40)), save(t, dir, "gc.log.0", middle[:cut]),
		save(t, dir, "gc.log.4.gz", zipped(header+youngPauses(0, 15))), save(t, dir, "gc.log.5", ""),
	}
	check(t, read(t, append(files, files[0])...), g1Figures)

	gapped := read(t, save(t, dir, "b.log", youngPauses(30, 45)), save(t, dir, "b.log.0", header+youngPauses(0, 15)))
	check(t, gapped, figures{"gaps": 1, "pauses": 30, "covered_ms": 29_020, "allocation_bytes_per_s": 100 * mib})
}

func TestSeveralJVMs(t *testing.T) {
	check(t, readText(t, g1Log+g1Log), g1Figures, g1Figures)
	check(t, readText(t, youngPauses(5, 20)+youngPauses(0, 3)+parallel8), figures{"pauses": 15}, figures{"pauses": 3}, figures{"pauses": 4})
	dir := t.TempDir()
	check(t, read(t, save(t, dir, "gc.log", g1Log), save(t, dir, "gc.log.0", g1Log)), g1Figures, g1Figures)
}

func TestP99(t *testing.T) {
	text, lengths := header, []float64{}
	for id := range 1234 {
		lengths = append(lengths, float64(id*7919%1234)/4)
		text += line(1000*(id+1), "GC(%d) Pause Young (Allocation Failure) 9M->1M(10M) %.3fms", id, lengths[id])
	}
	if got, want := *readText(t, text)[0].P99PauseMS, stats.Percentile(lengths, 99); got < want || got > 1.01*want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAFullCollectionWithinAYoungOneIsOnePause(t *testing.T) {
	text := line(0, "Using Serial") + line(990, "GC(1) Pause Full (Allocation Failure) 70M->9M(90M) 40.000ms") +
		line(1000, "GC(0) Pause Young (Allocation Failure) 70M->9M(90M) 60.000ms")
	check(t, readText(t, text), figures{"pauses": 1, "full_collections": 1, "total_pause_ms": 60})
}

const parallel8 = `CommandLine flags: -XX:MaxHeapSize=104857600 -XX:+PrintGCDetails -XX:+UseParallelGC
1.000: [GC (Allocation Failure) [PSYoungGen: 10240K->1024K(20480K)] 10240K->2048K(81920K), 0.1000000 secs] [Times: real=0.10 secs]
2.000: #1: [GC (Allocation Failure) 
Desired survivor size 1048576 bytes, new threshold 7 (max 15)
[PSYoungGen: 11264K->1024K(20480K)] 12288K->5120K(81920K), 0.1000000 secs] [Times: real=0.10 secs]
2.900: [Full GC (System.gc()) [PSYoungGen: 6144K->0K(20480K)] [ParOldGen: 4096K->3072K(61440K)] 10240K->3072K(81920K), ` +
	`[Metaspace: 9K->9K(99K)], 0.2000000 secs] [Times: real=0.20 secs]
3.800: [Full GC (Metadata GC Threshold)  18432K->4096K(81920K), 0.3000000 secs]
`

func TestJava8(t *testing.T) {
	want := figures{
		"format": "java8", "collector": "Parallel", "pauses": 4, "full_collections": 2, "total_pause_ms": 700, "covered_ms": 4100,
		"allocation_bytes_per_s": 10 * mib, "promotion_bytes_per_s": 3 * mib, "peak_heap_after_full_bytes": 4 * mib,
		"full_causes": "[map[cause:Metadata GC Threshold count:1 longest_ms:300 total_ms:300] " +
			"map[cause:System.gc() count:1 longest_ms:200 total_ms:200]]",
	}
	check(t, readText(t, parallel8), want)
	check(t, readText(t, replace(parallel8, `(\d)\.(\d)`, "$1,$2")), want)
	check(t, readText(t, strings.Replace(parallel8, "5120K(81920K), 0.1000000 secs]", "", 1)), figures{"pauses": 3, "gaps": 1})
	check(t, readText(t, parallel8+"5.000: [Full GC (Ergonomics) [PSYoungGen: 61"), figures{"pauses": 4, "cut_short": true})

	check(t, readText(t, `1.000: [GC (CMS Initial Mark) [1 CMS-initial-mark: 5K(9K)] 6K(20K), 0.0010000 secs]
1.100: [CMS-concurrent-mark-start]
2.000: [GC (CMS Final Remark) [YG occupancy: 1 K (9 K)]2.000: [GC (CMS Final Remark) 2.000: [ParNew: 1K->0K(9K), 0.0010000 secs] `+
		`6K->6K(20K), 0.0010000 secs]
2.001: [Rescan (parallel) , 0.0010000 secs][1 CMS-remark: 5K(9K)] 6K(20K), 0.0040000 secs]
3.000: [GC (Allocation Failure) 3.000: [ParNew (promotion failed): 9K->9K(9K), 0.1 secs]`+
		`3.100: [CMS3.200: [CMS-concurrent-sweep: 0.1/0.2 secs]
 (concurrent mode failure): 9K->4K(9K), 0.9 secs] 18K->4K(20K), [Metaspace: 9K->9K(99K)], 1.0000000 secs]
`), figures{"collector": "CMS", "pauses": 3, "full_collections": 1, "total_pause_ms": 1005, "allocated_bytes": nil})
}

func TestPublicLogs(t *testing.T) {
	for name, want := range map[string][]figures{
		"g1-java8.txt":     {{"collector": "G1", "pauses": 1, "longest_pause_ms": 47.014, "humongous_pauses": 1, "pause_share": nil}},
		"g1-unified.txt":   {{"pauses": 13, "longest_pause_ms": 7.033, "max_heap_bytes": 128 * mib, "region_bytes": mib}},
		"zgc-unified.txt":  {{"collector": "ZGC", "pauses": 3, "longest_pause_ms": 1.279, "last_heap_after_bytes": 8800 * mib}},
		"rolled-java8.txt": {{"collector": "CMS", "pauses": 0, "from_start": false, "max_heap_bytes": 800 * mib}},
		// Its lines were picked from several logs, out of order.
		"parallel-java8.txt": {{"pauses": 1}, {"pauses": 2}, {"pauses": 2, "longest_pause_ms": 52.798, "full_collections": 0}},
	} {
		t.Run(name, func(t *testing.T) {
			jvms := read(t, testfiles.Public(t, "gclogs/"+name))
			check(t, jvms, want...)
			if slices.ContainsFunc(jvms, func(j *gclog.JVM) bool { return j.Findings != nil }) {
				t.Error("it has a finding")
			}
		})
	}
}

func TestRefusals(t *testing.T) {
	dir := t.TempDir()
	var interleaved string
	for id := range 50 {
		interleaved += youngPauses(id, id+1) + youngPauses(id, id+1)
	}
	for path, want := range map[string]string{
		save(t, dir, "stderr", "INFO Executor: [GC is fine]\n"):                   "-Xlog:gc*",
		save(t, dir, "empty", ""):                                                 "holds no GC log",
		save(t, dir, "shared", interleaved):                                       "gc-%p.log",
		save(t, dir, "old", "CommandLine flags: -XX:+UseShenandoahGC\n"):          "Shenandoah",
		save(t, dir, "events", `{"Event":"SparkListenerLogStart"}`):               "without --gc-log",
		save(t, dir, "heap", replace(youngPauses(0, 3), `.*Pause Young.*\n`, "")): "holds no GC log",
		dir:           "is a folder",
		dir + "/none": "no such file",
	} {
		if _, err := gclog.Read(path); err == nil || !strings.HasPrefix(err.Error(), path+": ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", path, err, want)
		}
	}
}

func TestTimeline(t *testing.T) {
	text := g1Log + line(41_000, "GC(40) Pause Full (System.gc()) 90M->9M(512M) 500.000ms")
	timeline := &gclog.Timeline{}
	err := timeline.Add(strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	for span, want := range map[[2]int64]gclog.Window{
		{1000, 3000}:     {Cost: gclog.Cost{Count: 2, TotalMS: 40, LongestMS: 20}},
		{39_500, 41_000}: {Cost: gclog.Cost{Count: 2, TotalMS: 520, LongestMS: 500}, FullCollections: 1},
		{41_000, 99_000}: {},
	} {
		if got := timeline.Between(launch.UnixMilli()+span[0], launch.UnixMilli()+span[1]); got != want {
			t.Errorf("%v: got %+v, want %+v", span, got, want)
		}
	}
	for text, want := range map[string]string{
		"": "no GC log", parallel8: "without a date", line(9, "GC(0) Garbage Collection (Timer) 8M(8%%)->1M(1%%)"): "gc*",
	} {
		if err := new(gclog.Timeline).Add(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestFindings(t *testing.T) {
	// every gives a log with such a pause every so many seconds, in a heap of 1 GiB.
	every := func(seconds, pauses int, collector, pause string) string {
		text := line(0, "Using %s", collector) + line(0, "Heap Max Capacity: 1G")
		for id := range pauses {
			text += line(1000*seconds*(id+1), "GC(%d) Pause %s", id, pause)
		}
		return text
	}
	const calm = "Young (Allocation Failure) 400M->100M(1000M) 20.0ms"
	spell := every(100, 100, "Parallel", calm)
	for i := range 20 {
		spell += line(10_002_000+2000*i, "GC(%d) Pause Full (Ergonomics) 900M->700M(1000M) 1500.0ms", 100+i)
	}
	for name, c := range map[string]struct {
		log  string
		want gclog.Kind
	}{
		"healthy":            {every(1, 50, "Parallel", calm), ""},
		"a rare full":        {every(600, 9, "Parallel", "Full (Ergonomics) 900M->300M(1000M) 2000.0ms"), ""},
		"a driver's cleaner": {every(1800, 9, "G1", "Full (System.gc()) 900M->950M(1000M) 900.0ms"), ""},
		"a heap dump":        {every(60, 1, "G1", "Full (Heap Dump Initiated GC) 900M->800M(1000M) 30000.0ms"), ""},
		"hours of calm":      {spell, gclog.HeapTooSmall},
		"about to die":       {every(1, 2, "G1", "Full (G1 Compaction Pause) 1020M->1010M(1024M) 9.0ms"), gclog.HeapTooSmall},
		"explicit":           {every(5, 20, "G1", "Full (System.gc()) 900M->800M(1000M) 900.0ms"), gclog.ExplicitGC},
		"metaspace":          {every(5, 20, "Parallel", "Full (Metadata GC Threshold) 900M->800M(1000M) 900.0ms"), gclog.Metaspace},
		"young":              {every(1, 50, "Parallel", "Young (Allocation Failure) 120M->100M(1000M) 200.0ms"), gclog.YoungTooSmall},
		"no room for young":  {every(1, 50, "Parallel", "Young (Allocation Failure) 720M->700M(1000M) 200.0ms"), gclog.HeapTooSmall},
		"humongous":          {every(1, 50, "G1", "Young (Normal) (G1 Humongous Allocation) 500M->99M(1000M) 200.0ms"), gclog.Humongous},
		"one long pause":     {every(900, 3, "Parallel", "Full (Ergonomics) 900M->300M(1000M) 20000.0ms"), gclog.LongPause},
		"one long call":      {every(900, 3, "G1", "Full (System.gc()) 900M->300M(1000M) 8000.0ms"), gclog.ExplicitGC},
	} {
		var got gclog.Kind
		for _, f := range readText(t, c.log)[0].Findings {
			got += f.Kind
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
