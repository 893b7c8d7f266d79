package spark

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"skewlab/experiments/cure"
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
	queries, _ := filepath.Glob(filepath.Join(tpcFolder, "*/queries/*.sql"))
	if !slow || len(queries) == 0 {
		t.Skip("runs under scripts/test --slow, on the queries and data in ../shared/tpc")
	}
	found, err := install.FindAll(t.Context(), install.Wanted{Names: []string{install.LatestVersion}}, os.Stderr)
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("SPARK_SUBMIT_OPTS", "-XX:TieredStopAtLevel=1")
	tally := map[string]int{}
	for first := 0; first < len(queries); first += 10 {
		t.Run(fmt.Sprintf("from %03d", first), func(t *testing.T) {
			cureQueries(t, found[install.LatestVersion], queries[first:min(first+10, len(queries))], tally)
		})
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
		// On so few rows, compiling and planning anew take longer than the work.
		"spark.sql.codegen.wholeStage": "false", "spark.sql.adaptive.enabled": "false", "spark.sql.shuffle.partitions": "1",
		"spark.sql.optimizer.dynamicPartitionPruning.enabled": "false",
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
	_, sums, _ := drive(t, spark, local, nil, scripts)
	for i := len(queries); i < len(scripts); i++ {
		tally["ran"]++
		if how := differs(sums[i], sums[plain[i]]); how != "" {
			t.Errorf("%s:\n%s", how, scripts[i].Statements[0].SQL)
		} else if sums[i].Rows == 0 {
			tally["ran in a query that gives no rows"]++
		}
	}
}
