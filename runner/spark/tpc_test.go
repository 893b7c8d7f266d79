package spark

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"skewlab/experiments/cure"
	"skewlab/generator/twin"
	"skewlab/internal/sqltext"
	"skewlab/runner/spark/install"
)

var tpcEvery = flag.Int("tpc-every", 60, "of the cures of the TPC queries, run only one in this many")

// Each suite's folder has queries/*.sql, and small tables in data/*.parquet.
var tpcFolder, _ = filepath.Abs("../../../shared/tpc")

// withHotKey has a site take a value that the data is likely to hold for hot, and null too. TPC's keys are even.
func withHotKey(t *testing.T, site cure.Site) cure.Site {
	t.Helper()
	var values, nulls []any
	for _, key := range site.Keys {
		value := map[string]string{"date": "1995-03-01"}[key.Left.Type]
		values, nulls = append(values, cmp.Or(value, "1")), append(nulls, nil)
	}
	counts, _ := json.Marshal(map[string]any{"rows": 100, "median": 1, "top": []map[string]any{
		{"rows": 50, "values": values}, {"rows": 20, "values": nulls},
	}})
	site.Sides = make([]cure.Side, 2)
	hot := 0
	if site.Type == "right" {
		hot = 1
	}
	if err := json.Unmarshal(counts, &site.Sides[hot].Counts); err != nil {
		t.Fatal(err)
	}
	return site
}

func TestCuresOfTheTPCQueries(t *testing.T) {
	suites, _ := filepath.Glob(filepath.Join(tpcFolder, "*/queries"))
	if !slow || len(suites) == 0 {
		t.Skip("runs under scripts/test --slow, on the queries and data in ../shared/tpc")
	}
	found, err := install.FindAll(t.Context(), install.Wanted{Names: []string{install.LatestVersion}}, os.Stderr)
	if err != nil {
		t.Fatal(err)
	}
	tally := map[string]int{}
	t.Setenv("SPARK_DRIVER_MEMORY", "4g")
	t.Setenv("SPARK_SUBMIT_OPTS", "-XX:+UseParallelGC -Dspark.buffer.pageSize=1m -Dspark.sql.codegen.cache.maxEntries=5000")
	for _, suite := range suites {
		queries, _ := filepath.Glob(filepath.Join(suite, "*.sql"))
		t.Run(filepath.Base(filepath.Dir(suite)), func(t *testing.T) { cureQueries(t, found[install.LatestVersion], queries, tally) })
	}
	for _, outcome := range slices.Sorted(maps.Keys(tally)) {
		t.Log(tally[outcome], outcome)
	}
}

// overTPC runs SQL on the tables of a query's suite.
func overTPC(query, sql string) script {
	s := inline(sql)
	maps.Copy(s.Settings, map[string]string{
		"spark.sql.autoBroadcastJoinThreshold": "1t",    // so that no key is counted
		"spark.sql.ansi.enabled":               "false", // the queries are older than that default
	})
	files, _ := filepath.Glob(filepath.Join(filepath.Dir(query), "../data/*.parquet"))
	for _, file := range files {
		name := strings.TrimSuffix(filepath.Base(file), ".parquet")
		if slices.ContainsFunc(sqltext.Code(sql), func(word sqltext.Token) bool { return word.Is(name) }) {
			s.Tables = append(s.Tables, table{View: name, Format: "parquet", Path: "file://" + file})
		}
	}
	return s
}

// inOneTask readies a script's tables, so that a query over them takes one task. On so few rows, all else costs more than the work.
func inOneTask(s script) script {
	ready := newScript(map[string]string{
		"spark.sql.ansi.enabled": "false", "spark.sql.autoBroadcastJoinThreshold": "-1", "spark.sql.shuffle.partitions": "1",
		"spark.sql.maxSinglePartitionBytes": "8000p", "spark.sql.codegen.wholeStage": "false", "spark.sql.adaptive.enabled": "false",
		"spark.sql.optimizer.runtime.bloomFilter.enabled": "false", "spark.sql.constraintPropagation.enabled": "false",
		"spark.sql.ui.explainMode": "simple", "spark.sql.inMemoryColumnarStorage.compressed": "false",
	})
	for _, t := range s.Tables {
		sql := fmt.Sprintf("CACHE LAZY TABLE %s AS SELECT /*+ COALESCE(1) */ * FROM stored_%[1]s", t.View)
		t.View = "stored_" + t.View
		ready.Tables, ready.Statements = append(ready.Tables, t), append(ready.Statements, statement{SQL: sql, Untimed: true})
	}
	return ready
}

func cureQueries(t *testing.T, spark *install.Spark, queries []string, tally map[string]int) {
	t.Helper()
	var scripts []script
	var plain []int // for each script, the place of its original
	for i, query := range queries {
		text, err := os.ReadFile(query)
		if err != nil {
			t.Fatal(err)
		}
		scripts, plain = append(scripts, overTPC(query, sqltext.Split(string(text))[0].SQL)), append(plain, i)
	}
	applied := 0
	for i, survey := range surveyAll(t, spark, scripts, false) {
		sql := scripts[i].Statements[0].SQL
		for _, site := range slices.DeleteFunc(survey.In(sql), func(s cure.Site) bool { return len(s.Keys) == 0 }) {
			for _, name := range slices.Sorted(maps.Keys(spliceCures)) {
				text, err := spliceCures[name].Splice(sql, withHotKey(t, site), true)
				if err != nil {
					tally[fmt.Sprintf("%s, %s: refused, %.60v", site.Kind, name, err)]++
					continue
				}
				tally[site.Kind+", "+name+": applied"]++
				if applied++; applied%*tpcEvery == 0 {
					scripts, plain = append(scripts, overTPC(queries[i], text)), append(plain, i)
				}
			}
		}
	}
	var steps []stepRequest
	for i, s := range scripts { // one step for a query and its cures, which share their tables
		if i < len(queries) {
			steps = append(steps, stepRequest{script: inOneTask(s), Survey: &surveyRequest{Inquiry: &inquiry{}}})
		}
		asked := steps[plain[i]].Survey.Inquiry
		asked.Queries = append(asked.Queries, twin.Query{SQL: fmt.Sprintf(summarized, s.Statements[0].SQL)})
	}
	_, _, app := driveSteps(t, spark, local, nil, steps)
	for i, end := range stepEnds(app) {
		var found struct{ Queries []twin.Answer }
		if err := json.Unmarshal(end.Found, &found); err != nil {
			t.Fatal(err)
		}
		original := found.Queries[0]
		for n, cured := range found.Queries[1:] {
			tally["ran"]++
			if original.Error != "" || !reflect.DeepEqual(cured, original) {
				got, _ := json.Marshal([]twin.Answer{original, cured})
				t.Errorf("%s gave %s:\n%s", filepath.Base(queries[i]), got, steps[i].Survey.Inquiry.Queries[n+1].SQL)
			} else if *cured.Rows[0][1] == "0" {
				tally["ran in a query that gives no rows"]++
			}
		}
	}
}

// summarized gives a query's schema, its number of rows, and a hash of them in any order. It is quicker than a checksum.
const summarized = `SELECT typeof(first(r)), string(count(*)), string(sum(decimal(hash(string(r)))))
FROM (SELECT struct(*) AS r FROM (%s
))`
