package cli

import (
	"path/filepath"
	"strings"
	"testing"
)

const leakyTables = `tables:
  l:
    rows: 6000
    columns:
      mail: {type: string, keys: 500, prefix: private_, hot: [{key: private_boss@x.org, share: 30%}]}
      salt: {type: int64, keys: 10}
`

const leakyExperiment = `tables: {l: real/l}
workload: {kind: sql, table: l, key: mail}
baseline:
  params.x: hunter2hunter2
  query: |
    SET fs.s3a.secret.key=${x};
    -- SET fs.s3a.secret.key=oldhunter3hunter3;
    SELECT count(*) n FROM l WHERE mail IN (${hot_keys})
vary:
  query:
    - {name: casts, sql: "SELECT count(*) n FROM l WHERE mail = 5"}
    - {name: mistyped, sql: "SELECT count(*) n FROM l WHERE array(salt) IN (${hot_keys})"}
    - {name: repeats, sql: "SELECT count(*) n FROM l WHERE to_json(map(mail, 1, mail, 2)) = ''"}
    - {name: quotes, sql: "SELECT count(*) n FROM l WHERE salt = int(concat('${x}', salt))"}
    - {name: right, sql: "SELECT count_if(mail IN (${hot_keys})) n FROM l"}
`

func TestNoSecretOrValueLeaks(t *testing.T) {
	slow(t)
	onSpark(t)
	t.Chdir(t.TempDir()) // a table's path is a pattern to Spark
	skewlab(t, 0, "generate", save(t, "d.yaml", leakyTables), "--out", "real")
	ran := launch(t, 3, 1, save(t, "e.yaml", leakyExperiment))
	shown := map[string]string{"run": ran.stdout + ran.stderr, "plan": skewlab(t, 0, "plan", "e.yaml").stdout}
	for _, format := range []string{"text", "json", "markdown", "html", "csv", "conf"} {
		shown[format] = skewlab(t, 3, "report", "run", "--format", format).stdout
	}
	files, _ := filepath.Glob("run/*.*")
	for _, file := range files {
		shown[file] = read(t, file)
	}
	contains(t, shown["run/run.json"], "(redacted)")
	contains(t, shown["json"], "CAST_INVALID_INPUT", "Correct the value as per", "DATATYPE_MISMATCH", "DUPLICATED_MAP_KEY")
	for name, text := range shown {
		if strings.Contains(text, "hunter") || strings.Contains(text, "private_") {
			t.Errorf("%s gives something away:\n%s", name, text)
		}
	}
}
