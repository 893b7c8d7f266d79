package conditions

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"skewlab/internal/format"
)

var subjects = map[string]string{
	"spark": "Spark", "java": "Java", "executors": "the number of executors", "cores": "the number of cores",
	"rows": "the number of rows read", "bytes": "the amount read",
	"files": "the number of files read", "file_bytes": "the size of the files read",
}

// Subject names what differs, other than a setting or a plan.
func (d Difference) Subject() string { return subjects[d.Key] }

// String is a phrase, such as "spark.x is 4 where the baseline has 2". It is written here, and not with the
// reports' wording, because a run stores it in its folder.
func (d Difference) String() string { return d.Against("the baseline") }

// Against is String with another name for the baseline.
func (d Difference) Against(other string) string {
	b, c := d.Baseline, d.Candidate
	switch d.Kind {
	case KindSetting:
		return d.settingPhrase(other)
	case KindPlan:
		return d.planPhrase(other)
	case KindInput, KindExecutors:
		x, y := d.Amounts()
		b, c = humanize.Comma(x), humanize.Comma(y)
		if strings.HasSuffix(d.Key, "bytes") {
			b, c = humanize.IBytes(uint64(max(x, 0))), humanize.IBytes(uint64(max(y, 0)))
		}
		if b == c { // once rounded
			b, c = humanize.Comma(x)+" B", humanize.Comma(y)+" B"
		}
		if d.Kind == KindInput && x > 0 && y > 0 && d.Exceeds(0.001) {
			b += " (" + format.Change(float64(y)/float64(x)) + ")"
		}
	}
	return fmt.Sprintf("%s is %s where %s has %s", d.Subject(), c, other, b)
}

func (d Difference) planPhrase(other string) string {
	switch {
	case d.Key == "arguments":
		return "the plan has the same operators as " + other + ", with other arguments " +
			"(paths, filters, columns or partition counts)"
	case d.Baseline == "" && d.Candidate == "":
		return "the plan has its operators in another order than " + other
	case d.Baseline == "":
		return fmt.Sprintf("the plan adds %s to that of %s", d.Candidate, other)
	case d.Candidate == "":
		return fmt.Sprintf("the plan does without %s, which %s has", d.Baseline, other)
	}
	return fmt.Sprintf("the plan has %s where %s has %s", d.Candidate, other, d.Baseline)
}

func (d Difference) settingPhrase(other string) string {
	const longest = 60
	cut := func(text string) string { return format.Truncate(text, 2*longest) }
	b, c := d.Baseline, d.Candidate
	switch {
	case b == c:
		return fmt.Sprintf("%s has another value than in %s, which is not shown", d.Key, other)
	case b == NotSet:
		return fmt.Sprintf("%s is %s where %s does not set it", d.Key, cut(c), other)
	case c != NotSet && max(len(b), len(c)) > longest:
		// JVM options and class paths are long, and mostly equal.
		added, dropped := wordsOnlyIn(c, b), wordsOnlyIn(b, c)
		switch {
		case added == "" && dropped == "":
			return fmt.Sprintf("%s has its parts in another order than in %s", d.Key, other)
		case dropped == "":
			return fmt.Sprintf("%s has %s, which %s lacks", d.Key, cut(added), other)
		case added == "":
			return fmt.Sprintf("%s lacks %s, which %s has", d.Key, cut(dropped), other)
		}
		return fmt.Sprintf("%s has %s where %s has %s", d.Key, cut(added), other, cut(dropped))
	}
	return fmt.Sprintf("%s is %s where %s has %s", d.Key, c, other, cut(b))
}

func wordsOnlyIn(text, other string) string {
	split := func(s string) []string { return strings.Fields(strings.ReplaceAll(s, ",", " ")) }
	known := map[string]bool{}
	for _, word := range split(other) {
		known[word] = true
	}
	return strings.Join(slices.DeleteFunc(split(text), func(word string) bool { return known[word] }), " ")
}
