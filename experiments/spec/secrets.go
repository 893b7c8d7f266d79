package spec

import (
	"errors"
	"strings"

	"skewlab/internal/input"
	"skewlab/internal/secret"
)

// Secrets is what an experiment and its cluster must not show. The zero value knows of none.
type Secrets struct {
	secret.Scrubber
	SQL string // all that the user wrote
}

// findSecrets reads an experiment or a cluster file, under the site's own settings.
func findSecrets(root *input.Node, site map[string]string) Secrets {
	var s Secrets
	var scripts []string
	walk(root, nil, "", func(key string, value, _ *input.Node) { s.AddPattern(key, value.Text) })
	s.AddSettings(site)
	walk(root, nil, "", func(key string, value, _ *input.Node) {
		switch {
		case strings.HasPrefix(key, "spark."):
			s.AddSetting(key, value.Text)
		case holdsSQL(key):
			scripts = append(scripts, value.Text)
		case key != "args":
			s.AddArguments([]string{value.Text}) // such as a URL with a password
		}
	})
	s.AddSQL(scripts...)
	s.AddArguments(texts(argumentsIn(root)))
	walk(root, nil, "", func(key string, value, _ *input.Node) {
		if strings.HasPrefix(key, ParamPrefix) && s.IsSecret(key, value.Text) {
			s.Add(value.Text)
		}
	})
	s.SQL = strings.Join(scripts, "\n")
	return s
}

// holdsSQL reports whether the text under a key is SQL, or a part of some.
func holdsSQL(key string) bool {
	return isSQL(key) || key == "sql" || key == "select" || key == "compute"
}

func argumentsIn(root *input.Node) []*input.Node {
	args := root.Get("workload").Get("args")
	if args != nil && args.Kind == input.Scalar {
		return []*input.Node{args}
	}
	return entries(args)
}

func texts(nodes []*input.Node) []string {
	all := make([]string, len(nodes))
	for i, node := range nodes {
		all[i] = node.Text
	}
	return all
}

// IsSecret judges a variable's value. A parameter may merely mention a token, as a column's name does.
func (s *Secrets) IsSecret(variable, value string) bool {
	if name, isParameter := strings.CutPrefix(variable, ParamPrefix); isParameter {
		return s.Fills(name) || s.Fills(variable) || s.Holds(variable, value)
	}
	return strings.HasPrefix(variable, "spark.") && s.Is(variable, value)
}

// Masked returns variables as they may be shown and stored.
func (s *Secrets) Masked(variables map[string]string) map[string]string {
	masked := make(map[string]string, len(variables))
	for key, value := range variables {
		if s.IsSecret(key, value) {
			value = secret.Mask
		}
		masked[key] = s.Hide(value)
	}
	return masked
}

// HideError masks the secrets in an error. Bad input stays bad input.
func (s *Secrets) HideError(err error) error {
	if err == nil {
		return nil
	}
	text := s.HideMessage(err.Error())
	if text == err.Error() {
		return err
	}
	if _, refused := errors.AsType[*input.Error](err); refused {
		return input.Errorf("%s", text)
	}
	return errors.New(text)
}

// Secrets returns those of the experiment, its cluster and its site.
func (e *Experiment) Secrets() *Secrets { return &e.Cluster.Secrets }

// UseSite adds the secrets that a site's defaults hold, or name with spark.redaction.regex.
func (e *Experiment) UseSite(defaults map[string]string) {
	e.Cluster.Secrets = findSecrets(e.Node, defaults)
}
