package diagnose

import (
	"cmp"
	"strings"

	"skewlab/results/eventlog"
)

// incident gathers the failures that have one cause.
type incident struct {
	Incident
	kind       Kind
	text       string            // the error or loss reason, as the log has it
	lost       eventlog.Executor // the first that it cost
	stage      *stage            // where it first struck; nil if in none
	query      *eventlog.Query   // that failed of it, where no stage did
	key        string            // the setting that it ran into
	stages     []int
	executors  map[string]bool
	hosts      map[string]bool // where tasks failed
	partitions map[int32]bool  // whose tasks failed in stage
	lostMS     int64
}

// tracer follows each failure back to its cause: a fetch fails because an executor died, whose heap ran out.
type tracer struct {
	*analysis
	incidents []*incident
	byCause   map[string]*incident
	executors map[string]*eventlog.Executor
	exhausted map[string]Kind // by executor, the memory that a task ran out of
	lastOfJob map[*eventlog.Job]*incident
}

func (tr *tracer) incident(kind Kind, class, text string) *incident {
	cause := string(kind) + " " + class
	if tr.byCause[cause] == nil {
		tr.byCause[cause] = &incident{
			kind: kind, text: text, executors: map[string]bool{}, hosts: map[string]bool{}, partitions: map[int32]bool{},
		}
		tr.incidents = append(tr.incidents, tr.byCause[cause])
	}
	return tr.byCause[cause]
}

func (tr *tracer) loss(id, reason string) *incident {
	lost := *cmp.Or(tr.executors[id], &eventlog.Executor{})
	reason = cmp.Or(lost.RemovedReason, reason)
	kind, key := tr.shortage(reason)
	in := tr.incident(cmp.Or(kind, tr.exhausted[id], ExecutorLost), "", reason)
	if len(in.executors) == 0 {
		in.lost, in.lost.RemovedReason = lost, reason
	}
	in.key, in.executors[id] = cmp.Or(in.key, key), true
	return in
}

// causeOf returns nil for a task that Spark itself stopped.
func (tr *tracer) causeOf(s *stage, t *task) *incident {
	switch f := t.Failure; f.Reason {
	case "TaskKilled", "TaskCommitDenied":
		return nil
	case "Resubmitted":
		in := tr.loss(t.Executor.ID, "")
		in.RedoneTasks++
		return in
	case "ExecutorLostFailure":
		in := tr.loss(cmp.Or(f.Source, t.Executor.ID), f.Text)
		in.Tasks++
		return in
	case "FetchFailed":
		const noticeMS = 120_000 // the driver can take spark.network.timeout to learn of a death
		var in *incident
		if source := tr.executors[f.Source]; source != nil && source.Removed > 0 && source.Removed <= t.End+noticeMS {
			in = tr.loss(f.Source, "")
		} else {
			in = tr.incident(cmp.Or(tr.ranOutOf(f.Text), FetchFailed), "", f.Text)
			if in.kind == FetchFailed && f.Source != "" {
				in.executors[f.Source] = true
			}
		}
		in.Fetches++
		return in
	default:
		const teardownMS = 5_000 // file systems close before the job's end is logged
		if s.Job != nil && cancelled(s.Job) && t.End >= s.Job.End-teardownMS && tr.ranOutOf(f.Class) == "" {
			return nil
		}
		text := errorText(f)
		kind, key := tr.shortage(f.Class + ": " + f.Text + " " + f.Cause)
		class := ""
		if kind == "" {
			kind, class = TaskFailed, f.Class+" "+s.Name
		} else if kind != SizeLimit {
			tr.exhausted[t.Executor.ID] = kind
		}
		in := tr.incident(kind, class, text)
		in.key = key
		in.Tasks++
		return in
	}
}

// errorText gives the line that says most: the innermost exception, or the end of a Python traceback.
func errorText(f *eventlog.Failure) string {
	if _, trace, ok := strings.Cut(f.Text, "Traceback (most recent call last):"); ok {
		for line := range strings.Lines(trace) {
			if strings.TrimSpace(line) != "" && line[0] != ' ' {
				return line
			}
		}
	}
	return cmp.Or(f.Cause, strings.Trim(f.Class+": "+f.Text, ": "), f.Reason)
}

func cancelled(job *eventlog.Job) bool { return job.Failed && eventlog.Interrupted(job.Error) }

func (a *analysis) failures() (findings []*Finding) {
	tr := &tracer{
		analysis: a, byCause: map[string]*incident{}, executors: map[string]*eventlog.Executor{},
		exhausted: map[string]Kind{}, lastOfJob: map[*eventlog.Job]*incident{},
	}
	for _, e := range a.app.Executors {
		tr.executors[e.ID] = e
	}
	tr.traceTasks()
	for _, e := range a.app.Executors {
		if tr.ranOutOf(e.RemovedReason) != "" { // any other loss counts only if it cost work
			tr.loss(e.ID, "")
		}
	}
	tr.traceJobs()
	for _, in := range tr.incidents {
		findings = append(findings, a.finding(in))
	}
	return findings
}

func (tr *tracer) traceTasks() {
	var lastFetch *incident
	ran := map[int]bool{}
	for _, s := range tr.stages {
		// A retry loses time only if it makes lost output again, and not if it finishes what was left.
		if s.Attempt > 0 && lastFetch != nil {
			lastFetch.RetriedStages++
			if ran[s.ID] {
				lastFetch.lostMS += s.wallMS
			}
		}
		ran[s.ID] = ran[s.ID] || !s.Failed
		for i := range s.Tasks {
			t := &s.Tasks[i]
			if t.Failure == nil {
				continue
			}
			in := tr.causeOf(s, t)
			if in == nil {
				continue
			}
			in.stage = cmp.Or(in.stage, s)
			if in.stage == s {
				in.partitions[t.Index] = true
			}
			in.stages = append(in.stages, s.ID)
			in.lostMS += s.toWall(duration(t))
			in.hosts[t.Executor.Host] = true
			if t.Failure.Reason == "FetchFailed" {
				lastFetch = in
			}
			if s.Failed || s.End == 0 {
				tr.lastOfJob[s.Job] = in
			}
		}
	}
}

func (tr *tracer) traceJobs() {
	explained, ranJobs := map[int64]bool{}, map[int64]bool{}
	failedByItself := func(text string, query *eventlog.Query) {
		kind, key := tr.shortage(text)
		in := tr.incident(cmp.Or(kind, JobFailed), "", text)
		in.Jobs, in.key, in.query = in.Jobs+1, cmp.Or(in.key, key), cmp.Or(in.query, query)
		in.InDriver = in.InDriver || in.stage == nil && len(in.executors) == 0 && !strings.Contains(text, "Lost task")
	}
	for _, job := range tr.app.Jobs {
		ranJobs[job.Query] = true
		switch in := tr.lastOfJob[job]; {
		case !job.Failed:
			continue
		case cancelled(job):
			// Programs cancel jobs on purpose, and so does AQE.
			if !strings.Contains(job.Error, "shut down") {
				continue
			}
			tr.incident(JobFailed, "shut down", job.Error)
		case in != nil:
			in.Jobs++
		default:
			failedByItself(job.Error, nil)
		}
		explained[job.Query] = true
	}
	for _, query := range tr.app.Queries {
		// An error before any job is mostly a program's probe, such as for a table.
		if query.Error != "" && !explained[query.ID] && ranJobs[query.ID] && !eventlog.Interrupted(query.Error) {
			failedByItself(query.Error, query)
		}
	}
}
