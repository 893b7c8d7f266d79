package spec

import "skewlab/internal/input"

const (
	maxArms      = 1000 // far past what any budget could settle
	maxAcross    = 100
	maxPlanBytes = 32 << 20
)

// Quota counts the bytes that reading or planning an experiment works through.
// Arms multiply them, so a small file could otherwise take minutes.
type Quota struct{ spent int }

// Spend refuses, at a place in the file, the bytes that pass the limit.
func (q *Quota) Spend(bytes int, at *input.Node) error {
	q.spent += bytes
	if q.spent > maxPlanBytes {
		return at.Errorf("the SQL, variables and datasets of all arms come to over %d MiB; split the experiment",
			maxPlanBytes>>20)
	}
	return nil
}
