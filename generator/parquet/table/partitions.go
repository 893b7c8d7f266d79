package table

import (
	"slices"
	"strconv"
	"strings"

	"skewlab/generator/dataset"
	"skewlab/generator/parquet/read"
	"skewlab/internal/input"
)

// partitionColumns makes a column of each level of folders.
func partitionColumns(files []File) (columns []*Column, err error) {
	first := files[0]
	for _, f := range files {
		if !slices.EqualFunc(f.partition, first.partition, sameName) {
			return nil, input.Errorf("%q and %q have different columns in their folders' names; profile the two layouts apart",
				first.path, f.path)
		}
	}
	for depth, p := range first.partition {
		if Find(columns, p.name) != nil {
			return nil, input.Errorf("%q has the partition column %q twice in its path", first.path, p.name)
		}
		c := &Column{Name: p.name, depth: depth, folders: map[string]*read.Values{}}
		for _, f := range files {
			if folder := f.partition[depth].value; folder != dataset.NullFolder && f.footer.Rows > 0 {
				c.folders[folder] = nil
			}
		}
		c.inferType()
		columns = append(columns, c)
	}
	return columns, nil
}

func sameName(a, b partitionValue) bool { return strings.EqualFold(a.name, b.name) }

var partitionTypes = []read.Field{
	{Type: "int", Kind: read.Integer}, {Type: "bigint", Kind: read.Integer}, {Type: "double", Kind: read.Float},
	{Type: "date", Kind: read.Date}, {Type: "timestamp", Kind: read.Timestamp}, {Type: "string", Kind: read.Bytes},
}

// inferType gives the folders' values the narrowest type that holds them all, as Spark does.
func (c *Column) inferType() {
	for i := range partitionTypes {
		c.Field = &partitionTypes[i]
		fits := len(c.folders) > 0
		for folder := range c.folders {
			c.folders[folder], _ = c.Field.Parse(folder)
			if fits = c.folders[folder] != nil && inferable(c.Field.Type, folder); !fits {
				break
			}
		}
		if fits {
			return
		}
	}
}

// inferable says whether a folder whose value parses as a type is taken for one.
func inferable(typ, folder string) bool {
	switch typ {
	case "int":
		_, err := strconv.ParseInt(folder, 10, 32)
		return err == nil
	case "double": // it would merge long whole numbers
		return (strings.Contains(folder, ".") || len(folder) <= 15) && !strings.ContainsAny(folder, "_xXnN")
	}
	return true
}
