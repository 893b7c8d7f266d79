package inspect

import (
	"slices"
	"strings"

	"skewlab/internal/format"
	"skewlab/results/diagnose"
	"skewlab/results/eventlog"
)

// failed sets a failure's message, and gives the evidence that all failures share.
func (w *writer) failed(message string, args ...any) {
	w.message = say(message, args...)
	in := w.Incident
	if in.Error != "" {
		w.saw("Spark says: %s", in.Error)
	}
	var parts []string
	add := func(n int, noun, verb string) {
		if n > 0 {
			parts = append(parts, format.Plural(n, noun)+" "+verb)
		}
	}
	add(in.Tasks, "task attempt", "failed")
	add(in.Fetches, "shuffle read", "failed")
	add(in.RedoneTasks, "finished task", "had to run again")
	add(in.RetriedStages, "stage", "had to be retried")
	add(in.Jobs, "job", "failed")
	if parts == nil {
		return
	}
	if in.Jobs == 0 {
		parts = append(parts, "no job failed of it")
	}
	w.saw("%s.", strings.Join(parts, "; "))
}

func (w *writer) inStage() string {
	if w.Stage == nil {
		return ""
	}
	return " in " + w.stage()
}

func (w *writer) executors() string {
	ids := w.Incident.Executors
	switch {
	case len(ids) == 1:
		return "executor " + ids[0]
	case len(ids) <= 4:
		return "executors " + strings.Join(ids, ", ")
	}
	return format.Plural(len(ids), "executor")
}

func (w *writer) suspectHotKey() {
	if n := w.Incident.StuckPartitions; n > 0 {
		w.saw("%d of %d tasks finished, and %s kept failing: that suggests a hot key.",
			w.Stage.Finished, w.Stage.Planned, format.Plural(n, "partition"))
		w.try("Count the stage's rows by key before adding memory. More partitions do not divide one key.")
	}
}

func (w *writer) heapOOM() {
	if w.Incident.InDriver {
		w.failed("The driver's heap ran out.")
		w.try("Collect or broadcast less, or raise %s (now %v).", w.Memory.Key, size(w.Memory.Bytes))
		return
	}
	w.failed("The JVM's heap of %v ran out%s.", size(w.Memory.Bytes), w.inStage())
	w.suspectHotKey()
	w.try("Hold less in each task: more partitions, and no collecting of a huge group into one row.")
	w.try("Raise %s, or run fewer tasks at once in each JVM. Memory overhead will not help.", w.Memory.Key)
}

func (w *writer) containerKilled() {
	w.failed("The cluster killed %s for using more memory than the container allows%s.",
		format.Plural(len(w.Incident.Executors), "executor"), w.inStage())
	w.suspectHotKey()
	w.try("Raise %s (now about %v). The excess is outside the heap: Python, native code or network buffers.",
		w.Memory.Key, size(w.Memory.Bytes))
	w.try("Run fewer tasks at once in each executor. A larger heap is not the cure.")
}

func (w *writer) nativeOOM() {
	w.failed("The JVM ran out of memory outside its heap%s.", w.inStage())
	w.try("Raise the limit that the error names (-XX:MaxDirectMemorySize, Metaspace or threads), " +
		"and spark.executor.memoryOverhead with it.")
}

var lossAdvice = map[diagnose.Loss]string{
	diagnose.UnknownLoss: "The event log does not say why. Read the end of that executor's log, and its host's.",
	diagnose.TakenByCluster: "The cluster took it back. " +
		"Use a queue or nodes with a guarantee, or move its blocks first with spark.decommission.enabled.",
	diagnose.NoHeartbeat: "It stopped answering. Look in its log for a long GC pause, and at its host's network.",
	diagnose.ReleasedByDriver: "The driver released it while its shuffle files were still needed. " +
		"Use the external shuffle service or shuffle tracking.",
	diagnose.Killed: "Exit code 137 is a SIGKILL, from a person, the cluster or the kernel. " +
		"If the host's log shows the OOM killer, raise spark.executor.memoryOverhead.",
	diagnose.Terminated: "Exit code 143 is a SIGTERM. " +
		"On YARN a JVM sends itself that when its heap runs out, so look for OutOfMemoryError in its log.",
}

func (w *writer) executorLost() {
	w.failed("The application lost %s%s.", w.executors(), w.inStage())
	w.try("%s", lossAdvice[w.Incident.Loss])
}

func (w *writer) fetchFailed() {
	w.failed("Shuffle blocks could not be fetched%s, though no executor was lost.", w.inStage())
	if len(w.Incident.Executors) > 0 {
		w.saw("They were on %s.", w.executors())
	}
	w.try("Check the serving host's disks, GC pauses and shuffle service. " +
		"If it was only busy, raise spark.shuffle.io.maxRetries.")
}

func (w *writer) taskFailed() {
	w.failed("Tasks failed with an error%s.", w.inStage())
	if host := w.Incident.SuspectHost; host != "" {
		w.saw("All of them ran on %s.", host)
	}
	if w.Incident.Jobs > 0 {
		w.try("Mend the error; its stack trace is in the executor's log.")
	} else {
		w.try("Find out why it comes and goes; its stack trace is in the executor's log.")
	}
}

func (w *writer) jobFailed() {
	if w.Incident.Jobs > 0 {
		w.failed("A job or query failed, though no task did.")
	} else {
		w.failed("The application stopped while a job was running.")
	}
	w.try("Read the driver's log.")
}

const mostProblems = 5

func (w *writer) incomplete() {
	w.message = "The log is incomplete, so its figures are too low and a cause may be missing."
	problems := w.app.Problems
	for _, p := range problems[:min(len(problems), mostProblems)] {
		w.saw("%s.", strings.ToUpper(p.Text[:1])+p.Text[1:])
	}
	if w.RunningJob != nil {
		w.saw("Job %d had not ended.", *w.RunningJob)
	} else if w.app.Totals.Jobs > 0 {
		w.saw("Every job in it ended. Some platforms never log an application's end.")
	}
	if w.Stage != nil {
		w.saw("Of the %d tasks of %s, %d had finished.", w.Stage.Planned, w.stage(), w.Stage.Finished)
	}
	if slices.ContainsFunc(problems, func(p eventlog.Problem) bool { return p.Kind == eventlog.CutShort }) {
		w.try("If the application is running, inspect it again later. If it died, the reason is in the driver's own log.")
	} else {
		w.try("Fetch the whole log again, if it still exists.")
	}
}
