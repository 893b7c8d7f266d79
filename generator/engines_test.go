package generator

import (
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"testing"
)

// readWithEngines fails if DuckDB, PyArrow and the manifest disagree. It returns PyArrow's name for each type.
func readWithEngines(t *testing.T, spec string) map[string]string {
	t.Helper()
	if testing.Short() {
		t.Skip("needs Python with duckdb and pyarrow")
	}
	w := generate(t, spec)
	cmd := exec.CommandContext(t.Context(), cmp.Or(os.Getenv("SKEWLAB_TEST_PYTHON"), "python3"), "testdata/read.py", w.dir)
	cmd.Stderr = t.Output()
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v; SKEWLAB_TEST_PYTHON names a Python that has scripts/requirements-test.txt", err)
	}
	var got map[string]string
	must(0, json.Unmarshal(out, &got))
	return got
}

func TestDuckDBAndPyArrowReadEveryType(t *testing.T) {
	got := readWithEngines(t, string(must(os.ReadFile("testdata/types.yaml"))))
	want := map[string]string{
		"boolean": "bool", "int32": "int32", "int64": "int64", "float": "float", "double": "double", "string": "string",
		"date": "date32[day]", "timestamp": "timestamp[us, tz=UTC]", "decimal(7,2)": "decimal128(7, 2)",
		"decimal(18,4)": "decimal128(18, 4)", "decimal(38,18)": "decimal128(38, 18)", "decimal(20,0)": "decimal128(20, 0)",
	}
	if !maps.Equal(got, want) {
		t.Errorf("PyArrow sees the types %v", got)
	}
}

// skewlab writes such pages itself, so the zstd library that Spark also uses must read them.
func TestDuckDBAndPyArrowReadZstdPagesOfWords(t *testing.T) {
	types := readWithEngines(t, `
codec: zstd
tables:
  t:
    rows: 50k
    files: 1
    columns:
      id: {type: int64, sequence: 0}
      key: {type: int64, keys: 1M, nulls: 10%, hot: [{key: 0, share: 40%}]}
      large: {type: int64, min: 0, max: 100B}
`)
	if types["int64"] != "int64" {
		t.Errorf("PyArrow sees the types %v", types)
	}
}
