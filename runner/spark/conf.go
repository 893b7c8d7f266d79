package spark

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
)

// Defaults returns the site's spark-defaults.conf, if it has one.
func (s *Install) Defaults() []byte {
	text, _ := os.ReadFile(filepath.Join(s.ConfDir(), "spark-defaults.conf"))
	return text
}

// ConfDir is where this Spark reads the site's settings.
func (s *Install) ConfDir() string {
	return cmp.Or(s.Conf, s.Getenv("SPARK_CONF_DIR"), filepath.Join(s.Home, "conf"))
}

var setsJavaHome = regexp.MustCompile(`(?m)^[^#]*JAVA_HOME=`)

func (s *Install) siteChoosesJava() bool {
	script, _ := os.ReadFile(filepath.Join(s.ConfDir(), "spark-env.sh"))
	return setsJavaHome.Match(script)
}
