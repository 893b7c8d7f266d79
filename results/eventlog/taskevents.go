package eventlog

import (
	"bytes"
	"slices"
	"strings"
)

const (
	maxFailureText = 4 << 10 // thousands of tasks can fail with one long message
	minReadsMS     = 500
)

type stageKey struct{ id, attempt int }

// taskEvent is a TaskStart or a TaskEnd. They are most of a log, so they are parsed into reused memory.
type taskEvent struct {
	stage          stageKey
	ended          bool
	task           Task
	executor, host []byte
	jvm            JVM
	accumulables   []byte
}

func (e *taskEvent) parse(c *cursor, rows *[]Update) {
	for c.object(); c.member(); {
		switch key := c.key; {
		case string(key) == "Stage ID":
			e.stage.id = c.int()
		case string(key) == "Stage Attempt ID":
			e.stage.attempt = c.int()
		case !e.ended:
			c.skip()
		case string(key) == "Task End Reason":
			e.task.Failure = parseFailure(c)
		case string(key) == "Task Info":
			e.parseInfo(c, rows)
		case string(key) == "Task Executor Metrics":
			e.jvm.parse(c)
			e.task.PeakHeapBytes, e.task.PeakResidentBytes = e.jvm.HeapBytes, e.jvm.ResidentBytes
		case string(key) == "Task Metrics":
			e.task.parseMetrics(c)
		default:
			c.skip()
		}
	}
	if e.task.RunMS >= minReadsMS && e.task.ShuffleReadBytes > 0 {
		e.task.Reads = parseReads(e.accumulables)
	}
}

func parseReads(list []byte) (reads []Update) {
	for {
		at := bytes.Index(list, []byte(` read"`))
		if at < 0 {
			return reads
		}
		entry := cursor{line: list, at: max(bytes.LastIndexByte(list[:at], '{'), 0)}
		a := parseAccumulable(&entry, "Update")
		switch string(a.name) {
		case "records read", "local bytes read", "remote bytes read":
			reads = append(reads, a.Update)
		}
		list = list[max(entry.at, at+1):]
	}
}

func (e *taskEvent) parseInfo(c *cursor, rows *[]Update) {
	t := &e.task
	var fetched int64
	for c.object(); c.member(); {
		switch string(c.key) {
		case "Task ID":
			t.ID = c.int64()
		case "Index":
			t.Index = int32(c.int64())
		case "Attempt":
			t.Attempt = int32(c.int64())
		case "Launch Time":
			t.Start = c.int64()
		case "Finish Time":
			t.End = c.int64()
		case "Getting Result Time":
			fetched = c.int64()
		case "Executor ID":
			e.executor = c.scalar()
		case "Host":
			e.host = c.scalar()
		case "Locality":
			t.Locality = Locality(max(slices.Index(localities, string(c.scalar())), 0))
		case "Speculative":
			t.Speculative = c.flag()
		case "Accumulables":
			if cap(*rows)-len(*rows) < 64 {
				*rows = make([]Update, 0, 1024) // shared by many tasks, to save an allocation for each
			}
			start := c.at
			all := appendRows(c, *rows)
			e.accumulables = c.line[start:c.at]
			t.Rows, *rows = slices.Clip(all), all[len(all):]
		default:
			c.skip()
		}
	}
	if fetched > 0 {
		t.GettingResultMS = max(t.End-fetched, 0)
	}
}

// localities has Spark's names, in the order of the constants.
var localities = []string{"PROCESS_LOCAL", "NODE_LOCAL", "NO_PREF", "RACK_LOCAL", "ANY"}

// appendRows takes the row counts from a task's accumulables. Those are most of its bytes, so
// where it can it searches for the name and parses only the entries that have it.
func appendRows(c *cursor, rows []Update) []Update {
	c.array()
	if !c.null {
		if list, ok := c.flat('['); ok {
			c.fresh = false
			for at := indexRows(list); at >= 0; at = indexRows(list) {
				entry := cursor{line: list, at: max(bytes.LastIndexByte(list[:at], '{'), 0)}
				rows = appendIfRows(&entry, rows)
				if entry.bad {
					c.fail()
				}
				list = list[max(entry.at, at):]
			}
			return rows
		}
	}
	for c.element() {
		rows = appendIfRows(c, rows)
	}
	return rows
}

// indexRows returns a place within the next "number of output rows", or -1. It searches for the w, which is rare
// among accumulables and so the fastest to find.
func indexRows(list []byte) int {
	const upToW = "number of output row"
	for at := 0; ; {
		n := bytes.IndexByte(list[at:], 'w')
		if n < 0 {
			return -1
		}
		at += n + 1
		if at >= len(upToW) && string(list[at-len(upToW):at]) == upToW {
			return at
		}
	}
}

func appendIfRows(c *cursor, rows []Update) []Update {
	a := parseAccumulable(c, "Update")
	if a.known && string(a.name) == OutputRows {
		return append(rows, a.Update)
	}
	return rows
}

type accumulable struct {
	Update
	name  []byte
	known bool // its amount is a number
}

func parseAccumulable(c *cursor, amount string) (a accumulable) {
	numbered := false
	for c.object(); c.member(); {
		switch string(c.key) {
		case "ID":
			a.ID, numbered = c.int64(), true
		case "Name":
			a.name = c.scalar()
		case amount:
			a.Value, a.known = number(c.scalar())
			if a.name != nil && numbered {
				c.climb() // Spark writes what is of no interest last
				return a
			}
		default:
			c.skip()
		}
	}
	return a
}

func (t *Task) parseMetrics(c *cursor) {
	for c.object(); c.member(); {
		switch string(c.key) {
		case "Executor Deserialize Time":
			t.DeserializeMS = c.int64()
		case "Executor Run Time":
			t.RunMS = c.int64()
		case "Executor CPU Time":
			t.CPUNS = c.int64()
		case "JVM GC Time":
			t.GCMS = c.int64()
		case "Result Serialization Time":
			t.SerializeResultMS = c.int64()
		case "Memory Bytes Spilled":
			t.MemorySpillBytes = c.int64()
		case "Disk Bytes Spilled":
			t.DiskSpillBytes = c.int64()
		case "Shuffle Read Metrics", "Shuffle Write Metrics", "Input Metrics":
			t.parseTraffic(c)
		default:
			c.skip()
		}
	}
}

func (t *Task) parseTraffic(c *cursor) {
	for c.object(); c.member(); {
		switch string(c.key) {
		case "Fetch Wait Time":
			t.FetchWaitMS = c.int64()
		case "Remote Bytes Read":
			t.RemoteReadBytes = c.int64()
			t.ShuffleReadBytes += t.RemoteReadBytes
		case "Local Bytes Read":
			t.ShuffleReadBytes += c.int64()
		case "Total Records Read":
			t.ShuffleReadRows = c.int64()
		case "Shuffle Bytes Written":
			t.ShuffleWriteBytes = c.int64()
		case "Bytes Read":
			t.InputBytes = c.int64()
		case "Records Read":
			t.InputRows = c.int64()
		default:
			c.skip()
		}
	}
}

func (j *JVM) parse(c *cursor) {
	for c.object(); c.member(); {
		switch string(c.key) {
		case "JVMHeapMemory":
			j.HeapBytes = c.int64()
			if j.HeapBytes == 0 {
				c.leave('{') // no sample was taken
				return
			}
		case "ProcessTreeJVMRSSMemory", "ProcessTreePythonRSSMemory", "ProcessTreeOtherRSSMemory":
			j.ResidentBytes += c.int64()
		case "MinorGCCount":
			j.MinorGCs = c.int64()
		case "MinorGCTime":
			j.MinorGCMS = c.int64()
		case "MajorGCCount":
			j.MajorGCs = c.int64()
		case "MajorGCTime":
			j.MajorGCMS = c.int64()
		default:
			c.skip()
		}
	}
}

func (j JVM) highest(k JVM) JVM {
	return JVM{
		max(j.HeapBytes, k.HeapBytes), max(j.ResidentBytes, k.ResidentBytes),
		max(j.MinorGCs, k.MinorGCs), max(j.MinorGCMS, k.MinorGCMS),
		max(j.MajorGCs, k.MajorGCs), max(j.MajorGCMS, k.MajorGCMS),
	}
}

func parseFailure(c *cursor) *Failure {
	var f Failure
	for c.object(); c.member(); {
		switch string(c.key) {
		case "Reason":
			reason := c.scalar()
			if string(reason) != "Success" {
				f.Reason = string(reason)
			}
		case "Class Name":
			f.Class = c.text()
		case "Description", "Message", "Loss Reason", "Kill Reason":
			f.Text = clip(c.text())
		case "Full Stack Trace":
			const mark = `\nCaused by: `
			trace := c.scalar()
			if at := bytes.LastIndex(trace, []byte(mark)); at >= 0 {
				cause, _, _ := strings.Cut(unescape(trace[at+len(mark):]), "\n")
				f.Cause = clip(cause)
			}
		case "Executor ID":
			f.Source = c.text()
		case "Exit Caused By App":
			f.Excused = !c.flag()
		case "Block Manager Address":
			f.Source = c.field("Executor ID")
		default:
			c.skip()
		}
	}
	if f.Reason == "" {
		return nil
	}
	return new(f)
}

// clip returns a copy of the text's beginning, so that the rest can be freed.
func clip(text string) string {
	return strings.Clone(strings.ToValidUTF8(text[:min(len(text), maxFailureText)], ""))
}

func (b *builder) addTask(e *taskEvent) {
	stage := b.stage(e.stage)
	if !e.ended {
		stage.started++
		return
	}
	executor := b.executors[string(e.executor)]
	if executor == nil || executor.Host == "" {
		executor = b.executor(unescape(e.executor), unescape(e.host))
	}
	e.task.Executor = executor
	if f := e.task.Failure; f != nil && f.Reason == "ExecutorLostFailure" {
		executor.Excused, executor.Blamed = executor.Excused || f.Excused, executor.Blamed || !f.Excused
	}
	executor.Peak = executor.Peak.highest(e.jvm)
	n := len(stage.Tasks)
	if n == cap(stage.Tasks) && n < stage.Planned {
		// Grow in a few steps, since a log may hold far fewer tasks than were planned.
		stage.Tasks = append(make([]Task, 0, min(stage.Planned, max(16*n, 256))), stage.Tasks...)
	}
	stage.Tasks = append(stage.Tasks, e.task)
	b.noteTime(e.task.End)
}
