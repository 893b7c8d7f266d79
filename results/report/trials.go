package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/dustin/go-humanize/english"

	"skewlab/internal/format"
	"skewlab/results"
	"skewlab/results/document"
	"skewlab/results/document/chart"
	"skewlab/results/metric"
)

var (
	seriesMarks = []chart.Mark{
		{Symbol: chart.Square, Class: "s1"}, {Symbol: chart.Diamond, Class: "s2"}, {Symbol: chart.Up, Class: "s3"},
		{Symbol: chart.Plus, Class: "s4"}, {Symbol: chart.Down, Class: "s5"},
	}
	restMark   = chart.Mark{Symbol: chart.Dot, Class: "rest"}
	warmupMark = chart.Mark{Symbol: chart.Circle, Class: "rest hollow"}
	faultMark  = chart.Mark{Symbol: chart.Cross, Class: "invalid"}
)

// trials shows each of the cell's trials in run order.
func (s *section) trials(rec *record) document.Section {
	const mostListed = 1000
	trials := rec.trials[s.baseline.Cell.String()]
	if len(trials) == 0 {
		return document.Section{}
	}
	marks, legend := s.series()
	// value gives nothing of an invalid arm, whose short times would look like a gain.
	value := func(t results.Trial) (float64, bool) {
		v, measured := t.Metrics[rec.Objective]
		_, valid := marks[t.Arm]
		return v, valid && measured && v >= 0 && (t.Status == results.OK || t.Status == results.Warmup)
	}
	table := document.Table{Layout: document.Wide, Columns: append(
		document.Columns("arm", "trial", "launch", "block", metric.Noun(rec.Objective)),
		document.Column{Title: "status", Kind: document.Word},
	)}
	plot := chart.NewPlot(title(rec.Objective)+" of each trial, in run order", rec.Objective, trialScale(trials, value))
	const lane = -7 // above the plot
	var warmups, faults bool
	for i, t := range trials {
		x := 100 * (float64(i) + 0.5) / float64(len(trials))
		v, drawn := value(t)
		amount, status := "", string(t.Status)
		if _, valid := marks[t.Arm]; drawn {
			amount = metric.Amount(rec.Objective, v)
		} else if !valid && (t.Status == results.OK || t.Status == results.Warmup) {
			status = "its arm is invalid"
		}
		mark, y := marks[t.Arm], plot.Y(v)
		if !drawn {
			mark, y, faults = faultMark, lane, true
		} else if t.Status == results.Warmup {
			mark.Class, warmups = mark.Class+" hollow", true
		}
		plot.Mark(mark, x, y, fmt.Sprintf("%s: %s", t.Arm, cmp.Or(amount, status)))
		if i < mostListed {
			table.Rows = append(table.Rows,
				document.Cells(t.Arm, strconv.Itoa(i+1), strconv.Itoa(t.Launch), strconv.Itoa(t.Block), amount, status))
		}
	}
	divideLaunches(plot, trials)
	if warmups {
		legend = append(legend, document.Key{Mark: warmupMark, Text: "hollow: a warm-up, not counted"})
	}
	if faults {
		legend = append(legend, document.Key{Mark: faultMark, Text: "failed, disturbed or of an invalid arm"})
	}
	listed := "List of " + english.Plural(len(trials), "trial", "") + ", counted or not"
	if len(trials) > mostListed {
		listed = fmt.Sprintf("List of the first %d trials; trials.jsonl has all %d", mostListed, len(trials))
	}
	return document.Section{
		Title: "Each trial, in run order", Figures: []document.Figure{{Drawing: &plot.Drawing}},
		Legend: legend, Items: leftOut(trials),
		Sections: []document.Section{{Title: listed, Fold: document.Bulk, Tables: []document.Table{table}}},
	}
}

// series gives each valid arm a mark. Of more arms than can be told apart, only the recommended one has its own.
func (s *section) series() (map[string]chart.Mark, []document.Key) {
	if !s.valid() {
		return nil, nil
	}
	marks := map[string]chart.Mark{results.Baseline: baselineMark}
	legend := []document.Key{{Mark: baselineMark, Text: results.Baseline}}
	arms := s.byInterest()
	for i, c := range arms {
		marks[c.Arm] = restMark
		if len(arms) <= len(seriesMarks) || c.Arm == s.advice.Arm {
			marks[c.Arm], legend = seriesMarks[i], append(legend, document.Key{Mark: seriesMarks[i], Text: c.Arm})
		}
	}
	if rest := len(marks) - len(legend); rest > 0 {
		legend = append(legend, document.Key{Mark: restMark, Text: fmt.Sprintf("%d other arms", rest)})
	}
	return marks, legend
}

// trialScale is logarithmic where cold warm-ups would press the counted trials flat.
func trialScale(trials []results.Trial, value func(results.Trial) (float64, bool)) chart.Scale {
	least, most := math.Inf(1), 0.0
	for _, t := range trials {
		if v, drawn := value(t); drawn {
			least, most = min(least, v), max(most, v)
		}
	}
	if least > 0 && most > 5*least {
		return chart.Scale{Lo: least, Hi: most, Log: true}.Padded(0.06)
	}
	return chart.FromZero(most)
}

// divideLaunches draws a line where a launch begins, and names those that have room.
func divideLaunches(plot *chart.Plot, trials []results.Trial) {
	back, free, prefix := &chart.Drawing{}, 0.0, "launch "
	for from := 0; from < len(trials); {
		to := from + 1
		for to < len(trials) && trials[to].Launch == trials[from].Launch {
			to++
		}
		x, end := 100*float64(from)/float64(len(trials)), 100*float64(to)/float64(len(trials))
		if from > 0 && to-from > 1 {
			back.Line("level", x, 0, x, 100)
		}
		middle := (x + end) / 2
		if middle >= free {
			back.Below(middle, prefix+strconv.Itoa(trials[from].Launch))
			free, prefix = max(middle, float64(len(prefix))*1.5)+11+float64(len(prefix)), ""
		}
		from = to
	}
	plot.Shapes = slices.Concat(back.Shapes, plot.Shapes)
}

// leftOut gives the reason of each trial that failed, timed out or was disturbed.
func leftOut(trials []results.Trial) []document.Line {
	const most = 20
	var lines []document.Line
	for i, t := range trials {
		if t.Status != results.OK && t.Status != results.Warmup {
			text := fmt.Sprintf("Trial %d (%s, launch %d) has the status %s, and is not counted",
				i+1, t.Arm, t.Launch, t.Status)
			if t.Reason != "" {
				text += ": " + format.Truncate(t.Reason, 300)
			}
			lines = append(lines, document.Line{Text: text, Tone: document.Warning})
		}
	}
	if len(lines) > most {
		rest := fmt.Sprintf("%d more are not counted; trials.jsonl has their reasons.", len(lines)-most)
		return append(lines[:most], document.Line{Text: rest})
	}
	return lines
}
