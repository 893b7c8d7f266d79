package table

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"skewlab/internal/input"
)

// NotLocalParquetError says that a source is one that only Spark can read. It wraps an
// *input.Error, so it is a refusal unless the caller has another way.
type NotLocalParquetError struct {
	Source string // as given
	Format string // "orc", "delta", "uri", or "table" for a name that is no path
	err    error
}

func (e *NotLocalParquetError) Error() string { return e.err.Error() }

func (e *NotLocalParquetError) Unwrap() error { return e.err }

func notLocal(source, format, cause string) error {
	return &NotLocalParquetError{source, format, input.Errorf("%q %s", source, cause)}
}

type partitionValue struct{ name, value string }

var (
	uriScheme  = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]*:/`)
	tableLike  = regexp.MustCompile("^(\\w+|`[^`]+`)(\\.(\\w+|`[^`]+`)){0,3}$")
	hiveEscape = regexp.MustCompile(`%[0-9A-Fa-f]{2}`)
)

// lister finds the files that Spark would read.
type lister struct {
	source  string
	alone   bool            // one path was named, without a pattern
	checked map[string]bool // folders known not to be a Delta, Iceberg or other such table
}

// List finds the files of some paths and patterns. It gives each once, however many sources lead to it.
//
// A source that needs Spark gives a *NotLocalParquetError, and other bad input an *input.Error.
func List(sources []string) ([]File, error) {
	l := lister{checked: map[string]bool{}}
	var files []File
	seen := map[string]bool{}
	for _, source := range sources {
		paths, err := expand(source)
		if err != nil {
			return nil, err
		}
		l.source, l.alone = source, len(sources) == 1 && paths[0] == source
		for _, path := range paths {
			found, err := l.list(path)
			if err != nil {
				return nil, err
			}
			for _, f := range found {
				if f.size > 0 && !seen[f.path] { // Hive leaves empty files for empty buckets
					files, seen[f.path] = append(files, f), true
				}
			}
		}
	}
	if len(files) == 0 {
		return nil, input.Errorf("%q holds no data files that Spark would read; "+
			"subfolders count only as partitions, so name others with a pattern such as 'DIR/*'", sources[0])
	}
	return files, nil
}

// expand returns the paths that a source names: at least one.
func expand(source string) ([]string, error) {
	_, err := os.Stat(source)
	if err == nil {
		return []string{source}, nil
	}
	paths, _ := filepath.Glob(source) // a bad pattern matches nothing
	paths = slices.DeleteFunc(paths, func(path string) bool { return hidden(filepath.Base(path)) })
	switch {
	case uriScheme.MatchString(source):
		return nil, notLocal(source, "uri", "is not a local path")
	case len(paths) > 0:
		return paths, nil
	case errors.Is(err, fs.ErrNotExist) && tableLike.MatchString(source) && !strings.HasSuffix(source, ".parquet"):
		return nil, notLocal(source, "table", "is no file or folder here")
	}
	return nil, unreadable(source, err)
}

func unreadable(path string, err error) error {
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	return input.Errorf("%q cannot be read: %v", path, err)
}

// hidden is Spark's rule, with the markers that Hadoop leaves for folders in object stores.
func hidden(name string) bool {
	return name[0] == '.' || name[0] == '_' && !strings.Contains(name, "=") ||
		strings.HasSuffix(name, "._COPYING_") || strings.HasSuffix(name, "_$folder$")
}

func exists(path ...string) bool {
	_, err := os.Stat(filepath.Join(path...))
	return err == nil
}

func (l *lister) list(path string) ([]File, error) {
	root, err := filepath.Abs(path)
	if err == nil {
		root, err = filepath.EvalSymlinks(root)
	}
	if err != nil {
		return nil, unreadable(path, err)
	}
	info, err := os.Stat(root)
	if err != nil {
		return nil, unreadable(path, err)
	}
	if info.IsDir() || !l.alone { // one file, named alone, is read as it is
		if err := l.refuseTableAbove(root); err != nil {
			return nil, err
		}
	}
	var files []File
	if l.alone && exists(root, sinkLog) { // Spark heeds the log of a folder that is named alone
		files, err = l.committedFiles(root)
	} else {
		files, err = l.walk(nil, root, nil)
	}
	if err != nil || !info.IsDir() {
		return files, err
	}
	return discoverPartitions(root, files)
}

// walk appends every file at or below a path. It follows links, except back to a folder above.
func (l *lister) walk(files []File, path string, above []fs.FileInfo) ([]File, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, unreadable(path, err)
	case duckLakeFile.MatchString(info.Name()) && (above != nil || !l.alone):
		return nil, l.refuseTable(filepath.Dir(path), "ducklake")
	case info.Mode().IsRegular():
		return append(files, File{source: l.source, path: path, size: info.Size()}), nil
	case !info.IsDir():
		return nil, input.Errorf("%q is not a regular file; Parquet cannot be read from a pipe", path)
	case slices.ContainsFunc(above, func(dir fs.FileInfo) bool { return os.SameFile(dir, info) }):
		return files, nil
	}
	switch format := tableFormat(path); {
	case format == "delta" && l.alone && above == nil:
		return nil, notLocal(l.source, format, "is a Delta table, whose files include deleted and replaced rows")
	case format != "":
		return nil, l.refuseTable(path, format)
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, unreadable(path, err)
	}
	for _, e := range entries {
		if hidden(e.Name()) {
			continue
		}
		if files, err = l.walk(files, filepath.Join(path, e.Name()), append(above, info)); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// discoverPartitions keeps the files that Spark reads of those below root, and gives them their partition
// values. A table without partitions is the files in root itself, and one with them is the files in them.
func discoverPartitions(root string, files []File) ([]File, error) {
	bases := make([]string, len(files))
	for i := range files {
		files[i].partition, bases[i] = parsePartition(root, filepath.Dir(files[i].path))
	}
	first := slices.IndexFunc(files, func(f File) bool { return f.partition != nil })
	if first < 0 {
		return slices.DeleteFunc(files, func(f File) bool { return filepath.Dir(f.path) != root }), nil
	}
	for i, f := range files {
		sameColumns := f.partition == nil || slices.EqualFunc(f.partition, files[first].partition, sameName)
		if !sameColumns || !strings.EqualFold(bases[i], bases[first]) {
			return nil, input.Errorf("%q and %q are not partitions of one table, so Spark would refuse %q; "+
				"move one of them, or name the folders that you mean",
				filepath.Dir(files[first].path), filepath.Dir(f.path), f.source)
		}
	}
	return slices.DeleteFunc(files, func(f File) bool { return f.partition == nil }), nil
}

// parsePartition reads the last run of COLUMN=VALUE folders between root and dir. base is the folder that
// holds that run, or dir if there is none.
func parsePartition(root, dir string) (values []partitionValue, base string) {
	for base = dir; base != root; base = filepath.Dir(base) {
		name, value, ok := strings.Cut(filepath.Base(base), "=")
		if ok && name != "" {
			values = slices.Insert(values, 0, partitionValue{unescape(name), unescape(value)})
		} else if values != nil {
			break
		}
	}
	if values == nil {
		return nil, dir
	}
	return values, base
}

func unescape(name string) string {
	return hiveEscape.ReplaceAllStringFunc(name, func(escape string) string {
		b, _ := strconv.ParseUint(escape[1:], 16, 8)
		return string([]byte{byte(b)})
	})
}
