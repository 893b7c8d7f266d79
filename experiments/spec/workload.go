package spec

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"skewlab/internal/input"
	"skewlab/internal/sqltext"
)

// What SQL and arguments may refer to, and only a launch fills in.
const (
	OutputReference  = "${output}"
	HotKeysReference = "${hot_keys}"
)

// Workload says what each trial executes.
type Workload struct {
	Node   *input.Node `yaml:"-"`
	Kind   string      `yaml:"kind,required" enum:"join,aggregate,top_n,window,sql,app"`
	Writes string      `yaml:"writes" enum:"refuse,discard,redirect,allow"`

	Left     string      `yaml:"left"`
	Right    string      `yaml:"right"`
	Key      []string    `yaml:"key"`
	RightKey []string    `yaml:"right_key"`
	Type     string      `yaml:"type" enum:"inner,left,right,full,semi,anti"`
	Select   []string    `yaml:"select"`
	MaxRows  input.Count `yaml:"max_rows"`

	Table   string      `yaml:"table"`
	Compute []string    `yaml:"compute"`
	OrderBy []string    `yaml:"order_by"`
	N       input.Count `yaml:"n"`

	SQL  *input.Node `yaml:"sql"`
	File *input.Node `yaml:"file"`
	At   input.Count `yaml:"at"` // the line of the join or aggregate to cure

	Class    string        `yaml:"class"`
	Args     []string      `yaml:"args"`
	Jars     []*input.Node `yaml:"jars"`
	PyFiles  []*input.Node `yaml:"py_files"`
	Files    []*input.Node `yaml:"files"`
	Packages []string      `yaml:"packages"`
}

// Kind lists the keys that a kind of workload needs, and those that it may have.
type Kind struct{ Needs, Takes []string }

// Keys lists all of them.
func (k Kind) Keys() []string {
	return slices.Concat([]string{"kind", "writes"}, k.Needs, k.Takes, []string{"jars", "packages"})
}

// Kinds holds the kinds of workload.
var Kinds = map[string]Kind{
	"join":      {[]string{"left", "right", "key"}, []string{"right_key", "type", "select", "max_rows"}},
	"aggregate": {[]string{"table", "key", "compute"}, nil},
	"top_n":     {[]string{"table", "key", "order_by"}, []string{"n"}},
	"window":    {[]string{"table", "key", "compute"}, []string{"order_by"}},
	"sql":       {nil, []string{"sql", "file", "table", "key", "at"}},
	"app":       {[]string{"file"}, []string{"class", "args", "py_files", "files", "table", "key"}},
}

func (w *Workload) check() error {
	kind := Kinds[w.Kind]
	allowed := kind.Keys()
	for _, item := range w.Node.Items {
		if !slices.Contains(allowed, item.Key) {
			return item.Errorf("a workload of kind %s has no %q; its keys are %s", w.Kind, item.Key,
				strings.Join(allowed, ", "))
		}
	}
	for _, key := range kind.Needs {
		if item := w.Node.Get(key); item == nil || (item.Kind == input.List && len(item.Items) == 0) {
			return w.Node.At(key).Errorf("a workload of kind %s needs %q", w.Kind, key)
		}
	}
	for _, key := range []string{"select", "compute"} {
		for _, item := range entries(w.Node.Get(key)) {
			if !sqltext.Balanced(item.Text) {
				return item.Errorf("%q is cut short; inside [...], put quotes around an expression that holds a comma",
					item.Text)
			}
		}
	}
	for _, file := range w.files() {
		if err := file.Decode(new(string)); err != nil {
			return err
		}
	}
	switch {
	case w.Node.Get("n") != nil && (w.N < 1 || w.N > 1e9):
		return w.Node.At("n").Errorf("n must be from 1 to 1B")
	case w.Kind != "join" && (w.Table == "") != (len(w.Key) == 0):
		return w.Node.Errorf("`table` and `key` go together; give both, or neither")
	case w.IsApp():
		return w.checkApp()
	case w.File != nil && w.SQL != nil:
		return w.File.Errorf("a sql workload takes either `sql` or `file`")
	case w.File != nil:
		w.SQL, w.File = w.File, nil
		return inlineSQL(w.Node)
	}
	return nil
}

// KeysOf returns the keys by which the workload gathers a table's rows.
func (w *Workload) KeysOf(table string) [][]string {
	keys := [][]string{}
	if strings.EqualFold(table, w.Left) || strings.EqualFold(table, w.Table) {
		keys = append(keys, w.Key)
	}
	if strings.EqualFold(table, w.Right) && w.RightKey != nil {
		keys = append(keys, w.RightKey)
	} else if strings.EqualFold(table, w.Right) && len(keys) == 0 {
		keys = append(keys, w.Key)
	}
	return keys
}

// IsApp reports whether a trial is a launch of the user's own application.
func (w *Workload) IsApp() bool { return w.Kind == "app" }

func (w *Workload) files() []*input.Node {
	if !w.IsApp() {
		return w.Jars
	}
	return slices.Concat([]*input.Node{w.File}, w.Jars, w.PyFiles, w.Files)
}

func (w *Workload) checkApp() error {
	if w.Writes == "discard" {
		return w.Node.At("writes").Errorf("an application's writes cannot be discarded; " +
			"have it write to ${output}, or set `writes: allow`")
	}
	if w.Writes != "allow" && !w.Redirects() && !strings.Contains(strings.Join(w.Args, " "), OutputReference) {
		return w.Node.At("args").Errorf("skewlab cannot tell where this application writes, and runs it many times. " +
			"Give it ${output} among its `args` as the place to write, or set under `workload` either " +
			"`writes: redirect`, which sends a PySpark script's writes to scratch, or `writes: allow`")
	}
	return w.CheckProgram(w.File)
}

// Redirects reports whether each write goes to scratch.
func (w *Workload) Redirects() bool { return w.Writes == "redirect" }

// CheckProgram refuses a file that cannot run as this application.
func (w *Workload) CheckProgram(file *input.Node) error {
	switch ending := filepath.Ext(file.Text); {
	case !slices.Contains([]string{".jar", ".py", ".java"}, ending):
		return file.Errorf("an application is a .jar, a .py or a single .java file, not %q", file.Text)
	case w.Redirects() && (ending != ".py" || uriScheme.MatchString(file.Text)):
		return file.Errorf("only the writes of a PySpark script on this machine can be redirected; " +
			"give this application ${output} to write to, or allow its writes")
	}
	return nil
}

// LocateFiles finds a workload's jars and an application's files, which a plan does not need, and returns a fingerprint of the local ones.
// It takes in the values of the variable `file`.
func (e *Experiment) LocateFiles() (string, error) {
	if len(e.Workload.files()) == 0 {
		return "", nil
	}
	hash := sha256.New()
	for _, name := range append(e.Workload.files(), e.programs()...) {
		if err := locate(name); err != nil {
			return "", err
		}
		if file, err := os.Open(name.Text); err == nil { // else it is remote
			_, _ = io.Copy(hash, file) // a folder adds nothing
			file.Close()
		}
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:8]), nil
}
