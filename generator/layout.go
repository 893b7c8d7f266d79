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

// tablePlan is all that is needed to write any file of a table, or of one of its parts.
type tablePlan struct {
	*dataset.Table
	fields    []parquet.Field // all columns but those in folder names
	stored    []column        // their leaves
	rowBytes  float64         // on average, before encoding
	groupRows int64
	fileRows  int64 // at most, unless the table gives its number of files
	folders   []dataset.PathRows
	files     []dataset.PathRows // with the file's name in the path
}

// planTable returns a plan for each of the table's pieces. Those that share a folder share its number of files.
func planTable(ctx context.Context, t *dataset.Table) ([]*tablePlan, error) {
	var plans []*tablePlan
	var sizedFiles int64
	inFolder := map[string][]tenant{}
	for _, piece := range t.FilledPieces() {
		p, err := planPiece(ctx, piece, int64(t.Rows))
		if err != nil {
			return nil, err
		}
		plans, sizedFiles = append(plans, p), sizedFiles+int64(p.Rows)/p.fileRows
		for _, folder := range p.folders {
			inFolder[folder.Path] = append(inFolder[folder.Path], tenant{folder.Rows(), ceilDiv(folder.Rows(), p.fileRows)})
		}
	}
	if t.FileSize != nil && sizedFiles > dataset.MaxFiles {
		return nil, t.Node.At("file_size").Errorf("file_size makes %d files, over the limit of %d; raise it", sizedFiles, dataset.MaxFiles)
	}
	for _, tenants := range inFolder {
		shareFiles(t, tenants)
	}
	named := map[string]int64{}
	for _, p := range plans {
		for _, folder := range p.folders {
			files := inFolder[folder.Path][0].files
			p.addFiles(folder, named[folder.Path], files)
			inFolder[folder.Path], named[folder.Path] = inFolder[folder.Path][1:], named[folder.Path]+files
		}
	}
	return plans, nil
}

// tenant is what one piece has in a folder.
type tenant struct{ rows, files int64 }

// shareFiles takes the files that each piece needs for its size, and sets those that it gets.
func shareFiles(t *dataset.Table, tenants []tenant) {
	var rows, files, needed int64
	weights := make([]float64, len(tenants))
	for i := range tenants {
		piece := &tenants[i]
		if t.Files != nil || piece.files == 0 { // an empty table still has a schema
			piece.files = 1
		}
		rows, needed, weights[i] = rows+piece.rows, needed+piece.files, float64(max(piece.rows-piece.files, 0))
	}
	switch {
	case t.Files != nil:
		files = min(int64(*t.Files), rows)
	case t.FileSize == nil && t.RowGroupSize == nil && len(t.PartitionBy) == 0:
		files = min(ceilDiv(needed, fileMultiple)*fileMultiple, rows/minFileRows)
	}
	for i, more := range dataset.Divide(max(files-needed, 0), weights) {
		tenants[i].files += more
	}
}

func planPiece(ctx context.Context, t *dataset.Table, tableRows int64) (p *tablePlan, err error) {
	p = &tablePlan{Table: t}
	var names []string
	for _, c := range t.Columns {
		if !slices.Contains(t.PartitionBy, c.Name) {
			names = append(names, c.Name)
		}
	}
	var sources []*dataset.Source
	sources, p.folders = t.Sources(names)
	for _, s := range sources {
		p.fields = append(p.fields, p.store(s, nesting{}))
	}
	p.groupRows = max(1, int64(groupBytes/p.rowBytes))
	if t.RowGroupSize != nil {
		if p.groupRows, err = p.rowsIn(ctx, float64(*t.RowGroupSize)); err != nil {
			return nil, err
		}
	}
	p.fileRows = max(1, int64(groupBytes/p.rowBytes), p.groupRows, ceilDiv(tableRows, usualFiles))
	if t.FileSize != nil {
		p.fileRows, err = p.rowsIn(ctx, float64(*t.FileSize))
	}
	return p, err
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

// addFiles cuts a folder into n files, numbered on from named. Uneven ones shrink by a constant factor, and none is empty.
func (p *tablePlan) addFiles(folder dataset.PathRows, named, n int64) {
	first := folder.First
	for i := range n {
		end := folder.Part(i, n).End
		if p.Uneven > 1 && i < n-1 {
			upTo := func(i int64) float64 { return 1 - math.Pow(float64(p.Uneven), -float64(i)/float64(n-1)) }
			end = folder.First + i + 1 + int64(upTo(i+1)/upTo(n)*float64(folder.Rows()-n))
		}
		path := fmt.Sprintf("%s/part-%05d.parquet", folder.Path, named+i)
		p.files = append(p.files, dataset.PathRows{Path: path, First: first, End: end})
		first = end
	}
}

func ceilDiv(a, b int64) int64 { return (a + b - 1) / b }
