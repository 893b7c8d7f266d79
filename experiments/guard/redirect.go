package guard

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"skewlab/internal/format"
	"skewlab/internal/sqltext"
)

// Redirect says where a write's rows go instead of to its target.
type Redirect struct {
	Folder string // under ${output}
	View   string // by which later statements read them, if any does
}

const redirectNote = "Each write went to a scratch folder, in its target's format and partitions. " +
	"The time to update the catalog, and to replace what the target held, is not in the trials."

// canRedirect takes a write of one query, and the DROP of a table that the script goes on to make anew.
func canRedirect(arm *Arm, statement int) bool {
	fact := arm.Script[statement]
	if fact.Command != "DropTable" {
		return fact.Query != "" && len(fact.Targets) == 1
	}
	return slices.ContainsFunc(arm.Script[statement+1:], func(later StatementFact) bool {
		return later.Command == "CreateTableAsSelect" && strings.EqualFold(later.Targets[0], fact.Targets[0])
	})
}

// redirect gives a folder to each write but those admitted, and has later statements read from there.
func (g Guard) redirect(arm *Arm, script *Script, admitted map[int]bool) error {
	writes := 0
	for i, fact := range arm.Script {
		s := &script.Statements[i]
		if fact.Kind != "write" || admitted[i] {
			continue
		}
		if fact.Command == "DropTable" {
			s.SQL, s.Writes = "SHOW TABLES LIKE 'none' -- in the place of a DROP TABLE", false
			continue
		}
		writes++
		target := strings.ToLower(fact.Targets[0])
		name := strings.Trim(format.FileName(path.Base(target)), "-") // a whole URI may hold a secret
		s.Redirect, script.Notes = &Redirect{Folder: fmt.Sprintf("%d-%.40s", writes, name)}, []string{redirectNote}
		for j := i + 1; j < len(arm.Script); j++ {
			later := &script.Statements[j]
			switch exact, alike := arm.readsTarget(arm.Script[j], target); {
			case exact && fact.Replaces && !arm.hasOtherTable(target):
				s.Redirect.View = sqltext.QuoteName(lastName(target))
				later.SQL = unqualified(later.SQL, target)
			case exact || alike:
				return later.At.Errorf("this statement reads %s, which line %d writes, and would not find the redirected rows "+
					"with the others. Put those rows in a temporary view, or allow the writes:\n  %s",
					g.Secrets().Hide(target), s.At.Line, g.excerpt(*later))
			}
		}
	}
	return nil
}

func lastName(table string) string { return table[strings.LastIndexByte(table, '.')+1:] }

// readsTarget tells whether a statement reads a write's target by the same name, or by one that may mean the same.
func (a *Arm) readsTarget(fact StatementFact, target string) (exact, alike bool) {
	names := slices.Clone(fact.Names)
	if fact.Command == "InsertIntoStatement" { // its own target is among the names
		if i := slices.Index(names, strings.ToLower(fact.Targets[0])); i >= 0 {
			names = slices.Delete(names, i, i+1)
		}
	}
	return slices.Contains(names, target), slices.ContainsFunc(names, func(name string) bool {
		isGiven := slices.ContainsFunc(a.Tables, func(table string) bool { return strings.EqualFold(table, name) })
		return !isGiven && (strings.HasSuffix(name, "."+target) || strings.HasSuffix(target, "."+name))
	})
}

// hasOtherTable reports whether a view with a target's last name would hide a table that the script reads.
func (a *Arm) hasOtherTable(target string) bool {
	return lastName(target) != target &&
		slices.ContainsFunc(a.Script, func(fact StatementFact) bool { return slices.Contains(fact.Names, lastName(target)) })
}

// unqualified leaves only the last part of each mention of a table, since a temporary view has no other.
func unqualified(sql, table string) string {
	var edits []sqltext.Edit
	for _, parts := range sqltext.FindName(sql, table) {
		edits = append(edits, sqltext.Edit{Span: sqltext.Span{Start: parts[0].Start, End: parts[len(parts)-1].Start}})
	}
	return sqltext.Apply(sql, edits...)
}
