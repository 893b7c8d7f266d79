// Package spec reads the experiment and cluster files, with their variables and the files that they name.
package spec

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	"skewlab/internal/input"
	"skewlab/internal/spelling"
	"skewlab/results"
	"skewlab/results/metric"
)

// Experiment is an experiment file, with the files that it names read into it.
type Experiment struct {
	Node     *input.Node `yaml:"-"`
	Name     string      `yaml:"name"`
	Dataset  *input.Node `yaml:"dataset"`
	Tables   *input.Node `yaml:"tables"`
	Workload Workload    `yaml:"workload,required"`
	// BaselineFrom names a production event log, whose tuning settings lie beneath Baseline.
	BaselineFrom *input.Node `yaml:"baseline_from"`
	Baseline     *input.Node `yaml:"baseline"`
	Vary         *input.Node `yaml:"vary"`
	Across       *input.Node `yaml:"across"`
	Measure      Measure     `yaml:"measure"`
	Cluster      Cluster     `yaml:"cluster"`

	// Scale multiplies the dataset's rows and keys.
	Scale float64
	// Only names the arms to keep beside the baseline; none keeps all.
	Only []string

	// Sources holds what Tables names.
	Sources map[string]*Source
	// ProductionMS is how long the job in BaselineFrom's log took, if that log was read.
	ProductionMS float64

	baseline     []Choice
	vary, across []variable
}

// Measure says how trials are taken and judged.
type Measure struct {
	Node      *input.Node    `yaml:"-"`
	Threshold input.Share    `yaml:"threshold"`
	Alpha     input.Share    `yaml:"alpha"`
	Objective string         `yaml:"objective"` // one of Objectives
	Budget    input.Duration `yaml:"budget"`
	Timeout   input.Duration `yaml:"timeout"`
	Mode      string         `yaml:"mode" enum:"auto,warm,cold"`
	Check     bool           `yaml:"check"`
	Screen    bool           `yaml:"screen"`
	Race      bool           `yaml:"race"`
	Shortlist bool           `yaml:"shortlist"`
	Control   bool           `yaml:"control"`
	Seed      int64          `yaml:"seed"`
}

// Objectives are the metrics by which arms can be judged.
var Objectives = []string{
	metric.RuntimeMS, metric.CPUMS, metric.GCMS, metric.LongestTaskMS, metric.ShuffleReadBytes,
	metric.ShuffleWriteBytes, metric.DiskSpillBytes, metric.VcoreSeconds, metric.MemoryMBSeconds,
}

// defaultMeasure is `measure` where a file leaves it out.
func defaultMeasure() Measure {
	return Measure{
		Threshold: results.DefaultThreshold, Alpha: results.DefaultAlpha, Objective: metric.RuntimeMS,
		Budget: input.Duration(time.Hour), Mode: "auto", Check: true, Screen: true,
	}
}

func (m *Measure) check() error {
	written := m.Objective
	m.Objective = strings.ToLower(written)
	switch {
	case !slices.Contains(Objectives, m.Objective):
		return m.Node.At("objective").Errorf("objective: unknown value %q; %s", written, spelling.Suggest(written, Objectives))
	case m.Alpha <= 0 || m.Alpha >= 0.5:
		return m.Node.At("alpha").Errorf("alpha must be above 0 and below 50%%; 5%% is usual")
	case m.Threshold >= 1:
		return m.Node.At("threshold").Errorf("a threshold of 100%% hides every gain; write 1%% or 0.01 for one percent")
	}
	return nil
}

// Record is the form that a run keeps.
func (m *Measure) Record() results.Measure {
	return results.Measure{
		Threshold: float64(m.Threshold), Alpha: float64(m.Alpha), Objective: m.Objective,
		BudgetMS: time.Duration(m.Budget).Milliseconds(), TimeoutMS: time.Duration(m.Timeout).Milliseconds(),
		Mode: m.Mode, Check: m.Check, Screen: m.Screen, Race: m.Race || m.Shortlist, Shortlist: m.Shortlist, Seed: m.Seed,
	}
}

// Load reads an experiment file.
func Load(path string) (*Experiment, error) {
	node, err := input.ReadYAML(path)
	if err != nil {
		return nil, err
	}
	return Parse(node)
}

// Parse reads an experiment, and changes node so that it stands without the files that it names.
func Parse(node *input.Node) (*Experiment, error) {
	e, err := parse(node)
	secrets := findSecrets(node, nil)
	if err != nil {
		return nil, secrets.HideError(err)
	}
	e.Cluster.Secrets = secrets
	return e, nil
}

func parse(node *input.Node) (*Experiment, error) {
	e := &Experiment{Measure: defaultMeasure(), Scale: 1}
	if node.Get("workload") == nil && node.Get("vary") == nil && node.Get("tables") != nil {
		return nil, node.Errorf("this is a dataset file; name it under `dataset` in an experiment file, " +
			"or give it to `skewlab generate`")
	}
	if err := node.Decode(e); err != nil {
		return nil, err
	}
	if e.Name == "" {
		e.Name = strings.TrimSuffix(filepath.Base(node.File), filepath.Ext(node.File))
		node.Set("name", &input.Node{Kind: input.Scalar, Text: e.Name})
	}
	if err := e.Measure.check(); err != nil {
		return nil, err
	}
	for _, section := range []*input.Node{e.Baseline, e.Vary, e.Across} {
		if section != nil && section.Kind != input.Map && section.Kind != input.Null {
			return nil, section.Errorf("%s takes a map, written `variable: ...` for each variable", section.Key)
		}
	}
	if err := e.readData(); err != nil {
		return nil, err
	}
	if e.Workload.IsApp() {
		if e.Measure.Mode == "warm" {
			return nil, e.Measure.Node.At("mode").Errorf(
				"an application is a launch of its own, so it always runs cold; remove `mode`")
		}
		e.Measure.Mode = "cold"
	}
	if err := e.Cluster.check(); err != nil {
		return nil, err
	}
	if err := e.readProduction(); err != nil {
		return nil, err
	}
	if err := e.Workload.check(); err != nil {
		return nil, err
	}
	return e, e.readVariables()
}

// readData reads in the dataset file, and finds the tables that exist already.
func (e *Experiment) readData() error {
	if e.Dataset != nil && e.Dataset.Kind == input.Scalar {
		dataset, err := input.ReadYAML(e.Dataset.Path())
		if err != nil {
			return e.Dataset.Errorf("dataset: %v", err)
		}
		e.Node.Set("dataset", dataset)
	}
	if e.Tables != nil && e.Tables.Kind != input.Map {
		return e.Tables.Errorf("tables takes a map of names to paths or catalog tables")
	}
	e.Sources = map[string]*Source{}
	for _, entry := range entries(e.Tables) {
		source, err := ReadSource(entry)
		if err != nil {
			return err
		}
		e.Sources[entry.Key] = source
	}
	return nil
}

// entries returns the items of a section, which may be missing.
func entries(section *input.Node) []*input.Node {
	if section == nil {
		return nil
	}
	return section.Items
}
