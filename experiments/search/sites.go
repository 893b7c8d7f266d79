package search

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"skewlab/experiments/cure"
	"skewlab/internal/sparkconf"
	"skewlab/results/diagnose"
	"skewlab/results/tuning"
)

const spreadNullKeys = "spark.sql.shuffle.spreadNullJoinKeys.enabled"

// cureSite offers the cures for one join, aggregate or write.
func (s *search) cureSite(site cure.Site) {
	stage, cause := s.stageOf(site), s.causeOf(site)
	switch {
	case site.Kind == "write":
		if s.writesUnevenly() {
			s.splice(site, tuning.Rebalance, cure.Rebalance)
		}
		return
	case !s.shuffles(site) || stage.Tasks > 0 && s.share(stage) < leastShare:
		return
	case site.Kind == "aggregate":
		if s.isHot(site) {
			s.splice(site, tuning.Salt, cure.Cure{Salt: s.saltFactor(site)})
		}
		return
	}
	if !s.isHot(site) && s.share(stage) < evenShare {
		return
	}
	size, broadcasts := site.BroadcastBytes(), false
	if fits := site.Type != "full" && size > 0 && size <= s.mostBroadcast(); fits && s.SQL == "" {
		s.raiseBroadcastThreshold(cause, size)
	} else if fits {
		broadcasts = s.splice(site, tuning.Broadcast, cure.Broadcast)
	}
	if !s.isHot(site) {
		return
	}
	s.splitByAQE(site, stage)
	if _, key := site.Heaviest(); key.Null && s.conf.Since(4, 3) {
		s.set("spread-nulls", cause, "null keys are spread over the partitions", map[string]string{spreadNullKeys: "true"})
	} else if key.Null {
		s.splice(site, tuning.SpreadNulls, cure.SpreadNulls)
	}
	s.splice(site, tuning.Salt, cure.Cure{Salt: s.saltFactor(site)})
	if !broadcasts { // else these would only come near to what the hint does
		s.splice(site, tuning.Salt, cure.Cure{Salt: 4 * s.saltFactor(site)})
		s.splice(site, tuning.Isolate, cure.Isolate)
	}
}

func (s *search) causeOf(site cure.Site) string {
	if s.SQL == "" {
		return site.PlanKeys
	}
	return fmt.Sprint(site.Kind, " ", s.line(site))
}

// splice offers a cure in the user's SQL, or notes why it cannot be written.
func (s *search) splice(site cure.Site, kind tuning.Kind, c cure.Cure) (offered bool) {
	if s.SQL == "" {
		return false
	}
	change := tuning.Change{Kind: kind, Line: s.line(site), Salt: c.Salt}
	sql, err := c.Splice(s.SQL, site, s.Except)
	if err != nil {
		if refusal := (tuning.Refusal{Line: change.Line, Why: err.Error()}); !slices.Contains(s.evidence.Refused, refusal) {
			s.evidence.Refused = append(s.evidence.Refused, refusal)
		}
		return false
	}
	change.Name = fmt.Sprintf("%s-line-%d", kind, change.Line)
	if kind == tuning.Salt {
		change.Name = fmt.Sprintf("salt-%d-line-%d", c.Salt, change.Line)
	}
	s.add(Candidate{change, s.causeOf(site), Job{sql, s.Conf}})
	return true
}

// saltFactor cuts the hot key into pieces of at most a quarter of one core's fair share.
func (s *search) saltFactor(site cure.Site) int {
	pieces := max(4*site.Share()*float64(s.evidence.Cores), 4)
	return min(1<<int(math.Ceil(math.Log2(pieces))), 2048)
}

// mostBroadcast leaves room for the hash table, which takes several times the bytes of its rows.
func (s *search) mostBroadcast() int64 {
	heap := s.conf.Memory(sparkconf.DriverMemory)
	if !s.isLocal() {
		heap = min(heap, s.conf.Memory(sparkconf.ExecutorMemory))
	}
	return min(heap/8, 512<<20)
}

func (s *search) isLocal() bool { return sparkconf.IsLocal(s.conf.Text(sparkconf.Master)) }

func (s *search) raiseBroadcastThreshold(cause string, size int64) {
	if 2*size > s.conf.Bytes(sparkconf.BroadcastThreshold) {
		s.set("broadcast", cause, "", map[string]string{sparkconf.BroadcastThreshold: sparkconf.FormatSize(2 * size)})
	}
}

const aqeName, aqeWhy = "aqe-skew-join", "AQE splits a hot partition of the size that this data has"

// splitByAQE takes the settings of the finding for that stage. A short stage has none, so its sizes are estimated.
func (s *search) splitByAQE(site cure.Site, stage diagnose.StageTime) {
	side, key := site.Heaviest()
	for _, f := range s.diagnosis.Findings {
		if f.Kind == diagnose.KeySkew && shufflesIn(site, f.Stage.Operators) {
			s.set(aqeName, s.causeOf(site), aqeWhy, asMap(f.Settings))
			return
		}
	}
	if shape := (diagnose.Shape{JoinType: site.Type, HotRight: side == 1}); !shape.CanSplit() || stage.ShuffleBytes == 0 {
		return
	}
	// The rows of one key compress better than the others.
	hot := int64(float64(stage.ShuffleBytes) * float64(key.Rows) / float64(site.Sides[0].Counts.Rows+site.Sides[1].Counts.Rows) / 2)
	settings := map[string]string{}
	for key, size := range map[string]int64{sparkconf.SkewThreshold: hot / 2, sparkconf.AdvisorySize: hot / 4} {
		if size < s.conf.Bytes(key) {
			settings[key] = sparkconf.FormatSize(size)
		}
	}
	for _, key := range []string{sparkconf.Adaptive, sparkconf.SkewJoin} {
		if !s.conf.Bool(key) {
			settings[key] = "true"
		}
	}
	s.set(aqeName, s.causeOf(site), aqeWhy, settings)
}

// writesUnevenly finds many small files in each partition, or a write that waits for one task.
func (s *search) writesUnevenly() bool {
	for _, query := range s.Log.Queries {
		for node := range query.Plan.All() {
			values := map[string]int64{}
			for _, m := range node.Metrics {
				values[m.Name] = m.Value
			}
			files := values["number of written files"]
			if files >= 20 && files >= 2*values["number of dynamic part"] && values["written output"]/files < 16<<20 {
				return true
			}
		}
	}
	return slices.ContainsFunc(s.diagnosis.Findings, func(f *diagnose.Finding) bool {
		return f.Tail != nil && f.Kind != diagnose.Straggler && strings.Contains(f.Stage.Operators, "Write")
	})
}
