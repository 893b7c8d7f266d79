package replay

import (
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"skewlab/internal/testfiles"
	"skewlab/results"
	"skewlab/results/eventlog"
	"skewlab/results/metric"
	"skewlab/results/verdict"
)

// measured makes an application of stages, each given as its start and then each task's start and end.
func measured(cores int, stages ...[]int64) *eventlog.App {
	const epoch = 1000
	executor := &eventlog.Executor{Cores: cores, Added: 1}
	app := &eventlog.App{Executors: []*eventlog.Executor{executor}, Settings: map[string]string{}}
	for id, times := range stages {
		s := &eventlog.Stage{ID: id, Job: &eventlog.Job{ID: id}, Start: epoch + times[0]}
		for i := 1; i < len(times); i += 2 {
			s.Tasks = append(s.Tasks, eventlog.Task{Index: int32(i), Start: epoch + times[i],
				End: epoch + times[i+1], Executor: executor})
			s.End = max(s.End, epoch+times[i+1])
		}
		app.Stages = append(app.Stages, s)
	}
	return app
}

func TestSchedules(t *testing.T) {
	four := []int64{0, 0, 100, 100, 200, 200, 300, 300, 400}
	for name, c := range map[string]struct {
		app    *eventlog.App
		change func(*eventlog.App)
		cores  int
		want   int64
	}{
		"even tasks divide":         {app: measured(1, four), cores: 2, want: -200},
		"no more cores than tasks":  {app: measured(1, four), cores: 64, want: -300},
		"a hot task stays":          {app: measured(2, []int64{0, 0, 900, 0, 100, 100, 200}), cores: 64, want: 0},
		"fewer cores":               {app: measured(2, []int64{0, 0, 900, 0, 100, 100, 200}), cores: 1, want: 200},
		"driver time is kept":       {app: measured(1, four, []int64{900, 950, 1050, 1050, 1150}), cores: 4, want: -400},
		"overlapping stages spread": {app: measured(1, four, []int64{10, 400, 500}), cores: 5, want: -390},
		// The first stage takes all three cores, and the second gets one of them at 100.
		"the earlier job goes first": {app: measured(1, four, []int64{10, 400, 900}), cores: 3, want: -300},
		"a stage waits for both parents": {app: measured(2, []int64{0, 0, 300},
			[]int64{0, 0, 100, 100, 200, 200, 350}, []int64{360, 360, 400}), cores: 8, want: -50},
		"results come in late": {app: measured(1, []int64{0, 0, 110, 100, 210, 200, 310}), cores: 3, want: -200},
		"two cores a task": {app: measured(2, four), cores: 4, want: -200, change: func(a *eventlog.App) {
			a.Settings["spark.task.cpus"] = "2"
		}},
		"a retry follows its failure": {app: measured(1, four), cores: 4, want: -200, change: func(a *eventlog.App) {
			a.Stages[0].Tasks[3].Index = a.Stages[0].Tasks[0].Index
		}},
	} {
		if c.change != nil {
			c.change(c.app)
		}
		w, err := newWork(c.app)
		if err != nil {
			t.Fatal(name, err)
		}
		if got := w.Shift(c.cores); got != c.want || w.OwnShift() != 0 {
			t.Errorf("%s: shifted by %d, want %d; by %d on its own cores", name, got, c.want, w.OwnShift())
		}
	}
}

func TestEveryTaskIsReplayed(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		var stages [][]int64
		var longest int64
		for range 1 + r.IntN(6) {
			times := []int64{r.Int64N(8)}
			for range 1 + r.IntN(3) {
				start, length := times[0]+r.Int64N(3), r.Int64N(4)
				times, longest = append(times, start, start+length), max(longest, length)
			}
			stages = append(stages, times)
		}
		w, err := newWork(measured(100, stages...))
		if err != nil {
			t.Fatal(err)
		}
		var work int64
		for _, s := range w.stages {
			for _, task := range s.tasks {
				work += task.held
			}
		}
		if span := w.end - w.stages[0].start; span+w.Shift(1) < work || span+w.Shift(100) < longest {
			t.Fatalf("%v took %d on one core and %d on 100", stages, span+w.Shift(1), span+w.Shift(100))
		}
	}
}

func TestRealLogsReplayOnTheirOwnCores(t *testing.T) {
	t.Run("own", func(t *testing.T) { replayAll(t, testfiles.KnownCause(""), 15) })
	t.Run("public", func(t *testing.T) { replayAll(t, testfiles.PublicLog(t, ""), 15) })
}

func replayAll(t *testing.T, dir string, atLeast int) {
	paths, err := eventlog.List(dir)
	if err != nil {
		t.Fatal(err)
	}
	var replayed int
	for _, path := range paths {
		app, err := eventlog.Read(path)
		if err != nil || len(app.Problems) > 0 || app.Totals().Tasks == 0 {
			continue // no run counts such a log as a trial
		}
		w, err := newWork(app)
		if err != nil {
			t.Logf("%s %v", filepath.Base(path), err)
			continue
		}
		replayed++
		miss := float64(w.OwnShift()) / app.Metrics()[metric.RuntimeMS]
		t.Logf("%+5.1f%% on %3d cores: %s", 100*miss, w.Cores(), filepath.Base(path))
		if !(math.Abs(miss) <= tolerance) {
			t.Errorf("%s: the replay is %+.0f%% from the measured time", path, 100*miss)
		}
	}
	if replayed < atLeast {
		t.Errorf("only %d logs were replayed", replayed)
	}
}

func TestLogsThatCannotBeReplayedAreNamed(t *testing.T) {
	dir := t.TempDir()
	log, err := os.ReadFile(testfiles.KnownCause("case-06.zstd"))
	if err != nil || os.Mkdir(filepath.Join(dir, "eventlogs"), 0o700) != nil {
		t.Fatal(err)
	}
	for name, data := range map[string][]byte{
		"launch-001-a.zstd": log, "launch-003-a": []byte("junk\n"), "launch-004-a.zstd": log,
	} {
		if err := os.WriteFile(filepath.Join(dir, "eventlogs", name), data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	// The baseline is an application. The other arm's job group is not in its log.
	run := &results.Run{Arms: []results.Arm{{Name: results.Baseline}, {Name: "sql", SQL: []string{"SELECT 1"}}}}
	for n, arm := range []int{0, 0, 0, 1} {
		run.Launches = append(run.Launches, results.Launch{
			Number: n + 1, Steps: []results.Step{{Kind: results.MeasureStep, Arm: arm, Block: n}},
		})
		run.Trials = append(run.Trials, results.Trial{
			Arm: run.Arms[arm].Name, Launch: n + 1, Block: n, Status: results.OK,
			Metrics: map[string]float64{metric.RuntimeMS: 20_000},
		})
	}
	p := Project(dir, run, verdict.Analyze(run), 1)
	if len(p.Arms) != 1 || p.Arms[0].Trials != 1 || p.Arms[0].ProjectedMS <= p.Arms[0].MeasuredMS || p.Arms[0].Doubtful {
		t.Errorf("got %+v", p.Arms)
	}
	if len(p.Notes) != 3 {
		t.Fatalf("got %+v", p.Notes)
	}
	for i, want := range []string{"is missing", "is not a Spark", "lacks"} {
		n := p.Notes[i]
		if n.Trials != 1 || n.Launches[0] != i+2 || !strings.HasPrefix(n.Text, want) || strings.Contains(n.Text, dir) {
			t.Errorf("want %q, and no path, in %+v", want, n)
		}
	}
}
