package read

import (
	"github.com/parquet-go/parquet-go/format"
)

// The Type of a field that has Fields.
const (
	Struct = "struct"
	Array  = "array"
	Map    = "map"
)

// Levels say what an entry's levels mean for a field. They hold in the chunk of any value below it.
type Levels struct {
	Place   int32 // from this definition level on, the field has a place: its parent is present, and not empty
	Present int32 // from this one on, it is not null
	Depth   int32 // how many arrays and maps it is in. An entry with a higher repetition level goes on inside it
}

// items returns the levels of an array's or a map's items.
func (l Levels) items() Levels { return Levels{l.Present + 1, l.Present + 1, l.Depth + 1} }

// schemaWalker turns a footer's flat list of elements into fields, by Spark's rules.
type schemaWalker struct {
	rest   []format.SchemaElement
	leaves int
}

func (w *schemaWalker) next() *format.SchemaElement {
	e := &w.rest[0]
	w.rest = w.rest[1:]
	if isLeaf(e) {
		w.leaves++
	}
	return e
}

func isLeaf(e *format.SchemaElement) bool { return e.NumChildren.V == 0 && e.Type.Valid }

func isRepeated(e *format.SchemaElement) bool { return e.RepetitionType.V == format.Repeated }

// fields reads the children of a group whose levels are given.
func (w *schemaWalker) fields(group *format.SchemaElement, parent Levels, nesting int) (fields []Field) {
	for range group.NumChildren.V {
		e, at := w.next(), Levels{parent.Present, parent.Present, parent.Depth}
		if isRepeated(e) { // an array in the manner of Protocol Buffers
			fields = append(fields, Field{Name: e.Name, Type: Array, Levels: at, Fields: w.element(e, at, nesting)})
			continue
		}
		if e.RepetitionType.V == format.Optional {
			at.Present++
		}
		fields = append(fields, w.field(e, at, nesting+1))
	}
	return fields
}

// element reads a repeated element that is itself an array's item.
func (w *schemaWalker) element(e *format.SchemaElement, array Levels, nesting int) []Field {
	f := w.field(e, array.items(), nesting+1)
	f.Name = "element"
	return []Field{f}
}

func (w *schemaWalker) field(e *format.SchemaElement, at Levels, nesting int) Field {
	const deepest = 100
	f := Field{Name: e.Name, Levels: at, leaf: w.leaves - 1, physical: e.Type.V}
	f.classify(e)
	wrapsItems := e.NumChildren.V == 1 && isRepeated(&w.rest[0])
	switch {
	case isLeaf(e):
	case nesting > deepest:
		w.skip(e)
	case f.Type == Struct:
		f.Fields = w.fields(e, at, nesting)
	case f.Type == Array && wrapsItems:
		// Older writers repeat the item itself. Newer ones repeat a group that holds it, so that it can be null.
		if item := w.next(); item.NumChildren.V != 1 || item.Name == "array" || item.Name == e.Name+"_tuple" || isRepeated(&w.rest[0]) {
			f.Fields = w.element(item, at, nesting)
		} else {
			f.Fields = w.fields(item, at.items(), nesting)
			f.Fields[0].Name = "element"
		}
	case f.Type == Map && wrapsItems && w.rest[0].NumChildren.V == 2:
		f.Fields = w.fields(w.next(), at.items(), nesting)
		f.Fields[0].Name, f.Fields[1].Name = "key", "value"
	default:
		w.skip(e)
	}
	return f
}

// skip passes everything inside a group.
func (w *schemaWalker) skip(group *format.SchemaElement) {
	for open := int(group.NumChildren.V); open > 0; open-- {
		open += int(w.next().NumChildren.V)
	}
}

// Leaves yields the values at or below a field that can be read.
func (f *Field) Leaves(yield func(*Field) bool) { f.leaves(yield) }

func (f *Field) leaves(yield func(*Field) bool) bool {
	for i := range f.Fields {
		if !f.Fields[i].leaves(yield) {
			return false
		}
	}
	return f.Kind == Other || yield(f)
}
