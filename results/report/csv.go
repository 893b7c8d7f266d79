package report

import (
	"encoding/csv"
	"io"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"skewlab/internal/format"
	"skewlab/results"
	"skewlab/results/verdict"
)

// CSV writes a row for each metric of each arm. An invalid arm has one row, with no figures.
func CSV(w io.Writer, r *verdict.Report) error {
	rows := [][]string{{
		"cell", "arm", "metric", "baseline", "candidate", "diff", "ratio", "ci_low", "ci_high",
		"diff_ci_low", "diff_ci_high", "p", "launches", "verdict", "recommended", "problems", "checked",
	}}
	for _, s := range byCell(r) {
		add := func(arm, name string, m verdict.Metric, problems []string) {
			launches := ""
			c := s.arm(arm)
			if arm == s.advice.Arm && caveat(c) != "" {
				problems = append(problems, strings.Trim(caveat(c), " ()"))
			}
			if m.Launches > 0 {
				launches = strconv.Itoa(m.Launches)
			}
			rows = append(rows, slices.Concat(
				[]string{inert(s.baseline.Cell.String()), inert(arm), inert(name)},
				[]string{decimal(m.Baseline), decimal(m.Candidate), decimal(m.Diff), decimal(m.Ratio)},
				bounds(m.CI), bounds(m.DiffCI),
				[]string{decimal(m.P), launches, string(m.Verdict), strconv.FormatBool(arm == s.advice.Arm)},
				[]string{inert(strings.Join(problems, "; ")), strconv.FormatBool(c.Checked)},
			))
		}
		for _, c := range s.arms {
			add(c.Arm, r.Objective, c.Metrics[r.Objective], NoteTexts(c.Problems))
			for _, name := range slices.Sorted(maps.Keys(c.Metrics)) {
				if c.Valid && name != r.Objective {
					add(c.Arm, name, c.Metrics[name], nil)
				}
			}
		}
		var base *float64
		for _, a := range s.projected { // the baseline's comes first
			var doubts []string
			if a.Doubtful {
				doubts = []string{doubt}
			}
			if a.Arm == results.Baseline {
				base = &a.ProjectedMS
			} else {
				name := "projected_runtime_ms_on_" + strconv.Itoa(r.Projection.Cores) + "_cores"
				m := verdict.Metric{Baseline: base, Candidate: &a.ProjectedMS, Ratio: a.Ratio, Verdict: "projection"}
				add(a.Arm, name, m, doubts)
			}
		}
	}
	return csv.NewWriter(w).WriteAll(rows)
}

// formula finds where a spreadsheet would start one. Some split a line at semicolons, whatever its quotes.
var formula = regexp.MustCompile(`(^|;)([ "]*[-+=@－＋＝＠])`)

// inert keeps a user's text on one row, and keeps a spreadsheet from running it.
func inert(text string) string { return formula.ReplaceAllString(format.Plain(text), "$1'$2") }

func decimal(v *float64) string {
	if v == nil {
		return ""
	}
	return strconv.FormatFloat(*v, 'g', 12, 64)
}

func bounds(interval *[2]float64) []string {
	if interval == nil {
		return []string{"", ""}
	}
	return []string{decimal(&interval[0]), decimal(&interval[1])}
}
