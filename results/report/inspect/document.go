package inspect

import (
	"cmp"
	"slices"
	"strings"

	"skewlab/internal/format"
	"skewlab/results/diagnose"
	"skewlab/results/document"
	"skewlab/results/document/chart"
)

// Document lays out the report. It opens with the main cause.
func (r *Report) Document() *document.Document {
	const mostOpen = 6
	doc := &document.Document{Name: r.name(), Facts: r.facts(), Answer: r.Headline, Tone: document.Same}
	others := document.Section{Title: "Other findings"}
	if !r.LeadsWithFinding {
		others.Title, doc.Opening.Lines = "Smaller findings", document.Lines("", r.besideHeadline()...)
	}
	for i, f := range r.Findings {
		part := document.Section{Lines: document.Lines("", f.Message), Items: document.Lines("", f.Evidence...)}
		part.Sections = []document.Section{{Title: "What to try", Bullet: "Try:", Items: document.Lines("", f.Try...)}}
		if i == 0 && r.LeadsWithFinding {
			doc.Tone, doc.Opening = document.Warning, part
			continue
		}
		part.Title = say("%d. %s", i+1, f.title)
		if i >= mostOpen {
			part.Fold = document.Closed
		}
		others.Sections = append(others.Sections, part)
	}
	notes := document.Section{Lines: document.Lines(document.Warning, r.notes()...)}
	doc.Opening.Sections = append(doc.Opening.Sections, notes)
	hints := document.Section{Title: "Hints"}
	for _, hint := range r.Hints {
		hints.Items = append(hints.Items, document.Line{Text: hint.Message})
	}
	doc.Sections = append([]document.Section{others}, append(r.timeSections(), hints)...)
	return doc
}

func (r *Report) name() string {
	text := cmp.Or(format.Truncate(r.AppName, 60), "Application")
	if r.AppID != "" {
		text += " (" + r.AppID + ")"
	}
	return text
}

func (r *Report) facts() string {
	t := r.Totals
	jobs := format.Plural(t.Jobs, "job")
	if t.FailedJobs > 0 {
		jobs += say(" (%d failed)", t.FailedJobs)
	}
	text := say("%v, %s, %s", millis(r.Time.WallMS), jobs, format.Plural(t.Tasks, "task"))
	if r.SparkVersion != "" {
		text = "Spark " + r.SparkVersion + ": " + text
	}
	if t.Tasks > 0 {
		input := size(t.InputBytes).String() + " read"
		if t.FileBytes > 2*t.InputBytes {
			input = size(t.FileBytes).String() + " of files scanned"
		}
		text += say("; %s, %v shuffled, %v GC", input, size(t.ShuffleWriteBytes), share(t.TaskGCMS, t.TaskOwnMS))
	}
	return text
}

// headline is the main finding or, where none is large, the largest use of time.
func (r *Report) headline() string {
	uses, t := r.timeUses(), r.Time
	switch {
	case r.LeadsWithFinding:
		return r.Findings[0].title + "."
	case r.Totals.Tasks == 0 || len(uses) == 0:
		return "No finding: the application ran no task."
	}
	most := uses[0]
	if most.stage != nil {
		most.name = "in " + format.Truncate(most.name, 90)
	}
	if t.DriverMS >= most.ms {
		most = timeUse{name: "in the driver, outside any job", ms: t.DriverMS}
	}
	return say("The largest part of the time, %v (%v), is %s.", millis(most.ms), share(most.ms, t.WallMS), most.name)
}

func (r *Report) besideHeadline() (lines []string) {
	if len(r.Findings) == 0 && r.Totals.Tasks > 0 {
		lines = append(lines, "No finding: nothing failed, and no skew, spill, GC or repeated work cost real time.")
	}
	if code := r.Time.Driver.CodeMS; code > diagnose.StartupMS && 4*code > r.Time.WallMS {
		lines = append(lines, say("For %v no query was running. That is start-up, the application's own code, "+
			"Spark's analysis of its next query, or a notebook that stood idle.", millis(code)))
	}
	return lines
}

// notes says what the log lacks. An incomplete log has a finding that lists its problems.
func (r *Report) notes() []string {
	var notes []string
	if r.Complete {
		for _, problem := range r.Problems[:min(len(r.Problems), mostProblems)] {
			notes = append(notes, "Note: "+problem.Text+".")
		}
	} else if !r.LeadsWithFinding || r.Findings[0].Kind != diagnose.Incomplete {
		notes = append(notes, "The log is incomplete.")
	}
	if len(r.OtherAttempts) > 0 {
		notes = append(notes, "Note: this is the last attempt. Not read: "+strings.Join(r.OtherAttempts, ", "))
	}
	return notes
}

func (r *Report) timeSections() []document.Section {
	if r.Time.WallMS == 0 {
		return nil
	}
	columns := document.Columns("", "time", "share", "tasks", "median", "longest")
	table := document.Table{Layout: document.Stacked, Columns: append(columns, document.Column{Kind: document.Drawn})}
	charts := document.Section{Title: "Tasks of the longest stages", Note: "Each chart has its own scale."}
	sharedBars := false
	for _, u := range r.timeUses() {
		part := share(u.ms, r.Time.WallMS)
		class, tasks := "rest", document.Cells("", "", "")
		if s := u.stage; s != nil {
			class = ""
			tasks = document.Cells(count(s.Tasks).String(), millis(s.MedianMS).String(), millis(s.LongestMS).String())
			sharedBars = sharedBars || s.Tasks > chart.MostBars
			charts.Figures = append(charts.Figures, document.Figure{
				Title: say("stage %d", s.Stage), Caption: format.Truncate(s.Operators, 90),
				Drawing: chart.Tasks("", s.TaskMS, s.LongestMS),
			})
		}
		row := append(document.Cells(u.name, millis(u.ms).String(), part.String()), tasks...)
		table.Rows = append(table.Rows, append(row, document.Cell{Drawing: chart.Bar(class, float64(part))}))
	}
	if sharedBars {
		charts.Note += " " + chart.SharedBars
	}
	uses := document.Section{Title: "Where the time went", Tables: []document.Table{table}, Items: r.schedulerDelay()}
	return []document.Section{uses, charts}
}

// timeUse is one use of the wall time.
type timeUse struct {
	name  string
	ms    int64
	stage *diagnose.StageTime // if it is one
}

// timeUses lists those that are large enough to show, the largest first.
func (r *Report) timeUses() []timeUse {
	const mostStages, leastShare = 6, 0.02
	t := r.Time
	uses := []timeUse{
		{name: "driver: start-up, your code, or idle", ms: t.Driver.CodeMS},
		{name: "driver: planning queries", ms: t.Driver.PlanningMS},
		{name: "driver: listing files", ms: t.Driver.ListingMS},
		{name: "driver: committing writes", ms: t.Driver.CommitMS},
		{name: "driver: commands that run no job", ms: t.Driver.CommandsMS},
		{name: "waiting for executors", ms: t.WaitingMS},
		{name: "in jobs, with no task running", ms: t.SchedulingMS},
	}
	rest := t.StagesMS
	for i, s := range r.Stages[:min(len(r.Stages), mostStages)] {
		if s.Share < leastShare && i > 0 {
			break
		}
		name := say("stage %d", s.Stage)
		if s.Attempt > 0 {
			name += " retried"
		}
		if s.Repeats > 1 {
			name += say(" and %d like it", s.Repeats-1)
		}
		rest -= s.WallMS
		uses = append(uses, timeUse{name: name + ": " + s.Operators, ms: s.WallMS, stage: &s})
	}
	slices.SortStableFunc(uses, func(x, y timeUse) int { return cmp.Compare(y.ms, x.ms) })
	uses = append(uses, timeUse{name: "other stages", ms: rest})
	return slices.DeleteFunc(uses, func(u timeUse) bool { return share(u.ms, t.WallMS) < 0.005 })
}

func (r *Report) schedulerDelay() []document.Line {
	delay := r.Time.SchedulerDelayMS
	part := share(delay, r.Totals.TaskRunMS+delay)
	if part < 0.05 || delay < diagnose.NoticeableMS {
		return nil
	}
	return document.Lines("", say("Within the stages, scheduler delay took %v of the tasks' time.", part))
}
