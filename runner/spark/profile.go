package spark

import (
	"context"
	"encoding/json"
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
	var answer struct {
		Tables map[string]struct {
			experiments.TableFact
			Figures []profile.Column
		}
	}
	if err := json.Unmarshal([]byte(labels(app, "facts")[0]), &answer); err != nil {
		return nil, err
	}
	t := answer.Tables[name]
	if t.Error != "" {
		return nil, input.Errorf("Spark cannot read %s: %s", name, secret.Data{}.Hide(t.Error))
	}
	return summary(t.TableFact, t.Figures, keys)
}

func summary(fact experiments.TableFact, columns []profile.Column, keys []string) (*profile.Summary, error) {
	var names []string
	for i, c := range fact.Columns {
		names, columns[i].Name, columns[i].Type = append(names, c.Name), c.Name, c.Type
	}
	for _, key := range keys {
		i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, key) })
		if i < 0 {
			return nil, input.Errorf("--key: there is no column %q; %s", key, spelling.Suggest(key, names))
		}
		columns[i].Key = true
		for _, top := range fact.Keys[strings.ToLower(key)].Top {
			if top.Values[0] != nil {
				columns[i].Top = append(columns[i].Top, profile.Frequent{Value: *top.Values[0], Rows: top.Rows})
			}
		}
	}
	return &profile.Summary{Rows: fact.Rows, Columns: columns}, nil
}
