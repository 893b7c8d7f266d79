package experiments

import (
	"cmp"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"skewlab/experiments/guard"
	"skewlab/experiments/spec"
	"skewlab/internal/input"
	"skewlab/internal/spelling"
	"skewlab/internal/sqltext"
)

// sqlWriter gives arms their statements, or their application's arguments.
type sqlWriter struct {
	workload   *spec.Workload
	quota      *spec.Quota
	joins      joinEstimates
	usedParams map[string]bool // by any arm so far
	notes      []string        // of the cures so far
}

func (s *sqlWriter) write(arm *Arm) error {
	w, v := s.workload, arm.values
	if w.Table != "" {
		if _, err := keyedTable(w, arm.Tables); err != nil {
			return err
		}
	}
	if w.IsApp() {
		return s.addArguments(arm)
	}
	if file := v.Get(spec.File); file != nil {
		return file.Errorf("file is an application's; for other SQL, vary `query`")
	}
	if strings.TrimSpace(v.Text("setup")) != "" {
		if err := s.addScript(arm, v.Get("setup"), true); err != nil {
			return err
		}
	}
	if query := cmp.Or(v.Get("query"), w.SQL); query != nil {
		arm.source = query
		return s.addScript(arm, query, false)
	}
	if w.Kind == "sql" {
		return w.Node.Errorf("a sql workload needs its SQL: give `query` under `baseline`, or `sql` or `file` here")
	}
	return s.addBuiltIn(arm)
}

func (s *sqlWriter) addArguments(arm *Arm) error {
	for _, variable := range []string{"query", "setup", "strategy", "salt_keys"} {
		if node := arm.values.Get(variable); node != nil {
			return node.Errorf("%s cannot take effect in an application, which runs unchanged; "+
				"pass it a parameter in `args`", variable)
		}
	}
	file := cmp.Or(arm.values.Get(spec.File), s.workload.File)
	if err := s.workload.CheckProgram(file); err != nil {
		return err
	}
	arm.Program, arm.File = file.Text, filepath.Base(file.Text)
	at := s.workload.Node.At("args")
	for _, argument := range s.workload.Args {
		filled, err := s.fill(argument, at, arm)
		if err != nil {
			return err
		}
		if guard.LeavesOutput(filled) && s.workload.Writes != "allow" {
			return at.Errorf("the path in %q leads out of ${output}; name one inside it, such as ${output}/result",
				argument)
		}
		arm.Arguments = append(arm.Arguments, filled)
	}
	return nil
}

// addScript cuts the user's SQL into statements, with an arm's parameters filled in.
func (s *sqlWriter) addScript(arm *Arm, source *input.Node, untimed bool) error {
	text, err := s.fill(withoutCommentedReferences(s.withOtherMarkers(source.Text, arm)), source, arm)
	if err != nil {
		return err
	}
	pieces := sqltext.Split(sqltext.WithPlainSpaces(text))
	if len(pieces) == 0 {
		return source.Errorf("the query holds no SQL")
	}
	templates := sqltext.Split(strings.ReplaceAll(source.Text, "${salt}", strconv.Itoa(arm.values.Salt())))
	if len(templates) != len(pieces) { // a parameter holds whole statements, and has to be filled in
		templates = make([]sqltext.Piece, len(pieces))
	}
	for i, p := range pieces {
		for _, marker := range airflowMarker.FindAllStringSubmatch(sqltext.WithoutComments(p.SQL), -1) {
			if marker[1] == "ds" {
				return source.Errorf("%s has no value; give the parameter ds one", marker[0])
			}
		}
		arm.Statements = append(arm.Statements, guard.Statement{SQL: p.SQL, Untimed: untimed, At: lineOf(source, p.Line)})
		arm.templates = append(arm.templates, templates[i].SQL)
	}
	return nil
}

var airflowMarker = regexp.MustCompile(`\{\{\s*(?:params\.)?([\w.]+)\s*\}\}`)

// withOtherMarkers takes Airflow's {{ name }} for ${name}, and gives Spark's :name its value, where the arm has one.
func (s *sqlWriter) withOtherMarkers(sql string, arm *Arm) string {
	sql = airflowMarker.ReplaceAllStringFunc(sql, func(marker string) string {
		if name := airflowMarker.FindStringSubmatch(marker)[1]; arm.values.Get(spec.ParamPrefix+name) != nil {
			return "${" + name + "}"
		}
		return marker
	})
	return sqltext.Bind(sql, func(name string) (string, bool) {
		given := arm.values.Get(spec.ParamPrefix+name) != nil
		s.usedParams[name] = s.usedParams[name] || given
		return arm.values.Text(spec.ParamPrefix + name), given
	})
}

// withoutCommentedReferences breaks up each ${ in a comment, which is no use of a parameter.
func withoutCommentedReferences(sql string) string {
	var out strings.Builder
	for t := range sqltext.Tokens(sql) {
		if t.Kind == sqltext.Comment && !strings.HasPrefix(t.Text, "/*+") {
			t.Text = strings.ReplaceAll(t.Text, "${", "$ {")
		}
		out.WriteString(t.Text)
	}
	return out.String()
}

const maxFilledBytes = 4 << 20 // of one text, with its parameters

var placeholder = regexp.MustCompile(`\$\{([^{}]*)\}`)

// fill replaces each ${NAME} but the places that only a launch knows. It leaves no other for
// Spark, whose own substitution could make a write of it.
func (s *sqlWriter) fill(text string, at *input.Node, arm *Arm) (string, error) {
	known := map[string]string{"output": spec.OutputReference, "hot_keys": spec.HotKeysReference}
	for _, t := range arm.Tables {
		known[t.Name] = "${" + t.Name + "}"
	}
	known["salt"] = strconv.Itoa(arm.values.Salt())
	for _, param := range arm.values.Under(spec.ParamPrefix) {
		name := strings.TrimPrefix(param.Key, spec.ParamPrefix)
		if _, taken := known[name]; taken {
			return "", param.Errorf("${%s} has a meaning already; give %s another name", name, param.Key)
		}
		known[name] = param.Text
	}
	size := len(text)
	filled := placeholder.ReplaceAllStringFunc(text, func(reference string) string {
		name := strings.TrimPrefix(reference[2:len(reference)-1], spec.ParamPrefix)
		if value, ok := known[name]; ok {
			s.usedParams[name] = true
			arm.usesSalt = arm.usesSalt || name == "salt"
			size += max(len(value)-len(reference), 0)
			if size <= maxFilledBytes {
				return value
			}
		}
		return reference
	})
	if size > maxFilledBytes {
		return "", at.Errorf("with its parameters filled in, this text is over the limit of %d MiB; shorten them",
			maxFilledBytes>>20)
	}
	const bytesPerName = 16
	if err := s.quota.Spend(size+bytesPerName*len(known), at); err != nil {
		return "", err
	}
	for _, m := range placeholder.FindAllStringSubmatch(filled, -1) {
		if known[m[1]] == m[0] {
			continue
		}
		if near := spelling.Nearest(m[1], slices.Sorted(maps.Keys(known))); near != "" && near != m[1] {
			return "", at.Errorf("%s has no value; did you mean ${%s}?", m[0], near)
		}
		return "", at.Errorf("%s has no value here; give params.%s one under `baseline`, or `tune` a --param %[2]s=VALUE, "+
			"and name no parameter inside another", m[0], m[1])
	}
	if strings.Contains(filled, spec.HotKeysReference) {
		return filled, findHotKeys(s.workload, arm, at)
	}
	return filled, nil
}

// findHotKeys gives an arm its ${hot_keys}. Only a launch fills that in, so no report shows a user's keys.
func findHotKeys(w *spec.Workload, arm *Arm, at *input.Node) error {
	if w.Table == "" || len(w.Key) != 1 {
		return at.Errorf("%s needs a `table` and a `key` of one column under `workload`", spec.HotKeysReference)
	}
	r, err := keyedTable(w, arm.Tables)
	if r.Key == nil {
		return err
	}
	arm.hotKeys = unmasked(r).HotLiterals()
	if arm.hotKeys == "" {
		return at.Errorf("table %s has no hot key in %s, so %s would be empty", r.Name, r.Key[0].Name,
			spec.HotKeysReference)
	}
	return nil
}
