package experiments

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"skewlab/experiments/guard"
)

// fromProduction is an experiment whose baseline comes from a log with these settings, and then these events.
func fromProduction(t *testing.T, settings map[string]string, events string) string {
	t.Helper()
	properties, err := json.Marshal(settings)
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "log")
	log := fmt.Sprintf(`{"Event":"SparkListenerEnvironmentUpdate","Spark Properties":%s}`+"\n%s", properties, events)
	if err := os.WriteFile(path, []byte(log), 0o600); err != nil {
		t.Fatal(err)
	}
	return joinWorkload + fmt.Sprintf("baseline_from: %q\nvary: {salt: [8]}\n", path)
}

func TestProductionLosesWhatSparkLacks(t *testing.T) {
	kept := map[string]string{
		"spark.serializer": "org.apache.spark.serializer.KryoSerializer", "spark.shuffle.manager": "SORT",
		"spark.sql.optimizer.excludedRules": "com.vendor.Rule", "spark.sql.session.timeZone": "UTC",
	}
	lost := map[string]string{
		"spark.sql.sources.commitProtocolClass": "com.vendor.Commit", "spark.sql.sources.default": "lakehouse",
		"spark.io.compression.codec": "turbo", "spark.sql.parquet.compression.codec": "LZO", "spark.sql.orc.impl": "vendor",
		"spark.kryo.registrator": "Registrator", "spark.kryo.registrationRequired": "true",
	}
	const list = "spark.kryo.classesToRegister"
	all := map[string]string{list: "java.util.UUID, com.vendor.Row,[Lcom.vendor.Row;"}
	maps.Copy(all, kept)
	maps.Copy(all, lost)
	text := fromProduction(t, all, "")

	draft := mustPlan(t, text)
	q := draft.Questions()
	lacking := []string{"Registrator", "[Lcom.vendor.Row;", "com.hadoop.compression.lzo.LzoCodec",
		"com.vendor.Commit", "com.vendor.Row", "turbo"}
	want := slices.Sorted(slices.Values(append([]string{"java.util.UUID", kept["spark.serializer"]}, lacking...)))
	if got := slices.Sorted(slices.Values(q.Classes)); !slices.Equal(got, want) ||
		!slices.Equal(q.Sources, []string{"lakehouse"}) {
		t.Errorf("asks for %q and %q", got, q.Sources)
	}
	given := fmt.Sprint(draft.Access(draft.Arms[0]), q.Settings)
	if strings.Contains(given, "com.vendor") || !strings.Contains(given, "orc.impl:[vendor]") {
		t.Errorf("the launch that asks is given %s", given)
	}

	p, err := plan(text, &Facts{
		LacksClasses: lacking,
		Settings:     map[string]guard.SettingFact{"spark.sql.orc.impl": {Errors: map[string]string{"vendor": "no"}}},
		Others:       map[string]*Facts{"3.5.5": {LacksSources: q.Sources}},
	})
	if err != nil {
		t.Fatal(err)
	}
	kept[list] = "java.util.UUID"
	for _, arm := range p.Arms {
		if !maps.Equal(arm.AllSettings(), kept) {
			t.Errorf("%s has %v", arm.Name, arm.AllSettings())
		}
	}
	for _, key := range append(slices.Collect(maps.Keys(lost)), list) {
		if notes := strings.Join(p.Notes, "\n"); !strings.Contains(notes, key+" (") {
			t.Errorf("want %s in: %s", key, notes)
		}
	}
}

func TestOnlyASettingThatChangedIsRefused(t *testing.T) {
	const key = "spark.sql.redaction.string.regex"
	settings := map[string]string{key: "card or iban", "spark.sql.shuffle.partitions": "200"}
	if got := mustPlan(t, fromProduction(t, settings, "")).Arms[0].AtStart[key]; got != settings[key] {
		t.Errorf("got %q", got)
	}
	var events string
	for id, partitions := range []int{8, 16} {
		events += fmt.Sprintf(`{"Event":"org.apache.spark.sql.execution.ui.SparkListenerSQLExecutionStart","executionId":%d,`+
			`"modifiedConfigs":{"spark.sql.shuffle.partitions":"%d"}}`+"\n"+
			`{"Event":"SparkListenerJobStart","Job ID":%[1]d,"Properties":{"spark.sql.execution.id":"%[1]d"}}`+"\n",
			id, partitions)
	}
	_, err := plan(fromProduction(t, settings, events), nil)
	if err == nil || !strings.Contains(err.Error(), "changed spark.sql.shuffle.partitions (16 or 8) between") {
		t.Errorf("got %v", err)
	}
}
