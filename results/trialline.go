package results

import (
	"bytes"
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"skewlab/internal/format"
	"skewlab/internal/input"
	"skewlab/internal/secret"
	"skewlab/internal/spelling"
	"skewlab/results/metric"
)

// TrialLine is one line of trials.jsonl, or of a user's own file of trials. A user may call a launch or a block
// anything, so Trial.Launch and Trial.Block are left for the caller to number.
type TrialLine struct {
	Trial
	LaunchName, BlockName string
}

// MetricRule ends the refusal of a metric's value.
const MetricRule = "write a number from 0 to 1e30, or null if it was not measured"

var statuses = []string{string(OK), string(Warmup), string(Failed), string(Timeout), string(Disturbed)}

// ParseTrial reads a trial line. It passes over nulls and unknown keys. Its errors follow a file's name and line.
func ParseTrial(line []byte) (TrialLine, error) {
	var t TrialLine
	if !bytes.HasPrefix(line, []byte("{")) || !jsontext.Value(line).IsValid(jsontext.AllowInvalidUTF8(true)) {
		return t, whyNoObject(string(line))
	}
	var status string
	var metrics gjson.Result
	labels := map[string]*string{"arm": &t.Arm, "launch": &t.LaunchName, "block": &t.BlockName, "status": &status}
	object := gjson.ParseBytes(line)
	for key, value := range object.ForEach {
		var err error
		lower := strings.ToLower(key.Str)
		switch {
		case value.Type == gjson.Null:
		case labels[key.Str] != nil:
			if *labels[key.Str], err = label(value); err != nil {
				err = fmt.Errorf("%s %w", key.Str, err)
			}
		case key.Str == "cell":
			t.Cell, err = parseCell(value)
		case key.Str == "reason":
			t.Reason = value.String()
		case key.Str == "metrics":
			metrics = value
		case labels[lower] != nil && object.Get(lower).String() == "":
			err = fmt.Errorf("write the key %q as %q", key.Str, lower)
		}
		if err != nil {
			return t, err
		}
	}
	t.Status = cmp.Or(Status(strings.ToLower(strings.TrimSpace(status))), OK)
	if !slices.Contains(statuses, string(t.Status)) {
		return t, fmt.Errorf("unknown status %q; %s", status, spelling.Suggest(status, statuses))
	}
	var err error
	t.Metrics, err = parseMetrics(metrics)
	if t.Status != OK && t.Status != Warmup {
		return t, nil // nothing rests on its metrics
	}
	return t, err
}

// label reads a number or a text that names something. A table's export may write 3 as 3.0 or "3".
func label(value gjson.Result) (string, error) {
	if value.Type == gjson.JSON {
		return "", errors.New("must be a number or a text")
	}
	if value.Type == gjson.Number {
		return strings.TrimSuffix(value.Raw, ".0"), nil
	}
	return value.String(), nil
}

func parseCell(object gjson.Result) (cell Cell, err error) {
	if !object.IsObject() {
		return nil, errors.New("cell must be an object, in braces")
	}
	cell = Cell{}
	for key, value := range object.ForEach {
		if value.Type == gjson.Null {
			continue
		}
		if cell[key.Str], err = label(value); err != nil {
			return nil, fmt.Errorf("%q in cell %w", key.Str, err)
		}
	}
	return cell, nil
}

func parseMetrics(object gjson.Result) (metrics map[string]float64, err error) {
	if !object.Exists() {
		return nil, nil
	}
	if !object.IsObject() {
		return nil, errors.New("metrics must be an object, in braces")
	}
	metrics = make(map[string]float64, len(metric.All))
	for key, value := range object.ForEach {
		if value.Type == gjson.Number {
			metrics[key.Str] = value.Num
		} else if value.Type != gjson.Null {
			metrics[key.Str], err = strconv.ParseFloat(value.Str, 64)
		}
		if err != nil {
			shown := format.Truncate(format.Plain(new(secret.Scrubber).HideMessage(value.Raw)), 40)
			return nil, fmt.Errorf("metric %q is %s; %s", key.Str, shown, MetricRule)
		}
	}
	return metrics, nil
}

// whyNoObject names the likely mistake in a line that is not one JSON object.
func whyNoObject(text string) error {
	err := json.Unmarshal([]byte(text), new(any), jsontext.AllowInvalidUTF8(true))
	syntax, invalid := errors.AsType[*jsontext.SyntacticError](err)
	var why string
	switch {
	case strings.HasPrefix(text, "[") || text == "{":
		return errors.New("each line must be one whole trial; " +
			"`jq -c '.[]'` makes such lines of a list, and `jq -c .` of indented objects")
	case !invalid:
	case errors.Is(err, jsontext.ErrDuplicateName):
		object := cmp.Or(format.Plain(syntax.JSONPointer.Parent().LastToken()), "the line")
		return fmt.Errorf("%s has the key %q twice", object, syntax.JSONPointer.LastToken())
	case strings.Contains(text, "NaN") || strings.Contains(text, "Infinity"):
		return errors.New("is not JSON, which has no NaN or Infinity; write null for a value that was not measured")
	default:
		why = syntaxHint(text, syntax)
	}
	return fmt.Errorf("is not a JSON object%s; a trial is %s", why,
		`{"arm":"baseline","launch":1,"block":1,"status":"ok","metrics":{"runtime_ms":1104}}`)
}

func syntaxHint(text string, syntax *jsontext.SyntacticError) string {
	rest := text[syntax.ByteOffset:]
	first, _ := utf8.DecodeRuneInString(rest)
	switch {
	case strings.Contains(text, "}\r{"):
		return ": its lines end in a carriage return alone, so save it with LF or CRLF"
	case strings.HasPrefix(text, "#") || strings.HasPrefix(text, "//") || strings.HasPrefix(text, "```"):
		return ": JSON has no comments or Markdown, so remove the line"
	case input.IsOddSpace(first):
		return ": it holds " + input.OddSpace(rest)
	case first == ',' && (rest == "," || strings.HasPrefix(strings.TrimSpace(rest[1:]), "}")):
		return ": it has a comma too many"
	}
	return fmt.Sprintf(" (%v, at byte %d)", syntax.Err, syntax.ByteOffset+1)
}

// decodeTrial reads a line of a run folder, where launches and blocks are numbers.
func decodeTrial(line []byte, trial *Trial) error {
	t, err := ParseTrial(bytes.TrimSpace(line))
	var errLaunch, errBlock error
	t.Launch, errLaunch = strconv.Atoi(cmp.Or(t.LaunchName, "0"))
	t.Block, errBlock = strconv.Atoi(cmp.Or(t.BlockName, "0"))
	if err == nil && (errLaunch != nil || errBlock != nil) {
		err = errors.New("launch and block must be whole numbers")
	}
	*trial = t.Trial
	return err
}
