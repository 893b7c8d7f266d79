package report

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"skewlab/internal/testfiles"
	"skewlab/results"
	"skewlab/results/metric"
	"skewlab/results/verdict"
)

// written gives a run's report in each format that has prose, with single spaces.
func written(t *testing.T, run *results.Run, r *verdict.Report) map[string]string {
	t.Helper()
	var text, page, markdown strings.Builder
	d := Document(run, r, nil)
	for _, err := range []error{Text(&text, r, Options{}), d.HTML(&page), d.Markdown(&markdown)} {
		if err != nil {
			t.Fatal(err)
		}
	}
	flat := func(b *strings.Builder) string {
		return strings.Join(strings.Fields(strings.ReplaceAll(b.String(), "<wbr>", "")), " ")
	}
	return map[string]string{"text": flat(&text), "html": strings.ReplaceAll(flat(&page), "&#39;", "'"),
		"markdown": flat(&markdown)}
}

func inEach(t *testing.T, formats map[string]string, wants ...string) {
	t.Helper()
	for format, got := range formats {
		for _, want := range wants {
			if !strings.Contains(got, want) {
				t.Errorf("%s lacks %q", format, want)
			}
		}
	}
}

func TestEveryFormatGivesTheSameAnswer(t *testing.T) {
	run := example(unchanged)
	r := verdict.Analyze(run)
	r.Projection = &verdict.Projection{Cores: 64, Arms: []verdict.Projected{{Arm: "salt=8", ProjectedMS: 350, Doubtful: true}}}
	inEach(t, written(t, run, r),
		"Use aqe=skew-join: 41% faster (34% to 47%, at 95% confidence), and no cost was shown in CPU, GC, shuffle or spill.",
		"-47% to -34%", "memory=256m: invalid, because it failed: Java heap space", "Projection, no verdict",
		"Distrust the projection of salt=8")

	run.Arms = run.Arms[:3]
	run.Launches = nil
	inEach(t, written(t, run, verdict.Analyze(run)),
		"confidence), for 25% more CPU and 11% more shuffle (results not compared).")

	run.Trials[0].Status = results.Failed
	inEach(t, written(t, run, verdict.Analyze(run)), "There is no answer: the baseline is invalid")
}

func TestAnInvalidArmsTimesAreNowhere(t *testing.T) {
	page := func(ms float64) string {
		run := example(unchanged)
		run.Launches[0].Checks[1].Checksum = testfiles.Checksum(7, 0)
		for _, trial := range run.Trials {
			if trial.Arm == "salt=2" {
				trial.Metrics[metric.RuntimeMS], trial.Metrics[metric.CPUMS] = ms, ms
			}
		}
		return written(t, run, verdict.Analyze(run))["html"]
	}
	if got := page(10); got != page(90_000) || !strings.Contains(got, "salt=2: it returns 7 rows") {
		t.Error("the page depends on the times of an arm that returned other rows, or does not say why it is invalid")
	}
}

// across repeats the example's first two arms in cells, in each of which salt=2 takes another time.
func across(times map[string]float64, order ...string) *results.Run {
	run, one := example(unchanged), example(unchanged)
	run.Arms, run.Trials, run.Launches = nil, nil, nil
	for _, share := range order {
		cell := results.Cell{"share": share}
		run.Arms = append(run.Arms, results.Arm{Name: results.Baseline, Cell: cell},
			results.Arm{Name: "salt=2", Cell: cell, Changes: map[string]string{"spark.x": "1"}})
		for _, trial := range one.Trials {
			trial.Cell = cell
			if trial.Arm == "salt=2" {
				trial.Metrics = map[string]float64{metric.RuntimeMS: times[share] + float64(trial.Launch)}
			}
			run.Trials = append(run.Trials, trial)
		}
	}
	return run
}

func TestTheGridSaysWhereACureStartsToPay(t *testing.T) {
	times := map[string]float64{"5%": 2400, "10%": 1660, "40%": 1000, "80%": 800}
	run := across(times, "80%", "5%", "40%", "10%")
	formats := written(t, run, verdict.Analyze(run))
	inEach(t, formats,
		"The advice differs by share: with 80% and 40%, use salt=2 (results not compared); with 5%, keep the baseline; "+
			"with 10%, there is no answer yet.",
		"estimated 38% to 50% less runtime")
	inEach(t, map[string]string{"markdown": formats["markdown"]}, "| share | 5% | 10% | 40% | 80% |",
		"salt=2: shown better from 40% on; still open at 10%.")
	if settings, comments := conf(t, run); len(settings) > 0 || !strings.Contains(comments, "spark.x 1") {
		t.Errorf("cells that disagree gave %q beside %s", settings, comments)
	}
	if settings, _ := conf(t, across(times, "40%", "80%")); !slices.Equal(settings, []string{"spark.x 1"}) {
		t.Errorf("cells that agree gave %q", settings)
	}

	run = across(times, "5%", "10%")
	inEach(t, written(t, run, verdict.Analyze(run)), "with 5%, keep the baseline; with 10%, there is no answer yet.")

	times["5%"], times["10%"], times["40%"] = 800, 800, 2400
	run = across(times, "5%", "10%", "40%", "80%")
	inEach(t, map[string]string{"html": written(t, run, verdict.Analyze(run))["html"]},
		"salt=2: shown better at 5%, 10% and 80%.")
}

func TestOddRunsGetAPage(t *testing.T) {
	scale := func(by float64) func(*results.Run) {
		return func(run *results.Run) {
			for _, trial := range run.Trials {
				for metric := range trial.Metrics {
					trial.Metrics[metric] *= by
				}
			}
		}
	}
	for name, change := range map[string]func(*results.Run){
		"no trials":     func(run *results.Run) { run.Trials, run.Launches = nil, nil },
		"one launch":    func(run *results.Run) { run.Trials, run.Launches = run.Trials[:6], run.Launches[:1] },
		"no baseline":   func(run *results.Run) { run.Arms[0].Name = "other" },
		"only baseline": func(run *results.Run) { run.Arms, run.Launches = run.Arms[:1], nil },
		"zero baseline": func(run *results.Run) { run.Measure.Objective = metric.DiskSpillBytes },
		"sparse":        func(run *results.Run) { run.Measure.Objective = metric.GCMS },
		"exact":         func(run *results.Run) { run.Measure.Objective = metric.ShuffleWriteBytes },
		"unmeasured":    func(run *results.Run) { run.Measure.Objective = "cost" },
		"no threshold":  func(run *results.Run) { run.Measure.Threshold = 0 },
		"zeros":         scale(0), "tiny": scale(1e-20), "huge": scale(1e25), "negative": scale(-1),
	} {
		run := example(unchanged)
		change(run)
		for format, got := range written(t, run, verdict.Analyze(run)) {
			if bad := regexp.MustCompile(`NaN|Inf\b|ZgotmplZ|%!|\(, `).FindString(got); bad != "" {
				t.Errorf("%s: %s holds %s", name, format, bad)
			}
		}
		conf(t, run)
	}
}

func TestChecksTellPassedFromNotMade(t *testing.T) {
	run := example(unchanged)
	run.Launches[0].Checks[1].Checksum = testfiles.Checksum(7, 0)
	run.Launches[1].Remark(2, "more than its variable changed", true)
	run.Arms[4].OwnResult = true
	inEach(t, map[string]string{"markdown": written(t, run, verdict.Analyze(run))["markdown"]},
		"| Every trial finished | failed | memory=256m: it failed: Java heap space | | | passed | every other arm |",
		"| failed | salt=2: it returns 7 rows where the baseline returns 100 | "+
			"| | not made | codec=zstd: its variable gives it a result of its own |",
		"| failed | salt=8: more than its variable changed | | | not made | memory=256m: ")
	run.Measure.Check = false
	inEach(t, map[string]string{"markdown": written(t, run, verdict.Analyze(run))["markdown"]},
		"| not made | every arm: this run does not compare results |")
}
