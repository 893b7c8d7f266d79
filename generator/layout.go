package generator

import (
	"context"
	"fmt"
	"io"
	"math"
	"slices"

	"skewlab/generator/dataset"
	"skewlab/generator/parquet"
)

// How a table is cut up follows from the dataset file alone, never from the machine.
const (
	groupBytes   = 64 << 20 // before encoding; a file is one row group until there are usualFiles
	usualFiles   = 10_000
	maxGroups    = math.MaxInt16 // Parquet numbers a file's row groups in 16 bits
	fileMultiple = 8             // so that files divide evenly among cores, and Spark gets several map tasks
	minFileRows  = 10_000
)

// tablePlan is all that is needed to write any of a table's files.
type tablePlan struct {
	*dataset.Table
	fields    []parquet.Field
	stored    []column // one for each field: all columns but those in folder names
	rowBytes  float64  // on average, before encoding
	groupRows int64
	files     []dataset.PathRows // with the file's name in the path
}

func planTable(ctx context.Context, t *dataset.Table) (*tablePlan, error) {
	p := &tablePlan{Table: t}
	rows := int64(t.Rows)
	var names []string
	for _, c := range t.Columns {
		if !slices.Contains(t.PartitionBy, c.Name) {
			names = append(names, c.Name)
		}
	}
	sources, folders := t.Sources(names)
	for _, s := range sources {
		c := newColumn(s)
		p.stored, p.fields = append(p.stored, c), append(p.fields, c.field)
		p.rowBytes += c.meanBytes
	}
	p.groupRows = max(1, int64(groupBytes/p.rowBytes))
	var err error
	if t.RowGroupSize != nil {
		if p.groupRows, err = p.rowsIn(ctx, float64(*t.RowGroupSize)); err != nil {
			return nil, err
		}
	}
	fileRows := max(1, int64(groupBytes/p.rowBytes), p.groupRows)
	if t.FileSize != nil {
		if fileRows, err = p.rowsIn(ctx, float64(*t.FileSize)); err != nil {
			return nil, err
		}
		if files := rows / fileRows; files > dataset.MaxFiles {
			return nil, t.Node.At("file_size").Errorf("file_size makes %d files, over the limit of %d; raise it",
				files, dataset.MaxFiles)
		}
	} else {
		fileRows = max(fileRows, ceilDiv(rows, usualFiles))
	}
	for _, folder := range folders {
		files := ceilDiv(folder.Rows(), fileRows)
		switch {
		case t.Files != nil:
			files = min(int64(*t.Files), folder.Rows())
		case t.FileSize == nil && t.RowGroupSize == nil && len(t.PartitionBy) == 0:
			files = min(ceilDiv(files, fileMultiple)*fileMultiple, max(files, rows/minFileRows))
		}
		p.addFiles(folder, max(files, 1)) // an empty table still has a schema
	}
	return p, nil
}

// rowsIn returns how many rows take that many bytes on disk, judging by a sample.
func (p *tablePlan) rowsIn(ctx context.Context, bytes float64) (int64, error) {
	rows := min(int64(p.Rows), max(1, int64(min(bytes, groupBytes)/p.rowBytes)))
	size, err := p.fileBytes(ctx, rows)
	return max(1, int64(min(bytes/float64(max(size, 1))*float64(rows), dataset.MaxRows))), err
}

// fileBytes returns the size of a file of the table's first rows.
func (p *tablePlan) fileBytes(ctx context.Context, rows int64) (int64, error) {
	return new(encoder).encode(ctx, io.Discard, p, dataset.Span{End: rows}, func(int64) {})
}

// addFiles cuts a folder into n files. Uneven ones shrink by a constant factor, and none is empty.
func (p *tablePlan) addFiles(folder dataset.PathRows, n int64) {
	first := folder.First
	for i := range n {
		end := folder.Part(i, n).End
		if p.Uneven > 1 && i < n-1 {
			upTo := func(i int64) float64 { return 1 - math.Pow(float64(p.Uneven), -float64(i)/float64(n-1)) }
			end = folder.First + i + 1 + int64(upTo(i+1)/upTo(n)*float64(folder.Rows()-n))
		}
		path := fmt.Sprintf("%s/part-%05d.parquet", folder.Path, i)
		p.files = append(p.files, dataset.PathRows{Path: path, First: first, End: end})
		first = end
	}
}

func ceilDiv(a, b int64) int64 { return (a + b - 1) / b }
