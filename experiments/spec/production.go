package spec

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"skewlab/internal/input"
	"skewlab/internal/secret"
	"skewlab/internal/sparkconf"
	"skewlab/results/conditions"
	"skewlab/results/eventlog"
	"skewlab/results/metric"
)

var tuningOption = regexp.MustCompile(`^-(XX:[+-]?\w+(=[\w.]+)?|Xm[sn]\w+|Xss\w+)$`)

// Production returns the tuning settings that `baseline_from` gave.
func (e *Experiment) Production() map[string]string { return settingsIn(e.BaselineFrom) }

// readProduction replaces an event log's path under `baseline_from` by the tuning settings in that log.
func (e *Experiment) readProduction() error {
	from := e.BaselineFrom
	switch {
	case from == nil:
		return nil
	case from.Kind == input.Map: // as a run stores it
		for _, setting := range from.Items {
			if err := checkSetting(setting.Key, setting); err != nil {
				return err
			}
		}
		return nil
	case from.Kind != input.Scalar:
		return from.Errorf("baseline_from takes the path of one event log")
	}
	app, err := eventlog.Read(from.Path())
	if err != nil {
		return from.Errorf("baseline_from: %v", err)
	}
	if len(app.Settings) == 0 {
		return from.Errorf("baseline_from: %s holds no settings; give the whole log, from its first file", from.Text)
	}
	taken := &input.Node{Kind: input.Map, File: from.File, Line: from.Line}
	observed := conditions.Observe(app)
	settings := observed.Settings
	var changing []string
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		value := settings[key]
		if strings.HasSuffix(key, "JavaOptions") { // without what Spark adds, and what names an agent or a file
			value = strings.Join(slices.DeleteFunc(strings.Fields(value), func(option string) bool {
				return !tuningOption.MatchString(option) || option == "-XX:+IgnoreUnrecognizedVMOptions"
			}), " ")
		}
		switch {
		case value == "" || !sparkconf.IsTuning(key) || secret.Is(key, value):
		case slices.Contains(observed.Changing, key):
			if e.Baseline.Get(key) == nil {
				changing = append(changing, key+" ("+value+")")
			}
		default:
			taken.Set(key, &input.Node{Kind: input.Scalar, Text: value, File: from.File, Line: from.Line})
		}
	}
	if len(changing) > 0 {
		return from.Errorf("baseline_from: the application changed %s between its queries; "+
			"choose a value under `baseline`", strings.Join(changing, ", "))
	}
	e.Node.Set("baseline_from", taken)
	e.ProductionMS = app.Metrics()[metric.RuntimeMS]
	return nil
}
