// Package table reads local Parquet files as Spark reads a table: it finds the files, merges their schemas, and makes
// columns of the folders' names.
package table

import (
	"context"
	"errors"
	"reflect"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"skewlab/generator/parquet/read"
)

// Table is what the paths and footers of some files say.
type Table struct {
	Rows    int64
	Columns []*Column // the partition columns come last, as in Spark
	Groups  []Group   // in the files' order
}

// File is a data file.
type File struct {
	source, path string
	size         int64
	partition    []partitionValue
	footer       *read.Footer
	schema       int // files with the same schema mostly share a number
}

// Group is a row group that has rows.
type Group struct {
	Rows  int64
	file  *File
	index int
}

// Open reads the footers of the files that List gave.
func Open(ctx context.Context, files []File) (*Table, error) {
	var known schemas
	err := Parallel(ctx, len(files), func(_ context.Context, _, i int) (err error) {
		f := &files[i]
		if f.footer, err = read.Open(f.path); errors.Is(err, read.ErrORC) {
			return notLocal(f.source, "orc", "holds ORC, not Parquet")
		} else if err != nil {
			return unreadable(f.path, err)
		}
		f.schema, f.footer.Fields = known.share(f.footer.Fields)
		return nil
	})
	if err != nil {
		return nil, err
	}
	t := &Table{}
	for i := range files {
		f := &files[i]
		t.Rows += f.footer.Rows
		for g := range f.footer.Groups() {
			t.Groups = append(t.Groups, Group{f.footer.GroupRows(g), f, g})
		}
	}
	t.Columns, err = mergeColumns(files)
	return t, err
}

// schemas keeps one copy of a schema that many files have.
type schemas struct {
	mu  sync.Mutex
	all [][]read.Field
}

func (s *schemas) share(fields []read.Field) (int, []read.Field) {
	const recent = 8 // a longer search would cost more than a copy
	s.mu.Lock()
	defer s.mu.Unlock()
	from := max(len(s.all)-recent, 0)
	if i := slices.IndexFunc(s.all[from:], func(other []read.Field) bool { return reflect.DeepEqual(other, fields) }); i >= 0 {
		return from + i, s.all[from+i]
	}
	s.all = append(s.all, fields)
	return len(s.all) - 1, fields
}

// Workers is how many goroutines Parallel uses.
func Workers() int { return runtime.GOMAXPROCS(0) }

// Parallel does n tasks on all cores, and starts them in order. It stops at the first error.
func Parallel(ctx context.Context, n int, do func(ctx context.Context, worker, task int) error) error {
	var next atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	for worker := range min(Workers(), n) {
		group.Go(func() error {
			for task := int(next.Add(1)) - 1; task < n && ctx.Err() == nil; task = int(next.Add(1)) - 1 {
				if err := do(ctx, worker, task); err != nil {
					return err
				}
			}
			return ctx.Err()
		})
	}
	return group.Wait()
}
