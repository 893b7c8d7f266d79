package twin

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"skewlab/generator/dataset"
	"skewlab/generator/profile"
	"skewlab/internal/input"
)

// values has the sources that some rows give some columns.
type values map[*column]*profile.Entry

// smallTable is the number of rows below which a table that is not the largest keeps its size at any scale.
const smallTable = 5000

func named(name string) func(profile.Column) bool {
	return func(c profile.Column) bool { return strings.EqualFold(c.Name, name) }
}

func check(text string) error {
	node, err := input.Parse("twin", text)
	if err == nil {
		_, err = dataset.Parse(node, 1)
	}
	return err
}

// write gives up a table's folders where the generator cannot make them.
func (m *maker) write() (*Twin, error) {
	folders := map[*table]bool{}
	if err := check(m.text(folders)); err != nil {
		return nil, fmt.Errorf("the twin of this job is past what generate can write: %w", err)
	}
	for _, t := range m.tables {
		if folders[t] = len(t.Partitions) > 0; folders[t] && check(m.text(folders)) != nil {
			folders[t] = false
			m.notef(t.Place, "%s is not partitioned here, since its partitions cannot be generated", t.name)
		}
	}
	slices.SortFunc(m.notes, func(a, b Note) int { return cmp.Or(a.Line-b.Line, strings.Compare(a.Text, b.Text)) })
	var head strings.Builder
	if m.RealValues {
		head.WriteString("# This file holds real values: hot keys and ranges.\n")
	} else {
		head.WriteString("# Names, types and counts are real. Every value is a stand-in, or comes from the SQL.\n")
	}
	for _, note := range m.notes {
		fmt.Fprintf(&head, "# Not copied, %s\n", strings.Join(strings.Fields(note.String()), " "))
	}
	return &Twin{Dataset: head.String() + m.text(folders), Notes: append([]Note{}, m.notes...)}, nil
}

func (t *table) rows() (rows int64) {
	for _, p := range t.parts {
		rows += p.Rows
	}
	return rows
}

func (m *maker) text(folders map[*table]bool) string {
	var w strings.Builder
	w.WriteString("tables:\n")
	largest := slices.MaxFunc(m.tables, func(a, b *table) int { return cmp.Compare(a.rows(), b.rows()) })
	for _, t := range m.tables {
		fmt.Fprintf(&w, "  %s:\n    rows: %s\n", t.name, profile.Count(float64(t.rows())))
		if t != largest && t.rows() > 0 && (t.rows() < smallTable || slices.ContainsFunc(t.parts, func(p *part) bool { return p.fixed })) {
			w.WriteString("    scales: false\n")
		}
		if t.rows() == 0 && t.Format != "" && t.Format != "parquet" {
			fmt.Fprintf(&w, "    format: %s\n", t.Format)
		}
		if folders[t] {
			var names []string
			for _, name := range t.Partitions {
				names = append(names, profile.Scalar(name))
			}
			fmt.Fprintf(&w, "    partition_by: [%s]\n", strings.Join(names, ", "))
		}
		t.writeColumns(&w)
		if len(t.parts) > 1 {
			t.writeParts(&w)
		}
	}
	return w.String()
}

// with gives an entry in which some values have other sources.
func (v values) with(e *profile.Entry) *profile.Entry {
	changed := *e
	for c, source := range v {
		if c.entry == e {
			changed.Source, changed.Hot = source.Source, source.Hot
		}
	}
	changed.Inner = nil
	for _, inner := range e.Inner {
		changed.Inner = append(changed.Inner, v.with(inner))
	}
	return &changed
}

// writeColumns leaves only its type to a column that every one of several parts fills.
func (t *table) writeColumns(w *strings.Builder) {
	shared := values{}
	for _, p := range t.parts {
		for c, source := range p.values {
			if len(t.parts) == 1 {
				shared[c] = source
			} else if len(c.Path) == 1 && !slices.ContainsFunc(t.parts, func(other *part) bool { return other.values[c] == nil }) {
				shared[c] = &profile.Entry{}
			}
		}
	}
	w.WriteString("    columns:\n")
	for _, e := range t.entries {
		shared.with(e).Write(w, 6)
	}
}

func (t *table) writeParts(w *strings.Builder) {
	w.WriteString("    parts:\n")
	largest := slices.MaxFunc(t.parts, func(a, b *part) int { return cmp.Compare(a.Rows, b.Rows) })
	for _, p := range t.parts {
		share := strconv.FormatFloat(100*float64(p.Rows)/float64(t.rows()), 'g', 6, 64)
		percent, _ := strconv.ParseFloat(share, 64)
		share = strconv.FormatFloat(percent, 'f', -1, 64) + "%"
		switch {
		case p != largest:
			fmt.Fprintf(w, "      %s:\n        share: %s\n", p.name, share)
		case len(p.values) == 0:
			fmt.Fprintf(w, "      %s: {} # the other %s\n", p.name, share)
		default:
			fmt.Fprintf(w, "      %s: # the other %s\n", p.name, share)
		}
		if len(p.values) > 0 {
			w.WriteString("        columns:\n")
		}
		for _, e := range t.entries {
			p.writeColumn(w, e)
		}
	}
}

// writeColumn names a struct's field by its path. It writes the whole column where a map or a null lies on the way.
func (p *part) writeColumn(w *strings.Builder, e *profile.Entry) {
	own := slices.DeleteFunc(slices.Collect(maps.Keys(p.values)), func(c *column) bool { return !strings.EqualFold(c.Path[0], e.Name) })
	slices.SortFunc(own, func(a, b *column) int { return a.number - b.number })
	if slices.ContainsFunc(own, func(c *column) bool { return len(c.At) > 0 || len(c.Path) > 1 && setting(e.Source, "nulls") != "" }) {
		whole := p.values.with(e)
		if whole.Type = nil; p.Passes != 0 {
			whole.Source = without(whole.Source, "nulls")
		}
		whole.Write(w, 10)
		return
	}
	for _, c := range own {
		(&profile.Entry{Name: strings.Join(c.Path, "."), Source: p.values[c].Source, Hot: p.values[c].Hot}).Write(w, 10)
	}
}
