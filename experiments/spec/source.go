package spec

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"skewlab/internal/input"
)

// Source is where data that exists already is found: at a path, or in the catalog.
type Source struct {
	Path   string `yaml:"path"`   // absolute, or a URI; it may be a pattern
	Format string `yaml:"format"` // told from the files if left out
	Table  string `yaml:"table"`
}

var (
	uriScheme   = regexp.MustCompile(`^[A-Za-z][\w+.-]+:/`)
	catalogName = regexp.MustCompile("^(?:[\\pL\\w]+|`[^`]+`)(?:\\.(?:[\\pL\\w]+|`[^`]+`))*$")
	dataFile    = regexp.MustCompile(`(?i)\.(parquet|orc)$`)
)

// ReadSource reads a path or a table's name, and rewrites node so that it means the same from any folder.
func ReadSource(node *input.Node) (*Source, error) {
	if node.Kind == input.Scalar {
		given, key := node.Clone(), "path"
		_, err := os.Stat(node.Path())
		if err != nil && catalogName.MatchString(node.Text) && !dataFile.MatchString(node.Text) {
			key = "table"
		}
		node.Kind, node.Text = input.Map, ""
		node.Set(key, given)
	}
	source := &Source{}
	if err := node.Decode(source); err != nil {
		return nil, err
	}
	if (source.Path == "") == (source.Table == "") {
		return nil, node.Errorf("a table takes either `path` or `table`")
	}
	if source.Table != "" {
		return source, nil
	}
	err := locate(node.Get("path"))
	source.Path = node.Get("path").Text
	return source, err
}

// locate makes a local path absolute, and refuses one at which there is nothing.
func locate(path *input.Node) error {
	if uriScheme.MatchString(path.Text) {
		return nil
	}
	absolute, err := filepath.Abs(path.Path())
	if err != nil {
		return err
	}
	if _, err := os.Stat(absolute); err != nil && !strings.ContainsAny(path.Text, "*?[{") {
		return path.Errorf("there is nothing at %s; a path is relative to the file that names it", absolute)
	}
	path.Text = absolute
	return nil
}

// Location is the table's name, or its path as a URI, since a site's default file system may be another.
func (s *Source) Location() string {
	if s.Table != "" || uriScheme.MatchString(s.Path) {
		return s.Table + s.Path
	}
	return "file://" + s.Path
}
