package spark

import (
	"encoding/json"
	"os"

	"github.com/tidwall/gjson"

	"skewlab/experiments"
	"skewlab/experiments/schedule"
	"skewlab/experiments/spec"
	"skewlab/internal/format"
	"skewlab/results"
	"skewlab/runner/cluster"
	"skewlab/runner/spark/install"
)

// Preview is what a run would do, as far as that can be said without Spark.
type Preview struct {
	Version    int             `json:"version"`
	Name       string          `json:"name"`
	Measure    results.Measure `json:"measure"`
	Arms       []results.Arm   `json:"arms"`
	Submits    []string        `json:"spark_submit"` // by an arm's `startup`
	Launches   int             `json:"least_launches"`
	Executions int             `json:"least_executions"`
	LeastMS    int64           `json:"least_ms,omitempty"`
	TimedBy    string          `json:"timed_by,omitempty"` // the run folder that LeastMS goes by, or "baseline_from"
	Notes      []string        `json:"notes"`
	Unknown    []string        `json:"unknown"` // until a run asks Spark
}

// NewPreview plans an experiment and starts nothing.
func NewPreview(e *spec.Experiment) (*Preview, error) {
	e.UseSite((&install.Spark{Home: os.Getenv("SPARK_HOME")}).DefaultSettings())
	plan, err := experiments.NewPlan(e, nil)
	if err != nil {
		return nil, err
	}
	p := &Preview{
		Version: 1, Name: e.Name, Measure: plan.Measure, Arms: plan.Records(),
		Notes: append([]string{}, plan.Notes...), Unknown: []string{},
	}
	for _, arm := range plan.Arms {
		if arm.Startup == len(p.Submits) {
			p.Submits = append(p.Submits, submitLine(plan, arm))
		}
	}
	run := &results.Run{Measure: p.Measure, Arms: p.Arms, Style: plan.Style()}
	pace, timedBy := earlierPace(e)
	least, took := pace.Cost(run)
	if pace.Trial > 0 {
		p.LeastMS, p.TimedBy = took.Milliseconds(), timedBy
	}
	p.Launches, p.Executions = least.Launches, least.Executions
	questions := plan.Questions()
	if len(questions.Settings) > 0 {
		p.Unknown = append(p.Unknown,
			"which settings Spark knows and can change while it runs (guessed here: spark.sql.*)")
	}
	if len(questions.Tables) > 0 {
		p.Unknown = append(p.Unknown, "the columns and hot keys of the tables, and any SQL that rests on them")
	}
	if len(questions.Arms) > 0 {
		p.Unknown = append(p.Unknown, "whether the SQL parses and only reads")
	}
	if len(plan.Surveys()) > 0 {
		p.Unknown = append(p.Unknown, "the join or aggregate to cure and its hot keys, so the SQL above has no cure yet")
	}
	return p, nil
}

// earlierPace goes by the last run of the same job on the same data and cluster, or else by production's log.
func earlierPace(e *spec.Experiment) (pace schedule.Pace, timedBy string) {
	job := func(experiment []byte) string {
		return gjson.GetBytes(experiment, "[workload,dataset,tables,cluster].@ugly").Raw
	}
	now, _ := json.Marshal(e.WithoutSecrets()) // without it, no run is found
	dir := results.LatestOf(results.DefaultRoot, func(run *results.Run) bool {
		return run.Name == e.Name && run.Scale == e.Scale && job(run.Experiment) == job(now)
	})
	if dir != "" {
		if run, err := results.Open(dir); err == nil {
			pace = schedule.PaceOf(run)
		}
	}
	if pace.Trial == 0 && e.Dataset == nil { // generated data has another size than production's
		return schedule.Pace{Trial: e.ProductionMS}, "baseline_from"
	}
	return pace, dir
}

// submitLine shows the command that launches an arm, with RUN for the run folder and N for the launch.
func submitLine(plan *experiments.Plan, arm *experiments.Arm) string {
	where := &plan.Experiment.Cluster
	sub := submission{
		place: cluster.Sketch(where), name: appName(plan), dir: "/RUN/launches/N",
		settings: arm.AtStart, catalog: catalogFor(plan, nil),
	}
	if w := &plan.Experiment.Workload; w.IsApp() {
		sub = sub.withApp(w, arm.Program, arm.Args, spec.OutputReference, false)
	} else {
		sub.addCodeOf(w, false)
	}
	args := sub.commandLine("N").job.Args
	for i, arg := range args {
		args[i] = where.Secrets.Hide(arg)
	}
	if env := cluster.LoginEnv(where); env != nil {
		return "env " + format.Shell(env...) + " spark-submit " + format.Shell(args...)
	}
	return "spark-submit " + format.Shell(args...)
}
