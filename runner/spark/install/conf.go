package install

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
)

// Defaults returns the site's spark-defaults.conf, if it has one.
func (s *Spark) Defaults() []byte {
	text, _ := os.ReadFile(filepath.Join(s.ConfDir(), "spark-defaults.conf"))
	return text
}

var (
	continuation   = regexp.MustCompile(`\\\r?\n[ \t]*`)
	property       = regexp.MustCompile(`(?m)^[ \t]*(spark\.[^\s=:]+)[ \t]*[=:]?[ \t]*(.*?)\s*?$`)
	propertyEscape = regexp.MustCompile(`\\(.)`)
)

// DefaultSettings reads Defaults.
func (s *Spark) DefaultSettings() map[string]string {
	settings := map[string]string{}
	for _, m := range property.FindAllStringSubmatch(continuation.ReplaceAllString(string(s.Defaults()), ""), -1) {
		settings[m[1]] = propertyEscape.ReplaceAllString(m[2], "$1")
	}
	return settings
}

// ConfDir is where this Spark reads the site's settings.
func (s *Spark) ConfDir() string {
	return cmp.Or(s.Conf, s.Getenv("SPARK_CONF_DIR"), filepath.Join(s.Home, "conf"))
}

var setsJavaHome = regexp.MustCompile(`(?m)^[^#]*JAVA_HOME=`)

func (s *Spark) siteChoosesJava() bool {
	script, _ := os.ReadFile(filepath.Join(s.ConfDir(), "spark-env.sh"))
	return setsJavaHome.Match(script)
}
