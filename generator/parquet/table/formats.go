package table

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"skewlab/internal/input"
)

var (
	hiveTransaction = regexp.MustCompile(`^(base_\d{7,}|(delete_)?delta_\d{7,}_\d{7,})(_v?\d+)*$`)
	duckLakeFile    = regexp.MustCompile(`^ducklake-.*\.parquet$`) // its log is in a database
)

// tableFormat names the format of a folder whose live files cannot be told by listing, or is empty.
func tableFormat(dir string) string {
	entries, _ := os.ReadDir(dir) // whoever needs the files reports a folder that cannot be listed
	for _, e := range entries {
		switch name := e.Name(); {
		case name == "_delta_log":
			return "delta"
		case name == ".hoodie":
			return "hudi"
		case name == "metadata" && holdsIcebergMetadata(filepath.Join(dir, name)):
			return "iceberg"
		case name == "snapshot" && exists(dir, "schema", "schema-0"):
			return "paimon"
		case e.IsDir() && hiveTransaction.MatchString(name):
			return "transactional Hive"
		}
	}
	return ""
}

func holdsIcebergMetadata(dir string) bool {
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		if strings.Contains(e.Name(), ".metadata.json") {
			return true
		}
	}
	return false
}

// refuseTableAbove refuses a part of such a table, which Spark too would read as plain Parquet.
func (l *lister) refuseTableAbove(path string) error {
	for dir := filepath.Dir(path); !l.checked[dir]; dir = filepath.Dir(dir) {
		if format := tableFormat(dir); format != "" {
			return l.refuseTable(dir, format)
		}
		l.checked[dir] = true
	}
	return nil
}

func (l *lister) refuseTable(dir, format string) error {
	return input.Errorf("%q has files of the %s table in %q, which include deleted and replaced rows; "+
		"profile the table by its catalog name", l.source, format, dir)
}
