package profile

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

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
	Version int            `json:"version"`
	Table   string         `json:"table"`
	Rows    int64          `json:"rows"`
	Columns []ColumnReport `json:"columns"`
	Notes   []string       `json:"notes"`   // what the file does not reproduce
	Dataset string         `json:"dataset"` // the file
}

// ColumnReport is one column of the dataset file.
type ColumnReport struct {
	Name     string     `json:"name"`
	Type     string     `json:"type"`
	Nulls    int64      `json:"nulls"`
	Distinct int64      `json:"distinct"`
	Width    float64    `json:"width,omitempty"`
	Key      *KeyReport `json:"key,omitempty"`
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
	real bool
	body strings.Builder
}

// CheckName refuses a name that no table can have.
func CheckName(name string) error { return dataset.CheckName(name, nil) }

// Describe writes a dataset file that has the summary's shape and skew.
func Describe(s *Summary, opts Options) (*Profile, error) {
	d := &describer{Version: 1, Rows: s.Rows, Notes: []string{}, real: opts.RealValues}
	d.Table = cmp.Or(opts.Name, "profiled")
	if err := CheckName(d.Table); err != nil {
		return nil, err
	}
	if s.Rows <= 0 {
		return nil, input.Errorf("the data has no rows, so there is nothing to profile")
	}
	var partitions []string
	for _, c := range s.Columns {
		if err := d.column(c); err != nil {
			return nil, err
		}
		if c.Partition {
			partitions = append(partitions, scalar(c.Name))
		}
	}
	if len(d.Columns) == 0 {
		return nil, input.Errorf("no column can be generated: %s", strings.Join(d.Notes, " "))
	}
	var text strings.Builder
	if d.real {
		text.WriteString("# This file holds real values: hot keys and ranges.\n")
	} else {
		text.WriteString("# Names, types and counts are real. Every key and range is a stand-in.\n")
	}
	for _, note := range d.Notes {
		fmt.Fprintf(&text, "# %s\n", note)
	}
	fmt.Fprintf(&text, "tables:\n  %s:\n    rows: %s\n", scalar(d.Table), count(float64(s.Rows)))
	if len(partitions) > 0 {
		fmt.Fprintf(&text, "    # For folders like the source's: partition_by: [%s]\n", strings.Join(partitions, ", "))
	}
	d.Dataset = text.String() + "    columns:\n" + d.body.String()
	if err := parse(d.Dataset); err != nil {
		// Not wrapped: the message's excerpt is of a file that the user never saw.
		first, _, _ := strings.Cut(err.Error(), "\n")
		return nil, input.Errorf("this data is past what generate can write: %s", first)
	}
	return &d.Profile, nil
}

func (d *describer) notef(format string, args ...any) {
	d.Notes = append(d.Notes, fmt.Sprintf(format, args...))
}

func (d *describer) column(c Column) error {
	t, ok := targetOf(&c)
	// A nested type's text can be long, and holds names.
	kind, _, _ := strings.Cut(c.Type, "<")
	kind = strings.Trim(strconv.Quote(kind), `"`)
	switch {
	case !ok && c.Key:
		return input.Errorf("--key: %q cannot be profiled, as its type is %s; choose another column", c.Name, kind)
	case !ok:
		d.notef("Left out: %q, whose type is %s.", c.Name, kind)
		return nil
	case t.sparkType != c.Type:
		d.notef("%q is %s in the source, and %s here.", c.Name, kind, t.sparkType)
	}
	if name := c.Name; !isValidColumn(name, "type: int32, keys: 1") {
		c.Name = fmt.Sprintf("renamed_%d", len(d.Columns)+1)
		d.notef("%q cannot name a column, so it is %s here.", name, c.Name)
	}
	c.Top = ranked(c.Top)
	c.Distinct = min(max(c.Distinct, int64(len(c.Top))), d.Rows-c.Nulls)
	report := ColumnReport{Name: c.Name, Type: c.Type, Nulls: c.Nulls, Distinct: c.Distinct, Width: c.Width}
	shares := shareWriter{rows: d.Rows}
	nulls := shares.next(c.Nulls)
	if c.Key {
		report.Key = d.key(&c, t, nulls, &shares)
	} else {
		fields := append(slices.Clone(t.fields), d.source(&c, t)...)
		if c.Nulls > 0 {
			fields = append(fields, "nulls: "+nulls)
		}
		fmt.Fprintf(&d.body, "      %s: {%s}\n", scalar(c.Name), strings.Join(fields, ", "))
	}
	d.Columns = append(d.Columns, report)
	return nil
}

// source returns the fields that give a column which is not a key about the distinct values and the width that it had.
func (d *describer) source(c *Column, t target) []string {
	present, distinct := float64(d.Rows-c.Nulls), float64(max(c.Distinct, 1))
	varied := distinct > present/2
	if d.real && c.Min != "" {
		bounds := []string{"min: " + scalar(c.Min), "max: " + scalar(c.Max)}
		if t.accepts(bounds...) {
			return bounds
		}
	}
	switch {
	case t.isString() && (c.Width < 0.5 || varied && c.Width >= 8 || c.Width > maxPrefix):
		fields := []string{fmt.Sprintf("bytes: %.0f", min(c.Width, 16<<20))}
		if percent := math.Round(c.Compressible*20) * 5; percent > 0 {
			fields = append(fields, fmt.Sprintf("compressible: %.0f%%", min(percent, 95)))
		}
		return fields
	case (t.sparkType == "double" || t.sparkType == "float") && distinct > 1000:
		return []string{"min: 0", "max: 1"}
	case t.scale > 0 && distinct > t.room:
		return []string{"min: 0", fmt.Sprintf("max: %.0f.9", t.room-1)}
	case t.sparkType == "timestamp" && varied:
		return []string{"min: 2000-01-01", "max: 2001-01-01"}
	}
	keys := min(roughly(distinct), t.room)
	fields := []string{"keys: " + count(keys)}
	if distinct >= 0.985*present && float64(d.Rows) <= t.room {
		fields = []string{"sequence: 0"}
	}
	if prefix := t.prefix(c.Width, keys); prefix != "" {
		fields = append(fields, "prefix: "+scalar(prefix))
	}
	return fields
}

// roughly rounds an estimate to three digits.
func roughly(n float64) float64 {
	unit := math.Pow(10, max(math.Floor(math.Log10(n))-2, 0))
	return math.Round(n/unit) * unit
}

func count(n float64) string {
	if n < 10_000 {
		return strconv.Itoa(int(n))
	}
	return strings.ReplaceAll(humanize.Comma(int64(n)), ",", "_")
}

// shareWriter rounds the running total, so a column's shares never pass 100%, and reach it if its rows do.
type shareWriter struct{ rows, total, written int64 }

func (w *shareWriter) next(rows int64) string {
	const whole = 1_000_000
	w.total = min(w.total+rows, w.rows)
	upTo := int64(math.Round(float64(w.total) / float64(w.rows) * whole))
	if rows > 0 {
		upTo = min(max(upTo, w.written+1), whole)
	}
	share := max(upTo-w.written, 0)
	w.written += share
	return strconv.FormatFloat(float64(share)/(whole/100), 'f', -1, 64) + "%"
}

var plainScalar = regexp.MustCompile(`^(-?[0-9][0-9.-]*|[A-Za-z_][A-Za-z0-9_]*)$`)

// scalar writes text so that YAML reads it back, and a terminal takes nothing in it for a command.
func scalar(text string) string {
	if plainScalar.MatchString(text) && !strings.EqualFold(text, "null") {
		return text
	}
	return strconv.Quote(text)
}

func parse(text string) error {
	node, err := input.Parse("profile", text)
	if err == nil {
		_, err = dataset.Parse(node, 1)
	}
	return err
}

// isValidColumn asks package dataset, so that its limits are not written twice.
func isValidColumn(name, fields string) bool {
	return parse(fmt.Sprintf("tables: {t: {rows: 1, columns: {%q: {%s}}}}", name, fields)) == nil
}
