// Package input reads what users type: YAML files, counts, sizes and shares.
// Its Error marks a refusal of that input, wherever in the program it is raised.
package input

import "fmt"

// Error is bad input: the user can mend it, and the program exits with code 2.
type Error struct {
	File    string
	Line    int
	Message string
}

func (e *Error) Error() string {
	switch {
	case e.File == "":
		return e.Message
	case e.Line == 0:
		return e.File + ": " + e.Message
	}
	return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Message)
}

// Errorf refuses input that has no place in a file.
func Errorf(format string, args ...any) error {
	return &Error{Message: fmt.Sprintf(format, args...)}
}
