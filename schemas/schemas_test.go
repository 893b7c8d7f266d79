package schemas

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v4"

	"skewlab/experiments/bundled"
)

var update = flag.Bool("update", false, "write the schemas")

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestPublishedSchemasAreCurrent(t *testing.T) {
	for _, name := range Names {
		path, made := name+".schema.json", must(JSON(name))
		if *update {
			must(0, os.WriteFile(path, made, 0o644))
		}
		if !bytes.Equal(must(os.ReadFile(path)), made) {
			t.Errorf("%s is out of date; run `go generate ./schemas`", path)
		}
	}
}

// validator reads YAML as an editor does, with numbers and booleans typed.
func validator() func(name, text string) error {
	compiler := jsonschema.NewCompiler()
	return func(name, text string) error {
		var typed any
		must(0, yaml.Load([]byte(text), &typed))
		value := must(jsonschema.UnmarshalJSON(bytes.NewReader(must(json.Marshal(typed)))))
		return must(compiler.Compile(name + ".schema.json")).Validate(value)
	}
}

func TestEveryExampleValidates(t *testing.T) {
	validate, files := validator(), map[string]string{}
	for _, bundle := range bundled.All() {
		files[bundle.Name] = bundle.Text
	}
	examples := must(filepath.Glob("../examples/*.yaml"))
	for _, path := range examples {
		files[path] = string(must(os.ReadFile(path)))
	}
	if len(examples) == 0 {
		t.Error("the examples are missing")
	}
	for file, text := range files {
		name := "dataset"
		if strings.Contains(text, "workload:") {
			name = "experiment"
		} else if strings.Contains(text, "master:") {
			name = "cluster"
		}
		if err := validate(name, text); err != nil {
			t.Errorf("%s: %v", file, err)
		}
	}
}

func TestSpellingsPassAndMistakesDoNot(t *testing.T) {
	validate := validator()
	demo := must(bundled.Find(bundled.Demo)).Text + "cluster: {conf: {spark.driver.memory: 2g}}\n"
	for _, c := range []struct {
		old, written string
		valid        bool
	}{
		{"60%", "60 %", true}, {"60%", "0.6", true}, {"200k", "200_000", true}, {"[2, 8, 32]", `"8"`, true},
		{"key: user_id", "key: [user_id]", true}, {"10m", "8h, check: off", true},
		{"type: int64, min", "type: 'decimal(10,2)', min", true},
		{"60%", "60", false}, {"60%", "160%", false}, {"200k", "200kb", false}, {"10m", "210", false}, {"int64", "long", false},
		{"rows: 200k", "row: 200k", false}, {"vary:", "varies:", false}, {"salt: [", "slat: [", false},
		{"salt: 1", "salt: [1, 2]", false},
		{"salt: 1", "strategy: salted", false}, {"kind: join", "kind: joins", false}, {"left: orders, ", "", false},
		{"type: inner", "class: Main", false}, {"      set:", "      settings:", false},
		{"spark.driver.memory", "driver.memory", false},
	} {
		if !strings.Contains(demo, c.old) {
			t.Fatalf("the demo has no %q", c.old)
		}
		if err := validate("experiment", strings.Replace(demo, c.old, c.written, 1)); c.valid != (err == nil) {
			t.Errorf("%q for %q: %v", c.written, c.old, err)
		}
	}
	if validate("cluster", "mater: yarn") == nil || validate("dataset", "seed: 1") == nil {
		t.Error("a misspelt or missing key passed")
	}
}
