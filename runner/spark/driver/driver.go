// Package driver holds the PySpark programs that do what skewlab asks inside the user's Spark.
package driver

import (
	"embed"
	"io/fs"
)

// The programs. Every other file is a module of theirs.
const (
	Trials = "skewlab_driver.py"
	Site   = "skewlab_site.py"
	App    = "skewlab_app.py" // runs a user's script, and redirects its writes
)

// Source holds the programs and their modules, which run from one folder.
//
//go:embed *.py
var Source embed.FS

// Files returns the source by file name.
func Files() map[string][]byte {
	files := map[string][]byte{}
	names, _ := fs.Glob(Source, "*")
	for _, name := range names {
		files[name], _ = Source.ReadFile(name)
	}
	return files
}
