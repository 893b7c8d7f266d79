// Package report has the words for what a run showed. It makes documents of them, and writes JSON, CSV
// and spark-defaults.conf. The packages under it do the same for inspect, compare and history.
package report

import (
	"bytes"
	jsonv1 "encoding/json"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"io"
	"path/filepath"

	"github.com/google/renameio/v2"

	"skewlab/results/document"
)

// sentences writes the parts of a verdict that JSON has in words.
var sentences = json.JoinMarshalers(asSentence(NoteText), asSentence(summaryText), asSentence(reasonText))

func asSentence[T any](word func(T) string) *json.Marshalers {
	return json.MarshalToFunc(func(out *jsontext.Encoder, v T) error { return out.WriteToken(jsontext.String(word(v))) })
}

// JSON writes a value, indented. Each note, summary and reason in it becomes a sentence.
func JSON(w io.Writer, v any) error {
	data, err := json.Marshal(v, jsonv1.DefaultOptionsV1(), json.WithMarshalers(sentences),
		jsontext.EscapeForHTML(false), jsontext.WithIndent("  "))
	if err != nil {
		return err
	}
	_, err = w.Write(append(data, '\n'))
	return err
}

// PageFile is the name of a run folder's HTML report.
const PageFile = "report.html"

// Save keeps a report in its folder, as JSON and as HTML.
func Save(dir string, r any, d *document.Document) error {
	save := func(name string, write func(io.Writer) error) error {
		var data bytes.Buffer
		if err := write(&data); err != nil {
			return err
		}
		return renameio.WriteFile(filepath.Join(dir, name), data.Bytes(), 0o644)
	}
	return errors.Join(save("report.json", func(w io.Writer) error { return JSON(w, r) }), save(PageFile, d.HTML))
}
