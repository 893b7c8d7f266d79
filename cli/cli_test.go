package cli

import (
	"os"
	"strings"
	"testing"
)

func TestInitThenPlan(t *testing.T) {
	t.Chdir(t.TempDir())
	contains(t, skewlab(t, 0, "init").stdout, "salt-factor")
	skewlab(t, 0, "init", "salt-factor")
	if read(t, "salt-factor.yaml") != read(t, example("salt-factor.yaml")) {
		t.Error("the demo is not the example")
	}
	contains(t, skewlab(t, 2, "init", "salt-factor").stderr, "exists already")
	contains(t, skewlab(t, 0, "plan", "salt-factor.yaml").stdout, "salt=8", "pmod(xxhash64(", "spark-submit --master",
		"spark.ui.enabled=false")
	plan := decode[struct{ Arms []struct{ Name string } }](t,
		skewlab(t, 0, "plan", "salt-factor.yaml", "--format", "json", "--arms", "salt=2,salt=8").stdout)
	if len(plan.Arms) != 3 {
		t.Errorf("arms: %v", plan.Arms)
	}
}

func TestGenerateReuses(t *testing.T) {
	out := t.TempDir()
	contains(t, skewlab(t, 0, "generate", example("orders.yaml"), "--scale", "0.01", "--out", out).stdout, "200,000 rows")
	contains(t, skewlab(t, 0, "generate", "--out", out, "--scale", "0.01", example("orders.yaml")).stderr, "already")
}

func TestBadInputWritesNothing(t *testing.T) {
	bad := save(t, t.TempDir()+"/bad.yaml", strings.Replace(read(t, example("salt-factor.yaml")), "60%", "160%", 1))
	t.Chdir(t.TempDir())
	for want, args := range map[string][]string{
		"bad.yaml:10: share":       {"run", bad},
		`did you mean "report"?`:   {"reprot"},
		`did you mean "--budget"?`: {"run", bad, "--budgte", "1h"},
		"not a length of time":     {"demo", "--budget", "soon"},
		"cannot be read":           {"plan", "missing.yaml"},
		"there is no run":          {"report"},
		"usage: skewlab run":       {"run"},
		"has no bin/spark-submit":  {"demo", "--spark-home", "."},
		`did you mean "salt=8"?`:   {"demo", "--arms", "slat=8"},
	} {
		contains(t, skewlab(t, 2, args...).stderr, want)
	}
	if left, _ := os.ReadDir("."); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}

func TestEveryBundledExperimentPlans(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, bundle := range decode[[]struct{ Name, Question string }](t, skewlab(t, 0, "init", "--format", "json").stdout) {
		contains(t, bundle.Question, "?")
		skewlab(t, 0, "init", bundle.Name)
		contains(t, skewlab(t, 0, "plan", bundle.Name+".yaml").stdout, bundle.Name+":")
	}
	contains(t, read(t, "OrderTotals.java"), "reduceByKey")
}

func TestPlanCountsAJoinsRowsAndRefusesAnExplosion(t *testing.T) {
	contains(t, skewlab(t, 0, "plan", example("salt-factor.yaml")).stdout, "expected output: 36,2")
	exploding := save(t, t.TempDir()+"/e.yaml",
		strings.Replace(read(t, example("salt-factor.yaml")), "rows: 300}", "share: 50%}", 1))
	contains(t, skewlab(t, 2, "run", exploding, "--scale", "10").stderr, "about 360,00",
		"user_id = 0 alone gives 360,000,000,000", "max_rows")
}

func TestScaleShrinksTheThresholds(t *testing.T) {
	contains(t, skewlab(t, 0, "plan", example("salt-factor.yaml"), "--scale", "0.5").stdout,
		"spark.sql.autoBroadcastJoinThreshold: -1", "skewedPartitionThresholdInBytes: 134217728b", "so are the byte thresholds")
}
