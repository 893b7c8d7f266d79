package spark

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"skewlab/experiments/spec"
	"skewlab/internal/input"
	"skewlab/internal/sparkconf"
	"skewlab/runner/spark/install"
)

var siteJars = regexp.MustCompile(`(?m)^\s*spark\.jars[ \t=:]+(\S+)`)

// addCodeOf lets a launch of the driver load the classes that an application would.
// As with spark-submit's flags, the application's lists take the place of the settings'.
func (s *submission) addCodeOf(w *spec.Workload) {
	if !w.IsApp() {
		return
	}
	if len(w.Packages) > 0 {
		s.settings["spark.jars.packages"] = strings.Join(w.Packages, ",")
	}
	var jars []string
	for _, jar := range w.Jars {
		jars = append(jars, install.FileURI(jar.Text))
	}
	listed := s.settings[sparkconf.Jars]
	if match := siteJars.FindSubmatch(s.spark.Defaults()); match != nil {
		listed = cmp.Or(listed, string(match[1]))
	}
	if len(jars) == 0 && listed != "" {
		jars = []string{listed}
	}
	if filepath.Ext(w.File.Text) == ".jar" {
		jars = append(jars, install.FileURI(w.File.Text))
	}
	if len(jars) > 0 {
		s.settings[sparkconf.Jars] = strings.Join(jars, ",")
	}
}

// withoutDeclared drops the classes that an application's Java source declares,
// since that is compiled only after Spark is asked.
func withoutDeclared(classes []string, file *input.Node) ([]string, error) {
	if len(classes) == 0 || file == nil || filepath.Ext(file.Text) != ".java" {
		return classes, nil
	}
	source, err := os.ReadFile(file.Text)
	return slices.DeleteFunc(slices.Clone(classes), func(class string) bool {
		name := strings.TrimSuffix(class[strings.LastIndexAny(class, ".$")+1:], ";")
		return regexp.MustCompile(`\b(class|enum|record)\s+` + regexp.QuoteMeta(name) + `\b`).Match(source)
	}), err
}
