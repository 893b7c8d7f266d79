package spark

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"time"

	"skewlab/generator/profile"
	"skewlab/generator/twin"
	"skewlab/internal/sqltext"
	"skewlab/results"
	"skewlab/results/eventlog"
	"skewlab/runner/cluster"
)

// talkPatience is how long the driver waits for a question, while skewlab reads the tables by itself.
const talkPatience = 6 * time.Hour

// Talk is a local launch of the baseline that no run records, in which each step can rest on the last one's answer.
type Talk struct {
	engine *Engine
	sub    submission
	done   int      // steps
	turns  chan int // the driver's word of each step that it begins or waits for; closed once it has ended
	ended  cluster.Ending
}

// inquiry asks for tables' summaries and queries' rows, in place of a survey.
type inquiry struct {
	Tables  []tableRequest `json:"tables,omitempty"`
	Queries []twin.Query   `json:"queries,omitempty"`
}

// Talk has Spark say what the prepared baseline reads, and keeps the driver until more has returned.
func (e *Engine) Talk(ctx context.Context, more func(*Talk, *twin.Job) error) error {
	_, _, err := e.runPrivately(ctx, func(sub submission) (cluster.Ending, error) {
		t := &Talk{engine: e, sub: sub, turns: make(chan int)}
		var runErr error
		go func() {
			defer close(t.turns)
			asked := request{Steps: []stepRequest{t.step(0, &surveyRequest{Reads: true})}, Steered: true}
			t.ended, _, runErr = e.run(ctx, sub, asked, func(index int) { t.turns <- index })
		}()
		job := &twin.Job{}
		_, err := t.answer(job)
		if err == nil {
			err = more(t, job)
		}
		_ = sub.writeTurn(t.done, nil) // it may have ended
		for range t.turns {            // until it has
		}
		return t.ended, cmp.Or(runErr, ctx.Err(), err)
	})
	return err
}

func (t *Talk) step(index int, survey *surveyRequest) stepRequest {
	step := t.engine.surveyStep(t.engine.plan.Arms[0], index, survey)
	step.PatienceS = int(talkPatience.Seconds())
	return step
}

func (t *Talk) inquire(asked inquiry) stepRequest {
	step := t.step(t.done, &surveyRequest{Inquiry: &asked})
	step.Statements, step.StallMS = []statement{}, 0 // Spark may answer without a job
	return step
}

// answer waits for the end of the step that runs, and reads what it found.
func (t *Talk) answer(found any) (*eventlog.App, error) {
	t.done++
	for index := range t.turns {
		if index == t.done {
			break
		}
	}
	app, err := eventlog.Read(cluster.EventLog(t.sub.dir))
	if err != nil {
		app = &eventlog.App{}
	}
	end := stepEnds(app)[t.done-1]
	if end == nil {
		for range t.turns { // until its ending is known
		}
		return nil, t.engine.jobFails(t.ended.Cause)
	}
	if failure := end.failure(); failure != nil {
		return nil, t.engine.jobFails(failure.Error())
	}
	if found != nil {
		err = json.Unmarshal(end.Found, found)
	}
	return app.Group(results.StepGroup(t.done - 1)), err
}

func (t *Talk) take(step stepRequest, found any) (*eventlog.App, error) {
	if err := t.sub.writeTurn(t.done, []stepRequest{step}); err != nil {
		return nil, err
	}
	return t.answer(found)
}

// Run runs the baseline once under some more settings, and gives the log of that.
func (t *Talk) Run(settings map[string]string) (*eventlog.App, error) {
	return t.take(t.step(t.done, nil).with(settings), nil)
}

func (s stepRequest) with(settings map[string]string) stepRequest {
	all := map[string]string{}
	maps.Copy(all, s.Settings)
	maps.Copy(all, settings)
	s.Settings = all
	return s
}

// Ask runs queries over the baseline's tables.
func (t *Talk) Ask(queries []twin.Query) ([]twin.Answer, error) {
	if len(queries) == 0 {
		return nil, nil
	}
	var found struct{ Queries []twin.Answer }
	_, err := t.take(t.inquire(inquiry{Queries: queries}), &found)
	return found.Queries, err
}

// Summarize measures each column of a table, which has that name in SQL.
func (t *Talk) Summarize(name string) (*profile.Summary, error) {
	var found struct{ Tables []json.RawMessage }
	asked := tableRequest{table: table{Format: "catalog", Path: name}, Keys: [][]string{}, Measure: true}
	if _, err := t.take(t.inquire(inquiry{Tables: []tableRequest{asked}}), &found); err != nil {
		return nil, err
	}
	summary, err := summaryOf(found.Tables[0])
	if err != nil {
		return nil, fmt.Errorf("reading %s in Spark: %s", name, t.engine.plan.Hide(err.Error()))
	}
	return summary, nil
}

// LineOf numbers a place by the lines of the user's file. One that Spark does not know is its statement's first word.
func (t *Talk) LineOf(at twin.Place) int {
	s := t.engine.plan.Arms[0].Statements[at.Statement]
	comments := strings.Count(s.SQL[:sqltext.Code(s.SQL)[0].Start], "\n")
	return s.At.Line + max(at.Line-comments, 0)
}

// RunOnce is Talk.Run in a launch of its own.
func (e *Engine) RunOnce(ctx context.Context, settings map[string]string) (*eventlog.App, error) {
	app, _, err := e.runSurvey(ctx, []stepRequest{e.surveyStep(e.plan.Arms[0], 0, nil).with(settings)})
	return app.Group(results.StepGroup(0)), err
}
