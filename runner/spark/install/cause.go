package install

import (
	"fmt"
	"os"
	"regexp"
	"strings"
)

// The most telling kinds of line first.
var causes = []*regexp.Regexp{
	regexp.MustCompile(`java\.lang\.OutOfMemoryError.*`),
	regexp.MustCompile(`(?m)^(?:Error occurred during initialization of VM\n.*|Unrecognized .*option.*|` +
		`Invalid .*(?:heap|stack) size.*|Error: .*|JAVA_HOME is not set)`),
	regexp.MustCompile(`(?m)^(?:Exception in thread "main" |: |Caused by: )?((?:\w+\.)+\w*(?:Exception|Error): .*)`),
	regexp.MustCompile(`(?m)^\w*(?:Exception|Error): .*`),
	regexp.MustCompile(`(?m) ERROR (.*)`),
}

// Cause says why spark-submit ended early, from the file that holds its output. In local mode only that knows.
func Cause(outputFile string, exit error) string {
	output, _ := os.ReadFile(outputFile)
	output = output[max(0, len(output)-4<<20):]
	for _, pattern := range causes {
		if m := pattern.FindSubmatch(output); m != nil {
			return strings.Join(strings.Fields(string(m[len(m)-1])), " ")
		}
	}
	if exit == nil {
		return "Spark stopped without saying why"
	}
	lines := strings.Split(strings.TrimSpace(string(output)), "\n")
	return fmt.Sprintf("spark-submit ended with %v, after: %.300s", exit, lines[len(lines)-1])
}
