package spec

import (
	"cmp"
	"slices"
	"strings"

	"skewlab/internal/input"
	"skewlab/internal/secret"
	"skewlab/results"
)

// WithoutSecrets returns the experiment as a run may store it.
func (e *Experiment) WithoutSecrets() *input.Node {
	node, secrets := e.Node.Clone(), e.Secrets()
	arguments := argumentsIn(node)
	for i, text := range secrets.HideArguments(texts(arguments)) {
		arguments[i].Text = text
	}
	walk(node, nil, "", func(key string, value, _ *input.Node) {
		switch {
		case secrets.IsSecret(key, value.Text):
			value.Text = secret.Mask
		case holdsSQL(key):
			value.Text = secrets.HideSQL(value.Text)
		default:
			value.Text = secrets.Hide(value.Text)
		}
	})
	return node
}

// Restore returns a run's experiment. Its secrets are read again from the file that it came from.
func Restore(run *results.Run) (*Experiment, error) {
	node, err := input.Parse("run.json", string(run.Experiment))
	if err != nil {
		return nil, err
	}
	source := &input.Node{Kind: input.Map}
	if e, err := Load(run.Source); err == nil { // needed only if there are secrets
		source = e.Node
	}
	if cluster, err := input.ReadYAML(run.ClusterFile); err == nil {
		source.Set("cluster", cluster)
	}
	walk(node, source, "", func(key string, value, original *input.Node) {
		switch {
		case !strings.Contains(value.Text, secret.Mask):
		case original != nil && original.Kind == input.Scalar:
			value.Text = original.Text
		default:
			files := slices.DeleteFunc([]string{run.Source, run.ClusterFile}, func(file string) bool { return file == "" })
			err = input.Errorf("%s is a secret, which a run does not store, and %s no longer has it; put it back there",
				key, strings.Join(files, " or "))
		}
	})
	if err != nil {
		return nil, err
	}
	e, err := Parse(node)
	if err != nil {
		return nil, err
	}
	e.Scale, e.Only = run.Scale, run.Only
	return e, nil
}

// walk visits each single value under its nearest key, with the value at the same place in twin.
func walk(n, twin *input.Node, key string, visit func(key string, value, twin *input.Node)) {
	key = cmp.Or(n.Key, key)
	if n.Kind == input.Scalar {
		visit(key, n, twin)
	}
	for i, item := range n.Items {
		other := twin.Get(item.Key)
		if n.Kind == input.List && i < len(entries(twin)) {
			other = twin.Items[i]
		}
		walk(item, other, key, visit)
	}
}
