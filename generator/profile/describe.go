package profile

import (
	"cmp"
	"fmt"
	"strings"

	"skewlab/generator/dataset"
	"skewlab/internal/input"
)

// Options shape the dataset file.
type Options struct {
	Name       string // of the table; "profiled" if empty
	RealValues bool   // show real hot keys and ranges
}

// Profile is a dataset file, and the figures behind it. It holds real values only if asked to.
type Profile struct {
	Version   int              `json:"version"`
	Table     string           `json:"table"`
	Rows      int64            `json:"rows"`
	Columns   []ColumnReport   `json:"columns"`
	Composite *CompositeReport `json:"composite,omitempty"`
	Notes     []string         `json:"notes"`   // what the file does not reproduce
	Dataset   string           `json:"dataset"` // the file
}

// ColumnReport is one column of the dataset file.
type ColumnReport struct {
	Name     string     `json:"name"`
	Type     string     `json:"type"`
	Nulls    int64      `json:"nulls"`
	Distinct int64      `json:"distinct"`
	Width    float64    `json:"width,omitempty"`
	Key      *KeyReport `json:"key,omitempty"`

	Lengths []Length       `json:"lengths,omitempty"`
	Fields  []ColumnReport `json:"fields,omitempty"`
}

// KeyReport is a key's skew.
type KeyReport struct {
	Hot  []HotKey `json:"hot"`
	Zipf float64  `json:"zipf"` // the slope of the other keys
	// The share of the rows in the hottest of 200 shuffle partitions, estimated.
	SourceHottest  float64 `json:"source_hottest_partition"`
	DatasetHottest float64 `json:"dataset_hottest_partition"`
}

// HotKey is a frequent value, or its stand-in.
type HotKey struct {
	Key   string  `json:"key"`
	Rows  int64   `json:"rows"`
	Share float64 `json:"share"`
}

type describer struct {
	Profile
	real       bool
	noKeys     bool // keys are described as other columns are
	entries    []*Entry
	keys       map[string]*KeyReport // by path
	combined   []*combined
	partitions []string
}

// CheckName refuses a name that no table can have.
func CheckName(name string) error { return dataset.CheckName(name, nil) }

// Describe writes a dataset file that has the summary's shape and skew.
func Describe(s *Summary, opts Options) (*Profile, error) {
	d := &describer{Version: 1, Rows: s.Rows, Notes: []string{}, real: opts.RealValues, keys: map[string]*KeyReport{}}
	d.Table = cmp.Or(opts.Name, "profiled")
	if err := CheckName(d.Table); err != nil {
		return nil, err
	}
	if s.Rows <= 0 {
		return nil, input.Errorf("the data has no rows, so there is nothing to profile")
	}
	var combinations []combination
	if s.Composite != nil {
		combinations = d.planComposite(s)
	}
	for _, c := range s.Columns {
		d.column(c)
	}
	if len(d.Columns) == 0 {
		return nil, input.Errorf("no column can be generated: %s", strings.Join(d.Notes, " "))
	}
	if err := parse(d.file(nil)); err != nil {
		// Not wrapped: the message's excerpt is of a file that the user never saw.
		first, _, _ := strings.Cut(err.Error(), "\n")
		return nil, input.Errorf("this data is past what generate can write: %s", first)
	}
	var hot []string
	if s.Composite != nil {
		hot = d.writeComposite(combinations, func(hot []string) bool { return parse(d.file(hot)) == nil })
	}
	d.Dataset = d.file(hot)
	return &d.Profile, nil
}

// file writes the dataset file, with these hot combinations.
func (d *describer) file(hot []string) string {
	var text strings.Builder
	if d.real {
		text.WriteString("# This file holds real values: hot keys and ranges.\n")
	} else {
		text.WriteString("# Names, types and counts are real. Every key and range is a stand-in.\n")
	}
	for _, note := range d.Notes {
		fmt.Fprintf(&text, "# %s\n", note)
	}
	fmt.Fprintf(&text, "tables:\n  %s:\n    rows: %s\n", Scalar(d.Table), Count(float64(d.Rows)))
	if len(d.partitions) > 0 {
		fmt.Fprintf(&text, "    # For folders like the source's: partition_by: [%s]\n", strings.Join(d.partitions, ", "))
	}
	if len(hot) > 0 {
		fmt.Fprintf(&text, "    hot:\n      - %s\n", strings.Join(hot, "\n      - "))
	}
	text.WriteString("    columns:\n")
	for _, e := range d.entries {
		e.Write(&text, 6)
	}
	return text.String()
}

func (d *describer) noteHottest(quotedKey string) {
	d.notef("The hottest shuffle partition of %s differs from the source's by more than 5%%.", quotedKey)
}

func (d *describer) notef(format string, args ...any) {
	d.Notes = append(d.Notes, fmt.Sprintf(format, args...))
}

func (d *describer) column(c Column) {
	e := d.entry(c, place{path: c.Name, rows: d.Rows})
	if e == nil {
		return
	}
	d.entries = append(d.entries, d.named(e, d.entries))
	if c.Partition {
		d.partitions = append(d.partitions, Scalar(e.Name))
	}
	report := d.report(c, c.Name, d.Rows)
	report.Name = e.Name
	d.Columns = append(d.Columns, report)
}

// report gives the figures of a value whose parent is present in so many rows.
func (d *describer) report(c Column, path string, rows int64) ColumnReport {
	r := ColumnReport{Name: c.Name, Type: c.Type, Nulls: c.Nulls, Width: c.Width, Lengths: c.Lengths}
	r.Distinct = max(min(max(c.Distinct, int64(len(c.Top))), rows-c.Nulls), 0)
	if c.Key {
		r.Key = d.keys[path]
	}
	for _, field := range c.Fields {
		r.Fields = append(r.Fields, d.report(field, path+"."+field.Name, c.Inside(rows)))
	}
	return r
}

func parse(text string) error {
	node, err := input.Parse("profile", text)
	if err == nil {
		_, err = dataset.Parse(node, 1)
	}
	return err
}

// isValidColumn asks package dataset, so that its limits are not written twice.
func isValidColumn(e *Entry) bool {
	c := *e
	c.Name = "c"
	return parse("tables: {t: {rows: 1, columns: {"+c.flow()+"}}}") == nil
}

func isValidName(name string) bool {
	return parse(fmt.Sprintf("tables: {t: {rows: 1, columns: {%q: {type: boolean}}}}", name)) == nil
}
