package dataset

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"skewlab/generator/draw"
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
	var folders, leastFiles float64
	for _, piece := range t.Pieces() {
		n, err := piece.checkPartitions()
		if err != nil {
			return err
		}
		folders, leastFiles = max(folders, n), leastFiles+n
	}
	at := t.Node.At
	switch {
	case leastFiles > MaxFiles:
		return at("partition_by").Errorf("each part has a file in each of its folders, which makes up to %.0f, "+
			"over the limit of %d; use fewer parts or keys", leastFiles, MaxFiles)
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

const (
	maxFolders     = 50_000
	maxFolderBytes = 255
)

// NullFolder is the value by which Hive and Spark name the partition of nulls.
const NullFolder = "__HIVE_DEFAULT_PARTITION__"

// PathRows is the rows that lie in one folder or file.
type PathRows struct {
	Path string
	Span
}

// checkPartitions returns the most folders that the table can have.
func (t *Table) checkPartitions() (float64, error) {
	node := t.Node.At("partition_by")
	folders := 1.0
	for i, name := range t.PartitionBy {
		c, err := t.findColumn(name, node)
		if err != nil {
			return 0, err
		}
		if t.Rows > 0 {
			folders *= float64(c.domain.free()) + float64(len(c.Hot)) + float64(min(c.NullCount, 1))
		}
		longest := max(len(NullFolder), len(escapeFolder(c.domain.prefix))+20)
		if c.Patterned() {
			longest = max(longest, len("%00")*c.LongestString())
		}
		for _, h := range c.Hot {
			longest = max(longest, len(escapeFolder(h.Key)))
		}
		switch {
		case slices.Contains(t.PartitionBy[:i], name):
			return 0, node.Errorf("%s is listed twice; keep one", name)
		case i == len(t.Columns)-1:
			return 0, node.Errorf("partition_by leaves no column for the files; add another")
		case c.Nested() || t.Rows > 0 && !c.namesFolders():
			return 0, node.Errorf("%s cannot name folders; partition by a date, an integer, "+
				"a boolean or a string of keys", name)
		case slices.Contains(t.combinedColumns(), name):
			return 0, node.Errorf("%s cannot be in both partition_by and a hot combination; remove it from one", name)
		case strings.HasPrefix(name, "."):
			return 0, node.Errorf("Spark skips folders that start with a dot; rename %s", name)
		case t.Rows > 0 && c.givesEmptyString():
			return 0, node.Errorf("Spark reads a partition that is empty as null; give %s a pattern that matches no empty string", name)
		case slices.ContainsFunc(c.Hot, func(h Hot) bool { return h.Key == "" || h.Key == NullFolder }):
			return 0, node.Errorf("Spark reads a partition that is empty or %s as null; "+
				"give %s nulls in place of that hot key", NullFolder, name)
		case len(escapeFolder(name))+1+longest > maxFolderBytes:
			return 0, node.Errorf("the folders of %s would have names over %d bytes; shorten its name or keys",
				name, maxFolderBytes)
		case folders > maxFolders:
			return 0, node.Errorf("partition_by makes up to %.0f folders, over the limit of %d; use fewer keys",
				folders, maxFolders)
		}
	}
	return folders, nil
}

func (c *Column) namesFolders() bool {
	return slices.Contains([]string{Boolean, TinyInt, SmallInt, Int32, Int64, String, Date}, c.Type) && c.domain.kind == numbered
}

func (c *Column) givesEmptyString() bool {
	ordinal, ok := c.ordinalOf("", 0)
	return c.Patterned() && ok && ordinal < c.domain.size
}

// escapeFolder escapes the characters that Hive and Spark do.
func escapeFolder(text string) string {
	var out []byte
	for _, b := range []byte(text) {
		if b < ' ' || strings.IndexByte("\"#%'*/:=?\\\x7f{[]^", b) >= 0 {
			out = fmt.Appendf(out, "%%%02X", b)
		} else {
			out = append(out, b)
		}
	}
	return string(out)
}

// split divides each folder among the values of s, and makes s give those rows those values.
// Other columns do not depend on s, so a folder can take consecutive rows, and none is ever moved.
func (s *Source) split(parents []PathRows) []PathRows {
	total := uint64(s.Draws.Rows)
	folder := func(parent string, code uint64) string {
		value := NullFolder
		if code != s.NullCode() {
			value = escapeFolder(s.text(code))
		}
		return parent + "/" + escapeFolder(s.Name) + "=" + value
	}
	if total == 0 {
		return []PathRows{{Path: folder(parents[0].Path, s.NullCode())}}
	}
	var folders []PathRows
	left := s.apportion()
	for _, parent := range parents {
		var before uint64
		first := parent.First
		for code := range left {
			before += uint64(left[code])
			end := parent.First + int64(draw.Quota(before, uint64(parent.Rows()), 0, total))
			if end > first {
				folders = append(folders, PathRows{folder(parent.Path, uint64(code)), Span{first, end}})
				s.Draws.Runs = append(s.Draws.Runs, draw.Run{End: end, Code: uint64(code)})
			}
			left[code] -= end - first
			first = end
		}
		total -= uint64(parent.Rows())
	}
	return folders
}

// apportion gives each code a whole number of rows, as near as can be to what it would draw.
func (s *Source) apportion() []int64 {
	var counts []int64
	spread := func(first, end uint64, rows int64) {
		var weights []float64
		for code := first; code < end; code++ {
			weights = append(weights, s.drawnRows(code))
		}
		counts = append(counts, Divide(rows, weights)...)
	}
	matched := s.Draws.Free - s.Draws.Spare
	spread(0, matched, s.TailCount)
	spread(matched, s.Draws.Free, s.UnmatchedCount)
	return append(counts, s.Draws.Exact...)
}
