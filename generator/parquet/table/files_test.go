package table

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"skewlab/internal/input"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestTheFilesAreThoseThatSparkReads(t *testing.T) {
	// Words are separated by spaces. In a layout, BATCH<A,B is a streaming log's file that lists A and B.
	for _, c := range []struct{ layout, source, files, refusal string }{
		{"a backup/a", "", "a", ""},
		{"a backup/a", "*", "a backup/a", ""},
		{"backup/a", "", "", "DIR/*"},
		{"stray p=1/a p=2/union_1/a", "", "p=1/a p=2/union_1/a", ""},
		{"stray inner/p=1/a", "", "", "not partitions of one table"},
		{"inner/p=1/a", "", "inner/p=1/a", ""},
		{"p=1/a backup/a", "", "", "not partitions of one table"},
		{"p=1/a backup/p=1/a", "", "", "not partitions of one table"},
		{"p=1/a p=1/q=1/a", "", "", "not partitions of one table"},
		{"a orphan 0<a .1.tmp<orphan", "", "a", ""},
		{"a orphan 0<a", "*", "a orphan", ""},
		{"expired a b c orphan 8<expired 9.compact<a 19.compact<a,b 20< 21<c", "", "a b c", ""},
		{"p=%2F/a p=2/orphan 0<p=%2F/a", "", "p=%2F/a", ""},
		{"a b 0<a 2<b", "", "", "lacks batch 1"},
		{"a 0<a,gone", "", "", "no such file"},
		{"a 0<../a", "", "", "not in that folder"},
		{"a b _delta_log/0.json", "*", "", "delta table"},
		{"a b _delta_log/0.json", "a", "a", ""},
		{"a old/a old/_delta_log/0.json", "", "", "delta table"},
		{"data/0101/a metadata/v1.metadata.json", "data/0101", "", "iceberg table"},
		{"p=1/bucket-0/a snapshot/LATEST schema/schema-0", "p=1", "", "paimon table"},
		{"p=1/base_0000002/a p=1/delta_0000001_0000001_0000/a", "", "", "transactional Hive table"},
		{"ducklake-1.parquet", "", "", "ducklake table"},
	} {
		dir := must(filepath.EvalSymlinks(t.TempDir()))
		for word := range strings.FieldsSeq(c.layout) {
			name, listed, isBatch := strings.Cut(word, "<")
			lines := []string{"v1"}
			for file := range strings.FieldsSeq(strings.ReplaceAll(listed, ",", " ")) {
				uri := url.URL{Scheme: "file", Path: filepath.Join(dir, file)}
				lines = append(lines, fmt.Sprintf(`{"path":%q,"isDir":false,"action":"add"}`, uri.String()))
			}
			if isBatch {
				name = filepath.Join(sinkLog, name)
			}
			path, text := filepath.Join(dir, name), []byte(strings.Join(lines, "\n"))
			if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, text, 0o600)); err != nil {
				t.Fatal(err)
			}
		}
		files, err := List([]string{filepath.Join(dir, c.source)})
		var names []string
		for _, f := range files {
			names = append(names, must(filepath.Rel(dir, f.path)))
		}
		_, refused := errors.AsType[*input.Error](err)
		_, toSpark := errors.AsType[*NotLocalParquetError](err)
		if strings.Join(names, " ") != c.files || toSpark || refused != (c.refusal != "") ||
			refused && !strings.Contains(err.Error(), c.refusal) {
			t.Errorf("%q of %s: %v, %v", c.source, c.layout, names, err)
		}
	}
}
