package dataset

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"skewlab/generator/draw"
)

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
		folders *= float64(c.domain.free()) + float64(len(c.Hot)) + float64(min(c.NullCount, 1))
		longest := max(len(NullFolder), len(escapeFolder(c.domain.prefix))+20)
		for _, h := range c.Hot {
			longest = max(longest, len(escapeFolder(h.Key)))
		}
		switch {
		case slices.Contains(t.PartitionBy[:i], name):
			return 0, node.Errorf("%s is listed twice; keep one", name)
		case i == len(t.Columns)-1:
			return 0, node.Errorf("partition_by leaves no column for the files; add another")
		case !slices.Contains([]string{Boolean, Int32, Int64, String, Date}, c.Type) || c.domain.kind != numbered:
			return 0, node.Errorf("%s cannot name folders; partition by a date, an integer, "+
				"a boolean or a string of keys", name)
		case slices.Contains(t.combinedColumns(), name):
			return 0, node.Errorf("%s cannot be in both partition_by and a hot combination; remove it from one", name)
		case strings.HasPrefix(name, "."):
			return 0, node.Errorf("Spark skips folders that start with a dot; rename %s", name)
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
	left := s.apportion()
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
		var total, sum float64
		for code := first; code < end; code++ {
			total += s.drawnRows(code)
		}
		var given int64
		for code := first; code < end; code++ {
			upTo := given
			sum += s.drawnRows(code)
			if rows > 0 {
				upTo = int64(math.Round(sum / total * float64(rows)))
			}
			counts, given = append(counts, upTo-given), upTo
		}
	}
	matched := s.Draws.Free - s.Draws.Spare
	spread(0, matched, s.TailCount)
	spread(matched, s.Draws.Free, s.UnmatchedCount)
	return append(counts, s.Draws.Exact...)
}
