package report

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"skewlab/results"
	"skewlab/results/report/document"
	"skewlab/results/report/terminal"
)

// repeat gives the command that makes the run again. Trials that were made elsewhere have none.
func repeat(run *results.Run) document.Section {
	if len(run.Experiment) == 0 || string(run.Experiment) == "null" {
		return document.Section{}
	}
	return document.Section{Title: "Repeat this run", Code: []document.Code{{Language: "sh", Text: terminal.Shell(command(run)...)}}}
}

// zeroParts matches what a duration's text has to spare: the 0m0s of 1h0m0s.
var zeroParts = regexp.MustCompile(`([hm])(0m)?0s$`)

func command(run *results.Run) []string {
	words := []string{"skewlab", "run", run.Source}
	if run.Source == "" { // only the demo has no file
		words = []string{"skewlab", "demo"}
	}
	flag := func(name, value string, wanted bool) {
		if wanted {
			words = append(words, "--"+name, value)
		}
	}
	m := run.Measure
	flag("cluster", run.ClusterFile, run.ClusterFile != "")
	flag("scale", strconv.FormatFloat(run.Scale, 'f', -1, 64), run.Scale > 0 && run.Scale != 1)
	flag("arms", strings.Join(run.Only, ","), len(run.Only) > 0)
	flag("budget", zeroParts.ReplaceAllString((time.Duration((m.BudgetMS+999)/1000)*time.Second).String(), "$1"), m.BudgetMS > 0)
	flag("threshold", fmt.Sprintf("%.6g%%", 100*m.Threshold), m.Threshold != results.DefaultThreshold || gjson.GetBytes(run.Experiment, "measure.threshold").Exists())
	flag("spark-home", run.SparkHome, run.SparkHome != "")
	return words
}
