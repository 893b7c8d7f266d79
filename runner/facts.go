package runner

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"skewlab/experiments"
	"skewlab/runner/driver"
	"skewlab/runner/spark"
)

// facts answers a plan's questions.
func (s *session) facts(ctx context.Context, plan *experiments.Plan) (*experiments.Facts, error) {
	questions := plan.Questions()
	asked := &factsRequest{Settings: questions.Settings, Scripts: map[string]script{}, Tables: map[string]tableRequest{}}
	for _, t := range questions.Tables {
		asked.Tables[t.Name] = tableRequest{table: sourceTable(t.Source), Keys: t.Keys, Most: t.Most}
	}
	for _, arm := range questions.Arms {
		asked.Scripts[arm.Label()] = scriptOf(arm, experiments.Rehearsal)
	}
	facts, err := s.askInstall(ctx, s.question(plan, plan.Arms[0], len(asked.Tables) > 0), asked, questions.JavaOptions)
	if err != nil {
		return nil, err
	}
	facts.Others = map[string]*experiments.Facts{}
	for _, arm := range plan.Arms {
		if s.sparks[arm.Spark] != s.spark && facts.Others[arm.Spark] == nil {
			facts.Others[arm.Spark], err = s.askInstall(ctx, s.question(plan, arm, false), &factsRequest{Settings: asked.Settings}, questions.JavaOptions)
			if err != nil {
				return nil, err
			}
		}
	}
	return facts, nil
}

// question is a launch that can reach what an arm can, and measures nothing. Only one that reads data needs the cluster.
func (s *session) question(plan *experiments.Plan, arm *experiments.Arm, reads bool) submission {
	sub := submission{spark: s.sparks[arm.Spark], cluster: plan.Experiment.Cluster.Here(), settings: plan.Access(arm), catalog: catalogFor(plan, s.spark)}
	if reads {
		sub.cluster, sub.on = &plan.Experiment.Cluster, s.cluster
	}
	return sub
}

// askInstall adds to the driver's answers what Spark's jars and its Java say.
func (s *session) askInstall(ctx context.Context, sub submission, asked *factsRequest, javaOptions []string) (*experiments.Facts, error) {
	facts, err := s.sparkFacts(ctx, sub, asked)
	if err != nil {
		return nil, err
	}
	if sub.cluster.DriverIsRemote() { // its home was a node's
		facts.Home = sub.on.site.Home
	}
	unknown := false
	for _, fact := range facts.Settings {
		unknown = unknown || !fact.Known
	}
	for _, script := range facts.Scripts {
		unknown = unknown || slices.ContainsFunc(script, func(f experiments.StatementFact) bool { return strings.HasPrefix(f.Key, "spark.") && !f.Known })
	}
	if unknown {
		if facts.Names, err = spark.SettingNames(facts.Home); err != nil {
			return nil, fmt.Errorf("listing Spark's settings: %w", err)
		}
	}
	facts.JavaOptions = map[string]experiments.OptionsFact{}
	if len(javaOptions) > 0 {
		for _, options := range slices.Concat(javaOptions, []string{""}) {
			effect, refusal := sub.spark.TryOptions(ctx, options)
			facts.JavaOptions[options] = experiments.OptionsFact{Effect: effect, Refusal: refusal}
		}
	}
	return facts, nil
}

// sparkFacts asks the driver. An answer that rests on the install alone is kept, since asking costs a launch.
func (s *session) sparkFacts(ctx context.Context, sub submission, asked *factsRequest) (*experiments.Facts, error) {
	cache, err := spark.CacheDir("facts")
	if err != nil {
		return nil, err
	}
	keeps := len(asked.Scripts)+len(asked.Tables) == 0 && sub.spark.Version != ""
	identity := sha256.Sum256(fmt.Append(nil, driver.Files(), sub.spark.Home, sub.spark.Version, sub.spark.Defaults(), asked.Settings, sub.settings))
	kept := filepath.Join(cache, fmt.Sprintf("%x.json", identity[:12]))
	facts := &experiments.Facts{}
	if answer, err := os.ReadFile(kept); keeps && err == nil && json.Unmarshal(answer, facts) == nil {
		return facts, nil
	}

	s.Status("asking Spark about the settings, tables and SQL")
	app, _, err := sub.ask(ctx, request{Facts: asked})
	if err != nil {
		return nil, err
	}
	if facts, err = factsIn(app); err == nil && keeps && os.MkdirAll(cache, 0o700) == nil {
		_ = renameio.WriteFile(kept, []byte(labels(app, "facts")[0]), 0o600) // without it, the next run asks again
	}
	return facts, err
}
