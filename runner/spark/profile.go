package spark

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"strings"

	"skewlab/experiments/spec"
	"skewlab/generator/profile"
	"skewlab/internal/input"
	"skewlab/internal/secret"
	"skewlab/runner/cluster"
	"skewlab/runner/spark/install"
)

// Summarize has Spark read what `profile` cannot by itself: ORC, a catalog table or a remote path.
// keys are as --key gives them.
func Summarize(ctx context.Context, name string, keys []string, opts Options) (*profile.Summary, error) {
	source, err := spec.ReadSource(&input.Node{Kind: input.Scalar, Text: name})
	if err != nil {
		return nil, err
	}
	spark, err := install.Find(ctx, opts.Home, opts.Log)
	if err != nil {
		return nil, err
	}
	asked := tableRequest{table: sourceTable(source), Keys: profile.KeyReadings(keys), Most: profile.MaxTop + 1, Measure: true}
	if asked.Keys == nil {
		asked.Keys = [][]string{}
	}
	sub := submission{
		spark: spark, place: cluster.Here(&spec.Cluster{Master: "local[*]"}),
		settings: map[string]string{"spark.sql.session.timeZone": "UTC"},
	}
	if source.Table != "" {
		sub.catalog = hiveCatalog
	}
	opts.Status("reading " + name + " through Spark")
	app, _, err := sub.ask(ctx, request{Facts: &factsRequest{Tables: map[string]tableRequest{name: asked}}})
	if err != nil {
		return nil, err
	}
	var answer struct{ Tables map[string]json.RawMessage }
	if err := json.Unmarshal([]byte(labels(app, "facts")[0]), &answer); err != nil {
		return nil, err
	}
	summary, err := summaryOf(answer.Tables[name], keys...)
	if _, refused := errors.AsType[*input.Error](err); err != nil && !refused {
		return nil, input.Errorf("Spark cannot read %s: %v", name, err)
	}
	return summary, err
}

// summaryOf reads what the driver's describe says of one table, when asked to measure it and to count the readings of
// keys. If Spark could not read the table, the error is Spark's reason, without the values in it.
func summaryOf(answer json.RawMessage, keys ...string) (*profile.Summary, error) {
	var t struct {
		Error   string
		Rows    int64
		Figures []profile.Column
		Keys    map[string]profile.Composite // a key of one column has the same form
	}
	if err := json.Unmarshal(answer, &t); err != nil {
		return nil, err
	}
	if t.Error != "" {
		return nil, errors.New(secret.Data{}.Hide(t.Error))
	}
	summary := &profile.Summary{Rows: t.Rows, Columns: t.Figures}
	composite, err := summary.MarkKeys(keys)
	if err != nil {
		return nil, err
	}
	counts := func(names ...string) *profile.Composite {
		counted := t.Keys[strings.ToLower(strings.Join(names, ", "))]
		counted.Columns = names
		for _, top := range counted.Top {
			for i, value := range top.Values {
				if value != nil && summary.Find(names[i]).Type == "binary" {
					bytes, _ := hex.DecodeString(*value) // the driver's own hex
					top.Values[i] = new(string(bytes))
				}
			}
		}
		return &counted
	}
	for _, key := range profile.KeyReadings(keys) {
		if c := summary.Find(key[0]); len(key) == 1 && c != nil && c.Key {
			for _, top := range counts(key[0]).Top {
				if top.Values[0] != nil {
					c.Top = append(c.Top, profile.Frequent{Value: *top.Values[0], Rows: top.Rows})
				}
			}
		}
	}
	if composite != nil {
		summary.Composite = counts(composite...)
	}
	return summary, nil
}
