package dataset

import "slices"

// Examples spells a column's hot keys and a few of its other values, among which are the first and the last.
// The table must have no parts.
func (t *Table) Examples(column string) (texts []string) {
	sources, _ := t.Sources([]string{column})
	s := sources[0]
	for _, h := range s.Hot {
		texts = append(texts, h.Text)
	}
	if free := s.Draws.Free; free > 0 && s.TailCount > 0 {
		for _, code := range slices.Compact([]uint64{0, free / 7, free / 3, free / 2, free - 1}) {
			texts = append(texts, s.text(code))
		}
	}
	return texts
}
