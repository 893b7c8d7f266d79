package report

import (
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/tidwall/gjson"

	"skewlab/internal/format"
	"skewlab/internal/secret"
	"skewlab/internal/sparkconf"
	"skewlab/results"
	"skewlab/results/verdict"
)

// Conf writes the recommended settings as lines of spark-defaults.conf. All else is a comment, and
// so are the settings that hold only where they were measured, or that not every cell recommends.
func Conf(w io.Writer, run *results.Run, r *verdict.Report) error {
	var out strings.Builder
	comment := func(text string) { out.WriteString(format.Wrap("# ", "#   ", format.Plain(text))) }
	comment(strings.TrimPrefix(r.Name+": "+facts(r), ": "))
	cells, index := byCell(r), results.IndexArms(run.Arms)
	agreed := !slices.ContainsFunc(cells, func(s *section) bool {
		return s.advice.Arm != cells[0].advice.Arm || !slices.Equal(s.settings(run), cells[0].settings(run))
	})
	if len(cells) > 1 {
		comment(overall(r, cells).String())
	}
	if !agreed {
		comment("No settings suit every cell, so each is a comment. Take those of the cell that is like your job.")
	}
	for _, note := range NoteTexts(r.Notes) {
		comment("Note: " + note)
	}
	for _, s := range cells {
		out.WriteString("#\n")
		if len(cells) > 1 {
			comment(s.title() + ":")
		}
		comment(s.answer(r).String())
		c := s.chosen()
		if c == nil {
			comment("There is no setting to change.")
			continue
		}
		settings, bench, others := partChanges(run, c)
		if len(settings)+len(bench) == 0 {
			comment("There is no line to copy: the change is " + english.WordSeries(others, "and") +
				". `skewlab report RUN --sql` prints what each arm ran.")
			continue
		}
		if len(others) > 0 {
			comment(needs(others))
		}
		beside := maps.Clone(run.Arms[index.Find(c.Arm, c.Cell)].Settings)
		maps.DeleteFunc(beside, func(key, _ string) bool {
			_, changed := c.Changes[key]
			return changed
		})
		if len(beside) > 0 {
			comment("It was measured with these, as was the baseline: " + strings.Join(Assignments(beside), ", "))
		}
		out.WriteString(lines(bench))
		if !agreed && len(settings) > 0 {
			out.WriteString("# " + strings.Join(settings, "\n# ") + "\n")
		}
	}
	if agreed && len(cells) > 0 {
		out.WriteString(lines(cells[0].settings(run)))
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func (s *section) settings(run *results.Run) []string {
	if c := s.chosen(); c != nil {
		settings, _, _ := partChanges(run, c)
		return settings
	}
	return nil
}

// partChanges parts an arm's changes into lines of spark-defaults.conf, comments for those that hold only
// where they were measured, and what no such line can say.
func partChanges(run *results.Run, c *verdict.Comparison) (settings, bench, others []string) {
	if len(c.Changes) == 0 {
		return nil, nil, []string{c.Arm}
	}
	plain, rest := map[string]string{}, map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(c.Changes)) {
		value := c.Changes[key]
		switch why := benchOnly(run, key, value); {
		case !strings.HasPrefix(key, "spark.") || value == results.NotSet || strings.Contains(value, secret.Mask):
			rest[key] = value
		case why != "":
			reason := format.Wrap("# ", "#   ", "The next line is not for your job as it stands: "+why+".")
			bench = append(bench, reason+"# "+sparkconf.Properties(map[string]string{key: value})[0])
		default:
			plain[key] = value
		}
	}
	if len(bench) > 0 && len(plain) > 0 {
		bench = append(bench, "# The settings below were measured only together with those above.")
	}
	return sparkconf.Properties(plain), bench, Assignments(rest)
}

func needs(others []string) string {
	return "The settings alone are not the arm that was measured, which also has " +
		english.WordSeries(others, "and") + "."
}

// lines ends each text with a line feed.
func lines(texts []string) string { return strings.Join(append(slices.Clone(texts), ""), "\n") }

// benchOnly says why a setting that won in this run may be wrong for the user's job at full size, or gives "".
func benchOnly(run *results.Run, key, value string) string {
	local := sparkconf.IsLocal(run.Spark.Master)
	scaled := run.Scale > 0 && run.Scale != 1
	generated := gjson.GetBytes(run.Experiment, "dataset").IsObject()
	sized := sparkconf.IsSizeThreshold(key, value)
	switch {
	case key == sparkconf.Master:
		return "it says where the experiment ran, and would move your job there"
	case local && sparkconf.IsDriverJVM(key):
		return "in local mode the driver ran the tasks, so on a cluster the executors' setting is the one to change"
	case local && sparkconf.IsPlace(key):
		return "it names a place on the machine that ran the experiment"
	case scaled && (sized || sparkconf.IsCapacity(key)):
		return "it was chosen on data that --scale had resized; run the experiment at full size first"
	case generated && sized:
		return "it suits the size of the generated data; set it in proportion to your job's"
	case generated && local && sparkconf.IsCapacity(key):
		return "it suits the generated data on one machine; measure it on your job's data and cluster"
	}
	return ""
}
