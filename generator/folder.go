package generator

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/google/renameio/v2"
	"github.com/parquet-go/parquet-go"

	"skewlab/internal/input"
)

// folder is a dataset's folder, locked by the caller. It changes in this order:
//
//  1. New files are written under staged(). Nothing else is touched.
//  2. Their manifest is written beside them. From then on the new dataset is whole, and will replace the old.
//  3. finishWork moves the old manifest and tables to retired(), the new tables in, and their manifest
//     in last. So a manifest is only ever seen beside the tables that it describes.
//  4. finishWork deletes the retired files, or the staged ones if step 2 was never reached.
//
// Every step of finishWork can be repeated, so the next call finishes what a killed one began.
type folder string

const workName = ".skewlab-work"

func (f folder) path(names ...string) string {
	return filepath.Join(append([]string{string(f)}, names...)...)
}
func (f folder) staged() string  { return f.path(workName, "new") }
func (f folder) retired() string { return f.path(workName, "old") }

var partName = regexp.MustCompile(`^part-\d{5,}\.parquet$`)

// hidden says whether Spark skips a file of that name, such as .DS_Store or _SUCCESS.
func hidden(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") && !strings.Contains(name, "=")
}

// eachEntry visits what lies in a table's folder, and in its partitions, with the path from dir.
func eachEntry(dir, table string, visit func(path string, entry fs.DirEntry) error) error {
	entries, err := os.ReadDir(filepath.Join(dir, table))
	for _, entry := range entries {
		if err != nil {
			break
		}
		if name := entry.Name(); entry.IsDir() && !hidden(name) && strings.Contains(name, "=") {
			err = eachEntry(dir, table+"/"+name, visit)
		} else {
			err = visit(table+"/"+name, entry)
		}
	}
	return err
}

// checkOwned refuses to go on if a table's folder holds data that skewlab did not write.
func (f folder) checkOwned(old, next *Manifest) error {
	listed := old.files()
	for _, t := range next.Tables {
		info, err := os.Lstat(f.path(t.Name))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return err
		}
		if !info.IsDir() {
			return inTheWay(f.path(t.Name))
		}
		err = eachEntry(string(f), t.Name, func(path string, entry fs.DirEntry) error {
			if !hidden(entry.Name()) && !owned(string(f), path, entry, listed) {
				return inTheWay(f.path(path))
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// lostTables names the tables of old that are still there, and that next lacks.
func (f folder) lostTables(old, next *Manifest) (names []string) {
	for _, t := range old.Tables {
		if info, err := os.Lstat(f.path(t.Name)); err == nil && info.IsDir() && next.Table(t.Name) == nil {
			names = append(names, t.Name)
		}
	}
	return names
}

func inTheWay(path string) error {
	return input.Errorf("%s is in the way, and skewlab did not write it; move it away or choose another folder", path)
}

// owned says whether skewlab wrote a file. Its footer tells; if it is too damaged to have one, the
// manifest does.
func owned(dir, path string, entry fs.DirEntry, listed map[string]File) bool {
	if !entry.Type().IsRegular() || !partName.MatchString(entry.Name()) {
		return false
	}
	_, isListed := listed[path]
	file, err := os.Open(filepath.Join(dir, path))
	if err != nil {
		return isListed
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return isListed
	}
	parsed, err := parquet.OpenFile(file, info.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return isListed
	}
	return strings.HasPrefix(parsed.Metadata().CreatedBy, product+" ")
}

// holds says whether the folder has the files of jobs and no others, each as old records it. If so
// it completes m.
func (f folder) holds(ctx context.Context, old, m *Manifest, jobs []job, workers int) bool {
	for _, t := range m.Tables {
		var files int
		err := eachEntry(string(f), t.Name, func(_ string, entry fs.DirEntry) error {
			if !hidden(entry.Name()) {
				files++
			}
			return nil
		})
		if err != nil || files != len(t.Files) {
			return false
		}
	}
	recorded := old.files()
	err := eachJob(ctx, jobs, workers, func(_ context.Context, _ *encoder, j job) error {
		file, err := os.Open(f.path(j.file.Path))
		if err != nil {
			return err
		}
		defer file.Close()
		sum := newChecksum()
		j.file.Bytes, err = io.Copy(sum, file)
		j.file.CRC32C = sum.Sum32()
		if err == nil && *j.file != recorded[j.file.Path] {
			return errors.New("changed")
		}
		return err
	})
	if err == nil {
		m.sumBytes()
	}
	return err == nil
}

func (m *Manifest) write(dir, name string) error {
	data, err := json.MarshalIndent(m, "", "  ")
	if err != nil {
		return err
	}
	return renameio.WriteFile(filepath.Join(dir, name), append(data, '\n'), 0o666, renameio.WithTempDir(dir))
}

// finishWork installs a staged dataset that has its manifest, and clears away all work in progress.
func (f folder) finishWork() error {
	if !exists(f.path(workName)) {
		return nil
	}
	next, err := readManifest(f.staged())
	if err != nil {
		return err
	}
	if len(next.Tables) > 0 {
		if err := f.install(next); err != nil {
			return err
		}
	}
	if err := f.restoreOtherFiles(); err != nil {
		return err
	}
	return os.RemoveAll(f.path(workName))
}

func (f folder) install(next *Manifest) error {
	if err := os.MkdirAll(f.retired(), 0o777); err != nil {
		return err
	}
	if _, err := readManifest(string(f)); err != nil {
		return err
	}
	if err := move(string(f), f.retired(), manifestName); err != nil {
		return err
	}
	old, err := readManifest(f.retired())
	if err != nil {
		return err
	}
	for _, name := range f.lostTables(old, next) {
		if err := move(string(f), f.retired(), name); err != nil {
			return err
		}
	}
	for _, t := range next.Tables {
		if !exists(filepath.Join(f.staged(), t.Name)) {
			continue // moved in before a crash
		}
		if err := move(string(f), f.retired(), t.Name); err != nil {
			return err
		}
		if err := move(f.staged(), string(f), t.Name); err != nil {
			return err
		}
	}
	return move(f.staged(), string(f), manifestName)
}

// restoreOtherFiles puts back the files that skewlab did not write, which were moved along with a table's folder.
func (f folder) restoreOtherFiles() error {
	old, err := readManifest(f.retired())
	if err != nil {
		return err
	}
	tables, err := os.ReadDir(f.retired())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	listed := old.files()
	for _, table := range tables {
		if table.Name() == manifestName {
			continue
		}
		err := eachEntry(f.retired(), table.Name(), func(path string, entry fs.DirEntry) error {
			if owned(f.retired(), path, entry, listed) {
				// Delete it now: once its manifest is gone, a damaged file could not be told for skewlab's.
				return os.Remove(filepath.Join(f.retired(), path))
			}
			if err := os.MkdirAll(filepath.Dir(f.path(path)), 0o777); err != nil {
				return err
			}
			return move(f.retired(), string(f), path)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// move takes name, if it is there, from one folder to another. It never overwrites.
func move(from, to, name string) error {
	from, to = filepath.Join(from, name), filepath.Join(to, name)
	if !exists(from) {
		return nil
	}
	if exists(to) {
		return &os.LinkError{Op: "move", Old: from, New: to, Err: fs.ErrExist}
	}
	return os.Rename(from, to)
}
