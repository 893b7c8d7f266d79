package experiments

import (
	"cmp"
	"fmt"
	"strings"

	"skewlab/internal/sqltext"
)

// InCatalog reports whether a generated table stands for one of the catalog, such as lake.events.
func (t Table) InCatalog() bool { return t.generated != nil && strings.Contains(t.Name, ".") }

// CatalogName is such a table's name in SQL.
func (t Table) CatalogName() string {
	_, name, _ := strings.CutLast(t.Name, ".")
	return t.database() + "." + sqltext.QuoteName(name)
}

// database has one part, as in Spark's own catalog, also for a table that stands for one of another catalog.
func (t Table) database() string {
	namespace, _, _ := strings.CutLast(t.Name, ".")
	return sqltext.QuoteName(strings.ReplaceAll(namespace, ".", "_"))
}

// standIn has a statement look in that database where it names the other catalog's.
func (t Table) standIn(sql string) string {
	namespace, _, _ := strings.CutLast(t.Name, ".")
	if !t.InCatalog() || !strings.Contains(namespace, ".") {
		return sql
	}
	var edits []sqltext.Edit
	for _, parts := range sqltext.FindName(sql, namespace) {
		edits = append(edits, sqltext.Edit{Span: sqltext.Span{Start: parts[0].Start, End: parts[len(parts)-1].End()}, Text: t.database()})
	}
	return sqltext.Apply(sql, edits...)
}

// Create gives the statements that put such a table in a catalog. One without rows lies in the trial's scratch folder,
// so that no write to it reaches the dataset or the next trial.
func (t Table) Create(places Places) []string {
	name := t.CatalogName()
	var columns, partitions []string
	for _, c := range t.Columns {
		columns = append(columns, sqltext.QuoteName(c.Name)+" "+c.Type)
	}
	for _, column := range t.generated.PartitionBy {
		partitions = append(partitions, sqltext.QuoteName(column))
	}
	create := fmt.Sprintf("CREATE TABLE %s (%s) USING %s", name, strings.Join(columns, ", "), cmp.Or(t.generated.Format, "parquet"))
	if partitions != nil {
		create += " PARTITIONED BY (" + strings.Join(partitions, ", ") + ")"
	}
	hasFiles := t.generated.Rows > 0 && places != Rehearsal
	location := places.Output + "/_tables/" + t.Name // which the check of results passes over
	if hasFiles {
		location = places.Location(t)
	}
	create += " LOCATION " + sqltext.QuoteString(location)
	statements := []string{"CREATE DATABASE IF NOT EXISTS " + t.database(), "DROP TABLE IF EXISTS " + name, create}
	if hasFiles && partitions != nil {
		statements = append(statements, "MSCK REPAIR TABLE "+name)
	}
	return statements
}
