package nodes

import (
	"cmp"
	"maps"
	"slices"

	"skewlab/internal/lists"
	"skewlab/results/eventlog"
	"skewlab/results/stats"
)

// Resource is what a stage can wait for.
type Resource string

// The resources, and the answer where none is shown.
const (
	ForCPU     Resource = "cpu"
	ForDisk    Resource = "disk"
	ForNetwork Resource = "network"
	ForMemory  Resource = "memory"
	Unknown    Resource = "unknown"
)

// Cause says how a stage waited for its resource, or why that is unknown.
type Cause string

// The causes.
const (
	Computing   Cause = "computing"
	BusyCores   Cause = "busy_cores"
	Collecting  Cause = "gc"
	Paging      Cause = "paging"
	BusyDisk    Cause = "busy_disk"
	FullLink    Cause = "full_link"
	Fetching    Cause = "fetching" // shuffle blocks, from hosts that were short of nothing
	TooShort    Cause = "too_short"
	NoReadings  Cause = "no_readings"
	NoCPUTime   Cause = "no_cpu_time" // in the log
	Unexplained Cause = "unexplained"
)

var resources = map[Cause]Resource{
	Computing: ForCPU, BusyCores: ForCPU, Collecting: ForMemory, Paging: ForMemory,
	BusyDisk: ForDisk, FullLink: ForNetwork, Fetching: ForNetwork,
}

const (
	// most is the share of a stage's time that the readings must cover, and that a resource must hold.
	most = 0.5
	// leastBytesPerMS of being blocked must a stage move, for a disk or a link to be what blocked it.
	leastBytesPerMS = 256
	// mostQueueing is how many times its own CPU time a task may have waited for a core. Beyond that it slept.
	mostQueueing = 3
)

// Wait is what one stage waited for.
type Wait struct {
	Stage     int      `json:"stage"`
	Attempt   int      `json:"attempt"`
	Operators string   `json:"operators"`
	TookMS    int64    `json:"took_ms"`
	Resource  Resource `json:"resource"`
	Cause     Cause    `json:"cause"`
	Tasks     Split    `json:"tasks"` // shares of the stage's time
	// Hosts are those that showed the cause, the weightiest first. Levels is their mean, or with none that of all.
	Hosts   []string `json:"hosts,omitempty"`
	Levels  Levels   `json:"levels"`
	EveryMS int64    `json:"reading_ms"` // how long a reading is
}

// stay is a stage's time on one host. Its figures are shares of the whole stage's time.
type stay struct {
	Split
	host           string
	share, covered float64
	readings       []Reading // that lie within the stage
	weights        []float64 // of each, by the tasks that ran during it
}

// account gathers the shares of a stage's time by their cause.
type account struct {
	shares map[Cause]float64
	hosts  map[Cause][]string
	levels map[Cause]mean
}

func (a account) charge(cause Cause, share float64, host string, levels Levels) {
	if a.hosts[cause] == nil {
		a.levels[cause] = newMean()
	}
	a.shares[cause] += share
	a.levels[cause].add(levels, share)
	if !slices.Contains(a.hosts[cause], host) {
		a.hosts[cause] = append(a.hosts[cause], host)
	}
}

func waitOf(app *eventlog.App, stage *eventlog.Stage, readings *Readings) Wait {
	span, tasks := SpanOf(stage), ran(stage)
	w := Wait{Stage: stage.ID, Attempt: stage.Attempt, TookMS: span.To - span.From, Resource: Unknown}
	a := account{map[Cause]float64{}, map[Cause][]string{}, map[Cause]mean{}}
	all, covered, movesData := newMean(), 0.0, movesData(tasks)
	var lengths []int64
	for _, s := range staysOf(tasks, span, readings, gcPauses(app)) {
		w.Tasks.add(s.Split, 1)
		levels := s.levels()
		all.add(levels, s.share)
		covered += s.covered
		if cause, share := s.explain(levels, movesData, runsPython(stage)); share > 0 {
			a.charge(cause, share, s.host, levels)
		}
		for _, r := range readings.Of(s.host).During(span.From, span.To) {
			lengths = append(lengths, r.To-r.From)
		}
	}
	w.Levels, w.EveryMS = all.levels(), stats.Percentile(lengths, 50)
	switch {
	case w.TookMS < w.EveryMS, covered < most && w.TookMS < 3*w.EveryMS:
		w.Cause, w.Levels = TooShort, nil
	case covered < most:
		w.Cause, w.Levels = NoReadings, nil
	case !slices.ContainsFunc(tasks, func(t *eventlog.Task) bool { return t.CPUNS > 0 }):
		w.Cause = NoCPUTime
	default:
		a.shares[Computing], a.shares[Collecting] = w.Tasks.CPU, w.Tasks.GC
		a.chargeFetches(w.Tasks.Fetch, HostsOf(app), span, readings)
		w.Resource, w.Cause = a.verdict()
		if w.Hosts = a.hosts[w.Cause]; w.Hosts != nil {
			w.Levels = a.levels[w.Cause].levels()
		}
	}
	return w
}

// staysOf divides a stage among its hosts, the one with most of its time first.
func staysOf(tasks []*eventlog.Task, span Span, readings *Readings, gcPauses bool) []*stay {
	stays := map[string]*stay{}
	for i, share := range wallShares(tasks) {
		t := tasks[i]
		s := stays[t.Executor.Host]
		if s == nil {
			s = &stay{host: t.Executor.Host, readings: within(readings.Of(t.Executor.Host), span)}
			s.weights, stays[s.host] = make([]float64, len(s.readings)), s
		}
		s.add(splitOf(t, gcPauses), share)
		s.share += share
		first, _ := slices.BinarySearchFunc(s.readings, t.Start, func(r Reading, at int64) int { return cmp.Compare(r.To, at) })
		for j := first; j < len(s.readings) && s.readings[j].From < t.End; j++ {
			weight := share * s.readings[j].Overlap(t.Start, t.End) / float64(t.End-t.Start)
			s.weights[j], s.covered = s.weights[j]+weight, s.covered+weight
		}
	}
	return slices.SortedFunc(maps.Values(stays), func(a, b *stay) int {
		return cmp.Or(cmp.Compare(b.share, a.share), cmp.Compare(a.host, b.host))
	})
}

// within leaves out a reading that tells much of the time before or after a span.
func within(host *Host, span Span) []Reading {
	return slices.DeleteFunc(slices.Clone(host.During(span.From, span.To)), func(r Reading) bool {
		return r.Overlap(span.From, span.To) < 0.75*float64(r.To-r.From)
	})
}

func (s *stay) levels() Levels {
	m := newMean()
	for i, r := range s.readings {
		m.add(r.Levels, s.weights[i])
	}
	return m.levels()
}

// explain finds what blocked the tasks on a host. Where it was short of two things, either may be another's doing.
func (s *stay) explain(levels Levels, movesData, python bool) (Cause, float64) {
	pressures := levels.pressures()
	if !movesData {
		delete(pressures, BusyDisk)
		delete(pressures, FullLink)
	}
	if len(pressures) != 1 {
		return "", 0
	}
	cause := slices.Collect(maps.Keys(pressures))[0]
	share := min(s.Blocked, pressures[cause]*s.share)
	if cause == BusyCores && !python { // a Python worker's CPU time is not in the log
		share = min(share, mostQueueing*s.CPU)
	}
	return cause, share
}

// chargeFetches looks at all hosts, since any of them may have served the blocks.
func (a account) chargeFetches(share float64, hosts []string, span Span, readings *Readings) {
	if share == 0 {
		return
	}
	short, levels, calm := map[Cause][]string{}, map[string]Levels{}, 0
	for _, host := range hosts {
		m := newMean()
		for _, r := range within(readings.Of(host), span) {
			m.add(r.Levels, float64(r.To-r.From))
		}
		levels[host] = m.levels()
		pressures := levels[host].pressures()
		for cause := range pressures {
			short[cause] = append(short[cause], host)
		}
		if _, known := levels[host][Disk]; known && len(pressures) == 0 {
			calm++
		}
	}
	cause := BusyDisk
	switch {
	case calm == len(hosts) && calm > 1:
		a.shares[Fetching] = share
		return
	case short[FullLink] != nil && short[BusyDisk] == nil && short[Paging] == nil:
		cause = FullLink
	case short[FullLink] != nil || 2*len(short[BusyDisk]) <= len(hosts): // among many hosts, some disk is always busy
		return
	}
	for _, host := range short[cause] {
		a.charge(cause, share/float64(len(short[cause])), host, levels[host])
	}
}

// verdict names the resource that holds most of the time, and the largest cause within it.
func (a account) verdict() (Resource, Cause) {
	causes := slices.SortedFunc(maps.Keys(a.shares), func(x, y Cause) int {
		return cmp.Or(cmp.Compare(a.shares[y], a.shares[x]), cmp.Compare(x, y))
	})
	totals := map[Resource]float64{}
	for _, cause := range causes {
		totals[resources[cause]] += a.shares[cause]
	}
	for _, cause := range causes {
		if totals[resources[cause]] > most {
			return resources[cause], cause
		}
	}
	return Unknown, Unexplained
}

func movesData(tasks []*eventlog.Task) bool {
	var bytes, blockedMS int64
	for _, t := range tasks {
		bytes += t.InputBytes + t.ShuffleReadBytes + t.ShuffleWriteBytes + t.DiskSpillBytes
		blockedMS += max(t.RunMS-t.CPUNS/1e6, 0)
	}
	return bytes >= leastBytesPerMS*blockedMS
}

func runsPython(stage *eventlog.Stage) bool {
	return slices.ContainsFunc(stage.Scopes, func(scope string) bool { return lists.AnyIn(scope, "Python", "Pandas", "InArrow") })
}
