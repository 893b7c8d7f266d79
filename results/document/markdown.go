package document

import (
	"html"
	"io"
	"regexp"
	"strings"
)

// Markdown writes the document without its charts, as GitHub and GitLab read it.
func (d *Document) Markdown(w io.Writer) error {
	var m markdown
	m.block(bold(d.Answer))
	opening, _ := d.Opening.pruned(inText)
	m.parts(opening, 2)
	m.block(inline(strings.Trim(d.Name+": "+d.Facts, ": ")))
	for _, s := range prune(d.Sections, inText) {
		m.section(s, 3)
	}
	m.block(inline(strings.Join(d.Footer, " ")))
	_, err := io.WriteString(w, strings.TrimSuffix(m.String(), "\n"))
	return err
}

type markdown struct{ strings.Builder }

func (m *markdown) block(lines ...string) {
	if text := strings.Join(lines, "\n"); text != "" {
		m.WriteString(text + "\n\n")
	}
}

func (m *markdown) section(s Section, level int) {
	if s.Fold == Open {
		if s.Title != "" {
			m.block(strings.Repeat("#", min(level, 6)) + " " + inline(s.Title))
		}
		m.parts(s, level)
		return
	}
	// Markdown is not read inside this element, but mentions and links still are.
	summary := words(s.Title, func(word string) string { return "<code>" + html.EscapeString(word) + "</code>" })
	m.block("<details><summary>" + summary + "</summary>")
	m.parts(s, level)
	m.block("</details>")
}

func (m *markdown) parts(s Section, level int) {
	for _, line := range s.Lines {
		m.block(toned(line.Text, line.Tone))
	}
	for _, t := range s.Tables {
		m.block(bold(t.Title))
		m.table(t)
	}
	var items []string
	for _, item := range s.Items {
		items = append(items, "- "+toned(item.Text, item.Tone))
	}
	m.block(items...)
	for _, c := range s.Code {
		m.block(inline(c.Title))
		text := c.verbatim()
		fence := backticks(text, 3)
		m.block(fence+c.Language, text, fence)
	}
	for _, inner := range s.Sections {
		m.section(inner, level+1)
	}
}

func (m *markdown) table(t Table) {
	row := func(cell func(int) string) string {
		var line strings.Builder
		line.WriteString("|")
		for i, column := range t.Columns {
			if column.Kind != Drawn {
				line.WriteString(" " + strings.ReplaceAll(cell(i), "|", `\|`) + " |")
			}
		}
		return line.String()
	}
	lines := []string{row(func(i int) string { return inline(t.Columns[i].Title) }), row(func(i int) string {
		if t.Columns[i].Kind == Number {
			return "--:"
		}
		return "---"
	})}
	for _, cells := range t.Rows {
		lines = append(lines, row(func(i int) string {
			text := toned(cells[i].Text, cells[i].Tone)
			if cells[i].Small != "" {
				text += " (" + inline(cells[i].Small) + ")"
			}
			return text
		}))
	}
	m.block(lines...)
}

func toned(text string, tone Tone) string {
	if tone == Strong || tone == Better || tone == Worse {
		return bold(text)
	}
	return inline(text)
}

func bold(text string) string {
	text = inline(text)
	if text == "" {
		return ""
	}
	return "**" + text + "**"
}

var (
	// active finds what Markdown, or the site that shows it, would act on: markup, mathematics, a
	// mention, a reference, a link or an emoji's name.
	active = regexp.MustCompile("[\\\\`*~\\[\\]<>&$@#!|{]|(^|[^\\pL\\pN])_|_($|[^\\pL\\pN])|:/|:\\S*:|(?i:www\\.)")
	// opener finds a first word that would start a list, a rule or one of GitLab's quick actions.
	opener = regexp.MustCompile(`^([-+=]+|\d+[.)]|/.*)$`)
	// enclosed parts a word from the sentence's punctuation around it.
	enclosed = regexp.MustCompile(`^(\(*)(.+?)([).,;:]*)$`)
)

// inline puts each active word in a code span. A backslash would not do: sites find mentions and
// links in the text after they have read the Markdown.
func inline(text string) string {
	return words(text, func(word string) string {
		marks := backticks(word, 1)
		if len(marks) > 1 {
			word = " " + word + " "
		}
		return marks + word + marks
	})
}

func words(text string, span func(string) string) string {
	all := strings.Fields(prose(text))
	for i, word := range all {
		if i == 0 && opener.MatchString(word) {
			all[i] = span(word)
		} else if active.MatchString(word) {
			m := enclosed.FindStringSubmatch(word)
			all[i] = m[1] + span(m[2]) + m[3]
		}
	}
	return strings.Join(all, " ")
}

// backticks gives a run of them that is longer than any in the text.
func backticks(text string, least int) string {
	run := 0
	for _, r := range text {
		run++
		if r != '`' {
			run = 0
		}
		least = max(least, run+1)
	}
	return strings.Repeat("`", least)
}
