package input

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v4"
	"go.yaml.in/yaml/v4/plugin/loaderlimits"
)

// ReadYAML reads a YAML file.
func ReadYAML(path string) (*Node, error) {
	text, err := ReadText(path)
	if err != nil {
		return nil, err
	}
	// The parser builds its whole tree before its values can be counted, so count the punctuation that starts them.
	var marks int
	for _, mark := range []string{",", ":", "?", "[", "{", "- ", "-\t", "-\n", "-\r", "-\u0085", "-\u2028", "-\u2029"} {
		marks += strings.Count(text, mark)
	}
	if marks > maxValues {
		return nil, &Error{File: path, Message: fmt.Sprintf(
			"has over %d commas, colons, brackets and list items; shorten it, or move long SQL to a .sql file", maxValues)}
	}
	const maxTags = 100 // the parser checks each against all before it
	if strings.Count(text, "%TAG ")+strings.Count(text, "%TAG\t") > maxTags {
		return nil, &Error{File: path, Message: fmt.Sprintf("has over %d %%TAG lines; remove them", maxTags)}
	}
	return Parse(path, text)
}

// Parse reads one YAML document. Errors name it as file.
func Parse(file, text string) (*Node, error) {
	limits := yaml.WithPlugin(loaderlimits.New(loaderlimits.DepthValue(maxDepth)))
	loader, err := yaml.NewLoader(strings.NewReader(fromJSON(text)), limits)
	if err != nil {
		return nil, err
	}
	var root *yaml.Node
	for {
		var document yaml.Node
		err := loader.Load(&document)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, syntaxError(file, text, err)
		}
		switch body := document.Content[0]; {
		case body.Tag == nullTag && body.Value == "":
		case root != nil:
			return nil, &Error{
				File: file, Line: body.Line, Message: "a second YAML document starts here; keep one in a file",
			}
		default:
			root = body
		}
	}
	if root == nil {
		return nil, &Error{File: file, Message: "is empty"}
	}
	c := converter{file: file, bytesLeft: 2*len(text) + maxFileBytes}
	return c.convert(root, 0)
}

// jsonOnly finds surrogate pairs, and characters that YAML refuses or takes for a line's end.
// It also finds escaped backslashes, so that what follows one is not taken for an escape.
var jsonOnly = regexp.MustCompile(`\\\\|\\u[dD][89abAB]..\\u[dD]...|[\x7f-\x9f\x{2028}\x{2029}\x{feff}\x{fffe}\x{ffff}]`)

// fromJSON respells the few strings of JSON that are not YAML. A run stores its experiment as JSON.
func fromJSON(text string) string {
	if !json.Valid([]byte(text)) {
		return text
	}
	return jsonOnly.ReplaceAllStringFunc(text, func(found string) string {
		var character string
		_ = json.Unmarshal([]byte(`"`+found+`"`), &character) // it is part of a valid string
		return fmt.Sprintf(`\U%08x`, []rune(character)[0])
	})
}

func syntaxError(file, text string, err error) error {
	refusal := &Error{File: file, Message: "not valid YAML: " + err.Error()}
	if located, ok := errors.AsType[*yaml.LoadError](err); ok {
		refusal.Line, refusal.Message = located.Mark.Line, "not valid YAML: "+located.Message
		if bad := strings.IndexFunc(text, isControl); located.Stage == yaml.ReaderStage && bad >= 0 {
			refusal.Line = 1 + strings.Count(text[:bad], "\n")
		}
		if start := located.ContextMark.Line; start > 0 && start != refusal.Line {
			refusal.Message += fmt.Sprintf(", %s that starts on line %d", located.ContextMsg, start)
		}
	}
	if mend := likelyMend(text, refusal.Message); mend != "" {
		refusal.Message += "; " + mend
	}
	return refusal
}

func isControl(r rune) bool { return unicode.IsControl(r) && !strings.ContainsRune("\t\n\r\u0085", r) }

var (
	tabIndent = regexp.MustCompile(`(?m)^ *\t`)
	wideColon = regexp.MustCompile(`^[\s-]*[\w.]+：`)
)

// likelyMend looks at the whole text, since the parser may notice a fault only on a later line.
func likelyMend(text, message string) string {
	switch {
	case strings.Contains(message, "unknown anchor"):
		return "it names no earlier anchor, so put quotes around text that starts with *"
	case strings.Contains(message, "alphabetic or numeric"):
		return "put quotes around text that starts with * or &"
	case strings.Contains(message, "max depth"):
		return "nest fewer lists and maps"
	case strings.HasPrefix(text, "```") || strings.Contains(text, "\n```"):
		return "remove the lines of Markdown that start with ```"
	case tabIndent.MatchString(text):
		return "indent with spaces, not tabs"
	}
	var number int
	for line := range strings.Lines(text) {
		number++
		code, _, _ := strings.Cut(line, "#")
		if odd := OddSpace(code); odd != "" {
			return fmt.Sprintf("line %d holds %s, where YAML needs a plain one", number, odd)
		}
		if wideColon.MatchString(line) {
			return fmt.Sprintf("line %d has a full-width colon, where YAML needs `: `", number)
		}
	}
	if strings.Contains(text, "${") {
		return "inside [...] or {...}, put quotes around text that holds ${...}"
	}
	return ""
}
