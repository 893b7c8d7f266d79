// Package eventlog reads Spark's event logs, in every layout and codec, into one model.
//
// Times are epoch milliseconds, and 0 where the log lacks the event. All text is as the log has
// it, so it may hold secrets and control characters.
package eventlog

// App is one attempt of a Spark application, or a view of one job group in it.
type App struct {
	ID, Attempt, Name         string
	SparkVersion, JavaVersion string
	Start, End                int64
	Last                      int64 // the latest time that the log mentions

	// Complete says that the log runs from the application's start to its end. That does not prove
	// success, and single events may still be damaged or dropped: see Problems.
	Complete bool
	Problems []Problem

	Settings  map[string]string // Spark Properties: only the keys that were set
	Jobs      []*Job            // in the order of their start, like the rest
	Stages    []*Stage          // each attempt that was submitted; skipped stages are not here
	Queries   []*Query
	Executors []*Executor // the driver too, with the ID "driver"

	// OtherAttempts names the earlier attempts in a History Server zip, which were not read.
	OtherAttempts []string

	whole  *App // set in a view
	groups map[string]*App
}

// ProblemKind says in what way a log falls short.
type ProblemKind string

// The kinds of problem.
const (
	CutShort      ProblemKind = "cut_short" // it ends before the application did
	MissingFile   ProblemKind = "missing_file"
	DroppedEvents ProblemKind = "dropped_events"
	Damage        ProblemKind = "damage"
	Compacted     ProblemKind = "compacted"
)

// Problem is a reason why a log's figures may be too low.
type Problem struct {
	Kind ProblemKind `json:"kind"`
	Text string      `json:"text"`
	// Groups lists the job groups that it touches. With none it may touch any.
	Groups []string `json:"-"`
}

// Job is one Spark job.
type Job struct {
	ID          int
	Group       string            // spark.jobGroup.id; for a broadcast, that of its query
	Description string            // spark.job.description
	Labels      map[string]string // the properties whose key starts with "skewlab.", by their whole key
	Query       int64             // its SQL execution, or -1
	Start, End  int64
	Failed      bool
	Error       string
	StageIDs    []int // skipped ones too
}

// Stage is one attempt of a stage.
type Stage struct {
	ID, Attempt  int
	Name         string
	Job          *Job // the job that ran it; nil if the log lacks that job's start
	Parents      []int
	Planned      int // how many tasks it was to run
	Start, End   int64
	Failed       bool
	Error        string
	Scopes       []string          // the operations of its RDDs, such as "Exchange"
	Caches       []Cache           // its RDDs that are to be kept
	LastRDD      int               // the one that its tasks compute
	Accumulators []int64           // sorted; those of SQL metrics tie it to plan nodes
	Tasks        []Task            // one for each TaskEnd event
	Peaks        map[*Executor]JVM // only with spark.eventLog.logStageExecutorMetrics

	group                string
	submitted, completed bool
	started              int // TaskStart events
}

// Cache is an RDD that was asked to be kept.
type Cache struct {
	ID, Partitions int
	Name, CallSite string
	OnDisk         bool
}

// Task is the end of one attempt of a task.
type Task struct {
	ID             int64
	Index, Attempt int32
	Start, End     int64
	Executor       *Executor
	Failure        *Failure // nil if it succeeded
	Locality       Locality
	Speculative    bool

	RunMS, GCMS, FetchWaitMS                          int64
	DeserializeMS, SerializeResultMS, GettingResultMS int64
	CPUNS                                             int64

	InputBytes, InputRows             int64
	ShuffleReadBytes, ShuffleReadRows int64
	RemoteReadBytes                   int64 // the part of the shuffle that came from other executors
	ShuffleWriteBytes                 int64
	MemorySpillBytes, DiskSpillBytes  int64
	PeakHeapBytes                     int64 // of its JVM while it ran; 0 if no sample fell in that time
	PeakResidentBytes                 int64 // likewise

	Rows []Update // what it added to each `number of output rows` metric
	// Reads is what it added to each exchange's `records read`, `local bytes read` and `remote bytes
	// read`, which tell a join's sides apart. It is kept only for tasks of half a second or more.
	Reads []Update
}

// Update is an amount added to the SQL metric with that ID.
type Update struct{ ID, Value int64 }

// Locality says how near a task ran to its data.
type Locality uint8

// The localities, nearest first.
const (
	ProcessLocal Locality = iota
	NodeLocal
	NoPreference
	RackLocal
	Anywhere
)

// Failure says why a task did not succeed.
type Failure struct {
	Reason string // Spark's word: ExceptionFailure, FetchFailed, ExecutorLostFailure, TaskKilled, Resubmitted...
	Class  string // of the exception
	Text   string
	Cause  string // the innermost exception, if there was one within it
	Source string // the executor that was lost, or could not be fetched from
	// Excused says of a lost executor that Spark does not hold the application to blame: `Exit Caused By App` is false.
	Excused bool
}

// Executor is one JVM of the application.
type Executor struct {
	ID, Host        string
	Cores           int
	Added, Removed  int64 // Added is 0 for a driver that is not also the executor
	RemovedReason   string
	Excused, Blamed bool // a task that was lost with it has Failure.Excused, or lacks it
	Peak            JVM
}

// driverID is the driver's ID among the executors.
const driverID = "driver"

// JVM holds the highest samples of one JVM's metrics. Zero means that none was taken.
// The GC counters run from the JVM's start.
type JVM struct {
	HeapBytes                                int64
	ResidentBytes                            int64 // with its Python workers; needs spark.executor.processTreeMetrics.enabled
	MinorGCs, MinorGCMS, MajorGCs, MajorGCMS int64
}

// Query is one SQL execution.
type Query struct {
	ID          int64
	Root        int64 // the execution that it is part of, or else its own ID
	Group       string
	Description string
	Start, End  int64
	Error       string
	Settings    map[string]string // the session's overrides
	Plan        *PlanNode         // the last one logged, which is the final one once the query has ended
}

// PlanNode is one operator of a physical plan.
type PlanNode struct {
	Name     string            // SortMergeJoin(skew=true)
	Text     string            // the operator with its arguments
	Metadata map[string]string // of a scan: Location, PushedFilters...
	Metrics  []Metric
	Children []*PlanNode
}

// The names of the SQL metrics that count an operator's rows, and the size of a scan's files.
const (
	OutputRows = "number of output rows"
	FileBytes  = "size of files read"
)

// Metric is one SQL metric of a plan node.
type Metric struct {
	ID    int64 // its accumulator
	Name  string
	Value int64
	Known bool // whether the log has a value
}
