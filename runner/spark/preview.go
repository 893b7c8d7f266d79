package spark

import (
	"os"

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
	least := schedule.Cost(run)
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
	return p, nil
}

// submitLine shows the command that launches an arm, with RUN for the run folder and N for the launch.
func submitLine(plan *experiments.Plan, arm *experiments.Arm) string {
	where := &plan.Experiment.Cluster
	sub := submission{
		place: cluster.Sketch(where), name: appName(plan), dir: "/RUN/launches/N",
		settings: arm.AtStart, catalog: catalogFor(plan, nil),
	}
	if w := &plan.Experiment.Workload; w.IsApp() {
		sub.program = program(w, w.File.Text, arm.Args)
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
