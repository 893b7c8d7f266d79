package experiments

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"skewlab/input"
)

// Statement is one SQL statement of an arm.
type Statement struct {
	SQL string
	// Query marks one that returns rows. For the user's own SQL, it is known only from Facts.
	Query bool
	// Untimed marks one of `setup`.
	Untimed bool

	at    *input.Node // where the user wrote it; nil for what skewlab wrote alone
	sets  string      // the setting that it overrides, or "*"
	shown string      // its text for reports, if that must be another
}

const (
	outputReference  = "${output}"
	hotKeysReference = "${hot_keys}"
)

var placeholder = regexp.MustCompile(`\$\{([^{}]*)\}`)

// script cuts the user's SQL into statements, with an arm's parameters filled in.
func (b *builder) script(source *input.Node, arm *Arm) ([]Statement, error) {
	text, err := b.fill(withoutCommentedReferences(source.Text), source, arm)
	if err != nil {
		return nil, err
	}
	var statements []Statement
	for _, p := range splitScript(withPlainSpaces(text)) {
		at := &input.Node{File: source.File, Line: source.Line + p.line}
		if source.Block {
			at.Line++
		}
		statements = append(statements, Statement{SQL: p.sql, at: at})
	}
	if len(statements) == 0 {
		return nil, source.Errorf("the query holds no SQL")
	}
	return statements, nil
}

// withoutCommentedReferences breaks up each ${ in a comment, which is no use of a parameter.
func withoutCommentedReferences(sql string) string {
	var out strings.Builder
	for sql != "" {
		length, comment := token(sql)
		text := sql[:length]
		if comment && !strings.HasPrefix(text, "/*+") {
			text = strings.ReplaceAll(text, "${", "$ {")
		}
		out.WriteString(text)
		sql = sql[length:]
	}
	return out.String()
}

// fill replaces each ${NAME} but the places that only a launch knows. It leaves no other for
// Spark, whose own substitution could make a write of it.
func (b *builder) fill(text string, at *input.Node, arm *Arm) (string, error) {
	known := map[string]string{"output": outputReference, "hot_keys": hotKeysReference}
	for _, t := range arm.Tables {
		known[t.Name] = "${" + t.Name + "}"
	}
	known["salt"] = strconv.Itoa(arm.values.salt())
	for _, param := range arm.values.under(paramPrefix) {
		name := strings.TrimPrefix(param.Key, paramPrefix)
		if _, taken := known[name]; taken {
			return "", param.Errorf("${%s} has a meaning already; give %s another name", name, param.Key)
		}
		known[name] = param.Text
	}
	filled := placeholder.ReplaceAllStringFunc(text, func(reference string) string {
		name := strings.TrimPrefix(reference[2:len(reference)-1], paramPrefix)
		if value, ok := known[name]; ok {
			b.usedParams[name] = true
			arm.usesSalt = arm.usesSalt || name == "salt"
			return value
		}
		return reference
	})
	for _, m := range placeholder.FindAllStringSubmatch(filled, -1) {
		if known[m[1]] == m[0] {
			continue
		}
		if near := input.Nearest(m[1], slices.Sorted(maps.Keys(known))); near != "" && near != m[1] {
			return "", at.Errorf("%s has no value; did you mean ${%s}?", m[0], near)
		}
		return "", at.Errorf("%s has no value here; give params.%s one under `baseline`, and name no parameter inside another", m[0], m[1])
	}
	if strings.Contains(filled, hotKeysReference) {
		return filled, b.findHotKeys(arm, at)
	}
	return filled, nil
}

// findHotKeys gives an arm its ${hot_keys}. Only a launch fills that in, so no report shows a user's keys.
func (b *builder) findHotKeys(arm *Arm, at *input.Node) error {
	w := &b.Workload
	if w.Table == "" || len(w.Key) != 1 {
		return at.Errorf("%s needs a `table` and a `key` of one column under `workload`", hotKeysReference)
	}
	table, key, err := w.keyed(arm.Tables)
	if key == nil {
		return err
	}
	if arm.hotKeys = table.skew(key).literals(0, key[0]); arm.hotKeys == "" {
		return at.Errorf("table %s has no hot key in %s, so %s would be empty", table.Name, key[0].Name, hotKeysReference)
	}
	return nil
}

// Places is where one execution of an arm finds its generated tables, and may write. Each has a scheme.
type Places struct {
	Dataset, Output string
	hotKeys         string // stands in for the arm's own, before Spark has counted them
}

// Rehearsal holds the places that statements name while Spark classes them. Nothing is there.
var Rehearsal = Places{Dataset: "file:///skewlab-rehearsal/dataset", Output: "file:///skewlab-rehearsal/output", hotKeys: "NULL /* hot keys */"}

// Location is a table's URI, or its name in the catalog.
func (p Places) Location(t Table) string {
	if t.Source != nil {
		return t.Source.Location()
	}
	return p.Dataset + "/" + t.Name
}

// Fill replaces ${output}, ${hot_keys}, and ${TABLE} for each of an arm's tables.
func (p Places) Fill(text string, arm *Arm) string {
	pairs := []string{outputReference, p.Output, hotKeysReference, cmp.Or(p.hotKeys, arm.hotKeys)}
	for _, t := range arm.Tables {
		pairs = append(pairs, "${"+t.Name+"}", p.Location(t))
	}
	return strings.NewReplacer(pairs...).Replace(text)
}
