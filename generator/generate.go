// Package generator writes a dataset as Parquet files and a manifest, and keeps their folder whole.
//
// A row's values follow from its index alone, so neither the number of workers nor their order changes a byte.
package generator

import (
	"context"
	"errors"
	"fmt"
	"hash"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/gofrs/flock"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"skewlab/generator/dataset"
	"skewlab/internal/input"
)

// Options tune how a dataset is written, never what is written.
type Options struct {
	Workers  int                             // 0 means one for each core
	Progress func(doneRows, totalRows int64) // may be nil; calls never overlap
	Replace  bool                            // delete the tables of an earlier dataset that this one lacks
	Shard    Shard                           // the zero value writes everything
}

// Generate writes d as dir/TABLE/part-*.parquet and dir/manifest.json, unless dir already holds
// exactly that. It replaces an earlier dataset only once the new one is whole, and refuses with an
// *input.Error when other files are in the way, or tables would be lost.
// Calls for the same dir take turns, across processes.
func Generate(ctx context.Context, d *dataset.Dataset, dir string, opts Options) (m *Manifest, reused bool, err error) {
	if opts.Workers <= 0 {
		opts.Workers = runtime.GOMAXPROCS(0)
	}
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return nil, false, input.Errorf("%s is a file; name a folder for the dataset", dir)
	}
	var plans []*tablePlan
	for i := range d.Tables {
		p, err := planTable(ctx, &d.Tables[i])
		if err != nil {
			return nil, false, err
		}
		plans = append(plans, p...)
	}
	m = newManifest(d)
	f, jobs := folder(dir), planFiles(plans, m)
	lock, err := lockFolder(ctx, dir)
	if err != nil {
		return nil, false, err
	}
	defer lock.Close()
	old, err := f.open(m)
	if err != nil {
		return nil, false, err
	}
	if old.Fingerprint == m.Fingerprint && f.holds(ctx, old, m, jobs, opts.Workers) {
		return m, true, f.removeShardRecords()
	}
	if opts.Shard.Count > 1 {
		if err := checkSpace(ctx, dir, plans, opts.Shard.Count); err != nil {
			return nil, false, err
		}
		m, err = f.writeShard(ctx, lock, m, jobs, opts)
		return m, false, err
	}
	if lost := f.lostTables(old, m); len(lost) > 0 && !opts.Replace {
		return nil, false, input.Errorf("%s holds another dataset, with tables that this one lacks: %s; "+
			"choose another folder, or add --replace to delete them", dir, strings.Join(lost, ", "))
	}
	if whole, err := f.joinShards(ctx, m, jobs, opts.Workers); whole || err != nil {
		return m, whole, err
	}
	if err := checkSpace(ctx, dir, plans, 1); err != nil {
		return nil, false, err
	}
	// Waiting for the disk matters only when there is a dataset to lose. A first one that a power
	// cut has damaged fails its checksums, and is written again.
	err = writeFiles(ctx, f.staged(), jobs, opts, len(old.Tables) > 0)
	if err == nil {
		m.sumBytes()
		err = m.write(f.staged(), manifestName)
	}
	if err = errors.Join(err, f.finishWork()); err != nil {
		return nil, false, err
	}
	return m, false, f.removeShardRecords()
}

// lockFolder locks the folder itself, which leaves no file behind, and works on a read-only dataset.
func lockFolder(ctx context.Context, dir string) (*flock.Flock, error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	lock := flock.New(dir, flock.SetFlag(os.O_RDONLY))
	if _, err := lock.TryLockContext(ctx, 50*time.Millisecond); err != nil {
		return nil, fmt.Errorf("locking %s: %w", dir, err)
	}
	return lock, nil
}

// open clears up after any crash, checks that nothing is in the way of next, and returns the
// manifest that is there.
func (f folder) open(next *Manifest) (*Manifest, error) {
	if err := f.finishWork(); err != nil {
		return nil, err
	}
	old, err := readManifest(string(f))
	if errors.Is(err, errUnknownManifest) {
		return nil, input.Errorf("%v; move it away or choose another folder", err)
	}
	if err != nil {
		return nil, err
	}
	return old, f.checkOwned(old, next)
}

// job is one file to write, and its record in the manifest.
type job struct {
	plan *tablePlan
	rows dataset.Span
	file *File
}

// planFiles lists the files in m, all but their sizes and checksums.
func planFiles(plans []*tablePlan, m *Manifest) []job {
	var jobs []job
	for _, p := range plans {
		t := m.Table(p.Name)
		for _, f := range p.files {
			t.Files = append(t.Files, File{Path: f.Path, Rows: f.Rows()})
			jobs = append(jobs, job{plan: p, rows: f.Span})
		}
	}
	next := jobs
	for _, t := range m.Tables {
		for i := range t.Files {
			next[0].file = &t.Files[i]
			next = next[1:]
		}
	}
	return jobs
}

// eachJob hands out the jobs to workers, each with an encoder of its own, until one fails.
func eachJob(ctx context.Context, jobs []job, workers int, do func(context.Context, *encoder, job) error) error {
	group, ctx := errgroup.WithContext(ctx)
	var taken atomic.Int64
	for range min(workers, len(jobs)) {
		group.Go(func() error {
			e := &encoder{}
			for i := taken.Add(1); i <= int64(len(jobs)); i = taken.Add(1) {
				if err := ctx.Err(); err != nil {
					return err
				}
				if err := do(ctx, e, jobs[i-1]); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

func newChecksum() hash.Hash32 { return crc32.New(crc32.MakeTable(crc32.Castagnoli)) }

func writeFiles(ctx context.Context, dir string, jobs []job, opts Options, durable bool) error {
	var mu sync.Mutex
	var done, total int64
	var bytes float64
	for _, j := range jobs {
		total += j.rows.Rows()
		bytes += j.plan.rowBytes * float64(j.rows.Rows())
	}
	uncached := bytes > uncachedBytes
	if uncached {
		opts.Workers += min(opts.Workers, 8) // these work while others wait for the disk
	}
	advance := func(rows int64) {
		if opts.Progress != nil {
			mu.Lock()
			defer mu.Unlock()
			done += rows
			opts.Progress(done, total)
		}
	}
	return eachJob(ctx, jobs, opts.Workers, func(ctx context.Context, e *encoder, j job) error {
		path := filepath.Join(dir, j.file.Path)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		out, err := os.Create(path)
		if err != nil {
			return err
		}
		sum, sink := newChecksum(), io.Writer(out)
		if uncached {
			e.file.reset(out)
			sink = &e.file
		}
		j.file.Bytes, err = e.encode(ctx, io.MultiWriter(sum, sink), j.plan, j.rows, advance)
		j.file.CRC32C = sum.Sum32()
		if err == nil && uncached {
			err = e.file.flush()
		}
		if err == nil && durable {
			err = out.Sync()
		}
		return errors.Join(err, out.Close())
	})
}

// checkSpace refuses a dataset that will not fit. If it would not fit uncompressed, a sample gives its real size.
func checkSpace(ctx context.Context, dir string, plans []*tablePlan, shards int) error {
	var disk unix.Statfs_t
	if err := unix.Statfs(dir, &disk); err != nil {
		return fmt.Errorf("reading the free space of %s: %w", dir, err)
	}
	free := float64(disk.Bavail) * float64(disk.Bsize)
	var need float64
	for _, p := range plans {
		need += p.rowBytes * float64(p.Rows) / float64(shards)
	}
	if need < free || disk.Blocks == 0 { // mounts of object stores report no size
		return nil
	}
	need = 0
	for _, p := range plans {
		rows := min(p.files[0].Rows(), max(1, int64(groupBytes/p.rowBytes)))
		size, err := p.fileBytes(ctx, rows)
		if err != nil {
			return err
		}
		need += float64(size) * float64(p.Rows) / float64(max(rows, 1)) / float64(shards)
	}
	if need > free {
		return input.Errorf("the dataset needs about %s, but %s has %s free; lower the scale or choose another folder",
			humanize.SIWithDigits(need, 1, "B"), dir, humanize.SIWithDigits(free, 1, "B"))
	}
	return nil
}
