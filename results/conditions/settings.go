package conditions

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"skewlab/internal/format"
	"skewlab/internal/secret"
	"skewlab/internal/sparkconf"
	"skewlab/results/eventlog"
)

// effectiveSettings lays the queries' overrides over the application's settings. A key that
// changed between queries gets all its values, and is among the changing.
func effectiveSettings(app *eventlog.App, queries []*eventlog.Query) (settings map[string]string, changing []string) {
	overrides, uses := map[string]map[string]bool{}, map[string]int{}
	for _, query := range queries {
		for key, value := range query.Settings {
			if overrides[key] == nil {
				overrides[key] = map[string]bool{}
			}
			overrides[key][value] = true
			uses[key]++
		}
	}
	settings = map[string]string{}
	maps.Copy(settings, app.Settings)
	for key, values := range overrides {
		if value, set := settings[key]; uses[key] < len(queries) && set {
			values[value] = true
		} else if uses[key] < len(queries) {
			values[NotSet] = true
		}
		settings[key] = strings.Join(slices.Sorted(maps.Keys(values)), " or ")
		if len(values) > 1 {
			changing = append(changing, key)
		}
	}
	maps.DeleteFunc(settings, func(key, _ string) bool { return sparkconf.IsPerLaunch(key) })
	return settings, changing
}

func settingDifferences(baseline, candidate map[string]string) []Difference {
	both := map[string]string{}
	maps.Copy(both, baseline)
	maps.Copy(both, candidate)
	secrets := sync.OnceValue(func() *secret.Scrubber {
		s := &secret.Scrubber{}
		s.AddSettings(baseline)
		s.AddSettings(candidate)
		return s
	})
	var all []Difference
	for _, key := range slices.Sorted(maps.Keys(both)) {
		b, inBaseline := baseline[key]
		c, inCandidate := candidate[key]
		hidden := b == secret.Mask || c == secret.Mask // by Spark, so nothing can be told
		// Empty equals not set, since Spark writes an empty list for jars and files that nobody gave.
		if b == c || inBaseline && inCandidate && (hidden || sparkconf.SameSetting(key, b, c)) {
			continue
		}
		all = append(all, Difference{
			KindSetting, format.Plain(key),
			shown(secrets(), key, b, inBaseline), shown(secrets(), key, c, inCandidate),
		})
	}
	return all
}

func shown(secrets *secret.Scrubber, key, value string, set bool) string {
	switch {
	case !set:
		return NotSet
	case secrets.Is(key, value):
		return secret.Mask
	case format.Plain(value) == "":
		return "empty"
	}
	return format.Plain(value)
}
