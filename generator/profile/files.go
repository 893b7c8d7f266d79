package profile

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"skewlab/input"
)

// NotLocalParquetError says that a source is one that only Spark can read. It wraps an
// *input.Error, so it is a refusal unless the caller has another way.
type NotLocalParquetError struct {
	Source string // as given
	Format string // "orc", "delta", "iceberg", "hudi", "uri", or "table" for a name that is no path
	err    error
}

func (e *NotLocalParquetError) Error() string { return e.err.Error() }

func (e *NotLocalParquetError) Unwrap() error { return e.err }

func notLocal(source, format, cause string) error {
	return &NotLocalParquetError{source, format, input.Errorf("%q %s", source, cause)}
}

type dataFile struct {
	source, path string
	size         int64
	partition    []partitionValue
}

type partitionValue struct{ name, value string }

var (
	uriScheme  = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]*:/`)
	tableLike  = regexp.MustCompile("^(\\w+|`[^`]+`)(\\.(\\w+|`[^`]+`)){0,3}$")
	hiveEscape = regexp.MustCompile(`%[0-9A-Fa-f]{2}`)
)

// lister gathers each file once, however many ways lead to it.
type lister struct {
	files  []dataFile
	seen   map[string]bool
	source string
}

func listFiles(sources []string) ([]dataFile, error) {
	l := lister{seen: map[string]bool{}}
	for _, source := range sources {
		l.source = source
		paths := []string{source}
		if _, err := os.Stat(source); err != nil {
			paths, _ = filepath.Glob(source) // a bad pattern matches nothing
			paths = slices.DeleteFunc(paths, func(path string) bool { return hidden(filepath.Base(path)) })
			switch {
			case uriScheme.MatchString(source):
				return nil, notLocal(source, "uri", "is not a local path")
			case len(paths) > 0:
			case errors.Is(err, fs.ErrNotExist) && tableLike.MatchString(source) && !strings.HasSuffix(source, ".parquet"):
				return nil, notLocal(source, "table", "is no file or folder here")
			default:
				return nil, unreadable(source, err)
			}
		}
		for _, path := range paths {
			if err := l.addSource(path); err != nil {
				return nil, err
			}
		}
	}
	if len(l.files) == 0 {
		return nil, input.Errorf("%q holds no data files", sources[0])
	}
	return l.files, nil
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

func (l *lister) addSource(path string) error {
	path, err := filepath.Abs(path)
	if err != nil {
		return unreadable(l.source, err)
	}
	// A partition of such a table holds deleted rows too. Files named one by one are read as they are.
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		for dir := path; strings.Contains(filepath.Base(dir), "=") || filepath.Base(dir) == "data"; {
			dir = filepath.Dir(dir)
			if err := l.refuseTable(dir); err != nil {
				return err
			}
		}
	}
	return l.add(path, nil)
}

// refuseTable looks for a log that says which of a folder's files still count.
func (l *lister) refuseTable(dir string) error {
	exists := func(name string) bool { _, err := os.Stat(filepath.Join(dir, name)); return err == nil }
	snapshots, _ := os.ReadDir(filepath.Join(dir, "metadata"))
	var format string
	switch {
	case exists("_delta_log"):
		format = "delta"
	case exists(".hoodie"):
		format = "hudi"
	case slices.ContainsFunc(snapshots, func(e fs.DirEntry) bool { return strings.Contains(e.Name(), ".metadata.json") }):
		format = "iceberg"
	default:
		return nil
	}
	return notLocal(l.source, format, "holds a table in the "+format+" format, whose files include deleted and replaced rows; profile it by its catalog name")
}

func (l *lister) add(path string, partition []partitionValue) error {
	info, err := os.Lstat(path)
	if err == nil && (info.Mode()&fs.ModeSymlink != 0 || partition == nil) {
		if path, err = filepath.EvalSymlinks(path); err == nil {
			info, err = os.Stat(path)
		}
	}
	switch {
	case err != nil:
		return unreadable(cmp.Or(path, l.source), err)
	case l.seen[path]:
		return nil
	case !info.IsDir() && !info.Mode().IsRegular():
		return input.Errorf("%q is not a regular file; Parquet cannot be read from a pipe", path)
	}
	l.seen[path] = true
	if !info.IsDir() {
		if info.Size() > 0 { // Hive leaves empty files for empty buckets
			l.files = append(l.files, dataFile{l.source, path, info.Size(), partition})
		}
		return nil
	}
	if err := l.refuseTable(path); err != nil {
		return err
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return unreadable(path, err)
	}
	for _, e := range entries {
		if hidden(e.Name()) {
			continue
		}
		child, inner := filepath.Join(path, e.Name()), partition
		if name, value, ok := strings.Cut(e.Name(), "="); ok && name != "" {
			if info, err := os.Stat(child); err == nil && info.IsDir() {
				inner = append(slices.Clone(partition), partitionValue{unescape(name), unescape(value)})
			}
		}
		if err := l.add(child, inner); err != nil {
			return err
		}
	}
	return nil
}

func unescape(name string) string {
	return hiveEscape.ReplaceAllStringFunc(name, func(escape string) string {
		b, _ := strconv.ParseUint(escape[1:], 16, 8)
		return string([]byte{byte(b)})
	})
}
