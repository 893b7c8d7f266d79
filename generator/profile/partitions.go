package profile

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"skewlab/generator/dataset"
)

// partitionType is the narrowest type that holds every value, as Spark infers it, with a function
// that spells each value of that type in one way.
func partitionType(values []string) (string, func(string) (string, error)) {
	integer := func(bits int) func(string) (string, error) {
		return func(text string) (string, error) {
			n, err := strconv.ParseInt(text, 10, bits)
			return strconv.FormatInt(n, 10), err
		}
	}
	moment := func(layout string) func(string) (string, error) {
		return func(text string) (string, error) {
			t, err := time.Parse(layout, text)
			return t.Format(layout), err
		}
	}
	double := func(text string) (string, error) {
		f, err := strconv.ParseFloat(text, 64)
		if err == nil && (!strings.Contains(text, ".") && len(text) > 15 || strings.ContainsAny(text, "_xXnN")) {
			err = strconv.ErrSyntax // a double would merge long whole numbers
		}
		return strconv.FormatFloat(f, 'g', -1, 64), err
	}
	for _, t := range []struct {
		name  string
		spell func(string) (string, error)
	}{
		{"int", integer(32)}, {"bigint", integer(64)}, {"double", double},
		{"date", moment(time.DateOnly)}, {"timestamp", moment(time.DateTime + ".999999")},
	} {
		misfits := func(v string) bool { _, err := t.spell(v); return err != nil }
		if len(values) > 0 && !slices.ContainsFunc(values, misfits) {
			return t.name, t.spell
		}
	}
	return "string", func(text string) (string, error) { return text, nil }
}

// summarizePartition fills in a column from the rows under each of its folders.
func summarizePartition(column *Column, folders map[string]int64) {
	column.Partition = true
	column.Nulls += folders[dataset.NullFolder]
	delete(folders, dataset.NullFolder)
	var spell func(string) (string, error)
	column.Type, spell = partitionType(slices.Collect(maps.Keys(folders)))
	rows := map[string]int64{}
	var size, present int64
	for folder, n := range folders {
		value, _ := spell(folder)
		rows[value] += n
		size, present = size+n*int64(len(value)), present+n
	}
	column.Distinct = int64(len(rows))
	if column.Type == "string" && present > 0 {
		column.Width = float64(size) / float64(present)
	}
	if column.Key {
		for value, n := range rows {
			column.Top = append(column.Top, Frequent{value, n})
		}
		column.Top = ranked(column.Top)
	}
}
