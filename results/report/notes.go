package report

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"skewlab/internal/format"
	"skewlab/results/checksum"
	"skewlab/results/verdict"
)

// fixedNotes words the notes that have no figures. One about an arm follows "ARM: "; one about a run stands alone.
var fixedNotes = map[verdict.NoteKind]string{
	verdict.NoBaseline:      "there is no baseline to compare it with",
	verdict.BaselineInvalid: "its baseline is invalid",
	verdict.ResultPending:   "its result has not been compared with the baseline's yet, so it has no verdict",
	verdict.OwnResult:       "its result is its own, so it is not compared with the baseline's and never recommended",
	verdict.CodeUnchecked:   "it runs other SQL or code, and its result could not be checked, so it is not recommended",
	verdict.Unpaired: "it shares no block with the baseline, " +
		"so the change cannot be told from whatever else differed between their runs",
	verdict.Drifting:       "it was still drifting against the baseline after its warm-ups",
	verdict.SetAside:       "set aside without a verdict, for staying well behind another arm; name it with --arms to get one",
	verdict.ControlDiffers: "it is the baseline again and yet differs from it, so distrust differences of this size",

	verdict.NoCountedTrial:        "no trial of it has been counted",
	verdict.NoTrialBesideBaseline: "it has no counted trial beside the baseline's",
	verdict.Imported:              "the trials were made elsewhere",

	verdict.ResultsNotCompared: "Results were not compared, so an arm may have returned other rows than its baseline.",
	verdict.NothingReplayed:    "There is no projection, since no counted trial of a valid arm could be replayed.",
}

// NoteText words a note or a problem.
func NoteText(n verdict.Note) string {
	withCause := func(text string) string {
		if n.Text == "" {
			return text
		}
		return text + ": " + n.Text
	}
	switch n.Kind {
	case verdict.Verbatim:
		return n.Text
	case verdict.TrialFailed:
		return withCause("it failed")
	case verdict.TrialTimedOut:
		return withCause("it timed out")
	case verdict.TrialsDisturbed:
		return withCause("disturbed trials were left out")
	case verdict.ResultDiffers:
		return differenceText(n.Result.Difference)
	case verdict.ResultGap:
		if n.Result.Gap == checksum.OrderUnknown {
			return "its result was not checked, since " + whyNotPassed(n)
		}
		return "results cannot be compared, since " + whyNotPassed(n)
	case verdict.ColumnsLeftOut:
		return "results were " + whyNotPassed(n)
	case verdict.NoiseFloor:
		return fmt.Sprintf("it is the baseline again, so it shows the noise floor: "+
			"changes of up to %s cannot be told from none", format.Percent(n.Noise))
	case verdict.QueueUsage:
		return usageText(n.Usage)
	case verdict.NotReplayed:
		return notReplayedText(n)
	}
	return fixedNotes[n.Kind]
}

// NoteTexts words each note.
func NoteTexts(notes []verdict.Note) []string {
	texts := make([]string, len(notes))
	for i, n := range notes {
		texts[i] = NoteText(n)
	}
	return texts
}

// whyNotPassed words a note as the cause of a check's outcome.
func whyNotPassed(n verdict.Note) string {
	switch n.Kind {
	case verdict.ResultsNotCompared:
		return "this run does not compare results"
	case verdict.OwnResult:
		return "its variable gives it a result of its own"
	case verdict.ResultPending:
		return "there is no checksum to compare"
	case verdict.ResultGap:
		return gapText(n.Result)
	case verdict.ColumnsLeftOut:
		return "compared without " + format.List(n.Result.LeftOut, mostColumns) +
			", where the baseline is empty or differs from one execution to the next"
	}
	return NoteText(n)
}

func usageText(u *verdict.Usage) string {
	return fmt.Sprintf("In the queue %s the run held %s vcore-seconds and %s GiB-seconds. "+
		"Outside the trials it waited %s in the queue, and %s for quiet.",
		u.Queue, humanize.Comma(u.VcoreSeconds), humanize.Comma(u.MemoryMBSeconds>>10),
		wallTime(u.QueuedMS), wallTime(u.QuietWaitMS))
}

func notReplayedText(n verdict.Note) string {
	var launches []string
	for _, launch := range n.Launches {
		launches = append(launches, strconv.Itoa(launch))
	}
	return fmt.Sprintf("The projection leaves out %s of %s %s: the event log %s.", english.Plural(n.Trials, "trial", ""),
		english.PluralWord(len(launches), "launch", "launches"), format.List(launches, 6), n.Text)
}

// mostColumns is how many of a result's columns a sentence names.
const mostColumns = 12

func gapText(o checksum.Outcome) string {
	switch {
	case o.Gap == checksum.NoRows && o.EmptiedBy != "":
		return "the baseline gave no rows: none came out of " + o.EmptiedBy
	case o.Gap == checksum.NoRows:
		return "the baseline gave no rows"
	case o.Gap == checksum.OrderUnknown:
		return "it sorts by another expression than the baseline; select the sort keys in both, and they can be compared"
	case o.Gap == checksum.WritesUnseen:
		return "a write is outside ${output}, where it is not read back, or has another target than the baseline's"
	case o.Gap == checksum.RowsUnpaired:
		return "the baseline puts its values into other rows from one execution to the next"
	}
	return "the baseline's result differs from one execution to the next"
}

func differenceText(d *checksum.Difference) string {
	gives, place := "returns", ""
	if d.Want.Written {
		gives = "writes"
	}
	if d.Want.Name != "" && (d.Want.Written || !d.Sole) {
		place = " in " + d.Want.Name
	}
	var names []string
	for _, i := range d.Columns {
		names = append(names, d.Want.Columns[i].Name)
	}
	differing := format.List(names, mostColumns)
	switch {
	case d.Kind == checksum.MissingTable && d.Want.Written:
		return fmt.Sprintf("it writes nothing to %s, where the baseline writes %d rows", d.Want.Name, d.Want.Rows)
	case d.Kind == checksum.MissingTable:
		return "it lacks the baseline's " + d.Want.Name
	case d.Kind == checksum.ExtraQuery:
		return "it has a " + d.Got.Name + ", and the baseline has none"
	case d.Kind == checksum.OtherColumns:
		return fmt.Sprintf("it %s the columns %s%s where the baseline %[1]s %[4]s",
			gives, schema(d.Got), place, schema(d.Want))
	case d.Kind == checksum.OtherCount:
		return fmt.Sprintf("it %s %d rows%s where the baseline %[1]s %[4]d", gives, d.Got.Rows, place, d.Want.Rows)
	case d.Kind == checksum.OtherOrder:
		return fmt.Sprintf("it %s its rows%s without the baseline's ORDER BY, whose order is part of the result",
			gives, place)
	case d.Kind == checksum.OtherRows && len(names) > 0:
		return fmt.Sprintf("it %s the baseline's values%s, but has those of %s in other rows", gives, place, differing)
	case len(names) > 0:
		return fmt.Sprintf("it %s other values than the baseline%s, in %s", gives, place, differing)
	}
	return fmt.Sprintf("it %s as many rows%s as the baseline (%d), but not the same ones", gives, place, d.Got.Rows)
}

func schema(t checksum.Table) string {
	var columns []string
	for _, c := range t.Columns {
		columns = append(columns, strings.TrimSpace(c.Name+" "+c.Type))
	}
	return strings.Join(columns, ", ")
}

// FlagText says what --fail-on found.
func FlagText(f verdict.Flag) string {
	arm, m := f.Arm, f.Metrics[f.Metric]
	if len(f.Cell) > 0 {
		arm += " (" + f.Cell.String() + ")"
	}
	switch {
	case !f.Valid:
		return fmt.Sprintf("--fail-on cannot judge %s of %s, which is invalid", f.Metric, arm)
	case m.Verdict == verdict.Worse && m.Ratio != nil:
		return fmt.Sprintf("--fail-on matched: %s is worse in %s, by %s", arm, f.Metric, distance(*m.Ratio))
	case m.Verdict == verdict.Worse:
		return fmt.Sprintf("--fail-on matched: %s is worse in %s", arm, f.Metric)
	case m.Candidate == nil:
		return fmt.Sprintf("--fail-on cannot judge %s of %s, which was not measured", f.Metric, arm)
	}
	return fmt.Sprintf("--fail-on did not match, but %s of %s is inconclusive", f.Metric, arm)
}

// facts says what the report rests on.
func facts(r *verdict.Report) string {
	text := english.Plural(r.Trials, "trial", "") + " in " + english.Plural(r.Launches, "launch", "launches")
	if r.WallMS > 0 {
		text += ", " + wallTime(r.WallMS)
	}
	if r.Spark.Version != "" {
		text += ", on Spark " + r.Spark.Version
	}
	if r.Spark.Master != "" {
		text += " (" + r.Spark.Master + ")"
	}
	return text
}

func footer(r *verdict.Report, questionMarks bool) []string {
	legend := fmt.Sprintf("Intervals are %s, widened for testing several arms several times", format.Percent(1-r.Alpha))
	biased := func(c verdict.Comparison) bool { return c.Metrics[r.Objective].WarmupBias != nil }
	if slices.ContainsFunc(r.Comparisons, biased) {
		legend += ", and for warm-up"
	}
	lines := []string{fmt.Sprintf("%s. Threshold: %s.", legend, format.Percent(r.Threshold))}
	var last []string
	if questionMarks {
		last = append(last, "? is inconclusive.")
	}
	if r.Stopped != "" {
		last = append(last, "Stopped: "+strings.TrimSuffix(r.Stopped, ".")+".")
	}
	return append(lines, strings.Join(last, " "))
}

// anyRun stands for the run folder in a report that is passed on.
const anyRun = "RUN"

// notes gives what holds for the whole run. Its commands name the run's folder, or they would take the latest.
func notes(r *verdict.Report, dir string) []string {
	var texts []string
	if r.MoreBudgetMS > 0 {
		resume := format.Shell("skewlab", "resume", dir, "--budget", budget(r.MoreBudgetMS))
		texts = append(texts, "To add the launches that are missing: "+resume)
	}
	for _, note := range slices.Concat(NoteTexts(r.Notes), projectionNotes(r.Projection)) {
		texts = append(texts, "Note: "+note)
	}
	return texts
}

func projectionNotes(projection *verdict.Projection) []string {
	if projection == nil {
		return nil
	}
	texts := NoteTexts(projection.Notes)
	if len(projection.Arms) == 0 {
		return texts
	}
	return append(texts, "The projection replays the measured tasks, first on their own cores as a check. "+
		"The range allows for tasks that slow each other down. "+
		"A real cluster's network, disks and input splits can change more.")
}

func wallTime(ms int64) string {
	return (time.Duration(ms) * time.Millisecond).Round(time.Second).String()
}

// budget rounds a time up to one that is easy to type.
func budget(ms int64) string {
	minutes := (ms + 59_999) / 60_000
	switch {
	case minutes > 120:
		return fmt.Sprintf("%dh", (minutes+59)/60)
	case minutes > 15:
		minutes = (minutes + 4) / 5 * 5
	}
	return fmt.Sprintf("%dm", minutes)
}
