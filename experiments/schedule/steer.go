package schedule

import (
	"slices"

	"skewlab/results"
	"skewlab/results/verdict"
)

const (
	mostBlocks = 24
	// endMS is the time that a launch keeps to stop in good order.
	endMS = 1500
	// A launch ends once it has lost this many trials in a row to disturbance, and this much time.
	mostLost, mostLostMS = 4, 120_000
)

// More gives the next steps of a steered launch, or none if it is to end. That launch is the run's last,
// with the steps, trials, checks and time that it has had so far. Standings are the run's.
func More(run *results.Run, standings []verdict.Standing) []results.Step {
	s := stateOf(run, standings)
	launch := &run.Launches[len(run.Launches)-1]
	first := len(run.Trials)
	for first > 0 && run.Trials[first-1].Launch == launch.Number {
		first--
	}
	steps := s.turn(launch, run.Trials[first:], s.lastBlock()+1)
	if slack*s.clock.steps(steps)+endMS > s.left {
		return nil
	}
	return steps
}

// turn gives what a steered launch does next: checks, then warm-ups, then blocks. Block is the next one's number.
func (s *state) turn(launch *results.Launch, trials []results.Trial, block int) []results.Step {
	course := launch.Course
	arms := s.running(launch)
	// A baseline's checksums say how its arms' must be taken.
	isArm := func(arm int) bool { return s.arms[arm].Baseline != arm }
	for _, some := range [][]int{slices.DeleteFunc(slices.Clone(course.Arms), isArm), s.shuffled(arms, block)} {
		if due := s.checks(some); len(due) > 0 {
			return due
		}
	}
	if course.Blocks == 0 || s.cold || len(arms) == 0 {
		return nil
	}
	done := tally(launch.Steps, len(s.arms))
	var steps []results.Step
	// Where arms may drop out or the launch may end early, each round is a turn of its own.
	enough := func() bool { return len(steps) > 0 && course.UntilAnswered }
	for !enough() {
		cold := slices.DeleteFunc(slices.Clone(arms), func(arm int) bool { return done[arm].warmth() >= course.Warmups })
		if len(cold) == 0 {
			break
		}
		steps, block = append(steps, s.block(cold, results.WarmupStep, block)...), block+len(s.baselines)
		for _, arm := range cold {
			done[arm].warmups++
		}
	}
	if lost, giveUp := s.disturbedSteps(trials, arms); giveUp || len(lost) > 0 {
		return lost
	}
	blocks := done[arms[0]].blocks
	for ; !enough() && (blocks < course.Blocks || course.UntilAnswered && s.worthABlock(arms, blocks)); blocks++ {
		steps, block = append(steps, s.block(arms, results.MeasureStep, block)...), block+len(s.baselines)
	}
	return steps
}

// running lists the arms that a launch goes on with, and their baselines. One that has missed a round
// stays out, since its baseline is warmer by now.
func (s *state) running(launch *results.Launch) []int {
	course, done := launch.Course, tally(launch.Steps, len(s.arms))
	var arms []int
	for _, arm := range course.Arms {
		st := s.arms[arm]
		answered := course.UntilAnswered && (st.Settled || st.SetAside || st.Ahead)
		missed := done[arm].blocks < done[st.Baseline].blocks
		if st.Valid && !answered && !missed && (st.Baseline != arm || len(course.Arms) == 1) {
			arms = append(arms, arm)
			if slices.Contains(course.Arms, st.Baseline) {
				arms = append(arms, st.Baseline)
			}
		}
	}
	slices.Sort(arms)
	return slices.Compact(arms)
}

// count is how often a launch has run an arm.
type count struct{ checks, warmups, blocks int }

func (c count) warmth() int { return min(c.checks, 1) + c.warmups }

func tally(steps []results.Step, arms int) []count {
	done, last := make([]count, arms), make([]int, arms)
	for _, step := range steps {
		switch c := &done[step.Arm]; {
		case step.Kind == results.CheckStep:
			c.checks++
		case step.Kind == results.WarmupStep:
			c.warmups++
		case step.Block > last[step.Arm]: // else it repeats a trial
			c.blocks, last[step.Arm] = c.blocks+1, step.Block
		}
	}
	return done
}

// disturbedSteps gives the trials that must be repeated for their blocks to count.
func (s *state) disturbedSteps(trials []results.Trial, arms []int) (lost []results.Step, giveUp bool) {
	index := results.IndexArms(s.run.Arms)
	inARow, ms := 0, 0.0
	for _, t := range trials {
		step := results.Step{Kind: results.MeasureStep, Arm: index.Find(t.Arm, t.Cell), Block: t.Block}
		lost = slices.DeleteFunc(lost, func(other results.Step) bool { return other == step })
		if t.Status != results.Disturbed {
			inARow, ms = 0, 0
		} else if slices.Contains(arms, step.Arm) {
			lost, inARow, ms = append(lost, step), inARow+1, ms+s.clock.step(step.Arm, step.Kind)
		}
	}
	if inARow >= mostLost && ms >= mostLostMS {
		return nil, true
	}
	return lost, false
}

// worthABlock reports whether another block would tell more of some arm than the same time in another launch.
func (s *state) worthABlock(arms []int, blocks int) bool {
	return blocks < mostBlocks && slices.ContainsFunc(arms, func(arm int) bool {
		st := s.arms[arm]
		// A change within the reach of warm-up needs a thorough launch, unless noise hides how large it is.
		promising := st.Lead+st.Doubt > verdict.ClearLead && blocks < st.BestBlocks
		return st.Baseline != arm && (st.BlocksToSettle > 0 || promising)
	})
}
