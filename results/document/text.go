package document

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"skewlab/internal/format"
)

// Text writes the document for a terminal of format.Width columns.
// Like Markdown, it leaves out notes, bulk and the sections that have figures.
func (d *Document) Text(w io.Writer, color bool) error {
	t := &terminal{color: color}
	heading := strings.Trim(d.Name+": "+d.Facts, ": ")
	if width(heading) <= format.Width {
		t.paragraph(Strong, heading)
	} else {
		t.paragraph(Strong, d.Name)
		t.paragraph("", d.Facts)
	}
	t.gap()
	t.paragraph(Strong, d.Answer)
	if opening, ok := d.Opening.pruned(inText); ok {
		t.parts(opening, d.Answer != "")
	}
	for _, s := range prune(d.Sections, inText) {
		t.gap()
		t.section(s)
	}
	t.gap()
	for _, text := range d.Footer {
		t.paragraph(Faint, text)
	}
	_, err := io.WriteString(w, t.out.String())
	return err
}

// terminal collects the lines of a text.
type terminal struct {
	out    strings.Builder
	color  bool
	gapDue bool
}

const margin = "  "

// gap asks for an empty line, should there be a line before it and after it.
func (t *terminal) gap() { t.gapDue = t.out.Len() > 0 }

func (t *terminal) line(text string) {
	if t.gapDue {
		t.out.WriteString("\n")
	}
	t.gapDue = false
	t.out.WriteString(text + "\n")
}

// styles are ANSI graphic renditions.
var styles = map[Tone]string{
	Strong: "1", Faint: "2", Inconclusive: "2", Worse: "31", Better: "32", Invalid: "33", Warning: "33",
}

// paint styles text, but not the spaces around it.
func (t *terminal) paint(tone Tone, text string) string {
	bare := strings.Trim(text, " ")
	if !t.color || styles[tone] == "" || bare == "" {
		return text
	}
	return strings.Replace(text, bare, "\x1b["+styles[tone]+"m"+bare+"\x1b[0m", 1)
}

// wrap starts the first line with first, and the others with rest.
func (t *terminal) wrap(first, rest string, tone Tone, text string) {
	const longest = 800 // Spark's reasons can hold a whole plan; the JSON keeps all of it
	for line := range strings.Lines(format.Wrap(first, rest, format.Truncate(format.Plain(text), longest))) {
		t.line(t.paint(tone, strings.TrimSuffix(line, "\n")))
	}
}

func (t *terminal) paragraph(tone Tone, text string) { t.wrap("", margin, tone, text) }

func (t *terminal) section(s Section) {
	switch {
	case s.Bullet != "":
	case len(s.Lines) == 0 && len(s.Tables) > 0 && s.Tables[0].Title == "":
		s.Tables[0].Title = s.Title
	default:
		t.paragraph(Strong, s.Title)
	}
	t.parts(s, s.Title != "")
}

// parts indents the prose that stands under a heading.
func (t *terminal) parts(s Section, headed bool) {
	for _, line := range s.Lines {
		if headed {
			t.wrap(margin, margin, line.Tone, line.Text)
		} else {
			t.paragraph(line.Tone, line.Text)
		}
	}
	for i, table := range s.Tables {
		if i > 0 {
			t.gap()
		}
		t.table(table)
	}
	bullet := margin + cmp.Or(s.Bullet, "-") + " "
	for _, item := range s.Items {
		t.wrap(bullet, strings.Repeat(" ", width(bullet)), item.Tone, item.Text)
	}
	for _, code := range s.Code {
		t.code(code)
	}
	for _, inner := range s.Sections {
		if inner.Bullet == "" && (inner.Title != "" || slices.ContainsFunc(inner.Tables, Table.titled)) {
			t.gap()
		}
		t.section(inner)
	}
}

func (t Table) titled() bool { return t.Title != "" }

// code neither wraps nor indents, since either would change a string that spans lines.
// The title of SQL is a comment, so that both can be pasted.
func (t *terminal) code(c Code) {
	if c.Language == "sql" && c.Title != "" {
		t.line(t.paint(Faint, "-- "+format.Plain(c.Title)))
	} else {
		t.paragraph(Faint, c.Title)
	}
	t.line(c.verbatim())
}
