package cli

import (
	"regexp"
	"strings"
	"testing"

	"skewlab/results/report"
)

func TestCompareSaysThatResultsWereNotCompared(t *testing.T) {
	args := []string{"compare", "--baseline", stretchedLogs(t, 3, 3.05, 2.98), "--candidate", stretchedLogs(t, 1, 1.02, 0.99)}
	const restOfSentence = `([^.]|\.\S)*`
	for format, advice := range map[string]string{
		"text": "Use candidate", "markdown": "The candidate ran", "html": "The candidate ran",
		"json": `"reason":`,
		"csv":  "better,true,",
	} {
		flags := []string{"--format", format}
		out := strings.Join(strings.Fields(skewlab(t, exitDone, append(args, flags...)...).stdout), " ")
		sentences := regexp.MustCompile(advice+restOfSentence).FindAllString(out, -1)
		if len(sentences) == 0 {
			t.Errorf("%s has no advice: %s", format, out)
		}
		for _, sentence := range sentences {
			contains(t, sentence, report.NotCompared)
		}
		if format == "json" {
			contains(t, out, `"checked": false`)
		}
	}
}
