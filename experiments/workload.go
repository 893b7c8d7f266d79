package experiments

import (
	"regexp"
	"slices"
	"strings"

	"skewlab/input"
)

// Workload says what each trial executes.
type Workload struct {
	Node   *input.Node `yaml:"-"`
	Kind   string      `yaml:"kind,required" enum:"join,aggregate,top_n,window,sql,app"`
	Writes string      `yaml:"writes" enum:"refuse,discard,allow"`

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
func (k Kind) Keys() []string { return slices.Concat([]string{"kind", "writes"}, k.Needs, k.Takes) }

// Kinds holds the kinds of workload.
var Kinds = map[string]Kind{
	"join":      {[]string{"left", "right", "key"}, []string{"right_key", "type", "select", "max_rows"}},
	"aggregate": {[]string{"table", "key", "compute"}, nil},
	"top_n":     {[]string{"table", "key", "order_by"}, []string{"n"}},
	"window":    {[]string{"table", "key", "compute"}, []string{"order_by"}},
	"sql":       {nil, []string{"sql", "file", "table", "key"}},
	"app":       {[]string{"file"}, []string{"class", "args", "jars", "py_files", "files", "packages", "table", "key"}},
}

func (w *Workload) check() error {
	kind := Kinds[w.Kind]
	allowed := kind.Keys()
	for _, item := range w.Node.Items {
		if !slices.Contains(allowed, item.Key) {
			return item.Errorf("a workload of kind %s has no %q; its keys are %s", w.Kind, item.Key, strings.Join(allowed, ", "))
		}
	}
	for _, key := range kind.Needs {
		if item := w.Node.Get(key); item == nil || (item.Kind == input.List && len(item.Items) == 0) {
			return w.Node.At(key).Errorf("a workload of kind %s needs %q", w.Kind, key)
		}
	}
	for _, key := range []string{"select", "compute"} {
		for _, item := range entries(w.Node.Get(key)) {
			if !balanced(item.Text) {
				return item.Errorf("%q is cut short; inside [...], put quotes around an expression that holds a comma", item.Text)
			}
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

// keysOf returns the keys by which the workload gathers a table's rows.
func (w *Workload) keysOf(table string) [][]string {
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

// keyed finds `table` and its `key`. The key is nil until Spark has read the table.
func (w *Workload) keyed(tables []Table) (table Table, key []Column, err error) {
	if table, err = findTable(tables, w.Table, w.Node.At("table")); err == nil && table.Columns != nil {
		key, err = table.find(w.Key, w.Node.At("key"))
	}
	return table, key, err
}

// write gives an arm its statements, or its application's arguments.
func (b *builder) write(arm *Arm) (err error) {
	w, v := &b.Workload, arm.values
	if w.Table != "" {
		if _, _, err := w.keyed(arm.Tables); err != nil {
			return err
		}
	}
	if w.IsApp() {
		return b.writeArguments(arm)
	}
	if setup := v.nodes["setup"]; setup != nil && strings.TrimSpace(setup.Text) != "" {
		if arm.Statements, err = b.script(setup, arm); err != nil {
			return err
		}
		for i := range arm.Statements {
			arm.Statements[i].Untimed = true
		}
	}
	var timed []Statement
	switch {
	case v.nodes["query"] != nil:
		timed, err = b.script(v.nodes["query"], arm)
	case w.SQL != nil:
		timed, err = b.script(w.SQL, arm)
	case w.Kind == "sql":
		err = w.Node.Errorf("a sql workload needs its SQL: give `query` under `baseline`, or `sql` or `file` here")
	default:
		timed, err = b.builtIn(arm)
	}
	arm.Statements = append(arm.Statements, timed...)
	return err
}

var columnCall = regexp.MustCompile(`(?i)^\w+\((distinct )?(\*|\w+)\)( as \w+)?$`)

// builtIn writes the SQL of the other kinds, once for Spark and once, without the user's keys, for reports.
func (b *builder) builtIn(arm *Arm) ([]Statement, error) {
	w := &b.Workload
	own, ownAt := slices.Concat(w.Select, w.Compute), w.Node.Get("select")
	arm.usesSalt = true
	if w.Compute != nil {
		ownAt = w.Node.Get("compute")
	}
	c, err := cureOf(arm.values)
	for i := 0; i < len(own) && err == nil; i++ {
		own[i], err = b.fill(withPlainSpaces(own[i]), ownAt, arm)
	}
	if arm.unread = slices.ContainsFunc(arm.Tables, func(t Table) bool { return t.Columns == nil }); arm.unread || err != nil {
		return nil, err
	}
	write := func(tables []Table) (string, error) {
		if w.Kind != "join" {
			return w.groupedSQL(tables, own, c)
		}
		j, err := w.join(tables, own)
		if err == nil && !tables[0].masked {
			arm.OutputRows, err = j.outputRows(w, b.joins)
		}
		if err != nil {
			return "", err
		}
		return j.sql(c)
	}
	s := Statement{Query: true}
	if s.SQL, err = write(arm.Tables); err != nil {
		return nil, err
	}
	b.note(c.notes...)
	if b.Tables != nil {
		masked := slices.Clone(arm.Tables)
		for i := range masked {
			masked[i].masked = true
		}
		s.shown, err = write(masked)
	}
	// An aggregate of plain columns is checked here; other expressions only by Spark, and they may be random.
	ofColumns := w.Kind == "aggregate" && !slices.ContainsFunc(own, func(call string) bool { return !columnCall.MatchString(call) })
	if arm.Repeatable = ownAt == nil || ofColumns; !arm.Repeatable {
		s.at = ownAt
	}
	return []Statement{s}, err
}
