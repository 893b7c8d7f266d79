package compare

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"skewlab/results/conditions"
	"skewlab/results/stats"
)

// Side is the logs of the baseline, or of the candidate.
type Side struct {
	Logs   []*Log   `json:"logs"`   // oldest first
	Varies []string `json:"varies"` // Variations, as sentences

	Name       string      `json:"-"`
	Variations []Variation `json:"-"`
	Shared     int         `json:"-"` // the logs that both sides named, which count only for this one
	// The labels of the files that were passed over.
	Unreadable, Copies, EarlierAttempts []string `json:"-"`
}

// Variation is one way in which a side's logs depart from what is typical of them.
type Variation struct {
	conditions.Difference // as the example has it
	Example               *Log
	Count, Of             int // of the logs
}

// Sound gives the logs that can be compared.
func (s *Side) Sound() []*Log {
	return slices.DeleteFunc(slices.Clone(s.Logs), func(l *Log) bool { return l.Fault != nil })
}

// representative gives the logs that describe the side: the sound ones, or else those with events, or else all.
func (s *Side) representative() []*Log {
	for _, logs := range [][]*Log{s.Sound(), slices.DeleteFunc(slices.Clone(s.Logs), (*Log).empty)} {
		if len(logs) > 0 {
			return logs
		}
	}
	return s.Logs
}

// Usual is the representative log whose number of steps is in the middle.
func (s *Side) Usual() *Log {
	bySteps := func(a, b *Log) int { return len(a.work.steps) - len(b.work.steps) }
	logs := slices.SortedStableFunc(slices.Values(s.representative()), bySteps)
	return logs[len(logs)/2]
}

// commonest gives the log whose value most logs have, and the latest of those.
func commonest(logs []*Log, value func(conditions.Conditions) string) conditions.Conditions {
	counts, top := map[string]int{}, 0
	var best conditions.Conditions
	for _, l := range logs {
		v := value(l.conditions)
		counts[v]++
		if counts[v] >= top {
			best, top = l.conditions, counts[v]
		}
	}
	return best
}

func middle[T int | int64](logs []*Log, value func(conditions.Conditions) T) T {
	var values []T
	for _, l := range logs {
		values = append(values, value(l.conditions))
	}
	return stats.Percentile(values, 50)
}

// Typical gives the conditions that most of a side's logs have, with the middle one of each amount.
func (s *Side) Typical() conditions.Conditions {
	logs := s.representative()
	whole := slices.DeleteFunc(slices.Clone(logs), func(l *Log) bool { return l.Damage != "" })
	if len(whole) == 0 {
		whole = logs
	}
	t := conditions.Conditions{
		Settings:     map[string]string{},
		SparkVersion: commonest(logs, func(c conditions.Conditions) string { return c.SparkVersion }).SparkVersion,
		JavaVersion:  commonest(logs, func(c conditions.Conditions) string { return c.JavaVersion }).JavaVersion,
		Plans:        commonest(whole, outlines).Plans,
		Executors:    middle(logs, func(c conditions.Conditions) int { return c.Executors }),
		Cores:        middle(logs, func(c conditions.Conditions) int { return c.Cores }),
		InputRows:    middle(whole, func(c conditions.Conditions) int64 { return c.InputRows }),
		InputBytes:   middle(whole, func(c conditions.Conditions) int64 { return c.InputBytes }),
		Files:        middle(whole, func(c conditions.Conditions) int64 { return c.Files }),
		FileBytes:    middle(whole, func(c conditions.Conditions) int64 { return c.FileBytes }),
	}
	for _, l := range logs {
		maps.Copy(t.Settings, l.conditions.Settings)
	}
	for key := range t.Settings {
		most := commonest(logs, func(c conditions.Conditions) string { return c.Settings[key] })
		if value, set := most.Settings[key]; set {
			t.Settings[key] = value
		} else {
			delete(t.Settings, key)
		}
	}
	return t
}

func outlines(c conditions.Conditions) string {
	var all []string
	for _, plan := range c.Plans {
		all = append(all, fmt.Sprint(plan.Operators))
	}
	slices.Sort(all)
	return fmt.Sprint(slices.Compact(all))
}

// slightInput is the change in input that is usual from one day to the next.
const slightInput = 0.05

// slight says that a difference is one that any two days' runs have, or bears only on what is logged.
func slight(d conditions.Difference) bool {
	if d.Kind == conditions.KindSetting {
		return strings.HasPrefix(d.Key, "spark.eventLog.") || strings.HasPrefix(d.Key, "spark.ui.")
	}
	if d.Kind == conditions.KindInput {
		return !d.Exceeds(slightInput)
	}
	return d.Kind == conditions.KindPlan && d.Key == "arguments"
}

func (s *Side) findVariations(typical conditions.Conditions) {
	logs := s.representative()
	for _, l := range logs {
		skipInput := l.Damage != "" // and after its first measure, since the others go with it
		for _, d := range conditions.Differences(typical, l.conditions) {
			if slight(d) || d.Kind == conditions.KindInput && skipInput {
				continue
			}
			skipInput = skipInput || d.Kind == conditions.KindInput
			known := func(v Variation) bool { return v.Kind == d.Kind && v.Key == d.Key }
			if i := slices.IndexFunc(s.Variations, known); i >= 0 {
				s.Variations[i].Count++
			} else {
				s.Variations = append(s.Variations, Variation{d, l, 1, len(logs)})
			}
		}
	}
}
