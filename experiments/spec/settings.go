package spec

import (
	"strconv"
	"strings"

	"skewlab/internal/input"
	"skewlab/internal/sparkconf"
)

// ownSettings are how skewlab gets its answers. Each has the key of `cluster` that stands for it, if one does.
var ownSettings = map[string]string{
	"spark.submit.deployMode": "deploy_mode", sparkconf.YARNQueue: "queue",
	sparkconf.EventLog: "", sparkconf.EventLogDir: "",
	"spark.yarn.maxAppAttempts": "", "spark.yarn.submit.waitAppCompletion": "",
}

func checkSetting(key string, value *input.Node) error {
	instead, own := ownSettings[key]
	switch {
	case !strings.HasPrefix(key, "spark."):
		return value.Errorf("%q is not a Spark setting, which starts with `spark.`; "+
			"for a Hadoop setting write spark.hadoop.%s", key, key)
	case strings.ContainsAny(key, "= \t\n"):
		return value.Errorf("%q is not a setting's name; write `name: value`", key)
	case instead != "":
		return value.Errorf("%s is fixed for a run; write it as `%s` under `cluster`", key, instead)
	case own:
		return value.Errorf("skewlab sets %s itself; remove it", key)
	case value.Kind != input.Scalar:
		return value.Errorf("%s takes a single value; write '' for an empty one", key)
	}
	return nil
}

// settingValue spells YAML's on, off, yes and no as Spark needs them.
func settingValue(key, text string) string {
	text = strings.TrimSpace(text)
	isWord := strings.HasSuffix(key, "level") || strings.Contains(key, "Env.")
	if b, err := input.ParseBool(text); err == nil && !isWord {
		return strconv.FormatBool(b)
	}
	return text
}

func settingsIn(node *input.Node) map[string]string {
	settings := map[string]string{}
	for _, setting := range entries(node) {
		settings[setting.Key] = settingValue(setting.Key, setting.Text)
	}
	return settings
}
