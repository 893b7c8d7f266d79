package experiments

import (
	"fmt"
	"math"
	"strings"

	"skewlab/input"
)

// thresholds are the byte sizes that decide Spark's plan, with its defaults. One without follows another.
var thresholds = map[string]string{
	"spark.sql.autoBroadcastJoinThreshold":                        "10m",
	"spark.sql.adaptive.autoBroadcastJoinThreshold":               "",
	"spark.sql.adaptive.maxShuffledHashJoinLocalMapThreshold":     "",
	"spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes": "256m",
	"spark.sql.adaptive.advisoryPartitionSizeInBytes":             "64m",
	"spark.sql.adaptive.coalescePartitions.minPartitionSize":      "1m",
	"spark.sql.files.maxPartitionBytes":                           "128m",
	"spark.sql.files.openCostInBytes":                             "4m",
}

// scaleThresholds shrinks the thresholds with the data, so that a small run takes the plan of the full one.
func (b *builder) scaleThresholds(settings map[string]string) {
	if b.Scale >= 1 {
		return
	}
	site := b.fixedSettings()
	for key, builtIn := range thresholds {
		var size input.Size
		value, set := settings[key]
		if !set {
			value, set = site[key]
		}
		if !set {
			value = builtIn
			if b.facts != nil && b.facts.Settings[key].Default != nil && !strings.HasPrefix(*b.facts.Settings[key].Default, "<") {
				value = *b.facts.Settings[key].Default
			}
		}
		if size.UnmarshalText([]byte(value)) == nil && size > 0 { // -1 and 0 turn a feature off at any scale
			settings[key] = fmt.Sprintf("%.0fb", math.Ceil(float64(size)*b.Scale))
		}
	}
	b.note(fmt.Sprintf("The data is scaled by %g, and so are the byte thresholds for broadcasts, AQE and file splits, so that Spark "+
		"plans as it would at full size. Confirm the finalists at full size with --arms.", b.Scale))
}

// noteThresholds keeps a size that suits a small dataset from being copied to a large job.
func (b *builder) noteThresholds(arm *Arm) {
	for key, value := range arm.Changes {
		var size input.Size
		if _, is := thresholds[key]; is && b.Dataset != nil && size.UnmarshalText([]byte(value)) == nil && size > 0 {
			b.note("Byte thresholds hold for data of the size that the dataset file gives. For a larger job, raise them in proportion.")
		}
	}
}
