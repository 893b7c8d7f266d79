package results

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"

	"skewlab/internal/input"
)

// Files of a run folder. A launch's trials are appended first and its own line last, so a
// launch without a line has not been recorded, whatever trials.jsonl holds of it.
const (
	runFile      = "run.json"
	trialsFile   = "trials.jsonl"
	launchesFile = "launches.jsonl"
)

// Folder is a run folder that this process alone may write.
type Folder struct {
	Dir  string
	Run  *Run
	lock *flock.Flock
}

// CheckVacant refuses a place that a new run would overwrite.
func CheckVacant(dir string) error {
	entries, err := os.ReadDir(dir)
	switch {
	case len(entries) > 0:
		return input.Errorf("%s is not empty; give --out a new folder", dir)
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return input.Errorf("cannot keep the run in %s: %v", dir, errors.Unwrap(err))
	}
	return nil
}

// Create starts a run folder. Only its owner can read it, since event logs can hold secrets.
func Create(dir string, run *Run) (*Folder, error) {
	if err := MakePrivate(dir); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Join(dir, LogsDir), 0o755); err != nil {
		return nil, err
	}
	f, err := lockFolder(dir)
	if err != nil {
		return nil, err
	}
	f.Run = run
	return f, f.Save()
}

// MakePrivate makes a folder that only its owner can read, or takes one that is vacant.
func MakePrivate(dir string) error {
	if err := CheckVacant(dir); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return os.Chmod(dir, 0o700)
}

// Reopen takes up a run again, and drops from its files what a crash left unrecorded.
func Reopen(dir string) (*Folder, error) {
	if _, err := Open(dir); err != nil { // so that no other folder gets a lock file
		return nil, err
	}
	f, err := lockFolder(dir)
	if err != nil {
		return nil, err
	}
	if f.Run, err = Open(dir); err == nil {
		err = errors.Join(writeLines(filepath.Join(dir, trialsFile), f.Run.Trials),
			writeLines(filepath.Join(dir, launchesFile), f.Run.Launches))
	}
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

func lockFolder(dir string) (*Folder, error) {
	dir, lock, err := Lock(dir)
	return &Folder{Dir: dir, lock: lock}, err
}

// Lock keeps other processes from writing a folder, and gives its absolute path.
func Lock(dir string) (string, *flock.Flock, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", nil, err
	}
	lock := flock.New(filepath.Join(dir, ".lock"))
	held, err := lock.TryLock()
	if err == nil && !held {
		err = input.Errorf("another skewlab is writing the run in %s; wait for it, or stop it", dir)
	}
	return dir, lock, err
}

// Close lets another process write the run.
func (f *Folder) Close() error { return f.lock.Close() }

// Save writes run.json.
func (f *Folder) Save() error {
	data, err := json.MarshalIndent(f.Run, "", " ")
	if err != nil {
		return err
	}
	return renameio.WriteFile(filepath.Join(f.Dir, runFile), append(data, '\n'), 0o600)
}

// Record keeps a launch that has ended, and its trials.
func (f *Folder) Record(launch Launch, trials []Trial) error {
	if err := appendLines(filepath.Join(f.Dir, trialsFile), trials); err != nil {
		return err
	}
	if err := appendLines(filepath.Join(f.Dir, launchesFile), []Launch{launch}); err != nil {
		return err
	}
	f.Run.Launches, f.Run.Trials = append(f.Run.Launches, launch), append(f.Run.Trials, trials...)
	return nil
}

func encodeLines[T any](records []T) ([]byte, error) {
	var lines bytes.Buffer
	for _, record := range records {
		if err := json.NewEncoder(&lines).Encode(record); err != nil {
			return nil, err
		}
	}
	return lines.Bytes(), nil
}

func writeLines[T any](path string, records []T) error {
	lines, err := encodeLines(records)
	if err != nil {
		return err
	}
	return renameio.WriteFile(path, lines, 0o600)
}

func appendLines[T any](path string, records []T) error {
	lines, err := encodeLines(records)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(lines)
	return errors.Join(err, file.Sync(), file.Close())
}

// Open reads a run folder, which may be being written.
func Open(dir string) (*Run, error) {
	path := filepath.Join(dir, runFile)
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, input.Errorf("%s is not a run folder: cannot read its %s (%v)", dir, runFile, errors.Unwrap(err))
	}
	run := &Run{}
	err = json.Unmarshal(data, run)
	if run.Version > FormatVersion {
		return nil, input.Errorf("%s has format version %d, and this skewlab reads up to %d; upgrade skewlab",
			path, run.Version, FormatVersion)
	}
	if err != nil || run.Version < 1 || len(run.Arms) == 0 {
		return nil, &input.Error{File: path, Message: "is damaged, or was not written by skewlab"}
	}
	decodeLaunch := func(line []byte, launch *Launch) error { return json.Unmarshal(line, launch) }
	if run.Launches, err = readLines(filepath.Join(dir, launchesFile), decodeLaunch); err != nil {
		return nil, err
	}
	if run.Trials, err = readLines(filepath.Join(dir, trialsFile), decodeTrial); err != nil {
		return nil, err
	}
	run.Trials = slices.DeleteFunc(run.Trials, func(t Trial) bool { return t.Launch > len(run.Launches) })
	for i, launch := range run.Launches {
		if !launch.fits(len(run.Arms)) {
			const message = "names an arm that " + runFile + " lacks"
			return nil, &input.Error{File: filepath.Join(dir, launchesFile), Line: i + 1, Message: message}
		}
	}
	return run, nil
}

func (l Launch) fits(arms int) bool {
	lacks := func(arm int) bool { return arm < 0 || arm >= arms }
	return !slices.ContainsFunc(l.Steps, func(s Step) bool { return lacks(s.Arm) }) &&
		!slices.ContainsFunc(l.Checks, func(c Check) bool { return lacks(c.Arm) }) &&
		!slices.ContainsFunc(l.Remarks, func(r Remark) bool { return lacks(r.Arm) })
}

func readLines[T any](path string, decode func([]byte, *T) error) ([]T, error) {
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	lines := slices.Collect(bytes.Lines(data))
	if len(lines) == 0 {
		return nil, nil
	}
	records, faults := make([]T, len(lines)), make([]error, len(lines))
	InParallel(len(lines), func(i int) { faults[i] = decode(lines[i], &records[i]) })
	for i, err := range faults {
		switch {
		case err == nil:
		case !bytes.HasSuffix(lines[i], []byte("\n")): // a write that a crash cut short
			return records[:i], nil
		default:
			return nil, &input.Error{File: path, Line: i + 1, Message: fmt.Sprintf("is damaged: %v", err)}
		}
	}
	return records, nil
}

// DefaultRoot holds run folders unless --out names another place.
const DefaultRoot = "skewlab-runs"

// Latest returns the folder of the run in root that started last.
func Latest(root string) (string, error) {
	latest := LatestOf(root, func(*Run) bool { return true })
	if latest == "" {
		return "", input.Errorf("there is no run in %s; name a run folder, or make one with `skewlab demo`", root)
	}
	return latest, nil
}

// LatestOf is Latest among the runs that are wanted, or "". They are shown without their launches and trials.
func LatestOf(root string, wanted func(*Run) bool) (latest string) {
	var newest Run
	entries, _ := os.ReadDir(root)
	for _, entry := range entries {
		var run Run
		data, err := os.ReadFile(filepath.Join(root, entry.Name(), runFile))
		if err == nil && json.Unmarshal(data, &run) == nil && run.Started.After(newest.Started) && wanted(&run) {
			latest, newest = filepath.Join(root, entry.Name()), run
		}
	}
	return latest
}
