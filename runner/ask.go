package runner

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"

	"skewlab/experiments"
	"skewlab/results/eventlog"
)

// ask runs the driver outside any run, and returns its log, which holds the facts.
func (s submission) ask(ctx context.Context, asked request) (*eventlog.App, ending, error) {
	dir, err := os.MkdirTemp("", "skewlab-")
	if err != nil {
		return nil, ending{}, err
	}
	defer os.RemoveAll(dir)
	s.name, s.dir, s.env = "skewlab", dir, s.spark.SharedClasses()
	ended, err := s.run(ctx, asked, func(int) {})
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return nil, ended, err
	}
	if app, err := eventlog.Read(s.eventLog()); err == nil && len(labels(app, "facts")) > 0 {
		return app, ended, nil
	}
	return nil, ended, fmt.Errorf("the Spark at %s does not run on %s: %s", s.spark.Submit, s.cluster.Master, ended.cause)
}

func factsIn(app *eventlog.App) (*experiments.Facts, error) {
	facts := &experiments.Facts{}
	if err := json.Unmarshal([]byte(labels(app, "facts")[0]), facts); err != nil {
		return nil, fmt.Errorf("reading Spark's answer: %w", err)
	}
	return facts, nil
}

// labels returns what the driver said under a label, in order.
func labels(app *eventlog.App, label string) []string {
	var said []string
	for _, job := range app.Jobs {
		if value, ok := job.Labels["skewlab."+label]; ok {
			said = append(said, value)
		}
	}
	return said
}
