// Package twin writes one dataset file on which a job's SQL runs unedited, and does about the same work.
//
// A table's rows fall into parts by the filters that they pass. Each part gets values that pass just those filters,
// drawn from the SQL's own literals, and keys that meet the other tables' as often as the real ones do.
package twin

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"skewlab/generator/census"
	"skewlab/generator/profile"
	"skewlab/internal/input"
	"skewlab/internal/sqltext"
)

// Options says how to reach Spark, and what the file may hold.
type Options struct {
	RealValues bool
	Ask        func([]Query) ([]Answer, error)
	Summarize  func(table string) (*profile.Summary, error) // through Spark, by the table's name in SQL
	LineOf     func(Place) int
	Status     func(string)
}

// Twin is a dataset file, with what it could not copy.
type Twin struct {
	Dataset string `json:"dataset"`
	Notes   []Note `json:"notes"`
}

// Note names something that the twin does not copy.
type Note struct {
	Line int    `json:"line"`
	Text string `json:"text"`
}

func (n Note) String() string { return fmt.Sprintf("line %d: %s", n.Line, n.Text) }

// maker is the state of one Make.
type maker struct {
	Options
	job     *Job
	tables  []*table
	columns []*column
	classes []*class
	crosses []cross
	truths  map[int]map[string]truth // by expression, and the options of its columns
	notes   []Note
	views   int // that it has named
}

// viewName is a new one each time, since queries run side by side.
func (m *maker) viewName() string {
	m.views++
	return fmt.Sprint("skewlab_", m.views)
}

// table is a job's table as its twin is worked out.
type table struct {
	Table
	name    string // in the dataset file
	folder  string // if it is local Parquet with the types that Spark reads
	summary *profile.Summary
	entries []*profile.Entry
	filters [][]Test
	parts   []*part
}

// part is the rows of a table that pass the same filters.
type part struct {
	census.Part
	name   string
	fixed  bool   // its rows do not scale
	values values // the columns whose source is its own
}

// column is one that the job's expressions use.
type column struct {
	Column
	number  int
	table   *table
	stats   *profile.Column
	entry   *profile.Entry // nil if the twin lacks it, or it is no scalar
	form    []string       // the prefix or the pattern of a string that the job parses
	key     *key           // whose values it carries
	pinned  bool           // it has one value, since another column carries their composite key
	options []option
}

func (c *column) name() string { return c.table.name + "." + strings.Join(c.Path, ".") }

var gapTexts = map[string]string{
	"filter":    "a filter tests computed values, so it may pass another share of the rows",
	"condition": "a join has a condition beside its keys, which may pass another share of the rows",
	"key":       "a join's key is computed, so it may match other rows",
}

// Make counts what the job reads, and writes its twin.
func Make(ctx context.Context, job *Job, opts Options) (*Twin, error) {
	m := &maker{Options: opts, job: job, truths: map[int]map[string]truth{}}
	for _, gap := range job.Gaps {
		m.notef(gap.Place, "%s", gapTexts[gap.Kind])
	}
	for _, t := range job.Tables {
		if err := m.addTable(ctx, t); err != nil {
			return nil, err
		}
	}
	if !slices.ContainsFunc(m.tables, func(t *table) bool { return t.Read }) {
		return nil, input.Errorf("the SQL reads no table, so there is nothing to copy")
	}
	for i, c := range job.Columns {
		m.addColumn(i, c)
	}
	m.findKeys()
	m.Status("finding values that pass the filters")
	if err := m.meetGoals(); err != nil {
		return nil, err
	}
	if err := m.tryFilters(); err != nil {
		return nil, err
	}
	m.Status("counting the filters' rows and the keys")
	if err := m.count(ctx); err != nil {
		return nil, err
	}
	for _, t := range m.tables {
		m.fillParts(t)
	}
	for _, class := range m.classes {
		m.fillKeys(class)
	}
	for _, cross := range m.crosses {
		cross.fill()
	}
	return m.write()
}

func (m *maker) notef(at Place, format string, args ...any) {
	if note := (Note{m.LineOf(at), fmt.Sprintf(format, args...)}); !slices.Contains(m.notes, note) {
		m.notes = append(m.notes, note)
	}
}

func (m *maker) addTable(ctx context.Context, found Table) error {
	given, _ := sqltext.UnquoteName(found.Given)
	t := &table{Table: found, name: cmp.Or(given, found.Name), summary: &profile.Summary{Columns: found.Schema}}
	m.tables = append(m.tables, t)
	switch line := m.LineOf(t.Place); {
	case t.View:
		return input.Errorf("line %d reads %s, which is a view, and a twin can stand only for tables; "+
			"put its query in the script as a TEMPORARY VIEW", line, t.name)
	case t.name == "":
		return input.Errorf("line %d reads files by their path, where no twin can take their place; "+
			"give them a name in the SQL, and the path with --table NAME=PATH", line)
	case t.Read:
		m.Status("reading " + t.name)
		if err := m.summarize(ctx, t); err != nil {
			return err
		}
	}
	for _, c := range t.summary.Columns {
		entry, ok := profile.StandIn(c, t.summary.Rows, m.RealValues)
		if !ok {
			m.notef(t.Place, "%s lacks the column %q, whose type cannot be generated", t.name, c.Name)
			continue
		}
		settle(entry, t.summary.Rows)
		t.entries = append(t.entries, entry)
	}
	return nil
}

func (t *table) sql() string {
	if t.Given != "" {
		return t.Given
	}
	parts := strings.Split(t.Name, ".")
	for i, part := range parts {
		parts[i] = sqltext.QuoteName(part)
	}
	return strings.Join(parts, ".")
}

// summarize reads local Parquet itself, unless the catalog gives the table another schema than its files have.
func (m *maker) summarize(ctx context.Context, t *table) (err error) {
	if uri, err := url.Parse(t.URI); err == nil && uri.Scheme == "file" {
		own, err := profile.Scan(ctx, []string{uri.Path}, nil, func(int64, int64) {})
		alike := func(a, b profile.Column) bool { return a.Name == b.Name && a.Type == b.Type }
		if err == nil && slices.EqualFunc(own.Columns, t.Schema, alike) {
			t.summary, t.folder = own, uri.Path
			return nil
		}
	}
	t.summary, err = m.Summarize(t.sql())
	return cmp.Or(ctx.Err(), err)
}

func (m *maker) addColumn(number int, found Column) {
	t := m.tables[found.Table]
	c := &column{Column: found, number: number, table: t}
	m.columns = append(m.columns, c)
	stats, entries, at := t.summary.Columns, t.entries, found.At
	for _, name := range found.Path {
		i := slices.IndexFunc(stats, named(name))
		j := slices.IndexFunc(entries, func(e *profile.Entry) bool { return strings.EqualFold(e.Name, name) })
		if i < 0 || j < 0 {
			c.entry = nil
			return
		}
		c.stats, c.entry = &stats[i], entries[j]
		if strings.HasPrefix(c.stats.Type, "map") && len(at) > 0 {
			m.nameMapKeys(c)
			at = at[1:]
		}
		stats, entries = c.stats.Fields, c.entry.Inner
	}
	if len(entries) > 0 {
		c.entry = nil
	}
}

// nameMapKeys gives the map that a column has reached the keys that the job looks up in it, and then others.
func (m *maker) nameMapKeys(c *column) {
	var keys []string
	for _, other := range m.job.Columns {
		if other.Table == c.Table && other.Path[0] == c.Path[0] && len(other.At) > 0 {
			keys = append(keys, profile.Scalar(other.At[0]))
		}
	}
	slices.Sort(keys)
	keys = slices.Compact(keys)
	longest := 1
	if n := len(c.stats.Lengths); n > 0 {
		longest = int(c.stats.Lengths[n-1].Items)
	}
	for n := 1; len(keys) < longest; n++ {
		if key := fmt.Sprint(n); !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	c.entry.Inner[0].Source = []string{listed(keys...)}
}
