package profile

import (
	"context"
	"sync"

	"skewlab/generator/parquet/table"
)

// NotLocalParquetError says that a source is one that only Spark can read.
type NotLocalParquetError = table.NotLocalParquetError

// task is something to read.
type task struct {
	bytes int64
	do    func(context.Context, *worker) error
}

// worker holds the buffers of one goroutine.
type worker struct {
	number  int
	reader  table.Reader
	counts  indexCounts
	handful handful
}

// scanner plans what to read of a table.
type scanner struct {
	table   *table.Table
	tallies map[*Column]*tally
	tasks   []task
}

// Scan summarises local Parquet files and folders. It reads every value of the keys, in one pass and with a few MiB for
// each, and a sample of the other columns. keys are as MarkKeys takes them, and there may be none.
//
// A source that needs Spark gives a *NotLocalParquetError, and other bad input an *input.Error.
// progress may be nil; it is called from one goroutine at a time.
func Scan(ctx context.Context, sources, keys []string, progress func(bytes, total int64)) (*Summary, error) {
	files, err := table.List(sources)
	if err != nil {
		return nil, err
	}
	t, err := table.Open(ctx, files)
	if err != nil {
		return nil, err
	}
	s := &scanner{table: t, tallies: map[*Column]*tally{}}
	summary := &Summary{Rows: t.Rows, Columns: s.outline(t.Columns)}
	composite, err := summary.MarkKeys(keys)
	if err != nil {
		return nil, err
	}
	var combinations *combinationTally
	if composite != nil {
		combinations = s.planComposite(summary, composite)
	}
	for i := range summary.Columns {
		c := &summary.Columns[i]
		s.plan(c, c.holdsKey() || len(c.Fields) == 0)
	}
	if err := s.run(ctx, progress); err != nil {
		return nil, err
	}
	if combinations != nil {
		if summary.Composite, err = combinations.finish(); err != nil {
			return nil, err
		}
	}
	return summary, table.Parallel(ctx, len(summary.Columns), func(_ context.Context, _, i int) error {
		return s.finish(&summary.Columns[i], places{t.Rows, t.Rows, true})
	})
}

func (s *scanner) run(ctx context.Context, progress func(bytes, total int64)) error {
	var mu sync.Mutex
	var done, total int64
	for _, t := range s.tasks {
		total += t.bytes
	}
	workers := make([]worker, table.Workers())
	return table.Parallel(ctx, len(s.tasks), func(ctx context.Context, number, i int) error {
		workers[number].number = number
		err := s.tasks[i].do(ctx, &workers[number])
		if err == nil && progress != nil {
			mu.Lock()
			defer mu.Unlock()
			done += s.tasks[i].bytes
			progress(done, total)
		}
		return err
	})
}

func (s *scanner) add(bytes int64, do func(context.Context, *worker) error) {
	s.tasks = append(s.tasks, task{max(bytes, 1), do})
}
