package profile

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"sync"

	"skewlab/generator/parquet/read"
	"skewlab/internal/input"
)

// tally gathers one column across files. Names match without case, as in Spark.
type tally struct {
	mu       sync.Mutex
	name     string
	order    [2]int // the first file that has the column, and its place there
	key      bool
	field    *read.Field // the widest type that a file gives it
	conflict string      // another type, which does not merge with that
	rows     int64       // of the files that have the column
	nulls    int64
	bounds   []uint64
	folders  map[string]int64 // rows by partition value
	counters []*counter       // of a key, by worker
	sample   sample
	sampled  bool
}

// widening lists types that merge, each before the wider ones.
var widening = []string{
	"tinyint", "smallint", "int", "bigint", "float", "double", "timestamp_ntz", "timestamp", "binary", "string",
}

// mergeType merges a file's type into the column's, and says whether the file's values can be read.
func (t *tally) mergeType(f read.Field) bool {
	switch old := t.field; {
	case old == nil || old.Type == "void": // PyArrow's type for a column of nulls
		t.field = &f
	case f.Type == "void":
	case old.Kind != f.Kind || old.Scale != f.Scale:
		t.conflict = f.Type
	case f.Precision > old.Precision || slices.Index(widening, f.Type) > slices.Index(widening, old.Type):
		t.field = &f
	}
	return f.Kind != read.Other && t.conflict == ""
}

func (t *tally) addBounds(words []uint64) {
	for _, word := range words {
		switch {
		case t.bounds == nil:
			t.bounds = []uint64{word, word}
		case t.field.Less(word, t.bounds[0]):
			t.bounds[0] = word
		case t.field.Less(t.bounds[1], word):
			t.bounds[1] = word
		}
	}
}

// finish counts the rows of files without the column as null.
func (t *tally) finish(rows int64) (Column, error) {
	c := Column{Name: t.name, Key: t.key, Nulls: rows - t.rows + t.nulls}
	switch {
	case t.folders != nil && t.field != nil:
		return c, input.Errorf("%q is in the folder names of some files and only inside others; "+
			"profile the two layouts apart", t.name)
	case t.folders != nil:
		summarizePartition(&c, t.folders)
		return c, nil
	case t.conflict != "":
		types := []string{t.field.Type, t.conflict}
		slices.Sort(types)
		c.Type, c.Nulls = fmt.Sprintf("%s in some files and %s in others", types[0], types[1]), 0
		return c, nil
	}
	c.Type = t.field.Type
	if t.field.Kind == read.Other {
		c.Nulls = 0
		return c, nil
	}
	if t.bounds != nil {
		c.Min = t.field.Text(binary.LittleEndian.AppendUint64(nil, t.bounds[0]))
		c.Max = t.field.Text(binary.LittleEndian.AppendUint64(nil, t.bounds[1]))
	}
	if !t.key {
		t.sample.finish(&c, t.field.Kind, rows-c.Nulls)
		return c, nil
	}
	counters := slices.DeleteFunc(t.counters, func(c *counter) bool { return c == nil })
	err := mergeCounters(&c, t.field, counters, rows)
	return c, err
}

func containsFold(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}

// findKeys matches what the user typed with column names. A comma separates keys, unless a column
// has it in its name.
func findKeys(typed, names []string) (keys, unknown []string) {
	for _, text := range typed {
		parts := []string{text}
		if !containsFold(names, text) {
			parts = strings.Split(text, ",")
		}
		for _, key := range parts {
			if !containsFold(names, key) {
				key = strings.TrimSpace(key)
			}
			keys = append(keys, key)
			if !containsFold(names, key) {
				unknown = append(unknown, key)
			}
		}
	}
	return keys, unknown
}
