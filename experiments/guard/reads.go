package guard

import (
	"regexp"
	"slices"
	"strings"

	"skewlab/internal/sqltext"
)

// CheckDatasetIsRead refuses generated tables that the work passes over. Its report would show
// their keys beside the times of other data.
func (g Guard) CheckDatasetIsRead(arms []*Arm) error {
	anyRead := false
	for _, arm := range arms {
		for _, t := range arm.generated() {
			read, instead := g.reads(arm, t.Name)
			switch {
			case read:
				anyRead = true
			case instead != "":
				return g.Dataset.Errorf("%s reads %s, which is the catalog's table and not the generated %s; "+
					"write plain %[3]s in the SQL, or take that table out of `dataset`", arm.Name, instead, t.Name)
			case arm == arm.Base && strings.EqualFold(t.Name, g.Workload.Table):
				return g.Workload.Node.At("table").Errorf("the baseline does not read table %s; "+
					"name one that it reads", t.Name)
			}
		}
	}
	if anyRead || g.Dataset == nil {
		return nil
	}
	name := arms[0].Dataset.Tables[0].Name
	if g.Workload.IsApp() {
		return g.Dataset.Errorf("the application is given no table of the dataset; "+
			"put ${%s} among its `args`, or remove `dataset`", name)
	}
	return g.Dataset.Errorf("no statement reads the dataset; name a table of it, as in FROM %s, or remove `dataset`",
		sqltext.QuoteName(name))
}

// reads tells whether an arm reads a generated table, and else the catalog's table of that name that it reads instead.
func (g Guard) reads(arm *Arm, table string) (read bool, instead string) {
	text, view := arm.work(), sqltext.QuoteName(table)
	switch {
	case arm.Pending || strings.Contains(text, "${"+table+"}"):
		return true, ""
	case len(arm.Script) == 0 && strings.Contains(table, "."): // USE or the default database may complete a name
		return !g.Workload.IsApp(), ""
	case len(arm.Script) == 0: // until Spark is asked, any mention counts that is not of a catalog's table
		mention := regexp.MustCompile("(?i)(^|[^.`]|[^.]`)" + regexp.QuoteMeta(strings.Trim(view, "`")))
		return !g.Workload.IsApp() && mention.MatchString(text), ""
	}
	resolved, named := true, false
	for _, fact := range arm.Script {
		read = read || slices.Contains(fact.Reads, view)
		resolved = resolved && (fact.Reads != nil || fact.Kind == "view" || len(fact.Names) == 0)
		for _, name := range fact.Names {
			named = named || strings.EqualFold(name, table)
			written := slices.ContainsFunc(fact.Targets,
				func(target string) bool { return strings.EqualFold(target, name) })
			if strings.HasSuffix(name, "."+strings.ToLower(table)) && !written {
				instead = name
			}
		}
	}
	return read || named && !resolved, instead
}
