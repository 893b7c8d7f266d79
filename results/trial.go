package results

// Status says how a trial ended. Only OK is counted.
type Status string

// The statuses of a trial.
const (
	OK        Status = "ok"
	Warmup    Status = "warmup"
	Failed    Status = "failed"
	Timeout   Status = "timeout"
	Disturbed Status = "disturbed"
)

// Trial is one execution of one arm: a line of trials.jsonl.
type Trial struct {
	Arm     string             `json:"arm"`
	Cell    Cell               `json:"cell,omitempty"`
	Launch  int                `json:"launch"`
	Block   int                `json:"block"`
	Status  Status             `json:"status"`
	Reason  string             `json:"reason,omitempty"` // Spark's own, for a trial that did not succeed
	Metrics map[string]float64 `json:"metrics"`          // by the names in package metric
}
