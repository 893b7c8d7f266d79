package experiments

import "strings"

func each[T any](items []T, text func(T) string) []string {
	out := make([]string, len(items))
	for i, item := range items {
		out[i] = text(item)
	}
	return out
}

func commas(items []string) string { return strings.Join(items, ", ") }
