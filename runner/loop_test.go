package runner

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"skewlab/results"
)

const settled = "every arm is settled"

func count(run *results.Run, launch int, status results.Status) (n int) {
	for _, trial := range run.Trials {
		if trial.Launch == launch && trial.Status == status {
			n++
		}
	}
	return n
}

// checks is the number of steps that the first launch begins with: the baseline's twice, and the arm's.
const checks = 3

// stuckAt has the fourth trial of one launch take a day.
func stuckAt(number int) func(launch, step int) time.Duration {
	return func(launch, step int) time.Duration {
		if launch == 1 {
			step -= checks
		}
		if launch == number && step == 3 {
			return 24 * time.Hour
		}
		return 0
	}
}

func TestARunGoesOnUntilItsArmsAreSettled(t *testing.T) {
	withFake(t, func(t *testing.T, f *fake) {
		started := time.Now()
		run := f.must(f.run(t.Context(), "budget: 1h"))
		if run.Stopped != settled || run.Spark.Version != "fake" || run.SpentMS() != time.Since(started).Milliseconds() {
			t.Errorf("after %s, and %d ms of its budget: %+v", time.Since(started), run.SpentMS(), run)
		}
		want := append(slices.Repeat([]string{"remove"}, len(run.Launches)), "close")
		if !slices.Equal(f.calls, want) {
			t.Errorf("the engine was told %v, want %v", f.calls, want)
		}
		sql, err := os.ReadFile(filepath.Join(f.dir, "sql", "00-baseline.sql"))
		if !strings.HasPrefix(string(sql), "SELECT 1") {
			t.Errorf("kept the SQL %q, %v", sql, err)
		}
	})
}

func TestTheBudgetCutsALaunchAndMoreOfItFinishesTheRun(t *testing.T) {
	withFake(t, func(t *testing.T, f *fake) {
		started := time.Now()
		f.stepTime = stuckAt(1)
		run := f.must(f.run(t.Context(), "budget: 10m"))
		if time.Since(started) != 10*time.Minute || run.Launches[0].Cut != ErrBudget.Error() || len(run.Trials) != 3 {
			t.Fatalf("after %s: %+v", time.Since(started), run)
		}
		run = f.must(f.resume(0))
		if len(run.Launches) != 1 || !strings.Contains(run.Stopped, "budget") {
			t.Fatalf("without more budget: %+v", run)
		}
		run = f.must(f.resume(time.Hour))
		if run.Stopped != settled || run.Measure.BudgetMS != (70*time.Minute).Milliseconds() {
			t.Errorf("with an hour more: %+v", run)
		}
	})
}

func TestAStepThatHangsEndsItsLaunchButNotTheRun(t *testing.T) {
	withFake(t, func(t *testing.T, f *fake) {
		f.stepTime = stuckAt(1)
		run := f.must(f.run(t.Context(), "budget: 1h, timeout: 1m"))
		first := run.Launches[0]
		took, least := time.Duration(first.WallMS)*time.Millisecond, startTime+5*time.Minute+hangGrace
		if first.Cut != ErrHung.Error() || took < least || took > least+30*time.Second || run.Stopped != settled {
			t.Errorf("the launch was cut after %s, since %q; the run stopped since %q", took, first.Cut, run.Stopped)
		}
	})
}

func TestAnInterruptedRunKeepsItsTrialsAndResumes(t *testing.T) {
	withFake(t, func(t *testing.T, f *fake) {
		f.stepTime = stuckAt(2)
		ctx, interrupt := context.WithCancel(t.Context())
		time.AfterFunc(20*time.Minute, interrupt)
		before, err := f.run(ctx, "budget: 1h")
		if !errors.Is(err, context.Canceled) || before.Stopped != ErrInterrupted.Error() || len(before.Launches) != 2 {
			t.Fatalf("%v: %+v", err, before)
		}
		kept := count(before, 2, results.OK) + count(before, 2, results.Warmup)
		if before.Launches[1].Cut != ErrInterrupted.Error() || kept != 3 || f.calls[len(f.calls)-1] != "close" {
			t.Errorf("kept %d trials of %+v; the engine was told %v", kept, before.Launches[1], f.calls)
		}
		after := f.must(f.resume(0))
		if after.Stopped != settled || fmt.Sprint(after.Trials[:len(before.Trials)]) != fmt.Sprint(before.Trials) {
			t.Errorf("resumed: %+v", after)
		}
	})
}

func TestPausingChangesNoLaunch(t *testing.T) {
	var whole string
	asJSON := func(run *results.Run) string {
		text, err := json.Marshal(run.Launches)
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	withFake(t, func(t *testing.T, f *fake) { whole = asJSON(f.must(f.run(t.Context(), "budget: 1h"))) })
	withFake(t, func(t *testing.T, f *fake) {
		f.launches = 1
		run := f.must(f.run(t.Context(), "budget: 1h"))
		for made := 1; run.Stopped == Paused; made++ {
			if len(run.Launches) != made {
				t.Fatalf("%d launches, want %d", len(run.Launches), made)
			}
			run = f.must(f.resume(0))
		}
		if got := asJSON(run); got != whole || len(run.Launches) < 2 {
			t.Errorf("launched\n%s\nwant\n%s", got, whole)
		}
	})
}

func TestResumeDropsWhatAKilledLaunchLeft(t *testing.T) {
	withFake(t, func(t *testing.T, f *fake) {
		f.launches = 1
		f.must(f.run(t.Context(), "budget: 1h"))
		stays := map[string]bool{"eventlogs/launch-001-a": true, "eventlogs/launch-002-a": false, "launches/002": false}
		for path := range stays {
			if err := os.MkdirAll(filepath.Join(f.dir, path), 0o700); err != nil {
				t.Fatal(err)
			}
		}
		f.must(f.resume(0))
		for path, want := range stays {
			if _, err := os.Stat(filepath.Join(f.dir, path)); (err == nil) != want {
				t.Errorf("%s: %v", path, err)
			}
		}
		if !slices.Contains(f.calls, "end 002") {
			t.Errorf("the engine was told %v", f.calls)
		}
	})
}

func TestResumeRefusesOtherDataAndLeavesTheRunAsItWas(t *testing.T) {
	withFake(t, func(t *testing.T, f *fake) {
		f.launches = 1
		f.must(f.run(t.Context(), "budget: 1h"))
		f.data = "changed"
		if _, err := f.resume(time.Hour); !strings.Contains(fmt.Sprint(err), "no longer what the run measured") {
			t.Errorf("got %v", err)
		}
		f.data = ""
		run := f.must(f.resume(0))
		if len(run.Launches) != 2 || run.Measure.BudgetMS != time.Hour.Milliseconds() {
			t.Errorf("%+v", run)
		}
	})
}

func TestDifferingRowsAreKeptEvenIfSomeAreNotFound(t *testing.T) {
	withFake(t, func(t *testing.T, f *fake) {
		f.wrongRows = true
		run := f.must(f.run(t.Context(), "budget: 1h"))
		const file = "differences/01-spark-sql-shuffle-partitions-8.txt"
		rows, err := os.ReadFile(filepath.Join(f.dir, file))
		if string(rows) != "a row" || !strings.Contains(fmt.Sprint(run.Launches[0].Remarks), file) {
			t.Errorf("%q, %v; remarked %v", rows, err, run.Launches[0].Remarks)
		}
		if !strings.Contains(f.log.String(), "Not all differing rows were found: the search ended early") {
			t.Errorf("said %s", &f.log)
		}
	})
}

func TestADisturbedTrialIsRepeatedInItsBlock(t *testing.T) {
	withFake(t, func(t *testing.T, f *fake) {
		f.disturbed = func(launch, step int) bool { return launch == 1 && step == checks+2 }
		run := f.must(f.run(t.Context(), "budget: 1h"))
		lost, again := run.Trials[2], run.Trials[4]
		if lost.Status != results.Disturbed || again.Status != results.OK || again.Arm != lost.Arm || again.Block != lost.Block {
			t.Errorf("%+v was followed by %+v", lost, again)
		}
		if run.Stopped != settled {
			t.Errorf("stopped since %s", run.Stopped)
		}
	})
}

func TestAWrongArmCostsOneExecution(t *testing.T) {
	withFake(t, func(t *testing.T, f *fake) {
		f.wrongRows = true
		run := f.must(f.run(t.Context(), "budget: 1h"))
		if len(run.Launches) != 1 || len(run.Launches[0].Steps) != checks || len(run.Trials) > 0 {
			t.Errorf("%+v", run.Launches)
		}
	})
}

func TestLaunchesThatAreAllDisturbedEndInToleranceOrAnError(t *testing.T) {
	withFake(t, func(t *testing.T, f *fake) {
		f.disturbed, f.launches = func(int, int) bool { return true }, mostSpoilt
		f.beside = &Tenant{}
		if run := f.must(f.run(t.Context(), "budget: 10h")); run.Tolerates != results.OtherQueues {
			t.Errorf("beside another queue it tolerates %q", run.Tolerates)
		}
		f.beside, f.launches = &Tenant{SameQueue: true}, mostSpoilt-1
		if run := f.must(f.resume(0)); run.Tolerates != results.OtherQueues {
			t.Errorf("it tolerates %q too soon", run.Tolerates)
		}
		f.launches = mostSpoilt
		if run := f.must(f.resume(0)); run.Tolerates != results.AllTenants {
			t.Errorf("beside its own queue it tolerates %q", run.Tolerates)
		}
	})
	withFake(t, func(t *testing.T, f *fake) {
		f.disturbed = func(int, int) bool { return true }
		run, err := f.run(t.Context(), "budget: 10h")
		if len(run.Launches) != mostSpoilt || !strings.Contains(fmt.Sprint(err), "since executors were missing") {
			t.Errorf("after %d launches: %v", len(run.Launches), err)
		}
	})
}

func TestARunWaitsForATenantButNotForEver(t *testing.T) {
	for _, c := range []struct {
		tenant      Tenant
		stays, wait time.Duration
		tolerates   results.Tolerance
	}{
		{Tenant{}, time.Minute, time.Minute, ""},
		{Tenant{}, time.Hour, firstWait + PollEvery, results.OtherQueues},
		{Tenant{SameQueue: true}, time.Hour, 15*time.Minute + PollEvery, results.AllTenants},
	} {
		withFake(t, func(t *testing.T, f *fake) {
			leaves := time.Now().Add(c.stays)
			f.tenants = func() []Tenant {
				if time.Now().Before(leaves) {
					return []Tenant{c.tenant}
				}
				return nil
			}
			run := f.must(f.run(t.Context(), "budget: 1h"))
			if run.WaitedMS != c.wait.Milliseconds() || run.Tolerates != c.tolerates || run.Stopped != settled {
				t.Errorf("%+v: waited %d ms, tolerates %q, stopped since %s", c, run.WaitedMS, run.Tolerates, run.Stopped)
			}
		})
	}
}

func TestAWaitCanBeInterrupted(t *testing.T) {
	withFake(t, func(t *testing.T, f *fake) {
		f.tenants = func() []Tenant { return []Tenant{{}} }
		ctx, interrupt := context.WithCancel(t.Context())
		time.AfterFunc(time.Minute, interrupt)
		run, err := f.run(ctx, "budget: 1h")
		if !errors.Is(err, context.Canceled) || len(run.Launches) > 0 || run.WaitedMS != time.Minute.Milliseconds() {
			t.Errorf("%v: %+v", err, run)
		}
	})
}
