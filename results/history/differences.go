package history

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"skewlab/internal/sparkconf"
	"skewlab/results"
)

// Difference is one thing that was not the same in two runs. A long thing, such as SQL, has no values.
type Difference struct {
	Kind string `json:"kind"` // data, workload, settings or spark
	What string `json:"what"`
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
}

// setUp is what a run recorded of the conditions of one baseline.
type setUp struct {
	arm                     results.Arm
	spark                   results.Spark
	scale                   float64
	mode, queue, deployMode string
}

func setUpOf(run *results.Skimmed, arm results.Arm) setUp {
	return setUp{
		arm: arm, spark: run.Spark, scale: cmp.Or(run.Scale, 1), mode: run.Measure.Mode,
		queue: cmp.Or(run.Queue, results.NotSet), deployMode: cmp.Or(run.DeployMode, "client"),
	}
}

func differences(a, b setUp) []Difference {
	all := []Difference{}
	changed := func(kind, what string, same bool) {
		if !same {
			all = append(all, Difference{Kind: kind, What: what})
		}
	}
	value := func(kind, what, from, to string) {
		if from != to {
			all = append(all, Difference{kind, what, from, to})
		}
	}
	data := "the data"
	if len(b.arm.SQL) == 0 { // an application's files are in the same fingerprint
		data = "the data or the application"
	}
	changed("data", data, a.arm.Data == b.arm.Data)
	value("data", "--scale", strconv.FormatFloat(a.scale, 'g', -1, 64), strconv.FormatFloat(b.scale, 'g', -1, 64))
	changed("workload", "the SQL", slices.Equal(a.arm.SQL, b.arm.SQL) && slices.Equal(a.arm.Setup, b.arm.Setup))
	changed("workload", "the arguments", slices.Equal(a.arm.Args, b.arm.Args))
	value("workload", "salt", strconv.Itoa(max(a.arm.Salt, 1)), strconv.Itoa(max(b.arm.Salt, 1)))
	value("spark", "Spark", a.spark.Version, b.spark.Version)
	value("spark", "Java", a.spark.Java, b.spark.Java)
	value("spark", "master", a.spark.Master, b.spark.Master)
	value("spark", "deploy_mode", a.deployMode, b.deployMode)
	value("spark", "queue", a.queue, b.queue)
	value("settings", "measure.mode", a.mode, b.mode)
	if maps.Equal(a.arm.Settings, b.arm.Settings) {
		return all
	}
	keys := slices.AppendSeq(slices.Collect(maps.Keys(a.arm.Settings)), maps.Keys(b.arm.Settings))
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		from, to := a.setting(key), b.setting(key)
		if !sparkconf.SameValue(from, to) {
			value("settings", key, from, to)
		}
	}
	return all
}

func (s setUp) setting(key string) string {
	if value, ok := s.arm.Settings[key]; ok {
		return value
	}
	return results.NotSet
}
