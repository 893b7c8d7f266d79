// Package spelling guesses which word a user meant.
package spelling

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the known word that a misspelt one most likely means, or "".
func Nearest(word string, known []string) string {
	const longest = 128 // a distance takes time by the product of two lengths
	if len(word) > longest {
		return ""
	}
	best, bestDistance := "", min(max(len(word)/3, 2), len(word)-1, 6)+1
	for _, candidate := range known {
		if len(candidate) > 2*longest {
			continue
		}
		d := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(candidate))
		if d < bestDistance {
			best, bestDistance = candidate, d
		}
	}
	return best
}

// Suggest ends a message about an unknown word with the spelling meant, or else with the choices.
func Suggest(word string, known []string) string {
	if near := Nearest(word, known); near != "" {
		return fmt.Sprintf("did you mean %q?", near)
	}
	const most = 24
	switch {
	case len(known) == 0:
		return "there are none"
	case len(known) > most:
		return "the choices are " + strings.Join(known[:most], ", ") + " and more"
	}
	return "the choices are " + strings.Join(known, ", ")
}
