package experiments

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"skewlab/experiments/spec"
	"skewlab/results"
)

func TestSecretsAreFoundByNameAndUseAndRestored(t *testing.T) {
	const sql = "workload: {kind: sql, sql: SELECT 1}\n"
	for _, text := range []string{
		"workload: {kind: sql}\nbaseline: {query: q.sql, params.x: hunter2}\nvary: {params.x: [hunter3, zq]}",
		"workload: {kind: app, file: a.py, writes: allow, args: [password=hunter2, --db-pw, zq, --token, '${x}']}\n" +
			"baseline: {params.x: hunter3}\nmeasure: {control: true}",
		sql + "vary: {spark.executorEnv.PGPASS: [hunter2], spark.executorEnv.COPY: [a-hunter2]}",
		sql + "vary: {spark.acme.id: [hunter2]}\ncluster: {conf: {spark.redaction.regex: (?i)ACME}}",
		sql + "vary: {spark.site.id: [hunter2]}",
	} {
		dir := t.TempDir()
		source := filepath.Join(dir, "e.yaml")
		must(t, os.WriteFile(source, []byte(text), 0o600))
		script := "-- SET fs.s3a.secret.key=hunter4;\nCREATE TEMP VIEW v USING jdbc OPTIONS (password '${x}'); SELECT 1"
		must(t, os.WriteFile(filepath.Join(dir, "q.sql"), []byte(script), 0o600))
		e, err := spec.Load(source)
		must(t, err)
		e.UseSite(map[string]string{"spark.redaction.regex": `\.site\.`})
		whole := asJSON(t, e.Node)
		p, err := NewPlan(e, nil)
		must(t, err)
		if asJSON(t, e.Node) != whole {
			t.Errorf("planning changed %s", whole)
		}
		stored := asJSON(t, e.WithoutSecrets())
		shown := stored + asJSON(t, p.Records()) + p.Hide("Spark said hunter2")
		if strings.Contains(shown, "hunter") || strings.Contains(shown, "zq") {
			t.Errorf("a secret is in %s", shown)
		}
		restored, err := spec.Restore(&results.Run{Source: source, Experiment: []byte(stored)})
		must(t, err)
		if got := asJSON(t, restored.Node); got != whole {
			t.Errorf("restored %s\nfrom %s", got, whole)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func asJSON(t *testing.T, value any) string {
	t.Helper()
	text, err := json.Marshal(value)
	must(t, err)
	return string(text)
}
