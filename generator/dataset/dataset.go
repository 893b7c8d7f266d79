// Package dataset reads a dataset file, and knows what each of its rows holds without writing any.
//
// Parse resolves each column to a domain of values and exact row counts. Package draw then gives any row a code from
// the row's index alone, and a Source turns codes into values. The estimates of heavy keys, joins and shuffles work
// from the same codes, so they describe the data that package generator writes.
package dataset

import (
	"skewlab/generator/draw"
	"skewlab/generator/pattern"
	"skewlab/internal/input"
	"skewlab/internal/spelling"
)

// Dataset is a dataset file, scaled and checked. Only Parse makes one; treat it as read-only.
type Dataset struct {
	Seed   int64   `yaml:"seed"`
	Codec  string  `yaml:"codec" enum:"snappy,zstd,gzip,none"`
	Tables []Table `yaml:"tables,named,required"`
}

// Table is one folder of Parquet files.
type Table struct {
	Name         string
	Rows         input.Count   `yaml:"rows,required"`
	Columns      []Column      `yaml:"columns,named,required"`
	Hot          []Combination `yaml:"hot"`
	PartitionBy  []string      `yaml:"partition_by"`
	Files        *input.Count  `yaml:"files"`
	FileSize     *input.Size   `yaml:"file_size"`
	RowGroupSize *input.Size   `yaml:"row_group_size"`
	Uneven       Ratio         `yaml:"uneven"`
	Codec        string        `yaml:"codec" enum:"snappy,zstd,gzip,none"`
	Format       string        `yaml:"format" enum:"parquet,orc,avro,json,csv,text"` // of the table that an empty one stands for
	Scales       *bool         `yaml:"scales"`
	Parts        []Part        `yaml:"parts,named"`
	Node         *input.Node   `yaml:"-"`

	seed    int64
	stream  string   // names its random numbers
	pieces  []*Table // one for each part
	classes []class
}

// Column has a type and one source of values. Hot keys and nulls take their rows first.
// A struct's field, an array's element, and a map's key and value are columns too.
// In a table with parts, it has the schema, and its counts are sums over the parts.
type Column struct {
	Name         string
	Type         string       `yaml:"type,required"`
	Precision    int          `yaml:"precision"`
	Scale        int          `yaml:"scale"`
	Sequence     *string      `yaml:"sequence"`
	Keys         *input.Count `yaml:"keys"`
	References   *string      `yaml:"references"`
	Min          *string      `yaml:"min"`
	Max          *string      `yaml:"max"`
	Bytes        *input.Size  `yaml:"bytes"`
	Values       *input.Node  `yaml:"values"`
	CurrentOf    *string      `yaml:"current_of"`
	Prefix       string       `yaml:"prefix"`
	Pattern      *string      `yaml:"pattern"`
	RowsPerKey   float64      `yaml:"rows_per_key"`
	InParts      *input.Node  `yaml:"in_parts"`
	Covers       *input.Share `yaml:"covers"`
	Zipf         float64      `yaml:"zipf"`
	Hot          []Hot        `yaml:"hot"`
	Nulls        input.Share  `yaml:"nulls"`
	Unmatched    input.Share  `yaml:"unmatched"`
	Compressible input.Share  `yaml:"compressible"`
	Clustered    bool         `yaml:"clustered"`
	Fields       []Column     `yaml:"fields,named"`
	Length       *input.Node  `yaml:"length"`
	Element      *Column      `yaml:"element"`
	Key          *Column      `yaml:"key"`
	Value        *Column      `yaml:"value"`
	Node         *input.Node  `yaml:"-"`

	// Exact numbers of rows, or inside a nested column, of the fields or entries that are there.
	// The tail is those that are neither hot, null nor unmatched.
	Count, NullCount, UnmatchedCount, TailCount int64

	Shape *Shape // of a struct, an array or a map

	stream  uint64
	byPart  []*Column // this column in each of its table's pieces
	part    string    // the name of its own part
	target  *Column   // what References or CurrentOf names
	length  *Column   // Length, decoded
	keyOf   *Column   // the map whose key this is
	pattern *pattern.Pattern
	ranges  []draw.Range // what InParts gives

	sizedBy  *Column     // the column whose hot keys give this payload other sizes
	sizeNode *input.Node // the count that decides how many values there are
	ordinals []uint64    // of its hot keys, kept for the columns that refer to this one
	domain   domain
	state    resolution
}

// Hot is a key with an exact number of rows.
type Hot struct {
	Key     string       // as typed
	KeyNode *input.Node  `yaml:"key,required"`
	Share   *input.Share `yaml:"share"`
	Rows    *input.Count `yaml:"rows"`
	Bytes   *input.Node  `yaml:"bytes"`
	Node    *input.Node  `yaml:"-"`

	Text  string // the key in one spelling, however it was typed
	Count int64  // the exact number of rows, whichever way it was given

	listed       bool           // it is one of the column's values, and need not be heavy
	word         uint64         // the key, unless it is a string
	sizes        map[string]int // Bytes, by payload column
	combinedRows int64          // in hot combinations
	ownClassRows int64          // in a class that keeps them from forming a combination by chance
}

// Table returns the table of that name, or nil.
func (d *Dataset) Table(name string) *Table {
	for i := range d.Tables {
		if d.Tables[i].Name == name {
			return &d.Tables[i]
		}
	}
	return nil
}

// Column returns the column of that name, or nil.
func (t *Table) Column(name string) *Column {
	for i := range t.Columns {
		if t.Columns[i].Name == name {
			return &t.Columns[i]
		}
	}
	return nil
}

// findColumn returns the column whose name the user wrote at node, or else an error that points there.
func (t *Table) findColumn(name string, node *input.Node) (*Column, error) {
	if c := t.Column(name); c != nil {
		return c, nil
	}
	return nil, node.Errorf("%s has no column %q; %s", t.Name, name, spelling.Suggest(name, t.Node.Get("columns").Keys()))
}
