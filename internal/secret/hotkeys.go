package secret

import (
	"strings"

	"skewlab/internal/sqltext"
)

// hotKeyLists finds the lists of keys that a cure has marked.
func hotKeyLists(sql string) []span {
	var lists []span
	from, depth := -1, 0
	for t := range sqltext.Tokens(sql) {
		switch {
		case t.Text == sqltext.HotKeysMark:
			from, depth = t.Start, 0
		case t.Is("("):
			depth++
		case t.Is(")") && depth == 0 && from >= 0:
			lists, from = append(lists, span{from, t.Start}), -1
		case t.Is(")"):
			depth--
		}
	}
	return lists
}

// HideHotKeys masks the keys that a cure wrote into a user's SQL.
func HideHotKeys(sql string) string { return maskSpans(sql, hotKeyLists(sql), "<hot keys>") }

// HotKeys lists those keys.
func HotKeys(sql string) (keys []string) {
	for _, list := range hotKeyLists(sql) {
		for _, t := range sqltext.Code(list.of(sql)) {
			if t.Kind == sqltext.String || strings.Trim(t.Text, "0123456789") == "" {
				keys = append(keys, inside(t).of(list.of(sql)))
			}
		}
	}
	return keys
}
