package runner

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"skewlab/experiments"
	"skewlab/experiments/schedule"
	"skewlab/results"
	"skewlab/results/report/terminal"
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
func NewPreview(e *experiments.Experiment) (*Preview, error) {
	plan, err := e.Plan(nil)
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
	p.Launches, p.Executions = schedule.Cost(&results.Run{Measure: p.Measure, Arms: p.Arms})
	questions := plan.Questions()
	if len(questions.Settings) > 0 {
		p.Unknown = append(p.Unknown, "which settings Spark knows and can change while it runs (guessed here: spark.sql.*)")
	}
	if len(questions.Tables) > 0 {
		p.Unknown = append(p.Unknown, "the columns and hot keys of the tables, and any SQL that rests on them")
	}
	if len(questions.Arms) > 0 {
		p.Unknown = append(p.Unknown, "whether the SQL parses and only reads")
	}
	return p, nil
}

// Text writes the preview for a terminal.
func (p *Preview) Text(w io.Writer) error {
	var b strings.Builder
	fmt.Fprintf(&b, "%s: %d arms\n", p.Name, len(p.Arms))
	var base results.Arm
	for _, arm := range p.Arms {
		shown := arm.Changes
		if arm.Name == results.Baseline {
			if base, shown = arm, arm.Settings; len(arm.Cell) > 0 {
				fmt.Fprintf(&b, "\n== %s\n", arm.Cell)
			}
		}
		fmt.Fprintf(&b, "\n%s\n", arm.Name)
		for _, key := range slices.Sorted(maps.Keys(shown)) {
			fmt.Fprintf(&b, "  %s: %s\n", key, shown[key])
		}
		if arm.Startup != base.Startup {
			fmt.Fprintf(&b, "  runs in launches of its own, by command %d\n", arm.Startup+1)
		}
		if arm.OutputRows > 0 && (arm.Name == results.Baseline || arm.OutputRows != base.OutputRows) {
			fmt.Fprintf(&b, "  expected output: %s rows\n", humanize.Comma(arm.OutputRows))
		}
		switch sql := slices.Concat(arm.Setup, arm.SQL); {
		case len(arm.Args) > 0:
			fmt.Fprintf(&b, "    %s\n", terminal.Shell(arm.Args...))
		case len(sql) == 0:
		case arm.Name != results.Baseline && slices.Equal(sql, slices.Concat(base.Setup, base.SQL)):
			b.WriteString("  the baseline's SQL\n")
		default:
			fmt.Fprintf(&b, "    %s\n", strings.ReplaceAll(strings.Join(sql, ";\n"), "\n", "\n    "))
		}
	}
	for i, line := range p.Submits {
		fmt.Fprintf(&b, "\nCommand %d\n  %s\n", i+1, strings.ReplaceAll(line, " --conf", " \\\n    --conf"))
	}
	fmt.Fprintf(&b, "\nCost: at least %d launches and %d executions; at most %s.\n",
		p.Launches, p.Executions, time.Duration(p.Measure.BudgetMS)*time.Millisecond)
	for _, note := range p.Notes {
		fmt.Fprintf(&b, "Note: %s\n", note)
	}
	for _, unknown := range p.Unknown {
		fmt.Fprintf(&b, "Unknown until `run` asks Spark: %s.\n", unknown)
	}
	_, err := io.WriteString(w, b.String())
	return err
}

// submitLine shows the command that launches an arm, with RUN for the run folder.
func submitLine(plan *experiments.Plan, arm *experiments.Arm) string {
	s := submission{cluster: &plan.Experiment.Cluster, name: appName(plan), dir: "/RUN/launches/N", settings: arm.AtStart, catalog: catalogFor(plan, nil)}
	s.staged, s.tag = cmp.Or(s.cluster.Staging, "STAGING")+"/RUN/N", tagPrefix+"RUN-N"
	if w := &plan.Experiment.Workload; w.IsApp() {
		s.program = program(w, w.File.Text, arm.Args)
	}
	args, _ := s.arguments()
	return "spark-submit " + terminal.Shell(args...)
}
