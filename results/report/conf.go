package report

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"skewlab/results"
	"skewlab/results/report/terminal"
	"skewlab/results/secret"
	"skewlab/results/verdict"
)

// Conf writes the recommended settings as lines of spark-defaults.conf. All else is a comment, and
// so are the settings themselves unless every cell recommends the same ones.
func Conf(w io.Writer, run *results.Run, r *verdict.Report) error {
	var out strings.Builder
	comment := func(text string) { out.WriteString(terminal.Wrap("# ", "#   ", terminal.Plain(text))) }
	comment(heading(r))
	cells, index := byCell(r), results.IndexArms(run.Arms)
	agreed := !slices.ContainsFunc(cells, func(s *section) bool {
		return s.advice.Arm != cells[0].advice.Arm || !slices.Equal(s.settings(), cells[0].settings())
	})
	if len(cells) > 1 {
		comment(overall(r, cells).String())
	}
	if !agreed {
		comment("No settings suit every cell, so each is a comment. Take those of the cell that is like your job.")
	}
	for _, note := range r.Notes {
		comment("Note: " + note)
	}
	for _, s := range cells {
		if out.WriteString("#\n"); len(cells) > 1 {
			comment(s.title() + ":")
		}
		comment(s.answer(r).String())
		c := s.chosen()
		if c == nil {
			comment("There is no setting to change.")
			continue
		}
		settings, others := changes(c)
		if len(settings) == 0 {
			comment(fmt.Sprintf("There is no line to copy: the change is %s. `skewlab report RUN --sql` prints what each arm ran.", verdict.List(others, len(others))))
			continue
		}
		if len(others) > 0 {
			comment(needs(others))
		}
		beside := maps.Clone(run.Arms[index.Find(c.Arm, c.Cell)].Settings)
		maps.DeleteFunc(beside, func(key, _ string) bool { _, changed := c.Changes[key]; return changed })
		if len(beside) > 0 {
			comment("It was measured with these, as was the baseline: " + strings.Join(assignments(beside), ", "))
		}
		if !agreed {
			out.WriteString("# " + strings.Join(settings, "\n# ") + "\n")
		}
	}
	if agreed && len(cells) > 0 {
		out.WriteString(lines(cells[0].settings()))
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func (s *section) settings() []string {
	if c := s.chosen(); c != nil {
		settings, _ := changes(c)
		return settings
	}
	return nil
}

// changes parts an arm's changes into lines of spark-defaults.conf and what no such line can say.
// They are as the experiment gives them, and so for data of full size.
func changes(c *verdict.Comparison) (settings, others []string) {
	plain, rest := map[string]string{}, map[string]string{}
	for key, value := range c.Changes {
		if strings.HasPrefix(key, "spark.") && value != results.NotSet && !strings.Contains(value, secret.Mask) {
			plain[key] = value
		} else {
			rest[key] = value
		}
	}
	if len(c.Changes) == 0 {
		return nil, []string{c.Arm}
	}
	return properties(plain), assignments(rest)
}

func needs(others []string) string {
	return fmt.Sprintf("The settings alone are not the arm that was measured, which also has %s.", verdict.List(others, len(others)))
}

// properties writes settings as Java reads them, each on one line.
func properties(settings map[string]string) []string {
	var all []string
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		value := escaped(settings[key], `\`)
		if strings.IndexAny(value, " =:") == 0 { // Java would take it for the separator
			value = `\` + value
		}
		all = append(all, escaped(key, `\ =:#!`)+" "+value)
	}
	return all
}

func escaped(text, special string) string {
	var out strings.Builder
	for _, r := range text {
		switch {
		case strings.ContainsRune(special, r):
			out.WriteString(`\` + string(r))
		case unicode.IsPrint(r):
			out.WriteRune(r)
		default:
			for _, unit := range utf16.AppendRune(nil, r) {
				fmt.Fprintf(&out, `\u%04X`, unit)
			}
		}
	}
	return out.String()
}

// lines ends each text with a line feed.
func lines(texts []string) string { return strings.Join(append(slices.Clone(texts), ""), "\n") }
