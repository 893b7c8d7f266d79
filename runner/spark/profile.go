package spark

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"skewlab/experiments"
	"skewlab/experiments/spec"
	"skewlab/generator/profile"
	"skewlab/internal/input"
	"skewlab/internal/secret"
	"skewlab/internal/spelling"
	"skewlab/runner/cluster"
	"skewlab/runner/spark/install"
)

// Summarize has Spark read what `profile` cannot by itself: ORC, a catalog table or a remote path.
func Summarize(ctx context.Context, name string, keys []string, opts Options) (*profile.Summary, error) {
	source, err := spec.ReadSource(&input.Node{Kind: input.Scalar, Text: name})
	if err != nil {
		return nil, err
	}
	spark, err := install.Find(ctx, opts.Home, opts.Log)
	if err != nil {
		return nil, err
	}
	asked := tableRequest{table: sourceTable(source), Keys: [][]string{}, Most: profile.MaxTop + 1, Measure: true}
	for _, key := range keys {
		asked.Keys = append(asked.Keys, []string{key})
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
	summary, err := summaryOf(answer.Tables[name])
	if err != nil {
		return nil, input.Errorf("Spark cannot read %s: %v", name, err)
	}
	var names []string
	for _, c := range summary.Columns {
		names = append(names, c.Name)
	}
	for _, key := range keys {
		if !slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, key) }) {
			return nil, input.Errorf("--key: there is no column %q; %s", key, spelling.Suggest(key, names))
		}
	}
	return summary, nil
}

// summaryOf reads what the driver's describe says of one table, when asked to measure it. A column whose values it
// counted is a key. If Spark could not read the table, the error is Spark's reason, without the values in it.
func summaryOf(answer json.RawMessage) (*profile.Summary, error) {
	var t struct {
		experiments.TableFact
		Figures []profile.Column
	}
	if err := json.Unmarshal(answer, &t); err != nil {
		return nil, err
	}
	if t.Error != "" {
		return nil, errors.New(secret.Data{}.Hide(t.Error))
	}
	for i := range t.Figures {
		c := &t.Figures[i]
		counts, counted := t.Keys[strings.ToLower(c.Name)]
		c.Key = counted
		for _, top := range counts.Top {
			if top.Values[0] != nil {
				c.Top = append(c.Top, profile.Frequent{Value: *top.Values[0], Rows: top.Rows})
			}
		}
	}
	return &profile.Summary{Rows: t.Rows, Columns: t.Figures}, nil
}
