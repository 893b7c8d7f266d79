package table

import (
	"slices"
	"strings"

	"skewlab/generator/parquet/read"
	"skewlab/internal/input"
)

// Column is a column across files, or a value inside one. Names match without case, as in Spark.
type Column struct {
	Name     string
	Field    *read.Field // the widest type that a file gives it
	Conflict string      // another type, which does not merge with that
	Inner    []*Column   // as Field.Fields, from all files

	stored  map[int]*read.Field     // by schema
	folders map[string]*read.Values // of a partition column: each folder's value, but null
	depth   int                     // of those folders
}

// Find returns the column of a name, or nil.
func Find(columns []*Column, name string) *Column {
	if i := slices.IndexFunc(columns, func(c *Column) bool { return strings.EqualFold(c.Name, name) }); i >= 0 {
		return columns[i]
	}
	return nil
}

// Flat says whether the column has values that can be read.
func (c *Column) Flat() bool { return c.Field.Kind != read.Other && c.Conflict == "" }

// IsPartition says whether the column is in the folders' names.
func (c *Column) IsPartition() bool { return c.folders != nil }

// Folder returns a partition column's one value in a group, or nil for null.
func (c *Column) Folder(g Group) *read.Values { return c.folders[g.file.partition[c.depth].value] }

// In returns the column as a group's file has it, or nil if all its rows are null there.
func (c *Column) In(g Group) *read.Field { return c.stored[g.file.schema] }

// Chunk returns the smallest chunk at or below a field of the group, which is the cheapest way to the field's levels.
// It prefers one that is in no further array or map, and is false if there is none that can be read.
func (g Group) Chunk(field *read.Field) (best read.Chunk, found bool) {
	for leaf := range field.Leaves {
		c := g.file.footer.Chunk(g.index, leaf)
		if !found || leaf.Depth < best.Field.Depth || leaf.Depth == best.Field.Depth && c.Size < best.Size {
			best, found = c, true
		}
	}
	return best, found
}

func mergeColumns(files []File) ([]*Column, error) {
	partitions, err := partitionColumns(files)
	if err != nil {
		return nil, err
	}
	var root Column
	merged := map[int]bool{}
	for _, f := range files {
		if !merged[f.schema] {
			merged[f.schema] = true
			if err := root.mergeFields(f.footer.Fields, &f); err != nil {
				return nil, err
			}
		}
	}
	inFolders := func(c *Column) bool { return Find(partitions, c.Name) != nil }
	return append(slices.DeleteFunc(root.Inner, inFolders), partitions...), nil
}

func (c *Column) mergeFields(fields []read.Field, file *File) error {
	byName, seen := map[string]*Column{}, map[string]bool{}
	for _, inner := range c.Inner {
		byName[strings.ToLower(inner.Name)] = inner
	}
	for i, f := range fields {
		name := strings.ToLower(f.Name)
		if seen[name] {
			return input.Errorf("%q has two columns named %q, since Spark ignores case", file.path, f.Name)
		}
		seen[name] = true
		inner := byName[name]
		if inner == nil {
			inner = &Column{Name: f.Name, stored: map[int]*read.Field{}}
			c.Inner = append(c.Inner, inner)
		}
		if inner.mergeType(&fields[i]) {
			inner.stored[file.schema] = &fields[i]
			if err := inner.mergeFields(f.Fields, file); err != nil {
				return err
			}
		}
	}
	return nil
}

// widening lists types that merge, each before the wider ones.
var widening = []string{
	"tinyint", "smallint", "int", "bigint", "float", "double", "timestamp_ntz", "timestamp", "binary", "string",
}

// Void is PyArrow's type for a column of nulls.
const Void = "void"

// mergeType merges a file's type into the column's, and says whether the file has values of that type.
func (c *Column) mergeType(f *read.Field) bool {
	switch old := c.Field; {
	case old == nil || old.Type == Void:
		c.Field = f
	case f.Type == Void:
	case old.Kind != f.Kind || old.Scale != f.Scale || f.Kind == read.Other && old.Type != f.Type:
		c.Conflict = f.Type
	case f.Precision > old.Precision || slices.Index(widening, f.Type) > slices.Index(widening, old.Type):
		c.Field = f
	}
	return f.Type != Void && c.Conflict == ""
}
