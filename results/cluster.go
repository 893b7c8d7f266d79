package results

// Application is a cluster's account of one launch. Only YARN gives more than ID and ReadyMS.
type Application struct {
	ID       string `json:"id"`
	Queue    string `json:"queue,omitempty"` // that it really ran in
	State    string `json:"state,omitempty"` // its final one
	QueuedMS int64  `json:"queued_ms"`       // until it had its first container
	ReadyMS  int64  `json:"ready_ms"`        // from its driver's start until its executors were there
	// What it held in all, with its start-up and its application master.
	VcoreSeconds    int64 `json:"vcore_seconds,omitempty"`
	MemoryMBSeconds int64 `json:"memory_mb_seconds,omitempty"`
}

// Tolerance names the tenants that a run has given up waiting for. A trial that runs beside them still counts.
type Tolerance string

// The tolerances, beside none.
const (
	OtherQueues Tolerance = "other_queues"
	AllTenants  Tolerance = "all"
)

// Note is what the run's progress and its reports must say of a tolerance, or "".
func (t Tolerance) Note() string {
	const spread = " Shuffled blocks spread their effect over the arms, and it widens the intervals."
	switch t {
	case OtherQueues:
		return "The cluster was never quiet for long, so trials ran beside the tenants of other queues." + spread
	case AllTenants:
		return "The queue was never quiet for long, so trials ran beside other tenants." + spread
	}
	return ""
}
