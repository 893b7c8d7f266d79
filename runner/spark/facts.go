package spark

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
	"skewlab/experiments/guard"
	"skewlab/results"
	"skewlab/results/eventlog"
	"skewlab/runner/cache"
	"skewlab/runner/cluster"
	"skewlab/runner/spark/driver"
	"skewlab/runner/spark/install"
)

// submitter is what the submissions of a plan share.
type submitter struct {
	plan   *experiments.Plan         // a draft, until Spark has given the facts
	sparks map[string]*install.Spark // by Arm.Spark
	place  cluster.Place
}

// mainSpark is the first baseline's, which answers for the tables and the SQL.
func (s submitter) mainSpark() *install.Spark { return s.sparks[s.plan.Arms[0].Spark] }

// facts answers the plan's questions. Where that is safe, the driver that it asks then stands by.
func (s submitter) facts(ctx context.Context, standby *standby, held []results.Snapshot, status func(string)) (*experiments.Facts, error) {
	plan, questions := s.plan, s.plan.Questions()
	classes, err := withoutDeclared(questions.Classes, plan.Experiment.Workload.File)
	if err != nil {
		return nil, err
	}
	ofEach := factsRequest{Settings: questions.Settings, Classes: classes, Sources: questions.Sources}
	question := func(arm *experiments.Arm, reads bool) submission {
		return s.question(arm, reads, len(ofEach.Classes)+len(ofEach.Sources) > 0)
	}
	asked := new(ofEach)
	asked.Scripts, asked.Tables = map[string]script{}, map[string]tableRequest{}
	asked.Held = map[string]string{}
	for _, snapshot := range held {
		asked.Held[snapshot.ID] = snapshot.Version
	}
	for _, t := range questions.Tables {
		asked.Tables[t.Name] = tableRequest{table: sourceTable(t.Source), Keys: t.Keys, Most: t.Most}
	}
	for _, arm := range questions.Arms {
		asked.Scripts[arm.Label()] = scriptOf(arm, experiments.Rehearsal)
	}
	first := question(plan.Arms[0], len(asked.Tables) > 0)
	if s.canStandBy(first) {
		first.name, first.standby = appName(plan), standby
	}
	facts, err := first.allFacts(ctx, asked, questions.JavaOptions, status)
	if err != nil {
		return nil, err
	}
	facts.Others = map[string]*experiments.Facts{}
	for _, arm := range plan.Arms {
		if s.sparks[arm.Spark] != s.mainSpark() && facts.Others[arm.Spark] == nil {
			facts.Others[arm.Spark], err = question(arm, false).allFacts(ctx, &ofEach, questions.JavaOptions, status)
			if err != nil {
				return nil, err
			}
		}
	}
	return facts, nil
}

// question is a submission that can reach what an arm can, and measures nothing.
// Only one that reads data needs the cluster, and one that looks for classes an application's jar.
func (s submitter) question(arm *experiments.Arm, reads, withProgram bool) submission {
	sub := submission{
		spark: s.sparks[arm.Spark], place: s.place, settings: s.plan.Access(arm), catalog: catalogFor(s.plan, s.mainSpark()),
	}
	sub.addCodeOf(&s.plan.Experiment.Workload, withProgram)
	if !reads {
		sub.place = cluster.Here(&s.plan.Experiment.Cluster)
	}
	return sub
}

// allFacts adds to the driver's answers what Spark's jars and its Java say.
func (s submission) allFacts(
	ctx context.Context, asked *factsRequest, javaOptions []string, status func(string),
) (*experiments.Facts, error) {
	facts, err := s.driverFacts(ctx, asked, status)
	if err != nil {
		return nil, err
	}
	facts.Home = s.place.SparkHome(facts.Home)
	unknown := false
	for _, fact := range facts.Settings {
		unknown = unknown || !fact.Known
	}
	for _, script := range facts.Scripts {
		unknown = unknown || slices.ContainsFunc(script, func(f guard.StatementFact) bool {
			return strings.HasPrefix(f.Key, "spark.") && !f.Known
		})
	}
	if unknown {
		if facts.Names, err = install.SettingNames(facts.Home); err != nil {
			return nil, fmt.Errorf("listing Spark's settings: %w", err)
		}
	}
	facts.JavaOptions = map[string]guard.OptionsFact{}
	if len(javaOptions) > 0 {
		for _, options := range slices.Concat(javaOptions, []string{""}) {
			effect, refusal := s.spark.TryOptions(ctx, options)
			facts.JavaOptions[options] = guard.OptionsFact{Effect: effect, Refusal: refusal}
		}
	}
	return facts, nil
}

// driverFacts asks the driver. An answer that rests on the install alone is cached, since asking costs a launch.
func (s submission) driverFacts(
	ctx context.Context, asked *factsRequest, status func(string),
) (*experiments.Facts, error) {
	dir, err := cache.Dir("facts")
	if err != nil {
		return nil, err
	}
	cacheable := len(asked.Scripts)+len(asked.Tables)+len(asked.Classes)+len(asked.Sources) == 0 && s.spark.Version != ""
	identity := sha256.Sum256(
		fmt.Append(nil, driver.Files(), s.spark.Home, s.spark.Version, s.spark.Defaults(), asked.Settings, s.settings))
	file := filepath.Join(dir, fmt.Sprintf("%x.json", identity[:12]))
	facts := &experiments.Facts{}
	answer, err := os.ReadFile(file)
	if cacheable && err == nil && json.Unmarshal(answer, facts) == nil {
		return facts, nil
	}

	status("asking Spark about the settings, tables and SQL")
	app, _, err := s.ask(ctx, request{Facts: asked})
	if err != nil {
		return nil, err
	}
	facts, err = factsIn(app)
	if err == nil && cacheable && os.MkdirAll(dir, 0o700) == nil {
		_ = renameio.WriteFile(file, []byte(labels(app, "facts")[0]), 0o600) // without it, the next run asks again
	}
	return facts, err
}

func factsIn(app *eventlog.App) (*experiments.Facts, error) {
	facts := &experiments.Facts{}
	if err := json.Unmarshal([]byte(labels(app, "facts")[0]), facts); err != nil {
		return nil, fmt.Errorf("reading Spark's answer: %w", err)
	}
	return facts, nil
}
