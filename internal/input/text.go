package input

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxFileBytes = 4 << 20

// ReadText reads a file that a person wrote, without its byte-order mark or carriage returns.
func ReadText(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", unreadable(path, err)
	}
	defer f.Close()
	decoded := transform.NewReader(f, unicode.BOMOverride(encoding.UTF8Validator))
	data, err := io.ReadAll(io.LimitReader(decoded, maxFileBytes+1))
	if err != nil {
		return "", unreadable(path, err)
	}
	if len(data) > maxFileBytes {
		return "", &Error{File: path, Message: "is over the limit of 4 MiB; is it the right file?"}
	}
	lineEnd := "\r\n"
	if !bytes.ContainsRune(data, '\n') {
		lineEnd = "\r"
	}
	return strings.ReplaceAll(string(data), lineEnd, "\n"), nil
}

func unreadable(path string, err error) error {
	if errors.Is(err, encoding.ErrInvalidUTF8) {
		return &Error{File: path, Message: "is not UTF-8 text; save it as UTF-8"}
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return &Error{File: path, Message: "cannot be read: " + err.Error()}
}
