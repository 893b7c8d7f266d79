package sparkconf

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
)

// Properties gives settings as lines of spark-defaults.conf, which Java reads.
func Properties(settings map[string]string) []string {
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
