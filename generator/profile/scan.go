package profile

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"skewlab/generator/parquet/read"
	"skewlab/internal/input"
	"skewlab/internal/spelling"
)

type scanner struct {
	keys    []string
	workers int
	quota   int // rows to sample from each chosen file
	places  int // row groups to take them from
	rows    atomic.Int64

	mu      sync.Mutex
	tallies map[string]*tally
}

// task is a chunk to read.
type task struct {
	path       string
	chunk      read.Chunk
	tally      *tally
	quota      int  // rows to sample
	countNulls bool // the footer does not say
}

// Scan summarises local Parquet files and folders in one pass and bounded memory. It reads every
// value of the keys, and a sample of the other columns. A key may be several names with commas.
//
// A source that needs Spark gives a *NotLocalParquetError, and other bad input an *input.Error.
// progress may be nil; it is called from one goroutine at a time.
func Scan(ctx context.Context, sources, keys []string, progress func(bytes, total int64)) (*Summary, error) {
	files, err := listFiles(sources)
	if err != nil {
		return nil, err
	}
	s := &scanner{keys: keys, workers: runtime.GOMAXPROCS(0), tallies: map[string]*tally{}}
	tasks := make(chan task)
	group, ctx := errgroup.WithContext(ctx)
	for worker := range s.workers {
		group.Go(func() error { return s.work(ctx, worker, tasks) })
	}
	group.Go(func() error { return s.planFiles(ctx, files, tasks, progress) })
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return s.finish()
}

// planFiles reads the footers side by side, sends their chunks to the workers, and closes tasks.
func (s *scanner) planFiles(
	ctx context.Context, files []dataFile, tasks chan<- task, progress func(bytes, total int64),
) error {
	defer close(tasks)
	var total, done int64
	for _, f := range files {
		total += f.size
	}
	chosen := s.chooseSample(files, total)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(s.workers)
	for i := 0; i < len(files) && ctx.Err() == nil; i++ {
		group.Go(func() error {
			planned, err := s.plan(i, files[i], chosen[i])
			for _, t := range planned {
				select {
				case tasks <- t:
				case <-ctx.Done():
				}
			}
			if err == nil && progress != nil {
				s.mu.Lock()
				defer s.mu.Unlock()
				done += files[i].size
				progress(done, total)
			}
			return err
		})
	}
	return group.Wait()
}

// chooseSample picks files at even steps through the table's bytes, and more of them if they are small.
func (s *scanner) chooseSample(files []dataFile, total int64) map[int]bool {
	const sampleBytes = 2 << 20
	step := max(total/max(sampleChunks, sampleBytes*int64(len(files))/total), 1)
	chosen := map[int]bool{}
	at := step / 2
	for i, f := range files {
		if (at+f.size)/step > at/step {
			chosen[i] = true
		}
		at += f.size
	}
	s.quota, s.places = max(sampleRows/len(chosen), 64), (sampleChunks+len(chosen)-1)/len(chosen)
	return chosen
}

// lockTally returns a column's tally, which the caller must unlock.
func (s *scanner) lockTally(name string, order [2]int) *tally {
	s.mu.Lock()
	t := s.tallies[strings.ToLower(name)]
	if t == nil {
		keys, _ := findKeys(s.keys, []string{name})
		t = &tally{name: name, order: order, key: containsFold(keys, name)}
		if t.key {
			t.counters = make([]*counter, s.workers)
		}
		s.tallies[strings.ToLower(name)] = t
	}
	s.mu.Unlock()
	t.mu.Lock()
	if slices.Compare(order[:], t.order[:]) < 0 {
		t.name, t.order = name, order
	}
	return t
}

// plan takes what a file's path and footer say, and returns what is left to read.
func (s *scanner) plan(index int, file dataFile, chosen bool) ([]task, error) {
	footer, err := read.Open(file.path)
	if errors.Is(err, read.ErrORC) {
		return nil, notLocal(file.source, "orc", "holds ORC, not Parquet")
	} else if err != nil {
		return nil, unreadable(file.path, err)
	}
	s.rows.Add(footer.Rows)
	inPath := map[string]bool{}
	for depth, p := range file.partition {
		if inPath[strings.ToLower(p.name)] {
			return nil, input.Errorf("%q has the partition column %q twice in its path", file.path, p.name)
		}
		inPath[strings.ToLower(p.name)] = true
		t := s.lockTally(p.name, [2]int{1 << 62, depth}) // last, as in Spark
		if t.folders == nil {
			t.folders = map[string]int64{}
		}
		t.rows += footer.Rows
		if footer.Rows > 0 {
			t.folders[p.value] += footer.Rows
		}
		t.mu.Unlock()
	}
	var tasks []task
	inFile := map[string]bool{}
	for i := range footer.Fields {
		field := &footer.Fields[i]
		name := strings.ToLower(field.Name)
		if inFile[name] {
			return nil, input.Errorf("%q has two columns named %q, since Spark ignores case", file.path, field.Name)
		}
		inFile[name] = true
		if inPath[name] {
			continue
		}
		t := s.lockTally(field.Name, [2]int{index, i})
		if t.mergeType(*field) {
			tasks = s.planColumn(tasks, task{path: file.path, tally: t}, footer, field, chosen)
		}
		t.mu.Unlock()
	}
	return tasks, nil
}

func (s *scanner) planColumn(tasks []task, base task, footer *read.Footer, field *read.Field, chosen bool) []task {
	t, groups := base.tally, footer.Groups()
	t.rows += footer.Rows
	places := min(s.places, groups)
	for g := range groups {
		next := base
		next.chunk = footer.Chunk(g, field)
		t.addBounds(next.chunk.Bounds())
		if !t.key {
			nulls, known := next.chunk.Nulls()
			next.countNulls = !known
			if known {
				t.nulls += nulls
			}
			// A column that only a few chunks hold must be sampled too.
			if nulls < next.chunk.Rows && (!t.sampled || chosen && g*places%groups < places) {
				next.quota, t.sampled = max(s.quota/places, 1), true
			}
		}
		if t.key || next.countNulls || next.quota > 0 {
			tasks = append(tasks, next)
		}
	}
	return tasks
}

func (s *scanner) work(ctx context.Context, worker int, tasks <-chan task) error {
	var reader read.Reader
	var rows []int64 // by dictionary index
	for t := range tasks {
		var err error
		if t.tally.key {
			if t.tally.counters[worker] == nil {
				t.tally.counters[worker] = newCounter()
			}
			rows, err = countChunk(ctx, &reader, t, t.tally.counters[worker], rows)
		} else {
			err = sampleChunk(ctx, &reader, t)
		}
		if err != nil {
			return unreadable(t.path, err)
		}
	}
	return ctx.Err()
}

// countChunk counts dictionary pages by index, so each of their values is hashed once a chunk.
func countChunk(ctx context.Context, reader *read.Reader, t task, c *counter, rows []int64) ([]int64, error) {
	var dictionary *read.Values
	err := reader.Read(t.path, t.chunk, func(p read.Page) bool {
		c.nulls += int64(p.Nulls)
		if !p.Indexed {
			c.addValues(p.Values, nil)
		} else if dictionary == nil {
			dictionary, rows = p.Values, append(rows[:0], make([]int64, p.Values.Len())...)
		}
		counts := rows // a local, which the loop keeps in registers
		for _, index := range p.Indexes {
			counts[index]++
		}
		return ctx.Err() == nil
	})
	if err == nil && dictionary != nil {
		c.addValues(dictionary, rows)
	}
	return rows, err
}

func sampleChunk(ctx context.Context, reader *read.Reader, t task) error {
	var part sample
	var nulls int64
	err := reader.Read(t.path, t.chunk, func(p read.Page) bool {
		if t.countNulls {
			nulls += int64(p.Nulls)
		}
		part.addPage(p, t.quota)
		return ctx.Err() == nil && (t.countNulls || len(part.hashes) < t.quota)
	})
	t.tally.mu.Lock()
	defer t.tally.mu.Unlock()
	t.tally.nulls += nulls
	t.tally.sample.merge(&part)
	return err
}

func (s *scanner) finish() (*Summary, error) {
	tallies := slices.SortedFunc(maps.Values(s.tallies), func(a, b *tally) int {
		return cmp.Or(slices.Compare(a.order[:], b.order[:]), strings.Compare(a.name, b.name))
	})
	var names []string
	for _, t := range tallies {
		names = append(names, t.name)
	}
	if _, unknown := findKeys(s.keys, names); len(unknown) > 0 {
		return nil, input.Errorf("--key: no top-level column is named %q; %s",
			unknown[0], spelling.Suggest(unknown[0], names))
	}
	summary := &Summary{Rows: s.rows.Load(), Columns: make([]Column, len(tallies))}
	var group errgroup.Group
	group.SetLimit(s.workers)
	for i, t := range tallies {
		group.Go(func() (err error) {
			summary.Columns[i], err = t.finish(summary.Rows)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return summary, nil
}
