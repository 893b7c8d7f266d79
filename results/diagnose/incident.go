package diagnose

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"skewlab/internal/lists"
	"skewlab/internal/secret"
	"skewlab/internal/sparkconf"
	"skewlab/results/eventlog"
)

// Incident counts the failures that have one cause.
type Incident struct {
	Error      string   // the first error or loss reason, without its stack trace
	Executors  []string // those that were lost, or could not be fetched from
	Loss       Loss
	InDriver   bool
	Limit      Setting // that it ran into, if any
	Kubernetes bool

	Tasks, Fetches, Jobs int // that failed
	RedoneTasks          int // finished tasks whose output was lost
	RetriedStages        int

	// StuckPartitions counts the few that kept failing while the others passed, which suggests a hot key.
	StuckPartitions int
	SuspectHost     string // where all of several failed tasks ran, when the job had other hosts and went on
}

func (a *analysis) finding(in *incident) *Finding {
	text, _, _ := strings.Cut(a.secrets.Hide(in.text), "\n\tat ")
	in.Error, in.Loss, in.StuckPartitions = a.mask(secret.Data{}.Hide(text)), LossOf(&in.lost), in.stuckPartitions()
	for _, id := range slices.Sorted(maps.Keys(in.executors)) {
		in.Executors = append(in.Executors, a.mask(id))
	}
	if len(in.hosts) == 1 && in.Jobs == 0 && in.Tasks > 1 && len(in.partitions) > 1 && a.hosts() > 1 {
		in.SuspectHost = a.mask(slices.Collect(maps.Keys(in.hosts))[0])
	}
	f := &Finding{
		Kind: in.kind, Severity: Survived, LostMS: in.lostMS, Stages: distinct(in.stages),
		Incident: &in.Incident, stage: in.stage,
	}
	switch {
	case in.Jobs > 0:
		f.Severity = Fatal
	case in.kind == JobFailed:
		f.Severity = Unfinished
	case in.kind == TaskFailed && !a.matters(in.lostMS): // a retry mended it, at little cost
		f.Severity = Slow
	}
	conf := a.settings(in.stage)
	in.Limit, in.Kubernetes = a.limit(in), strings.HasPrefix(conf.Text(sparkconf.Master), "k8s://") || strings.Contains(in.text, "Evicted")
	switch {
	case in.kind == ContainerKilled, in.kind == PodEvicted:
		f.Memory = Memory{"spark.executor.memoryOverhead", conf.Overhead("executor")}
	case in.kind == HeapOOM && in.InDriver:
		f.Memory = Memory{sparkconf.DriverMemory, conf.Memory(sparkconf.DriverMemory)}
	case in.kind == HeapOOM:
		f.Memory = a.heap(in.stage)
	}
	return f
}

func (a *analysis) hosts() int {
	hosts := map[string]bool{}
	for e := range a.firstEnd {
		hosts[e.Host] = true
	}
	return len(hosts)
}

// stuckPartitions is the only sign of a hot key that kills its task, since a task that dies logs no sizes.
func (in *incident) stuckPartitions() int {
	s := in.stage
	if s == nil || len(s.Parents) == 0 || len(s.done) < s.Planned*3/4 || len(s.done) < 3 {
		return 0
	}
	unfinished := maps.Clone(in.partitions)
	for _, t := range s.done {
		delete(unfinished, t.Index)
	}
	if len(unfinished) > max(s.Planned/20, 1) {
		return 0
	}
	return len(unfinished)
}

// Loss is how an executor came to its end.
type Loss int

// The losses.
const (
	UnknownLoss Loss = iota
	TakenByCluster
	NoHeartbeat
	ReleasedByDriver
	Killed     // SIGKILL
	Terminated // SIGTERM
)

// LossOf says how an executor came to its end.
func LossOf(e *eventlog.Executor) Loss {
	reason := strings.ToLower(e.RemovedReason)
	kind, _ := shortageIn(e.RemovedReason)
	switch {
	case released(reason):
		return ReleasedByDriver
	// Spark also excuses an executor that its node evicted for the memory or the disk that it used.
	case TakenAway(e.RemovedReason), e.Excused && !e.Blamed && kind == "":
		return TakenByCluster
	case strings.Contains(reason, "heartbeat"):
		return NoHeartbeat
	case lists.AnyIn(reason, "code 137", "code is 137", "status: 137"):
		return Killed
	case lists.AnyIn(reason, "code 143", "code is 143", "status: 143"):
		return Terminated
	}
	return UnknownLoss
}

// YARN's exit statuses for a container that it aborted, preempted, or had its ResourceManager kill.
var takenStatus = regexp.MustCompile(`(?i)exit ?(status|code):? -10[026]\b`)

// TakenAway reports whether the reason for a container's end lies with the cluster, and not with its application.
func TakenAway(reason string) bool {
	kind, _ := shortageIn(reason)
	reason = strings.ToLower(reason)
	return kind == "" && !released(reason) && (takenStatus.MatchString(reason) || lists.AnyIn(reason,
		"preempt", "decommission", "evict", "lost node", "*lost* node", "spot ", "worker lost", "node shutdown",
		"killed on shutdown", "killed by resourcemanager", "deleted by a user or the framework"))
}

// released reports whether a reason, in lower case, is that the driver gave its executor back.
func released(reason string) bool {
	return lists.AnyIn(reason, "killed by driver", "explicit termination", "spark scale down")
}

// incomplete ranks high only if the log stops amid work: some platforms never log an application's end.
func (a *analysis) incomplete() *Finding {
	f := &Finding{Kind: Incomplete, Severity: Remark}
	if i := slices.IndexFunc(a.app.Jobs, func(job *eventlog.Job) bool { return job.End == 0 }); i >= 0 {
		f.Severity, f.RunningJob = Unfinished, new(a.app.Jobs[i].ID)
	}
	for _, s := range a.stages { // the last one that was running
		if s.End == 0 && len(s.done) < s.Planned {
			f.stage = s
		}
	}
	return f
}
