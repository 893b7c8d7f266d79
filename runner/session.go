package runner

import (
	"context"
	"time"

	"github.com/gofrs/flock"

	"skewlab/experiments"
	"skewlab/generator"
	"skewlab/results"
	"skewlab/results/compare"
	"skewlab/runner/spark"
)

// session is one process's work on a run.
type session struct {
	Options
	spark    *spark.Install            // the first baseline's, which answers the questions
	sparks   map[string]*spark.Install // by Arm.Spark
	program  string                    // an application's file, as spark-submit takes it
	scratch  string                    // holds each trial's ${output} on this machine
	id       string
	cluster  *cluster // nil on this machine
	quiet    quiet
	inUse    *flock.Flock
	plan     *experiments.Plan
	datasets map[*generator.Dataset]string // where launches find them
	folder   *results.Folder
	known    *experiments.Facts
	seen     map[sighting]compare.Conditions
	started  time.Time // of the budget
}

// prepare finds Spark, settles the plan with it, and generates the data.
func (s *session) prepare(ctx context.Context, e *experiments.Experiment) error {
	draft, err := e.Plan(nil)
	if err != nil {
		return err
	}
	fingerprint, err := e.Workload.LocateFiles()
	if err != nil {
		return err
	}
	if err := s.findSparks(ctx, draft); err != nil {
		return err
	}
	s.started = time.Now()
	if s.inUse, err = cacheLock(); err != nil {
		return err
	}
	if _, err := s.inUse.TryRLockContext(ctx, pollEvery); err != nil {
		return err
	}
	if err := s.findSiteConf(ctx, e); err != nil {
		return err
	}
	if err := s.enter(ctx, draft); err != nil {
		return err
	}
	if s.known, err = s.facts(ctx, draft); err != nil {
		return err
	}
	if s.plan, err = e.Plan(s.known); err != nil {
		return err
	}
	for _, arm := range s.plan.Arms {
		arm.Data += fingerprint
	}
	if s.program, err = s.build(ctx, e.Workload.File, fingerprint); err != nil {
		return err
	}
	return s.generate(ctx)
}

// enter takes up the plan's cluster, if it has one, and refuses arms that it could never run.
func (s *session) enter(ctx context.Context, plan *experiments.Plan) (err error) {
	if s.cluster, err = enter(ctx, s.question(plan, plan.Arms[0], true), s.id, s.Options); s.cluster == nil || err != nil {
		return err
	}
	for _, arm := range plan.Arms {
		if err := s.cluster.checkFits(arm.Label(), arm.AllSettings()); err != nil {
			return err
		}
	}
	return nil
}

func (s *session) close(ctx context.Context) {
	if s.cluster != nil {
		s.cluster.moveOut(ctx)
	}
	if s.inUse != nil {
		s.inUse.Close()
	}
}

func (s *session) findSparks(ctx context.Context, plan *experiments.Plan) (err error) {
	s.sparks = map[string]*spark.Install{}
	for _, arm := range plan.Arms {
		switch {
		case s.sparks[arm.Spark] != nil:
		case arm.Spark == "":
			s.sparks[""], err = spark.Find(ctx, s.SparkHome, s.Log)
		default:
			s.sparks[arm.Spark], err = spark.Named(ctx, arm.Spark, experiments.IsVersion(arm.Spark), s.Log)
		}
		if err != nil {
			return err
		}
	}
	s.spark = s.sparks[plan.Arms[0].Spark]
	return nil
}
