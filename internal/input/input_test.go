package input

import (
	"encoding"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"
)

func TestUnits(t *testing.T) {
	for _, c := range []struct {
		text string
		want any
	}{
		{"1.1M", Count(1_100_000)}, {"1_000", Count(1000)}, {"1.1250M", Count(1_125_000)}, {"0.125k", Count(125)},
		{"12.500%", Share(0.125)},
		{"2B", Count(2e9)}, {"1e6", Count(1e6)}, {"20 k", Count(20_000)},
		{"14G", Size(14 << 30)}, {"14g", Size(14 << 30)}, {"32b", Size(32)}, {"128 MB", Size(128 << 20)},
		{"40 %", Share(0.4)}, {"0.4", Share(0.4)}, {"100%", Share(1)}, {"3m 30s", Duration(210 * time.Second)},
	} {
		got := reflect.New(reflect.TypeOf(c.want))
		err := got.Interface().(encoding.TextUnmarshaler).UnmarshalText([]byte(c.text))
		if err != nil || got.Elem().Interface() != c.want {
			t.Errorf("%q: got %v, %v; want %v", c.text, got.Elem(), err, c.want)
		}
	}
	for text, into := range map[string]encoding.TextUnmarshaler{
		"1.024m": new(Size), "1.000.000": new(Count), "1,000": new(Count), "1.5": new(Count), "-1": new(Count),
		"1e30": new(Count), "40": new(Share), "0,4": new(Share), "90": new(Duration),
	} {
		if into.UnmarshalText([]byte(text)) == nil {
			t.Errorf("%q passed as %T", text, into)
		}
	}
}

type sample struct {
	Rows  Count    `yaml:"rows,required"`
	Key   string   `yaml:"key"`
	Check bool     `yaml:"check"`
	Mode  string   `yaml:"mode" enum:"warm,cold"`
	Keys  []string `yaml:"keys"`
}

func load(t *testing.T, text string) (s sample, err error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "f.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	node, err := ReadYAML(path)
	if err == nil {
		err = node.Decode(&s)
	}
	return s, err
}

func TestSpellingsAgree(t *testing.T) {
	want := sample{Rows: 8, Key: "007", Check: true, Mode: "cold", Keys: []string{"no"}}
	clean := "rows: 8\nkey: 007\ncheck: true\nmode: cold\nkeys: [no]\n"
	for _, text := range []string{
		clean, "\ufeff" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), "---\n" + clean + "...\n",
		"rows: \"8\"\nkey: '007'\ncheck: on\nmode: Cold\nkeys: no\n",
		"<<: {rows: 9, key: &k 007}\nrows: 8\ncheck: yes\nmode: cold\nkeys: [no]\n",
	} {
		if got, err := load(t, text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %+v, %v", text, got, err)
		}
	}
}

func TestRefusalsNameTheLine(t *testing.T) {
	for text, want := range map[string]string{
		"key: a\nrow: 8":             `f.yaml:2: unknown key "row"; did you mean "rows"?`,
		"rows: [8]":                  "f.yaml:1: rows takes a single value",
		"rows: 8\nmode: cool":        `f.yaml:2: mode: unknown value "cool"; did you mean "cold"?`,
		"key: a":                     `needs the key "rows"`,
		"rows: 8\nrows: 9":           "f.yaml:2: not valid YAML",
		"rows: 8\nkey:":              "f.yaml:2: key has no value",
		"keys:\n\t- a":               "indent with spaces",
		"rows: 8\n---\nkey: a":       "a second YAML document",
		"keys: &a [*a]":              "names no earlier anchor",
		"# nothing\n":                "is empty",
		"rows: 100.000":              "ambiguous, since its separator may mark thousands or decimals; write 100_000 or 100",
		"rows: 1,500k":               "write 1_500k or 1.5k",
		"rows: 1.125M":               "write 1_125M or 1.1250M",
		"{rows: 100,500}":            "YAML cuts 100,500 at its comma",
		"{share: 12,5%}":             "YAML cuts 12,5% at its comma",
		"keys: [100,000]":            "YAML cuts 100,000 at its comma",
		"keys: *":                    "quotes around text that starts with *",
		"keys: *a":                   "names no earlier anchor",
		"key: {{ x }}":               "a key cannot be a list or a map",
		"keys: [a\nrows: 8\n":        "starts on line 1",
		"keys: [${a}]":               "put quotes around text that holds ${...}",
		"rows: 8\nkey：a\nmode: warm": "line 2 has a full-width colon",
		"key: a\u00a0b":              "a no-break space",
		"key: a\nrows: \x01":         "f.yaml:2: not valid YAML",
		"key: \xff":                  "not UTF-8",
	} {
		if _, err := load(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestJSONReadsBack(t *testing.T) {
	node, err := Parse("a", "z: &x [1, 'a\"b', {}]\na: {q: \"l1\\n"+
		"\\tl2 <&> \\\\ 城 \\U0001F600 \\x7f \\N \\L \\uffff \\\\ud83d\\\\ude00\", r: *x, n: }\n")
	if err != nil {
		t.Fatal(err)
	}
	first, _ := json.MarshalIndent(node, "", " ")
	again, err := Parse("b", string(first))
	if err != nil {
		t.Fatal(err)
	}
	if second, _ := json.MarshalIndent(again, "", " "); string(first) != string(second) || again.Keys()[0] != "z" {
		t.Errorf("%s\nbecame\n%s", first, second)
	}
}

func TestValuesInBrackets(t *testing.T) {
	long := strings.Repeat("k", 2000)
	for text, want := range map[string]string{
		"{a.b: [-XX:+UseParallelGC, -Xss4m]}":             `{"a.b":["-XX:+UseParallelGC","-Xss4m"]}`,
		"{a: hdfs://h:1/p?x=1, b: 12:30, c: [x:y]}":       `{"a":"hdfs://h:1/p?x=1","b":"12:30","c":["x:y"]}`,
		"[8,200, 1, 000, -1]":                             `["8","200","1","000","-1"]`,
		"{null: ~, b: 'null', c: !!str 1, d: <<}":         `{"null":null,"b":"null","c":"1","d":"\u003c\u003c"}`,
		"{\n\t\"" + long + "\": \"\\ud83d\\ude00\\/\"\n}": `{"` + long + `":"😀/"}`,
	} {
		node, err := Parse("f", text)
		if got, _ := json.Marshal(node); err != nil || string(got) != want {
			t.Errorf("%.60q: got %.60s, %v", text, got, err)
		}
	}
}
