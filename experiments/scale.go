package experiments

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"skewlab/experiments/spec"
	"skewlab/internal/sparkconf"
)

// scaledThresholds shrinks the thresholds with the data, so that a small run takes the plan of the full one.
func scaledThresholds(scale float64, facts *Facts, own, fixed map[string]string) map[string]string {
	if scale >= 1 {
		return nil
	}
	scaled := map[string]string{}
	for _, key := range sparkconf.PlanThresholds {
		value, set := own[key]
		if !set {
			value, set = fixed[key]
		}
		if !set {
			value = facts.defaultOf(key)
		}
		if size, ok := sparkconf.ParseSize(value); ok && size > 0 { // -1 and 0 turn a feature off at any scale
			scaled[key] = fmt.Sprintf("%.0fb", math.Ceil(float64(size)*scale))
		}
	}
	return scaled
}

// defaultOf is the site's default, once Spark has been asked. It writes "<undefined>" or the like where it has none.
func (f *Facts) defaultOf(key string) string {
	if f == nil || f.Settings[key].Default == nil || strings.HasPrefix(*f.Settings[key].Default, "<") {
		return sparkconf.Default(key)
	}
	return *f.Settings[key].Default
}

func scaleNotes(e *spec.Experiment) []string {
	if e.Scale >= 1 {
		return nil
	}
	return []string{fmt.Sprintf("The data is scaled by %g, and so are the byte thresholds for broadcasts, AQE and file "+
		"splits, so that Spark plans as it would at full size. Confirm the finalists at full size with --arms.", e.Scale)}
}

// thresholdNotes keeps a size that suits a small dataset from being copied to a large job.
func thresholdNotes(e *spec.Experiment, arm *Arm) []string {
	isVaried := func(key string) bool {
		size, ok := sparkconf.ParseSize(arm.Changes[key])
		return ok && size > 0
	}
	if e.Dataset == nil || !slices.ContainsFunc(sparkconf.PlanThresholds, isVaried) {
		return nil
	}
	return []string{"Byte thresholds hold for data of the size that the dataset file gives. " +
		"For a larger job, raise them in proportion."}
}
