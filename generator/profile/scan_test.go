package profile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"skewlab/internal/input"
)

func save(t *testing.T, path string, data []byte) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, data, 0o600)); err != nil {
		t.Fatal(err)
	}
	return path
}

func encode[T any](t *testing.T, rows []T, options ...parquet.WriterOption) []byte {
	t.Helper()
	var file bytes.Buffer
	if err := parquet.Write(&file, rows, options...); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func TestHiveFoldersWithDifferingSchemas(t *testing.T) {
	type narrow struct {
		ID    int32 `parquet:"id"`
		Mixed int32
	}
	type wide struct {
		Extra string
		ID    int64
		Mixed string
		Tags  []string
	}
	dir := t.TempDir()
	save(t, dir+"/city=a%2Fb%3Dc%/day=01/000000_0", encode(t, []narrow{{ID: -5}, {ID: -5}, {ID: 1}}))
	save(t, dir+"/city=__HIVE_DEFAULT_PARTITION__/day=1/part.parquet",
		encode(t, []wide{{ID: -5, Extra: "four"}, {ID: 2, Extra: "four"}}))
	save(t, dir+"/city=none/day=2/no-rows.parquet", encode(t, []narrow{}))
	save(t, dir+"/city=none/day=2/000001_0", nil)
	for _, litter := range []string{"_SUCCESS", ".part.crc", "_temporary/0/x.parquet", "_common_metadata"} {
		save(t, dir+"/"+litter, []byte("litter"))
	}
	s := must(Scan(t.Context(), []string{dir, dir}, []string{"id, city", "day"}, nil))
	got := map[string]Column{}
	for _, c := range s.Columns {
		got[strings.ToLower(c.Name)] = c
	}
	id, city, day, extra := got["id"], got["city"], got["day"], got["extra"]
	if s.Rows != 5 || id.Type != "bigint" || id.Top[0] != (Frequent{"-5", 3}) || id.Distinct != 3 ||
		city.Nulls != 2 || !slices.Equal(city.Top, []Frequent{{"a/b=c%", 3}}) ||
		day.Type != "int" || !slices.Equal(day.Top, []Frequent{{"1", 5}}) || extra.Nulls != 3 || extra.Width != 4 {
		t.Errorf("%+v", s)
	}
	text := describe(t, s, Options{}).Dataset
	if !strings.Contains(text, "Tags: {type: array, length: 0, nulls: 60%, element:") ||
		!strings.Contains(text, "int in some files and string in others") || strings.Contains(text, "a/b") {
		t.Error(text)
	}
	for key, want := range map[string]string{
		"tags": "its type is array", "mixed": "in some files", "citty": `did you mean "city"`, "id+ID": "twice",
		"id+day,id+city": "one composite key",
	} {
		_, err := Scan(t.Context(), []string{dir}, []string{key}, nil)
		if _, refused := errors.AsType[*input.Error](err); !refused || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", key, err)
		}
	}
}

func TestWhatNeedsSparkIsToldApart(t *testing.T) {
	t.Chdir(t.TempDir())
	data := encode(t, []struct{ K int64 }{{1}})
	for _, path := range []string{
		"d/p=1/a.parquet", "d/_delta_log/0.json", "i/data/a.parquet", "i/metadata/v1.metadata.json", "h/a.parquet",
		"h/.hoodie/x",
	} {
		save(t, path, data)
	}
	save(t, "o/000000_0", []byte("ORC and more"))
	save(t, "rows.csv", []byte("k\n1\n"))
	save(t, "empty/_SUCCESS", nil)
	for source, want := range map[string]string{
		"d": "delta", "d/p=1": "", "i": "", "i/data": "", "h": "", "o": "orc", "s3a://bucket/t": "uri", "db.orders": "table",
		"rows.csv": "", "empty": "", "no/such": "", "missing.parquet": "",
	} {
		_, err := Scan(t.Context(), []string{source}, []string{"k"}, nil)
		var format string
		if other, ok := errors.AsType[*NotLocalParquetError](err); ok {
			format = other.Format
		}
		if _, refused := errors.AsType[*input.Error](err); !refused || format != want {
			t.Errorf("%s: format %q, %v", source, format, err)
		}
	}
}

func TestDamageIsAnError(t *testing.T) {
	const smallTable = "tables: {t: {rows: 300, columns: {" +
		"k: {type: string, keys: 9, nulls: 10%}, n: {type: int64, sequence: 0}}}}"
	type row struct {
		K string `parquet:"k,dict,optional"`
		N int64  `parquet:"n,delta"`
		S string
	}
	random := rand.New(rand.NewPCG(1, 2))
	var rows []row
	for i := range 300 {
		rows = append(rows, row{strings.Repeat("x", random.IntN(9)), int64(i * i), strings.Repeat("y", random.IntN(5))})
	}
	whole := [][]byte{
		encode(t, rows, parquet.Compression(&parquet.Lz4Raw)),
		must(os.ReadFile(must(filepath.Glob(generate(t, smallTable) + "/*.parquet"))[0])),
	}
	path := t.TempDir() + "/f.parquet"
	for i := range 300 {
		data := slices.Clone(whole[i%2])
		cut := i%10 == 0
		if at := random.IntN(len(data)); cut {
			data = data[:at]
		} else {
			copy(data[at:], bytes.Repeat([]byte{byte(random.Uint32())}, 1+random.IntN(5)))
		}
		s, err := Scan(t.Context(), []string{save(t, path, data)}, []string{"k", "n"}, nil)
		if _, refused := errors.AsType[*input.Error](err); !refused && (err != nil || cut || s.Rows != 300) {
			t.Errorf("damage %d: %v, %+v", i, err, s)
		}
	}
}

// The script writes each file's expected summary from the values that it put in.
func TestFilesOfPyArrowAndDuckDB(t *testing.T) {
	if testing.Short() {
		t.Skip("needs Python with pyarrow and duckdb")
	}
	dir := t.TempDir()
	script := exec.CommandContext(t.Context(), cmp.Or(os.Getenv("SKEWLAB_TEST_PYTHON"), "python3"), "testdata/writers.py", dir)
	if out, err := script.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	var expected map[string]Summary
	if err := json.Unmarshal(must(os.ReadFile(dir+"/expected.json")), &expected); err != nil || len(expected) < 10 {
		t.Fatal(err, len(expected))
	}
	for name, want := range expected {
		t.Run(name, func(t *testing.T) {
			var keys []string
			for _, c := range want.Columns {
				keys = append(keys, c.Name)
			}
			all, one := scan(t, dir+"/"+name, keys...), scan(t, dir+"/"+name, keys[0])
			for _, w := range want.Columns {
				at := slices.IndexFunc(all.Columns, func(c Column) bool { return c.Name == w.Name })
				c, sampled := all.Columns[at], one.Columns[at]
				if all.Rows != want.Rows || c.Type != w.Type || c.Nulls != w.Nulls || c.Distinct != w.Distinct ||
					!slices.Equal(c.Top[:len(w.Top)], w.Top) {
					c.Top = c.Top[:len(w.Top)]
					t.Errorf("got %+v, want %+v", c, w)
				}
				if sampled.Nulls != w.Nulls || math.Abs(float64(sampled.Distinct)/float64(w.Distinct)-1) > 0.25 ||
					math.Abs(sampled.Width-c.Width) > 0.5 {
					t.Errorf("sampled %+v, want %+v", sampled, w)
				}
			}
			for _, opts := range []Options{{}, {RealValues: true}} {
				generate(t, describe(t, all, opts).Dataset)
				generate(t, describe(t, one, opts).Dataset)
			}
		})
	}
}
