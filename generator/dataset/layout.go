package dataset

import (
	"strconv"

	"skewlab/internal/input"
)

// MaxFiles is the most files that a table can have.
const MaxFiles = 100_000

const minPartBytes = 4 << 10

// Ratio is how many times more rows the largest file has than the smallest.
type Ratio float64

// UnmarshalText reads a number, or true for 10.
func (r *Ratio) UnmarshalText(text []byte) error {
	f, _ := strconv.ParseFloat(string(text), 64)
	if yes, err := input.ParseBool(string(text)); yes {
		f = 10
	} else if err == nil {
		f = 1
	}
	if !(f >= 1 && f <= 1e6) {
		return input.Errorf("%q is not true, false or a ratio from 1 to 1000000", text)
	}
	*r = Ratio(f)
	return nil
}

func (t *Table) checkLayout() error {
	folders, err := t.checkPartitions()
	if err != nil {
		return err
	}
	at := t.Node.At
	switch {
	case t.Files != nil && t.FileSize != nil:
		return at("file_size").Errorf("%s has both files and file_size; keep one", t.Name)
	case t.Files != nil && (*t.Files == 0 || float64(*t.Files)*folders > MaxFiles):
		return at("files").Errorf("files must come to between 1 and %d, over all of a table's folders", MaxFiles)
	case t.FileSize != nil && *t.FileSize < minPartBytes:
		return at("file_size").Errorf("file_size must be 4k or more, such as 128m")
	case t.RowGroupSize != nil && *t.RowGroupSize < minPartBytes:
		return at("row_group_size").Errorf("row_group_size must be 4k or more, such as 128m")
	}
	return nil
}

// Span is the rows from First up to End.
type Span struct{ First, End int64 }

// Rows is their number.
func (s Span) Rows() int64 { return s.End - s.First }

// Part returns the i-th of n even parts of s.
func (s Span) Part(i, n int64) Span {
	size, extra := s.Rows()/n, s.Rows()%n
	return Span{s.First + i*size + min(i, extra), s.First + (i+1)*size + min(i+1, extra)}
}
