package machine

import (
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

func second(others float64) Load { return Load{Took: time.Second, Cores: 2, Others: others} }

func TestFreeCountsOnlyTheCoresThatSparkWants(t *testing.T) {
	for _, c := range []struct {
		load   Load
		wanted int
		free   float64
	}{
		{Load{Cores: 2, Others: 1}, 2, 0.5},
		{Load{Cores: 2, Others: 0.5, Stolen: 0.5}, 2, 0.5},
		{Load{Cores: 16, Others: 4}, 2, 1},
		{Load{Cores: 2}, 8, 1},
		{Load{Cores: 2, Paging: 0.25}, 2, 0.75},
		{Load{Cores: 2, Others: 2.1}, 2, 0},
		{Load{}, 2, 1},
	} {
		if got := c.load.Free(c.wanted); got != c.free {
			t.Errorf("%+v leaves %g of %d cores, want %g", c.load, got, c.wanted, c.free)
		}
	}
}

func TestADisturbanceNamesItsCause(t *testing.T) {
	for cause, load := range map[string]Load{
		"other processes":  second(1),
		"virtual machines": {Took: time.Second, Cores: 2, Stolen: 1},
		"short of memory":  {Took: time.Second, Cores: 2, Paging: 0.5},
	} {
		if got := new(Gauge).judge(load, 2); !strings.Contains(got, cause) {
			t.Errorf("%+v: %q", load, got)
		}
	}
}

func TestEveryBurstIsLeftOut(t *testing.T) {
	var g Gauge
	for now := range 600 {
		burst, load := now%30 >= 20, second(0.05)
		if burst {
			load = second(1)
		}
		if got := g.judge(load, 2); burst != (got != "") {
			t.Fatalf("after %d s: %q", now, got)
		}
	}
}

func TestALoadThatStaysBecomesUsual(t *testing.T) {
	for quiet, most := range map[int]time.Duration{0: patience, 600: memory} {
		var g Gauge
		for range quiet {
			g.judge(second(0), 2)
		}
		var waited time.Duration
		for waited <= most && g.judge(second(1), 2) != "" {
			waited += time.Second
		}
		if waited == 0 || waited > most || g.judge(second(1.6), 2) == "" {
			t.Errorf("after %d quiet seconds, it waited %s", quiet, waited)
		}
	}
}

func TestAWatchCountsTheTrialsThatWereNotDisturbed(t *testing.T) {
	w := &Watch{gauge: new(Gauge), pending: []stepLoad{{-1, second(2)}, {0, second(0.125)}, {1, second(1)}}}
	if first, next := w.Judge(0, 2, true), w.Judge(1, 2, true); first != "" || next == "" {
		t.Errorf("judged %q and %q", first, next)
	}
	if got := w.Counted(); got.Cores != 2 || got.FreeCores != 1.875 {
		t.Errorf("counted %+v", got)
	}
}

func TestTheWorkOfAChildIsOurOwn(t *testing.T) {
	before := familySeconds(processes(), os.Getpid())
	child := exec.CommandContext(t.Context(), "sh", "-c", "i=0; while [ $i -lt 200000 ]; do i=$((i+1)); done")
	if err := child.Run(); err != nil {
		t.Fatal(err)
	}
	used := (child.ProcessState.UserTime() + child.ProcessState.SystemTime()).Seconds()
	if got := familySeconds(processes(), os.Getpid()) - before; got < used-0.05 || Read().cores == 0 {
		t.Errorf("counted %g s of the child's %g s", got, used)
	}
}
