package compare

import (
	"cmp"
	"maps"
	"math"
)

// Part is one use of time, as a mean over each side's logs.
type Part struct {
	Kind        string  `json:"kind"` // stage, query, startup, waiting or driver
	Name        string  `json:"name"` // in words
	BaselineMS  float64 `json:"baseline_ms"`
	CandidateMS float64 `json:"candidate_ms"`
	DiffMS      float64 `json:"diff_ms"`
	// The ids of the longest stage or query on each side, where that side has one.
	BaselineID  *int     `json:"baseline_id,omitempty"`
	CandidateID *int     `json:"candidate_id,omitempty"`
	Details     []string `json:"details,omitempty"` // what else changed in it, in words

	Baseline, Candidate *Load `json:"-"` // of a stage or a query, where that side has it
	InQueries           bool  `json:"-"` // tells the driver's two parts apart
}

func newPart(kind string, baseline, candidate float64) Part {
	baseline, candidate = math.Round(baseline), math.Round(candidate)
	return Part{Kind: kind, BaselineMS: baseline, CandidateMS: candidate, DiffMS: candidate - baseline}
}

// meanWork averages the times of some logs. Unlike medians, means add up to the whole.
func meanWork(logs []*Log) work {
	mean, share := work{}, 1/float64(len(logs))
	var stages, queries []loads
	for _, l := range logs {
		w := l.work
		mean.elapsed += share * w.elapsed
		mean.startup += share * w.startup
		mean.waiting += share * w.waiting
		mean.inQueries += share * w.inQueries
		mean.outside += share * w.outside
		stages, queries = append(stages, w.stages), append(queries, w.queries)
	}
	mean.stages, mean.queries = meanLoads(stages), meanLoads(queries)
	return mean
}

func meanLoads(logs []loads) loads {
	mean, share, longest := loads{}, 1/float64(len(logs)), map[loadKey]float64{}
	for _, all := range logs {
		for key, l := range all {
			mean.add(key, l, share)
			mean[key].seen += share
			longest[key] += share * l.LongestTaskMS
		}
	}
	for key, l := range mean {
		l.LongestTaskMS = longest[key] / l.seen
	}
	return mean
}

// timeParts divides both sides' elapsed time alike. The parts have no order.
func timeParts(b, c work) []Part {
	inQueries := newPart("driver", b.inQueries, c.inQueries)
	inQueries.InQueries = true
	parts := []Part{
		newPart("startup", b.startup, c.startup), newPart("waiting", b.waiting, c.waiting),
		inQueries, newPart("driver", b.outside, c.outside),
	}
	return append(parts, match("stage", b.stages, c.stages,
		func(k loadKey) loadKey { return k },
		func(k loadKey) loadKey { return loadKey{step{key: k.key}, k.operators} },
		func(k loadKey) loadKey { return loadKey{operators: k.operators} },
		func(k loadKey) loadKey { return loadKey{key: k.key} }, // what a new plan left over
	)...)
}

func queryParts(b, c work) []Part {
	return match("query", b.queries, c.queries,
		func(k loadKey) loadKey { return k },
		func(k loadKey) loadKey { return loadKey{key: k.key} },
	)
}

// match pairs the loads of two sides in rounds, each of which keeps less of a key. What only some of
// a side's logs have waits for the last round: paired early, its mean would be too low.
func match(kind string, baseline, candidate loads, rounds ...func(loadKey) loadKey) []Part {
	const everyLog = 0.99999
	parts, rest := []Part{}, [2]loads{maps.Clone(baseline), maps.Clone(candidate)}
	for round, loosen := range rounds {
		groups := [2]loads{{}, {}}
		for side, all := range rest {
			for key, l := range all {
				groups[side].add(loosen(key), l, 1)
			}
		}
		paired := map[loadKey]bool{}
		for key, b := range groups[0] {
			if c := groups[1][key]; c != nil && (min(b.seen, c.seen) > everyLog || round == len(rounds)-1) {
				parts, paired[key] = append(parts, loadPart(kind, b, c)), true
			}
		}
		for _, all := range rest {
			maps.DeleteFunc(all, func(key loadKey, _ *Load) bool { return paired[loosen(key)] })
		}
	}
	for _, b := range rest[0] {
		parts = append(parts, loadPart(kind, b, nil))
	}
	for _, c := range rest[1] {
		parts = append(parts, loadPart(kind, nil, c))
	}
	return parts
}

// loadPart sets two loads side by side. One may be nil.
func loadPart(kind string, b, c *Load) Part {
	p := newPart(kind, cmp.Or(b, &Load{}).MS, cmp.Or(c, &Load{}).MS)
	if b != nil {
		p.Baseline, p.BaselineID = b, &b.ID
	}
	if c != nil {
		p.Candidate, p.CandidateID = c, &c.ID
	}
	return p
}
