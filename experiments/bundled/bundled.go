// Package bundled holds the experiments that come with skewlab, and their applications.
package bundled

import (
	"embed"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"skewlab/experiments/spec"
	"skewlab/internal/input"
	"skewlab/internal/spelling"
)

// Demo names the bundled experiment that `demo` runs.
const Demo = "salt-factor"

//go:embed *.yaml *.py *.java
var files embed.FS

// Bundle is an experiment that comes with skewlab.
type Bundle struct {
	Name     string `json:"name"`
	Question string `json:"question"` // its file's first line
	Text     string `json:"-"`
}

// All lists the bundled experiments.
func All() []Bundle {
	var all []Bundle
	entries, _ := files.ReadDir(".")
	for _, file := range entries {
		if name, ok := strings.CutSuffix(file.Name(), ".yaml"); ok {
			text, _ := files.ReadFile(file.Name())
			first, _, _ := strings.Cut(string(text), "\n")
			all = append(all, Bundle{Name: name, Question: strings.TrimPrefix(first, "# "), Text: string(text)})
		}
	}
	return all
}

// Find returns the bundled experiment of that name.
func Find(name string) (Bundle, error) {
	var names []string
	for _, b := range All() {
		if b.Name == strings.TrimSuffix(name, ".yaml") {
			return b, nil
		}
		names = append(names, b.Name)
	}
	return Bundle{}, input.Errorf("there is no bundled experiment %q; %s", name, spelling.Suggest(name, names))
}

// Load reads the experiment.
func (b Bundle) Load() (*spec.Experiment, error) {
	node, err := input.Parse(b.Name+".yaml", b.Text)
	if err != nil {
		return nil, err
	}
	return spec.Parse(node)
}

// Write puts the experiment and its application, if it has one, into dir. It overwrites nothing.
func (b Bundle) Write(dir string) ([]string, error) {
	e, err := b.Load()
	if err != nil {
		return nil, err
	}
	paths := []string{filepath.Join(dir, b.Name+".yaml")}
	if e.Workload.IsApp() {
		paths = append(paths, filepath.Join(dir, e.Workload.File.Text))
	}
	for _, path := range paths {
		if _, err := os.Lstat(path); err == nil {
			return nil, input.Errorf("%s exists already; move it, or name another folder with --out", path)
		}
	}
	for _, path := range paths {
		text, err := files.ReadFile(filepath.Base(path))
		if err := errors.Join(err, os.MkdirAll(dir, 0o755), os.WriteFile(path, text, 0o644)); err != nil {
			return nil, err
		}
	}
	return paths, nil
}
