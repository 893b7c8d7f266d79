// Package search turns what a job's event log and its keys show into the candidates that `tune` tries next.
package search

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"skewlab/experiments/cure"
	"skewlab/internal/sparkconf"
	"skewlab/internal/sqltext"
	"skewlab/results/diagnose"
	"skewlab/results/eventlog"
	"skewlab/results/tuning"
)

// Job is the user's job with the changes made so far.
type Job struct {
	SQL  string            `json:"sql,omitempty"`  // with the settings that a session can change; empty for an application
	Conf map[string]string `json:"conf,omitempty"` // the other settings
}

// Candidate is a job with one more change.
type Candidate struct {
	tuning.Change
	Cause string `json:"cause"` // equal among the candidates for one problem
	Job   Job    `json:"job"`
}

// Facts is what is known of a job as it stands.
type Facts struct {
	Job
	Original string // the user's SQL, by whose lines everything is named, or an application's source
	Log      *eventlog.App
	Sites    []cure.Site // as they stand in Job.SQL
	Except   bool        // the Spark that runs it reads `* EXCEPT`
}

// For carries the counted keys over to a job that differs only in its settings and hints. Known is false for any other.
func (f Facts) For(job Job) (_ Facts, known bool) {
	code := func(sql string) (words []string) {
		for _, piece := range sqltext.Split(sql) {
			if tokens := sqltext.Code(piece.SQL); !tokens[0].Is("SET") {
				for _, t := range tokens {
					words = append(words, t.Text)
				}
			}
		}
		return words
	}
	moved := Facts{Job: job, Except: f.Except}
	if f.SQL == "" || !slices.Equal(code(f.SQL), code(job.SQL)) {
		return moved, false
	}
	move := sqltext.Align(f.SQL, job.SQL)
	for _, site := range f.Sites {
		moved.Sites = append(moved.Sites, site.Moved(move))
	}
	return moved, true
}

// search is one reading of the facts.
type search struct {
	Facts
	diagnosis  *diagnose.Diagnosis
	conf       sparkconf.Settings
	inOriginal func(sqltext.Span) (sqltext.Span, bool)
	evidence   tuning.Evidence
	candidates []Candidate
}

// The parts of the time in stages below which a change is not worth its trials: for a hot key, which costs more
// on more cores, and for anything else.
const leastShare, evenShare = 0.05, 0.2

// Draw says where the time goes, and gives the candidates, those for the costliest problem first.
func Draw(facts Facts) (tuning.Evidence, []Candidate) {
	s := &search{Facts: facts, diagnosis: diagnose.Diagnose(facts.Log), inOriginal: sqltext.Align(facts.SQL, facts.Original)}
	s.conf = sparkconf.Settings{Values: facts.Log.Settings, Version: facts.Log.SparkVersion}
	for _, query := range facts.Log.Queries {
		s.conf.Session = query.Settings
	}
	s.evidence.Cores = max(s.diagnosis.MostCores, 1)
	s.describeStages()
	sites := slices.SortedStableFunc(slices.Values(s.Sites), func(a, b cure.Site) int {
		return cmp.Or(cmp.Compare(s.stageOf(b).WallMS, s.stageOf(a).WallMS), cmp.Compare(b.Share(), a.Share()))
	})
	const mostSites = 2 // in one step
	cured := 0
	for _, site := range sites {
		s.describeSkew(site)
		if before := len(s.candidates); cured < mostSites {
			s.cureSite(site)
			cured += min(len(s.candidates)-before, 1)
		}
	}
	for _, finding := range s.diagnosis.Findings {
		s.answer(finding)
	}
	s.countPartitions()
	return s.evidence, s.candidates
}

func (s *search) share(stage diagnose.StageTime) float64 {
	return float64(stage.WallMS) / float64(max(s.diagnosis.Time.StagesMS, 1))
}

// runsIn goes by the names of the keys, which is all that the event log has.
func runsIn(site cure.Site, operators string, kinds ...string) bool {
	return site.PlanKeys != "" && slices.ContainsFunc(kinds, func(kind string) bool {
		return strings.Contains(operators+";", kind+" on "+site.PlanKeys+";")
	})
}

func shufflesIn(site cure.Site, operators string) bool {
	if site.Kind == "aggregate" {
		first, _, _ := strings.Cut(operators, ";") // one after a join is only the partial one
		return runsIn(site, first, "Aggregate")
	}
	return !site.Broadcast && runsIn(site, operators, "SortMergeJoin", "ShuffledHashJoin")
}

// stageOf gives the longest stage that reads a site's shuffle. It has no tasks if none was found.
func (s *search) stageOf(site cure.Site) diagnose.StageTime {
	for _, stage := range s.diagnosis.Stages {
		if shufflesIn(site, stage.Operators) {
			return stage
		}
	}
	return diagnose.StageTime{}
}

// shuffles reports whether a hot key meets in one task. AQE may have made a broadcast of a join that was not planned so.
func (s *search) shuffles(site cure.Site) bool {
	broadcasts := func(stage diagnose.StageTime) bool { return runsIn(site, stage.Operators, "BroadcastHashJoin") }
	return site.Hurts() && (s.stageOf(site).Tasks > 0 || !slices.ContainsFunc(s.diagnosis.Stages, broadcasts))
}

// line is 0 for an application.
func (s *search) line(site cure.Site) int {
	if s.SQL == "" {
		return 0
	}
	at, _ := s.inOriginal(site.At)
	return sqltext.LineAt(s.Original, at.Start)
}

func (s *search) describeStages() {
	const most = 6
	for _, stage := range s.diagnosis.Stages[:min(len(s.diagnosis.Stages), most)] {
		row := tuning.Stage{
			Operators: stage.Operators, CallSite: stage.CallSite, WallMS: stage.WallMS, Share: s.share(stage),
			Tasks: stage.Tasks, MedianMS: stage.MedianMS, LongestMS: stage.LongestMS,
		}
		for _, site := range s.Sites {
			inStage := shufflesIn(site, stage.Operators) || site.Kind == "join" && runsIn(site, stage.Operators, "BroadcastHashJoin")
			if inStage && s.SQL != "" {
				row.Lines = append(row.Lines, s.line(site))
			}
		}
		slices.Sort(row.Lines)
		s.evidence.Stages = append(s.evidence.Stages, row)
	}
}

// isHot takes a key that would outlast the others on a cluster of ten cores, or on the job's own.
func (s *search) isHot(site cure.Site) bool {
	return site.Share()*float64(max(s.evidence.Cores, 10)) >= 1
}

func (s *search) describeSkew(site cure.Site) {
	if !s.isHot(site) || !s.shuffles(site) {
		return
	}
	side, key := site.Heaviest()
	skew := tuning.Skew{
		Line: s.line(site), CallSite: s.stageOf(site).CallSite, Keys: site.Title(s.SQL), Tables: site.Sides[side].Tables,
		Rows: site.Sides[side].Counts.Rows, Share: site.Share(), Null: key.Null,
	}
	if site.Kind == "join" {
		skew.Others = site.Sides[1-side].Tables
	}
	s.evidence.Skews = append(s.evidence.Skews, skew)
}

// add keeps the first candidate of each name.
func (s *search) add(c Candidate) {
	if !slices.ContainsFunc(s.candidates, func(other Candidate) bool { return other.Name == c.Name }) {
		s.candidates = append(s.candidates, c)
	}
}

// set offers settings. SQL takes those of its session as SET lines. An application that names one would override it.
func (s *search) set(name, cause, why string, settings map[string]string) {
	job, inSQL := Job{SQL: s.SQL, Conf: map[string]string{}}, map[string]string{}
	maps.Copy(job.Conf, s.Conf)
	maps.DeleteFunc(settings, func(key, value string) bool { return sparkconf.SameSetting(key, s.conf.Text(key), value) })
	for key, value := range settings {
		switch {
		case s.SQL == "" && strings.Contains(s.Original, key):
			return
		case s.SQL != "" && strings.HasPrefix(key, "spark.sql."):
			inSQL[key] = value
		default:
			job.Conf[key] = value
		}
	}
	if len(settings) > 0 {
		job.SQL = sqltext.WithSettings(s.SQL, inSQL, why)
		s.add(Candidate{tuning.Change{Name: name, Kind: tuning.Setting, Settings: settings}, cause, job})
	}
}
