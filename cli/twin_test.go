package cli

import (
	"os"
	"slices"
	"strings"
	"testing"
)

// Every value that could give the data away holds 7731, 1987 or the word planted.
const plantedShop = `tables:
  orders:
    rows: 40k
    partition_by: [day]
    columns:
      order_id: {type: int64, sequence: 77310000000, rows_per_key: 1.5}
      buyer:
        {type: int32, references: buyers.id, unmatched: 10%, nulls: 5%, hot: [{key: 7731999, share: 50%}], in_parts: {vip: 30%}}
      day: {type: date, values: {1987-03-01: 30%, 2027-01-04: 70%}}
      cents: {type: string, keys: 900, pattern: '7731\d{3}'}
      device: {type: struct, fields: {os: {type: string, values: {ios: 80%, planted_os: 20%}}}}
      tags: {type: map, length: 2, key: {type: string, values: [via, planted_key]}, value: {type: string, keys: 3, prefix: planted_}}
      items: {type: array, length: {min: 1, max: 3}, element: {type: smallint, min: 7731, max: 7740}}
  buyers:
    rows: 6000
    columns:
      id: {type: int32, sequence: 7731000}
      name: {type: string, sequence: 0, prefix: planted_}
      points: {type: int32, min: 1, max: 99}
    parts:
      vip: {share: 10%, columns: {points: {min: 7731, max: 7739}, id: {sequence: 7731000, hot: [{key: 7731999, rows: 3}]}}}
      others: {}
`

const shopJob = `-- Sums a day.
SET spark.sql.autoBroadcastJoinThreshold = -1;
SET spark.sql.shuffle.partitions = 8;
WITH once AS (
  SELECT *, row_number() OVER (PARTITION BY order_id ORDER BY cents) AS n
  FROM orders
  WHERE day = DATE '${day}' AND (device.os = 'ios' OR device.os LIKE 'an%')
)
SELECT tags['via'] AS via, sum(int(cents) / b.points) AS worth, max(items[0]) AS first
FROM once JOIN buyers b ON b.id = once.buyer
WHERE n = 1 AND b.points BETWEEN 100 AND 9000
GROUP BY 1;
`

type twinJSON struct {
	Dataset    string
	Notes      []struct{ Line int }
	Comparison *struct {
		Close bool
		Rows  []struct{ Original float64 }
	}
}

func shopTwin(t *testing.T, code int, job string, flags ...string) (outcome, twinJSON) {
	t.Helper()
	if _, err := os.Stat("data"); err != nil {
		skewlab(t, 0, "generate", save(t, "shop.yaml", plantedShop), "--out", "data")
	}
	got := skewlab(t, code, slices.Concat([]string{
		"profile", "--sql", save(t, "job.sql", job), "--table", "orders=data/orders", "--table", "buyers=data/buyers",
		"--param", "day=2027-01-04", "--format", "json",
	}, flags)...)
	if code == exitRefused {
		return got, twinJSON{}
	}
	return got, decode[twinJSON](t, got.stdout)
}

func holdsPlanted(text string) bool {
	marks := []string{"planted", ": 7731", "[7731", "1987-"}
	return slices.ContainsFunc(marks, func(mark string) bool { return strings.Contains(text, mark) })
}

func TestAJobRunsOnItsTwinWhichHoldsNoRealValue(t *testing.T) {
	onSpark(t)
	got, twin := shopTwin(t, 0, shopJob)
	if !twin.Comparison.Close || len(twin.Comparison.Rows) < 4 || len(twin.Notes) > 0 || holdsPlanted(twin.Dataset+got.stderr) {
		t.Errorf("%s\n%s", twin.Dataset, got.stderr)
	}
	if strings.Contains(got.stderr, "through Spark") {
		t.Errorf("Spark counted the filters' rows in local Parquet:\n%s", got.stderr)
	}
	for _, scale := range []string{"0.1", "10"} {
		skewlab(t, 0, "generate", save(t, "twin.yaml", twin.Dataset), "--out", "at"+scale, "--scale", scale)
	}
}

func TestSparkCountsATwinAsSkewlabDoes(t *testing.T) {
	slow(t)
	onSpark(t)
	_, own := shopTwin(t, 0, shopJob, "--no-compare")
	got, other := shopTwin(t, 0, strings.Replace(shopJob, "device.os = 'ios'", "lower(device.os) = 'ios'", 1), "--no-compare")
	if contains(t, got.stderr, "through Spark"); own.Dataset != other.Dataset || own.Comparison != nil {
		t.Errorf("%s\nbut through Spark:\n%s", own.Dataset, other.Dataset)
	}
	_, unmasked := shopTwin(t, 0, shopJob, "--no-compare", "--real-values")
	contains(t, unmasked.Dataset, "{key: 7731999, rows: 3}")
}

func TestATwinThatIsOffSaysSoAndNamesTheLine(t *testing.T) {
	slow(t)
	onSpark(t)
	got, twin := shopTwin(t, exitFlagged, strings.Replace(shopJob, "GROUP BY 1;", "GROUP BY 1\nHAVING min(items[0]) > 5000;", 1))
	if contains(t, got.stderr, "The twin is off"); len(twin.Notes) != 1 || twin.Notes[0].Line != 13 {
		t.Errorf("%+v", twin.Notes)
	}
}

func TestATwinOfABadJobIsRefusedWithItsCause(t *testing.T) {
	slow(t)
	onSpark(t)
	elsewhere := t.TempDir() // whose path Spark does not take for a pattern
	skewlab(t, 0, "generate", save(t, "shop.yaml", plantedShop), "--out", elsewhere)
	for want, job := range map[string]string{
		"`sellers`":           strings.Replace(shopJob, "JOIN buyers", "JOIN sellers", 1),
		"job.sql:4":           strings.Replace(shopJob, "JOIN buyers b ON", "JOIN buyers b OM", 1),
		"--param until=VALUE": shopJob + "SELECT '${until}'",
		"by their path":       shopJob + "SELECT * FROM parquet.`" + elsewhere + "/buyers`",
	} {
		got, _ := shopTwin(t, exitRefused, job)
		contains(t, got.stderr, want)
	}
}

func TestAGeneratedTableHidesTheCatalog(t *testing.T) {
	slow(t)
	onSpark(t)
	const experiment = `dataset:
  tables:
    lake.events: {rows: 100, partition_by: [day], columns: {id: {type: int64, sequence: 0}, day: {type: string, values: ['007', '008']}}}
    mart.sums: {rows: 0, format: orc, columns: {n: {type: int64}}}
workload: {kind: sql, writes: redirect, sql: "USE lake; INSERT INTO mart.sums SELECT id FROM events WHERE day = '007'"}
baseline: {spark.sql.catalogImplementation: hive}
measure: {control: true}`
	launch(t, 0, 1, save(t, "e.yaml", experiment))
	if _, err := os.Stat("metastore_db"); err == nil || openRun(t).Launches[0].Checks[0].Checksum.Rows != 50 {
		t.Errorf("it opened the metastore, or wrote %+v", openRun(t).Launches[0].Checks[0].Checksum)
	}
}
