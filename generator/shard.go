package generator

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gofrs/flock"

	"skewlab/internal/input"
)

// Shard is one of Count shares of a dataset's files. Index counts from 1.
type Shard struct{ Index, Count int }

// UnmarshalText reads I/N.
func (s *Shard) UnmarshalText(text []byte) error {
	index, count, _ := strings.Cut(string(text), "/")
	i, badIndex := strconv.Atoi(index)
	n, badCount := strconv.Atoi(count)
	if badIndex != nil || badCount != nil || i < 1 || i > n {
		return input.Errorf("%q is not a shard; write I/N with I from 1 to N, such as 2/4", text)
	}
	*s = Shard{i, n}
	return nil
}

var shardRecordName = regexp.MustCompile(`^shard-\d+-of-\d+\.json$`)

// writeShard adds a shard's files to the folder, and then its record. It gives up the lock while it
// writes, so that shards can share a folder. The last one to arrive writes the manifest.
func (f folder) writeShard(
	ctx context.Context, lock *flock.Flock, m *Manifest, jobs []job, opts Options,
) (*Manifest, error) {
	name := fmt.Sprintf("shard-%d-of-%d", opts.Shard.Index, opts.Shard.Count)
	if err := errors.Join(f.checkShard(m, name), lock.Close()); err != nil {
		return nil, err
	}
	var own []job
	for i, j := range jobs {
		if i%opts.Shard.Count == opts.Shard.Index-1 {
			own = append(own, j)
		}
	}
	staged := f.path(".skewlab-" + name)
	stagedLock, err := lockFolder(ctx, staged)
	if err != nil {
		return nil, err
	}
	defer stagedLock.Close()
	defer os.RemoveAll(staged)
	if err := writeFiles(ctx, staged, own, opts, false); err != nil {
		return nil, err
	}
	record := *m
	record.Shard, record.Tables = fmt.Sprintf("%d/%d", opts.Shard.Index, opts.Shard.Count), slices.Clone(m.Tables)
	for i := range record.Tables {
		t := &record.Tables[i]
		t.Files = slices.DeleteFunc(slices.Clone(t.Files), func(file File) bool { return file.Bytes == 0 })
		t.Rows = 0
		for _, file := range t.Files {
			t.Rows += file.Rows
		}
	}
	record.sumBytes()

	if lock, err = lockFolder(ctx, string(f)); err != nil {
		return nil, err
	}
	defer lock.Close()
	if err := f.checkShard(m, name); err != nil {
		return nil, err
	}
	for _, j := range own {
		path := f.path(j.file.Path)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return nil, err
		}
		if err := os.Rename(filepath.Join(staged, j.file.Path), path); err != nil {
			return nil, err
		}
	}
	if err := record.write(string(f), name+".json"); err != nil {
		return nil, err
	}
	if whole, err := f.joinShards(ctx, m, jobs, opts.Workers); whole || err != nil {
		return m, err
	}
	return &record, nil
}

// checkShard refuses to mix a shard's files with those of another dataset.
func (f folder) checkShard(m *Manifest, name string) error {
	old, err := f.open(m)
	if err != nil {
		return err
	}
	records, err := f.shardRecords()
	if err != nil {
		return err
	}
	if path := f.path(name + ".json"); exists(path) && records[path] == nil {
		return inTheWay(path)
	}
	records[manifestName] = old
	for _, record := range records {
		if len(record.Tables) > 0 && record.Fingerprint != m.Fingerprint {
			return input.Errorf("%s holds another dataset, which one shard cannot replace; give --shard an empty folder", f)
		}
	}
	return nil
}

// shardRecords returns the records that shards left, by path.
func (f folder) shardRecords() (map[string]*Manifest, error) {
	entries, err := os.ReadDir(string(f))
	records := map[string]*Manifest{}
	for _, entry := range entries {
		if path := f.path(entry.Name()); shardRecordName.MatchString(entry.Name()) {
			if record, err := readManifestAt(path); err == nil {
				records[path] = record
			}
		}
	}
	return records, err
}

// joinShards writes the manifest, if the shards' records cover every file and the checksums match.
func (f folder) joinShards(ctx context.Context, m *Manifest, jobs []job, workers int) (bool, error) {
	records, err := f.shardRecords()
	all := &Manifest{}
	for _, record := range records {
		if record.Fingerprint == m.Fingerprint {
			all.Tables = append(all.Tables, record.Tables...)
		}
	}
	if err != nil || len(all.files()) != len(jobs) || !f.holds(ctx, all, m, jobs, workers) {
		return false, err
	}
	if err := m.write(string(f), manifestName); err != nil {
		return false, err
	}
	return true, f.removeShardRecords()
}

func (f folder) removeShardRecords() error {
	records, err := f.shardRecords()
	for path := range records {
		err = errors.Join(err, os.Remove(path))
	}
	return err
}
