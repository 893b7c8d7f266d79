package runner

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"unicode/utf16"

	"skewlab/experiments"
	"skewlab/input"
	"skewlab/results/secret"
	"skewlab/runner/spark"
)

// confFlags gives settings as flags, but for those of the user's that are too secret for a process list.
func confFlags(settings, users map[string]string) (flags []string, secrets map[string]string) {
	secrets = map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		if _, given := users[key]; given && secret.Is(key, settings[key]) {
			secrets[key] = settings[key]
		} else {
			flags = append(flags, "--conf", key+"="+settings[key])
		}
	}
	return flags, secrets
}

// secretProperties repeats the site's defaults, since --properties-file replaces them.
func secretProperties(install *spark.Install, secrets map[string]string) []byte {
	text := install.Defaults()
	for key, value := range secrets {
		text = fmt.Appendf(text, "\n\n%s=", key)
		for _, unit := range utf16.Encode([]rune(value)) {
			text = fmt.Appendf(text, `\u%04x`, unit)
		}
	}
	return text
}

// findSiteConf asks a site's own spark-submit wrapper where the defaults are, for secretProperties.
// On a cluster, entering it does that.
func (s *session) findSiteConf(ctx context.Context, e *experiments.Experiment) error {
	if s.spark.Home != "" || !e.HasSecrets() || e.Cluster.Manager() != experiments.ThisMachine {
		return nil
	}
	client, err := openSite(ctx, s.spark, &e.Cluster, map[string]string{})
	if err == nil {
		client.Close()
	}
	return err
}

// hidden masks the secrets in what Spark said of its failure.
func hidden(err error, hide func(string) string) error {
	if err == nil || hide(err.Error()) == err.Error() {
		return err
	}
	if _, refused := errors.AsType[*input.Error](err); refused {
		return input.Errorf("%s", hide(err.Error()))
	}
	return errors.New(hide(err.Error()))
}
