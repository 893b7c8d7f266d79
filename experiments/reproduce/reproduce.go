// Package reproduce turns a diagnosed hot key into an experiment that tests its cures on this machine.
//
// Only numbers and Spark's own vocabulary pass from the log into the files.
package reproduce

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"skewlab/internal/format"
	"skewlab/internal/input"
	"skewlab/results/diagnose"
)

// Reproduction is an experiment that has been written.
type Reproduction struct {
	Stage       int      `json:"stage"`
	Experiment  string   `json:"experiment"`
	Dataset     string   `json:"dataset"`
	Assumptions []string `json:"assumptions"`
}

const closerCopy = "For a closer copy, on which the job's own SQL runs: skewlab profile --sql JOB.sql"

// Choose returns the highest finding that can be reproduced, or nil.
func Choose(d *diagnose.Diagnosis) *diagnose.Finding {
	i := slices.IndexFunc(d.Findings, func(f *diagnose.Finding) bool {
		return f.Shape != nil && (f.Shape.Operator != "join" || f.Shape.JoinType != "")
	})
	if i < 0 {
		return nil
	}
	return d.Findings[i]
}

// Write puts experiment.yaml and dataset.yaml into dir, sized for that many cores. It overwrites nothing.
func Write(d *diagnose.Diagnosis, dir string, cores int) (*Reproduction, error) {
	f := Choose(d)
	switch {
	case dir == "":
		return nil, input.Errorf("--reproduce needs a folder's name")
	case len(d.Findings) == 0:
		return nil, input.Errorf("there is nothing to reproduce: the log has no finding")
	case f == nil:
		return nil, input.Errorf("there is nothing to reproduce: that takes a hot key in a SQL join, "+
			"window, aggregate or repartition, and this log's main finding is %s. Without --reproduce, inspect says what to try",
			d.Findings[0].Kind)
	}
	m := newModel(f, cores)
	experiment := m.experiment() // it adds to the assumptions
	r := &Reproduction{f.Stage.ID, filepath.Join(dir, "experiment.yaml"), filepath.Join(dir, "dataset.yaml"), m.assumptions}
	for _, path := range []string{r.Experiment, r.Dataset} {
		if _, err := os.Lstat(path); err == nil {
			return nil, input.Errorf("%s exists already; move it, or name another folder", path)
		}
	}
	var header strings.Builder
	fmt.Fprintf(&header, "# Which cure works for the %s in stage %d?\n#\n# Assumed:\n",
		strings.ReplaceAll(string(f.Kind), "_", " "), r.Stage)
	for _, text := range r.Assumptions {
		header.WriteString(format.Wrap("# - ", "#   ", text))
	}
	header.WriteString("#\n# " + closerCopy + "\n")
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, input.Errorf("--reproduce: %v", err)
	}
	if err := create(r.Dataset, m.dataset()); err != nil {
		return nil, err
	}
	if err := create(r.Experiment, header.String()+experiment); err != nil {
		return nil, errors.Join(err, os.Remove(r.Dataset))
	}
	return r, nil
}

func create(path, text string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}

// String tells the user what was written, and what to do next.
func (r *Reproduction) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "Wrote an experiment with the shape of stage %d. Assumed:\n", r.Stage)
	for _, assumption := range r.Assumptions {
		text.WriteString(format.Wrap("  - ", "    ", assumption))
	}
	return text.String() + fmt.Sprintf("\n  skewlab plan %s\n  skewlab run %[1]s\n\n%s\n",
		format.Shell(format.Plain(r.Experiment)), closerCopy)
}
