package testfiles

import "skewlab/results/checksum"

// Checksum makes up the checksum of a query with one column.
func Checksum(rows, hash int64) checksum.Checksum {
	table := checksum.Table{Name: "query 1", Rows: rows, Columns: []checksum.Column{{Name: "a", Type: "int", Hash: hash}}}
	return checksum.Checksum{Rows: rows, Tables: []checksum.Table{table}}
}
