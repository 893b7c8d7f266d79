package experiments

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"skewlab/experiments/spec"
	"skewlab/internal/sparkconf"
)

const defaultSource = "spark.sql.sources.default"

var (
	// className also takes an array's name, as Kryo's list has them.
	className = regexp.MustCompile(`^(\[+L)?([a-z_]\w*\.)+[A-Z][\w$.]*;?$`)
	// classSettings take nothing but classes, which then need no package.
	classSettings = []string{
		"spark.serializer", "spark.kryo.registrator", "spark.kryo.classesToRegister", "*Class", "*.class",
	}
	// neverLoaded settings hold names that Spark only compares.
	neverLoaded = []string{"*Rules", "*.rules", "*.disabledV2*", "*.useV1SourceList", "*.regex"}
	// shortNames are what Spark itself offers. It takes any other value of these settings for a class.
	shortNames = map[string][]string{
		"spark.shuffle.manager":                            {"sort", "tungsten-sort"},
		"spark.io.compression.codec":                       sparkCodecs,
		"spark.shuffle.mapStatus.compression.codec":        sparkCodecs,
		"spark.sql.streaming.stateStore.compression.codec": sparkCodecs,
	}
	sparkCodecs = []string{"lz4", "lzf", "snappy", "zstd"}
	// parquetCodecs are those that Spark accepts by name, and does not ship.
	parquetCodecs = map[string]string{
		"lzo": "com.hadoop.compression.lzo.LzoCodec", "brotli": "org.apache.hadoop.io.compress.BrotliCodec",
	}
	// oneWord matches a choice among names, to which a vendor may have added its own.
	oneWord = regexp.MustCompile(`^[A-Za-z][\w-]*$`)
)

func listItems(value string) []string {
	return strings.FieldsFunc(value, func(r rune) bool { return r == ',' || r == ' ' })
}

// classFor returns the class that Spark loads for one item of a setting's value, or "".
func classFor(key, item string) string {
	own := shortNames[key]
	switch {
	case key == defaultSource || sparkconf.Matches(key, neverLoaded...) || slices.Contains(own, strings.ToLower(item)):
		return ""
	case key == "spark.sql.parquet.compression.codec":
		return parquetCodecs[strings.ToLower(item)]
	case own != nil || className.MatchString(item) || sparkconf.Matches(key, classSettings...) && !sparkconf.IsBool(item):
		return item
	}
	return ""
}

// askProduction adds the questions that tell which of production's settings this Spark can follow.
func (q *Questions) askProduction(production map[string]string) {
	for _, key := range slices.Sorted(maps.Keys(production)) {
		value, before := production[key], len(q.Classes)
		for _, item := range listItems(value) {
			if class := classFor(key, item); class != "" {
				q.Classes = append(q.Classes, class)
			}
		}
		isChoice := len(q.Classes) == before && oneWord.MatchString(value) && !sparkconf.IsBool(value)
		switch {
		case key == defaultSource:
			q.Sources = append(q.Sources, value)
		case isChoice && !slices.Contains(q.Settings[key], value):
			q.Settings[key] = append(q.Settings[key], value)
		}
	}
}

// lacks reports whether any Spark of the run lacks what an item of a setting names. All arms must then do without it.
func (f *Facts) lacks(key, item string) bool {
	if f == nil {
		return false
	}
	return slices.Contains(f.LacksClasses, classFor(key, item)) || f.Settings[key].Errors[item] != "" ||
		key == defaultSource && slices.Contains(f.LacksSources, item) ||
		slices.ContainsFunc(slices.Collect(maps.Values(f.Others)),
			func(other *Facts) bool { return other.lacks(key, item) })
}

// withoutLacking returns production's settings without what Spark lacks, and says what that was, by key.
func (f *Facts) withoutLacking(production map[string]string) (settings, left map[string]string) {
	settings, left = maps.Clone(production), map[string]string{}
	for key, value := range production {
		var kept, lacking []string
		for _, item := range listItems(value) {
			if f.lacks(key, item) {
				lacking = append(lacking, item)
			} else {
				kept = append(kept, item)
			}
		}
		if len(lacking) == 0 {
			continue
		}
		left[key], settings[key] = strings.Join(lacking, ", "), strings.Join(kept, ",")
		if len(kept) == 0 {
			delete(settings, key)
		}
	}
	// Kryo would now refuse the classes that the missing code registered.
	const required = "spark.kryo.registrationRequired"
	if left["spark.kryo.registrator"] != "" && strings.EqualFold(settings[required], "true") {
		left[required] = "it needs the registrator"
		delete(settings, required)
	}
	return settings, left
}

func productionNotes(e *spec.Experiment, facts *Facts) []string {
	if e.BaselineFrom == nil {
		return nil
	}
	settings, left := facts.withoutLacking(e.Production())
	notes := []string{fmt.Sprintf("The baseline takes %d tuning settings from a production event log, "+
		"and none that names a queue, a catalog, a file or a secret.", len(settings))}
	asked := Questions{Settings: map[string][]string{}}
	asked.askProduction(settings)
	named := slices.Concat(asked.Classes, asked.Sources)
	if facts == nil && len(named) > 0 {
		notes = append(notes, "Production's settings name classes or data sources, "+
			"and `run` leaves out those that its Spark lacks: "+strings.Join(named, ", ")+".")
	}
	var lacking []string
	for _, key := range slices.Sorted(maps.Keys(left)) {
		if e.Baseline.Get(key) == nil {
			lacking = append(lacking, fmt.Sprintf("%s (%s)", key, left[key]))
		}
	}
	if len(lacking) > 0 {
		notes = append(notes, "Left out of production's settings, since this Spark lacks what they name: "+
			strings.Join(lacking, ", ")+". Production may therefore run otherwise. "+
			"To keep one, add its jar as spark.jars, or set it under `baseline`.")
	}
	return notes
}
