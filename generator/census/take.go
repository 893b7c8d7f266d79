package census

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync/atomic"

	"skewlab/generator/parquet/table"
)

// MemoryLimit is about the most bytes that Take's counts may need. A distinct value of a key takes 16 to 48 for each
// member that has it, so that is at least 40 million of them.
const MemoryLimit = 2 << 30

// ErrNeedsSpark says that Take cannot give a census that Spark SQL may be able to. The error that wraps it says why.
var ErrNeedsSpark = errors.New("the count needs Spark")

func needsSpark(cause string, args ...any) error {
	return fmt.Errorf("%w: "+cause, append([]any{ErrNeedsSpark}, args...)...)
}

// Take counts local Parquet. It reads the columns that the filters and keys name once, and then the few row groups
// that it needs to spell the top values. Where values tie for the top, it prefers those that come early in their table.
//
// What the paths and footers show that it cannot do, it refuses before it reads any page. A partition column has the type
// that Spark infers from the folders' names. Damaged pages give an *input.Error.
func Take(ctx context.Context, request Request) (*Census, error) {
	return take(ctx, request, MemoryLimit)
}

func take(ctx context.Context, request Request, memory int64) (*Census, error) {
	c := &counter{workers: make([]worker, table.Workers())}
	c.memory.limit = memory
	if err := c.plan(ctx, request); err != nil {
		return nil, err
	}
	err := table.Parallel(ctx, len(c.groups), func(ctx context.Context, worker, i int) error {
		return c.workers[worker].count(ctx, c.groups[i])
	})
	if err != nil {
		return nil, err
	}
	result := &Census{Parts: make([][]Part, len(c.sources)), Keys: make([]KeyCounts, len(c.classes))}
	for i, s := range c.sources {
		result.Parts[i] = s.parts.sorted()
	}
	for i, class := range c.classes {
		if result.Keys[i], err = class.finish(ctx, c.workers); err != nil {
			return nil, err
		}
	}
	return result, nil
}

// counter holds one census as it is taken.
type counter struct {
	sources []*source
	classes []*class
	groups  []rowGroup
	workers []worker
	memory  budget
}

// source is a table of the request.
type source struct {
	*table.Table
	path    string
	columns []*table.Column // those that are read
	filters []filter
	keys    []*key
	parts   parts
}

type rowGroup struct {
	source *source
	index  int
}

func (c *counter) plan(ctx context.Context, request Request) error {
	for _, asked := range request.Tables {
		s, err := open(ctx, asked)
		if err != nil {
			return err
		}
		c.sources = append(c.sources, s)
		for i := range s.Groups {
			c.groups = append(c.groups, rowGroup{s, i})
		}
	}
	for _, keys := range request.Keys {
		class, err := c.newClass(keys)
		if err != nil {
			return err
		}
		c.classes = append(c.classes, class)
	}
	return nil
}

func open(ctx context.Context, asked Table) (*source, error) {
	files, err := table.List([]string{asked.Path})
	switch {
	case err != nil:
		return nil, needsSpark("%v", err)
	case asked.Files != 0 && asked.Files != len(files):
		return nil, needsSpark("%q has %d data files, but Spark reads %d", asked.Path, len(files), asked.Files)
	case len(asked.Filters) > MostFilters:
		return nil, needsSpark("%q has over %d filters", asked.Path, MostFilters)
	}
	s := &source{path: asked.Path}
	switch s.Table, err = table.Open(ctx, files); {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil:
		return nil, needsSpark("%v", err)
	case s.Rows > math.MaxUint32:
		return nil, needsSpark("%q has over %d rows", asked.Path, uint32(math.MaxUint32))
	}
	for _, condition := range asked.Filters {
		f, err := s.compile(condition, false)
		if err != nil {
			return nil, err
		}
		s.filters = append(s.filters, f)
	}
	return s, nil
}

// use finds a column, and returns its place among those that are read.
func (s *source) use(path Path) (int, error) {
	c := &table.Column{Inner: s.Columns}
	for i, name := range path {
		if c = table.Find(c.Inner, name); c == nil {
			return 0, needsSpark("no file of %q has %q", s.path, path[:i+1])
		}
		if c.Conflict != "" {
			return 0, needsSpark("%q differs in type between the files of %q", path[:i+1], s.path)
		}
	}
	if len(path) == 0 {
		return 0, needsSpark("a test or a key of %q names no column", s.path)
	}
	for i, used := range s.columns {
		if used == c {
			return i, nil
		}
	}
	for _, g := range s.Groups {
		if field := c.In(g); field != nil {
			chunk, found := g.Chunk(field)
			if !found || chunk.Field.Depth > 0 {
				return 0, needsSpark("%q of %q has no value to compare in each row", path, s.path)
			}
			if err := chunk.Readable(); err != nil {
				return 0, needsSpark("%q cannot be read: %v", s.path, err)
			}
		}
	}
	s.columns = append(s.columns, c)
	return len(s.columns) - 1, nil
}

// useValues is use for a column whose values are compared.
func (s *source) useValues(path Path) (int, error) {
	i, err := s.use(path)
	if err == nil && !s.columns[i].Flat() {
		err = needsSpark("%q of %q is of type %s", path, s.path, s.columns[i].Field.Type)
	}
	return i, err
}

// budget counts the bytes that grow with the data.
type budget struct {
	limit int64
	used  atomic.Int64
}

func (b *budget) spend(bytes int) error {
	if b.used.Add(int64(bytes)) > b.limit {
		return needsSpark("the keys have too many distinct values to count in %d MiB", b.limit>>20)
	}
	return nil
}
