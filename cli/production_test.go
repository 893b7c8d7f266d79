package cli

import (
	"archive/zip"
	"bytes"
	"path/filepath"
	"strings"
	"testing"

	"skewlab/results"
)

// emptyClass is the class file of `public class Own {}` in the package shop, without a constructor.
const emptyClass = "\xca\xfe\xba\xbe\x00\x00\x00\x34\x00\x05" +
	"\x01\x00\x08shop/Own\x07\x00\x01\x01\x00\x10java/lang/Object\x07\x00\x03" +
	"\x00\x21\x00\x02\x00\x04\x00\x00\x00\x00\x00\x00\x00\x00"

// jarOfOwnClass writes a jar that holds shop.Own, at a path that a list of jars can hold.
func jarOfOwnClass(t *testing.T) string {
	t.Helper()
	var jar bytes.Buffer
	w := zip.NewWriter(&jar)
	class, err := w.Create("shop/Own.class")
	if err == nil {
		_, err = class.Write([]byte(emptyClass))
	}
	if err != nil || w.Close() != nil {
		t.Fatalf("writing the jar: %v", err)
	}
	return save(t, filepath.Join(t.TempDir(), "own.jar"), jar.String())
}

func TestAVendorsSettingsRunOnThisSpark(t *testing.T) {
	slow(t)
	onSpark(t)
	save(t, "vendor.log", `{"Event":"SparkListenerLogStart","Spark Version":"3.5.5"}
{"Event":"SparkListenerEnvironmentUpdate","Spark Properties":{"spark.shuffle.manager":"SORT","spark.sql.shuffle.partitions":"4",`+
		`"spark.serializer":"org.apache.spark.serializer.KryoSerializer","spark.kryo.classesToRegister":"shop.Own,com.vendor.Row",`+
		`"spark.sql.sources.commitProtocolClass":"com.vendor.sql.AtomicCommit","spark.sql.sources.default":"lakehouse",`+
		`"spark.io.compression.codec":"turbo","spark.sql.parquet.compression.codec":"zstd-turbo"}}
`)
	save(t, "e.yaml", `baseline_from: vendor.log
cluster: {conf: {spark.jars: "`+jarOfOwnClass(t)+`"}}
workload:
  kind: sql
  sql: INSERT OVERWRITE DIRECTORY '${output}/x' USING parquet SELECT id % 10 AS k, count(*) AS n FROM range(1000) GROUP BY 1
vary: {spark.sql.shuffle.partitions: [8]}`)
	launch(t, exitDone, 1, "e.yaml")
	run := openRun(t)
	if count(run, results.OK)+count(run, results.Warmup) == 0 || count(run, results.Failed) > 0 {
		t.Errorf("the trials are %+v", run.Trials)
	}
	if got := run.Arms[0].Settings; got["spark.kryo.classesToRegister"] != "shop.Own" || got["spark.shuffle.manager"] != "SORT" ||
		got["spark.serializer"] == "" {
		t.Errorf("the baseline has %v", got)
	}
	contains(t, strings.Join(run.Notes, "\n"), "this Spark lacks",
		"spark.sql.sources.commitProtocolClass (com.vendor.sql.AtomicCommit)",
		"(lakehouse)", "(turbo)", "(zstd-turbo)", "(com.vendor.Row)")
}
