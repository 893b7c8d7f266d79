package profile

import (
	"context"
	"encoding/binary"

	"skewlab/generator/parquet/read"
	"skewlab/generator/parquet/table"
)

// combinationTally counts the values of a composite key.
type combinationTally struct {
	names    []string
	columns  []*table.Column
	counters counters
}

func (s *scanner) planComposite(summary *Summary, names []string) *combinationTally {
	t := &combinationTally{names: names, counters: make(counters, table.Workers())}
	for _, name := range names {
		t.columns = append(t.columns, s.tallies[summary.Find(name)].source)
	}
	for _, g := range s.table.Groups {
		s.add(8*g.Rows, func(ctx context.Context, w *worker) error {
			c, hashes := t.counters.of(w), make([]uint64, min(g.Rows, read.BatchSize))
			return w.reader.Rows(ctx, g, t.columns, func(rows int, vectors []*table.Vector) bool {
				table.Hash(hashes[:rows], vectors)
				for row, hash := range hashes[:rows] {
					if c.lacksText(hash, 1) {
						c.texts[hash] = packRow(vectors, row)
					}
				}
				return true
			})
		})
	}
	return t
}

// packRow writes each value after its length plus one, and a zero for null.
func packRow(vectors []*table.Vector, row int) (packed []byte) {
	for _, v := range vectors {
		if v.Places[row] < 0 {
			packed = append(packed, 0)
			continue
		}
		value := shortened(v.Values.Append(nil, int(v.Places[row])))
		packed = append(binary.AppendUvarint(packed, uint64(len(value))+1), value...)
	}
	return packed
}

func (t *combinationTally) finish() (*Composite, error) {
	all, err := t.counters.merge(false)
	composite := &Composite{Columns: t.names, Distinct: all.distinct}
	for _, f := range all.top {
		values, packed := make([]*string, len(t.columns)), f.value
		for i, column := range t.columns {
			length, used := binary.Uvarint(packed)
			if packed = packed[used:]; length > 0 {
				values[i], packed = new(column.Field.Text(packed[:length-1])), packed[length-1:]
			}
		}
		composite.Top = append(composite.Top, Combination{values, f.rows})
	}
	return composite, err
}
