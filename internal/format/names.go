package format

import (
	"fmt"
	"regexp"
	"strings"
)

var unsafeInName = regexp.MustCompile(`[^\pL\pN_-]+`)

// FileName makes text safe as the name of a file, here or on a cluster.
func FileName(text string) string { return unsafeInName.ReplaceAllString(text, "-") }

// FirstLine gives the start of a message that may hold a whole stack trace.
func FirstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return fmt.Sprintf("%.400s", line)
}
