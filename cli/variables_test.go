package cli

import (
	"strings"
	"testing"
)

const shortQuery = `workload: {kind: sql}
baseline:
  query: SELECT id % 10 AS k, count(*) AS n FROM range(100000) GROUP BY 1
`

func TestVariablesThatCannotTakeEffectAreRefused(t *testing.T) {
	slow(t)
	onSpark(t)
	for vary, want := range map[string]string{
		"spark.sql.shuffle.partition: [4]":                   "did you mean spark.sql.shuffle.partitions?",
		"spark.sql.autobroadcastjointhreshold: [-1]":         "did you mean spark.sql.autoBroadcastJoinThreshold?",
		"spark.shuffle.memoryFraction: [0.4]":                "has no setting spark.shuffle.memoryFraction",
		"spark.executor.memory: [2g]":                        "vary spark.driver.memory",
		"spark.sql.adaptive.enabled: [on]":                   "has that value by default",
		"spark.memory.fraction: [half]":                      "Spark rejects this value",
		"spark.driver.extraJavaOptions: [-XX:+UseParalelGC]": "Unrecognized VM option 'UseParalelGC'",
		"query: [SELECT idd FROM range(1)]":                  "`id`",
	} {
		save(t, "e.yaml", shortQuery+"vary:\n  "+vary)
		contains(t, skewlab(t, 2, "run", "e.yaml").stderr, "e.yaml:5", want)
	}
	save(t, "e.yaml", strings.Replace(shortQuery, "SELECT", "SET spark.sql.shufle.partitions=${n}; SELECT", 1)+
		"  params.n: 2\nvary: {params.n: [4]}")
	contains(t, skewlab(t, 2, "run", "e.yaml").stderr, "did you mean spark.sql.shuffle.partitions?")
	save(t, "e.yaml", strings.Replace(shortQuery, "SELECT", "SET spark.sql.shuffle.partitions=2; SELECT", 1)+
		"vary: {spark.sql.shuffle.partitions: [4]}")
	contains(t, skewlab(t, 2, "run", "e.yaml").stderr,
		"spark.sql.shuffle.partitions cannot take effect: this statement overrides it")
}
