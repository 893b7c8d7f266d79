package sqltext

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// Span is a stretch of a text, in bytes. End is the offset after it.
type Span struct {
	Start int `json:"start"`
	End   int `json:"end"`
}

// Of gives the span's text.
func (s Span) Of(text string) string { return text[s.Start:s.End] }

// Holds reports whether another span lies within this one.
func (s Span) Holds(other Span) bool { return s.Start <= other.Start && other.End <= s.End }

// Edit puts a text in the place of a span.
type Edit struct {
	Span
	Text string
}

// Insert adds text before an offset.
func Insert(at int, text string) Edit { return Edit{Span{at, at}, text} }

// Apply makes edits that do not overlap, those at one offset in their order. New lines end as the text's do.
func Apply(text string, edits ...Edit) string { return Span{0, len(text)}.Edited(text, edits...) }

// Edited is Apply for one stretch of a text, which holds all the edits.
func (s Span) Edited(text string, edits ...Edit) string {
	byPlace := func(a, b Edit) int { return cmp.Or(a.Start-b.Start, a.End-b.End) }
	lineEnds := strings.NewReplacer("\r\n", LineEnd(text), "\n", LineEnd(text))
	var out strings.Builder
	done := s.Start
	for _, e := range slices.SortedStableFunc(slices.Values(edits), byPlace) {
		out.WriteString(text[done:e.Start] + lineEnds.Replace(e.Text))
		done = e.End
	}
	return out.String() + text[done:s.End]
}

// LineEnd is how the first line of a text ends.
func LineEnd(text string) string {
	switch i := strings.IndexAny(text, "\r\n"); {
	case i < 0 || text[i] == '\n':
		return "\n"
	case strings.HasPrefix(text[i:], "\r\n"):
		return "\r\n"
	}
	return "\r"
}

// LineAt numbers the line of an offset, from 1.
func LineAt(text string, offset int) int {
	before := text[:offset]
	return 1 + strings.Count(before, "\n") + strings.Count(before, "\r") - strings.Count(before, "\r\n")
}

// Align matches the tokens of two texts that differ in a few places, such as parameters. Its function finds
// a span of the first in the second. Exact is false where an end of the span lies inside such a place.
func Align(from, to string) func(Span) (_ Span, exact bool) {
	a, b := Code(from), Code(to)
	texts := func(tokens []Token) (all []string) {
		for _, t := range tokens {
			all = append(all, t.Text)
		}
		return all
	}
	diffs := lcs.DiffLines(texts(a), texts(b))
	// find gives the tokens of b that stand for the ith of a, and those of a that they stand for.
	find := func(i int) lcs.Diff {
		shift := 0
		for _, d := range diffs {
			if d.Start <= i && i < d.End {
				return d
			}
			if d.End <= i {
				shift = d.ReplEnd - d.End
			}
		}
		return lcs.Diff{Start: i, End: i + 1, ReplStart: i + shift, ReplEnd: i + shift + 1}
	}
	return func(s Span) (Span, bool) {
		i, j := TokenAt(a, s.Start), TokenAt(a, s.End)-1
		if j < i {
			return Span{}, true
		}
		first, last := find(i), find(j)
		start, end := first.ReplStart, last.ReplEnd-1
		if end < start {
			return Span{}, false
		}
		for start > 1 && b[start-1].Is(".") { // the name has a qualifier here
			start -= 2
		}
		return Span{b[start].Start, b[end].End()}, first.Start == i && last.End == j+1
	}
}

// TokenAt is the index of the first token that starts at an offset or after it.
func TokenAt(tokens []Token, offset int) int {
	i, _ := slices.BinarySearchFunc(tokens, offset, func(t Token, offset int) int { return t.Start - offset })
	return i
}

// Note adds a comment above the line that an offset is on, at that line's indentation.
func Note(text string, offset int, comment string) Edit {
	at, margin := -1, ""
	for t := range Tokens(text) {
		lineEnd := strings.LastIndexAny(t.Text, "\r\n")
		switch {
		case t.Start > offset:
			return Insert(at, noteText(comment, margin))
		case t.Kind == Space && lineEnd >= 0:
			at, margin = t.End(), t.Text[lineEnd+1:]
		case at < 0 && t.Text != "\ufeff":
			at = t.Start
		}
	}
	return Insert(at, noteText(comment, margin))
}

func noteText(comment, margin string) string {
	return "-- skewlab: " + strings.Join(strings.Fields(comment), " ") + "\n" + margin
}

// HotKeysMark stands before each list of hot keys that a cure writes into a user's SQL, so that reports can mask them.
const HotKeysMark = "/* hot keys */"

// MergeSource gives a query of a MERGE's source, in which that keeps its offsets in code points. Other statements give "".
func MergeSource(sql string) string {
	var found []Token // MERGE, USING and ON, outside any brackets
	depth, wanted := 0, []string{"MERGE", "USING", "ON"}
	code := Code(sql)
	for i, t := range code {
		depth += map[string]int{"(": 1, ")": -1}[t.Text]
		starts := i == 0 || code[0].Is("WITH") && code[i-1].Is(")")
		if depth == 0 && len(found) < len(wanted) && t.Is(wanted[len(found)]) && (starts || len(found) > 0) {
			found = append(found, t)
		}
	}
	if len(found) < len(wanted) {
		return ""
	}
	head := Span{found[0].Start, found[1].End()}
	return fmt.Sprintf("%s%-*s%s", sql[:head.Start], utf8.RuneCountInString(head.Of(sql)), "SELECT * FROM", sql[head.End:found[2].Start])
}

// FindName gives the parts of each mention of a dotted name, or of a longer one that begins with it.
func FindName(sql, name string) (found [][]Token) {
	code, parts := Code(sql), strings.Split(name, ".")
	for i := 0; i+2*len(parts)-1 <= len(code); i++ {
		var tokens []Token
		for n, part := range parts {
			follows := i+n > 0 && code[i+2*n-1].Is(".")
			if t := code[i+2*n]; strings.EqualFold(strings.Trim(t.Text, "`"), part) && follows == (n > 0) {
				tokens = append(tokens, t)
			}
		}
		if len(tokens) == len(parts) {
			found = append(found, tokens)
		}
	}
	return found
}
