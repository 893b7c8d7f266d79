package spark

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"skewlab/experiments/cure"
	"skewlab/internal/sqltext"
	"skewlab/runner/spark/install"
)

var tpcSample = flag.Int("tpc-sample", 45, "run only this many of the cures of the TPC queries; 0 runs all")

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
	over := func(query, sql string) script {
		s := inline(sql)
		s.Settings["spark.sql.autoBroadcastJoinThreshold"] = "1t" // so that no key is counted
		s.Settings["spark.sql.ansi.enabled"] = "false"            // the queries are older than that default
		files, _ := filepath.Glob(filepath.Join(filepath.Dir(query), "../data/*.parquet"))
		for _, file := range files {
			if name := strings.TrimSuffix(filepath.Base(file), ".parquet"); strings.Contains(strings.ToLower(sql), name) {
				s.Tables = append(s.Tables, table{View: name, Format: "parquet", Path: "file://" + file})
			}
		}
		return s
	}
	var originals []script
	for _, query := range queries {
		text, err := os.ReadFile(query)
		if err != nil {
			t.Fatal(err)
		}
		originals = append(originals, over(query, sqltext.Split(string(text))[0].SQL))
	}
	found, err := install.FindAll(t.Context(), install.Wanted{Names: []string{install.LatestVersion}}, os.Stderr)
	if err != nil {
		t.Fatal(err)
	}
	spark := found[install.LatestVersion]
	t.Setenv("SPARK_SUBMIT_OPTS", "-XX:TieredStopAtLevel=1")
	type cured struct {
		query int
		sql   string
	}
	var all []cured
	tally := map[string]int{}
	for i, survey := range surveyAll(t, spark, originals, false) {
		sql := originals[i].Statements[0].SQL
		for _, site := range survey.In(sql) {
			if len(site.Keys) == 0 {
				continue
			}
			for _, name := range slices.Sorted(maps.Keys(spliceCures)) {
				text, err := spliceCures[name].Splice(sql, withHotKey(t, site), true)
				outcome := "applied"
				if err != nil {
					outcome = fmt.Sprintf("refused, %.60v", err)
				} else {
					all = append(all, cured{i, text})
				}
				tally[site.Kind+", "+name+": "+outcome]++
			}
		}
	}
	for _, outcome := range slices.Sorted(maps.Keys(tally)) {
		t.Log(tally[outcome], outcome)
	}
	if *tpcSample > 0 {
		rand.New(rand.NewPCG(1, 2)).Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
		all = all[:min(len(all), *tpcSample)]
	}
	var scripts []script
	var plain []int
	bases := map[int]int{}
	for _, c := range all {
		if _, ok := bases[c.query]; !ok {
			bases[c.query], scripts, plain = len(scripts), append(scripts, originals[c.query]), append(plain, len(scripts))
		}
		scripts, plain = append(scripts, over(queries[c.query], c.sql)), append(plain, bases[c.query])
	}
	_, sums, _ := drive(t, spark, local, nil, scripts)
	empty := 0
	for i, base := range plain {
		if how := differs(sums[i], sums[base]); how != "" {
			t.Errorf("%s:\n%s", how, scripts[i].Statements[0].SQL)
		} else if i != base && sums[i].Rows == 0 {
			empty++
		}
	}
	t.Logf("%d cures ran, of which %d are in a query that gives no rows", len(all), empty)
}
