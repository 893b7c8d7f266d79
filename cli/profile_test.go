package cli

import (
	"reflect"
	"strings"
	"testing"

	"skewlab/generator/profile"
)

func TestProfileThenGenerate(t *testing.T) {
	dir := t.TempDir()
	skewlab(t, 0, "generate", example("orders.yaml"), "--scale", "0.002", "--out", dir)
	text := skewlab(t, 0, "profile", dir+"/orders", "--key", "user_id,city", "--name", "copy").stdout
	contains(t, text, "share: 40%")
	contains(t, skewlab(t, 0, "generate", save(t, dir+"/copy.yaml", text), "--out", t.TempDir()).stdout, "copy", "40,000 rows")
	contains(t, skewlab(t, 0, "profile", "--key", "city", dir+"/orders", "--real-values", "--format", "json").stdout, `"city_0"`)
	contains(t, skewlab(t, 2, "profile", dir+"/orders").stderr, "needs --key")
	contains(t, skewlab(t, 2, "profile", dir+"/orders", "--key", "user").stderr, "user_id")
	contains(t, skewlab(t, 2, "profile", dir+"/orders", "--key", "city", "--name", "a b").stderr, "cannot name a table")
}

func TestSparkProfilesNestedColumnsAndKeysAsTheLocalReaderDoes(t *testing.T) {
	slow(t)
	dir := t.TempDir()
	onSpark(t)
	skewlab(t, 0, "generate", "--out", dir, save(t, "d.yaml", `tables: {t: {rows: 20k, files: 2,
  hot: [{key: {small: 3, blob: secret_blob}, share: 20%}],
  columns: {
    small: {type: smallint, keys: 5, hot: [{key: 3, share: 30%}]},
    blob: {type: binary, keys: 4, prefix: secret_, hot: [{key: secret_blob, share: 50%}]},
    local: {type: timestamp_ntz, keys: 3},
    device: {type: struct, nulls: 20%, fields: {os: {type: string, keys: 3, prefix: secret_, nulls: 25%}}},
    items: {type: array, nulls: 2%, length: {min: 0, max: 3}, element: {type: struct, nulls: 5%, fields: {n: {type: tinyint, keys: 3}}}},
    attrs: {type: map, length: 2, key: {type: string, values: [secret_a, secret_b]}, value: {type: int32, keys: 4, nulls: 15%}}}}}`))
	run := func(source string) profile.Profile {
		return decode[profile.Profile](t, skewlab(t, 0, "profile", source, "--key", "Device.OS,small+blob", "--format", "json").stdout)
	}
	local, remote := run(dir+"/t"), run("file://"+dir+"/t")
	if !reflect.DeepEqual(local, remote) || strings.Contains(remote.Dataset, "secret") {
		t.Errorf("read locally: %+v\nthrough Spark: %+v", local, remote)
	}
	contains(t, remote.Dataset, "type: timestamp_ntz", "{key: {small: ", "share: 20%}", "length: 2", "nulls: 25%")
}
