package tune

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"skewlab/experiments/search"
	"skewlab/experiments/spec"
	"skewlab/internal/input"
	"skewlab/results/tuning"
)

// Request is what the user asked to have tuned. Its paths are absolute.
type Request struct {
	File      string                  `json:"file"`
	Params    map[string]string       `json:"params,omitempty"`
	Tables    map[string]*spec.Source `json:"tables,omitempty"`
	Dataset   string                  `json:"dataset,omitempty"`
	Log       string                  `json:"log,omitempty"`
	Class     string                  `json:"class,omitempty"`
	Args      []string                `json:"args,omitempty"`
	Writes    string                  `json:"writes,omitempty"`
	Objective string                  `json:"objective,omitempty"`
	Cluster   map[string]any          `json:"cluster,omitempty"`
	SparkHome string                  `json:"spark_home,omitempty"`
	Budget    time.Duration           `json:"budget_ns"`
}

func (r Request) isSQL() bool {
	return !slices.Contains([]string{".py", ".jar", ".java"}, filepath.Ext(r.File))
}

// read gives the job's text, byte for byte. A jar has none.
func (r Request) read() (string, error) {
	if filepath.Ext(r.File) == ".jar" {
		return "", nil
	}
	if _, err := input.ReadText(r.File); err != nil {
		return "", err
	}
	text, err := os.ReadFile(r.File)
	if err == nil && !utf8.Valid(text) {
		return "", &input.Error{File: r.File, Message: "is UTF-16, which `patch` cannot change; save it as UTF-8"}
	}
	return string(text), err
}

func (r Request) check() error {
	hasOutput := slices.ContainsFunc(r.Args, func(arg string) bool { return strings.Contains(arg, spec.OutputReference) })
	switch {
	case r.isSQL() && (r.Class != "" || len(r.Args) > 0):
		return input.Errorf("--class and arguments are for an application; give SQL its values with --param NAME=VALUE")
	case !r.isSQL() && !hasOutput && r.Writes == "":
		return input.Errorf("skewlab cannot tell where this application writes, and runs it many times. " +
			"Give it '${output}' among its arguments as the place to write, or add --writes redirect, " +
			"which sends a PySpark script's writes to scratch, or --writes allow")
	}
	return nil
}

// experimentFile is the file of one step.
type experimentFile struct {
	Name         string             `yaml:"name"`
	Dataset      string             `yaml:"dataset,omitempty"`
	Tables       map[string]any     `yaml:"tables,omitempty"`
	Workload     map[string]any     `yaml:"workload"`
	BaselineFrom string             `yaml:"baseline_from,omitempty"`
	Baseline     map[string]any     `yaml:"baseline,omitempty"`
	Vary         map[string][]group `yaml:"vary,omitempty"`
	Measure      map[string]any     `yaml:"measure"`
	Cluster      map[string]any     `yaml:"cluster,omitempty"`
}

type group struct {
	Name string         `yaml:"name"`
	Set  map[string]any `yaml:"set"`
}

// experiment has a job as its baseline, whose SQL is in sqlFile, and no arm.
func (r Request) experiment(name string, job search.Job, sqlFile string) experimentFile {
	e := experimentFile{
		Name: name, Dataset: r.Dataset, Tables: map[string]any{}, BaselineFrom: r.Log, Cluster: r.Cluster,
		Workload: map[string]any{"kind": "sql", "writes": cmp.Or(r.Writes, "redirect")},
		Baseline: variables(job, search.Job{}, sqlFile), Measure: map[string]any{},
	}
	if !r.isSQL() {
		e.Workload = map[string]any{"kind": "app", "file": r.File, "writes": cmp.Or(r.Writes, "refuse")}
	}
	if r.Class != "" {
		e.Workload["class"] = r.Class
	}
	if len(r.Args) > 0 {
		e.Workload["args"] = r.Args
	}
	if r.Objective != "" {
		e.Measure["objective"] = r.Objective
	}
	for name, source := range r.Tables {
		e.Tables[name] = map[string]string{"path": source.Path}
		if source.Table != "" {
			e.Tables[name] = map[string]string{"table": source.Table}
		}
	}
	for name, value := range r.Params {
		e.Baseline[spec.ParamPrefix+name] = value
	}
	return e
}

func (r Request) name() string {
	return strings.TrimSuffix(filepath.Base(r.File), filepath.Ext(r.File))
}

// Alone gives an experiment that only runs a SQL job.
func (r Request) Alone() (*spec.Experiment, error) {
	if !r.isSQL() {
		return nil, input.Errorf("%s is an application, and this takes SQL", r.File)
	}
	sql, err := input.ReadText(r.File)
	if err != nil {
		return nil, err
	}
	return r.alone(search.Job{SQL: sql}, r.File)
}

// alone gives an experiment that is in no file, so that its errors name none.
func (r Request) alone(job search.Job, sqlFile string) (*spec.Experiment, error) {
	file := r.experiment(r.name(), job, sqlFile)
	file.Measure["control"] = true // an experiment needs an arm
	text, err := file.text()
	if err != nil {
		return nil, err
	}
	node, err := input.Parse("", text)
	if err != nil {
		return nil, err
	}
	return spec.Parse(node)
}

// variables lists what a job has otherwise than a base.
func variables(job, base search.Job, sqlFile string) map[string]any {
	set := map[string]any{}
	if job.SQL != base.SQL {
		set["query"] = map[string]string{"file": sqlFile}
	}
	for key, value := range job.Conf {
		if base.Conf[key] != value {
			set[key] = value
		}
	}
	return set
}

// vary adds an arm.
func (e *experimentFile) vary(c search.Candidate, base search.Job) {
	arm := group{c.Name, variables(c.Job, base, c.Name+".sql")}
	e.Vary = map[string][]group{tuning.Variable: append(e.Vary[tuning.Variable], arm)}
}

func (e experimentFile) text() (string, error) {
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	err := cmp.Or(encoder.Encode(e), encoder.Close())
	return text.String(), err
}
