package experiments

import (
	"fmt"
	"strings"
	"testing"
)

func numbered(n int, format string) string {
	var out strings.Builder
	for i := range n {
		fmt.Fprintf(&out, format, i+1)
	}
	return out.String()
}

func TestASmallFileCannotMakeAHugePlan(t *testing.T) {
	const vary = "vary: {spark.sql.shuffle.partitions: [%s]}\n"
	query := func(uses, arms int) string {
		return "workload: {kind: sql, sql: 'SELECT " + strings.Repeat("${p}", uses) + "'}\n" +
			"baseline: {params.p: " + strings.Repeat("x", 10_000) + "}\n" + fmt.Sprintf(vary, numbered(arms, "%d, "))
	}
	for want, text := range map[string]string{
		"over the limit of 4 MiB": query(10_000, 1),
		"come to over 32 MiB":     query(100, 100),
		"makes over 1000 arms":    query(1, 20_000),
		"over 100 variables":      query(1, 1) + "across: {" + numbered(101, "params.a%d: 1, ") + "}",
	} {
		if _, err := plan(text, nil); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %.200v, want %q", err, want)
		}
	}
}

func TestAFlagInBracesPlans(t *testing.T) {
	p := mustPlan(t, "workload: {kind: sql, sql: SELECT 1}\nvary: {spark.driver.extraJavaOptions: [-XX:+UseParallelGC]}")
	if got := p.Arms[1].Value; got != "-XX:+UseParallelGC" {
		t.Errorf("got %q", got)
	}
}
