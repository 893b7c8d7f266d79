package spark

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"skewlab/experiments"
	"skewlab/experiments/spec"
	"skewlab/results"
	"skewlab/results/checksum"
	"skewlab/results/eventlog"
	"skewlab/results/gclog"
	"skewlab/results/metric"
	"skewlab/runner"
	"skewlab/runner/cluster"
)

// idleAtBudget is how long a step must have been without any job, when the budget ends it, for that to be the cause.
const idleAtBudget = 20 * time.Second

// startingAtBudget is that for a launch that has begun no step.
const startingAtBudget = time.Minute

// stepEnd is what the driver says when a step is over.
type stepEnd struct {
	Step     int                `json:"step"`
	Started  int64              `json:"started"` // before planning, which Spark's own events leave out
	Error    string             `json:"error"`
	Timeout  bool               `json:"timeout"`
	Stalled  bool               `json:"stalled"`
	Moved    []string           `json:"moved"` // watched tables that have changed
	Checksum checksum.Checksum  `json:"checksum"`
	GCBefore []collector        `json:"gc_before"`
	GCAfter  []collector        `json:"gc_after"`
	Survey   experiments.Survey `json:"survey"`
	Found    json.RawMessage    `json:"found"` // the answer to a Talk
	// Rows that one side has more often than the other, where those were asked for.
	OnlyBaseline []string `json:"only_baseline"`
	OnlyArm      []string `json:"only_arm"`
}

// failure says why a step has no answer, or nil. It takes a step that never ended too.
func (e *stepEnd) failure() error {
	switch {
	case e == nil || e.Timeout:
		return errors.New("the launch ended early")
	case e.Error != "":
		return errors.New(e.Error)
	}
	return nil
}

func stepEnds(app *eventlog.App) map[int]*stepEnd {
	ends := map[int]*stepEnd{}
	for _, said := range labels(app, "end") {
		end := &stepEnd{}
		// A step that timed out can then fail as well; the timeout is what counts.
		if json.Unmarshal([]byte(said), end) == nil && ends[end.Step] == nil {
			ends[end.Step] = end
		}
	}
	return ends
}

// stepPeriods gives when each step began, and when it ended or else the log did.
func stepPeriods(app *eventlog.App) (periods map[int]cluster.Period, last int) {
	periods, last = map[int]cluster.Period{}, -1
	for _, job := range app.Jobs {
		var said struct{ Step int }
		if json.Unmarshal([]byte(job.Labels["skewlab.begin"]), &said) == nil {
			periods[said.Step], last = cluster.Period{From: job.Start, To: app.Last}, said.Step
		} else if json.Unmarshal([]byte(job.Labels["skewlab.end"]), &said) == nil {
			periods[said.Step] = cluster.Period{From: periods[said.Step].From, To: job.Start}
		}
	}
	return periods, last
}

// collect reads the steps since its last call from the event log, and fills in what they showed.
// Waiting says that the driver waits for more.
func (x *execution) collect(app *eventlog.App, ended cluster.Ending, waiting bool) {
	launch, ends := x.launch, stepEnds(app)
	periods, last := stepPeriods(app)
	pauses := sync.OnceValue(func() *gclog.Timeline { return x.readPauses(app) })
	starting, stuck := x.stuckStarting(ended)
	from := x.collected
	x.collected = len(launch.Steps)
	for i := from; i < x.collected; i++ {
		step := launch.Steps[i]
		trial, end, span := x.newTrial(step), ends[i], app.Group(results.StepGroup(i))
		if end != nil {
			x.moved = append(x.moved, end.Moved...)
		}
		// Spark died in this step, or before any, which every arm of the launch is charged with.
		died := end == nil && (i == last || last < 0)
		idle, stalled := stalledFor(span, time.UnixMilli(periods[i].From))
		switch {
		case x.failed[step.Arm]:
			continue
		case end != nil && end.Stalled, died && i == last && stalled && errors.Is(ended.Stopped, runner.ErrBudget):
			trial.Status, trial.Reason = results.Failed, fmt.Sprintf("Spark made no progress: it started no job in %s", idle)
		case died && last < 0 && stuck:
			trial.Status = results.Failed
			trial.Reason = fmt.Sprintf("Spark made no progress in starting: it began no trial in %s", starting)
		case end != nil && end.Timeout, died && errors.Is(ended.Stopped, runner.ErrHung):
			x.timeOut(&trial)
		case ended.Stopped != nil && (end == nil || (i == last && end.Error != "")):
			// A step that fails as Spark is stopped is not the arm's fault.
			if launch.Cut == "" {
				launch.Cut = ended.Stopped.Error()
			}
			continue
		case died:
			trial.Status, trial.Reason = results.Failed, ended.Cause
		case end == nil:
			launch.Cut = "an earlier step ended it"
			continue
		case end.Error != "":
			trial.Status, trial.Reason = results.Failed, end.Error
			if !app.Complete && !waiting || strings.Contains(end.Error, "SparkContext was shut down") {
				trial.Reason = ended.Cause
			}
		case step.Kind == results.CheckStep:
			if end.Checksum.Rows == 0 {
				end.Checksum.EmptiedBy = emptiedBy(span)
			}
			launch.Checks = append(launch.Checks, results.Check{Arm: step.Arm, Checksum: end.Checksum, MS: periods[i].To - end.Started})
			continue
		default:
			x.measure(&trial, step, span, end)
			if runtime, ok := trial.Metrics[metric.RuntimeMS]; ok {
				timed := cluster.Period{From: end.Started, To: end.Started + int64(runtime)}
				ended.AddCost(trial.Metrics, span, timed)
				addLoggedPauses(trial.Metrics, pauses(), timed)
			}
		}
		x.failed[step.Arm] = trial.Status == results.Failed || trial.Status == results.Timeout
		during, begun := periods[i]
		if !begun {
			during = cluster.Period{From: app.Start, To: app.Last}
		}
		x.judge.Rule(&trial, span, during, ended)
		x.ruleOnLoad(&trial, i, app)
		x.add(trial, step, span)
	}
	x.seen.compare(x.plan, launch, launch.Steps[from:])
}

func (x *execution) measure(trial *results.Trial, step results.Step, span *eventlog.App, end *stepEnd) {
	trial.Status, trial.Metrics = results.OK, span.Metrics()
	if step.Kind == results.WarmupStep {
		trial.Status = results.Warmup
	}
	var finished int64
	for _, query := range span.Queries {
		finished = max(finished, query.End)
	}
	for _, job := range span.Jobs {
		finished = max(finished, job.End)
	}
	trial.Metrics[metric.RuntimeMS] = float64(finished - end.Started)
	if x.place.Spec().Local() {
		addPauses(trial.Metrics, end.GCBefore, end.GCAfter)
	}
	i := slices.IndexFunc(span.Problems, func(p eventlog.Problem) bool { return p.Kind != eventlog.CutShort })
	if i >= 0 {
		trial.Status, trial.Reason = results.Disturbed, span.Problems[i].Text
	} else if finished < end.Started {
		trial.Status, trial.Reason, trial.Metrics = results.Disturbed, "the event log lacks its end", map[string]float64{}
	}
}

// stuckStarting gives how long the launch has taken, and whether the budget ended it while Spark should long have
// been up. On a cluster that time may have gone to waiting in a queue.
func (x *execution) stuckStarting(ended cluster.Ending) (time.Duration, bool) {
	took := time.Since(x.started).Round(time.Second)
	here := x.place.Spec().Manager() == spec.ThisMachine
	return took, here && errors.Is(ended.Stopped, runner.ErrBudget) && !x.beganStep.Load() && took >= startingAtBudget
}

// stalledFor gives how long Spark went without starting any job for a step, if that is too long to be planning.
func stalledFor(span *eventlog.App, since time.Time) (time.Duration, bool) {
	idle := time.Since(since).Round(time.Second)
	return idle, len(span.Jobs) == 0 && idle >= idleAtBudget
}

// collector is a reading of one of the JVM's garbage collectors, counted from its start.
type collector struct {
	Name  string  `json:"name"`
	Count float64 `json:"count"`
	MS    float64 `json:"ms"`
}

// Other collectors, such as ZGC, have no minor and major collections to count.
var generations = map[string]string{
	"Copy": metric.MinorGCs, "MarkSweepCompact": metric.MajorGCs,
	"PS Scavenge": metric.MinorGCs, "PS MarkSweep": metric.MajorGCs,
	"ParNew": metric.MinorGCs, "ConcurrentMarkSweep": metric.MajorGCs,
	"G1 Young Generation": metric.MinorGCs, "G1 Old Generation": metric.MajorGCs,
}

// addPauses adds the JVM's own account of a trial, where the driver's JVM ran the tasks.
func addPauses(metrics map[string]float64, before, after []collector) {
	if len(before) != len(after) {
		return
	}
	own := map[string]float64{}
	for i, c := range after {
		if !strings.HasSuffix(c.Name, "Cycles") { // those run beside the tasks, and pause nothing
			own[metric.JVMPauseMS] += c.MS - before[i].MS
		}
		if metric, ok := generations[c.Name]; ok {
			own[metric] += c.Count - before[i].Count
		}
	}
	maps.Copy(metrics, own)
}

// readPauses gives nil unless the launch has a GC log that can be read of each JVM that ran tasks.
func (x *execution) readPauses(app *eventlog.App) *gclog.Timeline {
	folder := os.DirFS(runner.LaunchDir(x.folder, x.launch.Number))
	names, _ := fs.Glob(folder, "gc*.log")
	jvms := slices.DeleteFunc(slices.Clone(app.Executors), func(e *eventlog.Executor) bool { return e.Added == 0 })
	if len(names) == 0 || len(names) < len(jvms) {
		return nil
	}
	all := &gclog.Timeline{}
	for _, name := range names {
		file, err := folder.Open(name)
		if err != nil || errors.Join(all.Add(file), file.Close()) != nil {
			return nil
		}
	}
	return all
}

func addLoggedPauses(metrics map[string]float64, pauses *gclog.Timeline, during cluster.Period) {
	if pauses != nil {
		seen := pauses.Between(during.From, during.To)
		metrics[metric.LongestPauseMS], metrics[metric.FullCollections] = seen.LongestMS, float64(seen.FullCollections)
	}
}
