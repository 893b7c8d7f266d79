package fleetreport

import (
	"path"
	"slices"
	"strings"

	"skewlab/internal/format"
	"skewlab/results/conditions"
	"skewlab/results/document"
	"skewlab/results/fleet"
	"skewlab/results/metric"
)

func jobSection(f *fleet.Fleet, rank int, page bool) document.Section {
	const mostFindings = 3
	j := f.Jobs[rank]
	s := document.Section{
		Title: say("%d. %s", rank+1, j.Name), Anchor: anchor(rank), Lines: document.Lines("", jobFacts(j, f.Price)),
	}
	for _, finding := range j.Findings[:min(len(j.Findings), mostFindings)] {
		s.Sections = append(s.Sections, findingSection(j, finding))
	}
	if runs := j.Series(); len(runs) == 1 {
		s.Lines[0].Text += say(" Runtime %s, GC in tasks %s, shuffle %s.",
			format.Millis(float64(runs[0].RuntimeMS)), format.Millis(float64(runs[0].GCMS)), format.Bytes(float64(runs[0].ShuffleBytes)))
	} else if len(runs) > 1 {
		over := shiftSection(j)
		over.Title, over.Sections = "Over time", []document.Section{series(j, page)}
		s.Sections = append(s.Sections, over)
	}
	commands := document.Code{Language: "sh", Text: strings.Join(j.Commands, "\n")}
	s.Sections = append(s.Sections, document.Section{Title: "Go on with", Code: []document.Code{commands}})
	return s
}

func jobFacts(j *fleet.Job, price float64) string {
	var odd []string
	if j.Failed > 0 {
		odd = append(odd, say("%d failed", j.Failed))
	}
	if j.Incomplete > 0 {
		odd = append(odd, say("%d with an incomplete log", j.Incomplete))
	}
	text := format.Plural(j.Runs, "run")
	if odd != nil {
		text += " (" + strings.Join(odd, ", ") + ")"
	}
	text += " held " + coreHours(j.CoreHours, price)
	if j.Recoverable == 0 {
		return text + ". No finding costs any of them."
	}
	return say("%s, of which %s could be won back.", text, format.Percent(j.Recoverable/j.CoreHours))
}

func findingSection(j *fleet.Job, f *fleet.Finding) document.Section {
	const mostAdvice = 2 // inspect has the rest
	name := cause(f)
	name = strings.ToUpper(name[:1]) + name[1:]
	if f.Gone {
		text := say("It was in %s, and is in none of the latest, so it is not counted.", format.Plural(f.Runs, "run"))
		return document.Section{Title: name + ": gone", Lines: document.Lines("", text)}
	}
	s := document.Section{Title: say("%s: %s core-hours", name, amount(f.Recoverable)), Lines: document.Lines("", f.Message)}
	if j.Runs > 1 {
		s.Title += say(", in %d of %d runs", f.Runs, j.Runs)
		s.Lines[0].Text = "Last seen: " + f.Message
	}
	s.Sections = []document.Section{{Bullet: "Try:", Items: document.Lines("", f.Try[:min(len(f.Try), mostAdvice)]...)}}
	return s
}

// Explain gives each job its commands. Every format needs them.
func Explain(f *fleet.Fleet) {
	for _, j := range f.Jobs {
		j.Commands = commandsFor(j)
	}
}

// commandsFor inspects the log that shows a job's main cause, and compares the sides of its shift.
func commandsFor(j *fleet.Job) []string {
	log := j.History[j.Runs-1].Log
	if j.Recoverable > 0 {
		log = j.Findings[0].Log
	}
	if strings.HasPrefix(log, "-") {
		log = "./" + log
	}
	commands := []string{format.Shell("skewlab", "inspect", log)}
	if j.Shift == nil {
		return commands
	}
	local := func(log string) string { return log }
	if strings.Contains(log, ":/") { // compare reads only this machine's files
		local = path.Base
		commands = append(commands, format.Shell(slices.Concat([]string{"hadoop", "fs", "-get"}, j.Shift.Before, j.Shift.After)...)+" .")
	}
	compare := []string{"skewlab", "compare"}
	for _, log := range j.Shift.Before {
		compare = append(compare, "--baseline", local(log))
	}
	for _, log := range j.Shift.After {
		compare = append(compare, "--candidate", local(log))
	}
	return append(commands, format.Shell(compare...))
}

// ratio stays finite for a metric that was nothing before.
func ratio(m fleet.Move) float64 { return (m.To + 1) / (m.From + 1) }

func change(m fleet.Move) string {
	if m.From == 0 {
		return "new"
	}
	return format.Change(ratio(m))
}

var shapes = map[fleet.Shape]struct{ brief, sentence string }{
	fleet.Step:    {"step", "%s stepped from %s to %s (%s) with the run of %s."},
	fleet.Creep:   {"creep", "%s has crept from %s to %s (%s) since about %s."},
	fleet.Unclear: {"shift", "%s went from %s to %s (%s) around %s. The runs do not tell a step from a creep."},
}

func shiftInBrief(j *fleet.Job) string {
	if j.Shift == nil {
		return ""
	}
	return say("%s %s %s", metric.Noun(j.Shift.Metric), shapes[j.Shift.Kind].brief, change(j.Shift.Move))
}

func moveText(m fleet.Move) string {
	layout := dayLayout
	if m.Kind == fleet.Step {
		layout = timeLayout
	}
	return say(shapes[m.Kind].sentence, metric.Of(m.Metric).Title,
		metric.Amount(m.Metric, m.From), metric.Amount(m.Metric, m.To), change(m), m.At.Format(layout))
}

func shiftSection(j *fleet.Job) document.Section {
	const mostDifferences = 6
	s := j.Shift
	switch n := len(j.Series()); {
	case n < fleet.LeastRuns:
		text := say("It takes %d whole runs to show a shift, and it has %d.", fleet.LeastRuns, n)
		return document.Section{Lines: document.Lines("", text)}
	case s == nil:
		return document.Section{Lines: document.Lines("", "No shift stands out from the noise of its runs.")}
	}
	section := document.Section{Lines: document.Lines(document.Strong, moveText(s.Move))}
	for _, m := range s.Others {
		section.Lines = append(section.Lines, document.Line{Text: moveText(m)})
	}
	section.Lines = append(section.Lines, document.Line{Text: whatChanged(s)})
	if s.RowsBefore+s.RowsAfter > 0 {
		rows := say("a run read %s rows before, and %s after", format.Count(s.RowsBefore), format.Count(s.RowsAfter))
		section.Items = document.Lines("", rows)
	}
	// The plan is the last of them, and says the most.
	differences := slices.Clone(s.Differences)
	if n := len(differences); n > 0 && differences[n-1].Kind == conditions.KindPlan {
		differences = slices.Concat(differences[n-1:], differences[:n-1])
	}
	for _, d := range differences[:min(len(differences), mostDifferences)] {
		section.Items = append(section.Items, document.Line{Text: d.Against("the earlier run")})
	}
	section.Items = append(section.Items, rest(len(differences)-mostDifferences)...)
	return section
}

func whatChanged(s *fleet.Shift) string {
	var changed, same, unknown, sentences []string
	names := []string{"the amount of data", "the settings", "the plan"}
	for i, answer := range []*bool{s.Data, s.Settings, s.Plan} {
		switch {
		case answer == nil:
			unknown = append(unknown, names[i])
		case *answer:
			changed = append(changed, names[i])
		default:
			same = append(same, names[i])
		}
	}
	labels := []string{"Changed with it", "Unchanged", "The logs do not tell"}
	for i, list := range [][]string{changed, same, unknown} {
		if list != nil {
			sentences = append(sentences, say("%s: %s.", labels[i], format.List(list, len(names))))
		}
	}
	return strings.Join(sentences, " ")
}
