package verdict

import (
	"cmp"
	"slices"

	"skewlab/results"
	"skewlab/results/checksum"
	"skewlab/results/metric"
)

// study is a run, sorted by arm.
type study struct {
	run       *results.Run
	arms      []record
	objective string
	alpha     float64
}

// record is what was observed of one arm.
type record struct {
	baseline  int // index of its cell's baseline, or -1
	launches  []*launchTrials
	byLaunch  map[int]*launchTrials
	units     []unit // beside its baseline
	looks     []look
	objective judgement // at its last look
	checksums []checksum.Checksum
	reference *checksum.Reference // of a baseline
	result    *checksum.Outcome   // nil if its result is not compared
	problems  []Note
	notes     []Note
	unchecked bool // its result has yet to be compared
	setAside  bool // it fell behind another arm
	ahead     bool // it left the baseline behind in a race
}

// launchTrials is one arm's trials in one launch.
type launchTrials struct {
	launch      int
	warmups, ok []*results.Trial
	luck        float64 // the launch's
	checked     bool    // a check came before them, and warmed the JVM too
}

// warmth is the number of executions that came before the counted ones.
func (in *launchTrials) warmth() int {
	if in.checked {
		return len(in.warmups) + 1
	}
	return len(in.warmups)
}

func newStudy(run *results.Run) *study {
	s := &study{
		run:       run,
		arms:      make([]record, len(run.Arms)),
		objective: cmp.Or(run.Measure.Objective, metric.RuntimeMS),
		alpha:     cmp.Or(run.Measure.Alpha, results.DefaultAlpha),
	}
	index := results.IndexArms(run.Arms)
	for i, arm := range run.Arms {
		s.arms[i] = record{baseline: index.Find(results.Baseline, arm.Cell), byLaunch: map[int]*launchTrials{}}
	}
	for i := range run.Trials {
		if arm := index.Find(run.Trials[i].Arm, run.Trials[i].Cell); arm >= 0 {
			s.arms[arm].add(&run.Trials[i])
		}
	}
	for _, launch := range run.Launches {
		s.noteLaunch(launch)
		for _, l := range launch.Looks {
			if l.Arm >= 0 && l.Arm < len(s.arms) && l.Share > 0 && l.Share <= 1 && l.Among > 0 {
				s.arms[l.Arm].looks = append(s.arms[l.Arm].looks, look{launch.Number, l.Share, l.Among})
			}
		}
	}
	s.validate()
	s.replayObjective()
	s.screen()
	return s
}

// noteLaunch tells each arm's trials what they need to know of their launch.
func (s *study) noteLaunch(launch results.Launch) {
	for arm, r := range s.arms {
		if in := r.byLaunch[launch.Number]; in != nil {
			first := slices.IndexFunc(launch.Steps, func(step results.Step) bool { return step.Arm == arm })
			in.luck, in.checked = launch.Luck, first >= 0 && launch.Steps[first].Kind == results.CheckStep
		}
	}
}

func (r *record) add(t *results.Trial) {
	if t.Status != results.OK && t.Status != results.Warmup {
		r.addFault(t)
		return
	}
	in := r.byLaunch[t.Launch]
	if in == nil {
		in = &launchTrials{launch: t.Launch}
		r.byLaunch[t.Launch], r.launches = in, append(r.launches, in)
	}
	if t.Status == results.OK {
		in.ok = append(in.ok, t)
	} else {
		in.warmups = append(in.warmups, t)
	}
}

// imported says that the trials were made elsewhere, so that no look was taken while they ran.
func (s *study) imported() bool { return len(s.run.Launches) == 0 && len(s.run.Trials) > 0 }

func (s *study) isBaseline(arm int) bool { return s.arms[arm].baseline == arm }

func (s *study) valid(arm int) bool { return len(s.arms[arm].problems) == 0 }

// unit is one independent observation: the blocks that two arms share in one launch, or in one
// launch of each.
type unit struct {
	arm, base *launchTrials
	pairs     []pair
}

type pair struct{ arm, base *results.Trial }

// launch is the launch that completed the unit.
func (u unit) launch() int { return max(u.arm.launch, u.base.launch) }

func (u unit) warmups() int { return min(u.arm.warmth(), u.base.warmth()) }

// byBlocks says that a series takes its error from its blocks, and not from its launches alone.
func byBlocks(series []unit) bool { return len(series) > 0 && series[len(series)-1].arm.luck > 0 }

// units pairs the trials of two arms by block.
func (s *study) units(arm, base int) []unit {
	var units []unit
	var byBlock map[int]*results.Trial
	other := &s.arms[base]
	for _, in := range s.arms[arm].launches {
		beside := other.byLaunch[in.launch]
		for i, t := range in.ok {
			var partner *results.Trial
			if beside != nil && i < len(beside.ok) && beside.ok[i].Block == t.Block {
				partner = beside.ok[i]
			} else {
				if byBlock == nil {
					byBlock = other.byBlock()
				}
				partner = byBlock[t.Block]
				if partner == nil {
					continue
				}
			}
			// Pairs that share a launch on either side are not independent.
			n := len(units)
			if n == 0 || units[n-1].arm != in && units[n-1].base.launch != partner.Launch {
				units = append(units, unit{in, other.byLaunch[partner.Launch], make([]pair, 0, len(in.ok))})
			}
			last := &units[len(units)-1]
			last.pairs = append(last.pairs, pair{t, partner})
		}
	}
	return units
}

func (r *record) byBlock() map[int]*results.Trial {
	trials := map[int]*results.Trial{}
	for _, in := range r.launches {
		for _, t := range in.ok {
			trials[t.Block] = t
		}
	}
	return trials
}

// seriesStart is where the last units with equally many warm-ups begin. Earlier ones measured a
// colder JVM, which is another quantity.
func seriesStart(units []unit) int {
	start := len(units)
	for start > 0 && units[start-1].warmups() == units[len(units)-1].warmups() {
		start--
	}
	return start
}
