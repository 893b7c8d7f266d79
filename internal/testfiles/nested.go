package testfiles

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

var (
	leaves = []string{
		"type: boolean", "type: tinyint, min: -128, max: 127", "type: smallint, keys: 300, zipf: 1.1",
		"type: int32, keys: 1M, hot: {key: -1, share: 30%}", "type: int64, sequence: 0, rows_per_key: 2.5",
		"type: int64, references: t.id, unmatched: 5%", "type: float, min: -1, max: 1", "type: double, values: {0.5: 70%, -2: 30%}",
		"type: 'decimal(7,2)', min: -999.99, max: 999.99", "type: 'decimal(30,8)', min: -1M, max: 1M",
		"type: string, values: [ios, web, '']", `type: string, keys: 1M, pattern: 'SKU-\d{3}[a-fé]{2,4}'`, "type: string, bytes: 40",
		"type: binary, bytes: 5", "type: date, keys: 20k", "type: timestamp, min: 2000-01-01, max: 2030-01-01",
		"type: timestamp_ntz, min: 2000-01-01, max: 2030-01-01",
	}
	mapKeys = []string{"type: string, values: [a, b, c, d]", "type: int32, keys: 5", "type: int64, sequence: 0", "type: binary, bytes: 12"}
	lengths = []string{"1", "2", "{min: 0, max: 3}", "{keys: 4, zipf: 1.5}", "{values: {0: 80%, 4: 20%}}"}
	nulls   = []string{"", "", ", nulls: 10%", ", nulls: 60%", ", nulls: 5%, clustered: true"}
)

// NestedDataset returns a dataset file with one table, t. Beside id, it has so many columns of random nested types,
// and one in which a few arrays are longer than a page.
func NestedDataset(seed uint64, rows, columns int) string {
	r := rand.New(rand.NewPCG(seed, 17))
	text := fmt.Sprintf(`seed: %d
tables:
  t:
    rows: %d
    files: 3
    parts: {few: {share: 10%%, columns: {long: {length: 1, nulls: 50%%}}}, rest: {}}
    columns:
      id: {type: int64, sequence: 0}
      long: {type: array, length: {min: 0, max: 2, hot: {key: 70k, rows: 2}}, element: {type: int32, keys: 1M, nulls: 1%%}}
`, seed, rows)
	for i := range columns {
		text += fmt.Sprintf("      c%d: %s\n", i, randomColumn(r, i%5))
	}
	return text
}

func randomColumn(r *rand.Rand, depth int) string {
	pick := func(choices []string) string { return choices[r.IntN(len(choices))] }
	var column string
	switch kind := r.IntN(3); {
	case depth == 0:
		column = pick(leaves)
	case kind == 0:
		fields := []string{"'a `b.c': " + randomColumn(r, depth-1)}
		for i := range r.IntN(3) {
			fields = append(fields, fmt.Sprintf("f%d: %s", i, randomColumn(r, r.IntN(depth))))
		}
		column = "type: struct, fields: {" + strings.Join(fields, ", ") + "}"
	case kind == 1:
		column = fmt.Sprintf("type: array, length: %s, element: %s", pick(lengths), randomColumn(r, depth-1))
	default:
		column = fmt.Sprintf("type: map, length: %s, key: {%s}, value: %s", pick(lengths), pick(mapKeys), randomColumn(r, depth-1))
	}
	return "{" + column + pick(nulls) + "}"
}
