package spark

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"

	"skewlab/experiments"
	"skewlab/results"
	"skewlab/results/eventlog"
	"skewlab/runner/cluster"
)

// surveyRequest asks for a step's joins and aggregates, with their keys counted, in place of its time.
type surveyRequest struct {
	Every bool `json:"every"` // else only those in which a hot key would hurt are counted
	// Either of these takes the survey's place.
	Reads   bool     `json:"reads,omitempty"` // asks for a twin.Job
	Inquiry *inquiry `json:"inquiry,omitempty"`
}

const counting = "counting the keys of the joins and aggregates"

func (e *Engine) surveyStep(arm *experiments.Arm, index int, survey *surveyRequest) stepRequest {
	step := e.newStep(arm, e.places(arm.ID, 0, index), 0)
	step.Arm, step.Group, step.Survey = index, results.StepGroup(index), survey
	for i := range step.Statements {
		if survey != nil { // it finds a view's joins by the view's text
			step.Statements[i].Versions = nil
		}
	}
	return step
}

// cure has Spark survey the scripts that arms are to cure, and then settles the plan with their cures.
func (e *Engine) cure(ctx context.Context, facts *experiments.Facts) error {
	arms := e.plan.Surveys()
	if len(arms) == 0 {
		return nil
	}
	keys := slices.Sorted(maps.Keys(arms))
	var steps []stepRequest
	for i, key := range keys {
		steps = append(steps, e.surveyStep(arms[key], i, &surveyRequest{Every: true}))
	}
	e.Status(counting)
	_, ends, err := e.runSurvey(ctx, steps)
	if err != nil {
		return err
	}
	facts.Surveys = map[string]experiments.Survey{}
	for i, key := range keys {
		facts.Surveys[key] = ends[i].Survey
	}
	plan, err := experiments.NewPlan(e.plan.Experiment, facts)
	e.plan = cmp.Or(plan, e.plan)
	return err
}

// Survey counts the keys of the prepared baseline. With run, it first runs that once, and gives the log of that.
// An application can be surveyed only as it runs, and only where its writes are redirected.
func (e *Engine) Survey(ctx context.Context, run bool) (log *eventlog.App, survey experiments.Survey, err error) {
	arm := e.plan.Arms[0]
	status := counting
	if run {
		status = "running the job once, and " + counting
	}
	e.Status(status)
	if e.plan.Experiment.Workload.IsApp() {
		return e.surveyApp(ctx, arm)
	}
	var steps []stepRequest
	if run {
		steps = append(steps, e.surveyStep(arm, 0, nil))
	}
	steps = append(steps, e.surveyStep(arm, len(steps), &surveyRequest{}))
	app, ends, err := e.runSurvey(ctx, steps)
	if err != nil {
		return nil, survey, err
	}
	return app.Group(results.StepGroup(0)), ends[len(steps)-1].Survey, nil
}

// runSurvey makes a launch that no run records, since its log holds the hot keys. Every step must succeed.
func (e *Engine) runSurvey(ctx context.Context, steps []stepRequest) (*eventlog.App, map[int]*stepEnd, error) {
	app, ended, err := e.runPrivately(ctx, func(sub submission) (cluster.Ending, error) {
		asked := request{Steps: steps, Steered: e.plan.Style() == results.Steered}
		ended, _, err := e.run(ctx, sub, asked, func(index int) {
			if index == len(steps) && asked.Steered {
				_ = sub.writeTurn(index, nil) // without it, the driver ends a minute later
			}
		})
		return ended, err
	})
	ends := stepEnds(app)
	for i := 0; i < len(steps) && err == nil; i++ {
		if ends[i] == nil {
			err = e.jobFails(ended.Cause)
		} else if failure := ends[i].failure(); failure != nil {
			err = e.jobFails(failure.Error())
		}
	}
	return app, ends, err
}

// JobFailure says that the baseline did not run to its end.
type JobFailure struct{ Cause string }

func (f *JobFailure) Error() string { return "the job fails as it stands: " + f.Cause }

func (e *Engine) jobFails(cause string) error { return &JobFailure{e.plan.Hide(cause)} }

func (e *Engine) surveyApp(ctx context.Context, arm *experiments.Arm) (*eventlog.App, experiments.Survey, error) {
	var all experiments.Survey
	app, ended, err := e.runPrivately(ctx, func(sub submission) (cluster.Ending, error) {
		return e.appOf(sub, arm, e.places(arm.ID, 0, 0), true).run(ctx, request{}, func(int) {})
	})
	if err != nil {
		return nil, all, err
	}
	if failure := appFailure(app, ended); failure != "" {
		return nil, all, e.jobFails(failure)
	}
	for _, said := range labels(app, "survey") {
		var survey experiments.Survey
		if err := json.Unmarshal([]byte(said), &survey); err != nil {
			return nil, all, err
		}
		all.Sites = append(all.Sites, survey.Sites...)
	}
	const group = "skewlab" // of the jobs that counted
	app.Stages = slices.DeleteFunc(app.Stages, func(s *eventlog.Stage) bool { return s.Job != nil && s.Job.Group == group })
	app.Jobs = slices.DeleteFunc(app.Jobs, func(job *eventlog.Job) bool { return job.Group == group })
	return app, all, nil
}

// runPrivately gives run a submission of the baseline, whose log may hold values from the user's tables.
func (e *Engine) runPrivately(
	ctx context.Context, run func(submission) (cluster.Ending, error),
) (*eventlog.App, cluster.Ending, error) {
	return unrecorded(ctx, func(dir string) (cluster.Ending, error) {
		sub := e.launchOf(e.plan.Arms[0], dir)
		sub.private = true
		return run(sub)
	})
}
